package translate

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/netop/nspolicy/v1alpha1"
)

// Cluster is what a translation needs to know besides the policy.
type Cluster struct {
	// NamespaceLabel is the label whose value is a namespace's name.
	NamespaceLabel string
	// Service returns nil for one that does not exist.
	Service func(types.NamespacedName) *corev1.Service
}

// Kubernetes translates a spec that [Parse] has returned, and names the service
// peers that it had to leave out. The result has every default filled in.
//
// An empty list of peers means any, so one is written only for an ingress rule that has none.
func (c Cluster) Kubernetes(spec v1alpha1.Spec) (out networkingv1.NetworkPolicySpec, unresolved []error) {
	out.PolicyTypes = directions(spec)
	for _, rule := range spec.Ingress {
		var from []networkingv1.NetworkPolicyPeer
		for _, peer := range rule.From {
			if peer.Service == nil {
				from = append(from, c.plainPeers(peer)...)
			} else if service, err := c.resolve(*peer.Service); err != nil {
				unresolved = append(unresolved, err)
			} else {
				from = append(from, c.servicePeer(service))
			}
		}
		if len(from) > 0 || len(rule.From) == 0 {
			out.Ingress = append(out.Ingress, networkingv1.NetworkPolicyIngressRule{From: from, Ports: ports(rule.Ports)})
		}
	}
	for _, rule := range spec.Egress {
		var to []networkingv1.NetworkPolicyPeer
		for _, peer := range rule.To {
			if peer.Service == nil {
				to = append(to, c.plainPeers(peer)...)
			} else if own, err := c.serviceRule(*peer.Service, rule.Ports); err != nil {
				unresolved = append(unresolved, err)
			} else {
				out.Egress = append(out.Egress, own)
			}
		}
		if len(to) > 0 {
			out.Egress = append(out.Egress, networkingv1.NetworkPolicyEgressRule{To: to, Ports: ports(rule.Ports)})
		}
	}
	return out, unresolved
}

// directions are those that a spec restricts. They go by the lists as written, so a direction
// stays closed when all its rules are dropped. KubeSphere ignores policyTypes, so that can only add one.
func directions(spec v1alpha1.Spec) (restricted []networkingv1.PolicyType) {
	if spec.Ingress != nil || spec.Egress == nil || slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
		restricted = append(restricted, networkingv1.PolicyTypeIngress)
	}
	if spec.Egress != nil || slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
		restricted = append(restricted, networkingv1.PolicyTypeEgress)
	}
	return restricted
}

// WithoutPeers names the rules that have no peers. Under KubeSphere's CRD, that is all that is left of a misspelt from or to.
func WithoutPeers(spec v1alpha1.Spec) (found []error) {
	for n, rule := range spec.Ingress {
		if len(rule.From) == 0 {
			found = append(found, fmt.Errorf("spec.ingress[%d] has no from, so it allows every source", n))
		}
	}
	for n, rule := range spec.Egress {
		if len(rule.To) == 0 {
			found = append(found, fmt.Errorf("spec.egress[%d] has no to, so it allows nothing", n))
		}
	}
	return found
}

// Services are those that a spec refers to.
func Services(spec v1alpha1.Spec) (services []types.NamespacedName) {
	add := func(peers []v1alpha1.Peer) {
		for _, peer := range peers {
			if peer.Service != nil {
				services = append(services, keyOf(*peer.Service))
			}
		}
	}
	for _, rule := range spec.Ingress {
		add(rule.From)
	}
	for _, rule := range spec.Egress {
		add(rule.To)
	}
	return services
}

func keyOf(peer v1alpha1.ServicePeer) types.NamespacedName {
	return types.NamespacedName{Namespace: peer.Namespace, Name: peer.Name}
}

func (c Cluster) resolve(peer v1alpha1.ServicePeer) (*corev1.Service, error) {
	switch service := c.Service(keyOf(peer)); {
	case service == nil:
		return nil, fmt.Errorf("the Service %s does not exist", keyOf(peer))
	case len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, fmt.Errorf("the Service %s selects no pods", keyOf(peer))
	default:
		return service, nil
	}
}

// serviceRule takes target ports, since policy is enforced after address translation.
func (c Cluster) serviceRule(peer v1alpha1.ServicePeer, given []v1alpha1.Port) (rule networkingv1.NetworkPolicyEgressRule, err error) {
	service, err := c.resolve(peer)
	if err != nil {
		return rule, err
	}
	if len(given) == 0 {
		for _, port := range service.Spec.Ports {
			given = append(given, v1alpha1.Port{Protocol: port.Protocol, Port: new(cmp.Or(port.TargetPort, intstr.FromInt32(port.Port)))})
		}
	}
	if len(given) == 0 {
		return rule, fmt.Errorf("the Service %s has no ports, and the rule names none", keyOf(peer))
	}
	return networkingv1.NetworkPolicyEgressRule{To: []networkingv1.NetworkPolicyPeer{c.servicePeer(service)}, Ports: ports(given)}, nil
}

// servicePeer is one peer: two would mean either selector, not both.
func (c Cluster) servicePeer(service *corev1.Service) networkingv1.NetworkPolicyPeer {
	peer := namespacesWith(c.NamespaceLabel, service.Namespace)
	peer.PodSelector = &metav1.LabelSelector{MatchLabels: maps.Clone(service.Spec.Selector)}
	return peer
}

// plainPeers has none for a name that no namespace can have.
func (c Cluster) plainPeers(peer v1alpha1.Peer) []networkingv1.NetworkPolicyPeer {
	if peer.Namespace != nil {
		if !isName(peer.Namespace.Name) {
			return nil
		}
		return []networkingv1.NetworkPolicyPeer{namespacesWith(c.NamespaceLabel, peer.Namespace.Name)}
	}
	block := &networkingv1.IPBlock{CIDR: canonical(peer.IPBlock.CIDR)}
	for _, text := range peer.IPBlock.Except {
		if exception := canonical(text); !slices.Contains(block.Except, exception) {
			block.Except = append(block.Except, exception)
		}
	}
	return []networkingv1.NetworkPolicyPeer{{IPBlock: block}}
}

// canonical clears host bits, for which an API server with strict CIDR validation refuses the whole policy.
func canonical(cidr string) string { return netip.MustParsePrefix(cidr).Masked().String() }

func namespacesWith(label, value string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}}}
}

func ports(given []v1alpha1.Port) (out []networkingv1.NetworkPolicyPort) {
	for _, port := range given {
		port := port.DeepCopy()
		out = append(out, networkingv1.NetworkPolicyPort{Protocol: new(cmp.Or(port.Protocol, corev1.ProtocolTCP)), Port: port.Port, EndPort: port.EndPort})
	}
	return out
}
