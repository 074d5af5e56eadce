package netop

import (
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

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
	forecast, err := commit.New(o.liveEnv(), o.passOptions()).Predict(o.withLogger(ctx), decide.Proposal(proposal))
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return Plan{}, refusal // without the advice for a change that was already made
	}
	plan := Plan{Warnings: forecast.Warnings, Changes: forecast.Changes, Inherited: forecast.Inherited, Reboots: forecast.Reboots, Conversions: forecast.Conversions}
	for _, rollout := range forecast.Rollouts {
		plan.Rollouts = append(plan.Rollouts, Rollout(rollout))
	}
	return plan, err
}
