package history_test

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/history"
)

func Example() {
	var log history.Log // or history.Decode(configMap.Data)
	log = log.With(history.Revision{Spec: &operv1.NetworkSpec{UseMultiNetworkPolicy: new(false)}})
	log = log.With(history.Revision{Manager: "kubectl-patch", Spec: &operv1.NetworkSpec{UseMultiNetworkPolicy: new(true)}})

	latest := log.Latest()
	for _, change := range history.Changes(log.Revisions[0].Spec, latest.Spec) {
		fmt.Println(latest.Number, latest.Manager, change.Path, change.Before, "->", change.After)
	}
	// Output: 2 kubectl-patch [useMultiNetworkPolicy] false -> true
}
