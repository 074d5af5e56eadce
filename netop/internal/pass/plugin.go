package pass

import (
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/plugin"
	"example.com/netop/render"
)

func runs(own *plugin.Plugin, spec *operv1.NetworkSpec) bool {
	return own != nil && spec.DefaultNetwork.Type == own.Rules.Type
}

// traits are zero unless the embedder's plugin is the default network.
func traits(own *plugin.Plugin, spec *operv1.NetworkSpec) render.PluginTraits {
	if !runs(own, spec) {
		return render.PluginTraits{}
	}
	return own.Traits
}

// Render is [render.Render] with an embedder's plugin, which may be nil. in has a resolved spec.
func Render(in render.Input, own *plugin.Plugin, components []render.Component) (render.Output, error) {
	in.Plugin = traits(own, &in.Spec)
	if runs(own, &in.Spec) || own != nil && migrationTarget(&in.Spec) != "" {
		components = append([]render.Component{{Name: string(own.Rules.Type), Render: own.Render}}, components...)
	}
	if m := in.Spec.Migration; runs(own, &in.Spec) && own.Rules.MTU != nil && m != nil && m.MTU != nil && m.MTU.Network != nil && m.MTU.Network.To != nil {
		in.Spec = *in.Spec.DeepCopy()
		*own.Rules.MTU.In(&in.Spec) = new(*m.MTU.Network.To)
	}
	return render.Render(in, components...)
}

// ownMTU is the pods' MTU, as far as the spec tells, and whether the plugin is not a third party's.
func ownMTU(own *plugin.Plugin, spec *operv1.NetworkSpec) (mtu *uint32, ours bool) {
	switch {
	case spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes:
		return spec.DefaultNetwork.OVNKubernetesConfig.MTU, true
	case runs(own, spec) && own.Rules.MTU != nil:
		return *own.Rules.MTU.In(spec), true
	}
	return nil, runs(own, spec)
}

// setMTU leaves the spec of a third party's plugin as it is.
func setMTU(own *plugin.Plugin, spec *operv1.NetworkSpec, mtu uint32) {
	switch {
	case spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes:
		ovnConfigOf(spec).MTU = &mtu
	case runs(own, spec) && own.Rules.MTU != nil:
		if own.Rules.Default != nil {
			own.Rules.Default(spec)
		}
		*own.Rules.MTU.In(spec) = &mtu
	}
}

// ovnConfigOf gives the spec one, if it has none.
func ovnConfigOf(spec *operv1.NetworkSpec) *operv1.OVNKubernetesConfig {
	if spec.DefaultNetwork.OVNKubernetesConfig == nil {
		spec.DefaultNetwork.OVNKubernetesConfig = &operv1.OVNKubernetesConfig{}
	}
	return spec.DefaultNetwork.OVNKubernetesConfig
}
