package status_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/status"
)

var _ = Describe("Another operator's status", func() {
	DescribeTable("goes to its own objects, and follows its own workloads", func(ctx SpecContext, config client.Object) {
		console := &operv1.Console{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		console.Spec.ManagementState = operv1.Managed
		Expect(cluster.Client.Delete(ctx, console.DeepCopy())).To(Succeed())
		Expect(cluster.Client.Create(ctx, console)).To(Succeed())
		restart(func(o *status.Options) {
			o.Operator = status.Operator{Name: "console", Config: config, Upgradeable: func(read client.Object) (status.Reason, string) {
				return "TooOld", string(read.GetUID())
			}}
		})
		published := func() configv1.ClusterOperatorStatus {
			sync(ctx)
			return fetch(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "console"}}).Status
		}

		server := deploy(ctx, "Deployment", "server").report(ctx, done)
		passed(status.Pass{})
		Expect(published().Versions).To(BeEmpty(), "the workload has the network operator's label")

		Expect(cluster.Client.Patch(ctx, server.object, merge(`{"metadata":{"labels":{"consoleoperator.openshift.io/generates-operator-status":"stand-alone"}}}`))).To(Succeed())
		Expect(published().Versions).To(ConsistOf(HaveField("Version", target)))
		Expect(fetch(ctx, console).Status.Conditions).To(ContainElements(
			And(HaveField("Type", "Available"), HaveField("Status", operv1.ConditionTrue)),
			And(HaveField("Type", "Upgradeable"), HaveField("Reason", "TooOld"), HaveField("Message", string(console.UID)))))
		Expect(console.ManagedFields).To(ContainElement(HaveField("Manager", "cluster-console-operator/status-manager")))
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(BeEmpty())
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "network"}, clusterOperator())).To(MatchError(kube.IsMissing, "IsMissing"))
	},
		Entry("typed", &operv1.Console{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}),
		Entry("unstructured", kube.Unstructured(operv1.GroupVersion.WithKind("Console"), "", "cluster")),
	)

	It("is not written without being told whose it is", func(ctx SpecContext) {
		Expect(status.New(status.Options{Version: target})).Error().To(MatchError(ContainSubstring("Options.Operator")))
		Expect(status.Inspect(ctx, clusters, status.Options{})).Error().To(MatchError(ContainSubstring("Options.Operator")))
	})
})
