package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/cmd/netop/internal/input"
	"example.com/cmd/netop/internal/oc"
	"example.com/cmd/netop/internal/wayback"
	"example.com/internal/redact"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/history"
)

type historyCommand struct {
	// plan judges the way back.
	plan planCommand
	to   int
}

func newHistoryCommand() *cobra.Command {
	var h historyCommand
	cmd := &cobra.Command{
		Use:   "history [--to REVISION]",
		Short: "Show the last changes to the network's configuration, and the patch that goes back",
		Long: `Show what changed between the last ten specs that the operator applied, when, and by which field manager. Then
print the patch that goes back, with what "netop plan" says of it, since some changes cannot be undone.
Nothing is written. Upstream's operator keeps no history.

The patch leads from the present spec, which may be a refused one, to the last revision that differs from it.
A change that only removed a field has no field manager. Additional networks in which the history has masked
what might be credentials must be put back by hand.

-o json has revisions, notes and back, with to, commands and plan.

Exit status: 0 the history was read, whatever it says; 2 it could not be.`,
		Example: `  # Undo the last edit, whether it was applied or refused
  netop history

  netop history --to 4`,
		Args: cobra.NoArgs,
		RunE: h.run,
	}
	h.plan.addClusterFlags(cmd)
	h.plan.summary = true
	cmd.Flags().IntVar(&h.to, "to", 0, "the `REVISION` to go back to (default: the last that differs from the present spec)")
	return cmd
}

// chronicle is the output of history. Scripts depend on its field names.
type chronicle struct {
	Revisions []revision `json:"revisions"`
	// Back is nil if there is nothing to go back to.
	Back  *wayBack `json:"back,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

type revision struct {
	Number  int         `json:"number"`
	Time    metav1.Time `json:"time"`
	Manager string      `json:"manager,omitempty"`
	// Changes are those since the revision before. Remark says why there are none.
	Changes []apply.FieldChange `json:"changes"`
	Remark  string              `json:"remark,omitempty"`
}

type wayBack struct {
	To       int      `json:"to"`
	Commands []string `json:"commands"`
	// Plan is nil if the patches could not be planned.
	Plan *forecast `json:"plan,omitempty"`
}

func (h *historyCommand) run(cmd *cobra.Command, _ []string) error {
	cluster, err := h.plan.cluster.connect(cmd.Context())
	if err != nil {
		return err
	}
	defer cluster.close()
	state, err := cluster.state(cmd.Context())
	if err = cmp.Or(err, cluster.requireNetwork(state)); err != nil {
		return err
	}
	result := chronicle{Revisions: describeRevisions(state.history)}
	if state.foreign {
		result.Notes = append(result.Notes, "Another operator runs this cluster, and keeps no history.")
	} else if len(result.Revisions) == 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("ConfigMap %s/%s has no history yet.", history.Namespace, history.Name))
	}
	if err := h.goBack(cmd.Context(), cluster, &input.Reader{Stdin: cmd.InOrStdin()}, state, &result); err != nil {
		return err
	}
	if h.plan.output.format == formatText {
		return result.print(cmd.OutOrStdout())
	}
	return h.plan.output.encode(cmd.OutOrStdout(), result)
}

func describeRevisions(log history.Log) []revision {
	revisions := make([]revision, len(log.Revisions))
	for n, r := range log.Revisions {
		revisions[n] = revision{Number: r.Number, Time: r.Time, Manager: r.Manager, Changes: []apply.FieldChange{}}
		switch described := &revisions[n]; {
		case r.Spec == nil:
			described.Remark = "there was no room to keep this spec"
		case n == 0 || log.Revisions[n-1].Spec == nil:
			described.Remark = "no earlier spec is kept to compare with"
		default:
			for _, change := range history.Changes(log.Revisions[n-1].Spec, r.Spec) {
				described.Changes = append(described.Changes, apply.FieldChange{
					Path: "spec." + strings.Join(change.Path, "."), Before: redact.Text(change.Before), After: redact.Text(change.After),
				})
			}
			if len(described.Changes) == 0 {
				described.Remark = "only masked text in spec.additionalNetworks changed"
			}
		}
	}
	return revisions
}

func (h *historyCommand) goBack(ctx context.Context, cluster *liveCluster, reader *input.Reader, state clusterState, result *chronicle) error {
	in := state.input(netop.Proposal{})
	live := config.Merge(in.Spec, in.Cluster)
	for _, target := range slices.Backward(state.history.Revisions) {
		if h.to != 0 && target.Number != h.to || target.Spec == nil {
			continue
		}
		patches, masked := wayback.To(target.Spec, live)
		if masked {
			result.Notes = append(result.Notes, fmt.Sprintf("Put spec.additionalNetworks back by hand: revision %d has them only with what might be credentials masked.", target.Number))
		} else if len(patches) == 0 && h.to == 0 {
			continue
		}
		result.Back = &wayBack{To: target.Number, Commands: []string{}}
		var from input.Sources
		for _, patch := range patches {
			result.Back.Commands, from.Patches = append(result.Back.Commands, oc.Patch(patch.Group, patch.Body)), append(from.Patches, patch.Body)
		}
		if len(patches) == 0 {
			return nil
		}
		edits, err := reader.Edits(from)
		var plan forecast
		if err == nil {
			plan, err = h.plan.forecast(ctx, cluster, reader, edits)
		}
		if err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("The way back could not be judged: %v.", err))
		} else {
			result.Back.Plan = &plan
		}
		return nil
	}
	if h.to != 0 {
		return fmt.Errorf("--to: the history has no spec of revision %d", h.to)
	}
	return nil
}

func (c chronicle) print(w io.Writer) error {
	colours := paletteFor(w)
	var text strings.Builder
	for _, r := range c.Revisions {
		fmt.Fprintf(&text, "Revision %d, applied %s", r.Number, r.Time.UTC().Format(time.RFC3339))
		if r.Manager != "" {
			text.WriteString(", by " + printable(r.Manager))
		}
		if text.WriteString("\n"); r.Remark != "" {
			text.WriteString("    (" + r.Remark + ")\n")
		}
		for _, field := range r.Changes {
			printField(&text, colours, field)
		}
	}
	if back := c.Back; back != nil && len(back.Commands) == 0 {
		fmt.Fprintf(&text, "\nNo patch leads back to revision %d.\n", back.To)
	} else if back != nil {
		fmt.Fprintf(&text, "\nTo go back to revision %d:\n", back.To)
		for _, command := range back.Commands {
			printIndented(&text, command)
		}
		if back.Plan != nil {
			back.Plan.printVerdict(&text, colours)
		}
	}
	text.WriteString(judgement{Notes: c.Notes}.remarks(colours))
	_, err := io.WriteString(w, text.String())
	return err
}
