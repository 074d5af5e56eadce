package config

import (
	"cmp"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

func clone(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	return cmp.Or(spec.DeepCopy(), &operv1.NetworkSpec{})
}

// canonical returns a copy with the letter case of known names corrected, and the defaults of its plugin.
func canonical(spec *operv1.NetworkSpec, env Environment) *operv1.NetworkSpec {
	spec = clone(spec)
	fold(&spec.DefaultNetwork.Type, env.ownPlugins()...)
	if spec.Migration != nil {
		fold((*operv1.NetworkType)(&spec.Migration.NetworkType), env.ownPlugins()...)
	}
	if fill := env.rulesOf(spec).Default; fill != nil {
		fill(spec)
	}
	if fill := env.besides(spec).Default; fill != nil {
		fill(spec)
	}
	for i := range spec.AdditionalNetworks {
		network := &spec.AdditionalNetworks[i]
		fold(&network.Type, operv1.NetworkTypeRaw, operv1.NetworkTypeSimpleMacvlan)
		macvlan := network.SimpleMacvlanConfig
		if network.Type != operv1.NetworkTypeSimpleMacvlan || macvlan == nil {
			continue
		}
		fold(&macvlan.Mode, macvlanModes()...)
		if macvlan.IPAMConfig != nil {
			fold(&macvlan.IPAMConfig.Type, operv1.IPAMTypeDHCP, operv1.IPAMTypeStatic)
		}
	}
	return spec
}

func fold[S ~string](value *S, known ...S) {
	for _, name := range known {
		if strings.EqualFold(string(*value), string(name)) {
			*value = name
		}
	}
}

// fillDefaults completes a canonical spec in place. It reports a default that cannot be had.
func fillDefaults(r *report, spec, previous *operv1.NetworkSpec, env Environment) {
	setDefault(&spec.DisableMultiNetwork, false)
	setDefault(&spec.UseMultiNetworkPolicy, false)
	spec.LogLevel = cmp.Or(spec.LogLevel, operv1.Normal)
	if mtu := env.rulesOf(spec).MTU; mtu != nil && *mtu.In(spec) == nil {
		*mtu.In(spec) = defaultMTU(r, spec, previous, env)
	}
	fillSecondMTU(spec, previous, env)
	fillKubeProxyDefaults(spec, env)
	dropOtherPluginsConfig(spec, env)
}

func setDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
