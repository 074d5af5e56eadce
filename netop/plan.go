package netop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/decide"
	"example.com/netop/plugin"
)

// Proposal is a change to try. Each spec takes the place of the cluster's
// whole spec; nil keeps that. The zero value asks what is outstanding: drift, an
// upgrade to the operator's release, or a take-over from upstream.
type Proposal struct {
	// Operator is the spec of Network.operator.
	Operator *operv1.NetworkSpec
	// Cluster is the spec of Network.config, where the ranges and the plugin are set.
	Cluster *configv1.NetworkSpec
	// LiveMigration takes Network.config to have the annotation that asks for a change of plugin to be carried out live.
	LiveMigration bool
}

// Plan is what the main pass would do, up to the end of the last rollout.
type Plan struct {
	// Warnings name what is accepted but doubtful, what the plan had to assume, and
	// what others have added to the operands' pods, with their field managers.
	Warnings []config.Problem `json:"warnings,omitempty"`
	// Changes are the objects that would be created, updated, repaired or
	// deleted, that would fail, or that would be kept although no longer wanted.
	Changes []apply.Change `json:"changes,omitempty"`
	// Rollouts are the workloads that would start or restart, in order.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Inherited are the workloads that would go on running upstream's pod template, as [apply.Change.Object] names them.
	Inherited []string `json:"inherited,omitempty"`
	// Reboots says why the machine config operator would reboot the nodes. Empty: it would not.
	Reboots []string `json:"reboots,omitempty"`
	// Conversions are what a plugin migration would make of the users' objects, from its first step on.
	Conversions []plugin.Conversion `json:"conversions,omitempty"`
}

// Rollout is one workload's pods being started or replaced.
type Rollout struct {
	// Step counts from one. Workloads of one step roll together, and a later step waits for an earlier.
	Step int `json:"step"`
	// Cluster is empty, or "management".
	Cluster   string `json:"cluster,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// New is set if the workload does not exist yet. One that is not among
	// the plan's changes, such as the image pre-puller, is removed again.
	New bool `json:"new,omitempty"`
	// Pods is how many would be replaced; for a DaemonSet, the number of nodes.
	Pods int `json:"pods"`
}

// Plan tells what a proposal would do to the cluster. It writes nothing: it
// reads from the API server, and sends dry runs, which need the same rights as
// the writes would. It needs no Start, and may run beside another operator.
//
// For an invalid or unsafe proposal the error is a [*config.Error]. If only some
// objects would fail, the error names them and the plan is complete.
func (o *Operator) Plan(ctx context.Context, proposal Proposal) (Plan, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.connect()()
	env := o.liveEnv()
	gates := &foreseenGates{Client: env.Guest.Client, version: o.options.Release.Version}
	env.Guest.Client, env.Guest.Live = gates, gates
	forecast, err := commit.New(env, o.passOptions()).Predict(o.withLogger(ctx), decide.Proposal(proposal))
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return Plan{}, refusal // without the advice for a change that was already made
	}
	plan := Plan{Warnings: forecast.Warnings, Changes: forecast.Changes, Inherited: forecast.Inherited, Reboots: forecast.Reboots, Conversions: forecast.Conversions}
	if gates.takenFrom != "" {
		plan.Warnings = append(plan.Warnings, config.Problem{Field: "FeatureGate/cluster", Message: fmt.Sprintf(
			"does not list version %s yet; this plan takes its gates to be those of %.80s", gates.version, gates.takenFrom)})
	}
	for _, rollout := range forecast.Rollouts {
		plan.Rollouts = append(plan.Rollouts, Rollout(rollout))
	}
	return plan, err
}

// foreseenGates lets an upgrade be planned before it begins, which is when a cluster first lists the release's gates.
type foreseenGates struct {
	client.Client

	version, takenFrom string
}

func (c *foreseenGates) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, opts...)
	if gates, ok := object.(*configv1.FeatureGate); ok && err == nil {
		listed := gates.Status.FeatureGates // the newest is first
		if len(listed) > 0 && !slices.ContainsFunc(listed, func(details configv1.FeatureGateDetails) bool { return details.Version == c.version }) {
			c.takenFrom, listed[0].Version = listed[0].Version, c.version
		}
	}
	return err
}
