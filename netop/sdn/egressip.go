package sdn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/internal/kube"
	"example.com/netop/plugin"
)

const (
	egressAssignable = "k8s.ovn.org/egress-assignable"
	// savedRanges, on a Node, holds its HostSubnet's ranges for a rollback.
	savedRanges = "networkoperator.openshift.io/sdn-to-ovn-migration"
)

// ranges is the content of savedRanges.
type ranges struct{ EgressCIDRs []string }

// egress is all that egress IPs are made of, under either plugin.
type egress struct{ nodes, hostSubnets, netNamespaces, egressIPs []*object }

func (r *run) egress(ctx context.Context) (e egress, err error) {
	errs := make([]error, 4)
	e.nodes, errs[0] = r.list(ctx, coreKind("Node"))
	e.hostSubnets, errs[1] = r.list(ctx, sdnKind("HostSubnet"))
	e.netNamespaces, errs[2] = r.list(ctx, sdnKind("NetNamespace"))
	e.egressIPs, errs[3] = r.list(ctx, ovnKind("EgressIP"))
	return e, errors.Join(errs...)
}

func hasEgress(o *object) bool { return len(o.EgressIPs)+len(o.EgressCIDRs) > 0 }

func assignable(node *object) bool { return metav1.HasLabel(node.ObjectMeta, egressAssignable) }

// egressIPsToOVN clears no source until every target is written. HostSubnets
// go last, since they are what says that the cluster uses egress IPs at all.
func egressIPsToOVN(ctx context.Context, r *run) error {
	e, err := r.egress(ctx)
	if err != nil {
		return err
	}
	without := func(o *object) bool { return !hasEgress(o) }
	hosts, users := slices.DeleteFunc(slices.Clone(e.hostSubnets), without), slices.DeleteFunc(slices.Clone(e.netNamespaces), without)
	if len(hosts) == 0 && !slices.ContainsFunc(e.nodes, assignable) {
		for _, source := range users {
			r.owe(source, plugin.Dropped, "no node can host its egress IPs, so they are not in use")
		}
		return nil
	}
	nodes, egressIPs, complete := byName(e.nodes), byName(e.egressIPs), true
	for _, source := range hosts {
		complete = hostSubnetToOVN(ctx, r, source, nodes[source.Host]) && complete
	}
	for _, source := range users {
		complete = netNamespaceToOVN(ctx, r, source, egressIPs) && complete
	}
	if complete {
		for _, source := range slices.Concat(users, hosts) {
			none := change{egressIPs: new([]string)}
			if len(source.EgressCIDRs) > 0 {
				none.egressCIDRs = new([]string)
			}
			r.clear(ctx, source, "egress settings", none)
		}
	}
	return nil
}

func hostSubnetToOVN(ctx context.Context, r *run, source, node *object) (written bool) {
	if node == nil {
		r.owe(source, plugin.Inconvertible, "there is no Node %s to host its egress IPs: remove them, or delete it", source.Host)
		return false
	}
	var missing change
	if !assignable(node) {
		missing.labels = map[string]*string{egressAssignable: new("")}
	}
	saved, _ := json.Marshal(ranges{source.EgressCIDRs}) // strings always encode
	if len(source.EgressCIDRs) > 0 && node.Annotations[savedRanges] != string(saved) {
		missing.annotations = map[string]*string{savedRanges: new(string(saved))}
	}
	if missing.labels == nil && missing.annotations == nil {
		return true
	}
	if len(source.EgressCIDRs) == 0 {
		r.note(source, plugin.Dropped, "OVNKubernetes chooses the node itself, so %s are no longer pinned to this one", strings.Join(source.EgressIPs, ", "))
	}
	return r.convert(source, "lets "+node.String()+" host egress IPs", func() error { return missing.write(ctx, r.Writer, node) })
}

func netNamespaceToOVN(ctx context.Context, r *run, source *object, egressIPs map[string]*object) (written bool) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: source.NetName}}
	target := egressIPs["egressip-"+source.Name]
	if target == nil {
		target = newObject(ovnKind("EgressIP"), "", "egressip-"+source.Name)
	} else if !equality.Semantic.DeepEqual(target.Spec.NamespaceSelector, selector) || selectsPods(target) {
		r.owe(source, plugin.Inconvertible, "%s exists, and is for other pods: give that another name", target)
		return false
	}
	moved := lacking(target.Spec.EgressIPs, source.EgressIPs)
	return len(moved) == 0 || r.convert(source, fmt.Sprintf("gives %s to %s", strings.Join(moved, ", "), target), func() error {
		if err := release(ctx, r, moved); err != nil {
			return err
		}
		return change{spec: &spec{EgressIPs: slices.Concat(target.Spec.EgressIPs, moved), NamespaceSelector: selector}}.write(ctx, r.Writer, target)
	})
}

func selectsPods(egressIP *object) bool {
	selector := egressIP.Spec.PodSelector
	return selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
}

// lacking returns those of wanted that present does not have, each once.
func lacking(present, wanted []string) (addresses []string) {
	for _, address := range wanted {
		if !slices.Contains(present, address) && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// release has the cloud take addresses from their nodes. It comes just before
// they are given to the new plugin, so it never undoes that plugin's own assignment.
func release(ctx context.Context, r *run, addresses []string) error {
	kind := schema.GroupVersionKind{Group: "cloud.network.openshift.io", Version: "v1", Kind: "CloudPrivateIPConfig"}
	for _, address := range addresses {
		if err := r.Writer.Delete(ctx, kube.Metadata(kind, "", address)); kube.IgnoreMissing(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", kind.Kind, address, err)
		}
	}
	return nil
}
