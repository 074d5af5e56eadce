package campaign

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/envtest"
)

// Disturbance is something that goes wrong for the length of a step. The zero value is nothing.
type Disturbance struct {
	name string
	// begin is told how many changes any play of the step must make. What it starts ends with ctx.
	begin func(ctx context.Context, d *trouble, changes int)
}

// String is such as "cut watches".
func (d Disturbance) String() string { return cmp.Or(d.name, "no disturbance") }

// trouble is one disturbance at work.
type trouble struct {
	*Player

	dice *rand.Rand
	// oneByOne makes each write wait for the one before it.
	oneByOne bool
	// aroundWrite makes such a write, with send.
	aroundWrite func(send func() (*http.Response, error)) (*http.Response, error)
	// afterChange is called with the number of the change, and must not block.
	afterChange func(n int, write envtest.Request)
	// atLull is called before the step is asked, and says whether it did something.
	atLull     func(context.Context) (bool, error)
	background sync.WaitGroup
	blows      atomic.Int64
}

// Seeded returns the disturbances that go differently with each seed:
//
//   - "one crash" comes after one of the changes.
//   - "failing requests" gives 20% of them 409, 429, 500, 504 or a broken connection. Two in seven of those land first.
//   - "cut watches" breaks a quarter of the watches every 0.7 s.
//   - "lagging watches" holds half of them back at any time, in spells of 0.1 to 1.5 s.
//   - "API server restart" kills it after one of the changes, and starts it again.
//   - "no back end" puts the operator behind a TCP proxy, which after one of the changes closes every connection for 12 s.
func Seeded() []Disturbance {
	return []Disturbance{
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

// CrashAfterEveryChange lets writes go one at a time, and replaces the operator after each that changes something.
// Once the API server has shown that a repeated apply changes nothing, a read stands in for it while the object stays the same.
func CrashAfterEveryChange() Disturbance {
	return Disturbance{"a crash after every change", func(_ context.Context, d *trouble, _ int) { d.crashWhen(func(int) bool { return true }) }}
}

// AtLulls is a disturbance of the test's own. Whenever the operator has gone quiet, strike may do some harm and say so.
func AtLulls(name string, strike func(context.Context, *rand.Rand) (struck bool, _ error)) Disturbance {
	return Disturbance{name, func(_ context.Context, d *trouble, _ int) {
		d.oneByOne = true
		d.atLull = func(ctx context.Context) (bool, error) {
			struck, err := strike(ctx, d.dice)
			if struck {
				d.blows.Add(1)
			}
			return struck, err
		}
	}}
}

func (d *trouble) crashWhen(due func(n int) bool) {
	d.oneByOne = true // or other writes would be on their way by then
	d.afterChange = func(n int, _ envtest.Request) {
		if due(n) && !d.process.Load().crashed.Swap(true) {
			d.blows.Add(1)
		}
	}
}

func failRequests(ctx context.Context, d *trouble, _ int) {
	for _, s := range d.sites {
		lift := s.connection.Inject(envtest.Fault{Rate: 0.2, Seed: d.dice.Uint64(), Effects: []envtest.Effect{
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
			for _, request := range s.connection.Requests() {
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
		for _, s := range d.sites {
			s.connection.CutWatches(func(watch envtest.Request) bool { return chosen(watch) && d.blows.Add(1) > 0 })
		}
	}
	d.background.Go(func() { wait.UntilWithContext(ctx, cut, 700*time.Millisecond) })
}

// delayWatches keeps half of the caches stale at any time, some for longer than the operator will wait for them.
func delayWatches(ctx context.Context, d *trouble, _ int) {
	hold := func() (releases []func()) {
		chosen := d.oneIn(2)
		for _, s := range d.sites {
			releases = append(releases, s.connection.HoldWatches(chosen))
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
	at, victim := 1+d.dice.IntN(changes), d.sites[d.dice.IntN(len(d.sites))]
	d.afterChange = func(n int, _ envtest.Request) {
		if n == at {
			d.outages.Add(1)
			victim.StopAPIServer()
			d.blows.Add(1)
			d.background.Go(func() {
				defer d.outages.Add(1)
				d.Fail(victim.RestartAPIServer(context.WithoutCancel(ctx)))
			})
		}
	}
}
