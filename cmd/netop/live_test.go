package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/render"
)

// decoded checks the exit status.
func decoded[T any](out outcome, status int) (value T) {
	GinkgoHelper()
	Expect(out.Status).To(Equal(status), "%s%s", out.Stdout, out.Stderr)
	Expect(out.Stderr).To(BeEmpty())
	Expect(yaml.Unmarshal([]byte(out.Stdout), &value)).To(Succeed())
	return value
}

// gateway stands between the command and a cluster, where it sees every request and can refuse them.
type gateway struct {
	kubeconfig      string
	dryRuns, writes atomic.Int32
	closed          atomic.Bool
	// forbidden is the name of objects that may not be written.
	forbidden atomic.Value
}

func gatewayTo(cluster *envtest.Cluster) *gateway {
	GinkgoHelper()
	target, err := url.Parse(cluster.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Config)
	Expect(err).NotTo(HaveOccurred())
	g := &gateway{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case g.closed.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case r.Method != http.MethodGet && g.forbidden.Load() == path.Base(r.URL.Path):
			w.WriteHeader(http.StatusForbidden)
			return
		case r.URL.Query().Has("dryRun"):
			g.dryRuns.Add(1)
		case r.Method != http.MethodGet:
			g.writes.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	g.kubeconfig = fileWith("kubeconfig", fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL))
	return g
}

// runningCluster is shared by the specs of plan and status, which leave it as they found it.
type runningCluster struct {
	managedCluster
	gateway *gateway
	// laptop reaches the cluster through the gateway, and has stray variables of an operator's.
	laptop     invocation
	deployment *appsv1.Deployment
}

var _ = Describe("On a running cluster", Ordered, ContinueOnFailure, func() {
	c := &runningCluster{}

	BeforeAll(func(ctx SpecContext) {
		c.deployment = operatorDeployment("openshift-network-operator", "network-operator", operatorEnvironment())
		servers := envtest.StartForTest(GinkgoTB(), envtest.Options{Objects: []client.Object{c.deployment.DeepCopy()}})
		var infrastructure configv1.Infrastructure
		Expect(servers.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, &infrastructure)).To(Succeed())
		internal, err := url.Parse(infrastructure.Status.APIServerInternalURL)
		Expect(err).NotTo(HaveOccurred())
		c.managedCluster = installNetwork(ctx, servers, operatorEnvironment(), func(o *netop.Options) {
			o.APIServer = render.Endpoint{Host: internal.Hostname(), Port: internal.Port()}
		})
		c.patch(ctx, operatorNetwork(), `{"spec":{"additionalNetworks":[{"name":"lab","type":"SimpleMacvlan"}]}}`)
		c.settle(ctx)
		c.gateway = gatewayTo(servers)
		c.laptop = invocation{env: []string{"KUBECONFIG=" + c.gateway.kubeconfig, "RELEASE_VERSION=4.1.0", "OVN_IMAGE=example.test/stray"}}
	})

	AfterEach(func() { Expect(c.gateway.writes.Load()).To(BeZero()) })

	Describe("plan", func() { describePlan(c) })
	Describe("plan, looking at the cluster,", func() { describeReaders(c) })
	Describe("status", func() { describeStatus(c) })
	Describe("history", func() { describeHistory(c) })
})

var _ = It("plans and reports for a hosted cluster", func(ctx SpecContext) {
	hub, err := envtest.StartManagement(ctx, envtest.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(hub.Stop)
	lab, err := hub.StartGuest(ctx, "lab", envtest.Options{})
	Expect(err).NotTo(HaveOccurred())
	variables := operatorEnvironment()
	variables["HYPERSHIFT"], variables["HOSTED_CLUSTER_NAME"], variables["HOSTED_CLUSTER_NAMESPACE"] = "true", lab.Name, lab.Namespace
	variables["APISERVER_OVERRIDE_HOST"], variables["TOKEN_AUDIENCE"] = "api.lab.example.test", "https://issuer.example.test"
	Expect(hub.Client.Create(ctx, operatorDeployment(lab.Namespace, "cluster-network-operator", variables))).To(Succeed())
	installNetwork(ctx, lab.Cluster, variables, func(o *netop.Options) {
		o.Release.Tuning.KubeletKubeconfig = "/etc/kubernetes/kubelet-kubeconfig" // which only the operator's pod can see
		o.Hosted = &netop.Hosted{
			Config: hub.Config, Namespace: lab.Namespace, Name: lab.Name,
			APIServer: render.Endpoint{Host: "kube-apiserver", Port: "6443"}, Settings: render.HostedSettings{TokenAudience: variables["TOKEN_AUDIENCE"]},
		}
	})
	laptop := invocation{env: []string{"KUBECONFIG=" + kubeconfigFor(map[string]*envtest.Cluster{"hub": hub.Cluster, "lab": lab.Cluster})}}
	with := func(args string) outcome { return laptop.run(strings.Fields(args)...) }
	both := " --management-context hub --hosted-namespace " + lab.Namespace

	Expect(with("plan --context lab" + both)).To(Equal(outcome{Stdout: "ok: nothing would change at release 4.22.0\n"}))
	expectFailure(with("plan --context lab --release-version 4.20.5"+both), `unsupported release "4.20.5"`)
	expectFailure(with("plan --context lab"), "this is a hosted cluster", "--hosted-namespace")
	expectFailure(with("plan --context hub"+both), "is not a hosted cluster")

	node, controlPlane := reportedWorkload{"", "ovnkube-node", "Ready", 3, 3}, reportedWorkload{"management", "ovnkube-control-plane", "Ready", 1, 1}
	Expect(decoded[reported](with("status -o yaml --context lab"+both), 0).Workloads).To(ContainElements(node, controlPlane))
	guestOnly := decoded[reported](with("status -o json --context lab"), 0)
	Expect(guestOnly.Workloads).To(And(ContainElement(node), Not(ContainElement(controlPlane))))
	Expect(guestOnly.Notes).To(ContainElement(ContainSubstring("--management-context")))
})
