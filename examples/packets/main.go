// Command packets installs a network on two real nodes, and shows a ping crossing from one to the other.
//
// It needs root. With NETOP_OPERANDS set the network is OVN-Kubernetes; otherwise
// it is a plain bridge, for which netop installs kube-proxy.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/envtest"
	"example.com/envtest/match"
	"example.com/internal/testing/stage"
)

const version = "4.22.0"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, os.Getenv(stage.OperandsVariable))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "packets:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, operands string) (err error) {
	started := time.Now()
	say := func(format string, values ...any) {
		fmt.Fprintf(out, "[%3.0f s] %s\n", time.Since(started).Seconds(), fmt.Sprintf(format, values...))
	}
	folder, err := os.MkdirTemp("", "netop-packets-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	say("Building netop's image")
	kit, err := stage.Build(ctx, folder, operands)
	if err != nil {
		return err
	}
	say("Booting two nodes")
	cluster, err := envtest.Start(ctx, kit.Options(version))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	if kit.OVN {
		say("Running netop as a pod, which installs OVN-Kubernetes and Multus")
	} else {
		say("Running netop as a pod, which installs kube-proxy over a bridge network (set %s for OVN-Kubernetes)", stage.OperandsVariable)
	}
	if err := stage.Install(ctx, cluster, version); err != nil {
		return err
	}
	if err := awaitAvailable(ctx, cluster); err != nil {
		return err
	}
	say("The network is Available. Starting a pod on each node")
	var pods [2]envtest.Pod
	for i := range pods {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)}, Spec: corev1.PodSpec{NodeName: fmt.Sprint("node-", i)}}
		if pods[i], err = cluster.StartPod(ctx, pod); err != nil {
			return err
		}
	}
	say("Pinging %s on node-1 from %s on node-0\n", pods[1].Status.PodIP, pods[0].Status.PodIP)
	output, err := pods[0].Run(ctx, "ping", "-c3", "-w30", pods[1].Status.PodIP)
	fmt.Fprint(out, output)
	return err
}

func awaitAvailable(ctx context.Context, cluster *envtest.Cluster) error {
	var state match.State
	err := wait.PollUntilContextTimeout(ctx, time.Second, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		state, _ = match.ClusterOperator(cluster.Client, "network")(ctx) // the operator has yet to make it
		return match.HaveCondition("Available", metav1.ConditionTrue).Match(state)
	})
	if err != nil {
		return fmt.Errorf("waiting for the network: %w\n%s", err, state)
	}
	return nil
}
