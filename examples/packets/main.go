// Command packets installs a network plugin of its own on two real nodes, and shows a ping
// crossing from one to the other. It needs root. plugin.go and routed.yaml are the plugin.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
)

const version = "4.22.0"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "packets:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	fmt.Fprintln(out, "Booting two nodes that have no pod network")
	options := clusterOptions()
	options.RealNodes = &envtest.RealNodes{PodNetwork: envtest.NoPodNetwork}
	cluster, err := envtest.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	// The nodes lack the console plugin's image too, and a cluster without its API does not get it.
	console := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "consoleplugins.console.openshift.io"}}
	if err := cluster.Client.Delete(ctx, console); err != nil {
		return err
	}

	fmt.Fprintln(out, "Running netop with the plugin Routed")
	operator, err := netop.New(netop.Options{Config: cluster.Config, Release: envtest.Release(version), Plugin: routed()})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(operator.Start(ctx)) })
	defer running.Wait()
	defer stop(nil)
	if err := cluster.AwaitOperator(ctx, "network", version); err != nil {
		return err
	}

	fmt.Fprintln(out, "The network is Available. Starting a pod on each node")
	var pods [2]envtest.Pod
	for i := range pods {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)}, Spec: corev1.PodSpec{NodeName: fmt.Sprint("node-", i)}}
		if pods[i], err = cluster.StartPod(ctx, pod); err != nil {
			return err
		}
	}
	for i, from := range pods {
		to := pods[1-i]
		fmt.Fprintf(out, "\nFrom %s on %s to %s\n", from.Status.PodIP, from.Spec.NodeName, to.Spec.NodeName)
		output, err := from.Run(ctx, "ping", "-c2", "-w30", to.Status.PodIP)
		fmt.Fprint(out, output)
		if err != nil {
			return err
		}
	}
	return nil
}

// clusterOptions ask for the plugin. They turn off Multus, kube-proxy and the rest, whose images the nodes lack.
func clusterOptions() envtest.Options {
	off := func(name string) client.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-network-operator", Name: name}, Data: map[string]string{"enabled": "false"}}
	}
	return envtest.Options{
		UseExistingCluster: new(false),
		Network: &configv1.NetworkSpec{
			NetworkType:    "Routed",
			ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork: []string{"172.30.0.0/16"},
		},
		Objects: []client.Object{
			&operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}, Spec: operv1.NetworkSpec{
				OperatorSpec:        operv1.OperatorSpec{ManagementState: operv1.Managed},
				DisableMultiNetwork: new(true), DeployKubeProxy: new(false), DisableNetworkDiagnostics: true,
			}},
			off("network-node-identity"), off("iptables-alerter-config"),
		},
	}
}
