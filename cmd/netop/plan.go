package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/input"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/plugin"
)

// exitDiffers is what "kubectl diff" ends with when there are differences.
const exitDiffers = 1

type planCommand struct {
	files   []string
	cluster clusterFlags
	release releaseFlags
	output  *outputFlag
	summary bool
	sdn     bool
}

func newPlanCommand() *cobra.Command {
	var p planCommand
	cmd := &cobra.Command{
		Use:   "plan [-f FILE...]",
		Short: "Show what a change would do to a running cluster, without making it",
		Long: `Show what the operator would do to a running cluster: the objects that change, the workloads that restart and
in what order, and whether nodes reboot. Nothing is written, but the dry runs need the rights that the writes would.

An object from "oc get -o yaml", which has a resourceVersion or uid, replaces the live one. Any other is merged
over it, as "oc apply" would. With no file, the plan shows drift, or what taking over from another operator would do.

The release and the operator's settings are those of the operator's Deployment in the cluster. If there is none,
they come from the variables that "netop start" reads.

Exit status: 0 nothing would change, 1 something would, 2 the change was refused, or could not be planned.`,
		Example: `  # Has anything drifted?
  netop plan

  # Try an edit
  oc get network.operator/cluster -o yaml > network.yaml
  $EDITOR network.yaml
  netop plan -f network.yaml

  # A hosted cluster
  netop plan -f network.yaml --context lab --management-context hub --hosted-namespace clusters-lab`,
		RunE: p.run,
	}
	addFilesFlag(cmd, &p.files, "Network objects")
	p.cluster.addTo(cmd)
	p.release.addTo(cmd, "the operator's", "the operator's")
	addSDNFlag(cmd, &p.sdn)
	p.output = addOutputFlag(cmd, formatText, formatJSON, formatYAML)
	cmd.Flags().BoolVar(&p.summary, "summary", false, "name the objects that change, without their fields")
	return cmd
}

// forecast is the output of plan. Scripts depend on its field names.
type forecast struct {
	Verdict  config.Verdict   `json:"verdict"`
	Errors   []config.Problem `json:"errors"`
	Warnings []config.Problem `json:"warnings"`
	Notes    []string         `json:"notes,omitempty"`
	Release  string           `json:"release"`
	Changes  []plannedChange  `json:"changes"`
	Rollouts []netop.Rollout  `json:"rollouts"`
	Reboots  []string         `json:"reboots"`
	// Inherited are the workloads that stay on upstream's pod template.
	Inherited []string `json:"inherited,omitempty"`
	// Conversions are those of a plugin migration.
	Conversions []plugin.Conversion `json:"conversions,omitempty"`
}

type plannedChange struct {
	apply.Change
	Error string `json:"error,omitempty"`
}

// verdictFailed is for a configuration that is accepted, but some of whose objects would not be.
const verdictFailed config.Verdict = "failed"

func (p *planCommand) run(cmd *cobra.Command, arguments []string) error {
	if len(p.files) == 0 && len(arguments) > 0 {
		return fmt.Errorf("unexpected argument %.80q: name a file with -f", arguments[0])
	}
	reader := &input.Reader{Stdin: cmd.InOrStdin()}
	var edits input.Edits
	if len(p.files) > 0 {
		var err error
		if edits, err = reader.Edits(slices.Concat(p.files, arguments)...); err != nil {
			return err
		}
	}
	result, err := p.forecast(cmd.Context(), reader, edits)
	if err != nil {
		return err
	}
	if p.output.format == formatText {
		err = result.print(cmd.OutOrStdout())
	} else {
		err = p.output.encode(cmd.OutOrStdout(), result)
	}
	switch {
	case err != nil:
		return err
	case result.Verdict != verdictOK:
		return &exitError{status: exitFailed}
	case result.differs():
		return &exitError{status: exitDiffers}
	}
	return nil
}

func (p *planCommand) forecast(ctx context.Context, reader *input.Reader, edits input.Edits) (forecast, error) {
	cluster, err := p.cluster.connect(ctx)
	if err != nil {
		return forecast{}, err
	}
	options, notes, err := cluster.operatorOptions(ctx, &p.release, reader)
	if err != nil {
		return forecast{}, err
	}
	options.Plugin = sdnIf(p.sdn || options.Plugin != nil)
	operator, err := netop.New(options)
	if err != nil {
		return forecast{}, err
	}
	proposal, warnings, err := cluster.guest.propose(ctx, edits)
	var plan netop.Plan
	if err == nil {
		plan, err = operator.Plan(ctx, proposal)
	}

	result := forecast{
		Verdict: verdictOK, Release: options.Release.Version, Notes: notes, Inherited: plan.Inherited, Conversions: plan.Conversions,
		Errors: []config.Problem{}, Warnings: append(append([]config.Problem{}, warnings...), plan.Warnings...),
		Changes: []plannedChange{}, Rollouts: append([]netop.Rollout{}, plan.Rollouts...), Reboots: append([]string{}, plan.Reboots...),
	}
	for _, change := range plan.Changes {
		planned := plannedChange{Change: change}
		if p.summary {
			planned.Fields = nil
		}
		if change.Err != nil {
			planned.Error = change.Err.Error()
			if errors.Is(err, change.Err) { // the operator goes on without some objects
				result.Verdict = verdictFailed
			}
		}
		result.Changes = append(result.Changes, planned)
	}
	if refusal, refused := errors.AsType[*config.Error](err); refused {
		result.Verdict, result.Errors = refusal.Verdict, refusal.Problems
	} else if err != nil && result.Verdict != verdictFailed {
		return forecast{}, fmt.Errorf("planning for release %s: %w", options.Release.Version, err)
	}
	return result, nil
}

func (f forecast) differs() bool {
	return len(f.Conversions)+len(f.Rollouts)+len(f.Reboots)+f.count(apply.Created, apply.Updated, apply.Repaired, apply.Deleted) > 0
}

func (f forecast) count(actions ...apply.Action) (n int) {
	for _, change := range f.Changes {
		if slices.Contains(actions, change.Action) {
			n++
		}
	}
	return n
}
