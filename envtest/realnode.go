package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/machine"
	"example.com/envtest/internal/poll"
)

// nodeTimeout is how long a node may take to report in, or to become Ready.
const nodeTimeout = 5 * time.Minute

// realNode is a machine as a member of its cluster.
type realNode struct {
	*machine.Machine
	nodes *realNodes
	index int

	// booting is held from the start of a reboot until the kubelet has reported.
	booting sync.Mutex
	mtu     machine.MTU
	bootID  string
}

func (n *realNode) boot(ctx context.Context) (err error) {
	n.bootID, err = n.Boot(ctx, n.mtu)
	return err
}

// join gives a booted machine its credentials and pod network, and waits for its kubelet.
func (n *realNode) join(ctx context.Context) error {
	r, servers := n.nodes, n.nodes.cluster.servers
	kubelet, kubeletErr := servers.KubeconfigFor(r.apiURL("api-int"), "system:node:"+n.Name, "system:nodes")
	proxy, proxyErr := servers.KubeconfigFor(r.apiURL("api-int"), "system:kube-proxy", "system:authenticated")
	files := map[string][]byte{
		machine.CAFile: servers.Config.CAData, machine.KubeletKubeconfig: kubelet, machine.KubeProxyKubeconfig: proxy,
		"/etc/kubernetes/apiserver-url.env": fmt.Appendf(nil, "KUBERNETES_SERVICE_HOST='%s'\nKUBERNETES_SERVICE_PORT='%d'\n", r.apiHostname("api-int"), r.apiPort()),
	}
	bridged := r.RealNodes.PodNetwork != NoPodNetwork
	var subnets []netip.Prefix
	err := errors.Join(kubeletErr, proxyErr)
	if bridged && err == nil {
		subnets, err = podSubnets(r.Network.ClusterNetwork, n.Number)
		path, content := machine.BridgeNetwork(subnets, n.mtu.Link)
		files[path] = content
	}
	for _, subnet := range subnets {
		err = errors.Join(err, r.site.Route(ctx, subnet, n.Addresses))
	}
	if err == nil {
		err = errors.Join(n.Install(files), n.StartKubelet())
	}
	if err != nil {
		return err
	}
	return n.await(ctx, bridged)
}

// reboot takes the API servers along, if they run here. A nil MTU stays as it is.
func (n *realNode) reboot(ctx context.Context, mtu *machine.MTU, untilReady bool) error {
	n.booting.Lock()
	defer n.booting.Unlock()
	if mtu != nil {
		n.mtu = *mtu
	}
	var served []*realNodes
	if n.Machine == n.nodes.site.first {
		served = n.nodes.site.served()
	}
	for _, r := range served {
		r.cluster.StopAPIServer()
	}
	if err := n.boot(ctx); err != nil {
		return err
	}
	for _, r := range served {
		if err := r.cluster.RestartAPIServer(ctx); err != nil {
			return err
		}
	}
	if err := n.join(ctx); err != nil {
		return err
	}
	return n.await(ctx, untilReady)
}

// await returns once the kubelet of this boot has reported, and if asked, has said Ready.
func (n *realNode) await(ctx context.Context, ready bool) error {
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	err := poll.Until(ctx, func(ctx context.Context) bool {
		node := &corev1.Node{}
		return n.nodes.cluster.Client.Get(ctx, client.ObjectKey{Name: n.Name}, node) == nil && node.Status.NodeInfo.BootID == n.bootID &&
			(!ready || slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
			}))
	})
	if err != nil {
		logs, logErr := n.Run(context.WithoutCancel(ctx), "tail", "-n", "15", "/var/log/containerd.log", "/var/log/kubelet.log")
		return errors.Join(fmt.Errorf("waiting for %s: %w\n%s", n.Name, err, logs), logErr)
	}
	return nil
}
