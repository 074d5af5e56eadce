package control

import (
	"context"
	"time"

	"example.com/netop/internal/fight"
	"example.com/netop/status"
)

// Yielding has a controller space out the repairs that another writer undoes,
// and report that writer under a source of its own.
func Yielding(controller Controller, manager *status.Manager) Controller {
	newSync := controller.New
	controller.New = func(env *Env) Sync {
		guest, yielding := fight.NewClient(env.Guest.Client, env.Guest.Live, env.Clock), *env
		yielding.Guest.Client = guest
		sync := newSync(&yielding)
		return func(ctx context.Context) (time.Duration, error) {
			again, err := sync(ctx)
			retry, fights := guest.Fights()
			manager.Report(status.Source("Repairs/"+controller.Name), Fault(fight.Reason, fights))
			return Sooner(again, retry), err
		}
	}
	return controller
}
