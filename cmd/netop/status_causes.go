package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/diagnose"
	"example.com/internal/kube"
	"example.com/netop/status"
)

// explain adds the causes and the migrations.
func (c *liveCluster) explain(ctx context.Context, report *networkStatus) (err error) {
	var notes, more []string
	if report.Causes, notes, err = c.causes(ctx, report.Workloads); err == nil {
		report.Migrations, more, err = c.migrations(ctx, report.Workloads)
	}
	report.Notes = slices.Concat(report.Notes, notes, more)
	return err
}

// causes looks at the pods of each workload that is not ready, and of the operator itself, which nothing else reports on.
func (c *liveCluster) causes(ctx context.Context, workloads []workloadStatus) (causes []diagnose.Cause, notes []string, _ error) {
	operator, err := kube.Find[appsv1.Deployment](ctx, c.guest, operatorNamespace, "network-operator")
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, nil, err
	}
	if operator != nil && operator.Status.UnavailableReplicas > 0 {
		workloads = slices.Concat([]workloadStatus{{Kind: "Deployment", Namespace: operator.Namespace, Name: operator.Name, State: stateProgressing}}, workloads)
	}
	causes = []diagnose.Cause{}
	guest, management := &diagnose.Examiner{Reader: c.guest}, &diagnose.Examiner{Reader: c.management}
	for _, w := range workloads {
		examiner := guest
		if w.State == stateReady {
			continue
		} else if w.Cluster != "" {
			examiner = management
		}
		found, err := examiner.Causes(ctx, status.Workload{Cluster: w.Cluster, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}, w.State != stateProgressing)
		if apierrors.IsForbidden(err) {
			notes = []string{"Some pods were not looked at: your role may not list them."}
		} else if err != nil {
			return nil, nil, err
		}
		causes = append(causes, found...)
	}
	return causes, notes, nil
}

func (c *liveCluster) migrations(ctx context.Context, workloads []workloadStatus) (_ []diagnose.Migration, notes []string, _ error) {
	// The status is wanted most when something is broken, or the role is narrow.
	state, err := c.state(ctx)
	if err != nil {
		return []diagnose.Migration{}, []string{fmt.Sprintf("Migrations were not looked at: %v.", err)}, ctx.Err()
	}
	s := diagnose.State{
		Spec: ptr.Deref(state.operator, operv1.Network{}).Spec, Applied: state.applied, Cluster: ptr.Deref(state.cluster, configv1.Network{}),
		Hosted: c.isHosted(), HostMTU: state.environment.HostMTU, Pending: map[string]string{},
	}
	for _, w := range workloads {
		if s.Pending[w.Name] = w.Pending; w.State != stateReady {
			s.Pending[w.Name] = cmp.Or(w.Pending, fmt.Sprintf("has %d of %d pods available", w.Available, w.Desired))
		}
	}
	if !s.Hosted {
		var pools mcfgv1.MachineConfigPoolList
		if notes, err = c.listIfAllowed(ctx, mcfgv1.Resource("machineconfigpools"), &pools); err != nil {
			return nil, nil, err
		}
		s.Pools = pools.Items
		for _, role := range diagnose.IPsecRoles() {
			config := kube.Metadata(mcfgv1.GroupVersion.WithKind("MachineConfig"), "", diagnose.IPsecMachineConfig(role))
			if c.guest.Get(ctx, client.ObjectKeyFromObject(config), config) == nil {
				s.IPsecRoles = append(s.IPsecRoles, role)
			}
		}
	}
	if s.MigratesLive() {
		var nodes corev1.NodeList
		more, err := c.listIfAllowed(ctx, corev1.Resource("nodes"), &nodes)
		if err != nil {
			return nil, nil, err
		}
		s.Nodes, notes = nodes.Items, append(notes, more...)
	}
	found := diagnose.Migrations(s)
	if len(found) == 0 {
		notes = nil // the pools were not needed
	}
	return found, notes, nil
}
