package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/input"
	"example.com/internal/kube"
	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/history"
)

const (
	operatorNamespace = "openshift-network-operator"
	ovnNamespace      = "openshift-ovn-kubernetes"
)

// clusterState is a cluster's configuration, and what it would be judged with.
type clusterState struct {
	// operator, cluster and applied are nil where there is none.
	operator *operv1.Network
	cluster  *configv1.Network
	applied  *operv1.NetworkSpec
	// foreign says that an operator other than netop wrote the record.
	foreign     bool
	history     history.Log
	environment config.Environment
	// gates are the settings that the environment's came from, with those that are off.
	gates []string
}

func (c *liveCluster) state(ctx context.Context) (s clusterState, err error) {
	var errs [7]error
	var record, probe, log *corev1.ConfigMap
	var gates *configv1.FeatureGate
	var node *appsv1.DaemonSet
	s.operator, errs[0] = kube.Find[operv1.Network](ctx, c.guest, "", singleton)
	s.cluster, errs[1] = kube.Find[configv1.Network](ctx, c.guest, "", singleton)
	gates, errs[2] = kube.Find[configv1.FeatureGate](ctx, c.guest, "", singleton)
	record, errs[3] = kube.Find[corev1.ConfigMap](ctx, c.guest, operatorNamespace, "applied-cluster")
	probe, errs[4] = kube.Find[corev1.ConfigMap](ctx, c.guest, operatorNamespace, "mtu")
	log, errs[5] = kube.Find[corev1.ConfigMap](ctx, c.guest, history.Namespace, history.Name)
	node, errs[6] = kube.Find[appsv1.DaemonSet](ctx, c.guest, ovnNamespace, "ovnkube-node")
	if err := errors.Join(errs[:]...); err != nil {
		return s, err
	}
	if record != nil {
		if err := json.Unmarshal([]byte(record.Data["applied"]), &s.applied); err != nil {
			return s, fmt.Errorf("key applied of ConfigMap %s/%s: %w", record.Namespace, record.Name, err)
		}
		s.foreign = record.Data["notes"] == ""
	}
	s.history, _ = history.Decode(ptr.Deref(log, corev1.ConfigMap{}).Data) // the operator starts a damaged one anew

	env := &s.environment
	env.Platform, env.Hosted = input.PlatformOf(&configv1.Infrastructure{Status: c.infrastructure}), c.isHosted()
	env.Release = ptr.Deref(s.operator, operv1.Network{}).Status.Version
	if gates != nil {
		s.gates = input.GatesOf(gates, env.Release)
	}
	if env.FeatureGates, _, err = input.ParseFeatureGates(s.gates); err != nil {
		return s, fmt.Errorf("FeatureGate %s: %w", singleton, err)
	}
	c.guest.dryRuns.Gates = env.FeatureGates
	if env.HostMTU = int(s.history.HostMTU); env.HostMTU == 0 && probe != nil {
		env.HostMTU, _ = strconv.Atoi(strings.TrimSpace(probe.Data["mtu"])) // otherwise it stays unknown
	}
	if node != nil {
		env.DefaultMasquerade = new(node.Annotations["networkoperator.openshift.io/default-masquerade-network-cidrs"])
		if node.Status.NumberAvailable > 0 && s.outgrew(env.HostMTU) {
			env.HostMTU = 0
		}
	}
	return s, nil
}

// outgrew tells whether ovnkube could not run as it does on nodes of an MTU, which a migration has then outdated.
func (s clusterState) outgrew(hostMTU int) bool {
	const leastHeaders = 58
	if s.applied == nil || s.applied.Migration != nil || s.applied.DefaultNetwork.OVNKubernetesConfig == nil {
		return false
	}
	ovn := s.applied.DefaultNetwork.OVNKubernetesConfig
	needed := int(ptr.Deref(ovn.MTU, 0))
	if ovn.Transport != operv1.TransportOptionNoOverlay {
		needed += leastHeaders
	}
	return needed > hostMTU
}

// input is the configuration that a proposal would leave.
func (s clusterState) input(proposal netop.Proposal) config.Input {
	in := config.Input{Spec: proposal.Operator, Cluster: proposal.Cluster, Previous: s.applied, Environment: s.environment}
	if in.Spec == nil && s.operator != nil {
		in.Spec = &s.operator.Spec
	}
	if in.Cluster != nil { // the operator's copy of the ranges follows
		in.Spec = config.Merge(in.Spec, in.Cluster)
	} else if s.cluster != nil {
		in.Cluster = &s.cluster.Spec
	}
	return in
}

// listIfAllowed leaves the list empty, and returns a note, if it was not gathered or may not be read.
func (c *liveCluster) listIfAllowed(ctx context.Context, resource schema.GroupResource, list client.ObjectList) (notes []string, err error) {
	switch err := c.guest.List(ctx, list); {
	case apierrors.IsForbidden(err):
		return []string{fmt.Sprintf("The %s were not looked at: your role may not list them.", resource.Resource)}, nil
	case kube.IgnoreMissing(err) != nil:
		return nil, fmt.Errorf("listing %s: %w", resource.Resource, err)
	case c.folder != nil && meta.LenList(list) == 0:
		return []string{fmt.Sprintf("The %s were not looked at: they were not gathered.", resource.Resource)}, nil
	}
	return nil, nil
}
