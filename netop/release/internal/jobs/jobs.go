// Package jobs runs slow work beside a loop that must never wait for it.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"

	"example.com/internal/guard"
	"example.com/internal/retry"
)

// Group is the goroutines of one loop. A panic in one ends all.
type Group struct {
	running  sync.WaitGroup
	cancel   context.CancelCauseFunc
	panicked atomic.Pointer[error]
	changed  retry.Signal
	log      logr.Logger
}

// NewGroup returns the context that the goroutines are to use. changed is raised whenever a job has news.
func NewGroup(ctx context.Context, changed retry.Signal) (*Group, context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	return &Group{cancel: cancel, changed: changed, log: logr.FromContextOrDiscard(ctx)}, ctx
}

// Go is [Group.Do] in a new goroutine.
func (g *Group) Go(f func()) { g.running.Go(func() { g.Do(f) }) }

// Do calls f, and keeps its panic for [Group.Wait].
func (g *Group) Do(f func()) {
	var err error
	defer func() {
		if err != nil {
			g.panicked.CompareAndSwap(nil, &err)
			g.cancel(err)
		}
	}()
	defer guard.Recover(logr.NewContext(context.Background(), g.log), &err)
	f()
}

// Wait ends the goroutines, and waits for them as long as ctx lasts.
func (g *Group) Wait(ctx context.Context) (err error) {
	g.cancel(nil)
	ended := make(chan struct{})
	go func() {
		g.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		err = fmt.Errorf("abandoned work that did not stop: %w", ctx.Err())
	}
	if panicked := g.panicked.Load(); panicked != nil {
		err = errors.Join(*panicked, err)
	}
	return err
}

// Slot holds at most one job, known by a key, with its latest result. Only one
// goroutine may call its methods. The zero value is empty.
type Slot[Key comparable, Result any] struct {
	key    Key
	latest *atomic.Pointer[Result] // nil when empty
	cancel context.CancelFunc
	ended  chan struct{}
}

// Key is that of the job, if there is one.
func (s *Slot[Key, Result]) Key() (key Key, occupied bool) { return s.key, s.latest != nil }

// Result is nil unless the job has this key and has published one.
func (s *Slot[Key, Result]) Result(key Key) *Result {
	if s.latest == nil || s.key != key {
		return nil
	}
	return s.latest.Load()
}

// Ensure replaces a job of another key. The new one begins when the old one has ended.
func (s *Slot[Key, Result]) Ensure(ctx context.Context, group *Group, key Key, job func(ctx context.Context, publish func(Result))) {
	if s.latest != nil && s.key == key {
		return
	}
	s.Clear()
	previous, ended, latest := s.ended, make(chan struct{}), &atomic.Pointer[Result]{}
	ctx, s.cancel = context.WithCancel(ctx) //nolint:gosec // Clear calls it
	s.key, s.latest, s.ended = key, latest, ended
	group.Go(func() {
		defer close(ended)
		if previous != nil {
			<-previous
		}
		job(ctx, func(result Result) {
			if ctx.Err() == nil { // being cancelled is not a result
				latest.Store(&result)
				group.changed.Raise()
			}
		})
	})
}

// Clear cancels the job, and does not wait for it.
func (s *Slot[Key, Result]) Clear() {
	if s.latest != nil {
		s.cancel()
		s.latest = nil
	}
}
