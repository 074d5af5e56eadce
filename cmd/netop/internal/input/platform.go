package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

// Platforms lists OpenShift's platform types.
func Platforms() []string {
	return []string{
		"AlibabaCloud", "AWS", "Azure", "BareMetal", "EquinixMetal", "External", "GCP", "IBMCloud",
		"KubeVirt", "Libvirt", "None", "Nutanix", "OpenStack", "oVirt", "PowerVS", "VSphere",
	}
}

// ParsePlatform takes a platform type in any letter case.
func ParsePlatform(text string) (configv1.PlatformType, error) {
	for _, platform := range Platforms() {
		if strings.EqualFold(text, platform) {
			return configv1.PlatformType(platform), nil
		}
	}
	return "", fmt.Errorf("%.80q is not a platform: use one of %s", text, strings.Join(Platforms(), ", "))
}

// ParseFeatureGates returns the gates that Name, Name=true and Name=false turn on and off. The last word on a gate counts.
func ParseFeatureGates(settings []string) (on, off []configv1.FeatureGateName, err error) {
	gates := map[configv1.FeatureGateName]bool{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		enabled, err := strconv.ParseBool(cmp.Or(value, "true"))
		if err != nil || name == "" {
			return nil, nil, fmt.Errorf("%.80q is not a feature gate: write Name, Name=true or Name=false", setting)
		}
		gates[configv1.FeatureGateName(name)] = enabled
	}
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		if gates[gate] {
			on = append(on, gate)
		} else {
			off = append(off, gate)
		}
	}
	return on, off, nil
}
