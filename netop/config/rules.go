package config

import (
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// rules are those particular to one default network. Specs are canonical, and previous may be nil except in
// the two change checks, where both specs are defaulted and of this plugin, and spec is valid.
type rules interface {
	// usesHostPrefix says that every pod range is cut into one subnet per node.
	usesHostPrefix() bool
	// usesKubeProxy says that services are left to kube-proxy.
	usesKubeProxy() bool
	needsHostMTU(spec, previous *operv1.NetworkSpec, env Environment) bool

	validate(r *report, spec *operv1.NetworkSpec, pools pools, env Environment)
	fillDefaults(r *report, spec, previous *operv1.NetworkSpec, env Environment)
	validateDefaulted(r *report, spec, previous *operv1.NetworkSpec, env Environment)

	// checkPodChange is asked only while the IP families stay the same.
	checkPodChange(r *report, pods, previous []operv1.ClusterNetworkEntry)
	checkChange(r *report, spec, previous *operv1.NetworkSpec, env Environment)
}

func (e Environment) rulesOf(spec *operv1.NetworkSpec) rules {
	switch {
	case spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes:
		return ovn{}
	case e.runsPlugin(spec):
		return embedded{PluginRules: e.Plugin}
	}
	return thirdParty{}
}

// thirdParty is a plugin that someone else installs and configures.
type thirdParty struct{}

func (thirdParty) usesHostPrefix() bool                                                 { return false }
func (thirdParty) usesKubeProxy() bool                                                  { return true }
func (thirdParty) needsHostMTU(_, _ *operv1.NetworkSpec, _ Environment) bool            { return false }
func (thirdParty) validate(*report, *operv1.NetworkSpec, pools, Environment)            {}
func (thirdParty) fillDefaults(_ *report, _, _ *operv1.NetworkSpec, _ Environment)      {}
func (thirdParty) validateDefaulted(_ *report, _, _ *operv1.NetworkSpec, _ Environment) {}
func (thirdParty) checkChange(_ *report, _, _ *operv1.NetworkSpec, _ Environment)       {}

func (thirdParty) checkPodChange(r *report, pods, previous []operv1.ClusterNetworkEntry) {
	if !slices.EqualFunc(pods, previous, samePodRange) {
		r.refuse(fieldPods, "cannot change under this network plugin: set it back to %s", asJSON(previous))
	}
}
