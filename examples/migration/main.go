// Command migration takes a simulated cluster from OpenShiftSDN on 4.16, live, to
// OVN-Kubernetes, and then through every minor release to 5.0.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/sdn"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, "4.16.0", "4.17.0", "4.18.0", "4.19.0", "4.20.0", "4.21.0", "4.22.0", "5.0.0")
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "migration:", err)
		os.Exit(1)
	}
}

// settings are an egress firewall, an egress IP and multicast, as OpenShiftSDN has them.
const settings = `
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- apiVersion: network.openshift.io/v1
  kind: EgressNetworkPolicy
  metadata: {namespace: shop, name: partners}
  spec: {egress: [{type: Deny, to: {cidrSelector: 10.0.0.0/8}}]}
- apiVersion: network.openshift.io/v1
  kind: NetNamespace
  metadata: {name: shop, annotations: {netnamespace.network.openshift.io/multicast-enabled: "true"}}
  netname: shop
  netid: 11
  egressIPs: [192.0.2.101]
- apiVersion: network.openshift.io/v1
  kind: HostSubnet
  metadata: {name: node-1}
  host: node-1
  hostIP: 192.0.2.11
  subnet: 10.128.2.0/23
  egressCIDRs: [192.0.2.96/27]
`

type tour struct {
	out     io.Writer
	cluster *envtest.Cluster
}

func run(ctx context.Context, out io.Writer, versions ...string) (err error) {
	cluster, err := envtest.Start(ctx, envtest.Options{
		UseExistingCluster: new(false), Versions: versions, PoolsFollowNetwork: true, Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1},
		Network: &configv1.NetworkSpec{
			NetworkType: "OpenShiftSDN", ServiceNetwork: []string{"172.30.0.0/16"}, ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	t := tour{out, cluster}
	if err := t.operate(ctx, netop.Options{Release: envtest.Release(versions[0]), Plugin: sdn.Plugin()}, t.migrate); err != nil {
		return err
	}
	for _, version := range versions[1:] {
		if err := t.operate(ctx, netop.Options{Release: envtest.Release(version)}, t.showSettings); err != nil {
			return err
		}
	}
	return nil
}

// operate runs an operator until the cluster has reached its release, and then has done something.
func (t tour) operate(ctx context.Context, options netop.Options, then func(context.Context, *netop.Operator) error) (err error) {
	options.Config = t.cluster.Config
	operator, err := netop.New(options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- operator.Start(ctx) }()
	defer func() {
		stop()
		err = errors.Join(err, <-ended)
	}()
	if err := t.cluster.AwaitOperator(ctx, "network", options.Release.Version); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "The network runs", options.Release.Version)
	return then(ctx, operator)
}

func (t tour) migrate(ctx context.Context, operator *netop.Operator) error {
	var objects []*unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(settings), &objects); err != nil {
		return err
	}
	for _, object := range objects {
		if err := t.cluster.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	plan, err := operator.PlanMigration(ctx, netop.Proposal{})
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   A migration has %d blockers, and reboots each node %d times\n", len(plan.Blockers), plan.Reboots)
	for _, conversion := range plan.Conversions {
		fmt.Fprintln(t.out, "  ", conversion)
	}

	// This is all that an administrator does.
	network := &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	const request = `{"metadata": {"annotations": {"network.openshift.io/network-type-migration": ""}}, "spec": {"networkType": "OVNKubernetes"}}`
	if err := t.cluster.Client.Patch(ctx, network, client.RawPatch(types.MergePatchType, []byte(request))); err != nil {
		return err
	}
	var shown string
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		progressing := operator.StatusManager().Condition("Progressing")
		for line := range strings.Lines(progressing.Message) {
			if step, _, _ := strings.Cut(line, ":"); strings.HasPrefix(step, "Migrating live") && step != shown {
				shown = step
				fmt.Fprintln(t.out, "  ", step)
			}
		}
		return t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(network), network) == nil &&
			meta.IsStatusConditionFalse(network.Status.Conditions, "NetworkTypeMigrationInProgress") && progressing.Status == "False", nil
	}); err != nil {
		return fmt.Errorf("migrating: %w; the conditions are %+v", err, network.Status.Conditions)
	}
	fmt.Fprintln(t.out, "   The plugin is", network.Status.NetworkType)
	return t.showSettings(ctx, operator)
}

func (t tour) showSettings(ctx context.Context, _ *netop.Operator) (err error) {
	read := func(apiVersion, kind string, key client.ObjectKey, path ...string) any {
		object := &unstructured.Unstructured{}
		object.SetAPIVersion(apiVersion)
		object.SetKind(kind)
		err = errors.Join(err, t.cluster.Client.Get(ctx, key, object))
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		return value
	}
	fmt.Fprintf(t.out, "   Egress IPs %v, multicast %v, firewall %v\n",
		read("k8s.ovn.org/v1", "EgressIP", client.ObjectKey{Name: "egressip-shop"}, "spec", "egressIPs"),
		read("v1", "Namespace", client.ObjectKey{Name: "shop"}, "metadata", "annotations", "k8s.ovn.org/multicast-enabled"),
		read("k8s.ovn.org/v1", "EgressFirewall", client.ObjectKey{Namespace: "shop", Name: "default"}, "spec", "egress"))
	return err
}
