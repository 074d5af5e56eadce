// Command harness is a small operator that has nothing to do with networking: it shows a text on every
// node. It is built on packages apply and status, and its suite on envtest and envtest/campaign.
package main

import (
	"log"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"example.com/netop/apply"
)

func main() {
	ctrl.SetLogger(klog.Background())
	if err := (operator{sync: (*apply.Applier).Sync}).run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		log.Fatal(err)
	}
}
