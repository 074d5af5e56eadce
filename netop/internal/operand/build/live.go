package build

import (
	_ "embed"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
)

//go:embed only-under.sh
var onlyUnderScript string

// Before has a script run ahead of a container's command, which it gets as its arguments.
func Before(c Container, name, script string) {
	c.Command = slices.Concat(Script(name, script), c.Command)
}

// OnlyUnder has a container idle, during a live migration, on the nodes that booted with the other plugin.
func OnlyUnder(plugin operv1.NetworkType, c Container) {
	c.Command = slices.Concat(Script("only-under", onlyUnderScript), []string{string(plugin), "idle"}, c.Command)
	if c.Lifecycle != nil && c.Lifecycle.PostStart != nil {
		onlyUnder(plugin, c.Lifecycle.PostStart.Exec, HookScript)
	}
	ReadyUnlessUnder(plugin, c)
}

// ReadyUnlessUnder has a container's readiness probe pass on the nodes that booted with the other plugin.
func ReadyUnlessUnder(plugin operv1.NetworkType, c Container) {
	if c.ReadinessProbe != nil {
		onlyUnder(plugin, c.ReadinessProbe.Exec, Script)
	}
}

func onlyUnder(plugin operv1.NetworkType, action *core.ExecActionApplyConfiguration, script func(name, script string) []string) {
	action.Command = slices.Concat(script("only-under", onlyUnderScript), []string{string(plugin), "succeed"}, action.Command)
}
