package envtest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	controlplane "sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Cluster is a running API server.
type Cluster struct {
	// Config and Client are an administrator's. The client does not cache.
	Config *rest.Config
	Client client.WithWatch

	options   Options
	servers   *controlplane.Environment
	simulator *simulator
	stop      func() error
}

// Start starts a cluster, which runs until [Cluster.Stop]; ctx limits only the start.
func Start(ctx context.Context, options Options) (_ *Cluster, err error) {
	c := &Cluster{options: options.withDefaults()}
	c.stop = sync.OnceValue(c.shutDown)
	folder, err := findServers(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := openShiftCRDs(ctx)
	if err != nil {
		return nil, err
	}
	c.servers = newServers(folder)
	c.servers.CRDs = crds
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Stop())
		}
	}()
	if c.Config, err = c.servers.Start(); err != nil {
		return nil, fmt.Errorf("starting kube-apiserver and etcd from %s: %w", folder, err)
	}
	c.Config.QPS, c.Config.Burst, c.Config.WarningHandler = -1, 0, rest.NoWarnings{}
	if c.Client, err = newClient(c.Config); err != nil {
		return nil, err
	}
	if err := c.seed(ctx); err != nil {
		return nil, err
	}
	if !options.NoSimulator {
		c.simulator = startSimulator(context.WithoutCancel(ctx), c.Client, c.options)
	}
	return c, nil
}

// Stop ends the servers and removes their data. It may be called more than once.
func (c *Cluster) Stop() error { return c.stop() }

// Kubeconfig returns a kubeconfig file's content for [Cluster.Config].
func (c *Cluster) Kubeconfig() []byte { return c.servers.KubeConfig }

func (c *Cluster) shutDown() error {
	if c.simulator != nil {
		c.simulator.stop()
	}
	return c.servers.Stop()
}

func newServers(folder string) *controlplane.Environment {
	servers := &controlplane.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDInstallOptions:        controlplane.CRDInstallOptions{MaxTime: 2 * time.Minute},
	}
	servers.ControlPlane.Etcd = &controlplane.Etcd{Path: filepath.Join(folder, "etcd")}
	apiServer := servers.ControlPlane.GetAPIServer()
	apiServer.Path = filepath.Join(folder, "kube-apiserver")
	apiServer.Configure().
		Set("bind-address", "127.0.0.1").
		Set("advertise-address", "127.0.0.1"). // or it needs a default route
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "172.30.0.0/16").
		Set("shutdown-send-retry-after", "true"). // or open watches hold up the stop
		// No pod runs, so the API server must never dial a Service.
		Set("enable-aggregator-routing", "true").
		Set("disable-admission-plugins", "ServiceAccount,ValidatingAdmissionWebhook,MutatingAdmissionWebhook")
	return servers
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, configv1.Install, operv1.Install, mcfgv1.Install)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
