package netop

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/config"
	"example.com/netop/internal/commit"
	"example.com/netop/internal/decide"
	"example.com/netop/plugin"
)

// MigrationPlan is what to know before a cluster leaves OpenShiftSDN.
type MigrationPlan struct {
	// To is the plugin that it would get.
	To operv1.NetworkType `json:"to"`
	// Blockers are the settings that are in the way.
	Blockers []config.Blocker `json:"blockers"`
	// Conversions are what would become of the users' objects. One that is [plugin.Inconvertible] is in the way too.
	Conversions []plugin.Conversion `json:"conversions"`
	// Reboots is how often each node would reboot, live or offline.
	Reboots int `json:"reboots"`
}

// PlanMigration tells what a migration to OVN-Kubernetes would meet, after a proposal. It only reads, and may
// run beside another operator. The plan is nil unless the operator has sdn.Plugin, and the
// cluster runs OpenShiftSDN with no migration begun. From then on, [Operator.Plan] has the conversions.
func (o *Operator) PlanMigration(ctx context.Context, proposal Proposal) (*MigrationPlan, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.connect()()
	env := o.liveEnv()
	env.Guest.Client = &foreseenGates{Client: env.Guest.Client, version: o.options.Release.Version}
	plan, err := commit.New(env, o.passOptions()).Preflight(o.withLogger(ctx), decide.Proposal(proposal))
	return (*MigrationPlan)(plan), err
}
