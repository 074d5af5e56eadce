package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/input"
	"example.com/netop/config"
	"example.com/netop/sdn"
)

// configurationFlags describe a configuration, and the cluster it is for, to the commands that work offline.
type configurationFlags struct {
	files        []string
	previous     string
	platform     string
	hosted       bool
	hostMTU      int
	featureGates []string
	sdn          bool
}

func (f *configurationFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	addFilesFlag(cmd, &f.files, "Network objects or an install-config.yaml")
	flags.StringVar(&f.previous, "previous", "", "`FILE` with the configuration now applied: the applied-cluster ConfigMap, or a Network object")
	flags.StringVar(&f.platform, "platform", "", "platform `TYPE`, such as AWS or BareMetal (default: the install-config's, or None)")
	flags.BoolVar(&f.hosted, "hosted", false, "the control plane is hosted in another cluster")
	flags.IntVar(&f.hostMTU, "host-mtu", 0, "the nodes' `MTU` (default: 1500, where it is needed)")
	flags.StringSliceVar(&f.featureGates, "feature-gates", nil, "feature `GATES` that are on, such as NoOverlayMode,AWSDualStackInstall=true")
	addSDNFlag(cmd, &f.sdn)
	completeWith(cmd, "platform", input.Platforms()...)
}

func addFilesFlag(cmd *cobra.Command, files *[]string, content string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil, "`FILE` or folder with "+content+"; - is standard input; repeatable")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// configuration is what the flags and files amount to.
type configuration struct {
	config.Input
	installation input.Installation
	// notes say what was assumed or passed over.
	notes []string
}

// load takes arguments as further files, which is what a shell makes of "-f *.yaml".
func (f *configurationFlags) load(reader *input.Reader, arguments []string) (configuration, error) {
	if len(f.files) == 0 {
		return configuration{}, errors.New("no input: name a file or folder with -f, or standard input with -f -")
	}
	if f.hostMTU < 0 {
		return configuration{}, fmt.Errorf("--host-mtu: %d is not an MTU", f.hostMTU)
	}
	networks, err := reader.Networks(slices.Concat(f.files, arguments)...)
	if err != nil {
		return configuration{}, err
	}
	installation := networks.Installation
	c := configuration{installation: installation, notes: installation.Notes}
	c.Spec, c.Cluster = networks.Operator, networks.Cluster
	if f.previous != "" {
		if c.Previous, err = reader.Previous(f.previous); err != nil {
			return configuration{}, err
		}
	}

	env := &c.Environment
	env.Hosted, env.HostMTU = f.hosted, f.hostMTU
	if f.sdn {
		env.Plugin = &sdn.Plugin().Rules
	} else if strings.EqualFold(string(config.Merge(c.Spec, c.Cluster).DefaultNetwork.Type), string(operv1.NetworkTypeOpenShiftSDN)) {
		c.notes = append(c.notes, "OpenShiftSDN is taken for a third party's plugin; --sdn makes it the operator's own.")
	}
	if env.Platform, err = input.ParsePlatform(cmp.Or(f.platform, string(installation.Platform), "None")); err != nil {
		return configuration{}, fmt.Errorf("--platform: %w", err)
	}
	if installation.Platform != "" && installation.Platform != env.Platform {
		c.notes = append(c.notes, fmt.Sprintf("--platform %s replaces the install-config's %s.", env.Platform, installation.Platform))
	}
	if env.FeatureGates, err = input.ParseFeatureGates(slices.Concat(installation.FeatureGates, f.featureGates)); err != nil {
		return configuration{}, fmt.Errorf("--feature-gates: %w", err)
	}
	return c, nil
}
