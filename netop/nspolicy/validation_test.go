package nspolicy_test

import (
	"fmt"
	"math"
	"net/netip"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/nspolicy"
	"example.com/netop/nspolicy/v1alpha1"
)

type invalidPolicy struct{ name, spec, field string }

func invalidPolicies() []invalidPolicy {
	peer := func(text string) string { return `{ingress: [{from: [` + text + `]}]}` }
	port := func(text string) string { return `{egress: [{ports: [` + text + `]}]}` }
	return []invalidPolicy{
		{"network-isolate", `{}`, "metadata.name"},
		{strings.Repeat("n", 241), `{}`, "metadata.name"},
		{"old-selector", `{selector: "role == 'db'"}`, "spec.selector"},
		{"old-empty-selector", `{selector: ""}`, "spec.selector"},
		{"old-deny-in", `{ingress: [{action: Deny}]}`, "spec.ingress[0].action"},
		{"old-deny-out", `{egress: [{action: Deny, destination: {nets: [10.0.0.0/8]}}]}`, "spec.egress[0].action"},
		{"pod-selector", `{podSelector: {matchLabels: {app: web}}, ingress: [{}]}`, "spec.podSelector"},
		{"ingress-to", `{ingress: [{to: [{namespace: {name: a}}]}]}`, "spec.ingress[0].to"},
		{"egress-from", `{egress: [{from: [{namespace: {name: a}}]}]}`, "spec.egress[0].from"},
		{"direction", `{policyTypes: [egress]}`, "spec.policyTypes[0]"},
		{"no-peer", peer(`{}`), "spec.ingress[0].from[0]"},
		{"foreign-peer", peer(`{namespaceSelector: {}}`), "spec.ingress[0].from[0]"},
		{"two-peers", peer(`{namespace: {name: a}, service: {name: a, namespace: a}}`), "spec.ingress[0].from[0]"},
		{"no-namespace", peer(`{namespace: {}}`), "from[0].namespace.name"},
		{"quoted-namespace", peer(`{namespace: {name: "a' || all()"}}`), "from[0].namespace.name"},
		{"no-service-name", peer(`{service: {namespace: a}}`), "from[0].service.name"},
		{"no-service-namespace", peer(`{service: {name: a}}`), "from[0].service.namespace"},
		{"no-cidr", peer(`{ipBlock: {}}`), "ipBlock.cidr"},
		{"address", peer(`{ipBlock: {cidr: 10.0.0.1}}`), "ipBlock.cidr"},
		{"octal", peer(`{ipBlock: {cidr: 010.0.0.0/8}}`), "ipBlock.cidr"},
		{"mapped", peer(`{ipBlock: {cidr: "::ffff:10.0.0.0/104"}}`), "ipBlock.cidr"},
		{"bad-exception", peer(`{ipBlock: {cidr: 10.0.0.0/8, except: [x]}}`), "ipBlock.except"},
		{"exception-alone", peer(`{ipBlock: {except: [10.0.0.0/8]}}`), "ipBlock.cidr"},
		{"exception-of-nothing", peer(`{ipBlock: {cidr: x, except: [10.0.0.0/8]}}`), "ipBlock.cidr"},
		{"outside", peer(`{ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}}`), "ipBlock.except"},
		{"whole", peer(`{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/8]}}`), "ipBlock.except"},
		{"wider", peer(`{ipBlock: {cidr: 10.0.0.0/8, except: [10.0.0.0/7]}}`), "ipBlock.except"},
		{"family", peer(`{ipBlock: {cidr: 0.0.0.0/0, except: ["fd00::/64"]}}`), "ipBlock.except"},
		{"protocol", port(`{protocol: ICMP}`), "ports[0].protocol"},
		{"port-zero", port(`{port: 0}`), "ports[0].port"},
		{"port-high", port(`{port: 65536}`), "ports[0].port"},
		{"port-wraps", port(`{port: 4294967376}`), "port"},
		{"port-quoted", port(`{port: "80"}`), "ports[0].port"},
		{"port-empty", port(`{port: ""}`), "ports[0].port"},
		{"port-range-text", port(`{port: "1:65535"}`), "ports[0].port"},
		{"end-alone", port(`{endPort: 90}`), "ports[0].endPort"},
		{"end-named", port(`{port: http, endPort: 90}`), "ports[0].endPort"},
		{"end-low", port(`{port: 91, endPort: 90}`), "ports[0].endPort"},
		{"end-high", port(`{port: 91, endPort: 65536}`), "ports[0].endPort"},
		{"wrong-type", `{ingress: all}`, "spec.ingress"},
	}
}

var _ = Describe("an invalid policy", func() {
	It("is refused by the CRD, which names the field", func(ctx SpecContext) {
		for _, c := range invalidPolicies() {
			Expect(cluster.Client.Create(ctx, source(c.name, c.spec))).To(MatchError(ContainSubstring(c.field)), c.name)
		}
		many := `{ingress: [` + strings.Repeat("{},", 33) + `]}`
		Expect(cluster.Client.Create(ctx, source("many", many))).To(MatchError(ContainSubstring("at most 32")))
	})

	It("is refused by the controller where the CRD lets it in, and disturbs no other", func(ctx SpecContext) {
		restore := useLooseCRD(ctx)
		cases := append(invalidPolicies(),
			invalidPolicy{"misspelt", `{ingress: [{form: [{namespace: {name: a}}]}]}`, "spec.ingress[0].form"},
			invalidPolicy{"letter-case", `{egress: [{To: [{namespace: {name: a}}]}]}`, "spec.egress[0].To"})
		for _, c := range cases {
			create(ctx, source(c.name, c.spec))
		}
		create(ctx, source("valid", `{}`))
		controller := start(nspolicy.Options{})
		Eventually(ctx, warnings).Should(HaveLen(len(cases)+3), "three also name a Service that is not there")
		found, _ := warnings(ctx)
		for _, c := range cases {
			Expect(found).To(ContainElement(And(HavePrefix("InvalidSpec "+c.name+":"), ContainSubstring(c.field))), c.name)
		}

		By("enforcing those that KubeSphere would, with no more than they say")
		enforced := []string{"valid", "direction", "two-peers", "no-namespace", "quoted-namespace", "no-service-name", "no-service-namespace"}
		for _, name := range enforced {
			Eventually(ctx, current(networkPolicy(name))).Should(haveSpec(closed), name)
		}
		Expect(count(requests("networkpolicies", "create"))()).To(Equal(len(enforced)))
		controller.expectQuiet()

		By("still taking edits to their finalizers once the CRD is strict")
		controller.stop()
		restore(ctx)
		for _, c := range cases {
			if c.name == "wrong-type" { // no rule can be evaluated on it, and neither KubeSphere's CRD nor netop's has ever stored one
				remove(ctx, source(c.name, "{}"))
				continue
			}
			patch(ctx, source(c.name, "{}"), `{metadata: {finalizers: [example.com/other]}}`)
		}
	})

	It("leaves the back end as it was, and can be deleted even once the CRD refuses it", func(ctx SpecContext) {
		restore := useLooseCRD(ctx)
		controller := start(nspolicy.Options{})
		patch(ctx, thisNamespace(), isolate)
		policy := create(ctx, source("web", fromA))
		Eventually(ctx, current(networkPolicy("web"))).Should(haveSpec(allowsA))
		reserved := source("network-isolate", `{}`)
		reserved.SetFinalizers([]string{nspolicy.Finalizer})
		create(ctx, reserved)

		patch(ctx, policy, `{spec: {selector: all(), ingress: [{action: Deny}, {from: [{}]}, {from: [{ipBlock: {cidr: x}}]}]}}`)
		Eventually(ctx, warnings).Should(ContainElement(HavePrefix("InvalidSpec web:")))
		controller.expectQuiet()
		Expect(current(networkPolicy("web"))(ctx)).To(haveSpec(allowsA))

		controller.stop()
		restore(ctx)
		remove(ctx, policy)
		remove(ctx, reserved)
		start(nspolicy.Options{})
		Eventually(ctx, exists(policy)).Should(BeFalse())
		Eventually(ctx, exists(reserved)).Should(BeFalse())
		Expect(exists(networkPolicy("web"))(ctx)).To(BeFalse())
		Expect(count(requests("networkpolicies", "delete"))()).To(Equal(1), "the isolation policy stays")
	})
})

var _ = Describe("the API", func() {
	It("has KubeSphere's names, and defaults the protocol", func(ctx SpecContext) {
		crd, err := v1alpha1.CRD()
		Expect(err).NotTo(HaveOccurred())
		Expect(crd.GetName()).To(Equal("namespacenetworkpolicies.network.kubesphere.io"))
		Expect(crd.Object["spec"]).To(HaveKeyWithValue("names", And(
			HaveKeyWithValue("shortNames", ConsistOf("nsnp")), HaveKeyWithValue("categories", ConsistOf("networking")))))
		var policy v1alpha1.NamespaceNetworkPolicy
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(create(ctx, source("web", `{ingress: [{ports: [{port: 80}]}]}`))), &policy)).To(Succeed())
		Expect(policy.Spec.Ingress[0].Ports[0].Protocol).To(BeEquivalentTo("TCP"))
	})

	It("takes a policy with every list at its limit in some place", func(ctx SpecContext) {
		list := func(n int, format string) (text string) {
			for i := range n {
				text += fmt.Sprintf(format+",", i+1)
			}
			return "[" + text + "]"
		}
		block := `{ipBlock: {cidr: 10.%d.0.0/8, except: ` + list(16, "10.%d.0.0/16") + `}}`
		rule := `{from: ` + list(128, block) + `, ports: ` + list(256, "{port: %d}") + `},`
		create(ctx, source("large", `{ingress: [`+rule+strings.Repeat("{},", 31)+`]}`))
	})

	It("refuses invalid options, naming each", func() {
		_, err := nspolicy.New(nspolicy.Options{
			Calico: &nspolicy.Calico{Order: new(math.NaN())}, Provider: &recorder{}, NamespaceLabel: "a == 'b'", Resync: -1,
			AllowedIngressNamespaces: []string{""}, DNSServices: []types.NamespacedName{{Name: "dns"}}, NodeLocalDNS: netip.MustParseAddr("fe80::1%eth0"),
		})
		Expect(err).To(MatchError(nspolicy.ErrInvalidOptions))
		for _, option := range []string{"Config", "Calico.Order", "Provider", "NamespaceLabel", "Resync", "AllowedIngressNamespaces[0]", "DNSServices[0]", "NodeLocalDNS"} {
			Expect(err).To(MatchError(ContainSubstring("Options." + option)))
		}
	})
})
