package envtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/binaries"
	"example.com/envtest/internal/controlplane"
	"example.com/envtest/internal/crds"
	"example.com/envtest/internal/simulator"
)

// Clone starts a further cluster that holds what this one holds now, in less time than [Start] takes. So a suite
// installs its operator once, and gives each test a clone. The clone runs until its own [Cluster.Stop] or the
// end of this process; ctx limits only the start.
//
// It has its own servers, address and credentials, and from then on neither cluster sees what happens in the other.
// Objects keep their UIDs and resource versions, each [Rollout] its order and progress, and the clock its time.
// Webhooks lead to the same port of the test as before. [Cluster.Reset] returns a clone to how the original started.
//
// Like any API server that starts, the clone's puts back those of its built-in roles and bindings that were
// changed. It does so about a second after Clone returns: a test that changes them calls [Cluster.RestartAPIServer] first.
//
// The clone of a [Management] or a [Guest] is a plain cluster, which has no guests and no host.
// A cluster with real nodes cannot be cloned, nor can an existing one.
func (c *Cluster) Clone(ctx context.Context) (*Cluster, error) {
	switch {
	case c.Existing():
		return nil, fmt.Errorf("cloning: %w", ErrExistingCluster)
	case c.nodes != nil:
		return nil, errors.New("a cluster with Options.RealNodes cannot be cloned, since its nodes keep what pods did to them: start another")
	case c.stopped.Load():
		return nil, errors.New("cloning: the cluster has been stopped")
	}
	clone := &Cluster{Clock: clocktesting.NewFakeClock(c.Clock.Now()), blueprint: c.blueprint}
	clone.stop = sync.OnceValue(clone.shutDown)
	if err := clone.launchFrom(ctx, c); err != nil {
		return nil, errors.Join(fmt.Errorf("cloning: %w", err), clone.Stop())
	}
	return clone, nil
}

func (c *Cluster) launchFrom(ctx context.Context, original *Cluster) (err error) {
	var memory simulator.Memory
	servers := original.servers.Options()
	servers.Seed = func(folder string) (err error) {
		original.resetting.Lock()
		defer original.resetting.Unlock()
		c.origin = original.origin
		copyData := func() error { return original.copyData(ctx, folder) }
		if original.simulator == nil {
			return copyData()
		}
		memory, err = original.simulator.Remember(copyData)
		return err
	}
	if c.servers, err = controlplane.Start(ctx, servers); err != nil {
		return err
	}
	if err := c.inheritWebhookServing(original.WebhookInstallOptions); err != nil {
		return err
	}
	scheme, err := Options{AddToScheme: c.blueprint.AddToScheme, Scheme: original.Client.Scheme()}.newScheme()
	if err != nil {
		return err
	}
	if err := c.connect(c.servers.Config, scheme); err != nil {
		return err
	}
	if err := c.servers.AwaitSeeded(ctx); err != nil {
		return err
	}
	return c.servers.Guard(ctx, binaries.APIServer, func(ctx context.Context) error {
		if err := crds.Resume(ctx, c.Client); err != nil {
			return err
		}
		return c.startControllers(ctx, memory)
	})
}

func (c *Cluster) copyData(ctx context.Context, folder string) error {
	// The read that CopyData asks for. This namespace cannot be deleted.
	if err := c.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &corev1.Namespace{}); err != nil {
		return err
	}
	return c.servers.CopyData(folder)
}

// inheritWebhookServing copies the certificate, which goes when the original stops.
func (c *Cluster) inheritWebhookServing(serving WebhookInstallOptions) error {
	if serving.LocalServingCertDir == "" {
		return nil
	}
	c.WebhookInstallOptions = serving
	c.WebhookInstallOptions.LocalServingCertDir = filepath.Join(c.servers.Folder(), "webhook")
	return os.CopyFS(c.WebhookInstallOptions.LocalServingCertDir, os.DirFS(serving.LocalServingCertDir))
}
