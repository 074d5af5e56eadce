package envtest_test

import (
	"context"
	"fmt"
	"net/http"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func ExampleCluster_Clone() {
	ctx := context.Background()
	// A suite prepares one cluster. This is where it would install its operator.
	prepared, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		panic(err)
	}
	defer prepared.Stop()
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	if err := prepared.Client.Create(ctx, shop); err != nil {
		panic(err)
	}

	// Each test takes a clone, and may wreck it.
	cluster, err := prepared.Clone(ctx)
	if err != nil {
		panic(err)
	}
	defer cluster.Stop()
	fmt.Println(cluster.Client.Delete(ctx, shop))

	fmt.Println(prepared.Client.Get(ctx, client.ObjectKeyFromObject(shop), shop), shop.Status.Phase)
	// Output:
	// <nil>
	// <nil> Active
}
