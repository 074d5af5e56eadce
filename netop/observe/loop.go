package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
	"example.com/internal/keyed"
	"example.com/internal/kube"
	"example.com/internal/lease"
	"example.com/internal/logging"
	"example.com/internal/redact"
	"example.com/internal/retry"
	"example.com/internal/watchcache"
)

const (
	resync       = time.Minute
	jobLimit     = time.Minute // a job that hangs leaves time to report it
	fieldManager = client.FieldOwner("netop-observe")
	// messageLimit is that of a metav1.Condition.
	messageLimit = 32768
)

// Target is the cluster and the operator object that a [Controller] or a [Syncer] works for.
type Target struct {
	// Config reaches the cluster. Required.
	Config *rest.Config
	// Operator names the embedder's operator object, as a typed or an
	// unstructured object. It needs a status subresource with conditions. Required.
	Operator client.Object
	// AddToScheme adds Go types to those of core/v1, apps/v1 and OpenShift's
	// config and operator groups, which are always known.
	AddToScheme func(*runtime.Scheme) error
	// NoLease is for an embedder that sees to one writer itself. False: each controller
	// and syncer holds a Lease, in the operator object's namespace or else in kube-system.
	NoLease bool
	// Clock is the wall clock when nil.
	Clock clock.Clock
	// Logger is that of the context when zero.
	Logger logr.Logger
}

// loop runs a job for the operator object, and reports the outcome in one of its conditions.
type loop struct {
	condition  string
	job        func(ctx context.Context, cluster kube.Cluster, operator *unstructured.Unstructured) error
	connection *kube.Connection
	kind       schema.GroupVersionKind
	key        client.ObjectKey
	clock      clock.Clock
	logger     logr.Logger
	// The loop runs while it leads in all of these. They are entered in order, so that two processes cannot each hold one.
	elections []*election

	running atomic.Bool
	queue   atomic.Pointer[keyed.Loop]
}

func (l *loop) connect(target Target) (err error) {
	if target.Config == nil || target.Operator == nil || target.Operator.GetName() == "" {
		return errors.New("Target.Config, and Target.Operator with its name, are required")
	}
	if l.connection, err = kube.Connect(target.Config); err != nil {
		return fmt.Errorf("Target.Config: %w", err)
	}
	if target.AddToScheme != nil {
		if err := target.AddToScheme(l.connection.Scheme()); err != nil {
			return fmt.Errorf("Target.AddToScheme: %w", err)
		}
	}
	if l.kind, err = l.connection.GroupVersionKindFor(target.Operator); err != nil {
		return fmt.Errorf("Target.Operator is of no known kind; set Target.AddToScheme: %w", err)
	}
	l.key, l.clock, l.logger = client.ObjectKeyFromObject(target.Operator), target.Clock, target.Logger
	if l.clock == nil {
		l.clock = clock.RealClock{}
	}
	if target.NoLease {
		return nil
	}
	own := &election{terms: make(chan term), key: lease.KeyFor(l.key.Namespace, "observe", l.kind.GroupKind().String(), l.key.Name, l.name())}
	l.elections = append(l.elections, own)
	own.connection, err = kube.Connect(target.Config)
	return err
}

func (l *loop) name() string {
	return strings.TrimSuffix(l.condition, "Degraded")
}

func (l *loop) start(ctx context.Context) error {
	if !l.running.CompareAndSwap(false, true) {
		return errors.New("observe: it is running already")
	}
	defer l.running.Store(false)
	defer l.connection.Disconnect()
	ctx = logging.Into(ctx, l.logger, "controller", l.name())
	l.compete(ctx, l.elections)
	return nil
}

func (l *loop) compete(ctx context.Context, elections []*election) {
	if len(elections) == 0 {
		l.lead(ctx)
		return
	}
	elections[0].run(ctx, func(ctx context.Context) { l.compete(ctx, elections[1:]) })
}

func (l *loop) lead(ctx context.Context) {
	cache := watchcache.New(ctx, l.connection, watchcache.Options{})
	defer cache.Close()
	queue, cached := keyed.New(l.connection, l.clock), cache.Client(l.wake)
	defer cached.Close()
	l.queue.Store(queue)
	queue.Run(ctx, func() []client.ObjectKey { return []client.ObjectKey{l.key} }, func(ctx context.Context, _ client.ObjectKey) (time.Time, error) {
		again := l.clock.Now().Add(resync)
		err := l.run(ctx, kube.Cluster{Client: cached, Live: l.connection})
		cached.EndRound(err == nil)
		return again, err
	})
}

func (l *loop) wake() {
	if queue := l.queue.Load(); queue != nil {
		queue.Add(l.key)
	}
}

func (l *loop) run(ctx context.Context, cluster kube.Cluster) error {
	operator := kube.Unstructured(l.kind, l.key.Namespace, l.key.Name)
	if err := cluster.Get(ctx, l.key, operator, watchcache.SpecChanges()); err != nil {
		return fmt.Errorf("reading %s %s: %w", l.kind.Kind, kube.Key(l.key.Namespace, l.key.Name), err)
	}
	err := guard.Call(ctx, func() error {
		return kube.Within(ctx, jobLimit, func(ctx context.Context) error { return l.job(ctx, cluster, operator) })
	})
	if retry.IsPassingConflict(ctx, err) || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, l.report(ctx, cluster, operator, err))
}

// report keeps the other conditions as they are, whatever their schema.
func (l *loop) report(ctx context.Context, c client.Client, operator *unstructured.Unstructured, failure error) error {
	status, reason, message := "False", "AsExpected", ""
	if failure != nil {
		status, reason, message = "True", "Error", redact.Message(failure.Error(), messageLimit)
	}
	before := operator.DeepCopy()
	conditions, _, _ := unstructured.NestedSlice(operator.Object, "status", "conditions")
	var ours map[string]any
	if !slices.ContainsFunc(conditions, func(condition any) bool {
		ours, _ = condition.(map[string]any)
		return ours["type"] == l.condition
	}) {
		ours = map[string]any{"type": l.condition}
		conditions = append(conditions, ours)
	}
	if said, _ := ours["message"].(string); ours["status"] == status && said == message {
		return nil
	}
	if ours["status"] != status {
		ours["lastTransitionTime"] = l.clock.Now().UTC().Format(time.RFC3339)
	}
	ours["status"], ours["reason"], ours["message"] = status, reason, message
	setAt(operator.Object, []string{"status", "conditions"}, conditions)
	if err := c.Status().Patch(ctx, operator, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), fieldManager); err != nil {
		return fmt.Errorf("writing the condition %s: %w", l.condition, err)
	}
	return nil
}
