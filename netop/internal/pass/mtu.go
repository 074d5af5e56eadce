package pass

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/mtuprober"
	"example.com/netop/render"
	"example.com/netop/status"
)

const (
	probeLimit  = 100 * time.Second
	probeFailed = "MTUProbeFailed"
	proberJob   = "Job " + names.OperatorNamespace + "/" + names.MTUProber
)

// findMTU never blocks: the probe's result starts the next pass. A standalone
// cluster is probed even if the value is not needed, since other components read it.
func (p *pass) findMTU(ctx context.Context) error {
	needed, found, err := p.readMTU(ctx)
	if err != nil {
		return err
	}
	if found || p.env.Hosted && !needed {
		if err := p.removeProber(ctx); err != nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not remove the MTU prober")
			p.again = control.Sooner(p.again, time.Second)
		}
		return nil
	}
	since, err := p.startProber(ctx)
	switch left := probeLimit - p.env.Clock.Since(since); {
	case !needed && err != nil:
		logr.FromContextOrDiscard(ctx).Error(err, "could not start the MTU prober")
	case !needed:
	case err != nil:
		return control.Transient(probeFailed, err)
	case left <= 0:
		return control.Transient(probeFailed, &control.Waiting{For: fmt.Sprintf("%s, which has not found the nodes' MTU in %s. "+
			"See whether a node can run its pod, or set the plugin's mtu in spec.defaultNetwork", proberJob, probeLimit)})
	default:
		p.stopped = &status.Pass{Waiting: "waiting for " + proberJob + " to find the nodes' MTU"}
		p.again = control.Sooner(p.again, left)
	}
	return nil
}

// readMTU puts the probe's result in the environment, if it is needed and there is one.
func (p *pass) readMTU(ctx context.Context) (needed, found bool, err error) {
	needed = config.NeedsHostMTU(p.spec, p.record.spec, p.environment)
	result, err := kube.Find[corev1.ConfigMap](ctx, p.env.Guest, names.OperatorNamespace, names.MTUResult)
	if result == nil || !needed {
		return needed, result != nil, err
	}
	mtu, err := strconv.Atoi(strings.TrimSpace(result.Data["mtu"]))
	if err != nil || mtu <= 0 {
		return needed, true, control.Transient(probeFailed, fmt.Errorf("key mtu of ConfigMap %s/%s is %.20q, not a positive number; delete the ConfigMap to probe again",
			names.OperatorNamespace, names.MTUResult, result.Data["mtu"]))
	}
	p.environment.HostMTU = mtu
	return needed, true, nil
}

// startProber returns when the Job was created.
func (p *pass) startProber(ctx context.Context) (since time.Time, err error) {
	p.proberGone = false
	var builder render.Builder
	err = mtuprober.Render(&p.input, &builder)
	objects, buildErr := builder.Objects()
	if err = errors.Join(err, buildErr); err != nil {
		return since, err
	}
	if err := Adjust(objects, p.Adjust); err != nil {
		return since, err
	}
	applier, err := p.applierOf(apply.Options{Set: names.MTUProber})
	if err != nil {
		return since, err
	}
	if _, err := applier.Apply(ctx, objects); err != nil {
		return since, err
	}
	job := kube.Metadata(batchv1.SchemeGroupVersion.WithKind("Job"), names.OperatorNamespace, names.MTUProber)
	err = p.env.Guest.Get(ctx, client.ObjectKeyFromObject(job), job)
	return job.CreationTimestamp.Time, err
}

// removeProber looks once per process too, for what a crash left behind.
func (p *pass) removeProber(ctx context.Context) error {
	if p.proberGone {
		return nil
	}
	for _, kind := range []schema.GroupVersionKind{
		batchv1.SchemeGroupVersion.WithKind("Job"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		rbacv1.SchemeGroupVersion.WithKind("Role"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	} {
		object := kube.Metadata(kind, names.OperatorNamespace, names.MTUProber)
		err := p.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(object), object)
		if err == nil {
			err = p.env.Guest.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	p.proberGone = true
	return nil
}
