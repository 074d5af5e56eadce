package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/netop/plugin"
	"example.com/netop/sdn"
)

func addSDNFlag(cmd *cobra.Command, on *bool) {
	cmd.Flags().BoolVar(on, "sdn", false, "the operator runs OpenShiftSDN and migrates it, as one with SDN_IMAGE does")
}

func sdnIf(on bool) *plugin.Plugin {
	if !on {
		return nil
	}
	return sdn.Plugin()
}

// printConversions ends with those that need an administrator.
func printConversions(text *strings.Builder, colours palette, conversions []plugin.Conversion) {
	for _, group := range []struct {
		outcome plugin.Outcome
		label   string
	}{
		{plugin.Convertible, colours.green("Converted")},
		{plugin.Waiting, colours.green("Converted later")},
		{plugin.Dropped, colours.yellow("Dropped")},
		{plugin.Inconvertible, colours.red("Cannot be converted")},
	} {
		for _, conversion := range conversions {
			if conversion.Outcome == group.outcome {
				fmt.Fprintf(text, "%s: %s\n", group.label, printable(conversion.String()))
			}
		}
	}
}
