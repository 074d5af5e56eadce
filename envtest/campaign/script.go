package campaign

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"

	"example.com/envtest"
)

// Kind is what a [Fault] does.
type Kind string

// The kinds of fault. In each, the write itself lands.
const (
	// Crash stops the operator before it can make another request.
	Crash Kind = "crash after"
	// LostResponse tells the operator that the connection broke.
	LostResponse Kind = "lose the response to"
	// Lag keeps the operator's watches of that resource from seeing the write, or any later one, until the operator goes quiet.
	Lag Kind = "lag the cache behind"
)

// Fault is one thing that goes wrong, at one of the operator's writes.
type Fault struct {
	Kind Kind
	// Step is an index in [Scenario.Steps].
	Step int
	// Write is such as "apply daemonsets shop/agent", and Nth says which of that step's changes of that name, from 1.
	Write string
	Nth   int
}

// String is such as "step 0: crash after apply daemonsets shop/agent (#1)".
func (f Fault) String() string {
	return fmt.Sprintf("step %d: %s %s (#%d)", f.Step, f.Kind, f.Write, f.Nth)
}

// plan says which fault strikes at a write, if any. The fault that it is given has no Kind.
type plan func(at Fault, write envtest.Request) Kind

// script carries a plan out, and remembers what struck.
type script struct {
	plan plan

	mu     sync.Mutex
	struck []Fault
	// lose is set for the write that is under way.
	lose bool
	lags []func()
}

func (s *script) disturbance(step int) Disturbance {
	return Disturbance{"planned faults", func(ctx context.Context, t *trouble, _ int) {
		connection, seen := t.sites[0].connection, map[string]int{}
		t.oneByOne = true
		t.afterChange = func(_ int, write envtest.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			seen[write.String()]++
			fault := Fault{Step: step, Write: write.String(), Nth: seen[write.String()]}
			// Any one that strikes for ever would stop an operator that sends a new time with each attempt.
			if fault.Kind = s.plan(fault, write); fault.Kind == "" || fault.Nth > maxStrikes {
				return
			}
			s.struck = append(s.struck, fault)
			switch fault.Kind {
			case Crash:
				t.process.Load().crashed.Store(true)
			case LostResponse:
				s.lose = true
			case Lag:
				s.lags = append(s.lags, connection.HoldWatches(func(watch envtest.Request) bool { return watch.Resource == write.Resource }))
			}
		}
		t.aroundWrite = func(send func() (*http.Response, error)) (*http.Response, error) {
			defer connection.HoldWatches(nil)() // or the event could arrive before it is known whether it should lag
			return s.deliver(send())
		}
		t.atLull = func(context.Context) (bool, error) { return s.endLags(), nil }
		t.background.Go(func() {
			<-ctx.Done()
			s.endLags()
		})
	}}
}

// maxStrikes is how many changes of one name can meet a fault in a step.
const maxStrikes = 10

func (s *script) deliver(response *http.Response, err error) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lose || err != nil {
		return response, err
	}
	s.lose = false
	_ = response.Body.Close() // it is being thrown away
	return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
}

func (s *script) endLags() (ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, release := range s.lags {
		release()
	}
	ended, s.lags = len(s.lags) > 0, nil
	return ended
}
