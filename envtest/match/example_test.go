package match_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest/match"
)

// In a spec the subject usually comes from the cluster:
//
//	Eventually(ctx, match.ClusterOperator(cluster.Client, "network")).Should(match.BeSettled())
func Example() {
	web := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: "False", Reason: "MinimumReplicasUnavailable"},
		}},
	}
	available := match.HaveCondition(appsv1.DeploymentAvailable, "True")
	if ok, _ := available.Match(web); !ok {
		fmt.Println(available.FailureMessage(web))
	}
	// Output:
	// Expected shop/web to have Available=True
	// Conditions (1):
	//   Available=False MinimumReplicasUnavailable
	// Pending workloads (1 of 1):
	//   Deployment shop/web: 1 desired, 1 current, 1 updated, 0 available
}
