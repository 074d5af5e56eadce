package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/release/internal/failure"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

// A new CRD is served some milliseconds after it is created. That is about the
// API server, not the cluster, so it does not follow the injected clock.
const servedInterval, servedLimit = 50 * time.Millisecond, 5 * time.Second

// observed is what the waits need of a Deployment, DaemonSet, Job or CRD.
type observed struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (o *observed) is(conditionType string, status metav1.ConditionStatus) bool {
	return meta.IsStatusConditionPresentAndEqual(o.Status.Conditions, conditionType, status)
}

func (o *observed) unmet(reason string, effect failure.Effect, state, explainedBy string) *failure.Obstacle {
	if cause := meta.FindStatusCondition(o.Status.Conditions, explainedBy); cause != nil {
		state = fmt.Sprintf("%s: %s: %s", state, cause.Reason, cause.Message)
	}
	return &failure.Obstacle{Reason: reason, Effect: effect, Message: state}
}

// judge returns nil for an object that the pass may go past.
type judge func(*observed) *failure.Obstacle

func judgeDaemonSet(o *observed) *failure.Obstacle {
	if o.Metadata.DeletionTimestamp != nil {
		return o.unmet(failure.PayloadFailed, failure.Fail, "is being deleted", "")
	}
	return nil
}

// judgeDeployment lets an unfinished rollout pass: the ClusterOperator tells when it is done.
func judgeDeployment(o *observed) *failure.Obstacle {
	stalled := o.is("Progressing", metav1.ConditionFalse)
	switch {
	case o.is("ReplicaFailure", metav1.ConditionTrue):
		return o.unmet("WorkloadNotProgressing", failure.Fail, "cannot create pods", "ReplicaFailure")
	case stalled && o.is("Available", metav1.ConditionFalse):
		return o.unmet("WorkloadNotAvailable", failure.Fail, "is neither available nor progressing", "Progressing")
	case stalled && meta.FindStatusCondition(o.Status.Conditions, "Progressing").Reason == "ProgressDeadlineExceeded":
		return o.unmet("WorkloadNotProgressing", failure.Fail, "is not progressing", "Progressing")
	}
	return judgeDaemonSet(o)
}

func judgeJob(o *observed) *failure.Obstacle {
	switch {
	case o.is("Failed", metav1.ConditionTrue):
		return o.unmet(failure.PayloadFailed, failure.Fail, "has failed", "Failed")
	case !o.is("Complete", metav1.ConditionTrue):
		return o.unmet("WorkloadNotAvailable", failure.None, "has not finished", "")
	}
	return nil
}

func judgeCRD(o *observed) *failure.Obstacle {
	if !o.is("Established", metav1.ConditionTrue) {
		return o.unmet(failure.PayloadFailed, failure.Fail, "is not established", "NamesAccepted")
	}
	return nil
}

// await checks an object that has been applied. An install waits for none.
func (p *pass) await(ctx context.Context, m payload.Manifest) error {
	verdict := map[string]judge{
		"apps/Deployment": judgeDeployment, "apps/DaemonSet": judgeDaemonSet, "batch/Job": judgeJob,
		"apiextensions.k8s.io/CustomResourceDefinition": judgeCRD,
	}[m.Group+"/"+m.Kind]
	if m.Object.GroupVersionKind() == kube.CRDKind() {
		p.awaitServed(ctx, m)
	}
	if verdict == nil || p.mode == taskgraph.Initializing {
		return nil
	}
	err := p.check(ctx, p.client, m, verdict)
	if _, unmet := errors.AsType[*failure.Obstacle](err); unmet {
		// Watch it from now on. The verdict stays with a live read, which cannot be older than the apply.
		_ = p.check(ctx, p.options.Watched, m, verdict)
		err = p.check(ctx, p.client, m, verdict)
	}
	return err
}

func (p *pass) check(ctx context.Context, reader client.Reader, m payload.Manifest, verdict judge) error {
	live := kube.Unstructured(m.Object.GroupVersionKind(), m.Namespace, m.Name)
	if err := reader.Get(ctx, client.ObjectKeyFromObject(m.Object), live); err != nil {
		return err
	}
	var state observed
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &state); err != nil {
		return err
	}
	if obstacle := verdict(&state); obstacle != nil {
		obstacle.Message = fmt.Sprintf("%s %s", m.ID, obstacle.Message)
		return obstacle
	}
	return nil
}

// awaitServed lets later manifests be of a CRD's kind. If it is never served, they or the CRD's own wait say so.
func (p *pass) awaitServed(ctx context.Context, m payload.Manifest) {
	group, _, _ := unstructured.NestedString(m.Object.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(m.Object.Object, "spec", "names", "kind")
	versions := within(m.Object.Object, "spec", "versions")
	served := slices.IndexFunc(versions, func(version map[string]any) bool { return version["served"] == true })
	if served < 0 {
		return
	}
	_ = wait.PollUntilContextTimeout(ctx, servedInterval, servedLimit, true, func(ctx context.Context) (bool, error) {
		_, err := p.client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind}, fmt.Sprint(versions[served]["name"]))
		// The mapper knows some kinds without asking, so for those only the CRD can tell.
		return err == nil && (p.mode == taskgraph.Reconciling || p.check(ctx, p.client, m, judgeCRD) == nil), nil
	})
}
