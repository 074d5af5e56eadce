package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "netop",
		Short: "Run OpenShift's cluster network operator, or check its configuration",
		Long: `netop is OpenShift's cluster network operator, and a tool for those who look after a cluster's network.

validate, render, plan, status and history never change a cluster. They work whether it is run by netop or by
OpenShift's own operator, which is called upstream here.

Installed on the PATH as oc-netop or kubectl-netop, this runs as "oc netop" or "kubectl netop". A link named
oc_complete-netop or kubectl_complete-netop completes that.

Scripts should use -o json or -o yaml, whose field names are stable. Messages and the text form are not.
Colour is used only on a terminal, and not if NO_COLOR is set.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newProbeMTUCommand(), newCheckEndpointsCommand(), newCheckTargetCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newStartCommand(), newValidateCommand(), newRenderCommand(), newPlanCommand(), newStatusCommand(), newHistoryCommand(), newVersionCommand())
	root.AddCommand(newInputTopic())
	return root
}
