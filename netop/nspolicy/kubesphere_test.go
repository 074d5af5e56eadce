package nspolicy_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"example.com/envtest"
	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/internal/translate"
	"example.com/netop/nspolicy/v1alpha1"
)

// kubeSphereAllows is the verdict of KubeSphere 3.4 on a stored spec, with none of the product's code.
// With departed, it follows netop in the one way that can allow more: the ports of an egress Service.
func kubeSphereAllows(spec v1alpha1.Spec, services map[string]*corev1.Service, f flow, departed bool) bool {
	unwritten := false // a Service that does not resolve keeps the whole policy from being written
	matches := func(peer v1alpha1.Peer, ports []v1alpha1.Port, egress bool) bool {
		onPort := anyOrNone(ports, func(p v1alpha1.Port) bool { return f.reaches(p.Protocol, p.Port, p.EndPort) })
		switch {
		case peer.Service != nil:
			s := services[peer.Service.Name]
			if s == nil || s.Namespace != peer.Service.Namespace || len(s.Spec.Selector) == 0 {
				unwritten = true
				return false
			}
			if egress && (!departed || len(ports) == 0) {
				onPort = anyOrNone(s.Spec.Ports, func(p corev1.ServicePort) bool {
					return departed && f.reaches(p.Protocol, &p.TargetPort, nil) || !departed && p.Protocol == f.Protocol && int(p.Port) == f.Port
				})
			}
			return onPort && s.Namespace == f.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(f.Labels))
		case peer.Namespace != nil:
			return onPort && peer.Namespace.Name == f.Namespace
		default:
			return onPort && f.within(peer.IPBlock.CIDR) && !f.within(peer.IPBlock.Except...)
		}
	}
	// It ignores policyTypes, and the API server makes a policy of no type one of Ingress.
	in, out := spec.Ingress == nil && spec.Egress != nil, spec.Egress == nil
	for _, rule := range spec.Ingress {
		in = in || len(rule.From) == 0 && anyOrNone(rule.Ports, func(p v1alpha1.Port) bool { return f.reaches(p.Protocol, p.Port, p.EndPort) })
		for _, peer := range rule.From {
			in = matches(peer, rule.Ports, false) || in
		}
	}
	for _, rule := range spec.Egress {
		for _, peer := range rule.To {
			out = matches(peer, rule.Ports, true) || out
		}
	}
	return unwritten || f.Direction == "Ingress" && in || f.Direction == "Egress" && out
}

// withFlaws adds what KubeSphere's CRD stores and netop's refuses.
func withFlaws(t *rapid.T, spec v1alpha1.Spec) v1alpha1.Spec {
	spec.PolicyTypes = slices.Concat(spec.PolicyTypes, oneOf(t, nil, nil, []networkingv1.PolicyType{"egress"}))
	spoil := func(peers []v1alpha1.Peer) {
		for n := range peers {
			if name := oneOf(t, "", "", "", "other", "Other"); name != "" {
				peers[n].Namespace = &v1alpha1.NamespacePeer{Name: name}
			}
		}
	}
	for _, rule := range spec.Ingress {
		spoil(rule.From)
	}
	for _, rule := range spec.Egress {
		spoil(rule.To)
	}
	return spec
}

func TestNothingIsAllowedThatKubeSphereDenies(t *testing.T) {
	const home = "home"
	g, services, tried := NewWithT(t), servicesIn(home), flows(home, 3)
	world := translate.Cluster{NamespaceLabel: corev1.LabelMetadataName, Service: func(key types.NamespacedName) *corev1.Service {
		if key.Namespace != home {
			return nil
		}
		return services[key.Name]
	}}
	stored := rapid.Custom(func(t *rapid.T) v1alpha1.Spec { return withFlaws(t, specs(home).Draw(t, "")) })
	denied, departures := 0, 0
	for seed := range 1000 {
		spec, object := stored.Example(seed), &unstructured.Unstructured{}
		text, err := json.Marshal(v1alpha1.NamespaceNetworkPolicy{TypeMeta: metav1.TypeMeta{Kind: v1alpha1.Kind().Kind}, Spec: spec})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(object.UnmarshalJSON(text)).To(Succeed())
		parsed, _, err := translate.Parse(object)
		g.Expect(err).NotTo(HaveOccurred(), "seed %d is not enforced at all: %s", seed, text)
		kubernetes, _ := world.Kubernetes(parsed)
		written, err := json.Marshal(translate.Calico(kubernetes, 1000))
		g.Expect(err).NotTo(HaveOccurred())
		calico := parse[calicoSpec](string(written))
		for _, f := range tried {
			switch {
			case kubeSphereAllows(spec, services, f, false):
			case !kubernetesAllows(kubernetes, f) && !calicoAllows(calico, f):
				denied++
			case kubeSphereAllows(spec, services, f, true):
				departures++
			default:
				t.Fatalf("seed %d: KubeSphere denies %+v, and netop allows it\n%s", seed, f, text)
			}
		}
	}
	t.Logf("%d flows denied by both, %d allowed for a Service's ports", denied, departures)
	g.Expect(denied).To(BeNumerically(">", 50_000))
}

var _ = Describe("a policy from KubeSphere", func() {
	It("closes what it closed there, and is warned of rules without peers", func(ctx SpecContext) {
		controller := start(nspolicy.Options{})
		patch(ctx, thisNamespace(), isolate)
		create(ctx, &v1alpha1.NamespaceNetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "typed"}, Spec: v1alpha1.Spec{Egress: []v1alpha1.EgressRule{}},
		})
		Eventually(ctx, current(networkPolicy("typed"))).Should(haveSpec(`{policyTypes: [Egress]}`))
		controller.lookAtEverything(Default)
		Eventually(ctx, current(networkPolicy("network-isolate"))).Should(HaveField("Spec.Egress", BeEmpty()), "not even DNS")

		for name, c := range map[string][2]string{
			"empty":     {`{egress: []}`, `{policyTypes: [Egress]}`},
			"both":      {`{ingress: [], egress: []}`, `{policyTypes: [Ingress, Egress]}`},
			"no-to":     {`{egress: [{ports: [{port: 53}]}, {to: []}]}`, `{policyTypes: [Egress]}`},
			"named-in":  {`{policyTypes: [Ingress], egress: []}`, `{policyTypes: [Ingress, Egress]}`},
			"named-out": {`{policyTypes: [Egress]}`, `{policyTypes: [Ingress, Egress]}`},
			"no-from":   {`{ingress: [{}, {from: [{service: {namespace: a, name: b}}]}]}`, `{policyTypes: [Ingress], ingress: [{}]}`},
		} {
			create(ctx, source(name, c[0]))
			Eventually(ctx, current(networkPolicy(name))).Should(haveSpec(c[1]), name)
		}
		Eventually(ctx, warnings).Should(ConsistOf(
			MatchRegexp(`^RuleWithoutPeers no-to: spec.egress\[0\] .*allows nothing; spec.egress\[1\]`),
			MatchRegexp(`^RuleWithoutPeers no-from: spec.ingress\[0\] .*every source$`),
			HavePrefix("ServiceUnresolved no-from")))
		controller.expectQuiet()
	})
})

var _ = Describe("a misspelt field", func() {
	It("is refused by the CRD wherever it is, whether or not the client asks for that", func(ctx SpecContext) {
		for spec, place := range map[string]string{
			`{ingress: [{form: [{namespace: {name: a}}]}]}`:                      "spec.ingress[0]",
			`{ingress: [{From: [{namespace: {name: a}}], ports: [{port: 80}]}]}`: "spec.ingress[0]",
			`{egress: [{to: [{namespace: {name: a}}], port: [{port: 80}]}]}`:     "spec.egress[0]",
			`{egres: []}`: "spec",
			`{ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8, excpet: [10.0.0.0/9]}}]}]}`: "spec.ingress[0].from[0].ipBlock",
			`{ingress: [{ports: [{prot: 80}]}]}`:                                         "spec.ingress[0].ports[0]",
			`{ingress: [{from: [{namespace: {name: a}, podSelector: {}}]}]}`:             "spec.ingress[0].from[0]",
			`{ingress: [{from: [{namespace: {name: a, app: web}}]}]}`:                    "spec.ingress[0].from[0].namespace",
			`{egress: [{to: [{service: {name: a, namespace: a, port: 80}}]}]}`:           "spec.egress[0].to[0].service",
		} {
			Expect(cluster.Client.Create(ctx, source("typo", spec))).To(MatchError(ContainSubstring(place+": ")), spec)
		}
	})
})

var _ = Describe("a controller in trouble", func() {
	It("warns of a conflict that lasts", func(ctx SpecContext) {
		connection.Inject(envtest.Fault{Match: requests("networkpolicies", "create"), Effects: []envtest.Effect{{Status: http.StatusConflict}}})
		start(nspolicy.Options{})
		create(ctx, source("web", fromA))
		Eventually(ctx, warnings).Should(ConsistOf(MatchRegexp("SyncFailed web: .*Conflict")))
	})

	It("lists again after a broken watch, since one from the old version stays silent once etcd is restored", func(ctx SpecContext) {
		start(nspolicy.Options{})
		policy := create(ctx, source("web", fromA))
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(allowsA))
		release := connection.HoldWatches(requests(sources, "watch"))
		defer release()
		patch(ctx, policy, `{spec: {ingress: []}}`)
		connection.CutWatches(requests(sources, "watch"))
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(closed))
	})
})
