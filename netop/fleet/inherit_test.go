package fleet_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = It("takes a hosted cluster over without restarting a pod in either cluster", func(ctx SpecContext) {
	installer := aws.operator(management.Connect()).Run().Settle(ctx)
	installer.Stop()
	workloads := installer.StandInForUpstream(ctx, management.Client)
	live := func(workload *unstructured.Unstructured) *unstructured.Unstructured {
		if workload.GetNamespace() == aws.Namespace {
			return Live(ctx, management.Cluster, workload)
		}
		return Live(ctx, aws.Cluster, workload)
	}

	operator := aws.operator(management.Connect()).Run().Settle(ctx)
	Expect(operator.Plan(ctx, netop.Proposal{})).To(HaveField("Inherited", And(HaveLen(len(workloads)), ContainElement(HaveSuffix("ovnkube-control-plane in cluster management")))))
	for _, workload := range workloads {
		Expect(live(workload).Object["spec"]).To(Equal(workload.Object["spec"]), workload.GetName())
	}

	By("moving each to our template when it is restarted")
	for _, workload := range workloads {
		home := aws.Cluster
		if workload.GetNamespace() == aws.Namespace {
			home = management.Cluster
		}
		Patch(ctx, home, workload, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
		Eventually(ctx, func() map[string]string { return live(workload).GetAnnotations() }).ShouldNot(HaveKey(apply.InheritedAnnotation))
	}
	operator.Settle(ctx)
})
