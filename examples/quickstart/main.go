// Command quickstart embeds the operator, points it at a real API server that
// has no network yet, and shows what it does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
)

const version = "4.22.0"

func main() {
	keep := flag.Bool("keep", false, "leave the cluster up until interrupted, and print the path of its kubeconfig")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *keep)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, keep bool) (err error) {
	fmt.Fprintln(out, "Starting kube-apiserver and etcd, shaped like OpenShift")
	cluster, err := envtest.Start(ctx, envtest.Options{UseExistingCluster: new(false)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	// This is all that embedding takes. The connection only adds a log of requests.
	connection := cluster.Connect()
	operator, err := netop.New(netop.Options{Config: connection.Config, Release: envtest.Release(version)})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(operator.Start(ctx)) })
	defer running.Wait()
	defer stop(nil)

	t := tour{out: out, cluster: cluster, connection: connection, operator: operator}
	steps := []func(context.Context) error{t.install, t.repair, t.refuse, t.idle}
	if keep {
		steps = append(steps, t.keep)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

type tour struct {
	out        io.Writer
	cluster    *envtest.Cluster
	connection *envtest.Connection
	operator   *netop.Operator
}

func (t tour) install(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n1. Installing OVN-Kubernetes and Multus")
	started := time.Now()
	if err := t.cluster.AwaitOperator(ctx, "network", version); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   Available=True after %.1f s and %d writes\n", time.Since(started).Seconds(), len(t.connection.Writes()))
	return nil
}

func (t tour) repair(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n2. Deleting DaemonSet openshift-multus/multus")
	multus := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-multus", Name: "multus"}}
	if err := t.cluster.Client.Delete(ctx, multus); err != nil {
		return err
	}
	started := time.Now()
	if err := await(ctx, func() bool { return t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(multus), multus) == nil }); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   It is back after %d ms\n", time.Since(started).Milliseconds())
	return nil
}

func (t tour) refuse(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n3. Changing the Geneve port, which would cut every tunnel")
	if err := t.setGenevePort(ctx, 7000); err != nil {
		return err
	}
	var degraded operv1.OperatorCondition
	if err := await(ctx, func() bool {
		degraded = t.operator.StatusManager().Condition("Degraded")
		return degraded.Status == operv1.ConditionTrue
	}); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   Degraded=True, %s: %s\n", degraded.Reason, strings.ReplaceAll(degraded.Message, "\n", "\n   "))
	if err := t.setGenevePort(ctx, 6081); err != nil {
		return err
	}
	if err := await(ctx, func() bool { return t.operator.StatusManager().Condition("Degraded").Status == operv1.ConditionFalse }); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "   Undone: Degraded=False")
	return nil
}

func (t tour) setGenevePort(ctx context.Context, port int) error {
	patch := fmt.Appendf(nil, `{"spec": {"defaultNetwork": {"ovnKubernetesConfig": {"genevePort": %d}}}}`, port)
	return t.cluster.Client.Patch(ctx, &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, client.RawPatch(types.MergePatchType, patch))
}

func (t tour) idle(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n4. Reconciling with nothing to do")
	// The first passes may still find the end of the previous step to report.
	var took time.Duration
	var requests int
	if err := await(ctx, func() bool {
		t.connection.Reset()
		started := time.Now()
		_, err := t.operator.Reconcile(ctx, reconcile.Request{})
		took, requests = time.Since(started), len(t.connection.Requests())
		return err == nil && requests == 0
	}); err != nil {
		return fmt.Errorf("the operator does not go quiet: %v", t.connection.Requests())
	}
	fmt.Fprintf(t.out, "   %d requests, in %d ms\n", requests, took.Milliseconds())
	return nil
}

func (t tour) keep(ctx context.Context) error {
	file, err := os.CreateTemp("", "netop-kubeconfig-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(t.cluster.Kubeconfig())
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "\nThe cluster stays up until you press Ctrl-C:\n   export KUBECONFIG=%s\n   kubectl get daemonsets -A\n", file.Name())
	<-ctx.Done()
	return nil
}

// await waits up to two minutes for done.
func await(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
}
