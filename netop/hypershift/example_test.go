package hypershift_test

import (
	"context"
	"log"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"example.com/netop/fleet"
	"example.com/netop/hypershift"
)

// This needs a management cluster. "go run ./examples/hypershift" starts one, and does the same.
func Example() {
	mgr, err := manager.New(config.GetConfigOrDie(), manager.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := hypershift.Setup(mgr, hypershift.Options{
		Namespace: "netop",
		Selector:  labels.SelectorFromSet(labels.Set{"example.com/network": "netop"}),
		Release: func(context.Context, string, string) (hypershift.Payload, error) {
			return hypershift.Payload{Version: "4.22.0", Images: map[string]string{"ovn-kubernetes": "example.invalid/ovn"}}, nil // and the others
		},
		Fleet: fleet.Options{Metrics: metrics.Registry},
	}); err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(signals.SetupSignalHandler()))
}
