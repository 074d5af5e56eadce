package input

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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

// ParseFeatureGates returns the gates that Name, Name=true and Name=false leave on. The last word on a gate counts.
func ParseFeatureGates(settings []string) ([]configv1.FeatureGateName, error) {
	on := sets.New[configv1.FeatureGateName]()
	for _, setting := range settings {
		name, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		enabled, err := strconv.ParseBool(cmp.Or(value, "true"))
		if err != nil || name == "" {
			return nil, fmt.Errorf("%.80q is not a feature gate: write Name, Name=true or Name=false", setting)
		}
		if gate := configv1.FeatureGateName(name); enabled {
			on.Insert(gate)
		} else {
			on.Delete(gate)
		}
	}
	return sets.List(on), nil
}
