package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"

	"example.com/cmd/internal/setup"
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
	own, err := setup.OwnCluster(f.kubeconfig)
	if err != nil {
		return nil, err
	}
	configs := map[string]*rest.Config{f.ownCluster: own}
	for _, name := range slices.Sorted(maps.Keys(f.extraClusters)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--extra-clusters names %q, but the only clusters are default and management", name)
		}
		if configs[name], err = setup.Kubeconfig(f.extraClusters[name]); err != nil {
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
