package nspolicy_test

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/netop/nspolicy/v1alpha1"
)

// This file judges a connection in three ways, each by its own format's rules and with none of the product's code.

// flow is a connection between a pod of the policy's namespace and some other end.
type flow struct {
	Direction networkingv1.PolicyType
	// The other end is outside the cluster if it has no namespace.
	Namespace string
	Labels    map[string]string
	Address   string
	Protocol  corev1.Protocol
	Port      int
	PortName  string // what the destination's container calls Port
}

func (f flow) within(cidrs ...string) bool {
	return slices.ContainsFunc(cidrs, func(cidr string) bool {
		_, network, _ := net.ParseCIDR(cidr)
		return network.Contains(net.ParseIP(f.Address))
	})
}

func (f flow) reaches(protocol corev1.Protocol, port *intstr.IntOrString, end *int32) bool {
	switch {
	case cmp.Or(protocol, "TCP") != f.Protocol:
		return false
	case port == nil:
		return true
	case port.Type == intstr.String:
		return port.StrVal == f.PortName
	default:
		return f.Port >= port.IntValue() && f.Port <= int(*cmp.Or(end, &port.IntVal))
	}
}

func anyOrNone[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}

func sourceAllows(spec v1alpha1.Spec, services map[string]*corev1.Service, f flow) bool {
	ingress := f.Direction == "Ingress"
	restricted := slices.Contains(spec.PolicyTypes, f.Direction) || ingress && (spec.Ingress != nil || spec.Egress == nil) || !ingress && spec.Egress != nil
	rule := func(peers []v1alpha1.Peer, ports []v1alpha1.Port) bool {
		return anyOrNone(ports, func(p v1alpha1.Port) bool { return f.reaches(p.Protocol, p.Port, p.EndPort) }) &&
			anyOrNone(peers, func(peer v1alpha1.Peer) bool {
				if peer.Namespace != nil {
					return peer.Namespace.Name == f.Namespace
				}
				if peer.IPBlock != nil {
					return f.within(peer.IPBlock.CIDR) && !f.within(peer.IPBlock.Except...)
				}
				s := services[peer.Service.Name]
				return s != nil && s.Namespace == peer.Service.Namespace && s.Namespace == f.Namespace && s.Spec.Type != "ExternalName" &&
					len(s.Spec.Selector) > 0 && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(f.Labels)) &&
					(ingress || len(ports) > 0 || slices.ContainsFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return f.reaches(p.Protocol, &p.TargetPort, nil) }))
			})
	}
	if ingress {
		return !restricted || slices.ContainsFunc(spec.Ingress, func(r v1alpha1.IngressRule) bool { return rule(r.From, r.Ports) })
	}
	return !restricted || slices.ContainsFunc(spec.Egress, func(r v1alpha1.EgressRule) bool { return len(r.To) > 0 && rule(r.To, r.Ports) })
}

func kubernetesAllows(spec networkingv1.NetworkPolicySpec, f flow) bool {
	selects := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, _ := metav1.LabelSelectorAsSelector(selector)
		return parsed.Matches(set)
	}
	rule := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) bool {
		return anyOrNone(ports, func(p networkingv1.NetworkPolicyPort) bool { return f.reaches(*p.Protocol, p.Port, p.EndPort) }) &&
			anyOrNone(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
				if peer.IPBlock != nil {
					return f.within(peer.IPBlock.CIDR) && !f.within(peer.IPBlock.Except...)
				}
				return f.Namespace != "" && selects(peer.NamespaceSelector, labels.Set{corev1.LabelMetadataName: f.Namespace}) &&
					(peer.PodSelector == nil || selects(peer.PodSelector, f.Labels))
			})
	}
	switch {
	case !selects(&spec.PodSelector, nil) || !slices.Contains(spec.PolicyTypes, f.Direction):
		return true
	case f.Direction == "Ingress":
		return slices.ContainsFunc(spec.Ingress, func(r networkingv1.NetworkPolicyIngressRule) bool { return rule(r.From, r.Ports) })
	default:
		return slices.ContainsFunc(spec.Egress, func(r networkingv1.NetworkPolicyEgressRule) bool { return rule(r.To, r.Ports) })
	}
}

type calicoSpec struct {
	Order           float64
	Tier, Selector  string
	Types           []networkingv1.PolicyType
	Ingress, Egress []struct {
		Action              string
		Protocol            corev1.Protocol
		Source, Destination calicoEnd
	}
}

type calicoEnd struct {
	Selector, NamespaceSelector string
	Nets, NotNets               []string
	Ports                       []any
}

var calicoEquality = regexp.MustCompile(`^([\w./-]+) == '([\w.-]*)'$`)

func calicoSelects(selector string, set labels.Set) bool {
	return selector == "" || !slices.ContainsFunc(strings.Split(selector, " && "), func(term string) bool {
		parts := calicoEquality.FindStringSubmatch(term)
		return !set.Has(parts[1]) || set[parts[1]] != parts[2]
	})
}

func calicoAllows(spec calicoSpec, f flow) bool {
	pod := labels.Set{"projectcalico.org/orchestrator": "k8s"}
	if !calicoSelects(spec.Selector, pod) || !slices.Contains(spec.Types, f.Direction) {
		return true
	}
	port := func(entry any) bool {
		low, high, _ := strings.Cut(fmt.Sprint(entry), ":")
		first, err := strconv.Atoi(low)
		last, _ := strconv.Atoi(cmp.Or(high, low))
		return err != nil && low == f.PortName || err == nil && f.Port >= first && f.Port <= last
	}
	rules := spec.Egress
	if f.Direction == "Ingress" {
		rules = spec.Ingress
	}
	for _, rule := range rules {
		other, own := rule.Destination, rule.Source
		if f.Direction == "Ingress" {
			other, own = own, other
		}
		if len(rule.Source.Ports) > 0 || own.Selector+own.NamespaceSelector != "" || len(own.Nets) > 0 || rule.Protocol == "" && len(rule.Destination.Ports) > 0 {
			panic("a rule constrains the wrong end, or has ports without a protocol")
		}
		selected := other.Selector+other.NamespaceSelector == "" || f.Namespace != "" && other.NamespaceSelector != "" &&
			calicoSelects(other.Selector, labels.Merge(pod, f.Labels)) && calicoSelects(other.NamespaceSelector, labels.Set{corev1.LabelMetadataName: f.Namespace})
		if selected && (len(other.Nets) == 0 || f.within(other.Nets...)) && !f.within(other.NotNets...) &&
			cmp.Or(rule.Protocol, f.Protocol) == f.Protocol && anyOrNone(rule.Destination.Ports, port) {
			return rule.Action == "Allow"
		}
	}
	return false
}
