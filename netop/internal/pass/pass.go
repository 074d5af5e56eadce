// Package pass is the main pass: from the two Network objects to a running network.
package pass

import (
	"context"
	"errors"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/facts"
	"example.com/netop/internal/metrics"
	"example.com/netop/plugin"
	"example.com/netop/render"
	"example.com/netop/status"
)

// Name is the controller's.
const Name = "network"

// Options are what a pass needs besides a [control.Env].
type Options struct {
	Facts      facts.Options
	Components []render.Component
	Plugin     *plugin.Plugin
	Adjust     func(*unstructured.Unstructured) error
	Resync     time.Duration
	Status     *status.Manager
	Metrics    *metrics.Metrics
}

// Controller returns the main pass.
func Controller(options Options) control.Controller {
	return control.Controller{
		Name: Name, Source: status.SourceMainPass, Reason: "BootstrapError",
		New: func(env *control.Env) control.Sync { return newReconciler(env, options).sync },
	}
}

// reconciler is what lasts from one pass to the next. None of it is needed for correctness.
type reconciler struct {
	Options

	env      *control.Env
	facts    facts.Reader
	appliers map[string]*apply.Applier // by set
	// proberGone spares four requests a pass.
	proberGone bool
	warned     []config.Problem
	// announced is the last event about what others added to each workload.
	announced map[apply.Ref]string
}

func newReconciler(env *control.Env, options Options) *reconciler {
	return &reconciler{Options: options, env: env, facts: facts.Reader{Env: env, Options: options.Facts}, appliers: map[string]*apply.Applier{}}
}

// pass is the state of one pass. Each step fills in its part.
type pass struct {
	*reconciler

	operator    *operv1.Network
	cluster     *configv1.Network // nil if there is none
	environment config.Environment
	spec        *operv1.NetworkSpec // merged, but not defaulted
	record      record

	input       render.Input
	output      render.Output
	applier     *apply.Applier
	inventory   struct{ stored, wanted []apply.Ref }
	conversions []*conversion
	fights      []error

	// stopped ends a pass early, without a failure.
	stopped *status.Pass
	again   time.Duration
}

func (r *reconciler) sync(ctx context.Context) (time.Duration, error) {
	started := time.Now()
	p := &pass{reconciler: r, again: r.Resync}
	err := p.run(ctx,
		p.observe,       // the two Network objects, and the record of what was applied
		p.mendRecord,    // if it was lost or edited
		p.validate,      // is the spec valid?
		p.findMTU,       // by a probe, if need be
		p.resolve,       // fill in defaults; is the change safe?
		p.checkSwitch,   // may the plugin change yet?
		p.gather,        // every other fact
		p.writeDefaults, // back to the spec
		p.render,        // pure: input to objects
		p.list,          // what is wanted, and what was
		p.remember,      // the record and the inventory, before anything else
		p.survey,        // what a plugin migration has to convert
		p.apply,         // only what differs
		p.reclaim,       // leftovers that were stripped of their marks
		p.prune,         // only once everything else landed
		p.publish,       // the status of Network.config
		p.requireCA,     // hosted: without it, a webhook was held back
		p.reportFights,  // over objects whose repairs another writer undoes
	)
	// Whatever else failed: the new plugin may be running, and must not do so without the users' rules.
	err = errors.Join(err, p.convert(ctx))
	if waiting, ok := errors.AsType[*control.Waiting](err); ok {
		p.stopped = &status.Pass{Waiting: waiting.Error()}
	}
	if p.stopped != nil {
		r.Status.SetPass(*p.stopped)
	}
	r.Metrics.Pass(time.Since(started), err)
	return p.again, err
}

func (p *pass) run(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil || p.stopped != nil {
			return err
		}
	}
	return nil
}

func (p *pass) clusters() status.Clusters {
	return status.Clusters{Guest: p.env.Guest.Client, Management: p.env.Management.Client}
}
