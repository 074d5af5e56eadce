package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
)

// print ends with the verdict and the disruption, which a long list of changes would scroll out of sight.
func (f forecast) print(w io.Writer) error {
	colours := paletteFor(w)
	var text strings.Builder
	for _, change := range f.Changes {
		change.print(&text, colours)
	}
	if len(f.Changes) > 0 {
		text.WriteString("\n")
	}
	f.printVerdict(&text, colours)
	f.Migration.print(&text, colours)
	_, err := io.WriteString(w, text.String())
	return err
}

func (f forecast) printVerdict(text *strings.Builder, colours palette) {
	switch {
	case f.Verdict == verdictDoubtful:
		fmt.Fprintf(text, "%s: --strict refuses this; %s\n", colours.red("doubtful"), f.tally())
		f.printDisruption(text, colours)
	case f.Verdict == config.Invalid || f.Verdict == config.Unsafe:
		fmt.Fprintf(text, "%s: this would be refused, and the network would run as before\n", colours.red(string(f.Verdict)))
	case f.Verdict == verdictFailed:
		fmt.Fprintf(text, "%s: %s marked ! could not be applied; %s\n", colours.red("failed"), counted(f.count(apply.Failed), "object"), f.tally())
		f.printDisruption(text, colours)
	case f.differs():
		fmt.Fprintf(text, "%s: %s\n", colours.green("ok"), f.tally())
		f.printDisruption(text, colours)
	default:
		fmt.Fprintf(text, "%s: nothing would change at release %s\n", colours.green("ok"), printable(f.Release))
	}
	printInherited(text, f.Inherited)
	text.WriteString(judgement{Errors: f.Errors, Warnings: f.Warnings, Notes: f.Notes}.remarks(colours))
}

func (f forecast) tally() string {
	return fmt.Sprintf("%d to create, %d to change, %d to delete at release %s",
		f.count(apply.Created), f.count(apply.Updated, apply.Repaired), f.count(apply.Deleted), printable(f.Release))
}

func (f forecast) printDisruption(text *strings.Builder, colours palette) {
	printConversions(text, colours, f.Conversions)
	if len(f.Rollouts) == 0 {
		text.WriteString("No pods restart.\n")
	}
	for _, rollout := range f.Rollouts {
		object := apply.Change{Kind: rollout.Kind, Ref: apply.Ref{Cluster: rollout.Cluster, Namespace: rollout.Namespace, Name: rollout.Name}}
		fmt.Fprintf(text, "Step %d: %s %s\n", rollout.Step, object.Object(), effectOf(rollout))
	}
	if len(f.Reboots) == 0 {
		text.WriteString("No node reboots.\n")
	} else {
		fmt.Fprintf(text, "%s: %s\n", colours.yellow("Nodes reboot"), strings.Join(f.Reboots, "; "))
	}
}

func effectOf(rollout netop.Rollout) string {
	switch {
	case rollout.New:
		return "starts"
	case rollout.Kind == "DaemonSet":
		return "restarts on " + counted(rollout.Pods, "node")
	}
	return "restarts " + counted(rollout.Pods, "pod")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (c plannedChange) print(text *strings.Builder, colours palette) {
	line := printable(c.Object())
	switch c.Action {
	case apply.Created:
		line = colours.green("+ " + line)
	case apply.Updated:
		line = colours.yellow("~ " + line)
	case apply.Repaired:
		line = colours.yellow("~ "+line) + " (drift)"
	case apply.Deleted:
		line = colours.red("- " + line)
	case apply.Failed:
		line = colours.red("! " + printable(cmp.Or(c.Error, line)))
	default:
		line = fmt.Sprintf("= %s is %s: %s", line, c.Action, printable(c.Reason))
	}
	text.WriteString(line + "\n")
	for _, field := range c.Fields {
		printField(text, colours, field)
	}
}

// longestInline is how much of a path and its two values fits on one line.
const longestInline = 110

func printField(text *strings.Builder, colours palette, field apply.FieldChange) {
	const absent = "(none)"
	before, after := linesOf(field.Before), linesOf(field.After)
	if len(before) <= 1 && len(after) <= 1 && len(field.Path+field.Before+field.After) <= longestInline {
		fmt.Fprintf(text, "    %s: %s -> %s\n", printable(field.Path),
			colours.red(printable(cmp.Or(field.Before, absent))), colours.green(printable(cmp.Or(field.After, absent))))
		return
	}
	fmt.Fprintf(text, "    %s:\n", printable(field.Path))
	for _, edit := range difflib.NewMatcher(before, after).GetOpCodes() {
		if edit.Tag == 'e' {
			continue
		}
		for _, line := range before[edit.I1:edit.I2] {
			fmt.Fprintf(text, "      %s\n", colours.red("- "+printable(line)))
		}
		for _, line := range after[edit.J1:edit.J2] {
			fmt.Fprintf(text, "      %s\n", colours.green("+ "+printable(line)))
		}
	}
}

// linesOf takes JSON. A string, such as a file in a ConfigMap, is split into lines; any other value is one.
func linesOf(value string) []string {
	if value == "" {
		return nil
	}
	var content string
	if json.Unmarshal([]byte(value), &content) != nil {
		return []string{value}
	}
	return strings.Split(content, "\n")
}
