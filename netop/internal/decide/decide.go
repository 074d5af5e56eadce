// Package decide turns a snapshot of a cluster into all that a pass does to it.
// It is pure. The operator, Plan, Render and Validate differ only in where the
// snapshot comes from, and in whether the decision is carried out.
package decide

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/dialect"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/ovn"
	"example.com/netop/plugin"
	"example.com/netop/render"
	"example.com/netop/status"
)

// Options are what an embedder adds to the built-in operands. Any may be nil.
type Options struct {
	Plugin     *plugin.Plugin
	Components []render.Component
	Patch      render.Patch
}

// Snapshot is all that a decision depends on. Nothing edits what it points to.
type Snapshot struct {
	Options

	// Operator is zero, and Cluster nil, if there is none.
	Operator operv1.Network
	Cluster  *configv1.Network
	// Proposal is set when the question is what would happen.
	Proposal *Proposal
	Record   Record
	// Input has the facts. Its spec and traits are the decision's to fill in.
	Input render.Input
	// HostMTU is the one to judge the spec with. Probed says that the cluster has a probe's result.
	HostMTU int
	Probed  bool
	// Defaults are those that the default network has found in the cluster, if any.
	Defaults plugin.Edit
	// Migration is nil unless a live one is asked for or under way.
	Migration *LiveMigration
	// Inconvertible are the users' objects that stand in the way of a change of plugin.
	Inconvertible []plugin.Conversion
}

// Proposal has specs to put in place of the cluster's own; nil keeps one.
type Proposal struct {
	Operator *operv1.NetworkSpec
	Cluster  *configv1.NetworkSpec
	// LiveMigration stands for the annotation that asks for one.
	LiveMigration bool
}

// Decision is what a pass does about an accepted spec.
type Decision struct {
	// Output has the objects, and the steps that are under way.
	render.Output

	Verdict Verdict
	// Holds are those of the objects that stay as they are for now, or are not created yet.
	Holds  []*unstructured.Unstructured
	Prunes Prunes
	// Inherited are the workloads among the objects that keep another operator's pod template.
	Inherited []*unstructured.Unstructured
	// Record is the snapshot's, with what is about to be applied.
	Record Record
	// Published is the status of Network.config, and Summary is for the operator's own.
	Published configv1.NetworkStatus
	Summary   status.Pass
}

// Decide fails as [Snapshot.Judge] does, or because rendering did.
func Decide(s Snapshot) (d Decision, err error) {
	if d.Verdict, err = s.Judge(); err != nil {
		return Decision{}, err
	}
	in := s.Prepare(s.InputFor(d.Verdict))
	if d.Output, err = render.Render(in, s.components(&in.Spec)...); err == nil {
		err = Patch(&in, d.Objects, s.Patch)
	}
	if err == nil {
		s.Record.Notes.Inherited, d.Inherited = s.inherit(&in, d.Objects)
		d.Record, err = s.nextRecord(d.Verdict.Spec, &in)
	}
	if err == nil && len(d.Steps) > 0 {
		d.Objects, err = preserveHeld(&in.Live, d.Objects)
	}
	if err != nil {
		return Decision{}, err
	}
	for _, object := range d.Objects {
		if Has(object, marks.CreateOnlyAnnotation) || Has(object, marks.CreateWaitAnnotation) {
			d.Holds = append(d.Holds, object)
		}
	}
	d.Prunes, d.Published, d.Summary = s.prunes(&in.Spec, s.Migration != nil), s.published(&in.Spec), summary(&in, d.Output)
	return d, nil
}

// InputFor returns the facts with an accepted spec. Rendering that gives the decision's objects.
func (s Snapshot) InputFor(verdict Verdict) render.Input {
	in := s.Input
	in.Spec, in.Live.Applied, in.Plugin = *verdict.Spec.DeepCopy(), s.Record.Spec, s.Observed(verdict.Spec).Traits
	in.Cluster.HostMTU = cmp.Or(verdict.HostMTU, in.Cluster.HostMTU)
	return in
}

// Prepare returns an input with a defaulted spec as components see it.
func (o Options) Prepare(in render.Input) render.Input {
	running := o.Observed(&in.Spec)
	in.Spec, in.Plugin = *config.Applied(&in.Spec, o.Environment(&in)), running.Traits
	in.Plugin.Replaceable = running.Render != nil && o.Plugin != nil && o.Plugin.Rules.Type == operv1.NetworkTypeOpenShiftSDN && dialect.Of(in.Release.Version).OpenShiftSDN
	if running.Prepare != nil {
		running.Prepare(&in)
	}
	return in
}

// Plugins are the default networks that the operator can run.
func (o Options) Plugins() []*plugin.Plugin {
	if o.Plugin == nil {
		return []*plugin.Plugin{ovn.Plugin()}
	}
	return []*plugin.Plugin{ovn.Plugin(), o.Plugin}
}

// Running returns the plugin that a spec names. A third party's is the zero value.
func (o Options) Running(spec *operv1.NetworkSpec) *plugin.Plugin {
	for _, known := range o.Plugins() {
		if known.Rules.Type == spec.DefaultNetwork.Type {
			return known
		}
	}
	return &plugin.Plugin{}
}

// components have the built-in plugin among them, at its place in upstream's inventory.
func (o Options) components(spec *operv1.NetworkSpec) (all []render.Component) {
	if own := o.Plugin; own != nil && (o.Running(spec) == own || config.MigrationTarget(spec) != "") {
		all = append(all, render.Component{Name: string(own.Rules.Type), Render: own.Render})
	}
	return slices.Concat(all, operand.All(), o.Components)
}

// Has tells whether an object has an annotation.
func Has(object *unstructured.Unstructured, annotation string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations", annotation)
	return found
}

// ClusterOf is empty for an object of the cluster itself.
func ClusterOf(object *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", apply.ClusterAnnotation)
	if name == marks.GuestCluster {
		return ""
	}
	return name
}
