package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/envtest/match"
)

var _ = Describe("a Job", func() {
	newJob := func(name string) *batchv1.Job {
		job := &batchv1.Job{ObjectMeta: named("default", name), Spec: batchv1.JobSpec{Completions: new(int32(3)), CompletionMode: new(batchv1.IndexedCompletion)}}
		_, job.Spec.Template = pods(name)
		job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		return job
	}

	It("completes by itself, unless it is suspended", func(ctx SpecContext) {
		job := newJob("resumed")
		job.Spec.Suspend = new(true)
		Eventually(ctx, match.Of(cluster.Client, create(ctx, job))).Should(match.HaveCondition(batchv1.JobSuspended, "True"))
		edit(ctx, cluster.Client, job, func() { job.Spec.Suspend = new(false) })
		Eventually(ctx, match.Of(cluster.Client, job)).Should(match.HaveCondition(batchv1.JobComplete, "True"))
		Expect(read(ctx, cluster.Client, job).Status).To(And(HaveField("Succeeded", BeEquivalentTo(3)), HaveField("CompletedIndexes", "0-2")))
	})

	It("can be held, stepped and failed", func(ctx SpecContext) {
		run := cluster.Job("default", "directed")
		Expect(run.Hold(ctx)).To(Succeed())
		job := create(ctx, newJob("directed"))
		Expect(run.Step(ctx)).To(Succeed())
		Expect(run.Stall(ctx)).To(Succeed())
		Expect(read(ctx, cluster.Client, job).Status).To(And(HaveField("Succeeded", BeEquivalentTo(1)), HaveField("Active", BeEquivalentTo(1)), HaveField("Conditions", BeEmpty())))
		Expect(run.Fail(ctx)).To(Succeed())
		Expect(run.Finish(ctx)).To(Succeed())
		Expect(read(ctx, cluster.Client, job)).To(match.HaveCondition(batchv1.JobFailed, "True"))
		Expect(crashLooping(cluster.Client, "directed")(ctx)).To(HaveLen(1))
	})
})
