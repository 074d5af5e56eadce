// Package oc writes commands for an administrator to paste into a shell.
package oc

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`^[\w./=:,-]+$`)

// Command quotes each argument that a shell would not take as it is.
func Command(arguments ...string) string {
	line := "oc"
	for _, argument := range arguments {
		if !plain.MatchString(argument) {
			argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
		line += " " + argument
	}
	return line
}

// Patch is the command that merges a patch into the Network object of an API group.
func Patch(group, patch string) string {
	return Command("patch", "network."+group, "cluster", "--type", "merge", "-p", patch)
}
