package config

import (
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"
)

const (
	fieldMTUMigration = "spec.migration.mtu"

	minMTUIPv4 = 576
	minMTUIPv6 = 1280
	maxMTU     = 65536
)

// overhead is what a pod's packet grows by on its way to another node. It is asked, like the
// rest of this file, only about a plugin that has an MTU.
func overhead(spec *operv1.NetworkSpec, env Environment) int64 {
	mtu := env.rulesOf(spec).MTU
	if mtu.OverheadOf != nil {
		return int64(mtu.OverheadOf(spec, env))
	}
	return int64(mtu.Overhead)
}

func mtuField(spec *operv1.NetworkSpec, env Environment) string { return env.rulesOf(spec).MTU.Field }

// mtuOf is zero if the spec has none.
func mtuOf(spec *operv1.NetworkSpec, env Environment) uint32 {
	return ptr.Deref(*env.rulesOf(spec).MTU.In(spec), 0)
}

// appliedMTU is zero unless previous is there, runs the same plugin and has an MTU for it.
func appliedMTU(spec, previous *operv1.NetworkSpec, env Environment) uint32 {
	if previous == nil || previous.DefaultNetwork.Type != spec.DefaultNetwork.Type && env.besides(previous).Type != spec.DefaultNetwork.Type {
		return 0
	}
	return ptr.Deref(*env.rulesOf(spec).MTU.In(previous), 0)
}

func minMTU(spec *operv1.NetworkSpec) int64 {
	if slices.ContainsFunc(spec.ClusterNetwork, isIPv6) {
		return minMTUIPv6
	}
	return minMTUIPv4
}

func usableMTU(mtu int64, spec *operv1.NetworkSpec) bool { return mtu >= minMTU(spec) && mtu <= maxMTU }

func validateMTU(note note, field string, mtu uint32, spec *operv1.NetworkSpec) {
	if !usableMTU(int64(mtu), spec) {
		note(field, "%d is out of range for these IP families: use %d to %d", mtu, minMTU(spec), maxMTU)
	}
}

// defaultMTU inherits or derives the MTU. It returns nil, and reports why, if there is no usable one.
func defaultMTU(r *report, spec, previous *operv1.NetworkSpec, env Environment) *uint32 {
	if applied := appliedMTU(spec, previous, env); applied != 0 {
		if !usableMTU(int64(applied), spec) {
			r.refuse(mtuField(spec, env), "the cluster runs with %d, but these IP families need %d to %d: migrate the MTU first, with %s",
				applied, minMTU(spec), maxMTU, fieldMTUMigration)
			return nil
		}
		return &applied
	}
	host := int64(env.hostMTU())
	derived := host - overhead(spec, env)
	switch {
	case host == 0:
		r.refuse(mtuField(spec, env), "is unset, and the host MTU to derive it from is unknown: set one of them")
	case !usableMTU(derived, spec):
		r.refuse(mtuField(spec, env), "the host MTU of %d less %d bytes of overhead is %d, but these IP families need %d to %d: "+
			"change the nodes' MTU, or set this field", host, overhead(spec, env), derived, minMTU(spec), maxMTU)
	default:
		return new(uint32(derived)) //nolint:gosec // in range, as just checked
	}
	return nil
}

func validateDefaultedMTU(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	if MigratesLive(spec) && MigratesLive(previous) {
		return // the operator has set what there is to check
	}
	if migration := mtuMigration(spec); migration != nil && previous == nil {
		requireNetworkMTUs(r, migration)
		checkMigrationTargets(r.warn, spec, env)
	}

	mtu, extra, host := int64(mtuOf(spec, env)), overhead(spec, env), int64(env.hostMTU())
	if previous != nil && mtuMigration(spec) == nil {
		if finished := mtuMigration(previous); finished != nil && finished.machineTo != nil {
			host = int64(*finished.machineTo) // any measurement is older
		}
	}
	switch {
	case mtu == 0:
	// Once an MTU is applied, a measurement may be older than the last MTU migration, and proves nothing.
	case extra == 0 && appliedMTU(spec, previous, env) == 0 && env.HostMTU != 0 && mtu > host:
		r.refuse(mtuField(spec, env), "%d is above the host MTU, and there is no overlay: use %d at most, or remove the field", mtu, host)
	case mtuMigration(spec) != nil:
		checkMachineMTU(r, spec, previous, host)
	case host != 0 && mtu+extra > host:
		r.warn(mtuField(spec, env), "%d plus %d bytes of overhead is above the host MTU of %d, so %s: "+
			"use %d at most (on a running cluster, through %s)", mtu, extra, host, effectOfExcess(spec, host, env), host-extra, fieldMTUMigration)
	case host == 0 && appliedMTU(spec, previous, env) != 0 && extra > overhead(previous, env):
		r.warn(mtuField(spec, env), "the overhead grows from %d to %d bytes: unless the host MTU is at least %d, lower this one first, through %s",
			overhead(previous, env), extra, mtu+extra, fieldMTUMigration)
	}
}

// effectOfExcess says what becomes of an MTU for which the nodes have too little room.
func effectOfExcess(spec *operv1.NetworkSpec, host int64, env Environment) string {
	// At its start ovnkube-node demands room for these, which are less than what Geneve's options can add.
	var headers int64
	switch {
	case overhead(spec, env) == 0:
	case slices.ContainsFunc(spec.ClusterNetwork, isIPv6):
		headers = 78
	default:
		headers = 58
	}
	if needed := int64(mtuOf(spec, env)) + headers; spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes && needed > host {
		return fmt.Sprintf("no node will come up, since ovnkube-node exits on an interface whose MTU is below %d", needed)
	}
	return "large packets may be lost"
}

// checkMachineMTU warns once, as a migration to a larger MTU begins: nothing here can see what the links carry.
func checkMachineMTU(r *report, spec, previous *operv1.NetworkSpec, host int64) {
	target := mtuMigration(spec).machineTo
	if previous == nil || target == nil || host == 0 || int64(*target) <= host {
		return
	}
	if running := mtuMigration(previous); running == nil || !ptr.Equal(running.machineTo, target) {
		r.warn(fieldMTUMigration+".machine.to", "%d is above the nodes' present MTU of %d: unless every interface, switch and route between them "+
			"carries it, they will lose large packets or not come back from their reboot", *target, host)
	}
}

// mtuRequest is spec.migration.mtu, flattened. Any part may be missing.
type mtuRequest struct{ from, to, machineTo *uint32 }

func mtuMigration(spec *operv1.NetworkSpec) *mtuRequest {
	if spec.Migration == nil || spec.Migration.MTU == nil {
		return nil
	}
	network := ptr.Deref(spec.Migration.MTU.Network, operv1.MTUMigrationValues{})
	machine := ptr.Deref(spec.Migration.MTU.Machine, operv1.MTUMigrationValues{})
	return &mtuRequest{from: network.From, to: network.To, machineTo: machine.To}
}

func requireNetworkMTUs(r *report, migration *mtuRequest) {
	if migration.from == nil {
		r.refuse(fieldMTUMigration+".network.from", "is required: give the pods' present MTU, or remove %s", fieldMTUMigration)
	}
	if migration.to == nil {
		r.refuse(fieldMTUMigration+".network.to", "is required: give the pods' new MTU, or remove %s", fieldMTUMigration)
	}
}

func checkMigrationTargets(note note, spec *operv1.NetworkSpec, env Environment) {
	const machineField = fieldMTUMigration + ".machine.to"
	migration := mtuMigration(spec)
	if migration.to != nil {
		validateMTU(note, fieldMTUMigration+".network.to", *migration.to, spec)
	}
	if migration.machineTo == nil {
		note(machineField, "is required: give the nodes' new MTU, or remove %s", fieldMTUMigration)
		return
	}
	validateMTU(note, machineField, *migration.machineTo, spec)
	if migration.to == nil {
		return
	}
	if needed := int64(*migration.to) + overhead(spec, env); needed > int64(*migration.machineTo) {
		note(machineField, "%d has no room for a pod MTU of %d and %d bytes of overhead: use at least %d, or lower network.to",
			*migration.machineTo, *migration.to, overhead(spec, env), needed)
	}
}

func checkMTUChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	applied := appliedMTU(spec, previous, env)
	migration := mtuMigration(spec)
	if migration == nil {
		if applied != 0 && mtuOf(spec, env) != applied {
			r.refuse(mtuField(spec, env), "cannot change except through %s: set it back to %d", fieldMTUMigration, applied)
		}
		return
	}
	requireNetworkMTUs(r, migration)
	checkMigrationTargets(r.refuse, spec, env)

	// Once a migration is under way the applied MTU is its target, no longer its start.
	running := ptr.Deref(mtuMigration(previous), mtuRequest{})
	if from := migration.from; from != nil && applied != 0 && *from != applied && !ptr.Equal(from, running.from) {
		r.refuse(fieldMTUMigration+".network.from", "%d is not the MTU the cluster starts from: set it to %d",
			*from, ptr.Deref(running.from, applied))
	}
}
