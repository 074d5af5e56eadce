// Package lease lets one process at a time run, by way of a Kubernetes Lease.
//
// It follows client-go's protocol, so either can take over from the other.
// client-go's own elector links a client for every Kubernetes API, and polls:
// it leaves a released Lease unused for up to a minute.
package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
)

const (
	// errorPause is the longest wait after a failed request.
	errorPause = 2 * time.Second
	// releaseTimeout keeps a shutdown within a pod's grace period.
	releaseTimeout = 10 * time.Second
)

// ErrLost says that the Lease could not be kept.
var ErrLost = errors.New("lost the Lease")

var errTaken = errors.New("it has another holder")

// Timing must satisfy Retry < RenewDeadline < Duration.
type Timing struct {
	// Duration is how long others wait for a holder that has gone silent.
	Duration time.Duration
	// RenewDeadline is how long the holder goes on without a renewal.
	RenewDeadline time.Duration
	// Retry is the time between renewals.
	Retry time.Duration
}

// Elector competes for one Lease.
type Elector struct {
	Client   client.WithWatch
	Key      client.ObjectKey
	Identity string
	Timing   Timing
	Log      *slog.Logger
	// OnStandby is called whenever another process is seen to hold the Lease.
	OnStandby func()

	lease  *coordinationv1.Lease // as last read or written
	seenAt time.Time             // when its spec last changed, by our clock: the holder's may differ
}

// Run waits for the Lease, and then holds it until work has returned. The
// context of work ends with ctx, or when the Lease is lost.
func (e *Elector) Run(ctx context.Context, work func(context.Context) error) error {
	renewed, acquired := e.acquire(ctx)
	if !acquired {
		return nil
	}
	e.Log.Info("acquired the Lease", "lease", e.Key.String(), "identity", e.Identity)

	working, stopWork := context.WithCancel(ctx)
	defer stopWork()
	// Holding outlasts ctx: nobody may take over while work is still writing.
	holding, stopHolding := context.WithCancel(context.WithoutCancel(ctx))
	lost := make(chan error, 1)
	go func() {
		defer stopWork()
		lost <- e.hold(holding, renewed)
	}()
	err := work(working)
	stopHolding()
	if cause := <-lost; cause != nil {
		return fmt.Errorf("%w %s: %w", ErrLost, e.Key, cause)
	}
	e.release(context.WithoutCancel(ctx))
	return err
}

// acquire returns when the winning attempt began.
func (e *Elector) acquire(ctx context.Context) (time.Time, bool) {
	for holder := ""; ctx.Err() == nil; {
		began := time.Now()
		attempt, cancel := context.WithTimeout(ctx, e.Timing.RenewDeadline/2)
		err := e.claim(attempt)
		cancel()
		switch {
		case err == nil:
			return began, true
		case errors.Is(err, errTaken):
			if holder != e.holder() {
				holder = e.holder()
				e.Log.Info("waiting for the Lease", "lease", e.Key.String(), "holder", holder)
			}
			e.OnStandby()
			e.awaitChange(ctx)
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), ctx.Err() != nil:
		default:
			e.Log.Error("cannot acquire the Lease yet", "lease", e.Key.String(), "err", err)
			retry.Pause(ctx, min(errorPause, e.Timing.Retry))
		}
	}
	return time.Time{}, false
}

// claim reads the Lease, and takes or renews it unless that would wrong its holder.
func (e *Elector) claim(ctx context.Context) error {
	err := e.read(ctx)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A holder does not know that its Lease was deleted until it next renews, so it keeps its time.
	if holder := e.holder(); holder != "" && holder != e.Identity && time.Now().Before(e.expiry()) {
		return errTaken
	}
	if err != nil {
		e.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: e.Key.Namespace, Name: e.Key.Name}}
	}
	return e.write(ctx)
}

func (e *Elector) read(ctx context.Context) error {
	lease := &coordinationv1.Lease{}
	if err := e.Client.Get(ctx, e.Key, lease); err != nil {
		return err
	}
	if e.lease == nil || !equality.Semantic.DeepEqual(e.lease.Spec, lease.Spec) {
		e.seenAt = time.Now()
	}
	e.lease = lease
	return nil
}

// write makes us the holder, if the Lease is still as we know it.
func (e *Elector) write(ctx context.Context) (err error) {
	lease, now := e.lease.DeepCopy(), metav1.NowMicro()
	exists := lease.ResourceVersion != ""
	if e.holder() != e.Identity {
		lease.Spec.HolderIdentity, lease.Spec.AcquireTime = &e.Identity, &now
		lease.Spec.LeaseTransitions = new(ptr.Deref(lease.Spec.LeaseTransitions, 0))
		if exists {
			*lease.Spec.LeaseTransitions++
		}
	}
	lease.Spec.RenewTime = &now
	lease.Spec.LeaseDurationSeconds = new(int32((e.Timing.Duration + time.Second - 1) / time.Second)) //nolint:gosec // minutes
	if exists {
		err = e.Client.Update(ctx, lease)
	} else {
		err = e.Client.Create(ctx, lease)
	}
	if err == nil {
		e.lease = lease
	}
	return err
}

func (e *Elector) holder() string {
	if e.lease == nil {
		return ""
	}
	return ptr.Deref(e.lease.Spec.HolderIdentity, "")
}

func (e *Elector) expiry() time.Time {
	return e.seenAt.Add(time.Duration(ptr.Deref(e.lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
}

// awaitChange returns when the Lease changes or expires, and at the latest after Retry.
func (e *Elector) awaitChange(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, min(time.Until(e.expiry()), e.Timing.Retry))
	defer cancel()
	// A watch without a resourceVersion starts with the current state.
	stream, err := e.Client.Watch(ctx, &coordinationv1.LeaseList{},
		client.InNamespace(e.Key.Namespace), client.MatchingFields{"metadata.name": e.Key.Name})
	if err == nil {
		defer stream.Stop()
		for event := range stream.ResultChan() {
			lease, ok := event.Object.(*coordinationv1.Lease)
			if ok && event.Type != watch.Deleted && lease.ResourceVersion != e.lease.ResourceVersion {
				return
			}
		}
	}
	retry.Pause(ctx, errorPause)
}

// hold renews the Lease until ctx ends, or else returns why it could not.
func (e *Elector) hold(ctx context.Context, renewed time.Time) error {
	for wait := e.Timing.Retry; ; {
		deadline := renewed.Add(e.Timing.RenewDeadline)
		if !retry.Pause(ctx, min(wait, time.Until(deadline))) {
			return nil
		}
		began := time.Now()
		// One stuck connection must not use up the whole deadline.
		attempt, cancel := context.WithTimeout(ctx, min(time.Until(deadline), e.Timing.RenewDeadline/2))
		err := e.write(attempt)
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			err = e.claim(attempt)
		}
		cancel()
		switch {
		case err == nil:
			renewed, wait = began, e.Timing.Retry
		case errors.Is(err, errTaken):
			return fmt.Errorf("%s holds it now", e.holder())
		case ctx.Err() != nil:
			return nil
		case !time.Now().Before(deadline):
			return fmt.Errorf("no renewal for %s: %w", e.Timing.RenewDeadline, err)
		default:
			e.Log.Error("cannot renew the Lease", "lease", e.Key.String(), "err", err)
			wait = min(errorPause, e.Timing.Retry)
		}
	}
}

// release only logs a failure, since the Lease then expires by itself.
func (e *Elector) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	err := retry.OnConflict(func() error {
		if err := e.read(ctx); err != nil || e.holder() != e.Identity {
			return client.IgnoreNotFound(err)
		}
		e.lease.Spec.HolderIdentity, e.lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
		e.lease.Spec.RenewTime = new(metav1.NowMicro())
		return e.Client.Update(ctx, e.lease)
	})
	if err != nil {
		e.Log.Error("cannot release the Lease; it will expire", "lease", e.Key.String(), "err", err)
		return
	}
	e.Log.Info("released the Lease", "lease", e.Key.String())
}
