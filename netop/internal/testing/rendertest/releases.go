package rendertest

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/internal/dialect"
	"example.com/netop/render"
)

// At returns an input as it is, images included, but for the first version of a minor release such as "5.0".
func At(in render.Input, minor string) render.Input {
	in.Release.Version = minor + ".0"
	return in
}

// VariantsAt are a few that together turn on all that differs between releases. Each is named NAME@MINOR.
func VariantsAt(minor string) []Variant {
	variants := []Variant{
		vary("default", Input),
		vary("ungated", Input, func(in *render.Input) {
			in.Spec.DisableMultiNetwork, in.Cluster.DisabledFeatureGates = new(true), dialect.Of(minor).TurnedOff(nil)
		}),
		vary("routing", Input, routing, gates, additionalNetworks, strictTLS),
		vary("azure-ipsec", Input, on(configv1.AzurePlatformType), ipsec(operv1.IPsecModeFull)),
		vary("options", Input, dualStack, ovnOptions, overrides, offload, strictTLS),
		vary("hosted", HostedInput),
		vary("hosted-options", HostedInput, on(configv1.NonePlatformType), dualStack, ovnOptions, additionalNetworks, strictTLS),
	}
	release := dialect.Of(minor)
	for i, v := range variants {
		if !release.FRR.Offered {
			v.Input.Spec.AdditionalRoutingCapabilities = nil
		}
		if !release.OVN.RouteAdvertisements {
			v.Input.Spec.DefaultNetwork.OVNKubernetesConfig.RouteAdvertisements = ""
		}
		variants[i] = Variant{v.Name + "@" + minor, At(v.Input, minor)}
	}
	return variants
}

// EveryVariant is [Variants], and then [VariantsAt] each release.
func EveryVariant() []Variant {
	variants := Variants()
	for _, release := range dialect.All() {
		variants = append(variants, VariantsAt(release.Name)...)
	}
	return variants
}

func strictTLS(in *render.Input) {
	strict := render.TLS{Adherence: configv1.TLSAdherencePolicyStrictAllComponents}
	if in.Cluster.TLS = strict; in.Hosted != nil {
		in.Cluster.TLS, in.Hosted.ControlPlane.TLS = render.TLS{}, strict
	}
}
