package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	anyPod = "projectcalico.org/orchestrator == 'k8s'"
	// Calico's newer CRDs refuse a rule with more.
	portsPerRule = 50
)

// CalicoSpec is the spec of a crd.projectcalico.org/v1 NetworkPolicy.
type CalicoSpec struct {
	Order    float64                   `json:"order"`
	Selector string                    `json:"selector"`
	Types    []networkingv1.PolicyType `json:"types"`
	Ingress  []CalicoRule              `json:"ingress,omitempty"`
	Egress   []CalicoRule              `json:"egress,omitempty"`
}

// CalicoRule matches traffic that matches all of its fields.
type CalicoRule struct {
	Action      string          `json:"action"`
	Protocol    corev1.Protocol `json:"protocol,omitempty"`
	Source      CalicoEntity    `json:"source,omitzero"`
	Destination CalicoEntity    `json:"destination,omitzero"`
}

// CalicoEntity is one end of a connection.
type CalicoEntity struct {
	Selector          string               `json:"selector,omitempty"`
	NamespaceSelector string               `json:"namespaceSelector,omitempty"`
	Nets              []string             `json:"nets,omitempty"`
	NotNets           []string             `json:"notNets,omitempty"`
	Ports             []intstr.IntOrString `json:"ports,omitempty"`
}

// Calico translates what [Cluster.Kubernetes] or [Cluster.Isolate] has returned.
func Calico(spec networkingv1.NetworkPolicySpec, order float64) CalicoSpec {
	out := CalicoSpec{Order: order, Selector: anyPod, Types: spec.PolicyTypes}
	for _, rule := range spec.Ingress {
		for _, allow := range byProtocol(rule.Ports) {
			for _, allow.Source = range entities(rule.From) {
				out.Ingress = append(out.Ingress, allow)
			}
		}
	}
	for _, rule := range spec.Egress {
		for _, allow := range byProtocol(rule.Ports) {
			for _, peer := range entities(rule.To) {
				peer.Ports = allow.Destination.Ports
				allow.Destination = peer
				out.Egress = append(out.Egress, allow)
			}
		}
	}
	return out
}

// byProtocol returns rules that allow the ports to any peer.
func byProtocol(ports []networkingv1.NetworkPolicyPort) (rules []CalicoRule) {
	if len(ports) == 0 {
		return []CalicoRule{{Action: "Allow"}}
	}
	listed, whole := map[corev1.Protocol][]intstr.IntOrString{}, map[corev1.Protocol]bool{}
	for _, port := range ports {
		var entry intstr.IntOrString
		switch {
		case port.Port == nil:
			whole[*port.Protocol] = true
		case port.EndPort != nil:
			entry = intstr.FromString(fmt.Sprintf("%d:%d", port.Port.IntVal, *port.EndPort))
		default:
			entry = *port.Port
		}
		listed[*port.Protocol] = append(listed[*port.Protocol], entry)
	}
	for _, protocol := range slices.Sorted(maps.Keys(listed)) {
		if whole[protocol] {
			rules = append(rules, CalicoRule{Action: "Allow", Protocol: protocol})
			continue
		}
		for some := range slices.Chunk(listed[protocol], portsPerRule) {
			rules = append(rules, CalicoRule{Action: "Allow", Protocol: protocol, Destination: CalicoEntity{Ports: some}})
		}
	}
	return rules
}

func entities(peers []networkingv1.NetworkPolicyPeer) []CalicoEntity {
	if len(peers) == 0 {
		return []CalicoEntity{{}}
	}
	out := make([]CalicoEntity, len(peers))
	for n, peer := range peers {
		if peer.IPBlock != nil {
			out[n] = CalicoEntity{Nets: []string{peer.IPBlock.CIDR}, NotNets: peer.IPBlock.Except}
			continue
		}
		pods := []string{anyPod}
		if peer.PodSelector != nil {
			pods = append(pods, equalities(peer.PodSelector.MatchLabels)...)
		}
		out[n].Selector = strings.Join(pods, " && ")
		out[n].NamespaceSelector = strings.Join(equalities(peer.NamespaceSelector.MatchLabels), " && ")
	}
	return out
}

// equalities needs no escaping: the keys and values are valid labels, which hold no quote.
func equalities(labels map[string]string) (terms []string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		terms = append(terms, fmt.Sprintf("%s == '%s'", key, labels[key]))
	}
	return terms
}
