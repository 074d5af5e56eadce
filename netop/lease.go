package netop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

// waitingLimit bounds each request that an operator makes on its way to the Lease.
const waitingLimit = 10 * time.Second

// Lease gives a cluster one writer. The zero value is upstream's Lease, so it
// also keeps netop and upstream apart. It follows the wall clock, as its other holders do.
type Lease struct {
	// Disable is for an embedder that sees to one writer itself.
	Disable bool
	// Config reaches the cluster that holds the Lease. Nil: [Options.Config].
	Config *rest.Config
	// Namespace and Name are openshift-network-operator and network-operator-lock when empty.
	Namespace, Name string
	// Identity is the holder's name. Operators that share one do not exclude each
	// other, so a successor need not wait. Empty: the host's name and a UUID.
	Identity string
	// The holder renews every RetryPeriod, and stops writing after RenewDeadline
	// without success. Others take over after LeaseDuration. Zero: 26, 107 and
	// 137 seconds; if all are zero and there is one API server, 60, 240 and 270.
	RetryPeriod, RenewDeadline, LeaseDuration time.Duration
	// OnRole is told each new role of a started operator, and unless that is
	// [RoleLeader] the cause. It must not block. Nil: nobody is told.
	OnRole func(role Role, cause error)
}

// Role is how a started operator stands to its [Lease].
type Role string

// The roles.
const (
	// RoleLeader runs the controllers. It has the Lease, or needs none.
	RoleLeader Role = "Leader"
	// RoleStandby waits for another holder, and writes nothing.
	RoleStandby Role = "Standby"
	// RoleCutOff cannot get at the Lease. It only reports that as an outage, on the HostedControlPlane too.
	RoleCutOff Role = "CutOff"
)

// ErrLeaseHeld is wrapped by the error of a [Operator.Reconcile] that did nothing because another operator has the cluster.
var ErrLeaseHeld = lease.ErrTaken

func (l *Lease) timing() lease.Timing {
	return lease.Timing{Duration: l.LeaseDuration, RenewDeadline: l.RenewDeadline, Retry: l.RetryPeriod}
}

func (l *Lease) complete() error {
	l.Namespace, l.Name = cmp.Or(l.Namespace, names.OperatorNamespace), cmp.Or(l.Name, "network-operator-lock")
	l.Identity = cmp.Or(l.Identity, lease.NewIdentity())
	var problems invalid.Problems
	problems.Valid("Options.Lease.Namespace", l.Namespace, validation.IsDNS1123Label)
	problems.Valid("Options.Lease.Name", l.Name, validation.IsDNS1123Subdomain)
	err := l.timing().OrOpenShift(false).Check()
	problems.Require(err == nil, "Options.Lease %w", err)
	return errors.Join(problems...)
}

func (o *Operator) newElector() *lease.Elector {
	options := o.options.Lease
	return &lease.Elector{
		Client: o.leaseHome, Key: client.ObjectKey{Namespace: options.Namespace, Name: options.Name},
		Identity: options.Identity, Timing: options.timing().OrOpenShift(false), Clock: clock.RealClock{},
	}
}

// compete leads whenever it has the Lease, until ctx ends.
func (o *Operator) compete(ctx context.Context) {
	defer o.role.Store(nil)
	if o.options.Lease.Disable {
		o.lead(ctx)
		return
	}
	wait := func(ctx context.Context, cause error) {
		if errors.Is(cause, lease.ErrTaken) {
			o.setRole(RoleStandby, cause)
		} else {
			o.setRole(RoleCutOff, cause)
		}
		o.reportWithoutLease(ctx, cause)
	}
	elector := o.newElector()
	elector.OnWait = wait
	if timing := o.options.Lease.timing(); timing == (lease.Timing{}) {
		single, err := o.hasSingleAPIServer(ctx)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil { // an attempt at the Lease would take far longer to fail
			wait(ctx, err)
		}
		elector.Timing = timing.OrOpenShift(single)
	}
	for ctx.Err() == nil {
		if err := elector.Run(ctx, o.lead); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "stopped writing to the cluster")
			wait(ctx, err)
		}
	}
}

func (o *Operator) hasSingleAPIServer(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, waitingLimit)
	defer cancel()
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, o.leaseHome, "", marks.Singleton)
	return infrastructure != nil && infrastructure.Status.ControlPlaneTopology == configv1.SingleReplicaTopologyMode, err
}

func (o *Operator) setRole(role Role, cause error) {
	if old := o.role.Swap(&role); (old == nil || *old != role) && o.options.Lease.OnRole != nil {
		o.options.Lease.OnRole(role, cause)
	}
}

// checkLease lets a pass without the Lease go ahead only while nobody else has it. It needs o.mu.
func (o *Operator) checkLease(ctx context.Context) error {
	if o.options.Lease.Disable {
		return nil
	}
	err := kube.Within(ctx, waitingLimit, o.onlooker.CheckFree) // a guest that hangs must leave time to say so
	if err != nil {
		o.reportWithoutLease(ctx, err)
	}
	return err
}

// reportWithoutLease keeps the status from showing health that the operator no
// longer sees. The HostedControlPlane is told, unless that is another holder's to do.
func (o *Operator) reportWithoutLease(ctx context.Context, cause error) {
	if ctx.Err() != nil {
		return // being stopped is no failure
	}
	ctx, cancel := context.WithTimeout(ctx, waitingLimit)
	defer cancel()
	// Only the text: a Lease's missing namespace must not pass for missing objects.
	clusters := status.Clusters{Guest: blind(o.guest, errors.New(cause.Error()))}
	if errors.Is(cause, lease.ErrTaken) {
		clusters.Management = blind(o.guest, apierrors.NewNotFound(schema.GroupResource{}, ""))
	} else if o.management != nil {
		if paused, _ := o.isPausedNow(ctx); paused {
			return // its API server may well have been scaled down
		}
		clusters.Management = o.management.connection
	}
	_, err := o.status.Sync(ctx, clusters)
	logr.FromContextOrDiscard(ctx).V(4).Info("published the status without the Lease", "outcome", err)
}

// blind answers each read with an error, and changes nothing.
func blind(c client.WithWatch, err error) client.Client {
	return client.NewDryRunClient(interceptor.NewClient(c, interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return err
		},
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err },
	}))
}
