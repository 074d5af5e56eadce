// Package translate turns NamespaceNetworkPolicies into the policies of a back end. It is pure.
package translate

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"example.com/netop/nspolicy/v1alpha1"
)

const (
	// IsolationName is the name that no user's policy may have.
	IsolationName = "network-isolate"
	longestName   = 240
)

// Parse returns a policy's spec, or all that is wrong with the policy. It
// trusts no schema: a field that it does not know may have been meant to narrow a rule.
//
// Flaws are mistakes that KubeSphere enforces a policy in spite of. To refuse
// the policy for one would leave open what KubeSphere closes.
func Parse(policy *unstructured.Unstructured) (spec v1alpha1.Spec, flaws []error, err error) {
	text, err := json.Marshal(map[string]any{"spec": policy.Object["spec"]})
	if err != nil {
		return spec, nil, err
	}
	unknown, err := strictjson.UnmarshalStrict(text, &struct {
		Spec *v1alpha1.Spec `json:"spec"`
	}{&spec})
	if err != nil {
		return v1alpha1.Spec{}, nil, err
	}
	var found problems
	found.name(policy.GetName())
	found.spec(field.NewPath("spec"), spec)
	if refusals := slices.Concat(found.refusals, unknown); len(refusals) > 0 {
		return v1alpha1.Spec{}, nil, errors.Join(append(refusals, found.flaws...)...)
	}
	return spec, found.flaws, nil
}

type problems struct{ refusals, flaws []error }

func (p *problems) require(ok bool, path *field.Path, format string, args ...any) {
	if !ok {
		p.refusals = append(p.refusals, fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...)))
	}
}

func (p *problems) expect(ok bool, path *field.Path, format string, args ...any) {
	if !ok {
		p.flaws = append(p.flaws, fmt.Errorf("%s: %s", path, fmt.Sprintf(format, args...)))
	}
}

func (p *problems) name(name string) {
	path := field.NewPath("metadata", "name")
	p.require(name != IsolationName, path, "%s is reserved for namespace isolation", IsolationName)
	p.require(len(name) <= longestName, path, "may have at most %d characters", longestName)
}

func (p *problems) spec(path *field.Path, spec v1alpha1.Spec) {
	p.require(spec.Selector == nil, path.Child("selector"), "Calico's format is not supported: a policy covers all pods of its namespace")
	p.require(spec.PodSelector == nil, path.Child("podSelector"), "a policy covers all pods of its namespace")
	for n, direction := range spec.PolicyTypes {
		p.expect(direction == networkingv1.PolicyTypeIngress || direction == networkingv1.PolicyTypeEgress,
			path.Child("policyTypes").Index(n), "%q is neither Ingress nor Egress, and is ignored", direction)
	}
	for n, rule := range spec.Ingress {
		path := path.Child("ingress").Index(n)
		p.require(rule.To == nil, path.Child("to"), "an ingress rule names its peers in from")
		p.rule(path, "from", rule.From, rule.Ports, rule.Action)
	}
	for n, rule := range spec.Egress {
		path := path.Child("egress").Index(n)
		p.require(rule.From == nil, path.Child("from"), "an egress rule names its peers in to")
		p.rule(path, "to", rule.To, rule.Ports, rule.Action)
	}
}

func (p *problems) rule(path *field.Path, peersField string, peers []v1alpha1.Peer, ports []v1alpha1.Port, action *string) {
	p.require(action == nil, path.Child("action"), "Calico's format is not supported: a rule can only allow")
	for n, peer := range peers {
		p.peer(path.Child(peersField).Index(n), peer)
	}
	for n, port := range ports {
		p.port(path.Child("ports").Index(n), port)
	}
}

func (p *problems) peer(path *field.Path, peer v1alpha1.Peer) {
	set := 0
	if peer.Namespace != nil {
		set++
		p.label(path.Child("namespace", "name"), peer.Namespace.Name)
	}
	if peer.Service != nil {
		set++
		p.label(path.Child("service", "name"), peer.Service.Name)
		p.label(path.Child("service", "namespace"), peer.Service.Namespace)
	}
	if peer.IPBlock != nil {
		set++
		p.block(path.Child("ipBlock"), peer.IPBlock)
	}
	p.require(set > 0, path, "needs one of service, namespace and ipBlock")
	p.expect(set < 2, path, "has more than one of service, namespace and ipBlock, of which the first counts")
}

func (p *problems) label(path *field.Path, name string) {
	p.expect(isName(name), path, "%q is not a DNS label, so it names nothing", name)
}

func isName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func (p *problems) block(path *field.Path, block *v1alpha1.IPBlock) {
	whole, wholeOK := p.cidr(path.Child("cidr"), block.CIDR)
	for n, text := range block.Except {
		path := path.Child("except").Index(n)
		if part, ok := p.cidr(path, text); ok && wholeOK {
			p.require(part.Bits() > whole.Bits() && whole.Contains(part.Addr()), path, "%s must be strictly inside cidr", text)
		}
	}
}

// cidr refuses IPv4-mapped ranges, which back ends read in different ways.
func (p *problems) cidr(path *field.Path, text string) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(text)
	ok := err == nil && !prefix.Addr().Is4In6()
	p.require(ok, path, "%q is not a CIDR", text)
	return prefix, ok
}

func (p *problems) port(path *field.Path, port v1alpha1.Port) {
	p.require(slices.Contains([]corev1.Protocol{"", corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, port.Protocol),
		path.Child("protocol"), "%q is none of TCP, UDP and SCTP", port.Protocol)
	numeric := port.Port != nil && port.Port.Type == intstr.Int
	if numeric {
		p.require(len(validation.IsValidPortNum(port.Port.IntValue())) == 0, path.Child("port"), "%s is not between 1 and 65535", port.Port)
	} else if port.Port != nil {
		p.require(len(validation.IsValidPortName(port.Port.StrVal)) == 0, path.Child("port"), "%q is not a port name", port.Port)
	}
	if port.EndPort != nil {
		p.require(numeric && *port.EndPort >= port.Port.IntVal, path.Child("endPort"), "needs a numeric port that is no greater")
		p.require(*port.EndPort <= 65535, path.Child("endPort"), "%d is above 65535", *port.EndPort)
	}
}
