package campaign

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/envtest"
)

// disturbance is something that goes wrong for the length of a step.
type disturbance struct {
	name string
	// begin is told how many changes any run of the step must make. What it starts ends with ctx.
	begin func(ctx context.Context, d *trouble, changes int)
}

// trouble is one disturbance at work.
type trouble struct {
	*run

	dice *rand.Rand
	// seed decides the order in which slow rollouts move.
	seed uint64
	// afterChange is called with the number of the change, and must not block.
	afterChange func(n int)
	// atLull is called before any rollout moves, and says whether it did something.
	atLull     func(context.Context) (bool, error)
	background sync.WaitGroup
}

// seeded are the disturbances that go differently with each seed.
func seeded() []disturbance {
	return []disturbance{
		{"one crash", func(_ context.Context, d *trouble, changes int) {
			at := 1 + d.dice.IntN(changes)
			d.crashWhen(func(n int) bool { return n == at })
		}},
		{"failing requests", failRequests},
		{"cut watches", cutWatches},
		{"lagging watches", delayWatches},
		{"API server restart", restartAPIServer},
		{"no back end", loseBackEnd},
	}
}

func crashAfterEveryChange() disturbance {
	return disturbance{"a crash after every change", func(_ context.Context, d *trouble, _ int) { d.crashWhen(func(int) bool { return true }) }}
}

func (d *trouble) crashWhen(due func(n int) bool) {
	d.oneByOne.Store(true) // or other writes would be on their way by then
	d.afterChange = func(n int) {
		if due(n) && !d.process.Load().crashed.Swap(true) {
			d.blows.Add(1)
		}
	}
}

func failRequests(ctx context.Context, d *trouble, _ int) {
	for _, connection := range d.connections {
		lift := connection.Inject(envtest.Fault{Rate: 0.2, Seed: d.dice.Uint64(), Effects: []envtest.Effect{
			{Status: http.StatusConflict},
			{Status: http.StatusTooManyRequests},
			{Status: http.StatusInternalServerError},
			{Status: http.StatusGatewayTimeout, Delay: 100 * time.Millisecond},
			{Status: http.StatusGatewayTimeout, Landed: true},
			{Drop: true},
			{Drop: true, Landed: true},
		}})
		d.background.Go(func() {
			<-ctx.Done()
			lift()
			for _, request := range connection.Requests() {
				if request.Status == 0 || request.Status >= http.StatusTooManyRequests {
					d.blows.Add(1)
				}
			}
		})
	}
}

// oneIn chooses among watches, differently with each call.
func (d *trouble) oneIn(n uint32) func(envtest.Request) bool {
	salt := d.dice.Uint64()
	return func(watch envtest.Request) bool {
		hash := fnv.New32a()
		fmt.Fprint(hash, salt, watch)
		return hash.Sum32()>>16%n == 0
	}
}

func cutWatches(ctx context.Context, d *trouble, _ int) {
	cut := func(context.Context) {
		chosen := d.oneIn(4)
		for _, connection := range d.connections {
			connection.CutWatches(func(watch envtest.Request) bool { return chosen(watch) && d.blows.Add(1) > 0 })
		}
	}
	d.background.Go(func() { wait.UntilWithContext(ctx, cut, 700*time.Millisecond) })
}

// delayWatches keeps half of the caches stale at any time, some for longer than the operator will wait for them.
func delayWatches(ctx context.Context, d *trouble, _ int) {
	hold := func() (releases []func()) {
		chosen := d.oneIn(2)
		for _, connection := range d.connections {
			releases = append(releases, connection.HoldWatches(chosen))
		}
		d.blows.Add(1)
		return releases
	}
	releases := hold()
	d.background.Go(func() {
		for len(releases) > 0 {
			old := releases
			select {
			case <-time.After(time.Duration(100+d.dice.IntN(1400)) * time.Millisecond):
				releases = hold()
			case <-ctx.Done():
				releases = nil
			}
			for _, release := range old {
				release()
			}
		}
	})
}

func restartAPIServer(ctx context.Context, d *trouble, changes int) {
	at, victim := 1+d.dice.IntN(changes), d.cluster
	if d.management != nil && d.dice.IntN(2) == 0 {
		victim = d.management.Cluster
	}
	d.afterChange = func(n int) {
		if n == at {
			victim.StopAPIServer()
			d.blows.Add(1)
			d.background.Go(func() { d.violate(victim.RestartAPIServer(context.WithoutCancel(ctx))) })
		}
	}
}
