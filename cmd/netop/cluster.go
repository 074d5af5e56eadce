package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/environ"
	"example.com/cmd/netop/internal/dryrun"
	"example.com/cmd/netop/internal/gather"
	"example.com/internal/kube"
)

// singleton is the name of the Network and Infrastructure objects.
const singleton = "cluster"

// connection can read and send dry runs, and so can whatever is made from its config. Neither can write.
type connection struct {
	client.Client
	config  *rest.Config
	dryRuns dryrun.Guard
}

// newConnection knows its kinds: discovery is slow on an OpenShift cluster, and fails in part while its network is down.
func newConnection(config *rest.Config) (_ *connection, err error) {
	c := &connection{config: config}
	config.Wrap(c.dryRuns.Wrap)
	c.Client, err = kube.Connect(config,
		kube.API{GroupVersion: configv1.GroupVersion.String(), Cluster: []string{"Network"}},
		kube.API{GroupVersion: operv1.GroupVersion.String(), Cluster: []string{"Network"}})
	return c, err
}

// liveCluster is a cluster that has answered, or a gathered one that answers like it.
type liveCluster struct {
	guest *connection
	// management is nil unless the flags lead to a hosted cluster's control plane, which is in hostedNamespace.
	management      *connection
	hostedNamespace string
	infrastructure  configv1.InfrastructureStatus
	// folder is nil unless the cluster was gathered.
	folder *gather.Folder
}

const hostedAdvice = "give --hosted-namespace, and --management-kubeconfig or --management-context"

func (c *liveCluster) isHosted() bool {
	return c.infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode
}

// kubeletKubeconfig is what [environ.KubeletKubeconfig] found in the operator's pod, which shows in Multus's settings.
func (c *liveCluster) kubeletKubeconfig(ctx context.Context) (string, error) {
	var settings corev1.ConfigMap
	key := client.ObjectKey{Namespace: "openshift-multus", Name: "multus-daemon-config"}
	if err := c.guest.Get(ctx, key, &settings); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	if strings.Contains(settings.Data["daemon-config.json"], environ.IBMKubeletKubeconfig) {
		return environ.IBMKubeletKubeconfig, nil
	}
	return "", nil
}

func (f *clusterFlags) connect(ctx context.Context) (_ *liveCluster, err error) {
	hosted := f.hostedNamespace != ""
	if f.gathered != "" && hosted {
		return nil, errors.New("--from reads one cluster, and cannot be combined with --hosted-namespace")
	} else if f.gathered != "" {
		return openGathered(ctx, f.gathered)
	}
	if hosted != (f.management.path != "" || f.management.overrides.CurrentContext != "") {
		return nil, errors.New("for a hosted cluster, " + hostedAdvice)
	}
	if hosted && len(validation.IsDNS1123Label(f.hostedNamespace)) > 0 {
		return nil, fmt.Errorf("--hosted-namespace: %.80q is not a namespace name", f.hostedNamespace)
	}
	if _, err := clientcmd.ParseTimeout(f.requestTimeout); err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	c := &liveCluster{hostedNamespace: f.hostedNamespace}
	if c.guest, err = f.guest.connect(f.requestTimeout); err != nil {
		return nil, err
	}
	if hosted {
		if c.management, err = f.managementKubeconfig().connect(f.requestTimeout); err != nil {
			return nil, fmt.Errorf("the management cluster: %w", err)
		}
	}

	var infrastructure configv1.Infrastructure
	err = c.guest.Get(ctx, client.ObjectKey{Name: singleton}, &infrastructure)
	switch c.infrastructure = infrastructure.Status; {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%s has no Infrastructure/cluster, as an OpenShift cluster would: check --context", c.guest.config.Host)
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("%s refused the kubeconfig's credentials: log in again", c.guest.config.Host)
	case err != nil:
		return nil, fmt.Errorf("reading Infrastructure/cluster: %w", err)
	case hosted && !c.isHosted():
		return nil, fmt.Errorf("%s is not a hosted cluster: --kubeconfig and --context must lead to the guest", c.guest.config.Host)
	}
	return c, nil
}
