package apply_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/envtest"
	"example.com/netop/apply"
)

func Example() {
	ctx := context.Background()
	cluster, err := envtest.Start(ctx, envtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Stop()

	account := &unstructured.Unstructured{}
	account.SetAPIVersion("v1")
	account.SetKind("ServiceAccount")
	account.SetNamespace("default")
	account.SetName("robot")

	applier, _ := apply.New(cluster.Client, apply.Options{FieldManager: "example"})
	for range 2 {
		fmt.Println(applier.Apply(ctx, []*unstructured.Unstructured{account}))
	}
	previous, _ := applier.Inventory([]*unstructured.Unstructured{account})
	fmt.Println(applier.Prune(ctx, previous, nil, apply.PruneOptions{}))
	// Output:
	// [ServiceAccount default/robot created] <nil>
	// [ServiceAccount default/robot unchanged] <nil>
	// [ServiceAccount default/robot deleted] <nil>
}
