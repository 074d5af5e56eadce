package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/envtest/internal/controlplane"
	"example.com/envtest/internal/images"
	"example.com/envtest/internal/machine"
)

// site is the network that a cluster's real nodes share with those of its guests.
type site struct {
	*machine.Site
	// first runs the API server of each cluster.
	first *machine.Machine

	mu       sync.Mutex
	clusters []*realNodes
}

// served returns the clusters that are running.
func (s *site) served() []*realNodes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.clusters)
}

// realNodes are the machines of one cluster.
type realNodes struct {
	blueprint
	cluster *Cluster
	site    *site
	// spec is what the machines have in common.
	spec machine.Spec
	// started is set once the cluster has its client.
	started    atomic.Bool
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu  sync.Mutex
	all []*realNode
	// mtu is what a new machine boots with.
	mtu machine.MTU
}

// bootNodes starts the machines, but not their kubelets.
func bootNodes(ctx context.Context, c *Cluster, b blueprint) (_ *realNodes, err error) {
	r := &realNodes{blueprint: b, cluster: c, mtu: machine.MTU{Link: b.HostMTU}, cancel: func() {}}
	if err := machine.Check(); err != nil {
		return nil, err
	}
	kubelet, err := b.binary(ctx, "kubelet")
	if err != nil {
		return nil, err
	}
	home, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache := images.Cache{Folder: filepath.Join(home, "netop-envtest", "images"), Progress: os.Stderr}
	if r.site, err = joinSite(ctx, b.management, cache); err != nil {
		return nil, err
	}
	if err := r.boot(ctx, cache, filepath.Dir(kubelet)); err != nil {
		return nil, errors.Join(err, r.powerOff())
	}
	return r, nil
}

func joinSite(ctx context.Context, management *realNodes, cache images.Cache) (*site, error) {
	if management != nil {
		return management.site, nil
	}
	debian, err := cache.Debian(ctx)
	if err != nil {
		return nil, err
	}
	network, err := machine.NewSite(ctx, debian)
	return &site{Site: network}, err
}

func (r *realNodes) boot(ctx context.Context, cache images.Cache, programs string) error {
	wanted := []images.Image{{Name: ToolsImage}}
	for _, image := range r.RealNodes.Images {
		wanted = append(wanted, images.Image(image))
	}
	set, err := cache.Prepare(ctx, filepath.Join(r.site.Folder, fmt.Sprint("images", r.number)), wanted)
	if err != nil {
		return err
	}
	r.spec = machine.Spec{
		Gateway: r.gateway(), DNS: ofFamily(r.gateway(), r.IPFamilies[0]),
		Programs: programs, Images: set.Layout, Shared: set.Folders, SandboxImage: ToolsImage,
		OpenVSwitch: r.RealNodes.PodNetwork == NoPodNetwork, KubeProxy: r.RealNodes.PodNetwork == BridgeAndServices,
	}
	if err := r.site.AddGateway(ctx, r.gateway(), r.resolve); err != nil {
		return err
	}
	for range r.Nodes.ControlPlane + r.Nodes.Workers {
		if _, err := r.add(); err != nil {
			return err
		}
	}
	if r.management == nil {
		r.site.first = r.all[0].Machine
	}
	return r.each(ctx, (*realNode).boot)
}

// add makes the next machine.
func (r *realNodes) add() (*realNode, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.all) == maxRealNodes {
		return nil, fmt.Errorf("a cluster has at most %d real nodes", maxRealNodes)
	}
	spec := r.spec
	spec.Name, spec.Addresses = nodeName(len(r.all)), r.nodeAddresses(len(r.all))
	for _, family := range r.IPFamilies {
		spec.NodeIPs = append(spec.NodeIPs, ofFamily(spec.Addresses, family).String())
	}
	m, err := r.site.Add(spec)
	if err != nil {
		return nil, err
	}
	n := &realNode{Machine: m, nodes: r, index: len(r.all), mtu: r.mtu}
	r.all = append(r.all, n)
	return n, nil
}

func (r *realNodes) list() []*realNode {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.all)
}

func (r *realNodes) each(ctx context.Context, do func(*realNode, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range r.list() {
		group.Go(func() error { return do(n, ctx) })
	}
	return group.Wait()
}

func (r *realNodes) apiAddress() netip.AddrPort {
	return netip.AddrPortFrom(ofFamily(r.site.first.Addresses, r.IPFamilies[0]), uint16(r.apiPort())) //nolint:gosec // a port
}

func (r *realNodes) apiHost() *controlplane.Host {
	return &controlplane.Host{
		Launcher: r.site.first.Guest, Dial: r.site.first.Dial,
		Address: r.apiAddress(), Names: []string{r.apiHostname("api"), r.apiHostname("api-int"), guestAPIService},
	}
}

// start has the nodes join a cluster that is otherwise complete.
func (r *realNodes) start(ctx context.Context) error {
	r.started.Store(true)
	r.site.mu.Lock()
	r.site.clusters = append(r.site.clusters, r)
	r.site.mu.Unlock()
	if err := r.each(ctx, (*realNode).join); err != nil || r.guest {
		return err
	}
	ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	r.background.Go(func() { r.followMTUMigration(ctx) })
	return nil
}

// retire ends what would use the cluster's servers.
func (r *realNodes) retire() {
	r.cancel()
	r.background.Wait()
	r.site.mu.Lock()
	defer r.site.mu.Unlock()
	r.site.clusters = slices.DeleteFunc(r.site.clusters, func(other *realNodes) bool { return other == r })
}

func (r *realNodes) powerOff() (err error) {
	if r.management == nil {
		return r.site.Close()
	}
	for _, n := range r.list() {
		err = errors.Join(err, n.Close())
	}
	return err
}
