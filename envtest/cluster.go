package envtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/binaries"
	"example.com/envtest/internal/controlplane"
	"example.com/envtest/internal/crds"
	"example.com/envtest/internal/simulator"
)

// Cluster is a running API server. Its methods are safe for concurrent use.
type Cluster struct {
	// Config and Client are an administrator's. The client does not cache.
	Config *rest.Config
	Client client.WithWatch
	// Clock is for the program under test. It stands still at the cluster's start
	// until the test calls Step. The servers go by the wall clock.
	Clock *clocktesting.FakeClock

	// WebhookInstallOptions say where the test is to serve its webhooks, and with which
	// certificate: see LocalServingHost, LocalServingPort and LocalServingCertDir.
	WebhookInstallOptions WebhookInstallOptions

	admin      *rest.Config // a copy that the test cannot change
	kubeconfig []byte
	blueprint  blueprint
	made       *made // nil unless the cluster is an existing one
	// servers is nil in an existing cluster.
	servers   *controlplane.ControlPlane
	simulator *simulator.Simulator
	nodes     *realNodes // nil unless they are
	origin    origin
	resetting sync.Mutex
	stop      func() error
	stopped   atomic.Bool
}

// ErrNoBinary is wrapped by the error for a server that is neither there nor can be installed.
var ErrNoBinary = binaries.ErrNotFound

// Binary returns the path of kube-apiserver, etcd, kube-proxy or another program of a
// Kubernetes server release. It looks in $KUBEBUILDER_ASSETS, then in the user's cache
// folder, where it installs a pinned release the first time.
func Binary(ctx context.Context, name string) (string, error) {
	return binaries.FromEnvironment().Find(ctx, name)
}

// Start starts a cluster, which runs until [Cluster.Stop] or the end of this
// process; ctx limits only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	return start(ctx, blueprint{Options: options, name: "test"})
}

// TB is what [StartForTest] needs of a *testing.T, or of Ginkgo's GinkgoTB().
type TB interface {
	Helper()
	Cleanup(func())
	Fatal(...any)
}

// StartForTest starts a cluster that stops when the test ends, and fails the test if it cannot.
// It calls [Cluster.DumpIfFailed] first.
func StartForTest(t TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t, ok := t.(Outcome); ok {
			c.DumpIfFailed(t)
		}
		if err := c.Stop(); err != nil {
			t.Fatal(err)
		}
	})
	return c
}

func start(ctx context.Context, b blueprint) (*Cluster, error) {
	b.Options = b.withDefaults()
	if err := b.validate(); err != nil {
		return nil, err
	}
	scheme, err := b.newScheme()
	if err != nil {
		return nil, err
	}
	content, err := b.given(scheme)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Clock: clocktesting.NewFakeClock(time.Now()), blueprint: b}
	c.stop = sync.OnceValue(c.shutDown)
	switch err = c.routeWebhooks(b.Options, scheme, content); {
	case err != nil:
	case *b.UseExistingCluster:
		err = c.join(ctx, b, scheme, content)
	default:
		err = c.launch(ctx, b, scheme, content)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) launch(ctx context.Context, b blueprint, scheme *runtime.Scheme, content *content) error {
	servers, err := b.servers(ctx)
	if err != nil {
		return err
	}
	servers.Webhooks = content.callsWebhooks
	if b.RealNodes != nil {
		if c.nodes, err = bootNodes(ctx, c, b); err != nil {
			return err
		}
		servers.Host = c.nodes.apiHost()
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.addOpenShift(groupCtx, scheme, content) })
	group.Go(func() (err error) { c.servers, err = controlplane.Start(groupCtx, servers); return err })
	if err = group.Wait(); err == nil {
		err = c.furnish(ctx, scheme, content)
	}
	if err == nil && c.nodes != nil {
		err = c.servers.Guard(ctx, binaries.APIServer, c.nodes.start)
	}
	return err
}

func (c *Cluster) connect(admin *rest.Config, scheme *runtime.Scheme) (err error) {
	c.admin, c.Config = rest.CopyConfig(admin), rest.CopyConfig(admin)
	if c.kubeconfig, err = controlplane.Kubeconfig(admin); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	return err
}

// furnish fills the API server while that finishes its own start.
func (c *Cluster) furnish(ctx context.Context, scheme *runtime.Scheme, content *content) error {
	if err := c.connect(c.servers.Config, scheme); err != nil {
		return err
	}
	if err := c.servers.Guard(ctx, binaries.APIServer, func(ctx context.Context) error {
		if err := crds.Install(ctx, c.Config, content.crds); err != nil {
			return err
		}
		return c.seed(ctx, content)
	}); err != nil {
		return err
	}
	if err := c.servers.AwaitReady(ctx); err != nil {
		return err
	}
	c.origin.content = content
	return c.servers.Guard(ctx, binaries.APIServer, func(ctx context.Context) error {
		if c.nodes != nil {
			if err := c.installAdmission(ctx); err != nil {
				return err
			}
		}
		// These may need what the API server makes itself, such as a priority class.
		if err := c.createInOrder(ctx, content.extra); err != nil {
			return err
		}
		if err := c.startControllers(ctx, simulator.Memory{}); err != nil {
			return err
		}
		if err := c.installWebhooks(ctx); err != nil {
			return err
		}
		return c.markOrigin(ctx)
	})
}

func (c *Cluster) startControllers(ctx context.Context, memory simulator.Memory) (err error) {
	b := c.blueprint
	if b.RealControllers {
		if err := c.servers.StartControllers(ctx); err != nil {
			return err
		}
	}
	if !b.NoSimulator {
		c.simulator, err = simulator.Start(ctx, simulator.Options{
			Client: c.Client, Resources: c.resources,
			HostMTU: b.HostMTU, Pools: !b.guest, PoolsFollowNetwork: b.PoolsFollowNetwork, ServiceCA: b.ServiceCA, KubeletsOnly: b.RealControllers, RealNodes: b.RealNodes != nil,
		}, memory)
	}
	return err
}

// Stop ends the servers and removes their data, without waiting for any client. It may be called more than once.
// In an existing cluster it deletes what the harness made, and waits until that is gone.
// A namespace or a CRD takes its objects along.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) shutDown() (err error) {
	c.stopped.Store(true)
	if c.made != nil {
		err = c.leave()
	}
	if c.nodes != nil {
		c.nodes.retire()
	}
	if c.simulator != nil {
		c.simulator.Stop()
	}
	if c.servers != nil {
		err = c.servers.Stop()
	}
	if c.nodes != nil {
		err = errors.Join(err, c.nodes.powerOff())
	}
	return errors.Join(err, c.WebhookInstallOptions.Cleanup())
}

// StopAPIServer kills the API server, so that connections break and new ones are refused. The data stays.
func (c *Cluster) StopAPIServer() {
	if !c.Existing() {
		c.servers.StopAPIServer()
	}
}

// RestartAPIServer kills the API server, if it is running, and returns once a new one is ready at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if c.Existing() {
		return fmt.Errorf("restarting the API server: %w", ErrExistingCluster)
	}
	c.servers.StopAPIServer()
	if err := c.servers.StartAPIServer(ctx); err != nil {
		return err
	}
	if err := c.servers.AwaitReady(ctx); err != nil {
		return err
	}
	return crds.Resume(ctx, c.Client)
}

// Kubeconfig returns a kubeconfig file's content for [Cluster.Config].
func (c *Cluster) Kubeconfig() []byte { return c.kubeconfig }

func (o Options) newScheme() (*runtime.Scheme, error) {
	groups := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, configv1.Install, operv1.Install, mcfgv1.Install)
	if o.AddToScheme != nil {
		groups.Register(o.AddToScheme)
	}
	scheme := runtime.NewScheme()
	if err := groups.AddToScheme(scheme); err != nil || o.Scheme == nil {
		return scheme, err
	}
	for kind := range o.Scheme.AllKnownTypes() {
		if object, err := o.Scheme.New(kind); err == nil && !scheme.Recognizes(kind) {
			scheme.AddKnownTypeWithName(kind, object)
		}
	}
	return scheme, nil
}
