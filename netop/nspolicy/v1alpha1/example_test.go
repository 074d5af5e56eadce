package v1alpha1_test

import (
	"fmt"

	"example.com/netop/nspolicy/v1alpha1"
)

func ExampleCRD() {
	crd, err := v1alpha1.CRD()
	fmt.Println(crd.GetName(), err)
	// Output: namespacenetworkpolicies.network.kubesphere.io <nil>
}
