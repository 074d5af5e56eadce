package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/cmd/netop/internal/diagnose"
	"example.com/cmd/netop/internal/preflight"
	"example.com/netop"
	"example.com/netop/config"
)

// lookAround adds what in the cluster would make an accepted plan go wrong.
func (c *liveCluster) lookAround(ctx context.Context, in config.Input, f *forecast) error {
	var nodes corev1.NodeList
	notes, err := c.listIfAllowed(ctx, corev1.Resource("nodes"), &nodes)
	if f.Notes = append(f.Notes, notes...); err != nil {
		return err
	}
	// The operator judges without the nodes' MTU, which it must not refuse a running cluster for.
	judged, _, _ := netop.Validate(in)
	if in.Environment.HostMTU != 0 {
		f.Warnings = slices.DeleteFunc(f.Warnings, isAboutMTU)
		f.Warnings = append(f.Warnings, slices.DeleteFunc(judged.Warnings, func(w config.Problem) bool { return !isAboutMTU(w) })...)
	}
	if judged.Spec != nil {
		f.Warnings = append(f.Warnings, preflight.Nodes(nodes.Items, judged.Spec, in.Previous, in.Environment)...)
	}

	if len(f.Reboots) > 0 {
		var pools mcfgv1.MachineConfigPoolList
		if notes, err = c.listIfAllowed(ctx, mcfgv1.Resource("machineconfigpools"), &pools); err != nil {
			return err
		}
		f.Notes, f.Warnings = append(f.Notes, notes...), append(f.Warnings, preflight.Pools(pools.Items)...)
	}

	workloads, err := c.workloads(ctx)
	if err != nil {
		return err
	}
	causes, notes, err := c.causes(ctx, workloads)
	f.Notes, f.Warnings = append(f.Notes, notes...), append(f.Warnings, stuckWorkloads(workloads, causes)...)
	return err
}

func isAboutMTU(warning config.Problem) bool {
	return strings.HasPrefix(warning.Field, "spec.") && strings.Contains(warning.Field, ".mtu")
}

func stuckWorkloads(workloads []workloadStatus, causes []diagnose.Cause) (warnings []config.Problem) {
	const advice = ", and a change would queue behind that: see 'netop status' first"
	warn := func(workload, trouble string) {
		if !slices.ContainsFunc(warnings, func(w config.Problem) bool { return w.Field == workload }) {
			warnings = append(warnings, config.Problem{Field: workload, Message: "is stuck already (" + trouble + ")" + advice})
		}
	}
	for _, cause := range causes {
		warn(cause.Workload(), fmt.Sprintf("%s on %s", cause.Reason, counted(len(cause.Pods), "pod")))
	}
	for _, w := range workloads {
		if w.State == stateHung {
			warn(diagnose.Cause{Cluster: w.Cluster, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}.Workload(), "its rollout has not moved for ten minutes")
		}
	}
	return warnings
}
