package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runJob takes a Job's progress from its status, since a completion is never undone.
func (s *Simulator) runJob(ctx context.Context, key Key) error {
	if key == Prober() {
		return s.answerProber(ctx, key)
	} else if s.KubeletsOnly {
		return nil
	}
	r, job := s.rolloutOf(key), &batchv1.Job{}
	if err := s.Client.Get(ctx, key.object(), job); apierrors.IsNotFound(err) {
		r.attach("")
		return s.showCrash(ctx, r, nil)
	} else if err != nil {
		return err
	}
	r.attach(job.UID)
	if hasEnded(job) || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	nodes, err := s.nodes(ctx)
	if err != nil {
		return err
	}
	next := replicas(&job.Spec.Template, nodes, 1)[0]
	if err := s.changeJob(ctx, job, func(status *batchv1.JobStatus) { advanceJob(job.Spec, status, 0) }); err != nil || next.stranded || job.Status.Active == 0 {
		return err
	}
	switch left := remaining(job.Spec, job.Status); r.order {
	case Finish:
		return s.changeJob(ctx, job, func(status *batchv1.JobStatus) { advanceJob(job.Spec, status, left) })
	case Step:
		steps := min(r.steps, int(left))
		if err := s.changeJob(ctx, job, func(status *batchv1.JobStatus) { advanceJob(job.Spec, status, int32(steps)) }); err != nil { //nolint:gosec // at most left
			return err
		}
		r.steps -= steps
	case Fail:
		if err := s.showCrash(ctx, r, podOf(key, job, &job.Spec.Template, &next)); err != nil {
			return err
		}
		return s.changeJob(ctx, job, failJob)
	}
	return nil
}

func (s *Simulator) changeJob(ctx context.Context, job *batchv1.Job, change func(*batchv1.JobStatus)) error {
	before := job.Status.DeepCopy()
	if change(&job.Status); equality.Semantic.DeepEqual(before, &job.Status) {
		return nil
	}
	return s.Client.Status().Update(ctx, job, client.FieldOwner("simulator"))
}

func hasEnded(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type != batchv1.JobSuspended && c.Status == corev1.ConditionTrue
	})
}

// remaining counts the pods that have yet to succeed.
func remaining(spec batchv1.JobSpec, status batchv1.JobStatus) int32 {
	return max(0, ptr.Deref(spec.Completions, max(1, ptr.Deref(spec.Parallelism, 1)))-status.Succeeded)
}

// advanceJob counts some more pods as succeeded, and as many of the rest as may run as active.
func advanceJob(spec batchv1.JobSpec, status *batchv1.JobStatus, succeeded int32) {
	suspended := slices.IndexFunc(status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobSuspended })
	switch {
	case ptr.Deref(spec.Suspend, false):
		if status.Active = 0; suspended < 0 {
			addConditions(status, "JobSuspended", batchv1.JobSuspended)
		}
		return
	case suspended >= 0:
		status.Conditions = slices.Delete(status.Conditions, suspended, suspended+1)
	}
	status.StartTime = cmp.Or(status.StartTime, new(metav1.Now()))
	if status.Succeeded += succeeded; status.Succeeded > 0 && ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion {
		if status.CompletedIndexes = "0"; status.Succeeded > 1 {
			status.CompletedIndexes = fmt.Sprint("0-", status.Succeeded-1)
		}
	}
	if status.Active = min(ptr.Deref(spec.Parallelism, 1), remaining(spec, *status)); remaining(spec, *status) == 0 && status.CompletionTime == nil {
		status.CompletionTime = new(metav1.Now())
		addConditions(status, batchv1.JobReasonCompletionsReached, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	}
}

func failJob(status *batchv1.JobStatus) {
	status.Active, status.Failed = 0, status.Failed+1
	addConditions(status, batchv1.JobReasonBackoffLimitExceeded, batchv1.JobFailureTarget, batchv1.JobFailed)
}

func addConditions(status *batchv1.JobStatus, reason string, kinds ...batchv1.JobConditionType) {
	for _, kind := range kinds {
		status.Conditions = append(status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.Now()})
	}
}
