package input

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// site is what an installer's other manifests say about the cluster.
type site struct {
	infrastructure *configv1.Infrastructure
	platformFile   string
	gates          []string
	// generatedFrom is the copy of the install-config that the manifests hold.
	generatedFrom *installConfig
}

func (s *site) visit(o object) error {
	isConfig := o.APIVersion == configv1.GroupVersion.String() && (o.name == singleton || o.name == "")
	switch {
	case isConfig && o.Kind == "Infrastructure":
		infrastructure := &configv1.Infrastructure{}
		if err := decodeKnown(o.document, infrastructure); err != nil {
			return err
		}
		if s.infrastructure != nil && PlatformOf(s.infrastructure) != PlatformOf(infrastructure) {
			return fmt.Errorf("its platform conflicts with that of the Infrastructure in %s: keep one of the two", s.platformFile)
		}
		s.infrastructure, s.platformFile = infrastructure, o.source.name
	case slices.Contains(keysOf(o.fields["spec"]), "platformSpec") || slices.Contains(keysOf(o.fields["status"]), "platformStatus"):
		return fmt.Errorf("%.80q named %.80q has a platform, but would be ignored: that takes the kind Infrastructure of %s, named %s",
			o.Kind, o.name, configv1.GroupVersion, singleton)
	case isConfig && o.Kind == "FeatureGate":
		var gates configv1.FeatureGate
		if err := decodeKnown(o.document, &gates); err != nil {
			return err
		}
		s.gates = GatesOf(&gates, "")
	case o.Kind == "ConfigMap" && o.name == "cluster-config-v1":
		var configMap struct {
			Data map[string]string `json:"data"`
		}
		if err := decodeKnown(o.document, &configMap); err != nil || configMap.Data["install-config"] == "" {
			return err
		}
		document, err := ToJSON([]byte(configMap.Data["install-config"]))
		if s.generatedFrom = (&installConfig{}); err == nil {
			err = decodeKnown(document, s.generatedFrom)
		}
		return within(`"data.install-config"`, err)
	}
	return nil
}

// PlatformOf is empty if the object does not say.
func PlatformOf(infrastructure *configv1.Infrastructure) configv1.PlatformType {
	if status := infrastructure.Status.PlatformStatus; status != nil && status.Type != "" {
		return status.Type
	}
	return cmp.Or(infrastructure.Status.Platform, infrastructure.Spec.PlatformSpec.Type) //nolint:staticcheck // all that an old cluster has
}

// GatesOf returns the gates at a version or, failing that, at the first that is listed, as settings for
// [ParseFeatureGates]. One that is both enabled and disabled is on, as it is for the operator.
func GatesOf(gates *configv1.FeatureGate, version string) (settings []string) {
	set := func(gate configv1.FeatureGateName, on bool) {
		settings = append(settings, fmt.Sprintf("%s=%t", gate, on))
	}
	if listed := gates.Status.FeatureGates; len(listed) > 0 {
		details := listed[max(0, slices.IndexFunc(listed, func(d configv1.FeatureGateDetails) bool { return d.Version == version }))]
		for _, gate := range details.Disabled {
			set(gate.Name, false)
		}
		for _, gate := range details.Enabled {
			set(gate.Name, true)
		}
	} else if custom := gates.Spec.CustomNoUpgrade; custom != nil {
		for _, gate := range custom.Disabled {
			set(gate, false)
		}
		for _, gate := range custom.Enabled {
			set(gate, true)
		}
	}
	return settings
}

func (s *site) addTo(networks *Networks) (err error) {
	installation := &networks.Installation
	if installation.Config == nil && s.generatedFrom != nil {
		if *installation, err = s.generatedFrom.installation(); err != nil {
			return within("the install-config in ConfigMap cluster-config-v1", err)
		}
		// The manifests may have been edited since, and are what gets installed.
		if networks.Cluster != nil {
			installation.Config.Network = *networks.Cluster
		}
	}
	installation.FeatureGates = slices.Concat(s.gates, installation.FeatureGates)
	if s.infrastructure == nil || PlatformOf(s.infrastructure) == "" {
		return nil
	}
	platform, err := ParsePlatform(string(PlatformOf(s.infrastructure)))
	if err == nil && installation.Platform != "" && installation.Platform != platform {
		err = fmt.Errorf("the platform %s conflicts with the install-config's %s: make them agree, or leave one out", platform, installation.Platform)
	}
	installation.Platform = platform
	return within(s.platformFile, err)
}
