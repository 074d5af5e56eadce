package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

func (s networkStatus) print(w io.Writer) error {
	colours := paletteFor(w)
	var text strings.Builder
	fmt.Fprintf(&text, "Release: %s", printable(cmp.Or(s.Version, "none yet")))
	if s.TargetVersion != "" && s.TargetVersion != s.Version {
		fmt.Fprintf(&text, ", moving to %s", printable(s.TargetVersion))
	}
	text.WriteString("\n")
	s.printConditions(&text)
	if len(s.Degraded) > 0 {
		fmt.Fprintf(&text, "\n%s:\n", colours.red("Degraded"))
	}
	for _, d := range s.Degraded {
		printIndented(&text, strings.TrimPrefix(fmt.Sprintf("%s: %s: %s", d.Source, d.Reason, d.Message), ": "))
	}
	printCauses(&text, colours, s.Causes)
	printMigrations(&text, colours, s.Migrations)
	if len(s.WaitingFor) > 0 {
		fmt.Fprintf(&text, "\n%s:\n", colours.yellow("Waiting"))
	}
	for _, step := range s.WaitingFor {
		printIndented(&text, step)
	}
	s.printWorkloads(&text, colours)
	s.printAdditions(&text, colours)
	text.WriteString(judgement{Notes: s.Notes}.remarks(colours))
	_, err := io.WriteString(w, text.String())
	return err
}

func printIndented(text *strings.Builder, message string) {
	indent := "  "
	for line := range strings.SplitSeq(message, "\n") {
		text.WriteString(indent + printable(line) + "\n")
		indent = "    "
	}
}

func (s networkStatus) printConditions(text *strings.Builder) {
	var rows []string
	for _, c := range s.Conditions {
		reason := c.Reason
		// These two messages have a section of their own.
		if c.Type != configv1.OperatorDegraded && c.Type != configv1.OperatorProgressing && c.Message != "" {
			reason += ": " + c.Message
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", printable(string(c.Type)), printable(string(c.Status)),
			c.LastTransitionTime.UTC().Format(time.RFC3339), printable(cmp.Or(reason, "-"))))
	}
	printTable(text, "CONDITION\tSTATUS\tSINCE\tREASON", rows)
}

func (s networkStatus) printWorkloads(text *strings.Builder, colours palette) {
	var rows []string
	for _, w := range s.Workloads {
		state := colours.yellow(string(w.State))
		switch w.State {
		case stateReady:
			state = colours.green(string(w.State))
		case stateHung:
			state = colours.red(string(w.State))
		}
		// Only the last column can be coloured without upsetting the widths.
		rows = append(rows, fmt.Sprintf("%s\t%s/%s\t%d\t%d\t%d\t%s\t%s", strings.TrimPrefix(w.Cluster+":"+w.Namespace, ":"),
			strings.ToLower(w.Kind), w.Name, w.Desired, w.Updated, w.Available, printable(cmp.Or(w.Version, "-")), state))
	}
	printTable(text, "NAMESPACE\tWORKLOAD\tDESIRED\tUPDATED\tAVAILABLE\tVERSION\tSTATE", rows)
}

func (s networkStatus) printAdditions(text *strings.Builder, colours palette) {
	heading := fmt.Sprintf("\n%s:\n", colours.yellow("Added by others"))
	for _, w := range s.Workloads {
		for _, addition := range w.Additions {
			text.WriteString(heading)
			heading = ""
			printIndented(text, fmt.Sprintf("%s %s/%s: %s", w.Kind, strings.TrimPrefix(w.Cluster+":"+w.Namespace, ":"), w.Name, addition))
		}
	}
}

func printTable(text *strings.Builder, heading string, rows []string) {
	if len(rows) == 0 {
		return
	}
	text.WriteString("\n")
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n%s\n", heading, strings.Join(rows, "\n"))
	_ = table.Flush() // a strings.Builder takes everything
}
