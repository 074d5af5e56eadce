package netop_test

import (
	"context"
	"errors"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/netop"
	"example.com/netop/config"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

var _ = Describe("Without a cluster", func() {
	valid := func() netop.Options {
		return netop.Options{Config: &rest.Config{Host: "https://127.0.0.1:1"}, Release: render.Release{Version: "4.22.3-rc.1"}}
	}

	DescribeTable("New names what is wrong", func(adjust func(*netop.Options), phrase string) {
		options := valid()
		Expect(netop.New(options)).NotTo(BeNil())
		adjust(&options)
		Expect(netop.New(options)).Error().To(And(MatchError(netop.ErrInvalidOptions), MatchError(ContainSubstring(phrase))))
	},
		Entry("no config", func(o *netop.Options) { o.Config = nil }, "Options.Config"),
		Entry("no version", func(o *netop.Options) { o.Release.Version = "" }, "Release.Version"),
		Entry("an unknown controller", func(o *netop.Options) { o.Controllers = []netop.Controller{"pky"} }, `"pky"`),
		Entry("half a component", func(o *netop.Options) { o.Components = []render.Component{{Name: "a"}} }, "Components[0].Render"),
		Entry("no management cluster", func(o *netop.Options) { o.Hosted = &netop.Hosted{Namespace: "a", Name: "b"} }, "Hosted.Config"),
	)

	It("New refuses another minor release unless told not to", func() {
		options := valid()
		options.Release.Version = "4.23.0"
		Expect(netop.New(options)).Error().To(MatchError(netop.ErrUnsupportedRelease))
		options.AnyRelease = true
		Expect(netop.New(options)).NotTo(BeNil())
	})

	It("New knows each controller that has a name here", func() {
		options := valid()
		options.Controllers = []netop.Controller{
			netop.ControllerNetwork, netop.ControllerClusterConfig, netop.ControllerPKI, netop.ControllerSigner, netop.ControllerProxy,
			netop.ControllerCAInjector, netop.ControllerEgressRouter, netop.ControllerIngress, netop.ControllerInfrastructure, netop.ControllerAllowlist,
			netop.ControllerDashboards, netop.ControllerConsole, netop.ControllerManagementState, netop.ControllerConnectivity,
		}
		Expect(netop.New(options)).NotTo(BeNil())
	})

	It("Reconcile gives up when its context ends", func(ctx context.Context) {
		operator, err := netop.New(valid())
		Expect(err).NotTo(HaveOccurred())
		ended, cancel := context.WithCancel(ctx)
		cancel()
		Expect(operator.Reconcile(ended, reconcile.Request{})).Error().To(MatchError(context.Canceled))
	})

	It("RenderWith adds an embedder's objects, and adjusts all", func() {
		options := netop.RenderOptions{
			Components: []render.Component{{Name: "extras", Render: func(_ *render.Input, out *render.Builder) error {
				out.Add(Object("v1", "ConfigMap", "default", "extra"))
				return nil
			}}},
			Adjust: func(object *unstructured.Unstructured) error {
				return unstructured.SetNestedField(object.Object, "network", "metadata", "labels", "team")
			},
		}
		out, err := netop.RenderWith(rendertest.Input(), options)
		Expect(err).NotTo(HaveOccurred())
		Expect(out.Objects).To(And(ContainElements(HaveField("GetName()", "extra"), HaveField("GetName()", nodeName)), HaveEach(HaveField("GetLabels()", HaveKey("team")))))

		options.Adjust = func(*unstructured.Unstructured) error { return io.EOF }
		Expect(netop.RenderWith(rendertest.Input(), options)).Error().To(MatchError(io.EOF))
		options.Components[0].Render = nil
		Expect(netop.RenderWith(rendertest.Input(), options)).Error().To(MatchError(netop.ErrInvalidOptions))
	})

	It("Render refuses an invalid spec", func() {
		in := rendertest.Input()
		in.Spec.ServiceNetwork = []string{"10.128.0.0/16"}
		_, err := netop.Render(in)
		refusal, _ := errors.AsType[*config.Error](err)
		Expect(refusal).To(HaveField("Verdict", config.Invalid))
	})
})
