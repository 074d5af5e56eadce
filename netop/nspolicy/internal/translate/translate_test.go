package translate_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"example.com/netop/nspolicy/internal/translate"
	"example.com/netop/nspolicy/v1alpha1"
)

func translated(g Gomega, spec string) (kubernetes, calico []byte, unresolved []error) {
	services := map[string]string{
		"web":      `{selector: {tier: front, app: web}, ports: [{protocol: TCP, port: 80, targetPort: 8080}, {protocol: UDP, port: 53, targetPort: dns}, {port: 7}]}`,
		"manual":   `{ports: [{port: 80}]}`,
		"portless": `{selector: {app: db}}`,
		"external": `{type: ExternalName, selector: {app: db}, ports: [{port: 80}]}`,
	}
	cluster := translate.Cluster{NamespaceLabel: "ns", Service: func(key types.NamespacedName) *corev1.Service {
		if services[key.Name] == "" {
			return nil
		}
		service := &corev1.Service{}
		service.Namespace = key.Namespace
		g.Expect(yaml.UnmarshalStrict([]byte(services[key.Name]), &service.Spec)).To(Succeed())
		return service
	}}
	var source v1alpha1.Spec
	g.Expect(yaml.UnmarshalStrict([]byte(spec), &source)).To(Succeed())
	policy, unresolved := cluster.Kubernetes(source)
	kubernetes, _ = yaml.Marshal(policy)
	calico, _ = yaml.Marshal(translate.Calico(policy, 1000))
	return kubernetes, calico, unresolved
}

func service(name string) string { return `{service: {namespace: s, name: ` + name + `}}` }

func TestKubernetes(t *testing.T) {
	const (
		a   = `{namespaceSelector: {matchLabels: {ns: a}}}`
		web = `{namespaceSelector: {matchLabels: {ns: s}}, podSelector: {matchLabels: {tier: front, app: web}}}`
	)
	for _, c := range []struct {
		name, spec, want string
		unresolved       int
	}{
		{"no rules", `{}`, `policyTypes: [Ingress]`, 0},
		{"given types", `{policyTypes: [Egress, Egress], ingress: [{}]}`, `policyTypes: [Ingress, Egress], ingress: [{}]`, 0},
		{"rules without peers", `{egress: [{}], ingress: [{ports: [{port: 1, endPort: 2}, {protocol: SCTP}]}]}`,
			`policyTypes: [Ingress, Egress], ingress: [{ports: [{protocol: TCP, port: 1, endPort: 2}, {protocol: SCTP}]}]`, 0},
		{"order", `{ingress: [{from: [{ipBlock: {cidr: 172.0.0.1/16, except: [172.0.1.1/24, 172.0.1.0/24]}}]}, {from: [{namespace: {name: a}}]}]}`,
			`policyTypes: [Ingress], ingress: [{from: [{ipBlock: {cidr: 172.0.0.0/16, except: [172.0.1.0/24]}}]}, {from: [` + a + `]}]`, 0},
		{"ingress from a service", `{ingress: [{from: [` + service("web") + `], ports: [{port: 9}]}]}`,
			`policyTypes: [Ingress], ingress: [{from: [` + web + `], ports: [{protocol: TCP, port: 9}]}]`, 0},
		{"egress to target ports, before the rest", `{egress: [{to: [{namespace: {name: a}}, ` + service("web") + `]}]}`,
			`policyTypes: [Egress], egress: [{to: [` + web + `], ports: [{protocol: TCP, port: 8080}, {protocol: UDP, port: dns}, {protocol: TCP, port: 7}]}, {to: [` + a + `]}]`, 0},
		{"egress to the rule's ports", `{egress: [{to: [` + service("web") + `], ports: [{port: 9}]}]}`,
			`policyTypes: [Egress], egress: [{to: [` + web + `], ports: [{protocol: TCP, port: 9}]}]`, 0},
		{"some peers left out", `{ingress: [{from: [` + service("absent") + `, {namespace: {name: a}}]}]}`, `policyTypes: [Ingress], ingress: [{from: [` + a + `]}]`, 1},
		{"all peers left out", `{ingress: [{from: [` + service("manual") + `]}], egress: [{to: [` + service("absent") + `, ` + service("external") + `, ` + service("portless") + `]}]}`,
			`policyTypes: [Ingress, Egress]`, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			got, _, unresolved := translated(g, c.spec)
			g.Expect(got).To(MatchYAML(`{podSelector: {}, ` + c.want + `}`))
			g.Expect(unresolved).To(HaveLen(c.unresolved))
		})
	}
}

func TestCalico(t *testing.T) {
	const pod = `projectcalico.org/orchestrator == 'k8s'`
	var sixty []string
	for port := range 60 {
		sixty = append(sixty, fmt.Sprint(port+1))
	}
	for _, c := range []struct{ name, spec, want string }{
		{"anything in, nothing out", `{ingress: [{}], egress: [{}]}`, `types: [Ingress, Egress], ingress: [{action: Allow}]`},
		{"a rule per protocol and peer",
			`{ingress: [{from: [{namespace: {name: a}}, {ipBlock: {cidr: 10.0.0.1/8, except: [10.1.0.1/16]}}], ports: [{protocol: UDP, port: 1}, {protocol: UDP}, {protocol: UDP, port: 2}, {port: 80}]}]}`,
			`types: [Ingress], ingress: [
  {action: Allow, protocol: TCP, destination: {ports: [80]}, source: {selector: "` + pod + `", namespaceSelector: "ns == 'a'"}},
  {action: Allow, protocol: TCP, destination: {ports: [80]}, source: {nets: [10.0.0.0/8], notNets: [10.1.0.0/16]}},
  {action: Allow, protocol: UDP, source: {selector: "` + pod + `", namespaceSelector: "ns == 'a'"}},
  {action: Allow, protocol: UDP, source: {nets: [10.0.0.0/8], notNets: [10.1.0.0/16]}}]`},
		{"egress to pods", `{egress: [{to: [` + service("web") + `], ports: [{port: 1, endPort: 9}, {port: http}]}]}`,
			`types: [Egress], egress: [{action: Allow, protocol: TCP, destination: {ports: ["1:9", http], namespaceSelector: "ns == 's'", selector: "` + pod + ` && app == 'web' && tier == 'front'"}}]`},
		{"more ports than fit a rule", `{ingress: [{ports: [{port: ` + strings.Join(sixty, "}, {port: ") + `}]}]}`,
			`types: [Ingress], ingress: [{action: Allow, protocol: TCP, destination: {ports: [` + strings.Join(sixty[:50], ", ") + `]}},
  {action: Allow, protocol: TCP, destination: {ports: [` + strings.Join(sixty[50:], ", ") + `]}}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			_, got, _ := translated(g, c.spec)
			g.Expect(got).To(MatchYAML(`{order: 1000, selector: "` + pod + `", ` + c.want + `}`))
		})
	}
}
