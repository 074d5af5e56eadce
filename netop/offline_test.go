package netop_test

import (
	"context"
	"errors"
	"io"
	"time"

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
	hosted := func(adjust func(*netop.Options)) func(*netop.Options) {
		return func(o *netop.Options) {
			o.APIServer = render.Endpoint{Host: "api.example.test"}
			o.Hosted = &netop.Hosted{Config: o.Config, Namespace: "a", Name: "b", Settings: render.HostedSettings{TokenAudience: "issuer"}}
			Expect(netop.New(*o)).NotTo(BeNil())
			adjust(o)
		}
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
		Entry("a hosted cluster without the nodes' address", hosted(func(o *netop.Options) { o.APIServer = render.Endpoint{} }), "Options.APIServer is required"),
		Entry("a hosted cluster without an audience", hosted(func(o *netop.Options) { o.Hosted.Settings.TokenAudience = "" }), "Settings.TokenAudience"),
		Entry("a port without a host", hosted(func(o *netop.Options) { o.Hosted.APIServer.Port = "6443" }), "Options.Hosted.APIServer.Host"),
		Entry("a URL for a host", func(o *netop.Options) { o.APIServer.Host = "https://api.example.test" }, "Options.APIServer.Host"),
		Entry("the port of an endpoint that is not ready", func(o *netop.Options) { o.APIServer = render.Endpoint{Host: "fd00::1", Port: "0"} }, "Options.APIServer.Port"),
		Entry("a Lease that expires while it is held", func(o *netop.Options) { o.Lease.LeaseDuration = time.Minute }, "Options.Lease"),
		Entry("a Lease that could not exist", func(o *netop.Options) { o.Lease.Namespace = "A/B" }, "Options.Lease.Namespace"),
	)

	DescribeTable("Render refuses a release that it has no operands for, unless told not to", func(version string) {
		in := rendertest.Input()
		in.Release.Version = version
		Expect(netop.Render(in)).Error().To(MatchError(netop.ErrUnsupportedRelease))
		Expect(netop.RenderWith(in, netop.RenderOptions{AnyRelease: true})).To(HaveField("Objects", Not(BeEmpty())))
	}, Entry(nil, "4.12.5"), Entry(nil, "4.24.0-ec.1"), Entry(nil, "4.2.2"), Entry(nil, "5.22.0"), Entry(nil, "latest"))

	It("Render refuses to mint tokens for no audience", func() {
		in := rendertest.Input()
		in.Hosted = &render.Hosted{}
		Expect(netop.Render(in)).Error().To(MatchError(ContainSubstring("Input.Hosted.Settings.TokenAudience")))
	})

	It("New refuses another minor release unless told not to", func() {
		options := valid()
		options.Release.Version = "4.24.0"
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
