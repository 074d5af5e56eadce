package nspolicy_test

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/nspolicy"
)

const (
	isolate   = `{metadata: {annotations: {kubesphere.io/network-isolate: enabled}}}`
	unisolate = `{metadata: {annotations: null}}`
)

func thisNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
}

func named(name string) string {
	return `{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + name + `}}}`
}

var _ = Describe("isolation", func() {
	const name = "network-isolate"
	onlyFrom := func(peers string) OmegaMatcher {
		return haveSpec(`{policyTypes: [Ingress], ingress: [{from: [` + peers + `]}]}`)
	}

	It("follows the annotation, and leaves users' policies alone", func(ctx SpecContext) {
		controller := start(nspolicy.Options{AllowedIngressNamespaces: []string{"monitoring", "router"}})
		create(ctx, source("web", fromA))
		ns := thisNamespace()
		patch(ctx, ns, isolate)
		isolated := onlyFrom(named(namespace) + "," + named("monitoring") + "," + named("router"))
		Eventually(ctx, current(networkPolicy(name))).Should(And(isolated,
			HaveField("OwnerReferences", ConsistOf(And(HaveField("Kind", "Namespace"), HaveField("UID", ns.UID))))))
		remove(ctx, networkPolicy(name))
		Eventually(ctx, current(networkPolicy(name))).Should(isolated)
		Eventually(ctx, exists(networkPolicy("web"))).Should(BeTrue())
		patch(ctx, ns, `{metadata: {annotations: {kubesphere.io/network-isolate: "Enabled\n"}}}`)
		controller.expectQuiet()
		Expect(current(networkPolicy(name))(ctx)).To(isolated)

		patch(ctx, ns, `{metadata: {annotations: {kubesphere.io/network-isolate: disabled}}}`)
		Eventually(ctx, exists(networkPolicy(name))).Should(BeFalse())
		controller.expectQuiet()
		Expect(current(networkPolicy("web"))(ctx)).To(haveSpec(allowsA))
		Expect(exists(source("web", "{}"))(ctx)).To(BeTrue())
	})

	It("follows the workspace, and stays while the answer is unknown", func(ctx SpecContext) {
		var answer atomic.Value
		answer.Store("yes")
		controller := start(nspolicy.Options{WorkspaceIsolated: func(_ context.Context, workspace string) (bool, error) {
			if answer.Load() == "unknown" {
				return false, errors.New("no route")
			}
			return workspace == "red" && answer.Load() == "yes", nil
		}})
		create(ctx, source("web", fromA))
		patch(ctx, thisNamespace(), `{metadata: {labels: {kubesphere.io/workspace: red}}}`)
		fromRed := onlyFrom(`{namespaceSelector: {matchLabels: {kubesphere.io/workspace: red}}}`)
		Eventually(ctx, current(networkPolicy(name))).Should(fromRed)
		patch(ctx, thisNamespace(), isolate)
		Eventually(ctx, current(networkPolicy(name))).Should(onlyFrom(named(namespace)))

		answer.Store("unknown")
		patch(ctx, thisNamespace(), unisolate)
		Eventually(ctx, warnings).Should(ConsistOf(MatchRegexp("SyncFailed spec-.*workspace red .*no route")))
		Expect(current(networkPolicy(name))(ctx)).To(onlyFrom(named(namespace)))
		answer.Store("yes")
		Eventually(ctx, current(networkPolicy(name))).Should(fromRed)

		answer.Store("no")
		controller.Resync()
		Eventually(ctx, exists(networkPolicy(name))).Should(BeFalse())
		Expect(current(networkPolicy("web"))(ctx)).To(haveSpec(allowsA))
	})

	It("lets in the nodes' addresses, as nodes come and go", func(ctx SpecContext) {
		start(nspolicy.Options{})
		patch(ctx, thisNamespace(), isolate)
		Eventually(ctx, exists(networkPolicy(name))).Should(BeTrue())
		node := func(name, addresses string) *corev1.Node {
			return create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{nspolicy.NodeAddressesAnnotation: addresses}}})
		}
		withNodes := func(peers string) OmegaMatcher {
			return haveSpec(`{policyTypes: [Ingress], ingress: [{from: [` + named(namespace) + `]}, {from: [` + peers + `]}]}`)
		}
		one, two := node("one", "fd00::1; 10.0.0.10;bad;0.0.0.0/0;"), node("two", "10.0.0.9;10.0.0.10")
		Eventually(ctx, current(networkPolicy(name))).Should(withNodes(`{ipBlock: {cidr: 10.0.0.9/32}}, {ipBlock: {cidr: 10.0.0.10/32}}, {ipBlock: {cidr: "fd00::1/128"}}`))
		remove(ctx, one)
		Eventually(ctx, current(networkPolicy(name))).Should(withNodes(`{ipBlock: {cidr: 10.0.0.9/32}}, {ipBlock: {cidr: 10.0.0.10/32}}`))
		patch(ctx, two, `{metadata: {annotations: {kubesphere.io/snat-node-ips: bad}}}`)
		Eventually(ctx, current(networkPolicy(name))).Should(onlyFrom(named(namespace)))
		remove(ctx, two)
	})

	It("closes egress, except for DNS, while some policy has egress rules", func(ctx SpecContext) {
		controller := start(nspolicy.Options{NodeLocalDNS: netip.MustParseAddr("192.0.2.53")})
		patch(ctx, thisNamespace(), isolate)
		create(ctx, source("empty", `{egress: []}`))
		create(ctx, source("shut", `{policyTypes: [Egress]}`))
		Eventually(ctx, exists(networkPolicy("shut"))).Should(BeTrue())
		controller.lookAtEverything(Default)
		Eventually(ctx, current(networkPolicy(name))).Should(onlyFrom(named(namespace)))

		withDNS := func(app string) OmegaMatcher {
			rules := `{to: [{ipBlock: {cidr: 192.0.2.53/32}}], ports: [{protocol: TCP, port: 53}, {protocol: UDP, port: 53}]}`
			if app != "" {
				rules += `, {ports: [{protocol: UDP, port: 5353}], to: [{podSelector: {matchLabels: {app: ` + app + `}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]}`
			}
			return haveSpec(`{policyTypes: [Ingress, Egress], ingress: [{from: [` + named(namespace) + `]}], egress: [` + rules + `]}`)
		}
		dns := func(name string) *corev1.Service {
			s := service(name, `{selector: {app: `+name+`}, ports: [{protocol: UDP, port: 53, targetPort: 5353}]}`)
			s.Namespace = "kube-system"
			return create(ctx, s)
		}
		policy := create(ctx, source("out", `{egress: [{to: [{namespace: {name: a}}]}]}`))
		Eventually(ctx, current(networkPolicy(name))).Should(withDNS(""))
		second := dns("coredns")
		Eventually(ctx, current(networkPolicy(name))).Should(withDNS("coredns"))
		first := dns("kube-dns")
		Eventually(ctx, current(networkPolicy(name))).Should(withDNS("kube-dns"))
		Expect(client.IgnoreAlreadyExists(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "openshift-dns"}}))).To(Succeed())
		openShifts := service("dns-default", `{selector: {app: dns-default}, ports: [{protocol: UDP, port: 53, targetPort: 5353}]}`)
		openShifts.Namespace = "openshift-dns"
		create(ctx, openShifts)
		Eventually(ctx, current(networkPolicy(name))).Should(HaveField("Spec.Egress",
			ContainElement(HaveField("To", ConsistOf(HaveField("NamespaceSelector.MatchLabels", ContainElement("openshift-dns")))))))
		remove(ctx, openShifts)
		remove(ctx, first)
		remove(ctx, second)
		Eventually(ctx, current(networkPolicy(name))).Should(withDNS(""))
		remove(ctx, policy)
		Eventually(ctx, current(networkPolicy(name))).Should(onlyFrom(named(namespace)))
	})

	It("goes through Calico too, with the label and the DNS Service of the options", func(ctx SpecContext) {
		create(ctx, service("dns-default", `{selector: {app: dns}, ports: [{protocol: UDP, port: 53, targetPort: dns}]}`))
		start(nspolicy.Options{
			Calico: &nspolicy.Calico{}, NamespaceLabel: "kubesphere.io/namespace",
			DNSServices: []types.NamespacedName{{Namespace: namespace, Name: "dns-default"}},
		})
		policy := create(ctx, source("out", `{egress: [{to: [{namespace: {name: a}}]}]}`))
		patch(ctx, thisNamespace(), isolate)
		here := `namespaceSelector: "kubesphere.io/namespace == '` + namespace + `'", selector: "projectcalico.org/orchestrator == 'k8s'`
		Eventually(ctx, current(calicoPolicy(name))).Should(HaveField("Object", HaveKeyWithValue("spec", And(
			HaveKeyWithValue("order", int64(1000)),
			HaveKeyWithValue("ingress", parse[[]any](`[{action: Allow, source: {`+here+`"}}]`)),
			HaveKeyWithValue("egress", parse[[]any](`[{action: Allow, protocol: UDP, destination: {ports: [dns], `+here+` && app == 'dns'"}}]`))))))
		patch(ctx, thisNamespace(), unisolate)
		remove(ctx, policy)
		Eventually(ctx, exists(calicoPolicy(name))).Should(BeFalse())
		Eventually(ctx, exists(policy)).Should(BeFalse())
		Expect(exists(calicoPolicy("out"))(ctx)).To(BeFalse())
	})

	It("is not lifted on the word of a lagging watch", func(ctx SpecContext) {
		controller := start(nspolicy.Options{})
		defer connection.HoldWatches(requests("namespaces", "watch"))()
		ns, written := thisNamespace(), networkPolicy(name)
		patch(ctx, ns, isolate)
		written.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: ns.Name, UID: ns.UID, Controller: new(true)}}
		create(ctx, written)
		Eventually(count(requests("namespaces", "get"))).Should(BeNumerically(">=", 2))
		controller.stop()
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("waits for the API, and does not meanwhile take the policies to be none", func(ctx SpecContext) {
		create(ctx, source("out", `{egress: [{to: [{namespace: {name: a}}]}]}`))
		patch(ctx, thisNamespace(), isolate)
		lift := connection.Inject(envtest.Fault{Match: requests(sources, "list"), Effects: []envtest.Effect{{Status: http.StatusNotFound}}})
		controller, err := run(nspolicy.Options{Config: connection.Config, Logger: GinkgoLogr})
		Expect(err).NotTo(HaveOccurred())
		defer controller.stop()
		Eventually(count(requests(sources, "list"))).Should(BeNumerically(">=", 2))
		Expect(connection.Writes()).To(BeEmpty())
		lift()
		Eventually(ctx, current(networkPolicy(name))).Should(And(HaveField("Spec.PolicyTypes", HaveLen(2)), HaveField("Generation", BeEquivalentTo(1))))
	})

	It("skips a namespace that is being deleted", func(ctx SpecContext) {
		leaving := create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "leaving", Annotations: map[string]string{nspolicy.IsolateAnnotation: "enabled"}}})
		remove(ctx, leaving)
		start(nspolicy.Options{}).lookAtEverything(Default)
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Namespace", "leaving")))
	})
})
