package release

import (
	"context"
	"errors"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/lease"
	"example.com/netop/release/internal/deliver"
)

// compete runs a session whenever the operator has the Lease.
func (o *Operator) compete(ctx context.Context) error {
	if o.options.NoLease {
		return o.run(ctx)
	}
	log, reached := logr.FromContextOrDiscard(ctx), false
	host, _ := os.Hostname() // only a hint
	elector := lease.Elector{
		Client: o.live, Key: client.ObjectKey{Namespace: o.options.Namespace, Name: o.options.Name},
		Identity: lease.NewIdentity(host), Timing: lease.Timing{}.OrOpenShift(false), Clock: clock.RealClock{},
		OnWait: func(ctx context.Context, cause error) {
			reached = reached || errors.Is(cause, lease.ErrTaken)
			if !apierrors.IsNotFound(cause) {
				return
			}
			// In an install, the payload that would bring the namespace waits for the Lease.
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.options.Namespace}}
			if err := o.live.Create(ctx, namespace, client.FieldOwner(deliver.FieldManager)); client.IgnoreAlreadyExists(err) != nil {
				log.Error(err, "cannot create the Lease's namespace")
			}
		},
	}
	for {
		var err error
		switch lost := elector.Run(ctx, func(ctx context.Context) { reached, err = true, o.run(ctx) }); {
		case lost != nil:
			log.Error(errors.Join(lost, err), "stopped applying")
		case !reached:
			return stoppedEarly(ctx)
		default:
			return err
		}
	}
}
