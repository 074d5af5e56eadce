package campaign

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/envtest"
)

// These pace a play, and no verdict but "stuck" depends on them.
const (
	// A lull is so long without a request, or, since some faults cause requests for ever, patience without a change.
	lull     = 250 * time.Millisecond
	patience = 1500 * time.Millisecond

	// maxChanges is several times what the install of a cluster's network needs.
	maxChanges = 2000
)

// converge lets the operator do all that it will, asks the step whether it is over, and so on until it is.
func (p *Player) converge(ctx context.Context, step Step, reference *Outcome, t *trouble) (State, error) {
	changes, since, wanting := 0, time.Now(), ""
	for {
		// The longer nothing happens, the less often it is worth a look.
		if err := p.awaitLull(ctx, min(time.Since(since)/2, 5*time.Second)); err != nil {
			return nil, err
		}
		if t.atLull != nil && p.Err() == nil {
			if acted, err := t.atLull(ctx); err != nil {
				return nil, err
			} else if acted {
				since = time.Now()
				continue
			}
		}
		before := p.progress()
		p.check(ctx, envtest.Request{})
		state, err := p.conclude(ctx, step, reference)
		moved := errors.Is(err, ErrMoved)
		if err != nil && !moved && err.Error() != wanting {
			wanting = err.Error()
			p.Logf("not yet: %s", wanting)
		}
		count := p.progress()
		if err == nil && (count != before || p.process.Load().crashed.Load()) {
			err = errors.New("the operator wrote during the comparison")
		}
		if moved || count != changes {
			changes, since = count, time.Now()
		}
		switch {
		case p.Err() != nil:
			return nil, errors.New("the step was cut short")
		case err == nil:
			return state, nil
		case changes > maxChanges:
			return nil, fmt.Errorf("the operator keeps writing: %w", err)
		case time.Since(since) > p.scenario.Timeout:
			return nil, errors.Join(fmt.Errorf("the operator is stuck: %w", err), p.refusals())
		}
	}
}

// conclude returns no error only if the step is over.
func (p *Player) conclude(ctx context.Context, step Step, reference *Outcome) (State, error) {
	if err := step.Settled(ctx); err != nil {
		return nil, err
	}
	state, err := p.State(ctx)
	if err != nil {
		return nil, err
	}
	var problems []string
	if reference != nil {
		problems = reference.State.Differences(state)
	}
	for key, object := range state {
		// Without a controller manager, the finalizers that are left to it stay.
		if _, going, _ := unstructured.NestedString(object.Object, "metadata", "deletionTimestamp"); going && reference == nil && !slices.ContainsFunc(object.GetFinalizers(), isCollectors) {
			return nil, fmt.Errorf("%s has yet to go", key)
		}
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("the cluster is not as after an undisturbed play:\n%.6000s", strings.Join(problems, "\n"))
	}
	return state, step.Settled(ctx) // the first look may have come before the operator began
}

func isCollectors(finalizer string) bool {
	return finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents || strings.HasPrefix(finalizer, "kubernetes.io/")
}

// refusals names what the operator was forbidden, which may be why it is stuck.
func (p *Player) refusals() error {
	var refused []string
	for _, request := range p.sites[0].connection.Requests() {
		if request.Status == http.StatusForbidden && !slices.Contains(refused, request.String()) {
			refused = append(refused, request.String())
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("it was forbidden to %s", strings.Join(refused, ", "))
}

func (p *Player) progress() (changes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.changes)
}

// awaitLull also replaces a process that has crashed.
func (p *Player) awaitLull(ctx context.Context, longer time.Duration) error {
	ticker := time.NewTicker(25 * time.Millisecond)
	defer ticker.Stop()
	changes, requests, lastChange, lastRequest := p.progress(), p.requests.Load(), time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if p.revive(ctx) {
			lastChange, lastRequest = time.Now(), time.Now()
		}
		if count := p.progress(); count != changes {
			changes, lastChange, longer = count, time.Now(), 0
		}
		if count := p.requests.Load(); count != requests || p.underWay.Load() > 0 || !p.process.Load().spoke.Load() {
			requests, lastRequest = count, time.Now()
		}
		if p.Err() != nil || changes > maxChanges || time.Since(lastRequest) > lull+longer || time.Since(lastChange) > patience+longer {
			return nil
		}
	}
}
