package commit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/mtuprober"
	"example.com/netop/internal/snapshot"
	"example.com/netop/render"
)

const (
	probeLimit = 100 * time.Second
	proberJob  = "Job " + names.OperatorNamespace + "/" + names.MTUProber
)

// ErrProbing is returned while the nodes' MTU is needed, and being probed.
var ErrProbing = errors.New("waiting for " + proberJob + " to find the nodes' MTU")

// prober is what a committer knows of the MTU prober's objects. Zero: nothing, as after a crash.
type prober struct {
	// spent says that this pass has no use for them.
	spent bool
	// started and gone each spare a look at all four.
	started, gone bool
}

// probe never blocks: its result starts the next pass. A standalone cluster is probed
// even if the value is not needed, since other components read it.
func (c *Committer) probe(ctx context.Context, s decide.Snapshot, needed bool) error {
	if c.prober.spent = s.Probed || c.env.Hosted && !needed; c.prober.spent {
		return nil
	}
	since, err := c.startProber(ctx, s)
	switch left := probeLimit - c.env.Clock.Since(since); {
	case !needed && err != nil:
		logr.FromContextOrDiscard(ctx).Error(err, "could not start the MTU prober")
	case !needed:
	case err != nil:
		return control.Transient(snapshot.ProbeFailed, err)
	case left <= 0:
		return control.Transient(snapshot.ProbeFailed, &control.Waiting{For: fmt.Sprintf("%s, which has not found the nodes' MTU in %s. "+
			"See whether a node can run its pod, or set the plugin's mtu in spec.defaultNetwork", proberJob, probeLimit)})
	default:
		c.comeBackIn(left)
		return ErrProbing
	}
	return nil
}

// startProber returns when the Job was created.
func (c *Committer) startProber(ctx context.Context, s decide.Snapshot) (since time.Time, err error) {
	c.prober = prober{started: true}
	var builder render.Builder
	err = mtuprober.Render(&s.Input, &builder)
	objects, buildErr := builder.Objects()
	if err = errors.Join(err, buildErr, decide.Patch(&s.Input, objects, s.Patch)); err != nil {
		return since, err
	}
	applier, err := c.applierOf(apply.Options{Set: names.MTUProber})
	if err != nil {
		return since, err
	}
	if _, err := applier.Apply(ctx, objects); err != nil {
		return since, err
	}
	job := kube.Metadata(batchv1.SchemeGroupVersion.WithKind("Job"), names.OperatorNamespace, names.MTUProber)
	err = c.env.Guest.Get(ctx, client.ObjectKeyFromObject(job), job)
	return job.CreationTimestamp.Time, err
}

// retireProber follows [Committer.probe]. It looks once per process too, for what a crash left behind.
func (c *Committer) retireProber(ctx context.Context) {
	if c.prober.spent && !c.prober.gone {
		err := c.removeProber(ctx)
		if c.prober.gone = err == nil; err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not remove the MTU prober")
			c.comeBackIn(time.Second)
		}
	}
	c.prober.spent = false
}

func (c *Committer) removeProber(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{
		batchv1.SchemeGroupVersion.WithKind("Job"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		rbacv1.SchemeGroupVersion.WithKind("Role"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	} {
		object := kube.Metadata(kind, names.OperatorNamespace, names.MTUProber)
		var err error
		if !c.prober.started {
			err = c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
		}
		if err == nil {
			err = c.env.Guest.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
