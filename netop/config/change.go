package config

import (
	"encoding/json"
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// checkChange compares a valid spec with the previous one, which may be anything. Both are defaulted.
func checkChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	if (MigratesLive(spec) || MigratesLive(previous)) && env.migrates(previous.DefaultNetwork.Type) {
		checkLiveChange(r, spec, previous, env)
		return
	}
	samePlugin := spec.DefaultNetwork.Type == previous.DefaultNetwork.Type
	checkMigrationChange(r, spec, previous, env)
	// The target of a migration may be adjusted until that ends, since the nodes have yet to reboot into it.
	settling := env.migrates(spec.DefaultNetwork.Type) && MigrationTarget(previous) == spec.DefaultNetwork.Type
	established := samePlugin && !settling
	rules := env.rulesOf(spec)
	if established && rules.MTU != nil {
		checkMTUChange(r, spec, previous, env)
	}
	if established && rules.CheckChange != nil {
		r.add(&r.errors, rules.CheckChange(spec, previous)...)
	}
	refuseNewExits(r, spec, previous, env)
	if *spec.DisableMultiNetwork != *previous.DisableMultiNetwork {
		r.refuse("spec.disableMultiNetwork", "cannot change after installation: set it back to %t", *previous.DisableMultiNetwork)
	}

	switch now, before := len(spec.ServiceNetwork), len(previous.ServiceNetwork); {
	case now == 2 && before == 1, now == 1 && before == 2:
		checkFamilyChange(r, spec, previous, env)
		return
	case !slices.EqualFunc(spec.ServiceNetwork, previous.ServiceNetwork, sameCIDR):
		r.refuse(fieldServices, "cannot change, except to add or drop a second IP family: set it back to %s",
			asJSON(previous.ServiceNetwork))
	}
	if established && rules.NodeSubnets {
		checkWidening(r, spec.ClusterNetwork, previous.ClusterNetwork)
	} else if established && !slices.EqualFunc(spec.ClusterNetwork, previous.ClusterNetwork, samePodRange) {
		r.refuse(fieldPods, "cannot change under this network plugin: set it back to %s", asJSON(previous.ClusterNetwork))
	}
}

// checkWidening lets ranges be reordered and widened, which leaves every node's subnet where it is.
func checkWidening(r *report, pods, previous []operv1.ClusterNetworkEntry) {
	byAddress := make(map[netip.Addr]operv1.ClusterNetworkEntry, len(previous))
	for _, entry := range previous {
		if prefix, ok := parseCIDR(entry.CIDR); ok {
			byAddress[prefix.Addr()] = entry
		}
	}
	kept := 0
	for i, entry := range pods {
		prefix, _ := parseCIDR(entry.CIDR)
		old, found := byAddress[prefix.Addr()]
		if !found {
			continue
		}
		kept++
		if oldPrefix, _ := parseCIDR(old.CIDR); prefix.Bits() > oldPrefix.Bits() {
			r.refuse(index(fieldPods, i)+".cidr", "a range can be widened but not narrowed: set it back to %s", old.CIDR)
		}
		if entry.HostPrefix != old.HostPrefix {
			r.refuse(index(fieldPods, i)+".hostPrefix", "cannot change after installation: set it back to %d", old.HostPrefix)
		}
	}
	if kept != len(pods) || kept != len(previous) {
		r.refuse(fieldPods, "ranges cannot be added, removed or moved, only given a shorter length after the same address: "+
			"set it back to %s", asJSON(previous))
	}
}

// checkFamilyChange covers the step from single stack to dual stack, and back.
func checkFamilyChange(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	undo := "set " + fieldServices + " back to " + asJSON(previous.ServiceNetwork) +
		" and " + fieldPods + " to " + asJSON(previous.ClusterNetwork)
	adding := len(spec.ServiceNetwork) > len(previous.ServiceNetwork)

	if previous.Migration != nil {
		r.refuse(fieldServices, "IP families cannot change until spec.migration has been removed: %s", undo)
	}
	if adding && !slices.Contains(conversionPlatforms(), env.platform()) {
		r.refuse(fieldServices, "a running cluster can become dual stack on %s, but not on %.80q: %s",
			oneOf(conversionPlatforms()), env.platform(), undo)
	}
	if !sameCIDR(spec.ServiceNetwork[0], previous.ServiceNetwork[0]) {
		r.refuse(index(fieldServices, 0), "the first range must stay when an IP family is added or dropped: %s", undo)
	}
	single, dual := spec.ClusterNetwork, previous.ClusterNetwork
	if adding {
		single, dual = dual, single
	}
	if !extendsWithOtherFamily(single, dual) {
		r.refuse(fieldPods, "when an IP family is added or dropped, its ranges must come last and the others stay as they are: %s", undo)
	}
}

func extendsWithOtherFamily(single, dual []operv1.ClusterNetworkEntry) bool {
	if len(single) == 0 || len(dual) < len(single) || !slices.EqualFunc(single, dual[:len(single)], samePodRange) {
		return false
	}
	return !slices.ContainsFunc(dual[len(single):], func(entry operv1.ClusterNetworkEntry) bool {
		return isIPv6(entry) == isIPv6(single[0])
	})
}

func isIPv6(entry operv1.ClusterNetworkEntry) bool {
	prefix, ok := parseCIDR(entry.CIDR)
	return ok && familyOf(prefix) == ipv6
}

func samePodRange(a, b operv1.ClusterNetworkEntry) bool {
	return a.HostPrefix == b.HostPrefix && sameCIDR(a.CIDR, b.CIDR)
}

// asJSON writes an old value so that it can be pasted back into the object.
func asJSON(value any) string {
	text, _ := json.Marshal(value) // API types always marshal
	return string(text)
}
