package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/internal/guard"
	"example.com/netop"
)

// forecastLimit keeps a cluster that hangs from holding up the forecast of the others.
const forecastLimit = 2 * time.Minute

// Forecast is what would happen to one cluster.
type Forecast struct {
	Cluster string
	// Plan and Err are those of [netop.Operator.Plan]. The plan's Rollouts are what would restart.
	Plan netop.Plan
	Err  error
}

// Forecast tells what this binary would do to each cluster that is set, sorted by
// name. It writes nothing, and needs no Start, so a new binary can run it beside the old.
//
// change may be nil. Otherwise it edits a copy of each cluster's options first,
// to try other options or the release of an upgrade.
func (f *Fleet) Forecast(ctx context.Context, change func(cluster string, options *netop.Options)) []Forecast {
	f.mu.Lock()
	members := maps.Clone(f.members)
	f.mu.Unlock()
	forecasts := make([]Forecast, len(members))
	var planning errgroup.Group
	planning.SetLimit(f.options.MaxPasses)
	for n, name := range slices.Sorted(maps.Keys(members)) {
		forecast, options := &forecasts[n], detach(members[name].options)
		if forecast.Cluster = name; change != nil {
			change(name, &options)
		}
		planning.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, forecastLimit)
			defer cancel()
			forecast.Err = guard.Call(ctx, func() error {
				operator, err := netop.New(options)
				if err == nil {
					forecast.Plan, err = operator.Plan(ctx, netop.Proposal{})
				}
				return err
			})
			return nil
		})
	}
	_ = planning.Wait() // each has its own error
	return forecasts
}
