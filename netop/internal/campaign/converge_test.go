package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
)

// These pace a run, and no verdict but "stuck" depends on them.
const (
	// A lull is so long without a request, or, since some faults cause requests for ever, patience without a change.
	lull     = 250 * time.Millisecond
	patience = 1500 * time.Millisecond

	stuckAfter = 4 * time.Minute
	// maxChanges is several times what any step needs.
	maxChanges = 2000
)

// converge lets the operator do all that it will, moves one slow rollout by one pod, and so on until the step is over.
func (r *run) converge(ctx context.Context, reference *outcome, dice *rand.Rand) (snapshot, error) {
	changes, since, wanting := 0, time.Now(), ""
	for {
		// The longer nothing happens, the less often it is worth a look.
		if err := r.awaitLull(ctx, min(time.Since(since)/2, 5*time.Second)); err != nil {
			return nil, err
		}
		if _, violated := r.progress(); r.trouble.atLull != nil && !violated {
			if acted, err := r.trouble.atLull(ctx); err != nil {
				return nil, err
			} else if acted {
				since = time.Now()
				continue
			}
		}
		before, _ := r.progress()
		moved, err := r.moveOn(ctx, dice)
		var cluster snapshot
		if err == nil {
			cluster, err = r.compare(ctx, reference)
		}
		if err == nil { // the first look may have come before the operator began
			moved, err = r.moveOn(ctx, dice)
		}
		if err != nil && !moved && err.Error() != wanting {
			wanting = err.Error()
			r.note("not yet: %s", wanting)
		}
		count, violated := r.progress()
		if err == nil && count != before {
			err = errors.New("the operator wrote during the comparison")
		}
		if moved || count != changes {
			changes, since = count, time.Now()
		}
		switch {
		case violated:
			return nil, errors.New("a rule was broken")
		case err == nil:
			return cluster, nil
		case changes > maxChanges:
			return nil, fmt.Errorf("the operator keeps writing: %w", err)
		case time.Since(since) > stuckAfter:
			return nil, fmt.Errorf("the operator is stuck: %w", err)
		}
	}
}

func (r *run) progress() (changes int, violated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.changes), r.violations != nil
}

// awaitLull also replaces a process that has crashed.
func (r *run) awaitLull(ctx context.Context, longer time.Duration) error {
	ticker := time.NewTicker(25 * time.Millisecond)
	defer ticker.Stop()
	changes, _ := r.progress()
	requests, lastChange, lastRequest := r.requests.Load(), time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if r.process.Load().crashed.Load() {
			if err := r.replaceProcess(ctx); err != nil {
				return err
			}
			lastChange, lastRequest = time.Now(), time.Now()
		}
		count, violated := r.progress()
		if count != changes {
			changes, lastChange, longer = count, time.Now(), 0
		}
		if count := r.requests.Load(); count != requests {
			requests, lastRequest = count, time.Now()
		}
		if violated || changes > maxChanges || time.Since(lastRequest) > lull+longer || time.Since(lastChange) > patience+longer {
			return nil
		}
	}
}

// moveOn returns no error only if the cluster looks settled.
func (r *run) moveOn(ctx context.Context, dice *rand.Rand) (moved bool, _ error) {
	r.looking.Lock()
	defer r.looking.Unlock()
	w, err := r.judge(ctx)
	if err != nil {
		return false, err
	}
	if waiting := slices.DeleteFunc(slices.Clone(r.slow), func(key workloadKey) bool { return !w.workloads[key].observed || w.workloads[key].ready }); len(waiting) > 0 {
		key := waiting[dice.IntN(len(waiting))]
		r.note("one more of %s rolls out", key.name)
		// Hold takes back a step that could not be shown, because the API server was down.
		return true, errors.Join(fmt.Errorf("%s is rolling out", key.name), r.rolloutOf(key).Step(ctx), r.rolloutOf(key).Hold(ctx))
	}
	// A failure that is never cleared would turn into Degraded.
	if failures := r.process.Load().StatusManager().Failures(); len(failures) > 0 {
		return false, fmt.Errorf("%s fails: %w", failures[0].Source, failures[0].Err)
	}
	r.cluster.Clock.Step(5 * time.Second) // for writes and retries that were put off
	if !w.isSettledAt(r.version) {
		return false, fmt.Errorf("the version is %q, and the conditions are %v", w.version, w.conditions)
	}
	return false, nil
}

func (r *run) compare(ctx context.Context, reference *outcome) (snapshot, error) {
	if reference == nil {
		if err := r.audit(ctx); err != nil {
			return nil, err
		}
	}
	cluster := snapshot{}
	for _, camera := range r.cameras {
		if err := camera.addTo(ctx, cluster); err != nil {
			return nil, err
		}
	}
	var problems []string
	if reference != nil {
		problems = reference.cluster.differences(cluster)
	}
	for key, object := range cluster {
		if metadata, _ := object["metadata"].(map[string]any); metadata["deletionTimestamp"] != nil || key.name == copier {
			problems = append(problems, key.String()+" has yet to go")
		}
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("the cluster is not as after an undisturbed run:\n%.6000s", strings.Join(problems, "\n"))
	}
	return cluster, nil
}

// audit asks whether a new operator, which has no cache that could lag, would write anything.
func (r *run) audit(ctx context.Context) error {
	var connections []*envtest.Connection
	for _, cluster := range r.clusters() {
		connection := cluster.Connect()
		connection.Inject(envtest.Fault{Match: envtest.Request.IsWrite, Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		connections = append(connections, connection)
	}
	auditor, err := r.newOperator(func(c *envtest.Connection) *rest.Config { return c.Config }, connections, logr.Discard())
	if err != nil {
		return err
	}
	_, _ = auditor.Reconcile(ctx, reconcile.Request{}) // it is refused the copier
	for _, connection := range connections {
		if writes := slices.DeleteFunc(connection.Writes(), func(write envtest.Request) bool { return write.Name == copier }); len(writes) > 0 {
			return fmt.Errorf("a new operator would write: %v", writes)
		}
	}
	return nil
}
