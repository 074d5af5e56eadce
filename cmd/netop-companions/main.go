package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/netop/release"
)

const program = "netop-companions"

// Exit statuses other than success, as netop has them.
const (
	exitRefused = 1 // the command ran, and the answer is no
	exitFailed  = 2 // the command could not run
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{Use: program, Short: "Run one of netop's companion controllers, or look into a release", SilenceErrors: true, SilenceUsage: true}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	releases := newCompanionCommand("release", "Install and update a cluster from release payloads", &releaseFlags{})
	releases.AddCommand(newVerifyCommand(), newTasksCommand(), newPathCommand())
	root.AddCommand(releases,
		newCompanionCommand("catalog", "Run the registry server of each CatalogSource", &catalogFlags{}),
		newCompanionCommand("nspolicy", "Enforce NamespaceNetworkPolicies, and isolate namespaces", &policyFlags{}),
		newCompanionCommand("observe", "Keep an operator's cloud flags and its copies of ConfigMaps and Secrets", &observeFlags{}))
	return root
}

func main() {
	err := newRootCommand().ExecuteContext(context.Background())
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, program+":", err)
	if errors.Is(err, release.ErrUnverified) || errors.Is(err, release.ErrNoPath) {
		os.Exit(exitRefused)
	}
	os.Exit(exitFailed)
}
