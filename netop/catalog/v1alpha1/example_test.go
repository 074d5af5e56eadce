package v1alpha1_test

import (
	"fmt"

	"example.com/netop/catalog/v1alpha1"
)

func ExampleCRD() {
	crd, err := v1alpha1.CRD()
	fmt.Println(crd.GetName(), err)
	// Output: catalogsources.operators.coreos.com <nil>
}
