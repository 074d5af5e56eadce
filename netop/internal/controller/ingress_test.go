package controller_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop"
)

var _ = Describe("Ingress", func() {
	namespace := &corev1.Namespace{ObjectMeta: named("", "openshift-host-network")}
	unlabelled := HaveField("Labels", map[string]string{"kubernetes.io/metadata.name": namespace.Name})
	labelled := HaveField("Labels", map[string]string{
		"kubernetes.io/metadata.name":               namespace.Name,
		"policy-group.network.openshift.io/ingress": "",
		"network.openshift.io/policy-group":         "ingress",
	})
	onHostNetwork := func(ctx context.Context, name string) *unstructured.Unstructured {
		routers := create(ctx, fromYAML(`{apiVersion: operator.openshift.io/v1, kind: IngressController,
			metadata: {namespace: openshift-ingress-operator, name: `+name+`}, spec: {}}`))
		editStatus(ctx, routers, `{endpointPublishingStrategy: {type: HostNetwork}}`)
		return routers
	}
	BeforeEach(func() { DeferCleanup(edit, namespace.DeepCopy(), `{metadata: {labels: null}}`) })

	It("labels the host network's namespace while the default routers run there", func(ctx SpecContext) {
		onHostNetwork(ctx, "other")
		op := newOperator(netop.ControllerIngress).start()
		op.settle(ctx)
		Expect(get(ctx, namespace)).To(unlabelled)

		routers := onHostNetwork(ctx, "default")
		Eventually(ctx, latest(namespace)).Should(labelled)
		edit(ctx, namespace.DeepCopy(), `{metadata: {labels: null}}`)
		Eventually(ctx, latest(namespace)).Should(labelled)
		op.expectIdle(ctx)

		editStatus(ctx, routers, `{endpointPublishingStrategy: {type: Private}}`)
		Eventually(ctx, latest(namespace)).Should(unlabelled)
	})

	It("leaves the labels while the IngressController is gone", func(ctx SpecContext) {
		routers := onHostNetwork(ctx, "default")
		op := newOperator(netop.ControllerIngress).succeed(ctx)
		remove(ctx, routers)
		op.succeed(ctx)
		Expect(get(ctx, namespace)).To(labelled)
	})

	It("takes a missing namespace for no error", func(ctx SpecContext) {
		onHostNetwork(ctx, "default")
		op := newOperator(netop.ControllerIngress, func(o *netop.Options) {
			// A namespace cannot go away here, so the request asks for one that never was.
			intercept(o, func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				request = request.Clone(request.Context())
				request.URL.Path = strings.Replace(request.URL.Path, namespace.Name, "absent", 1)
				return next.RoundTrip(request)
			})
		})
		Expect(op.succeed(ctx).writesTo("namespaces")).To(BeEmpty())
	})

	It("is idle without the API, and notices its arrival", func(ctx SpecContext) {
		restore := withoutAPI(ctx, "ingresscontrollers.operator.openshift.io")
		newOperator(netop.ControllerIngress).start().expectIdle(ctx)
		restore(ctx)
		onHostNetwork(ctx, "default")
		Eventually(ctx, latest(namespace)).Should(labelled)
	})
})
