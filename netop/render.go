package netop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/invalid"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/decide"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// Render returns the objects of the built-in operands. It needs no cluster. The
// spec is validated and defaulted first, so it may be as short as an
// administrator's; if it is refused, or is an unsafe change from in.Live.Applied, the error is a
// [*config.Error]. For a release that netop has no operands for, it wraps [ErrUnsupportedRelease].
func Render(in render.Input) (render.Output, error) { return RenderWith(in, RenderOptions{}) }

// RenderOptions are those of an operator's [Options] that change its objects.
type RenderOptions struct {
	AnyRelease bool
	Components []render.Component
	Plugin     *plugin.Plugin
	Patch      render.Patch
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
	d, err := decide.Decide(decide.Snapshot{
		Options: options.decide(), Input: in, HostMTU: in.Cluster.HostMTU,
		Proposal: &decide.Proposal{Operator: &in.Spec}, Record: decide.Record{Spec: in.Live.Applied},
	})
	return d.Output, err
}

// Validate judges a configuration, or a change to one, as an operator would. It needs no cluster. Unlike
// [config.Resolve] it warns of what the operator would ignore, and takes a host MTU that is needed
// and unknown to be 1500, which it reports. A refusal is a [*config.Error].
func Validate(in config.Input) (result config.Result, assumedMTU bool, err error) {
	env := in.Environment
	s := decide.Snapshot{Proposal: &decide.Proposal{Operator: in.Spec, Cluster: in.Cluster}, Record: decide.Record{Spec: in.Previous}, HostMTU: env.HostMTU}
	s.Input.Cluster = render.Cluster{Platform: configv1.PlatformStatus{Type: env.Platform}, FeatureGates: env.FeatureGates}
	s.Record.Notes.DefaultMasquerade = env.DefaultMasquerade
	if env.Hosted {
		s.Input.Hosted = &render.Hosted{}
	}
	if env.Plugin != nil {
		s.Plugin = &plugin.Plugin{Rules: *env.Plugin}
	}
	verdict, err := s.Judge()
	return verdict.Result, verdict.AssumedMTU, err
}

func (o RenderOptions) decide() decide.Options {
	options := decide.Options{Plugin: o.Plugin, Components: o.Components, Patch: o.Patch}
	if o.Adjust != nil {
		options.Patch = func(in *render.Input, object *unstructured.Unstructured) error {
			if err := o.Adjust(object); err != nil || o.Patch == nil {
				return err
			}
			return o.Patch(in, object)
		}
	}
	return options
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

func checkPlugin(own *plugin.Plugin) error {
	switch {
	case own == nil:
	case own.Rules.Type == "" || own.Render == nil:
		return errors.New("Plugin.Rules.Type and Plugin.Render are required")
	case strings.EqualFold(string(own.Rules.Type), string(operv1.NetworkTypeOVNKubernetes)):
		return errors.New("Plugin.Rules.Type is that of the built-in plugin; to change its objects, use Options.Patch")
	case own.Rules.MTU != nil && own.Rules.MTU.In == nil:
		return errors.New("Plugin.Rules.MTU.In is required")
	case slices.ContainsFunc(own.Workloads, func(w plugin.Workload) bool { return w.Name == "" || w.Kind != "DaemonSet" && w.Kind != "Deployment" }):
		return errors.New("each of Plugin.Workloads needs a Name, and the Kind DaemonSet or Deployment")
	}
	return nil
}

// Apply applies objects to a standalone cluster under the operator's field
// manager, and returns an outcome for each. An object that has not changed
// since an earlier call is not sent again. It prunes nothing, and does not
// check that the change is safe: [Render] does. c must not cache. For a hosted
// cluster use [Operator.Apply], and for another field manager package apply.
func Apply(ctx context.Context, c client.Client, objects []*unstructured.Unstructured) ([]apply.Change, error) {
	applier, err := apply.New(c, commit.ApplyOptions())
	if err != nil {
		return nil, err
	}
	return applier.Apply(ctx, objects)
}
