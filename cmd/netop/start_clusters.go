package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The cluster names of --extra-clusters and --in-cluster-client-name.
const (
	guestClusterName      = "default"
	managementClusterName = "management"
)

// clusterConfigs returns the connection settings by cluster name. client-go re-reads token files by itself.
func (f *startFlags) clusterConfigs(hosted bool) (map[string]*rest.Config, error) {
	if _, twice := f.extraClusters[f.ownCluster]; twice {
		return nil, fmt.Errorf("--extra-clusters names %q, which is the cluster of --kubeconfig (see --in-cluster-client-name)", f.ownCluster)
	}
	known := []string{guestClusterName, managementClusterName}
	if !slices.Contains(known, f.ownCluster) {
		return nil, fmt.Errorf("--in-cluster-client-name is %q, but must be default or management", f.ownCluster)
	}
	own, err := ownClusterConfig(f.kubeconfig)
	if err != nil {
		return nil, err
	}
	configs := map[string]*rest.Config{f.ownCluster: own}
	for _, name := range slices.Sorted(maps.Keys(f.extraClusters)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--extra-clusters names %q, but the only clusters are default and management", name)
		}
		if configs[name], err = kubeconfigFile(f.extraClusters[name]); err != nil {
			return nil, fmt.Errorf("--extra-clusters %s=%s: %w", name, f.extraClusters[name], err)
		}
	}
	switch {
	case configs[guestClusterName] == nil:
		return nil, errors.New("--in-cluster-client-name=management needs --extra-clusters default=KUBECONFIG")
	case hosted && configs[managementClusterName] == nil:
		return nil, errors.New("HYPERSHIFT=true needs --extra-clusters management=KUBECONFIG")
	case !hosted && configs[managementClusterName] != nil:
		return nil, errors.New("a management cluster (--extra-clusters) needs the environment variable HYPERSHIFT=true")
	}
	return configs, nil
}

// ownClusterConfig never falls back on a user's current context, which may be any cluster.
func ownClusterConfig(path string) (*rest.Config, error) {
	if path == "" {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("--kubeconfig is required outside a pod: %w", err)
		}
		return config, nil
	}
	config, err := kubeconfigFile(path)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", path, err)
	}
	return config, nil
}

func kubeconfigFile(path string) (*rest.Config, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the file has no current context with a cluster")
	}
	return config, err
}

// newProcessClient is for the Lease and for reviewing callers. It knows its few kinds, so it needs no discovery.
func newProcessClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		authenticationv1.AddToScheme, authorizationv1.AddToScheme, configv1.Install, coordinationv1.AddToScheme, corev1.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(authenticationv1.SchemeGroupVersion.WithKind("TokenReview"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), meta.RESTScopeRoot)
	mapper.Add(configv1.GroupVersion.WithKind("Infrastructure"), meta.RESTScopeRoot)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)

	config = rest.CopyConfig(config)
	config.UserAgent = "netop"
	config.QPS, config.Burst = 20, 40 // for each kind, so that a flood of callers cannot delay a renewal
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
}
