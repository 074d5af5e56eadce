package netop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/pass"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Render returns the objects of the built-in operands. It needs no cluster. The
// spec is validated and defaulted first, so it may be as short as an
// administrator's; if it is refused, the error is a [*config.Error]. For a release
// that netop has no operands for, it wraps [ErrUnsupportedRelease].
func Render(in render.Input) (render.Output, error) { return RenderWith(in, RenderOptions{}) }

// RenderOptions are those of an operator's [Options] that change its objects.
type RenderOptions struct {
	AnyRelease bool
	Components []render.Component
	Plugin     *plugin.Plugin
	Adjust     func(*unstructured.Unstructured) error
}

// RenderWith is [Render] for an operator that has these options.
func RenderWith(in render.Input, options RenderOptions) (render.Output, error) {
	err := errors.Join(options.check(), checkRelease(in.Release, options.AnyRelease))
	if in.Hosted != nil && in.Hosted.Settings.TokenAudience == "" {
		err = errors.Join(err, errors.New("Input.Hosted.Settings."+audienceRequired))
	}
	if err != nil {
		invalid.Options("netop", &err)
		return render.Output{}, err
	}
	resolved, err := config.Resolve(config.Input{Spec: &in.Spec, Environment: config.Environment{
		Platform: in.Cluster.Platform.Type, Hosted: in.Hosted != nil, FeatureGates: in.Cluster.FeatureGates, HostMTU: cmp.Or(in.Cluster.HostMTU, 1500),
		Plugin: rulesOf(options.Plugin),
	}})
	if err != nil {
		return render.Output{}, err
	}
	in.Spec = *resolved.Spec
	out, err := pass.Render(in, options.Plugin, append(operand.All(), options.Components...))
	if err == nil {
		err = pass.Adjust(out.Objects, options.Adjust)
	}
	if err != nil {
		return render.Output{}, err
	}
	return out, nil
}

func (o RenderOptions) check() error {
	errs := []error{checkPlugin(o.Plugin)}
	for n, component := range o.Components {
		if component.Render == nil {
			errs = append(errs, fmt.Errorf("Options.Components[%d].Render is required", n))
		}
	}
	return errors.Join(errs...)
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
