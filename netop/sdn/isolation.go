package sdn

import (
	"context"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/netop/internal/operand/openshiftsdn"
	"example.com/netop/plugin"
)

// isolationToOVN finds the namespaces that only Multitenant mode protects: OVN-Kubernetes would open them to every pod.
// A NetworkPolicy of any content shows that someone has decided who may reach a namespace.
func isolationToOVN(ctx context.Context, r *run) error {
	networks, err := r.list(ctx, sdnKind("ClusterNetwork"))
	if !slices.ContainsFunc(networks, func(network *object) bool {
		return network.PluginName == openshiftsdn.PluginName(operv1.SDNModeMultitenant)
	}) {
		return err
	}
	policies, err := r.list(ctx, networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"))
	if err != nil {
		return err
	}
	decided := sets.New[string]()
	for _, policy := range policies {
		decided.Insert(policy.Namespace)
	}
	tenants, err := r.list(ctx, sdnKind("NetNamespace"))
	for _, tenant := range tenants {
		const global = 0
		// The platform's own namespaces are made for a network without isolation.
		platform := tenant.Name == "openshift" || strings.HasPrefix(tenant.Name, "openshift-") || strings.HasPrefix(tenant.Name, "kube-")
		if tenant.NetID != global && !platform && !decided.Has(tenant.Name) {
			r.note(tenant, plugin.Inconvertible, "Multitenant mode isolates this namespace, and OVNKubernetes would open it to every pod. "+
				"Give it a NetworkPolicy first, if need be one that allows everything")
		}
	}
	return err
}
