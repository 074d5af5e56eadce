package translate

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/netop/nspolicy/v1alpha1"
)

// Isolation describes the policy that closes one namespace.
type Isolation struct {
	// Label and Value select the namespaces that are inside.
	Label, Value string
	// Allowed are further namespaces that may connect.
	Allowed []string
	// NodeAddresses are what traffic through a node appears to come from.
	NodeAddresses []string
	// RestrictEgress closes egress too, except for DNS.
	RestrictEgress bool
	// NodeLocalDNS is left out when it is the zero value.
	NodeLocalDNS netip.Addr
	// DNSServices are tried in order.
	DNSServices []types.NamespacedName
}

// Isolate returns the policy, with every default filled in.
func (c Cluster) Isolate(in Isolation) networkingv1.NetworkPolicySpec {
	inside := []networkingv1.NetworkPolicyPeer{namespacesWith(in.Label, in.Value)}
	for _, namespace := range in.Allowed {
		inside = append(inside, namespacesWith(c.NamespaceLabel, namespace))
	}
	out := networkingv1.NetworkPolicySpec{
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: inside}},
	}
	if nodes := hosts(in.NodeAddresses); len(nodes) > 0 {
		out.Ingress = append(out.Ingress, networkingv1.NetworkPolicyIngressRule{From: nodes})
	}
	if in.RestrictEgress {
		out.PolicyTypes = append(out.PolicyTypes, networkingv1.PolicyTypeEgress)
		out.Egress = c.dnsRules(in)
	}
	return out
}

func (c Cluster) dnsRules(in Isolation) (rules []networkingv1.NetworkPolicyEgressRule) {
	if local := hosts([]string{in.NodeLocalDNS.String()}); len(local) > 0 {
		dns := intstr.FromInt32(53)
		rules = append(rules, networkingv1.NetworkPolicyEgressRule{
			To:    local,
			Ports: ports([]v1alpha1.Port{{Protocol: corev1.ProtocolTCP, Port: &dns}, {Protocol: corev1.ProtocolUDP, Port: &dns}}),
		})
	}
	for _, key := range in.DNSServices {
		if rule, err := c.serviceRule(v1alpha1.ServicePeer{Namespace: key.Namespace, Name: key.Name}, nil); err == nil {
			return append(rules, rule)
		}
	}
	return rules
}

// hosts has a peer for each distinct address, in order. What is no address is skipped.
func hosts(texts []string) (peers []networkingv1.NetworkPolicyPeer) {
	var addresses []netip.Addr
	for _, text := range texts {
		if address, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil && address.Zone() == "" {
			addresses = append(addresses, address.Unmap())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	for _, address := range slices.Compact(addresses) {
		peers = append(peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(address, address.BitLen()).String()}})
	}
	return peers
}
