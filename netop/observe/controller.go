package observe

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/internal/redact"
)

// ErrInvalidOptions is wrapped by the errors of [New], [NewSyncer] and [CloudProvider]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure a [Controller].
type Options struct {
	Target

	// Observers run in order. Where two disagree, the first wins and that is an error.
	Observers []Observer
	// Path is the part of spec.observedConfig that the observers read and write. Empty: all of it.
	Path []string
	// ConditionPrefix goes before ConfigObservationDegraded, to tell the controllers of one object apart.
	ConditionPrefix string
	// Sync takes the observers' rules, and is usually a [*Syncer]. Nil: every rule is refused.
	Sync Rules
	// Events is usually from the manager's GetEventRecorder. Nil: events are only logged.
	Events events.EventRecorder
}

// Controller keeps spec.observedConfig of an operator object equal to what its observers return.
type Controller struct {
	loop    loop
	options Options
}

// New checks the options. It makes no request.
func New(options Options) (_ *Controller, err error) {
	defer invalid.Options("observe", &err)
	if n := slices.IndexFunc(options.Observers, func(o Observer) bool { return o == nil }); n >= 0 {
		return nil, fmt.Errorf("Options.Observers[%d] is nil", n)
	}
	if options.Sync == nil {
		options.Sync = noRules{}
	}
	options.Observers = slices.Clone(options.Observers)
	options.Path = slices.Concat([]string{"spec", "observedConfig"}, options.Path)
	c := &Controller{options: options}
	c.loop.condition, c.loop.job = options.ConditionPrefix+"ConfigObservationDegraded", c.observe
	if syncer, ok := options.Sync.(*Syncer); ok && syncer != nil {
		c.loop.elections = slices.Clone(syncer.loop.elections)
	}
	if err := c.loop.connect(options.Target); err != nil {
		return nil, err
	}
	return c, nil
}

// Start runs the observers whenever something that they read changes, after a failure, and every
// minute, while it has its Lease and that of its [Syncer], until ctx ends. It fails only if it is running already.
func (c *Controller) Start(ctx context.Context) error { return c.loop.start(ctx) }

func (c *Controller) observe(ctx context.Context, cluster kube.Cluster, operator *unstructured.Unstructured) error {
	in := Inputs{Reader: cluster.Client, Sync: c.options.Sync, Event: func(eventType, reason, message string) {
		message = redact.Text(message)
		logr.FromContextOrDiscard(ctx).Info(message, "reason", reason)
		if c.options.Events != nil {
			c.options.Events.Eventf(operator, nil, eventType, reason, "Observe", "%.1000s", message)
		}
	}}
	existing, observed := objectAt(operator.Object, c.options.Path), Config{}
	var errs []error
	for n, observer := range c.options.Observers {
		fragment, err := observer(ctx, in, runtime.DeepCopyJSON(existing))
		errs = append(errs, err)
		if fragment, err = decoded(fragment); err != nil { // going on would remove its keys
			return fmt.Errorf("observer %d returned something that is not JSON: %w", n, err)
		}
		for _, path := range merge(observed, fragment, nil) {
			errs = append(errs, fmt.Errorf("observer %d disagrees with an earlier one about %s", n, path))
		}
	}
	if errors.Join(errs...) != nil { // a key may be missing only because its observer failed
		merge(observed, existing, nil)
	}
	if reflect.DeepEqual(existing, observed) {
		return errors.Join(errs...)
	}

	updated := operator.DeepCopy()
	setAt(updated.Object, c.options.Path, observed)
	if err := cluster.Update(ctx, updated, fieldManager); err != nil {
		err = fmt.Errorf("writing spec.observedConfig: %w", err)
		if !apierrors.IsConflict(err) {
			in.Event(corev1.EventTypeWarning, "ObservedConfigWriteError", err.Error())
		}
		return err
	}
	*operator = *updated
	in.Event(corev1.EventTypeNormal, "ObservedConfigChanged", describeChange(existing, observed))
	return errors.Join(errs...)
}

type noRules struct{}

func (noRules) SyncConfigMap(Rule) error     { return errors.New("observe: Options.Sync is not set") }
func (r noRules) SyncSecret(rule Rule) error { return r.SyncConfigMap(rule) }
