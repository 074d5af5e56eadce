package status_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"example.com/internal/watchcache"
	"example.com/netop/status"
)

var errOutage = errors.New("outage")

// failing returns a client whose reads of one type fail.
func failing[T any](err error) client.Client {
	is := func(object any) bool { _, ok := object.(T); return ok }
	return interceptor.NewClient(live, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
			if is(object) {
				return err
			}
			return c.Get(ctx, key, object, opts...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			if is(list) {
				return err
			}
			return c.List(ctx, list, opts...)
		},
	})
}

// beforeStatusWrite returns a client that calls do ahead of its first status write.
func beforeStatusWrite(do func() error) client.Client {
	return interceptor.NewClient(live, interceptor.Funcs{
		SubResourcePatch: func(ctx context.Context, c client.Client, _ string, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
			if first := do; first != nil {
				do = nil
				if err := first(); err != nil {
					return err
				}
			}
			return c.Status().Patch(ctx, object, patch, opts...)
		},
	})
}

func addForeignCondition(ctx context.Context, conditionType, reason string) error {
	config := fetch(ctx, operatorConfig())
	config.Status.Conditions = append(config.Status.Conditions, operv1.OperatorCondition{
		Type: conditionType, Status: operv1.ConditionTrue, Reason: reason, LastTransitionTime: config.CreationTimestamp,
	})
	return cluster.Client.Status().Update(ctx, config)
}

var _ = Describe("Publishing", func() {
	It("writes the same conditions to both objects, as upstream's field manager", func(ctx SpecContext) {
		install(ctx)
		config := fetch(ctx, operatorConfig())
		Expect(config.ManagedFields).To(ContainElement(HaveField("Manager", "cluster-network-operator/status-manager")))
		Expect(config.Status.Conditions).To(HaveLen(4))
		for _, c := range config.Status.Conditions {
			Expect(condition(ctx, configv1.ClusterStatusConditionType(c.Type))).To(And(
				HaveField("Status", BeEquivalentTo(c.Status)), HaveField("Reason", ""), HaveField("Message", "")))
			Expect(c.LastTransitionTime.Unix()).To(Equal(clock.Now().Unix()))
		}
		Expect(manager.Conditions()).To(HaveLen(4))
		Expect(fetch(ctx, clusterOperator()).Status.Versions).To(Equal([]configv1.OperandVersion{{Name: "operator", Version: target}}))
	})

	It("keeps what other writers wrote, even in between", func(ctx SpecContext) {
		install(ctx)
		Expect(cluster.Client.Status().Patch(ctx, clusterOperator(),
			merge(`{"status":{"relatedObjects":[{"group":"","resource":"namespaces","name":"kept"}]}}`))).To(Succeed())
		annotateOperator(ctx, "example.test/note", "kept")
		clusters.Guest = beforeStatusWrite(func() error { return addForeignCondition(ctx, "ManagementStateDegraded", "Removed") })
		manager.Report(status.SourceProxy, fault("InvalidProxyConfig"))
		sync(ctx)

		Expect(summary(ctx).Degraded).To(Equal("True InvalidProxyConfig"))
		Expect(condition(ctx, "ManagementStateDegraded").Reason).To(Equal("Removed"))
		operator := fetch(ctx, clusterOperator())
		Expect(operator.Status.RelatedObjects).To(HaveLen(1))
		Expect(operator.Annotations).To(HaveKey("example.test/note"))
	})

	It("returns a failed write, and makes it up next time", func(ctx SpecContext) {
		install(ctx)
		clusters.Guest = beforeStatusWrite(func() error { return errOutage })
		manager.Report(status.SourceProxy, fault("InvalidProxyConfig"))
		Expect(manager.Sync(ctx, clusters)).Error().To(MatchError(errOutage))
		sync(ctx)
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(ContainElement(HaveField("Reason", "InvalidProxyConfig")))
	})

	It("restores a deleted ClusterOperator without going back to installing", func(ctx SpecContext) {
		node := install(ctx).report(ctx, oneDown)
		Expect(cluster.Client.Delete(ctx, clusterOperator())).To(Succeed())
		restart()
		passed(passOf(node))
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})

	It("publishes a failure even when workloads cannot be read, and guesses nothing", func(ctx SpecContext) {
		install(ctx)
		manager.Report(status.SourceProxy, fault("InvalidProxyConfig"))
		Expect(manager.Sync(ctx, status.Clusters{Guest: failing[*appsv1.DaemonSetList](errOutage)})).Error().To(MatchError(errOutage))
		Expect(summary(ctx)).To(Equal(state{"True", "False", "True InvalidProxyConfig", target}))
	})

	It("does not start over on a new operator config while the ClusterOperator cannot be read", func(ctx SpecContext) {
		install(ctx).report(ctx, rolling)
		Expect(cluster.Client.Delete(ctx, operatorConfig())).To(Succeed())
		Expect(cluster.Client.Create(ctx, operatorConfig())).To(Succeed())
		Expect(manager.Sync(ctx, status.Clusters{Guest: failing[*configv1.ClusterOperator](errOutage)})).Error().To(MatchError(errOutage))
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(BeEmpty())
	})

	It("does without the ClusterOperator API", func(ctx SpecContext) {
		clusters.Guest = failing[*configv1.ClusterOperator](&meta.NoKindMatchError{})
		passed(passOf(deploy(ctx, "DaemonSet", "node").report(ctx, done)))
		sync(ctx)
		Expect(fetch(ctx, operatorConfig()).Status.Conditions).To(ContainElement(And(HaveField("Type", "Available"), HaveField("Status", operv1.ConditionTrue))))
		Expect(writesOfSync(ctx)).To(BeEmpty())
	})

	It("does without the operator config's API", func(ctx SpecContext) {
		clusters.Guest = failing[*operv1.Network](&meta.NoKindMatchError{})
		passed(status.Pass{Waiting: "waiting for an API"})
		Expect(sync(ctx)).To(Equal(10 * time.Second))
		Expect(summary(ctx)).To(Equal(state{"False Startup", "True RenderProgressing", "False", ""}))
	})

	DescribeTable("says whether the cluster can be upgraded", func(ctx SpecContext, spec, reason string) {
		Expect(cluster.Client.Patch(ctx, operatorConfig(), merge(`{"spec":`+spec+`}`))).To(Succeed())
		sync(ctx)
		upgradeable := condition(ctx, "Upgradeable")
		Expect(upgradeable.Reason).To(Equal(reason))
		Expect(upgradeable.Status).To(Equal(map[bool]configv1.ConditionStatus{true: configv1.ConditionTrue, false: configv1.ConditionFalse}[reason == ""]))
	},
		Entry("OVN-Kubernetes", `{"defaultNetwork":{"type":"OVNKubernetes"}}`, ""),
		Entry("OpenShiftSDN", `{"defaultNetwork":{"type":"OpenShiftSDN"}}`, "OpenShiftSDNConfigured"),
		Entry("a live migration", `{"defaultNetwork":{"type":"OpenShiftSDN"},"migration":{"mode":"Live","networkType":"OVNKubernetes"}}`, "NetworkMigrationInProgress"),
	)
})

var _ = Describe("The cost", func() {
	It("of an installation does not grow with workloads or pods", func(ctx SpecContext) {
		passed(status.Pass{Waiting: "waiting for the MTU"})
		sync(ctx)
		var all []*workload
		for i := range 4 {
			all = append(all, deploy(ctx, "DaemonSet", fmt.Sprint("agent-", i)))
			sync(ctx)
		}
		passed(passOf(all...))
		for ready := range 4 {
			for _, w := range all {
				w.report(ctx, pods{3, 3, ready})
				sync(ctx)
			}
		}
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(connection.Writes()).To(HaveLen(9))
	})

	It("of new counts is put off for ten seconds, but not that of a new name", func(ctx SpecContext) {
		node := install(ctx).report(ctx, rolling)
		sync(ctx)
		node.report(ctx, pods{3, 2, 2})
		Expect(writesOfSync(ctx)).To(BeEmpty())
		Expect(syncAfter(ctx, 4*time.Second)).To(Equal(6 * time.Second))
		syncAfter(ctx, 6*time.Second)
		Expect(condition(ctx, "Progressing").Message).To(ContainSubstring("2 of 3"))

		deploy(ctx, "Deployment", "webhook").report(ctx, rolling)
		sync(ctx)
		Expect(condition(ctx, "Progressing").Message).To(ContainSubstring("webhook"))
	})

	It("of a restart is no write", func(ctx SpecContext) {
		node := install(ctx)
		clock.Step(time.Hour)
		restart()
		Expect(writesOfSync(ctx)).To(BeEmpty())
		passed(passOf(node))
		Expect(writesOfSync(ctx)).To(BeEmpty())
	})

	It("of an idle Sync on cached reads is no request, and trimmed objects tell enough", func(ctx SpecContext) {
		cache := watchcache.New(ctx, live, watchcache.Options{})
		DeferCleanup(cache.Close)
		clusters.Guest = cache.Client(func() {})
		reportPool(ctx, addPool(ctx, "worker", false, "worker"), "80-ipsec", "Degraded")
		node := deploy(ctx, "DaemonSet", "node").report(ctx, oneDown)
		node.addPod(ctx, "node-bad", crashingMain)
		pass := passOf(node)
		pass.MachineConfigs = []status.MachineConfig{{Name: "80-ipsec", Role: "worker"}}
		passed(pass)
		sync(ctx)
		syncAfter(ctx, time.Hour)
		Expect(summary(ctx)).To(Equal(state{"False Startup", "True Deploying", "True MachineConfig", ""}))
		Expect(manager.Failures()).To(HaveExactElements(
			HaveField("Source", status.SourceMachineConfig), HaveField("Source", status.SourceRolloutHung), HaveField("Source", status.SourceCrashingPods)))
		Expect(fetch(ctx, node.object).Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("template", HaveKey("spec"))))

		sync(ctx)
		connection.Reset()
		sync(ctx)
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Verb", Not(Equal("watch"))))) // watches start in the background
	})
})
