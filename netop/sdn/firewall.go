package sdn

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/netop/plugin"
)

const (
	// convertedRules, on a target, is the digest of the rules that it was given.
	// It tells a later edit of the source from one of the target.
	convertedRules = "networkoperator.openshift.io/converted-rules"
	maxSDNRules    = 1000
	// OpenShiftSDN reads oneAddress as everywhere, and OVN-Kubernetes as it is written.
	oneAddress, everywhere = "0.0.0.0/32", "0.0.0.0/0"
)

// rule is one of an EgressFirewall. An EgressNetworkPolicy's has neither ports nor a node selector.
type rule struct {
	Type string `json:"type"`
	To   struct {
		CIDRSelector string                `json:"cidrSelector,omitempty"`
		DNSName      string                `json:"dnsName,omitempty"`
		NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	} `json:"to"`
	Ports []struct {
		Protocol string `json:"protocol"`
		Port     int32  `json:"port"`
	} `json:"ports,omitempty"`
}

func digest(rules []rule) string {
	text, _ := json.Marshal(append([]rule{}, rules...)) // strings and numbers always encode
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

func firewallsToOVN(ctx context.Context, r *run) error {
	return firewalls(ctx, r, sdnKind("EgressNetworkPolicy"), ovnKind("EgressFirewall"))
}

func firewallsToSDN(ctx context.Context, r *run) error {
	return firewalls(ctx, r, ovnKind("EgressFirewall"), sdnKind("EgressNetworkPolicy"))
}

// meaning is a firewall's rules as OVN-Kubernetes would need them.
func meaning(firewall *object) []rule {
	rules := append([]rule{}, firewall.Spec.Egress...)
	for n := range rules {
		if to := &rules[n].To; firewall.Kind == "EgressNetworkPolicy" && to.CIDRSelector == oneAddress {
			to.CIDRSelector = everywhere
		}
	}
	return rules
}

// beyondSDN says what an EgressNetworkPolicy cannot express. To leave it out would change what the rules allow.
func beyondSDN(rules []rule) string {
	if len(rules) > maxSDNRules {
		return fmt.Sprintf("more than %d rules", maxSDNRules)
	}
	for n, rule := range rules {
		var what string
		switch peer, err := netip.ParsePrefix(rule.To.CIDRSelector); {
		case len(rule.Ports) > 0:
			what = "ports"
		case rule.To.NodeSelector != nil:
			what = "a nodeSelector"
		case strings.Contains(rule.To.DNSName, "*"):
			what = "a wildcard name"
		case rule.To.DNSName != "":
			continue
		case err != nil || !peer.Addr().Is4() || rule.To.CIDRSelector == oneAddress:
			what = fmt.Sprintf("the range %.80q", rule.To.CIDRSelector)
		default:
			continue
		}
		return fmt.Sprintf("%s (spec.egress[%d])", what, n)
	}
	return ""
}

func firewalls(ctx context.Context, r *run, from, to schema.GroupVersionKind) error {
	sources, sourcesErr := r.list(ctx, from)
	targets, targetsErr := r.list(ctx, to)
	if err := errors.Join(sourcesErr, targetsErr); err != nil {
		return err
	}
	sourcesIn, targetsIn := byNamespace(sources), byNamespace(targets)
	for _, source := range sources {
		rules, present := meaning(source), targetsIn[source.Namespace]
		sum, target := digest(rules), newObject(to, source.Namespace, "default")
		if len(present) > 0 {
			target = present[0]
		}
		given, unsupported := target.Annotations[convertedRules], beyondSDN(rules)
		switch {
		case len(sourcesIn[source.Namespace]) > 1:
			r.owe(source, plugin.Inconvertible, "its namespace has %d of them, and can have one firewall: merge them", len(sourcesIn[source.Namespace]))
		case len(present) > 1:
			r.owe(source, plugin.Inconvertible, "its namespace has %d objects of kind %s: delete them", len(present), to.Kind)
		case len(present) == 1 && (given == sum || digest(meaning(target)) == sum):
		case to.Kind == "EgressNetworkPolicy" && unsupported != "":
			r.owe(source, plugin.Inconvertible, "OpenShiftSDN cannot express %s", unsupported)
		case len(present) == 1 && given != digest(meaning(target)):
			r.owe(source, plugin.Inconvertible, "%s has other rules, which an administrator wrote: delete one of the two", target)
		default:
			r.convert(source, "becomes "+target.String(), func() error {
				return change{annotations: map[string]*string{convertedRules: &sum}, spec: &spec{Egress: rules}}.write(ctx, r.Writer, target)
			})
		}
	}
	return nil
}

func byNamespace(objects []*object) map[string][]*object {
	index := map[string][]*object{}
	for _, o := range objects {
		index[o.Namespace] = append(index[o.Namespace], o)
	}
	return index
}
