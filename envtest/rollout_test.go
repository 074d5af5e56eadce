package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("a DaemonSet", func() {
	upgrade := func(ctx context.Context, set *appsv1.DaemonSet) {
		edit(ctx, cluster.Client, set, func() { set.Spec.Template.Spec.Containers[0].Image += "1" })
	}

	It("passes through a status in progress when its template changes", func(ctx SpecContext) {
		set := create(ctx, daemonSet("free"))
		Eventually(ctx, countsOf(cluster.Client, set)).Should(Equal(counts{3, 3, 3}))
		upgrade(ctx, set)
		stream, err := cluster.Client.Watch(ctx, &appsv1.DaemonSetList{}, client.MatchingFields{"metadata.name": set.Name},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: set.ResourceVersion}})
		Expect(err).NotTo(HaveOccurred())
		defer stream.Stop()
		for _, stage := range []counts{{3, 1, 2}, {3, 3, 3}} {
			Eventually(ctx, stream.ResultChan()).Should(Receive(HaveField("Object", WithTransform(countsIn, Equal(stage)))))
		}
	})

	It("can be held before it exists, stepped, stalled, failed and finished", func(ctx SpecContext) {
		rollout, set := cluster.DaemonSet("default", "directed"), daemonSet("directed")
		now, crashes := countsOf(cluster.Client, set), crashLooping(cluster.Client, "directed")
		Expect(rollout.Hold(ctx)).To(Succeed())
		create(ctx, set)
		Eventually(ctx, now).Should(Equal(counts{3, 3, 0}))
		Expect(rollout.Step(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 3, 1}))
		Expect(rollout.Finish(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 3, 3}))

		By("holding an upgrade")
		Expect(rollout.Hold(ctx)).To(Succeed())
		upgrade(ctx, set)
		Eventually(ctx, now).Should(Equal(counts{3, 0, 3}))
		Expect(rollout.Step(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 1, 3}))
		Expect(rollout.Stall(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 2, 2}))
		Expect(crashes(ctx)).To(BeEmpty())
		Expect(rollout.Fail(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 2, 2}))
		Expect(crashes(ctx)).To(ConsistOf("node-1"))
		Expect(rollout.Finish(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 3, 3}))
		Expect(crashes(ctx)).To(BeEmpty())

		By("failing after the rollout, and being deleted")
		Expect(rollout.Fail(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 3, 2}))
		Expect(crashes(ctx)).To(HaveLen(1))
		Expect(cluster.Client.Delete(ctx, set)).To(Succeed())
		Eventually(ctx, crashes).Should(BeEmpty())
	})

	It("follows the nodes that it fits", func(ctx SpecContext) {
		set := daemonSet("picky")
		set.Spec.Template.Spec.NodeSelector = map[string]string{"special": ""}
		now := countsOf(cluster.Client, create(ctx, set))
		Eventually(ctx, now).Should(Equal(counts{0, 0, 0}))

		node := create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "special", Labels: map[string]string{"special": ""}}})
		Eventually(ctx, now).Should(Equal(counts{1, 1, 1}))

		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		Expect(cluster.Client.Status().Update(ctx, node)).To(Succeed())
		Eventually(ctx, now).Should(Equal(counts{1, 1, 0}))

		edit(ctx, cluster.Client, node, func() { node.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoExecute}} })
		Eventually(ctx, now).Should(Equal(counts{0, 0, 0}))
	})

	It("keeps a status set by hand until something happens", func(ctx SpecContext) {
		set := create(ctx, daemonSet("by-hand"))
		now, rollout := countsOf(cluster.Client, set), cluster.DaemonSet("default", "by-hand")
		Expect(rollout.Finish(ctx)).To(Succeed())
		set = read(ctx, cluster.Client, set)
		set.Status.NumberAvailable = 1
		Expect(cluster.Client.Status().Update(ctx, set)).To(Succeed())
		Expect(rollout.Finish(ctx)).To(Succeed())
		Expect(now(ctx)).To(Equal(counts{3, 3, 1}))
		upgrade(ctx, set)
		Eventually(ctx, now).Should(Equal(counts{3, 3, 3}))
	})
})

var _ = It("rolls out a Deployment, unless it fits no node", func(ctx SpecContext) {
	d := create(ctx, deployment("web", 2))
	status := func(ctx context.Context) appsv1.DeploymentStatus {
		return read(ctx, cluster.Client, deployment("web", 0)).Status
	}
	Eventually(ctx, status).Should(HaveField("AvailableReplicas", BeEquivalentTo(2)))
	edit(ctx, cluster.Client, d, func() { d.Spec.Template.Spec.NodeSelector = map[string]string{"nowhere": ""} })
	Eventually(ctx, status).Should(HaveField("UnavailableReplicas", BeEquivalentTo(2)))
	Expect(status(ctx).Conditions).To(ContainElement(HaveField("Reason", "MinimumReplicasUnavailable")))
})

var _ = It("moves a StatefulSet to its new revision with its last pod", func(ctx SpecContext) {
	set := &appsv1.StatefulSet{ObjectMeta: named("default", "db"), Spec: appsv1.StatefulSetSpec{Replicas: new(int32(2))}}
	set.Spec.Selector, set.Spec.Template = pods("db")
	rollout := cluster.StatefulSet("default", create(ctx, set).Name)
	Expect(rollout.Finish(ctx)).To(Succeed())
	Expect(rollout.Hold(ctx)).To(Succeed())
	edit(ctx, cluster.Client, set, func() { set.Spec.Template.Spec.Containers[0].Image += "1" })

	Expect(rollout.Step(ctx)).To(Succeed())
	status := read(ctx, cluster.Client, set).Status
	Expect(status.UpdatedReplicas).To(BeEquivalentTo(1))
	Expect(status.CurrentRevision).NotTo(Equal(status.UpdateRevision))
	Expect(rollout.Step(ctx)).To(Succeed())
	Expect(read(ctx, cluster.Client, set).Status).To(And(HaveField("CurrentRevision", status.UpdateRevision), HaveField("ReadyReplicas", BeEquivalentTo(2))))
})

var _ = It("takes a machine config pool through its MachineConfigs", func(ctx SpecContext) {
	rollout := cluster.MachineConfigPool("worker")
	status := func(ctx context.Context) mcfgv1.MachineConfigPoolStatus {
		return read(ctx, cluster.Client, &mcfgv1.MachineConfigPool{ObjectMeta: named("", "worker")}).Status
	}
	updated := func(n int) OmegaMatcher { return HaveField("UpdatedMachineCount", BeEquivalentTo(n)) }
	degraded := HaveField("Conditions", ContainElement(And(HaveField("Type", mcfgv1.MachineConfigPoolDegraded), HaveField("Status", corev1.ConditionTrue))))
	unconfigured := HaveField("Configuration.Source", BeEmpty())

	Expect(rollout.Hold(ctx)).To(Succeed())
	config := create(ctx, &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: "80-extra", Labels: map[string]string{"machineconfiguration.openshift.io/role": "worker"}}})
	Eventually(ctx, status).Should(And(updated(0), unconfigured))
	Expect(rollout.Step(ctx)).To(Succeed())
	Expect(status(ctx)).To(And(updated(1), unconfigured, Not(degraded)))
	Expect(rollout.Fail(ctx)).To(Succeed())
	Expect(status(ctx)).To(And(updated(1), degraded))
	Expect(rollout.Finish(ctx)).To(Succeed())
	Expect(status(ctx)).To(And(updated(2), Not(degraded), HaveField("Configuration.Source", ConsistOf(HaveField("Name", "80-extra")))))
	Expect(read(ctx, cluster.Client, &mcfgv1.MachineConfigPool{ObjectMeta: named("", "master")}).Status).To(unconfigured)

	By("removing the MachineConfig while the pool is paused")
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: named("", "worker")}
	edit(ctx, cluster.Client, pool, func() { pool.Spec.Paused = true })
	Expect(cluster.Client.Delete(ctx, config)).To(Succeed())
	Expect(rollout.Finish(ctx)).To(Succeed())
	Expect(status(ctx)).To(And(updated(0), Not(unconfigured)))
	edit(ctx, cluster.Client, pool, func() { pool.Spec.Paused = false })
	Eventually(ctx, status).Should(And(updated(2), unconfigured))
})

var _ = It("answers the MTU prober, unless that is held or failed", func(ctx SpecContext) {
	prober := func() *batchv1.Job {
		job := &batchv1.Job{ObjectMeta: named("openshift-network-operator", "mtu-prober")}
		_, job.Spec.Template = pods("prober")
		job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
		return job
	}
	result := &corev1.ConfigMap{ObjectMeta: named("openshift-network-operator", "mtu")}
	Expect(cluster.MTUProber().Hold(ctx)).To(Succeed())
	job := create(ctx, prober())
	Expect(cluster.MTUProber().Fail(ctx)).To(Succeed())
	Expect(read(ctx, cluster.Client, job).Status.Conditions).To(ContainElement(HaveField("Type", batchv1.JobFailed)))
	Expect(cluster.MTUProber().Finish(ctx)).To(Succeed())
	Expect(lookUp(cluster.Client, result)(ctx)).To(beNotFound())

	Expect(cluster.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	create(ctx, prober())
	Eventually(ctx, lookUp(cluster.Client, result)).Should(Succeed())
	Expect(result.Data).To(Equal(map[string]string{"mtu": "9001"}))
})
