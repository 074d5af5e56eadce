package release

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
	"example.com/netop/release/internal/deliver"
)

// sharesLease tells whether the payload's own operator would wait for our Lease. Only then may it run.
func (o *Options) sharesLease() bool {
	return !o.NoLease && o.Namespace == deliver.CounterpartNamespace && o.Name == defaultName
}

// compete runs a session whenever the operator has the Lease, unless it is the turn of the payload's own operator.
func (o *Operator) compete(ctx context.Context) error {
	if o.options.NoLease {
		return o.run(ctx)
	}
	log, reached := logr.FromContextOrDiscard(ctx), false
	elector := lease.NewElector(o.live, client.ObjectKey{Namespace: o.options.Namespace, Name: o.options.Name})
	announce := elector.OnWait
	elector.OnWait = func(ctx context.Context, cause error) {
		announce(ctx, cause)
		reached = reached || errors.Is(cause, lease.ErrTaken)
		if !apierrors.IsNotFound(cause) {
			return
		}
		// In an install, the payload that would bring the namespace waits for the Lease.
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.options.Namespace}}
		if err := o.live.Create(ctx, namespace, client.FieldOwner(deliver.FieldManager)); client.IgnoreAlreadyExists(err) != nil {
			log.Error(err, "cannot create the Lease's namespace")
		}
	}
	for {
		var err error
		var handedOver bool
		lost := elector.Term(ctx, func(ctx context.Context) {
			reached = true
			handedOver, err = o.lead(ctx)
		})
		if err != nil && (lost || handedOver) {
			log.Error(err, "stopped applying")
		}
		switch {
		case lost:
		case handedOver:
			log.Info("standing by until the cluster version operator's Deployment is scaled to zero")
			lease.Announce(ctx, elector.Key, lease.Standby)
			o.awaitCounterpart(ctx, func(d *appsv1.Deployment) bool { return !isWanted(d) })
		case !reached:
			return stoppedEarly(ctx)
		default:
			return err
		}
	}
}

// lead runs a session until ctx ends, or the payload's own operator is there to take the Lease.
func (o *Operator) lead(ctx context.Context) (handedOver bool, err error) {
	if !o.options.sharesLease() {
		return false, o.run(ctx)
	}
	// The Lease is also free while that operator replaces its own pod.
	o.awaitCounterpart(ctx, func(d *appsv1.Deployment) bool {
		handedOver = isWanted(d)
		return true
	})
	if handedOver {
		return true, nil
	}
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer stop()
		handedOver = o.awaitCounterpart(ctx, isRunning)
	})
	err = o.run(ctx)
	stop()
	watching.Wait()
	return handedOver, err
}

// awaitCounterpart tells whether the Deployment of the payload's own operator, which may be nil, was as wanted before ctx ended.
func (o *Operator) awaitCounterpart(ctx context.Context, wanted func(*appsv1.Deployment) bool) bool {
	cache, changed := watchcache.New(ctx, o.live, watchcache.Options{}), retry.NewSignal()
	defer cache.Close()
	cached := cache.Client(changed.Raise)
	defer cached.Close()
	for {
		deployment, err := kube.Find[appsv1.Deployment](ctx, cached, deliver.CounterpartNamespace, deliver.CounterpartName)
		var again time.Time
		if err == nil && wanted(deployment) {
			return true
		} else if err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "cannot tell whether the cluster version operator runs")
			again = time.Now().Add(5 * time.Second)
		}
		if !retry.Await(ctx, clock.RealClock{}, again, changed) {
			return false
		}
	}
}

func isWanted(d *appsv1.Deployment) bool { return d != nil && ptr.Deref(d.Spec.Replicas, 1) > 0 }

// isRunning is false while a pod cannot start, so that the cluster keeps an operator.
func isRunning(d *appsv1.Deployment) bool {
	return isWanted(d) && d.Status.ObservedGeneration == d.Generation && d.Status.AvailableReplicas > 0 && d.Status.UpdatedReplicas == d.Status.Replicas
}
