package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"example.com/cmd/netop/internal/capacity"
	"example.com/cmd/netop/internal/input"
	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/render"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE...",
		Short: "Check a network configuration, or a change to one, without a cluster",
		Long: `Check a network configuration as the installer, the API server and the operator would, and say how many nodes and
pods it has room for. With --previous or --from, also check that a running cluster can safely be changed to it.
"netop help input" lists the files that it takes, and "go doc example.com/netop/config" the operator's rules.

The verdict is one of:
  ok        accepted, perhaps with warnings
  invalid   no cluster could run it
  unsafe    it is valid, but this cluster cannot be changed to it
  doubtful  it has warnings, and --strict was given

The API server's rules are the enumerations, limits, patterns and CEL rules of both CRDs. With --previous, which is
not the stored object, its rules about a change are only warnings. A cluster in an MTU migration counts as running
the target MTU.

For an install-config, the installer's rules about the network are added:
  - Each range is written as its network's address, and there is a node subnet for every machine.
  - Machines, pods, services and OVN's own subnets do not overlap.
  - Services have at most a /12 or a /108, and all IPv4 pod ranges have one hostPrefix.
  - Dual stack has machines of both families, and a platform that supports the families and their order.
  - clusterNetworkMTU is for AWS, from 1000 to 8901.
  - The virtual IPs and the proxy are sound.
  - The plugin is not Kuryr, nor OpenShiftSDN without --sdn.

The room for nodes and pods counts addresses. Kubelets and OpenShift have lower limits of their own.

-o json has verdict, errors and warnings (each with a field and a message), notes, platform, capacity, and the
defaulted spec.

Exit status: 0 accepted, 1 refused, 2 could not run.`,
		Example: `  # Before installing
  netop validate -f install-config.yaml
  netop validate -f manifests/ --platform BareMetal --host-mtu 9000

  # Before editing a running cluster
  oc get network.operator/cluster network.config/cluster -o yaml > network.yaml
  $EDITOR network.yaml
  oc get configmap applied-cluster -n openshift-network-operator -o yaml |
    netop validate -f network.yaml --previous - --platform AWS

  # A patch, for a cluster that you have a must-gather of
  netop validate --from must-gather.tar.gz -p '{"spec":{"useMultiNetworkPolicy":true}}'

  # See the defaults filled in
  netop validate -f network.yaml -o yaml`,
	}
	var flags configurationFlags
	flags.addTo(cmd)
	version := cmd.Flags().String("release-version", "", "`VERSION` of OpenShift, which decides what fields and feature gates there are (default: a gathered cluster's, or 4.22)")
	output := addOutputFlag(cmd, formatText, formatJSON, formatYAML)
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		configuration, err := flags.load(cmd.Context(), &input.Reader{Stdin: cmd.InOrStdin()}, arguments)
		if err != nil {
			return err
		}
		if *version != "" {
			if err := (render.Release{Version: *version}).Supported(); err != nil {
				return fmt.Errorf("--release-version: %w", err)
			}
			configuration.Environment.Release = *version
		}
		result := judge(configuration)
		if output.format == formatText {
			err = result.print(cmd.OutOrStdout())
		} else {
			err = output.encode(cmd.OutOrStdout(), result)
		}
		if err == nil && result.Verdict != verdictOK {
			return &exitError{status: exitRefused}
		}
		return err
	}
	return cmd
}

const verdictOK config.Verdict = "ok"

// judgement is the output of validate. Scripts depend on its field names.
type judgement struct {
	Verdict  config.Verdict        `json:"verdict"`
	Errors   []config.Problem      `json:"errors"`
	Warnings []config.Problem      `json:"warnings"`
	Notes    []string              `json:"notes,omitempty"`
	Platform configv1.PlatformType `json:"platform"`
	Capacity *capacity.Capacity    `json:"capacity,omitempty"`
	// Defaulted is nil after a refusal.
	Defaulted *operv1.NetworkSpec `json:"defaulted,omitempty"`

	refuser string
}

func judge(c configuration) judgement {
	result, assumedMTU, err := netop.Validate(c.Input)
	if assumedMTU {
		c.notes = append(c.notes, fmt.Sprintf("The nodes' MTU is taken to be %d; --host-mtu gives another.", result.HostMTU))
	}
	v := judgement{
		Verdict:   verdictOK,
		Errors:    []config.Problem{},
		Warnings:  append(append([]config.Problem{}, c.warnings...), result.Warnings...),
		Notes:     c.notes,
		Platform:  c.Environment.Platform,
		Defaulted: result.Spec,
	}
	if refusal, refused := errors.AsType[*config.Error](err); refused {
		v.Verdict, v.Errors = refusal.Verdict, refusal.Problems
	}
	v.addRefusals(c)
	if v.Verdict == verdictOK {
		v.Capacity = capacity.Of(result.Spec)
		if ovn := result.Spec.DefaultNetwork.OVNKubernetesConfig; result.HostMTU == 0 && c.Previous == nil && ovn != nil && ptr.Deref(ovn.MTU, 0) > usualPodMTU {
			v.Notes = append(v.Notes, fmt.Sprintf("An MTU of %d is too large for nodes with the usual 1500; --host-mtu checks it against yours.", *ovn.MTU))
		}
		// Any name is a valid plugin, so a misspelt one would pass in silence.
		if plugin := result.Spec.DefaultNetwork.Type; plugin != operv1.NetworkTypeOVNKubernetes && plugin != "OpenShiftSDN" {
			v.Notes = append(v.Notes, fmt.Sprintf("%+.80q is taken for a third party's plugin, which you must install; the operator's own is OVNKubernetes.", plugin))
		}
	}
	if c.strict {
		tighten(&v.Verdict, &v.Errors, &v.Warnings)
	}
	return v
}

// usualPodMTU is OVN-Kubernetes' on Ethernet.
const usualPodMTU = 1400

// addRefusals adds those of the installer and the API server, for the fields that the operator has not refused too.
func (v *judgement) addRefusals(c configuration) {
	operators := v.Errors
	if len(operators) == 0 {
		v.refuser = c.refuser
	}
	for _, problem := range c.errors {
		if !slices.ContainsFunc(operators, func(known config.Problem) bool { return known.Field == problem.Field }) {
			v.Verdict, v.Defaulted, v.Errors = config.Invalid, nil, append(v.Errors, problem)
		}
	}
}

func (v judgement) print(w io.Writer) error {
	colours := paletteFor(w)
	var text strings.Builder
	switch v.Verdict {
	case config.Invalid:
		fmt.Fprintf(&text, "%s: %s would refuse this configuration on platform %s\n", colours.red("invalid"), cmp.Or(v.refuser, "the operator"), v.Platform)
	case verdictDoubtful:
		fmt.Fprintf(&text, "%s: the operator would accept this configuration on platform %s, but --strict does not\n", colours.red("doubtful"), v.Platform)
	case config.Unsafe:
		fmt.Fprintf(&text, "%s: the operator would refuse this change on platform %s\n", colours.red("unsafe"), v.Platform)
	default:
		fmt.Fprintf(&text, "%s: the operator would accept this configuration on platform %s\n", colours.green("ok"), v.Platform)
		v.Capacity.Print(&text)
	}
	text.WriteString(v.remarks(colours))
	_, err := io.WriteString(w, text.String())
	return err
}

// remarks has a line for each error, warning and note.
func (v judgement) remarks(colours palette) string {
	var text strings.Builder
	for _, problem := range v.Errors {
		fmt.Fprintf(&text, "%s: %s\n", colours.red("error"), printable(problem.String()))
	}
	for _, problem := range v.Warnings {
		fmt.Fprintf(&text, "%s: %s\n", colours.yellow("warning"), printable(problem.String()))
	}
	for _, note := range v.Notes {
		fmt.Fprintf(&text, "note: %s\n", printable(note))
	}
	return text.String()
}
