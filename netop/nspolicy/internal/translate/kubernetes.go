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
// An empty list of peers or ports means any, so one is written only where the source has one.
func (c Cluster) Kubernetes(spec v1alpha1.Spec) (out networkingv1.NetworkPolicySpec, unresolved []error) {
	out.PolicyTypes = Directions(spec)
	for _, rule := range spec.Ingress {
		var from []networkingv1.NetworkPolicyPeer
		for _, peer := range rule.From {
			if peer.Service == nil {
				from = append(from, c.plainPeer(peer))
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
				to = append(to, c.plainPeer(peer))
			} else if own, err := c.serviceRule(*peer.Service, rule.Ports); err != nil {
				unresolved = append(unresolved, err)
			} else {
				out.Egress = append(out.Egress, own)
			}
		}
		if len(to) > 0 || len(rule.To) == 0 {
			out.Egress = append(out.Egress, networkingv1.NetworkPolicyEgressRule{To: to, Ports: ports(rule.Ports)})
		}
	}
	return out, unresolved
}

// Directions are those that a spec restricts. They go by the rules as written,
// so a direction stays closed when all its rules are dropped.
func Directions(spec v1alpha1.Spec) (directions []networkingv1.PolicyType) {
	for _, given := range spec.PolicyTypes {
		if !slices.Contains(directions, given) {
			directions = append(directions, given)
		}
	}
	if len(directions) > 0 {
		return directions
	}
	if len(spec.Ingress) > 0 || len(spec.Egress) == 0 {
		directions = append(directions, networkingv1.PolicyTypeIngress)
	}
	if len(spec.Egress) > 0 {
		directions = append(directions, networkingv1.PolicyTypeEgress)
	}
	return directions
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

func (c Cluster) plainPeer(peer v1alpha1.Peer) networkingv1.NetworkPolicyPeer {
	if peer.Namespace != nil {
		return namespacesWith(c.NamespaceLabel, peer.Namespace.Name)
	}
	block := &networkingv1.IPBlock{CIDR: canonical(peer.IPBlock.CIDR)}
	for _, text := range peer.IPBlock.Except {
		if exception := canonical(text); !slices.Contains(block.Except, exception) {
			block.Except = append(block.Except, exception)
		}
	}
	return networkingv1.NetworkPolicyPeer{IPBlock: block}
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
