package main

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/cmd/netop/internal/gather"
	"example.com/internal/kube"
	"example.com/netop/config"
)

const gatherAdvice = "gather it with 'oc adm must-gather', or 'oc adm inspect clusteroperator/network'"

// openGathered returns a cluster whose API server is a folder.
func openGathered(ctx context.Context, path string) (_ *liveCluster, err error) {
	c := &liveCluster{}
	if c.folder, err = gather.Open(path); err != nil {
		return nil, err
	}
	var infrastructure *configv1.Infrastructure
	if c.guest, err = newConnection(c.folder.Config()); err == nil {
		c.guest.dryRuns.Local.Store(true)
		infrastructure, err = kube.Find[configv1.Infrastructure](ctx, c.guest, "", singleton)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if infrastructure != nil {
		c.infrastructure = infrastructure.Status
	}
	return c, nil
}

func (c *liveCluster) close() {
	if c.folder != nil {
		c.folder.Close()
	}
}

// requireNetwork keeps a folder that lacks the configuration from being taken for a new cluster.
func (c *liveCluster) requireNetwork(state clusterState) error {
	if c.folder != nil && state.operator == nil {
		return fmt.Errorf("%s/%s was not gathered: %s", "Network."+operv1.GroupName, singleton, gatherAdvice)
	}
	return nil
}

// assumeUngathered stands in for what a plan needs, and every cluster or this spec's author would have.
func (c *liveCluster) assumeUngathered(ctx context.Context, proposed, applied *operv1.NetworkSpec) (warnings []config.Problem, err error) {
	if c.folder == nil {
		return nil, nil
	}
	install := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, Data: map[string]string{"install-config": "controlPlane: {replicas: 3}"}}
	if install.Namespace, install.Name = metav1.NamespaceSystem, "cluster-config-v1"; c.infrastructure.ControlPlaneTopology == configv1.SingleReplicaTopologyMode {
		install.Data["install-config"] = "controlPlane: {replicas: 1}"
	}
	c.folder.Assume(corev1.Resource("configmaps"), install) // a gathered one comes first

	known := config.Merge(applied, nil).AdditionalNetworks
	for n, network := range config.Merge(proposed, nil).AdditionalNetworks {
		namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
		if namespace.Name = network.Namespace; namespace.Name == "" {
			namespace.Name = metav1.NamespaceDefault
		}
		if found, err := kube.Find[corev1.Namespace](ctx, c.guest, "", namespace.Name); err != nil {
			return nil, err
		} else if found != nil {
			continue
		}
		c.folder.Assume(corev1.Resource("namespaces"), namespace)
		if namespace.Name != metav1.NamespaceDefault && !slices.ContainsFunc(known, func(old operv1.AdditionalNetworkDefinition) bool { return old.Namespace == namespace.Name }) {
			warnings = append(warnings, config.Problem{Field: fmt.Sprintf("spec.additionalNetworks[%d].namespace", n),
				Message: fmt.Sprintf("%.80q was not gathered, and the change fails unless that namespace exists", namespace.Name)})
		}
	}
	return warnings, nil
}
