package netop

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/pass"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Render returns the objects of the built-in operands, and then those of extra.
// It needs no cluster. The spec is validated and defaulted first, so it may be
// as short as an administrator's; if it is refused, the error is a [*config.Error].
func Render(in render.Input, extra ...render.Component) (render.Output, error) {
	return RenderWith(nil, in, extra...)
}

// RenderWith is [Render] for an operator whose [Options.Plugin] is own.
func RenderWith(own *plugin.Plugin, in render.Input, extra ...render.Component) (render.Output, error) {
	if err := checkPlugin(own); err != nil {
		return render.Output{}, err
	}
	resolved, err := config.Resolve(config.Input{Spec: &in.Spec, Environment: config.Environment{
		Platform: in.Cluster.Platform.Type, Hosted: in.Hosted != nil, FeatureGates: in.Cluster.FeatureGates, HostMTU: cmp.Or(in.Cluster.HostMTU, 1500),
		Plugin: rulesOf(own),
	}})
	if err != nil {
		return render.Output{}, err
	}
	in.Spec = *resolved.Spec
	return pass.Render(in, own, append(operand.All(), extra...))
}

// Apply applies objects to a standalone cluster under the operator's field
// manager, and returns an outcome for each. An object that has not changed
// since an earlier call is not sent again. It prunes nothing, and does not
// check that the change is safe: an [Operator] does. c must not cache. For
// another field manager, or several clusters, use package apply.
func Apply(ctx context.Context, c client.Client, objects []*unstructured.Unstructured) ([]apply.Change, error) {
	applier, err := apply.New(c, pass.ApplyOptions())
	if err != nil {
		return nil, err
	}
	return applier.Apply(ctx, objects)
}
