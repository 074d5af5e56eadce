package sdn_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/plugin"
	"example.com/netop/sdn"
)

var _ = Describe("The converter", Ordered, ContinueOnFailure, func() {
	var (
		cluster    *envtest.Cluster
		connection *envtest.Connection
		features   operv1.FeaturesMigration
	)
	BeforeAll(func() {
		suite.SkipIfShort(GinkgoT())
		var crds []client.Object
		needed := regexp.MustCompile(`\.network\.openshift\.io$|^egress(firewalls|ips)|^baseline`)
		for _, object := range rendered("None", toOVN).Objects {
			if object.GetKind() == "CustomResourceDefinition" && needed.MatchString(object.GetName()) {
				crds = append(crds, object)
			}
		}
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{Objects: crds, Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}})
	})
	BeforeEach(func(ctx SpecContext) {
		Expect(cluster.Reset(ctx)).To(Succeed())
		connection, features = cluster.Connect(), operv1.FeaturesMigration{EgressFirewall: true, Multicast: true, EgressIP: true}
		playController(ctx, cluster)
		create(ctx, cluster, sdntest.UsersObjects()[:2]...)
	})
	run := func(to operv1.NetworkType) plugin.Run {
		c, err := client.New(connection.Config, client.Options{Mapper: cluster.Client.RESTMapper()})
		Expect(err).NotTo(HaveOccurred())
		return plugin.Run{To: to, Reader: c, Writer: c}
	}
	convert := func(ctx context.Context, to operv1.NetworkType) ([]plugin.Conversion, error) {
		return sdn.Plugin().Converter.Convert(ctx, run(to), features)
	}
	enforced := func(ctx context.Context, by string) ([]string, error) {
		return sdntest.Settings(ctx, cluster.Client, by)
	}
	firewall := func(kind, name, rules string) string {
		return fmt.Sprintf(`{kind: %s, metadata: {namespace: shop, name: %s}, spec: {egress: [%s]}}`, kind, name, rules)
	}
	policy := func(rules string) string { return firewall("EgressNetworkPolicy", "partners", rules) }
	ovnFirewall := func(rules string) string { return firewall("EgressFirewall", "default", rules) }
	deny := func(peer string) string { return `{type: Deny, to: {cidrSelector: "` + peer + `"}}` }
	egressIP := func(name, fields string) string {
		return `{kind: EgressIP, metadata: {name: ` + name + `}, spec: {` + fields + `}}`
	}
	const forShop = `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`
	node := func(annotations string) string {
		return `{kind: Node, metadata: {name: node-1, labels: {k8s.ovn.org/egress-assignable: ""}, annotations: {` + annotations + `}}}`
	}

	It("resumes after a failure of any one write, and loses nothing meanwhile", func(ctx SpecContext) {
		create(ctx, cluster, sdntest.UsersObjects()...)
		for failures := 0; ; failures++ {
			writes := 0
			lift := connection.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusInternalServerError}}, Match: func(r envtest.Request) bool {
				if r.IsWrite() {
					writes++
				}
				return r.IsWrite() && writes > 1
			}})
			_, err := convert(ctx, ovnType)
			lift()
			Expect(sdntest.AllSettings(ctx, cluster.Client)).To(Equal(sdntest.UsersSettings()))
			if err == nil {
				Expect(failures).To(Equal(8), "six targets and three sources are written")
				break
			}
			Expect(err).To(MatchError(MatchRegexp(`^converting (EgressNetworkPolicy|NetNamespace|HostSubnet) `)))
			Expect(failures).To(BeNumerically("<", 20))
		}
		Expect(enforced(ctx, ovnType)).To(Equal(sdntest.UsersSettings()))
		connection.Reset()
		Expect(convert(ctx, ovnType)).To(BeEmpty())
		Expect(connection.Writes()).To(BeEmpty())
	})

	It("takes a failed list for a failure", func(ctx SpecContext) {
		create(ctx, cluster, sdntest.UsersObjects()...)
		connection.Inject(envtest.Fault{Match: func(r envtest.Request) bool { return r.Resource == "egressips" }})
		_, err := convert(ctx, ovnType)
		Expect(err).To(MatchError(ContainSubstring("listing every EgressIP")))
		Expect(sdn.Plugin().Converter.Retire(ctx, run(ovnType), "netnamespaces.network.openshift.io")).Error().To(HaveOccurred())
		Expect(enforced(ctx, sdnType)).To(Equal(sdntest.UsersSettings()))
		Expect(enforced(ctx, ovnType)).To(Equal(sdntest.UsersSettings()[:3]))
	})

	DescribeTable("converts only the feature that is on, and retires no other's objects", func(ctx SpecContext, on operv1.FeaturesMigration, first, last int) {
		create(ctx, cluster, sdntest.UsersObjects()...)
		features = on
		Expect(convert(ctx, ovnType)).NotTo(BeEmpty())
		Expect(enforced(ctx, ovnType)).To(Equal(sdntest.UsersSettings()[first:last]))
		for _, plural := range []string{"hostsubnets", "netnamespaces", "egressnetworkpolicies"} {
			Expect(sdn.Plugin().Converter.Retire(ctx, run(ovnType), plural+".network.openshift.io")).NotTo(BeEmpty())
		}
		Expect(sdntest.AllSettings(ctx, cluster.Client)).To(Equal(sdntest.UsersSettings()))
	},
		Entry("egress firewalls", operv1.FeaturesMigration{EgressFirewall: true}, 0, 2),
		Entry("multicast", operv1.FeaturesMigration{Multicast: true}, 2, 3),
		Entry("egress IPs", operv1.FeaturesMigration{EgressIP: true}, 3, 7),
	)

	It("follows an edit of a firewall's source, keeps an edit of its target, and reports both together", func(ctx SpecContext) {
		for _, step := range []struct{ edit, want string }{
			{policy(deny("0.0.0.0/32")), "0.0.0.0/0"}, // as OpenShiftSDN reads it
			{policy(deny("10.0.0.0/8")), "10.0.0.0/8"},
			{ovnFirewall(deny("10.1.0.0/16")), "10.1.0.0/16"},
		} {
			create(ctx, cluster, step.edit)
			Expect(convert(ctx, ovnType)).NotTo(ContainElement(HaveField("Outcome", plugin.Inconvertible)))
			Expect(enforced(ctx, ovnType)).To(ConsistOf("firewall shop: Deny " + step.want))
		}
		create(ctx, cluster, policy(deny("10.2.0.0/16")))
		Expect(convert(ctx, ovnType)).To(ConsistOf(conversion(plugin.Inconvertible, "EgressNetworkPolicy shop/partners", "has other rules")))
	})

	It("knows a firewall that format version 1 converted for its own", func(ctx SpecContext) {
		create(ctx, cluster, policy(deny("10.2.0.0/16")), `{kind: EgressFirewall, metadata: {namespace: shop, name: default,
			annotations: {networkoperator.openshift.io/converted-rules: a3f1acf0e342974f18811267a02469f2}},
			spec: {egress: [`+deny("10.0.0.0/8")+`, {type: Allow, to: {dnsName: a.test}}]}}`)
		Expect(convert(ctx, ovnType)).NotTo(ContainElement(HaveField("Outcome", plugin.Inconvertible)))
		Expect(enforced(ctx, ovnType)).To(ConsistOf("firewall shop: Deny 10.2.0.0/16"))
	})

	DescribeTable("names an object that it cannot convert, leaves it, and goes on", func(ctx SpecContext, to, object, says string, objects ...string) {
		create(ctx, cluster, objects...)
		before, err := enforced(ctx, to)
		Expect(err).NotTo(HaveOccurred())
		other := map[string]string{ovnType: "EgressNetworkPolicy", sdnType: "EgressFirewall"}[to]
		create(ctx, cluster, `{kind: `+other+`, metadata: {namespace: lab, name: default}, spec: {egress: []}}`)
		Expect(convert(ctx, operv1.NetworkType(to))).To(ContainElement(conversion(plugin.Inconvertible, object, says)))
		Expect(enforced(ctx, to)).To(ConsistOf(append(before, "firewall lab: ")))
	},
		Entry("a second policy", ovnType, "EgressNetworkPolicy shop/second", "merge them", policy(""), firewall("EgressNetworkPolicy", "second", "")),
		Entry("a policy beside an administrator's firewall", ovnType, "EgressNetworkPolicy shop/partners", "other rules", policy(""), ovnFirewall(deny("10.0.0.0/8"))),
		Entry("a HostSubnet without a Node", ovnType, "HostSubnet gone", "no Node gone", `{kind: HostSubnet, metadata: {name: gone}, host: gone, hostIP: 192.0.2.9, egressIPs: [192.0.2.100]}`),
		Entry("addresses whose EgressIP is taken", ovnType, "NetNamespace lab", "for other pods",
			node(""), egressIP("egressip-lab", "egressIPs: [192.0.2.1], "+forShop), `{kind: NetNamespace, metadata: {name: lab}, egressIPs: [192.0.2.2]}`),
		Entry("ports", sdnType, "EgressFirewall shop/default", "ports (spec.egress[1])", ovnFirewall(deny("10.0.0.0/8")+`, {type: Allow, to: {dnsName: a.test}, ports: [{protocol: TCP, port: 443}]}`)),
		Entry("a nodeSelector", sdnType, "EgressFirewall shop/default", "nodeSelector", ovnFirewall(`{type: Allow, to: {nodeSelector: {}}}`)),
		Entry("a wildcard", sdnType, "EgressFirewall shop/default", "wildcard", ovnFirewall(`{type: Deny, to: {dnsName: "*.example.test"}}`)),
		Entry("an IPv6 peer", sdnType, "EgressFirewall shop/default", `"::/0"`, ovnFirewall(deny("::/0"))),
		Entry("a peer that would become everywhere", sdnType, "EgressFirewall shop/default", `"0.0.0.0/32"`, ovnFirewall(deny("0.0.0.0/32"))),
		Entry("an EgressIP for many namespaces", sdnType, "EgressIP many", "by name", egressIP("many", `egressIPs: [192.0.2.1], namespaceSelector: {matchLabels: {team: a}}`)),
		Entry("an EgressIP for some pods", sdnType, "EgressIP some", "podSelector", egressIP("some", `egressIPs: [192.0.2.1], podSelector: {matchLabels: {app: a}}, `+forShop)),
		Entry("an IPv6 EgressIP", sdnType, "EgressIP six", "IPv6", egressIP("six", `egressIPs: ["2001:db8::1"], `+forShop)),
		Entry("an EgressIP that selects nothing", sdnType, "EgressIP idle", "does not match",
			egressIP("idle", `egressIPs: [192.0.2.1], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop, team: a}}`)),
		Entry("a node of unknown subnet", sdnType, "Node node-1", "no annotation", node("")),
		Entry("a node with a damaged annotation", sdnType, "Node node-1", "cannot be read", node(`k8s.ovn.org/node-primary-ifaddr: "{"`)),
		Entry("an admin network policy", sdnType, "BaselineAdminNetworkPolicy default", "ignores it",
			`{apiVersion: policy.networking.k8s.io/v1alpha1, kind: BaselineAdminNetworkPolicy, metadata: {name: default}, spec: {subject: {namespaces: {}}}}`),
	)

	It("clears no address while another is unconverted", func(ctx SpecContext) {
		create(ctx, cluster, append(sdntest.UsersObjects(), `{kind: HostSubnet, metadata: {name: gone}, host: gone, hostIP: 192.0.2.9, egressIPs: [192.0.2.100]}`)...)
		Expect(convert(ctx, ovnType)).To(ContainElement(HaveField("Outcome", plugin.Inconvertible)))
		Expect(enforced(ctx, ovnType)).To(Equal(sdntest.UsersSettings()))
		Expect(enforced(ctx, sdnType)).To(ContainElements(sdntest.UsersSettings()))
	})

	It("holds a Multitenant cluster back until each isolated namespace has a policy", func(ctx SpecContext) {
		create(ctx, cluster, `{kind: NetNamespace, metadata: {name: open}, netname: open, netid: 0}`)
		out := rendered("None", settings("mode: Multitenant"))
		Expect(netop.Apply(ctx, cluster.Client, slices.DeleteFunc(out.Objects, notSDNs))).To(HaveLen(19))
		exposed := func(name string) OmegaMatcher {
			return conversion(plugin.Inconvertible, "NetNamespace "+name, "NetworkPolicy")
		}
		policyIn := func(namespace string) string {
			return `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: ` + namespace + `, name: own}, spec: {podSelector: {}}}`
		}
		Expect(convert(ctx, ovnType)).To(ConsistOf(exposed("lab"), exposed("shop")))
		create(ctx, cluster, policyIn("shop"))
		Expect(convert(ctx, ovnType)).To(ConsistOf(exposed("lab")))
		create(ctx, cluster, policyIn("lab"))
		Expect(convert(ctx, ovnType)).To(BeEmpty())
	})

	It("says what is dropped", func(ctx SpecContext) {
		create(ctx, cluster, `{kind: NetNamespace, metadata: {name: shop}, egressIPs: [192.0.2.101]}`)
		Expect(convert(ctx, ovnType)).To(ConsistOf(conversion(plugin.Dropped, "NetNamespace shop", "not in use")))
		create(ctx, cluster, `{kind: HostSubnet, metadata: {name: node-1}, egressIPs: [192.0.2.101]}`)
		Expect(convert(ctx, ovnType)).To(ContainElement(conversion(plugin.Dropped, "HostSubnet node-1", "no longer pinned")))
		Expect(enforced(ctx, ovnType)).To(ConsistOf("namespace shop: 192.0.2.101", "node node-1: "))
	})

	const (
		saved   = `networkoperator.openshift.io/sdn-to-ovn-migration: '{"EgressCIDRs":["192.0.2.96/27"]}', `
		cloud   = `cloud.network.openshift.io/egress-ipconfig: '[{"interface":"eni-1","ifaddr":{"ipv4":"10.0.128.0/18"},"capacity":{"ipv4":14}}]', `
		primary = `k8s.ovn.org/node-primary-ifaddr: '{"ipv4":"192.0.2.11/24"}'`
	)
	DescribeTable("gives a node back", func(ctx SpecContext, annotations, want string) {
		create(ctx, cluster, node(annotations))
		Expect(convert(ctx, sdnType)).To(HaveLen(1))
		Expect(enforced(ctx, sdnType)).To(ConsistOf("node node-1: " + want))
	},
		Entry("the ranges it had", saved+cloud+primary, "192.0.2.96/27"),
		Entry("its cloud subnet", cloud+primary, "10.0.128.0/18"),
		Entry("its own subnet", primary, "192.0.2.0/24"),
	)

	It("joins a namespace's EgressIPs, and keeps a NetNamespace's other annotations", func(ctx SpecContext) {
		create(ctx, cluster, egressIP("a", "egressIPs: [192.0.2.1], "+forShop), egressIP("b", "egressIPs: [192.0.2.2, 192.0.2.1], podSelector: {}, "+forShop),
			`{kind: Namespace, metadata: {name: shop, annotations: {k8s.ovn.org/multicast-enabled: "true"}}}`,
			`{kind: NetNamespace, metadata: {name: shop, annotations: {owner: sales}}}`)
		Expect(convert(ctx, sdnType)).To(HaveEach(HaveField("Outcome", plugin.Convertible)))
		Expect(enforced(ctx, sdnType)).To(ConsistOf("multicast shop", "namespace shop: 192.0.2.1", "namespace shop: 192.0.2.2"))
		Expect(enforced(ctx, ovnType)).NotTo(ContainElement("multicast shop"))
		Expect(Live(ctx, cluster, Object("network.openshift.io/v1", "NetNamespace", "", "shop")).GetAnnotations()).To(HaveKey("owner"))
	})
})

func notSDNs(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() != "network.openshift.io/v1"
}
