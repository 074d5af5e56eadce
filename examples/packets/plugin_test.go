package main

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/config"
)

func TestAnIPv6RangeIsRefused(t *testing.T) {
	spec := &operv1.NetworkSpec{ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "fd01::/48", HostPrefix: 64}}}
	NewWithT(t).Expect(validate(spec)).To(ConsistOf(config.Problem{Field: "spec.clusterNetwork", Message: "Routed takes one IPv4 range"}))
}

func TestAFullRangeIsNamed(t *testing.T) {
	nodes := []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}, {ObjectMeta: metav1.ObjectMeta{Name: "old"}}}
	_, err := assign(operv1.ClusterNetworkEntry{CIDR: "10.128.0.0/23", HostPrefix: 23}, nodes, map[string]string{"old": "10.128.0.0/23"})
	NewWithT(t).Expect(err).To(MatchError("10.128.0.0/23 has no subnet left for node new"))
}

// The nodes are simulated here, so this needs no root.
func TestANodeKeepsItsSubnet(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	g, options := NewWithT(t), clusterOptions()
	options.Nodes = &envtest.Nodes{ControlPlane: 1, Workers: 2}
	cluster := envtest.StartForTest(t, options)
	operator, err := netop.New(netop.Options{Config: cluster.Config, Release: envtest.Release(version), Plugin: routed()})
	g.Expect(err).NotTo(HaveOccurred())
	ended := make(chan error, 1)
	go func() { ended <- operator.Start(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-ended).To(Succeed()) })
	table := func(ctx context.Context) (map[string]string, error) {
		var routes corev1.ConfigMap
		err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: "kube-system", Name: "routed"}, &routes)
		return routes.Data, err
	}

	g.Expect(cluster.AwaitOperator(t.Context(), "network", version)).To(Succeed())
	g.Expect(table(t.Context())).To(Equal(map[string]string{
		"node-0": "10.0.1.1 10.128.0.0/23\n", "node-1": "10.0.1.2 10.128.2.0/23\n", "node-2": "10.0.1.3 10.128.4.0/23\n",
	}))

	g.Expect(cluster.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}})).To(Succeed())
	g.Eventually(t.Context(), table).WithTimeout(time.Minute).Should(Equal(map[string]string{
		"node-0": "10.0.1.1 10.128.0.0/23\n", "node-2": "10.0.1.3 10.128.4.0/23\n",
	}))
}
