package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/input"
	"example.com/cmd/netop/internal/installer"
	"example.com/netop/config"
	"example.com/netop/sdn"
)

// configurationFlags describe a configuration, and the cluster it is for, to the commands that work offline.
type configurationFlags struct {
	edits        editFlags
	gathered     string
	previous     string
	platform     string
	hosted       bool
	hostMTU      int
	featureGates []string
	sdn          bool
}

func (f *configurationFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.edits.addTo(cmd, "Network objects, patches or an install-config.yaml")
	addGatheredFlag(cmd, &f.gathered)
	flags.StringVar(&f.previous, "previous", "", "`FILE` with the configuration now applied: the applied-cluster ConfigMap, or a Network object")
	flags.StringVar(&f.platform, "platform", "", "platform `TYPE`, such as AWS or BareMetal (default: the input's, or None)")
	flags.BoolVar(&f.hosted, "hosted", false, "the control plane is hosted in another cluster")
	flags.IntVar(&f.hostMTU, "host-mtu", 0, "the nodes' `MTU` (default: 1500, where it is needed)")
	flags.StringSliceVar(&f.featureGates, "feature-gates", nil, "feature `GATES` to turn on or off, such as NoOverlayMode,EVPN=false")
	addSDNFlag(cmd, &f.sdn)
	completeWith(cmd, "platform", input.Platforms()...)
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// configuration is what the flags and files amount to.
type configuration struct {
	config.Input
	installation input.Installation
	edits        input.Edits
	// disabledGates matter to rendering alone: the rules follow no gate that is on by default.
	disabledGates []configv1.FeatureGateName
	// errors and warnings are those of the installer and the API server, of which refuser is the first that has an error.
	errors, warnings []config.Problem
	refuser          string
	// notes say what was assumed or passed over.
	notes  []string
	strict bool
}

func (c *configuration) refuse(refuser string, problems ...config.Problem) {
	if len(problems) > 0 {
		c.refuser, c.errors = cmp.Or(c.refuser, refuser), append(c.errors, problems...)
	}
}

func (f *configurationFlags) load(ctx context.Context, reader *input.Reader, arguments []string) (c configuration, err error) {
	if f.hostMTU < 0 {
		return configuration{}, fmt.Errorf("--host-mtu: %d is not an MTU", f.hostMTU)
	}
	from, err := f.edits.sources(arguments, &f.gathered)
	if err == nil && f.gathered != "" {
		c, err = f.fromGathered(ctx, reader, from)
	} else if err == nil {
		c, err = f.fromFiles(reader, from)
	}
	if err != nil {
		return configuration{}, err
	}
	installation := c.installation
	c.strict = f.edits.strict
	if f.previous != "" {
		if c.Previous, err = reader.Previous(f.previous); err != nil {
			return configuration{}, err
		}
	}

	env := &c.Environment
	env.Hosted, env.HostMTU = env.Hosted || f.hosted, cmp.Or(f.hostMTU, env.HostMTU)
	if f.sdn {
		env.Plugin = &sdn.Plugin().Rules
	} else if strings.EqualFold(string(config.Merge(c.Spec, c.Cluster).DefaultNetwork.Type), string(operv1.NetworkTypeOpenShiftSDN)) {
		c.notes = append(c.notes, "OpenShiftSDN is taken for a third party's plugin; --sdn makes it the operator's own.")
	}
	if env.Platform, err = input.ParsePlatform(cmp.Or(f.platform, string(installation.Platform), "None")); err != nil {
		return configuration{}, fmt.Errorf("--platform: %w", err)
	}
	if installation.Platform != "" && installation.Platform != env.Platform {
		c.notes = append(c.notes, fmt.Sprintf("--platform %s replaces the input's %s.", env.Platform, installation.Platform))
	}
	if env.FeatureGates, c.disabledGates, err = input.ParseFeatureGates(slices.Concat(installation.FeatureGates, f.featureGates)); err != nil {
		return configuration{}, fmt.Errorf("--feature-gates: %w", err)
	}
	if installation.Config != nil {
		problems, warnings := installer.Check(*installation.Config, *env)
		c.refuse("the installer", problems...)
		c.warnings = append(c.warnings, warnings...)
	}
	if f.gathered == "" {
		err = c.admit()
	}
	return c, err
}
