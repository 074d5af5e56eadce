package controller_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop"
)

var _ = Describe("Egress router", func() {
	const address = `addresses: [{ip: 192.0.2.10/24, gateway: 192.0.2.1}], redirect: {}`
	var op *operator
	deployment := func(namespace string) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: named(namespace, "egress-router-cni-deployment")}
	}
	network := func(namespace string) *unstructured.Unstructured {
		return fromYAML(`{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {namespace: ` + namespace + `, name: egress-router-cni-nad}}`)
	}
	router := func(ctx context.Context, namespace, name, spec string) *unstructured.Unstructured {
		DeferCleanup(remove, deployment(namespace), network(namespace))
		return create(ctx, fromYAML(`{apiVersion: network.operator.openshift.io/v1, kind: EgressRouter,
			metadata: {namespace: `+namespace+`, name: `+name+`}, spec: {mode: Redirect, networkInterface: {macvlan: {mode: Bridge}}, `+spec+`}}`))
	}
	config := func(ctx context.Context) string {
		text, _, _ := unstructured.NestedString(get(ctx, network("red")).Object, "spec", "config")
		return text
	}
	beOwnedBy := func(owner *unstructured.Unstructured) OmegaMatcher {
		return HaveField("GetOwnerReferences()", ConsistOf(And(HaveField("UID", owner.GetUID()), HaveField("Controller", HaveValue(BeTrue())))))
	}
	BeforeEach(func() { op = newOperator(netop.ControllerEgressRouter) })

	It("runs a pod on the router's network, and repairs both", func(ctx SpecContext) {
		op.start()
		owner := router(ctx, "red", "out", `addresses: [{ip: 192.0.2.10/24, gateway: 192.0.2.1}, {ip: 198.51.100.1/24}],
			redirect: {fallbackIP: 203.0.113.9, redirectRules: [
				{destinationIP: 203.0.113.1, port: 80, protocol: TCP}, {destinationIP: 203.0.113.2, port: 53, protocol: UDP, targetPort: 5353}]}`)
		Eventually(ctx, latest(deployment("red"))).Should(beOwnedBy(owner))
		Eventually(ctx, latest(network("red"))).Should(beOwnedBy(owner))
		Expect(config(ctx)).To(MatchJSON(`{"cniVersion": "0.4.0", "type": "egress-router", "name": "egress-router-cni-nad",
			"log_file": "/tmp/egress-router-log", "log_level": "debug", "ip": {"addresses": ["192.0.2.10/24"], "gateway": "192.0.2.1",
			"fallbackIP": "203.0.113.9", "destinations": ["80 TCP 203.0.113.1", "53 UDP 203.0.113.2 5353"]}}`))
		Expect(get(ctx, deployment("red")).ManagedFields).To(ContainElement(HaveField("Manager", "cluster-network-operator/egress_router")), "a stored format")
		pod := get(ctx, deployment("red")).Spec.Template
		Expect(pod.Labels).To(HaveKeyWithValue("app", "egress-router-cni"))
		Expect(pod.Annotations["k8s.v1.cni.cncf.io/networks"]).To(MatchJSON(`[{"name": "egress-router-cni-nad", "default-route": ["192.0.2.1"]}]`))
		Expect(pod.Spec.Containers).To(ConsistOf(And(HaveField("Name", "egress-router-cni-pod"), HaveField("Image", "example.invalid/router"))))
		Expect(pod.Spec.Containers[0].Resources.Requests.Cpu().String()).To(Equal("100m"))

		edit(ctx, deployment("red"), `{spec: {replicas: 0}}`)
		remove(ctx, network("red"))
		Eventually(ctx, latest(deployment("red"))).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(1))))
		Eventually(ctx, latest(network("red"))).Should(beOwnedBy(owner))
		op.expectIdle(ctx)
	})

	It("has no destinations without redirect rules", func(ctx SpecContext) {
		router(ctx, "red", "out", `addresses: [{ip: "2001:db8::a/64", gateway: "2001:db8::1"}], redirect: {}`)
		op.succeed(ctx)
		Expect(config(ctx)).To(ContainSubstring(`"ip":{"addresses":["2001:db8::a/64"],"destinations":[],"gateway":"2001:db8::1"}`))
	})

	DescribeTable("reports a bad address, keeps the last good objects and serves the others", func(ctx SpecContext, addresses, message string) {
		bad := router(ctx, "red", "a", address)
		op.succeed(ctx)
		good := config(ctx)
		edit(ctx, bad, `{spec: {addresses: `+addresses+`}}`)
		router(ctx, "blue", "b", address)
		Expect(op.fail(ctx)).To(beTransient("EgressRouterError", "EgressRouter red/a: "+message))
		Expect(config(ctx)).To(Equal(good))
		Expect(exists(ctx, deployment("blue"))).To(BeTrue())

		remove(ctx, bad)
		Expect(op.succeed(ctx).failures()).To(BeEmpty())
	},
		Entry(nil, `[]`, "spec.addresses is empty"),
		Entry(nil, `[{ip: 192.0.2.10, gateway: 192.0.2.1}]`, `spec.addresses[0].ip is "192.0.2.10"`),
		Entry(nil, `[{ip: 192.0.2.10/24}]`, `spec.addresses[0].gateway is ""`))

	It("lets the oldest router of a namespace win, and the next take over", func(ctx SpecContext) {
		first, second := router(ctx, "red", "a", address), router(ctx, "red", "b", address)
		Expect(op.fail(ctx)).To(beTransient("EgressRouterError", "EgressRouter red/b: a namespace can have one router, and a is older"))
		Expect(get(ctx, deployment("red"))).To(beOwnedBy(first))
		remove(ctx, first)
		op.succeed(ctx)
		Expect(get(ctx, deployment("red"))).To(beOwnedBy(second))
	})
})
