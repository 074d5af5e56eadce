package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/diagnose"
	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/status"
)

type statusCommand struct {
	cluster  clusterFlags
	output   *outputFlag
	watch    bool
	interval time.Duration
}

func newStatusCommand() *cobra.Command {
	var s statusCommand
	cmd := &cobra.Command{
		Use:   "status [--watch]",
		Short: "Show the network's conditions and rollouts, and why they are stuck",
		Long: `Show the network operator's conditions, how far each workload has come, and why it is stuck. Nothing is written.

These parts follow the conditions, where there is something to say:
  Degraded         everything that fails; the condition has only the first, which is all that upstream's operator tells
  Causes           why pods are down, the operator's own too, and the command to run next; pods that fail alike are one entry
  ... migration    for the MTU, IPsec or the plugin: the step, what it waits for, the next edit and the way back
  Waiting          the step of a rollout, and the machine config pools and workloads that it waits for
  Added by others  what someone added to a workload's pods, and under which field manager

A workload's state is Ready, Progressing, Hung, or PodsDown for pods that are unavailable outside a rollout.
Without access to the management cluster, a hosted cluster's workloads there are left out.
--watch outlasts an API server that is away.

-o json has version, targetVersion, conditions, degraded, waitingFor, workloads, causes, migrations and notes.

Exit status: 0 the status was read, whatever it says; 2 it could not be.`,
		Example: `  netop status

  # After the fact
  netop status --from must-gather.tar.gz

  # Follow an upgrade
  netop status --watch

  # Workloads that are not done
  netop status -o json | jq -r '.workloads[] | select(.state != "Ready") | .name'

  # A hosted cluster, with its control plane
  netop status --context lab --management-context hub --hosted-namespace clusters-lab`,
		Args: cobra.NoArgs,
		RunE: s.run,
	}
	s.cluster.addTo(cmd)
	s.output = addOutputFlag(cmd, formatText, formatJSON, formatYAML)
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "print the status again whenever it changes, until interrupted")
	cmd.Flags().DurationVar(&s.interval, "interval", 2*time.Second, "with --watch, the `TIME` between two looks")
	return cmd
}

func (s *statusCommand) run(cmd *cobra.Command, _ []string) error {
	if s.interval <= 0 {
		return fmt.Errorf("--interval is %s, but must be above zero", s.interval)
	}
	if s.watch && s.cluster.gathered != "" {
		return errors.New("--watch needs a live cluster, and cannot be combined with --from")
	}
	cluster, err := s.cluster.connect(cmd.Context())
	if err != nil {
		return err
	}
	defer cluster.close()
	report, err := cluster.status(cmd.Context())
	if err != nil {
		return err
	}
	if !s.watch {
		return s.print(cmd.OutOrStdout(), report)
	}
	return s.follow(cmd, cluster, report)
}

// follow outlasts failed reads: the API server is often away while the network changes.
func (s *statusCommand) follow(cmd *cobra.Command, cluster *liveCluster, shown networkStatus) error {
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	ticks := time.Tick(s.interval)
	failing := false
	err := s.print(cmd.OutOrStdout(), shown)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		report, readErr := cluster.status(ctx)
		switch {
		case readErr != nil && !failing && ctx.Err() == nil:
			fmt.Fprintf(cmd.ErrOrStderr(), "netop: %v; still trying\n", readErr)
		case readErr == nil && (failing || !reflect.DeepEqual(report, shown)):
			shown, err = report, s.print(cmd.OutOrStdout(), report)
		}
		failing = readErr != nil
	}
	return err
}

func (s *statusCommand) print(w io.Writer, report networkStatus) error {
	separator := ""
	if s.watch {
		separator = map[string]string{formatText: "--- " + time.Now().Format(time.TimeOnly) + "\n", formatYAML: "---\n"}[s.output.format]
	}
	if _, err := io.WriteString(w, separator); err != nil {
		return err
	}
	if s.output.format == formatText {
		return report.print(w)
	}
	return s.output.encode(w, report)
}

// networkStatus is the output of status. Scripts depend on its field names.
type networkStatus struct {
	// Version has been reached, and TargetVersion is being worked towards.
	Version       string                                    `json:"version"`
	TargetVersion string                                    `json:"targetVersion"`
	Conditions    []configv1.ClusterOperatorStatusCondition `json:"conditions"`
	Degraded      []degradation                             `json:"degraded"`
	WaitingFor    []string                                  `json:"waitingFor"`
	Workloads     []workloadStatus                          `json:"workloads"`
	Causes        []diagnose.Cause                          `json:"causes"`
	Migrations    []diagnose.Migration                      `json:"migrations"`
	Notes         []string                                  `json:"notes,omitempty"`
}

type degradation struct {
	// Source is empty where the operator has not named it.
	Source  status.Source `json:"source,omitempty"`
	Reason  status.Reason `json:"reason"`
	Message string        `json:"message"`
	Since   metav1.Time   `json:"since"`
}

type workloadStatus struct {
	Cluster   string        `json:"cluster,omitempty"`
	Kind      string        `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	Critical  bool          `json:"critical"`
	Version   string        `json:"version"`
	Desired   int32         `json:"desired"`
	Updated   int32         `json:"updated"`
	Available int32         `json:"available"`
	State     workloadState `json:"state"`
	Pending   string        `json:"pending,omitempty"`
	// Inherited is set while the pod template is that of upstream's operator.
	Inherited bool `json:"inherited,omitempty"`
	// Additions are what others have put in the pod template.
	Additions []apply.Addition `json:"additions,omitempty"`
}

type workloadState string

const (
	stateReady       workloadState = "Ready"
	stateProgressing workloadState = "Progressing"
	stateHung        workloadState = "Hung"
	statePodsDown    workloadState = "PodsDown"
)

func stateOf(rollout status.Rollout) workloadState {
	switch {
	case rollout.Hung:
		return stateHung
	case rollout.Pending != "":
		return stateProgressing
	case rollout.Available < rollout.Desired:
		return statePodsDown
	}
	return stateReady
}

func (c *liveCluster) status(ctx context.Context) (networkStatus, error) {
	var operator configv1.ClusterOperator
	if err := c.guest.Get(ctx, client.ObjectKey{Name: "network"}, &operator); client.IgnoreNotFound(err) != nil {
		return networkStatus{}, fmt.Errorf("reading ClusterOperator/network: %w", err)
	}
	var network operv1.Network
	if err := c.guest.Get(ctx, client.ObjectKey{Name: singleton}, &network); client.IgnoreNotFound(err) != nil {
		return networkStatus{}, fmt.Errorf("reading Network.operator/cluster: %w", err)
	}
	report := networkStatus{
		TargetVersion: network.Status.Version,
		Conditions:    append([]configv1.ClusterOperatorStatusCondition{}, operator.Status.Conditions...),
		Degraded:      []degradation{},
		WaitingFor:    []string{},
	}
	for _, version := range operator.Status.Versions {
		if version.Name == "operator" {
			report.Version = version.Version
		}
	}
	slices.SortFunc(report.Conditions, func(a, b configv1.ClusterOperatorStatusCondition) int {
		return strings.Compare(string(a.Type), string(b.Type))
	})
	for _, condition := range report.Conditions {
		if condition.Type == configv1.OperatorProgressing && condition.Status == configv1.ConditionTrue {
			report.WaitingFor = strings.Split(condition.Message, "\n")
		}
	}
	for _, failure := range status.Published(&operator) {
		report.Degraded = append(report.Degraded, degradation{failure.Source, failure.Err.Reason, failure.Err.Err.Error(), metav1.NewTime(failure.Since)})
	}

	if len(report.Conditions) == 0 && c.folder != nil {
		report.Notes = append(report.Notes, "ClusterOperator/network has no conditions, or was not gathered.")
	} else if len(report.Conditions) == 0 {
		report.Notes = append(report.Notes, "No network operator has reported on ClusterOperator/network yet.")
	}
	if network.Spec.ManagementState == operv1.Unmanaged {
		report.Notes = append(report.Notes, "spec.managementState is Unmanaged: the operator applies nothing.")
	}
	if c.isHosted() && c.management == nil {
		report.Notes = append(report.Notes, "For the workloads in the management cluster, "+hostedAdvice+".")
	}
	var err error
	if report.Workloads, err = c.workloads(ctx); err == nil {
		err = c.explain(ctx, &report)
	}
	return report, err
}

func (c *liveCluster) workloads(ctx context.Context) ([]workloadStatus, error) {
	clusters, options := status.Clusters{Guest: c.guest}, status.Options{Operator: netop.StatusOperator()}
	if c.isHosted() {
		options.Hosted = &status.Hosted{Namespace: c.hostedNamespace}
		clusters.Management = unreachable{}
		if c.management != nil {
			clusters.Management = c.management
		}
	}
	rollouts, err := status.Inspect(ctx, clusters, options)
	workloads := make([]workloadStatus, len(rollouts))
	for i, r := range rollouts {
		workloads[i] = workloadStatus{
			Cluster: r.Cluster, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, Critical: r.Critical, Version: r.Version,
			Desired: r.Desired, Updated: r.Updated, Available: r.Available, State: stateOf(r), Pending: r.Pending,
		}
	}
	if err != nil {
		return nil, err
	}
	return workloads, c.findAdditions(ctx, workloads)
}

// unreachable is the management cluster to a hosted cluster's administrator, who has no access to it: it lists nothing.
type unreachable struct{ client.Client }

func (unreachable) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
