package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/cmd/netop/internal/diagnose"
)

// The text has the first pods of a cause, the last lines of its message, and the first nodes of a plugin. JSON has them all.
const podsShown, linesShown, nodesShown = 5, 5, 10

func printCauses(text *strings.Builder, colours palette, causes []diagnose.Cause) {
	if len(causes) > 0 {
		fmt.Fprintf(text, "\n%s:\n", colours.red("Causes"))
	}
	for _, cause := range causes {
		heading := cause.Workload() + ": " + cause.Reason
		if cause.Container != "" {
			heading += " of container " + cause.Container
		}
		if len(cause.Pods) > 0 {
			heading += " in " + counted(len(cause.Pods), "pod")
		}
		lines := []string{heading}
		for _, pod := range cause.Pods[:min(podsShown, len(cause.Pods))] {
			line := "pod " + pod.Name + " on node " + cmp.Or(pod.Node, "(none)")
			if pod.Restarts > 0 {
				line += ", " + counted(int(pod.Restarts), "restart")
			}
			lines = append(lines, line)
		}
		if rest := len(cause.Pods) - podsShown; rest > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", rest))
		}
		lines = append(lines, quoted(cause.Message)...)
		if ended := cause.LastTermination; ended != nil {
			lines = append(append(lines, fmt.Sprintf("last ended with exit code %d (%s)", ended.ExitCode, ended.Reason)), quoted(ended.Message)...)
		}
		next := "next: "
		if cause.Cluster != "" {
			next = "next, in the " + cause.Cluster + " cluster: "
		}
		printLines(text, append(lines, next+cause.Next))
	}
}

func quoted(message string) (lines []string) {
	for line := range strings.Lines(message) {
		lines = append(lines, "| "+strings.TrimSpace(line))
	}
	return lines[max(0, len(lines)-linesShown):]
}

func printMigrations(text *strings.Builder, colours palette, migrations []diagnose.Migration) {
	for _, m := range migrations {
		fmt.Fprintf(text, "\n%s %s, step %d of %d: %s\n", colours.yellow(m.Kind+" migration"), printable(m.Goal), m.Step, m.Steps, m.Doing)
		for _, plugin := range slices.Sorted(maps.Keys(m.Nodes)) {
			nodes := m.Nodes[plugin]
			lines := append([]string{fmt.Sprintf("On %s: %s", plugin, counted(len(nodes), "node"))}, nodes[:min(nodesShown, len(nodes))]...)
			if rest := len(nodes) - nodesShown; rest > 0 {
				lines = append(lines, fmt.Sprintf("and %d more", rest))
			}
			printLines(text, lines)
		}
		next := "Next:"
		if len(m.WaitingFor) > 0 {
			printLines(text, append([]string{"Waiting for:"}, m.WaitingFor...))
			next = "Next, once that is over:"
		}
		if len(m.Next) == 0 {
			m.Next = []diagnose.Action{{Do: "Nothing: the operator goes on by itself."}}
		}
		printActions(text, next, m.Next)
		printActions(text, "To back out:", m.BackOut)
	}
}

func printActions(text *strings.Builder, heading string, actions []diagnose.Action) {
	lines := []string{heading}
	for _, action := range actions {
		if lines = append(lines, action.Do); action.Command != "" {
			lines = append(lines, "  "+action.Command)
		}
	}
	printLines(text, lines)
}

// printLines indents all but the first twice. A line break in one does not start another.
func printLines(text *strings.Builder, lines []string) {
	for n := range lines {
		lines[n] = printable(lines[n])
	}
	printIndented(text, strings.Join(lines, "\n"))
}
