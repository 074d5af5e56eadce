package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/cmd/netop/internal/oc"
	"example.com/cmd/netop/internal/preflight"
	"example.com/internal/marks"
	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/plugin"
)

// migrationForecast is the preflight of a cluster that runs OpenShiftSDN. Scripts depend on its field names.
type migrationForecast struct {
	netop.MigrationPlan

	// Live and Offline say that nothing is in the way of that kind.
	Live    bool `json:"live"`
	Offline bool `json:"offline"`
	Nodes   int  `json:"nodes"`
}

// addMigration adds nothing unless the cluster has yet to leave OpenShiftSDN.
func (c *liveCluster) addMigration(ctx context.Context, operator *netop.Operator, proposal netop.Proposal, in config.Input, f *forecast) error {
	plan, err := operator.PlanMigration(ctx, proposal)
	if apierrors.IsForbidden(err) {
		f.Notes = append(f.Notes, fmt.Sprintf("The migration from OpenShiftSDN was not looked at: %v.", err))
		return nil
	}
	if err != nil || plan == nil {
		return err
	}
	var nodes corev1.NodeList
	var pools mcfgv1.MachineConfigPoolList
	notes, err := c.listIfAllowed(ctx, corev1.Resource("nodes"), &nodes)
	if err == nil && !c.isHosted() {
		var more []string
		more, err = c.listIfAllowed(ctx, mcfgv1.Resource("machineconfigpools"), &pools)
		notes = append(notes, more...)
	}
	if c.folder != nil {
		notes = append(notes, "Egress routers, egress firewalls and egress IPs were looked for only in what was gathered, which is seldom all of the users' namespaces.")
	}
	for _, note := range notes {
		if !slices.Contains(f.Notes, note) {
			f.Notes = append(f.Notes, note)
		}
	}

	m := &migrationForecast{MigrationPlan: *plan, Nodes: len(nodes.Items)}
	m.Blockers, m.Conversions = append([]config.Blocker{}, m.Blockers...), append([]plugin.Conversion{}, m.Conversions...)
	after := config.Merge(in.Spec, in.Cluster)
	after.DefaultNetwork.Type = plan.To
	for _, problem := range preflight.Collisions(nodes.Items, after, in.Previous, in.Environment) {
		m.Blockers = append(m.Blockers, config.Blocker{Problem: problem, Reason: "NetworkOverlap"})
	}
	for _, problem := range preflight.Pools(pools.Items) {
		m.Blockers = append(m.Blockers, config.Blocker{Problem: problem, Reason: "MachineConfigPoolNotReady"})
	}
	converts := !slices.ContainsFunc(m.Conversions, func(c plugin.Conversion) bool { return c.Outcome == plugin.Inconvertible })
	m.Offline = converts && !slices.ContainsFunc(m.Blockers, func(b config.Blocker) bool { return !b.LiveOnly })
	m.Live = converts && len(m.Blockers) == 0
	f.Migration = m
	return err
}

func (m *migrationForecast) print(text *strings.Builder, colours palette) {
	if m == nil {
		return
	}
	verdict := colours.red("blocked")
	if m.Live {
		verdict = colours.green("possible, live or offline")
	} else if m.Offline {
		verdict = colours.yellow("possible offline only")
	}
	fmt.Fprintf(text, "\nMigration to %s: %s\n", m.To, verdict)
	for _, blocker := range m.Blockers {
		label := "Blocks it"
		if blocker.LiveOnly {
			label = "Blocks a live one"
		}
		fmt.Fprintf(text, "%s: %s\n", colours.red(label), printable(blocker.String()))
	}
	printConversions(text, colours, m.Conversions)
	fmt.Fprintf(text, "Each node reboots %d times", m.Reboots)
	if m.Nodes > 0 {
		fmt.Fprintf(text, ", which is %d reboots in all", m.Reboots*m.Nodes)
	}
	text.WriteString(".\n")
	if m.Live {
		fmt.Fprintf(text, "To begin live: %s\n",
			oc.Patch(configv1.GroupName, fmt.Sprintf(`{"metadata":{"annotations":{%q:""}},"spec":{"networkType":%q}}`, marks.LiveMigrationAnnotation, m.To)))
	}
}
