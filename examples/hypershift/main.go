// Command hypershift runs the networks of hosted clusters from one
// controller-runtime manager. manager.go is the part to copy; this file starts
// real API servers and plays HyperShift.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop/fleet"
	"example.com/netop/hypershift"
)

//go:embed rbac.yaml
var rbac string

func main() {
	verbose := flag.Bool("v", false, "log what the operators do")
	flag.Parse()
	handler := slog.DiscardHandler
	if *verbose {
		handler = slog.NewTextHandler(os.Stderr, nil)
	}
	log.SetLogger(logr.FromSlogHandler(handler))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "hypershift:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	fmt.Fprintln(out, "Starting a management cluster")
	options := envtest.Options{UseExistingCluster: new(false)}
	for document := range strings.SplitSeq(rbac, "\n---\n") {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return fmt.Errorf("rbac.yaml: %w", err)
		}
		options.Objects = append(options.Objects, object)
	}
	management, err := envtest.StartManagement(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, management.Stop()) }()

	t := &tour{out: out, management: management}
	mgr, clusters, err := newManager(management.ConnectAs(ownNamespace, "netop").Config)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { stop(mgr.Start(ctx)) })
	defer running.Wait()
	defer stop(nil)

	t.fleet = clusters
	for _, step := range []func(context.Context) error{t.create, t.upgrade, t.remove} {
		if err := step(ctx); err != nil {
			return errors.Join(err, context.Cause(ctx))
		}
	}
	return nil
}

// readRelease makes the images up from the tag. HyperShift would read the release's image-references.
func readRelease(_ context.Context, _, image string) (hypershift.Payload, error) {
	_, version, found := strings.Cut(image, ":")
	if !found {
		return hypershift.Payload{}, fmt.Errorf("release image %q has no tag", image)
	}
	payload := hypershift.Payload{Version: version, Images: map[string]string{}}
	for tag := range strings.FieldsSeq(`cli cloud-network-config-controller cluster-network-operator container-networking-plugins
		egress-router-cni hypershift kube-proxy kube-rbac-proxy metallb-frr multus-admission-controller multus-cni multus-networkpolicy
		multus-route-override-cni multus-whereabouts-ipam-cni network-interface-bond-cni network-metrics-daemon networking-console-plugin ovn-kubernetes`) {
		payload.Images[tag] = "example.invalid/" + tag + ":" + version
	}
	return payload, nil
}

type tour struct {
	out        io.Writer
	management *envtest.Management
	fleet      *fleet.Fleet
	red, blue  *envtest.Guest
}

func (t *tour) create(ctx context.Context) (err error) {
	fmt.Fprintln(t.out, "\n1. Creating two hosted clusters")
	if t.red, err = t.host(ctx, "red", envtest.Options{Platform: configv1.AWSPlatformType}); err != nil {
		return err
	}
	if t.blue, err = t.host(ctx, "blue", envtest.Options{Platform: configv1.KubevirtPlatformType, Versions: []string{"4.22.2"}}); err != nil {
		return err
	}
	return errors.Join(t.await(ctx, t.red, "4.22.0"), t.await(ctx, t.blue, "4.22.2"))
}

// host starts a guest, lets the manager into its control plane's namespace, and selects it.
func (t *tour) host(ctx context.Context, name string, options envtest.Options) (*envtest.Guest, error) {
	guest, err := t.management.StartGuest(ctx, name, options)
	if err != nil {
		return nil, err
	}
	if err := t.management.Client.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: guest.Namespace, Name: "netop"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: ownNamespace, Name: "netop"}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "netop-control-plane"},
	}); err != nil {
		return nil, err
	}
	selected := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"example.com/network": "netop"}}}`))
	return guest, t.management.Client.Patch(ctx, guest.HostedControlPlane(), selected)
}

func (t *tour) upgrade(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n2. Giving red's HostedControlPlane a new release image")
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"releaseImage": "example.invalid/release:4.22.1"}}`))
	if err := t.management.Client.Patch(ctx, t.red.HostedControlPlane(), patch); err != nil {
		return err
	}
	return t.await(ctx, t.red, "4.22.1")
}

func (t *tour) remove(ctx context.Context) error {
	fmt.Fprintln(t.out, "\n3. Deleting blue's HostedControlPlane")
	if err := t.management.Client.Delete(ctx, t.blue.HostedControlPlane()); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		return len(t.fleet.Running()) == 1, nil
	}); err != nil {
		return err
	}
	fmt.Fprintln(t.out, "   Still running:", t.fleet.Running())
	return nil
}

// await waits until the guest's network is healthy at a version, and shows its part of the control plane.
func (t *tour) await(ctx context.Context, guest *envtest.Guest, version string) error {
	if err := guest.AwaitOperator(ctx, "network", version); err != nil {
		return fmt.Errorf("%s: %w", guest.Name, err)
	}
	var deployments appsv1.DeploymentList
	if err := t.management.Client.List(ctx, &deployments, client.InNamespace(guest.Namespace)); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "   %s is available at %s, with these Deployments in %s:\n", guest.Name, version, guest.Namespace)
	for _, deployment := range deployments.Items {
		fmt.Fprintln(t.out, "     ", deployment.Name)
	}
	return nil
}
