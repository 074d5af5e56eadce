package status_test

import (
	"errors"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"example.com/netop/status"
)

// A transient failure is hidden for two minutes. Sync would then publish it as Degraded.
func ExampleManager_Report() {
	clock := clocktesting.NewFakePassiveClock(time.Now())
	storage := status.Operator{Name: "storage", Config: &operv1.Storage{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}}
	manager, err := status.New(status.Options{Operator: storage, Version: "4.22.0", Clock: clock})
	if err != nil {
		panic(err)
	}
	show := func() {
		for _, failure := range manager.Failures() {
			fmt.Printf("%s shown=%t %v\n", failure.Source, failure.Shown, failure.Err)
		}
	}

	manager.Report("LoadBalancer", &status.Error{Reason: "CloudAPIError", Err: errors.New("quota exceeded"), Transient: true})
	show()
	clock.SetTime(clock.Now().Add(2 * time.Minute))
	show()
	manager.Report("LoadBalancer", nil)
	fmt.Println(len(manager.Failures()), "failures")
	// Output:
	// LoadBalancer shown=false CloudAPIError: quota exceeded
	// LoadBalancer shown=true CloudAPIError: quota exceeded
	// 0 failures
}
