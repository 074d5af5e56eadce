package netop_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/netop"
	"example.com/netop/render"
)

// A controller that has the HostedControlPlane at hand passes its values in, and writes its conditions itself.
func ExampleOperator_Reconcile() {
	var (
		guest, management *rest.Config
		release           render.Release
	)
	// Make the operator once, and again for a new release or new credentials.
	operator, err := netop.New(netop.Options{
		Config:    guest,
		Release:   release,
		APIServer: render.Endpoint{Host: "api.red.example.test", Port: "6443"},
		Hosted: &netop.Hosted{
			Config: management, Namespace: "clusters-red", Name: "red",
			APIServer:    render.Endpoint{Host: "kube-apiserver", Port: "6443"},
			Settings:     render.HostedSettings{CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "https://issuer.example.test"},
			NoConditions: true,
			ControlPlane: func(context.Context) (render.ControlPlane, error) {
				return render.ControlPlane{ClusterID: "0f6b1c", Availability: render.HighlyAvailable}, nil // from the HostedControlPlane
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	// In each call of your own Reconcile:
	result, err := operator.Reconcile(context.Background(), reconcile.Request{})
	fmt.Println(result.RequeueAfter, err, operator.StatusManager().Condition("Available").Status)
}
