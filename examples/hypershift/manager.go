package main

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/netop/fleet"
	"example.com/netop/hypershift"
)

// ownNamespace holds the process's ServiceAccount and Leases.
const ownNamespace = "netop"

// newManager returns a manager that runs the network of every hosted cluster with
// the label. It needs the rights in rbac.yaml. Run as many replicas as you like.
func newManager(config *rest.Config) (manager.Manager, *fleet.Fleet, error) {
	mgr, err := manager.New(config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}) // set an address to serve the metrics
	if err != nil {
		return nil, nil, err
	}
	clusters, err := hypershift.Setup(mgr, hypershift.Options{
		Namespace: ownNamespace,
		Selector:  labels.SelectorFromSet(labels.Set{"example.com/network": "netop"}),
		Release:   readRelease,
		Fleet:     fleet.Options{Metrics: metrics.Registry},
	})
	return mgr, clusters, err
}
