// Command harness is a small controller that has nothing to do with networking.
// Its suite shows how to test one with package envtest.
package main

import (
	"log"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

func main() {
	ctrl.SetLogger(klog.Background())
	if err := runController(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		log.Fatal(err)
	}
}
