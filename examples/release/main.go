// Command release installs netop from a release payload on a real API server,
// and then sees an update that nobody has signed refused.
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
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/release"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	folder, err := os.MkdirTemp("", "netop-payload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := assemble(ctx, folder); err != nil {
		return err
	}
	fmt.Fprintln(out, "Starting kube-apiserver and etcd, shaped like OpenShift")
	cluster, err := envtest.Start(ctx, envtest.Options{UseExistingCluster: new(false)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := cluster.Client.Delete(ctx, clusterVersion()); err != nil { // the harness starts out installed
		return err
	}

	operator, err := release.New(release.Options{
		Config: cluster.Config, Payload: os.DirFS(folder), Image: "example.invalid/release:4.22.0", CreateClusterVersion: true,
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	running, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		err = errors.Join(err, running.Wait())
	}()
	running.Go(func() error { return operator.Start(ctx) })

	t := tour{out: out, cluster: cluster}
	fmt.Fprintln(out, "\n1. Applying the payload")
	if err := t.show(ctx, "Progressing", "cluster operator network is not available"); err != nil {
		return err
	}
	fmt.Fprintln(out, "\n2. Running netop in this process, in place of the payload's pod")
	network, err := t.deployed(ctx)
	if err != nil {
		return err
	}
	running.Go(func() error { return network.Start(ctx) })
	if err := t.show(ctx, "Available", "Done"); err != nil {
		return err
	}
	fmt.Fprintln(out, "\n3. Asking for an update that nobody has signed")
	patch := fmt.Appendf(nil, `{"spec": {"desiredUpdate": {"image": "example.invalid/release@sha256:%064d"}}}`, 0)
	if err := cluster.Client.Patch(ctx, clusterVersion(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	return t.show(ctx, "ReleaseAccepted", "Refused")
}

func clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}}
}

type tour struct {
	out     io.Writer
	cluster *envtest.Cluster
}

// show prints a condition of the ClusterVersion once its message has the phrase.
func (t tour) show(ctx context.Context, kind configv1.ClusterStatusConditionType, phrase string) error {
	var cv *configv1.ClusterVersion
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		cv = clusterVersion()
		if t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(cv), cv) != nil {
			return false, nil
		}
		for _, c := range cv.Status.Conditions {
			if c.Type == kind && strings.Contains(c.Message, phrase) {
				fmt.Fprintf(t.out, "   %s=%s: %s\n", c.Type, c.Status, c.Message)
				return true, nil
			}
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("%w; the conditions are %+v", err, cv.Status.Conditions)
	}
	return nil
}

// deployed returns an operator of the version that the Deployment asks for.
func (t tour) deployed(ctx context.Context) (*netop.Operator, error) {
	var deployment appsv1.Deployment
	if err := t.cluster.Client.Get(ctx, client.ObjectKey{Namespace: "openshift-network-operator", Name: "network-operator"}, &deployment); err != nil {
		return nil, err
	}
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		if variable.Name == "RELEASE_VERSION" {
			return netop.New(netop.Options{Config: t.cluster.Config, Release: envtest.Release(variable.Value)})
		}
	}
	return nil, errors.New("the Deployment sets no RELEASE_VERSION")
}
