package build

import (
	"strings"
)

// Script is a container's command that runs a static script under bash, with
// name as $0. The container's arguments become "$@". It suits exec probes too,
// which the kubelet expands in the same way.
func Script(name, script string) []string {
	// Unlike Literal, this escapes only what the kubelet would change, so that the script stays readable.
	pieces := strings.Split(script, "$$")
	for n, piece := range pieces {
		pieces[n] = strings.ReplaceAll(piece, "$(", "$$(")
	}
	return HookScript(name, strings.Join(pieces, "$$$$"))
}

// HookScript is [Script] for lifecycle hooks, whose commands the kubelet runs as they are.
func HookScript(name, script string) []string { return []string{"/bin/bash", "-c", script, name} }

// Literals is [Literal] for a list of arguments.
func Literals(texts ...string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = Literal(text)
	}
	return escaped
}
