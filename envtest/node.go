package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errSimulatedNodes = errors.New("the nodes are simulated: set Options.RealNodes")

// Node is one of a cluster's [RealNodes].
type Node struct {
	// Name is node-0, node-1 and so on.
	Name string

	cluster *Cluster
}

// Node returns a node by its name. If there is no such real node, its methods say so.
func (c *Cluster) Node(name string) Node { return Node{name, c} }

// AddNode boots one more worker, and returns once its kubelet has reported.
func (c *Cluster) AddNode(ctx context.Context) (Node, error) {
	if c.nodes == nil {
		return Node{}, errSimulatedNodes
	}
	n, err := c.nodes.add()
	if err != nil {
		return Node{}, err
	}
	n.booting.Lock()
	defer n.booting.Unlock()
	if err := n.boot(ctx); err != nil {
		return Node{}, err
	}
	if err := c.Client.Create(ctx, node(c.nodes.blueprint, n.index), installer); client.IgnoreAlreadyExists(err) != nil {
		return Node{}, err
	}
	return c.Node(n.Name), n.join(ctx)
}

func (n Node) do(act func(*realNode) error) error {
	if n.cluster.nodes == nil {
		return errSimulatedNodes
	}
	all := n.cluster.nodes.list()
	i := slices.IndexFunc(all, func(other *realNode) bool { return other.Name == n.Name })
	if i < 0 {
		return fmt.Errorf("there is no node %q, only %s to %s", n.Name, all[0].Name, all[len(all)-1].Name)
	}
	if err := act(all[i]); err != nil {
		return fmt.Errorf("%s: %w", n.Name, err)
	}
	return nil
}

// Run runs a command on the node as root, and returns its standard output. If it fails, the error has its standard error.
func (n Node) Run(ctx context.Context, command ...string) (output string, err error) {
	if len(command) == 0 {
		return "", errors.New("no command was given")
	}
	err = n.do(func(n *realNode) error { output, err = n.Run(ctx, command...); return err })
	return output, err
}

// Logs returns what a daemon has written in all boots: "kubelet", "containerd", "kube-proxy", "syslog" or "openvswitch/ovs-vswitchd".
func (n Node) Logs(ctx context.Context, daemon string) (string, error) {
	return n.Run(ctx, "cat", "/var/log/"+daemon+".log")
}

// Reboot cuts the power, without draining, and returns once the kubelet has reported again. The disk
// stays. The first node takes the API server along, and those of a management cluster's guests.
func (n Node) Reboot(ctx context.Context) error {
	return n.do(func(n *realNode) error { return n.reboot(ctx, nil, false) })
}

// CutLink drops every packet to and from the node, until [Node.RestoreLink] or a reboot.
// The test itself still reaches the API server, and [Node.Run] still works.
func (n Node) CutLink(ctx context.Context) error {
	return n.do(func(n *realNode) error { return n.SetLink(ctx, false) })
}

// RestoreLink undoes [Node.CutLink].
func (n Node) RestoreLink(ctx context.Context) error {
	return n.do(func(n *realNode) error { return n.SetLink(ctx, true) })
}

// Pings counts echo requests. One whose reply is only late is not lost.
type Pings struct{ Sent, Lost int }

func (n Node) ping(ctx context.Context, from, to netip.Addr, during func()) (pings Pings, err error) {
	err = n.do(func(n *realNode) error { pings.Sent, pings.Lost, err = n.Ping(ctx, from, to, during); return err })
	return pings, err
}

// Refusal is a request that the API server answered with 403 Forbidden.
type Refusal struct {
	// User is the name that it authenticated, such as system:serviceaccount:NAMESPACE:NAME.
	User string
	// Verb and URL are those of the request, and Message is the API server's reason.
	Verb, URL, Message string
}

// Refusals returns every refusal so far, from the audit log of a cluster with [RealNodes]. It shows
// the rights that a pod lacks, and leaves out what the API server refused while it was itself starting.
func (c *Cluster) Refusals() (refusals []Refusal, _ error) {
	if c.nodes == nil {
		return nil, errSimulatedNodes
	}
	logged, err := c.servers.Refusals()
	for _, refusal := range logged {
		refusals = append(refusals, Refusal(refusal))
	}
	return refusals, err
}
