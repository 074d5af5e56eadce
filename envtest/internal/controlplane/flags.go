package controlplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (o Options) gateFlags() (flags []string) {
	for _, gate := range slices.Sorted(maps.Keys(o.FeatureGates)) {
		flags = append(flags, fmt.Sprintf("--feature-gates=%s=%t", gate, o.FeatureGates[gate]))
	}
	return flags
}

// override returns our flags and then the user's. The API server would join two of a list's
// name, which is right only for some, and refuses a plugin that is both enabled and disabled.
func override(ours, users []string) (flags []string) {
	given := map[string][]string{}
	for _, flag := range users {
		name, value, _ := strings.Cut(flag, "=")
		given[name] = append(given[name], strings.Split(value, ",")...)
	}
	opposite := map[string]string{"--enable-admission-plugins": "--disable-admission-plugins", "--disable-admission-plugins": "--enable-admission-plugins"}
	for _, flag := range ours {
		switch name, value, _ := strings.Cut(flag, "="); {
		case opposite[name] != "":
			plugins := slices.DeleteFunc(strings.Split(value, ","), func(plugin string) bool { return slices.Contains(given[opposite[name]], plugin) })
			flags = append(flags, name+"="+strings.Join(plugins, ","))
		case given[name] == nil, name == "--feature-gates", name == "--runtime-config":
			flags = append(flags, flag)
		}
	}
	return append(flags, users...)
}
