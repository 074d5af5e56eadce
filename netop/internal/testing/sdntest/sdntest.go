// Package sdntest has a user's settings for a plugin migration, and reads them
// back from either plugin's objects without the converter's help.
package sdntest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/internal/kube"
)

const sdnAPI, ovnAPI = "network.openshift.io/v1", "k8s.ovn.org/v1"

// Network is that of a cluster that is installed with OpenShiftSDN.
func Network() *configv1.NetworkSpec {
	return &configv1.NetworkSpec{
		NetworkType: "OpenShiftSDN", ServiceNetwork: []string{"172.30.0.0/16"},
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
	}
}

// ControllersObjects are those that OpenShiftSDN's controller would make for the user's namespaces and for node-1.
func ControllersObjects() []string {
	return []string{
		`{kind: NetNamespace, metadata: {name: shop}, netname: shop, netid: 11}`,
		`{kind: NetNamespace, metadata: {name: lab}, netname: lab, netid: 12}`,
		`{kind: HostSubnet, metadata: {name: node-1}, host: node-1, hostIP: 192.0.2.11, subnet: 10.128.2.0/23}`,
	}
}

// UsersObjects amount to [UsersSettings]. They come after [ControllersObjects].
func UsersObjects() []string {
	return []string{
		`{kind: Namespace, metadata: {name: shop}}`,
		`{kind: Namespace, metadata: {name: lab}}`,
		`{kind: EgressNetworkPolicy, metadata: {namespace: shop, name: partners}, spec: {egress: [
			{type: Allow, to: {cidrSelector: 198.51.100.0/24}}, {type: Allow, to: {dnsName: pay.example.test}}, {type: Deny, to: {cidrSelector: 0.0.0.0/0}}]}}`,
		`{kind: EgressNetworkPolicy, metadata: {namespace: lab, name: default}, spec: {egress: [{type: Deny, to: {cidrSelector: 10.0.0.0/8}}]}}`,
		`{kind: NetNamespace, metadata: {name: shop}, egressIPs: [192.0.2.101, 192.0.2.102]}`,
		`{kind: NetNamespace, metadata: {name: lab, annotations: {netnamespace.network.openshift.io/multicast-enabled: "true"}}, egressIPs: [192.0.2.103]}`,
		`{kind: HostSubnet, metadata: {name: node-1}, egressCIDRs: [192.0.2.96/27]}`,
	}
}

// UsersSettings are as [Settings] has them.
func UsersSettings() []string {
	return []string{
		"firewall lab: Deny 10.0.0.0/8",
		"firewall shop: Allow 198.51.100.0/24, Allow pay.example.test, Deny 0.0.0.0/0",
		"multicast lab",
		"namespace lab: 192.0.2.103",
		"namespace shop: 192.0.2.101",
		"namespace shop: 192.0.2.102",
		"node node-1: 192.0.2.96/27",
	}
}

// Apply applies objects in YAML, in which the usual kinds need no apiVersion.
func Apply(ctx context.Context, c client.Client, manager string, objects ...string) error {
	for _, text := range objects {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &object.Object); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		if object.GetAPIVersion() == "" {
			object.SetAPIVersion(apiVersionOf(object.GetKind()))
		}
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership); err != nil {
			return err
		}
	}
	return nil
}

func apiVersionOf(kind string) string {
	switch kind {
	case "Namespace", "Node":
		return "v1"
	case "ClusterNetwork", "EgressNetworkPolicy", "HostSubnet", "NetNamespace":
		return sdnAPI
	}
	return ovnAPI
}

type item struct {
	metav1.ObjectMeta `json:"metadata"`

	EgressIPs   []string `json:"egressIPs"`
	EgressCIDRs []string `json:"egressCIDRs"`
	Spec        struct {
		EgressIPs         []string             `json:"egressIPs"`
		NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
		Egress            []struct {
			Type string `json:"type"`
			To   struct {
				CIDRSelector string `json:"cidrSelector"`
				DNSName      string `json:"dnsName"`
			} `json:"to"`
		} `json:"egress"`
	} `json:"spec"`
}

// Settings returns, as sorted lines, what a plugin would enforce: OpenShiftSDN or OVNKubernetes.
func Settings(ctx context.Context, c client.Reader, plugin string) (lines []string, err error) {
	each := func(kind string, describe func(item)) {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(apiVersionOf(kind))
		list.SetKind(kind + "List")
		err = errors.Join(err, kube.IgnoreMissing(c.List(ctx, list)))
		for _, object := range list.Items {
			var decoded item
			err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded))
			describe(decoded)
		}
	}
	add := func(subject string, values ...string) {
		for _, value := range values {
			lines = append(lines, subject+": "+value)
		}
	}
	firewall := func(o item) {
		var rules []string
		for _, rule := range o.Spec.Egress {
			rules = append(rules, rule.Type+" "+rule.To.CIDRSelector+rule.To.DNSName)
		}
		add("firewall "+o.Namespace, strings.Join(rules, ", "))
	}
	multicast := func(annotation string) func(item) {
		return func(o item) {
			if o.Annotations[annotation] == "true" {
				lines = append(lines, "multicast "+o.Name)
			}
		}
	}
	if plugin == "OpenShiftSDN" {
		each("EgressNetworkPolicy", firewall)
		each("NetNamespace", multicast("netnamespace.network.openshift.io/multicast-enabled"))
		each("NetNamespace", func(o item) { add("namespace "+o.Name, o.EgressIPs...) })
		each("HostSubnet", func(o item) { add("node "+o.Name, slices.Concat(o.EgressCIDRs, o.EgressIPs)...) })
	} else {
		each("EgressFirewall", firewall)
		each("Namespace", multicast("k8s.ovn.org/multicast-enabled"))
		each("EgressIP", func(o item) {
			add("namespace "+o.Spec.NamespaceSelector.MatchLabels["kubernetes.io/metadata.name"], o.Spec.EgressIPs...)
		})
		each("Node", func(o item) {
			var saved struct{ EgressCIDRs []string }
			if metav1.HasLabel(o.ObjectMeta, "k8s.ovn.org/egress-assignable") {
				err = errors.Join(err, yaml.Unmarshal([]byte(o.Annotations["networkoperator.openshift.io/sdn-to-ovn-migration"]), &saved))
				add("node "+o.Name, strings.Join(saved.EgressCIDRs, " "))
			}
		})
	}
	slices.Sort(lines)
	return lines, err
}

// AllSettings returns what either plugin has. One of them is read twice, so that a setting cannot slip past in either direction.
func AllSettings(ctx context.Context, c client.Reader) (all []string, err error) {
	for _, plugin := range []string{"OpenShiftSDN", "OVNKubernetes", "OpenShiftSDN"} {
		lines, err := Settings(ctx, c, plugin)
		if err != nil {
			return nil, err
		}
		all = append(all, lines...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// LiveRequest is the merge patch for Network.config with which an administrator asks for a live migration.
func LiveRequest(plugin string) string {
	return `{"metadata":{"annotations":{"network.openshift.io/network-type-migration":""}},"spec":{"networkType":"` + plugin + `"}}`
}
