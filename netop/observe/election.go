package observe

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/lease"
)

// election holds one Lease for several loops. Rules live in memory, so a syncer
// and the controllers that give it rules must all lead in the same process.
type election struct {
	connection *kube.Connection
	key        client.ObjectKey
	// terms offers the running term to each member that asks.
	terms chan term

	mu      sync.Mutex
	members int
	resign  func()
}

// term is a member's share in one holding of the Lease.
type term struct {
	// afterEnd is [context.AfterFunc] for the holding.
	afterEnd func(func()) (stop func() bool)
	leave    func()
}

// run calls work whenever the Lease is held, until ctx ends.
func (e *election) run(ctx context.Context, work func(context.Context)) {
	e.join(ctx)
	defer e.leave()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case term := <-e.terms:
			working, cancel := context.WithCancel(ctx)
			stop := term.afterEnd(cancel)
			work(working)
			stop()
			cancel()
			term.leave()
		}
	}
}

func (e *election) join(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.members++; e.members > 1 {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // the first member need not be the last
	var competing sync.WaitGroup
	competing.Go(func() { lease.Compete(ctx, e.connection, e.key, e.offer) })
	e.resign = func() {
		cancel()
		competing.Wait()
		e.connection.Disconnect()
	}
}

func (e *election) leave() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.members--; e.members == 0 {
		e.resign()
	}
}

// offer keeps the Lease until every member that took the term has stopped.
func (e *election) offer(ctx context.Context) {
	var working sync.WaitGroup
	defer working.Wait()
	current := term{leave: working.Done, afterEnd: func(f func()) func() bool { return context.AfterFunc(ctx, f) }}
	for ctx.Err() == nil {
		working.Add(1)
		select {
		case e.terms <- current:
		case <-ctx.Done():
			working.Done()
		}
	}
}
