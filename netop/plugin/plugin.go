package plugin

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/config"
	"example.com/netop/render"
)

// Plugin is a default network. The operator runs it where the spec names it,
// and reports its ranges and MTU in the status of Network.config.
type Plugin struct {
	// Rules hold its name, defaults and checks. Rules.Type is required.
	Rules config.PluginRules
	// Render is that of a [render.Component]. It is called while the plugin is
	// the default network, and on the other side of a migration, where it
	// should add its CRDs only. Required.
	Render func(*render.Input, *render.Builder) error
	// Prepare may change the input that all components see, while the plugin is the default
	// network. The spec is a copy, and is recorded as it is left. Nil: nothing changes.
	Prepare func(*render.Input)
	// Workloads are watched, and put in [render.Live], while the plugin is the default network.
	// With them Render can order a rollout: see [render.Builder.Step]. One that
	// is deleted while a step holds it, as create-only, comes back as it was.
	Workloads []Workload
	// Observe reads whatever else Render needs into the input, in each pass while the plugin is the
	// default network, after its Workloads. What is its own goes in [render.Live.Observed]. It
	// may return defaults that depend on the cluster, which are written to the spec. Nil: it needs nothing else.
	Observe func(ctx context.Context, cluster Cluster, in *render.Input) (defaults Edit, err error)
	// Recover is for a cluster that has lost the applied record, whichever plugin its spec names. It reads the plugin's
	// operands, and returns the edit that gives a spec their settings, or nil if they are not installed.
	// Nil: the status of Network.config tells the ranges and the MTU.
	Recover func(ctx context.Context, live client.Reader) (Edit, error)
	// Traits are told to the built-in operands.
	Traits render.PluginTraits
	// Converter carries users' settings over in a migration, which
	// Rules.Migrates allows. Nil: there are none.
	Converter Converter
}

// Workload names a DaemonSet or a Deployment. The name must be unique among those of its kind.
type Workload struct {
	Kind, Namespace, Name string
	// ControlPlane says that when hosted it is in the control plane's namespace instead.
	ControlPlane bool
	// UpgradeOnly is for one that is usually absent. It is read only while one before it in the list runs another release.
	UpgradeOnly bool
}

// Converter translates between a plugin's objects and OVN-Kubernetes'.
//
// Its methods return only what is outstanding, so nothing once all is done.
// They must be able to resume after any write, go on past an object that
// fails, and name each such object in the error.
type Converter interface {
	// Group is the API group of the plugin's custom resources. The operator
	// never prunes one of these, not even one that was rendered: Retire does.
	// OpenShiftSDN's ClusterNetwork, which has no settings of a user's, is the exception.
	Group() string
	// Convert converts the features that are true. It is given a writer only
	// from the change of plugin until spec.migration is removed.
	Convert(ctx context.Context, run Run, features operv1.FeaturesMigration) ([]Conversion, error)
	// Retire deletes the converted objects of a CRD that is no longer rendered,
	// and names the others. It ignores a CRD that is not the former plugin's.
	// The operator deletes the CRD once it is empty.
	Retire(ctx context.Context, run Run, crd string) ([]Conversion, error)
}

// Run is one call of a [Converter].
type Run struct {
	// To is the plugin that the cluster is migrating to, or has.
	To operv1.NetworkType
	// Reader reads any kind as unstructured or as metadata. Whatever is read is
	// watched. It does not cache when there is a writer.
	Reader client.Reader
	// Uncached is for a kind with too many objects to watch. It is nil except in
	// a plan, and just before a live migration begins or the plugin changes.
	Uncached client.Reader
	// Writer is nil when the caller only asks what would be done.
	Writer client.Writer
}

// Conversion is what becomes of one of the users' objects.
type Conversion struct {
	// Object is the source, such as "EgressNetworkPolicy shop/default".
	Object  string  `json:"object"`
	Outcome Outcome `json:"outcome"`
	// Detail says what is written, awaited or in the way. Its wording may change.
	Detail string `json:"detail"`
}

// String returns the object and the detail on one line.
func (c Conversion) String() string { return c.Object + ": " + c.Detail }

// Outcome is the kind of a [Conversion].
type Outcome string

// The outcomes.
const (
	// Convertible is written now, or would be.
	Convertible Outcome = "convertible"
	// Waiting is written once the new plugin has made an object that it needs.
	Waiting Outcome = "waiting"
	// Inconvertible needs an administrator, and makes the operator Degraded.
	Inconvertible Outcome = "inconvertible"
	// Dropped is not carried over, by design. It shows in plans only.
	Dropped Outcome = "dropped"
)
