package sdn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/netop/plugin"
)

func egressIPsToSDN(ctx context.Context, r *run) error {
	e, err := r.egress(ctx)
	namespaces, namespacesErr := r.list(ctx, coreKind("Namespace"))
	if err := errors.Join(err, namespacesErr); err != nil {
		return err
	}
	hostSubnets := map[string]*object{}
	for _, subnet := range e.hostSubnets {
		hostSubnets[subnet.Host] = subnet
	}
	for _, node := range e.nodes {
		if assignable(node) {
			nodeToSDN(ctx, r, node, hostSubnets[node.Name])
		}
	}
	namespaceNamed, targets := byName(namespaces), byName(e.netNamespaces)
	for _, source := range e.egressIPs {
		if namespace, err := soleNamespace(source, namespaceNamed); err != nil {
			r.owe(source, plugin.Inconvertible, "%v", err)
		} else {
			egressIPToSDN(ctx, r, source, namespace, targets[namespace])
		}
	}
	return nil
}

func nodeToSDN(ctx context.Context, r *run, node, target *object) {
	switch cidrs, err := egressRanges(node); {
	case target != nil && hasEgress(target):
	case err != nil:
		r.owe(node, plugin.Inconvertible, "%v: set egressCIDRs in its HostSubnet", err)
	case target == nil:
		r.owe(node, plugin.Waiting, "gives %s to its HostSubnet, once OpenShiftSDN has made that", strings.Join(cidrs, ", "))
	default:
		r.convert(node, fmt.Sprintf("gives %s to %s", strings.Join(cidrs, ", "), target), func() error {
			return change{egressCIDRs: &cidrs}.write(ctx, r.Writer, target)
		})
	}
}

// egressRanges are those that the node had before, or else its own subnet.
func egressRanges(node *object) ([]string, error) {
	type addresses struct {
		IPv4 string `json:"ipv4"`
	}
	const fromCloud, fromOVN = "cloud.network.openshift.io/egress-ipconfig", "k8s.ovn.org/node-primary-ifaddr"
	var (
		saved   ranges
		primary addresses
		cloud   []struct {
			Addresses addresses `json:"ifaddr"`
		}
	)
	into := map[string]any{savedRanges: &saved, fromCloud: &cloud, fromOVN: &primary}
	for _, annotation := range []string{savedRanges, fromCloud, fromOVN} {
		text, present := node.Annotations[annotation]
		if !present {
			continue
		}
		if err := json.Unmarshal([]byte(text), into[annotation]); err != nil {
			return nil, fmt.Errorf("its annotation %s cannot be read (%w)", annotation, err)
		}
		if len(saved.EgressCIDRs) > 0 {
			return saved.EgressCIDRs, nil
		}
		if len(cloud) > 0 {
			primary = cloud[0].Addresses
		}
		if subnet, err := netip.ParsePrefix(primary.IPv4); err == nil {
			return []string{subnet.Masked().String()}, nil
		} else if annotation != savedRanges { // upstream saves an empty list for pinned addresses
			return nil, fmt.Errorf("its annotation %s has no IPv4 range", annotation)
		}
	}
	return nil, errors.New("no annotation tells which egress IPs it can host")
}

// soleNamespace is the one whose pods an EgressIP selects, all of them. OpenShiftSDN knows no other kind.
func soleNamespace(egressIP *object, namespaces map[string]*object) (string, error) {
	var name string
	if selector := egressIP.Spec.NamespaceSelector; selector != nil {
		name = selector.MatchLabels[corev1.LabelMetadataName]
	}
	switch selector, err := metav1.LabelSelectorAsSelector(egressIP.Spec.NamespaceSelector); {
	case name == "":
		return "", errors.New("OpenShiftSDN needs one namespace by name, in spec.namespaceSelector.matchLabels[" + corev1.LabelMetadataName + "]")
	case selectsPods(egressIP):
		return "", errors.New("OpenShiftSDN cannot express a podSelector")
	case slices.ContainsFunc(egressIP.Spec.EgressIPs, isIPv6):
		return "", errors.New("OpenShiftSDN cannot express an IPv6 address")
	case err != nil || namespaces[name] == nil || !selector.Matches(labels.Set(namespaces[name].Labels)):
		return "", fmt.Errorf("namespace %.80q does not exist, or does not match the rest of spec.namespaceSelector", name)
	}
	return name, nil
}

func egressIPToSDN(ctx context.Context, r *run, source *object, namespace string, target *object) {
	if target == nil {
		r.owe(source, plugin.Waiting, "gives %s to NetNamespace %s, once OpenShiftSDN has made that", strings.Join(source.Spec.EgressIPs, ", "), namespace)
		return
	}
	moved := lacking(target.EgressIPs, source.Spec.EgressIPs)
	if len(moved) == 0 {
		return
	}
	r.convert(source, fmt.Sprintf("gives %s to %s", strings.Join(moved, ", "), target), func() error {
		joined := slices.Concat(target.EgressIPs, moved)
		err := release(ctx, r, moved)
		if err == nil {
			err = change{egressIPs: &joined}.write(ctx, r.Writer, target)
		}
		if err == nil { // for the next EgressIP of this namespace
			target.EgressIPs = joined
		}
		return err
	})
}
