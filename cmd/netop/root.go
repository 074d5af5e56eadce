package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "netop",
		Short:         "Run OpenShift's cluster network operator, or check its configuration",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newProbeMTUCommand(), newCheckEndpointsCommand(), newCheckTargetCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newStartCommand(), newValidateCommand(), newRenderCommand(), newPlanCommand(), newStatusCommand(), newHistoryCommand(), newVersionCommand())
	return root
}
