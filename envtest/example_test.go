package envtest_test

import (
	"context"
	"fmt"
	"net/http"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

func Example() {
	ctx := context.Background()
	cluster, err := envtest.Start(ctx, envtest.Options{Platform: configv1.AzurePlatformType})
	if err != nil {
		panic(err)
	}
	defer cluster.Stop()

	// The program under test gets a connection on which one read fails.
	connection := cluster.Connect()
	connection.Inject(envtest.Fault{
		Match:   func(r envtest.Request) bool { return r.Resource == "infrastructures" },
		Effects: []envtest.Effect{{Status: http.StatusServiceUnavailable}},
		Times:   1,
	})
	c, err := client.New(connection.Config, client.Options{Scheme: cluster.Client.Scheme()})
	if err != nil {
		panic(err)
	}
	infrastructure := &configv1.Infrastructure{}
	for range 2 {
		fmt.Println(c.Get(ctx, client.ObjectKey{Name: "cluster"}, infrastructure))
	}
	fmt.Println(infrastructure.Status.PlatformStatus.Type)
	// Output:
	// injected fault: Service Unavailable
	// <nil>
	// Azure
}
