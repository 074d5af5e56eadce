package campaign

import (
	"context"
	"errors"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"example.com/envtest"
	"example.com/internal/invalid"
)

// Scenario is an operator, what happens to it, and what must hold.
type Scenario struct {
	// Operator is one life of the operator, and returns when ctx ends. It must make everything anew,
	// as a process would: a manager too, with SkipNameValidation and no leader election. Required.
	Operator func(ctx context.Context, config *rest.Config) error
	// Steps build on each other. [Run] needs at least one.
	Steps []Step
	// Invariants are checked after each write that changed something, before the operator
	// sees the response, and with a zero request whenever it has gone quiet.
	Invariants []func(ctx context.Context, after envtest.Request) error
	// Rules are all that the operator may do in its first cluster. Nil: it is an administrator.
	Rules []rbacv1.PolicyRule

	// Ignore picks writes that count for nothing. Events and Leases never count. Nil: no others.
	Ignore func(envtest.Request) bool
	// Normalize removes from an object what may differ between two plays, beyond
	// what [State] leaves out, and tells whether to compare it at all. Nil: nothing more.
	Normalize func(*unstructured.Unstructured) (compare bool)
	// Timeout is how long nothing may change before an unfinished step counts as stuck. Zero: 30 seconds.
	Timeout time.Duration
	// Logf is told of each change and fault. Nil: only a failure shows them.
	Logf func(format string, values ...any)

	// Seed decides the play of [Run] that mixes faults.
	Seed uint64
	// Exhaustive makes [Run] try every fault alone as well, which takes three plays for each change.
	Exhaustive bool
	// AllowIdleWrites lets a settled operator make writes that change nothing, which [Run] otherwise reports.
	AllowIdleWrites bool
}

// Step is one change, which is followed until the cluster has settled.
type Step struct {
	Name string
	// Restart replaces the operator first, as an upgrade does.
	Restart bool
	// Do is what a user does. It is repeated until it succeeds. Nil: nothing.
	Do func(context.Context) error
	// Settled is asked whenever the operator has gone quiet, and says what is still wanting, if anything.
	// It may move a rollout on, and then returns an error that wraps [ErrMoved]. Required.
	Settled func(context.Context) error
}

// ErrMoved tells a [Player] that the step is not stuck, though the operator has changed nothing.
var ErrMoved = errors.New("the test has moved the cluster on")

// ErrInvalidOptions is wrapped by the error for a [Scenario] that cannot be played. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

func (s Scenario) ignores(write envtest.Request) bool {
	return write.Resource == "events" || write.Resource == "leases" || s.Ignore != nil && s.Ignore(write)
}
