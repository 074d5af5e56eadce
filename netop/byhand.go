package netop

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/apply"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/snapshot"
	"example.com/netop/render"
)

// ErrProbing is returned by [Operator.Observe] while the nodes' MTU is being probed. Call again later.
var ErrProbing = commit.ErrProbing

// Observe reads the cluster into the input that a pass would render: the facts, what
// runs, and the spec with its defaults. It needs no Start. For a spec that a pass would refuse,
// the error is a [*config.Error].
//
// It writes nothing, unless the spec depends on the nodes' MTU. It then runs the prober, and
// returns [ErrProbing] until that has answered.
func (o *Operator) Observe(ctx context.Context) (render.Input, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.connect()()
	return commit.New(o.liveEnv(), o.passOptions()).Observe(o.withLogger(ctx))
}

// Render is [RenderWith] the operator's options.
func (o *Operator) Render(in render.Input) (render.Output, error) {
	return RenderWith(in, o.options.rendering())
}

// Apply is [Apply] for the operator's cluster, and if that is hosted its management cluster.
// It does nothing while another operator holds the [Lease]: see [ErrLeaseHeld].
func (o *Operator) Apply(ctx context.Context, objects []*unstructured.Unstructured) ([]apply.Change, error) {
	ctx = o.withLogger(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.connect()()
	applier, err := commit.New(o.liveEnv(), o.passOptions()).Applier()
	if err == nil && o.term == nil {
		err = o.checkLease(ctx)
	}
	if err != nil {
		return nil, err
	}
	return applier.Apply(ctx, objects)
}

// patch is the hook of the side controllers. Without an embedder's, it reads nothing.
func (o *Operator) patch(ctx context.Context, env *control.Env, objects ...*unstructured.Unstructured) error {
	if o.options.Patch == nil || len(objects) == 0 {
		return nil
	}
	in, err := (&snapshot.Reader{Env: env, Options: o.passOptions().Snapshot}).ForController(ctx)
	if err != nil {
		return err
	}
	return decide.Patch(&in, objects, o.options.Patch)
}
