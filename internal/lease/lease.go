// Package lease lets one process at a time work, by way of a Kubernetes Lease.
//
// It follows client-go's protocol, so either can take over from the other.
// client-go's own elector reports to process-wide metrics, releases the Lease
// before the work has stopped, takes a deleted Lease from under its holder, and
// polls: it leaves a released Lease unused for up to a minute.
package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
)

const (
	// The pause after a failed request doubles, from the first to the longest.
	firstPause, longestPause = 100 * time.Millisecond, 10 * time.Second
	// releaseLimit keeps a shutdown within a pod's grace period.
	releaseLimit = 5 * time.Second
)

// ErrTaken is wrapped by the errors which say that the Lease has another holder.
var ErrTaken = errors.New("another holds it")

// NewIdentity returns one that no other holder has. The prefix is a hint for people.
func NewIdentity(prefix string) string { return prefix + "_" + string(uuid.NewUUID()) }

// Elector competes for one Lease. It logs to the context's logger, and is not safe for concurrent use.
type Elector struct {
	Client client.WithWatch
	Key    client.ObjectKey
	// Labels are those of a Lease that it creates.
	Labels   map[string]string
	Identity string
	Timing   Timing
	// Clock times renewals and expiry. Pauses after errors follow the wall clock.
	Clock clock.Clock
	// OnWait, if set, is told the cause whenever an attempt does not win the Lease.
	OnWait func(ctx context.Context, cause error)

	lease   *coordinationv1.Lease // as last read or written
	seenAt  time.Time             // when its spec last changed, by our clock: the holder's may differ
	claimed bool                  // a write was sent, and may have landed whatever the answer
}

// Run waits for the Lease, and then holds it until work has returned. The
// context of work ends with ctx, or when the Lease is lost, which is the only error.
func (e *Elector) Run(ctx context.Context, work func(context.Context)) error {
	defer e.release(ctx)
	renewed, acquired := e.acquire(ctx)
	if !acquired {
		return nil
	}
	e.log(ctx).Info("acquired the Lease", "identity", e.Identity)

	working, stopWork := context.WithCancel(ctx)
	defer stopWork()
	// Holding outlasts ctx: nobody may take over while work is still writing.
	holding, stopHolding := context.WithCancel(context.WithoutCancel(ctx))
	lost := make(chan error, 1)
	go func() {
		defer stopWork()
		lost <- e.hold(holding, renewed)
	}()
	work(working)
	stopHolding()
	if cause := <-lost; cause != nil {
		return fmt.Errorf("lost the Lease %s: %w", e.Key, cause)
	}
	return nil
}

// CheckFree returns an error unless it sees that nobody else holds the Lease. It writes nothing.
func (e *Elector) CheckFree(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.Timing.RenewDeadline/2)
	defer cancel()
	if err := e.read(ctx); err != nil {
		return e.describe(client.IgnoreNotFound(err))
	}
	// A caller that looks only once never sees the Lease expire, so the holder's clock counts too.
	if renewed := e.lease.Spec.RenewTime; renewed != nil && e.Clock.Since(renewed.Time) > e.duration() {
		return nil
	}
	return e.describe(e.taken())
}

func (e *Elector) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Lease %s: %w", e.Key, err)
}

// acquire returns when the winning attempt began.
func (e *Elector) acquire(ctx context.Context) (time.Time, bool) {
	for holder, pause := "", firstPause; ctx.Err() == nil; {
		began := e.Clock.Now()
		attempt, cancel := context.WithTimeout(ctx, e.Timing.RenewDeadline/2)
		err := e.claim(attempt)
		cancel()
		switch {
		case err == nil:
			return began, true
		case errors.Is(err, ErrTaken):
			if holder != e.holder() {
				holder = e.holder()
				e.log(ctx).Info("waiting for the Lease", "holder", holder)
			}
			e.tell(ctx, err)
			e.awaitChange(ctx)
			pause = firstPause
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			retry.Pause(ctx, firstPause)
		case ctx.Err() == nil:
			e.log(ctx).Error(err, "cannot acquire the Lease yet")
			e.tell(ctx, errors.Join(e.taken(), err)) // the holder that we last saw may be working still
			pause = e.pause(ctx, pause)
		}
	}
	return time.Time{}, false
}

func (e *Elector) tell(ctx context.Context, cause error) {
	if e.OnWait != nil {
		e.OnWait(ctx, e.describe(cause))
	}
}

// pause returns the length of the next.
func (e *Elector) pause(ctx context.Context, length time.Duration) time.Duration {
	retry.Pause(ctx, min(length, e.Timing.Retry))
	return min(2*length, longestPause)
}

// claim reads the Lease, and takes or renews it unless that would wrong its holder.
func (e *Elector) claim(ctx context.Context) error {
	err := e.read(ctx)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A holder does not know that its Lease was deleted until it next renews, so it keeps its time.
	if taken := e.taken(); taken != nil {
		e.claimed = false
		return taken
	}
	if err != nil {
		e.lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: e.Key.Namespace, Name: e.Key.Name, Labels: e.Labels}}
	}
	return e.write(ctx)
}

func (e *Elector) read(ctx context.Context) error {
	lease := &coordinationv1.Lease{}
	if err := e.Client.Get(ctx, e.Key, lease); err != nil {
		return err
	}
	if e.lease == nil || !equality.Semantic.DeepEqual(e.lease.Spec, lease.Spec) {
		e.seenAt = e.Clock.Now()
	}
	e.lease = lease
	return nil
}

// write makes us the holder, if the Lease is still as we know it.
func (e *Elector) write(ctx context.Context) (err error) {
	lease, now := e.lease.DeepCopy(), metav1.NewMicroTime(e.Clock.Now())
	exists := lease.ResourceVersion != ""
	if e.holder() != e.Identity {
		lease.Spec.HolderIdentity, lease.Spec.AcquireTime = new(e.Identity), &now
		lease.Spec.LeaseTransitions = new(ptr.Deref(lease.Spec.LeaseTransitions, 0))
		if exists {
			*lease.Spec.LeaseTransitions++
		}
	}
	lease.Spec.RenewTime = &now
	lease.Spec.LeaseDurationSeconds = new(int32((e.Timing.Duration + time.Second - 1) / time.Second)) //nolint:gosec // minutes
	if e.claimed = true; exists {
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

func (e *Elector) duration() time.Duration {
	return time.Duration(ptr.Deref(e.lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

// taken is nil unless another's time is running, as far as we know.
func (e *Elector) taken() error {
	if holder := e.holder(); holder != "" && holder != e.Identity && e.Clock.Since(e.seenAt) < e.duration() {
		return fmt.Errorf("%w: %.200s", ErrTaken, holder)
	}
	return nil
}

// awaitChange returns when the Lease changes or expires, and at the latest after Retry.
func (e *Elector) awaitChange(ctx context.Context) {
	ctx, cancel := e.until(ctx, e.Clock.Now().Add(min(e.duration()-e.Clock.Since(e.seenAt), e.Timing.Retry)))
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
	retry.Pause(ctx, longestPause)
}

// hold renews the Lease until ctx ends, or else returns why it could not.
func (e *Elector) hold(ctx context.Context, renewed time.Time) (err error) {
	for err == nil {
		due, cancel := e.until(ctx, renewed.Add(e.Timing.Retry))
		<-due.Done()
		cancel()
		renewed, err = e.renew(ctx, renewed.Add(e.Timing.RenewDeadline))
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// renew returns when the successful attempt began. Others count from when they see it, which is later.
func (e *Elector) renew(ctx context.Context, deadline time.Time) (time.Time, error) {
	ctx, cancel := e.until(ctx, deadline)
	defer cancel()
	err := context.DeadlineExceeded // if the process was suspended, there is no attempt
	for pause := firstPause; ctx.Err() == nil; pause = e.pause(ctx, pause) {
		began := e.Clock.Now()
		// One stuck connection must not use up the whole deadline.
		attempt, cancel := context.WithTimeout(ctx, e.Timing.RenewDeadline/2)
		if err = e.write(attempt); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			err = e.claim(attempt)
		}
		cancel()
		if err == nil || errors.Is(err, ErrTaken) {
			return began, err
		}
		if ctx.Err() == nil {
			e.log(ctx).Error(err, "cannot renew the Lease")
		}
	}
	return time.Time{}, fmt.Errorf("no renewal for %s: %w", e.Timing.RenewDeadline, err)
}

// until is [context.WithDeadline] on the elector's clock.
func (e *Elector) until(ctx context.Context, moment time.Time) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := e.Clock.NewTimer(moment.Sub(e.Clock.Now()))
	if !e.Clock.Now().Before(moment) { // a fake clock may have been stepped meanwhile
		cancel()
	}
	var waiting sync.WaitGroup
	waiting.Go(func() {
		defer timer.Stop()
		select {
		case <-timer.C():
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		cancel()
		waiting.Wait()
	}
}

// release only logs a failure, since the Lease then expires by itself.
func (e *Elector) release(ctx context.Context) {
	if !e.claimed {
		return
	}
	e.claimed = false
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
	defer cancel()
	err := retry.OnConflict(func() error {
		if err := e.read(ctx); err != nil || e.holder() != e.Identity {
			return client.IgnoreNotFound(err)
		}
		e.lease.Spec.HolderIdentity, e.lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
		e.lease.Spec.RenewTime = new(metav1.NewMicroTime(e.Clock.Now()))
		return e.Client.Update(ctx, e.lease)
	})
	if err != nil {
		e.log(ctx).Error(err, "cannot release the Lease; it will expire")
		return
	}
	e.log(ctx).Info("released the Lease")
}

func (e *Elector) log(ctx context.Context) logr.Logger {
	return logr.FromContextOrDiscard(ctx).WithValues("lease", e.Key.String())
}
