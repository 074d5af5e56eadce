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

// probe never blocks: its result starts the next pass. A standalone cluster is probed
// even if the value is not needed, since other components read it.
func (c *Committer) probe(ctx context.Context, s decide.Snapshot, needed bool) error {
	if s.Probed || c.env.Hosted && !needed {
		if err := c.removeProber(ctx); err != nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not remove the MTU prober")
			c.comeBackIn(time.Second)
		}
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
	c.proberGone = false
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

// removeProber looks once per process too, for what a crash left behind.
func (c *Committer) removeProber(ctx context.Context) error {
	if c.proberGone {
		return nil
	}
	for _, kind := range []schema.GroupVersionKind{
		batchv1.SchemeGroupVersion.WithKind("Job"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		rbacv1.SchemeGroupVersion.WithKind("Role"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	} {
		object := kube.Metadata(kind, names.OperatorNamespace, names.MTUProber)
		err := c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
		if err == nil {
			err = c.env.Guest.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	c.proberGone = true
	return nil
}
