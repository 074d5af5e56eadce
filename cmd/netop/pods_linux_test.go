package main_test

import (
	"context"
	"crypto/tls"
	"crypto/x509/pkix"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/cmd/internal/environ"
	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/render"
)

// The pods are those that the operator renders, and have no more rights than it gives them.
var _ = Describe("The programs that pods run", Ordered, ContinueOnFailure, func() {
	const (
		operatorNamespace = "openshift-network-operator"
		diagnostics       = "openshift-network-diagnostics"
		quickly           = "--interval=50ms"
	)
	type check = v1alpha1.PodNetworkConnectivityCheck
	var (
		cluster                *envtest.Cluster
		node                   *podNode
		prober, source, target *corev1.Pod
	)
	read := func(ctx context.Context, namespace, name string, object client.Object) error {
		return cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
	}
	podOf := func(namespace, name string, template corev1.PodTemplateSpec) *corev1.Pod {
		template.Spec.NodeName, template.Spec.PriorityClassName = "node-3", ""
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: template.Spec}
	}
	fetch := func(ctx context.Context, address string) (string, error) {
		admin := callerWith(cluster.Config.CertData, cluster.Config.KeyData).certificate
		transport := &http.Transport{DialContext: node.dial, DisableKeepAlives: true,
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{admin}}}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return "", err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body), err
	}

	BeforeAll(func(ctx SpecContext) {
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{NoSimulator: true, AddToScheme: v1alpha1.Install})
		release := render.Release{Version: "4.22.0"}
		for _, image := range environ.ImageVariables(&release.Images) {
			*image = "example.test/image"
		}
		api, err := url.Parse(cluster.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		operator, err := netop.New(netop.Options{Config: cluster.Config, Release: release, Logger: GinkgoLogr,
			APIServer:   render.Endpoint{Host: api.Hostname(), Port: api.Port()},
			Controllers: []netop.Controller{netop.ControllerClusterConfig, netop.ControllerNetwork}})
		Expect(err).NotTo(HaveOccurred())
		var job batchv1.Job
		Eventually(ctx, func() error {
			_, _ = operator.Reconcile(ctx, reconcile.Request{}) // it waits for the prober
			return read(ctx, operatorNamespace, "mtu-prober", &job)
		}, time.Minute).Should(Succeed())
		prober = podOf(operatorNamespace, "prober", job.Spec.Template)

		var config operv1.Network
		Expect(read(ctx, "", "cluster", &config)).To(Succeed())
		out, err := netop.Render(render.Input{Release: release, Spec: config.Spec,
			Cluster: render.Cluster{APIServer: render.Endpoint{Host: "api.example.test", Port: "6443"}}})
		Expect(err).NotTo(HaveOccurred())
		for _, object := range out.Objects {
			if object.GetNamespace() == diagnostics || strings.HasSuffix(object.GetName(), "network-diagnostics") {
				Expect(cluster.Client.Create(ctx, object)).To(Succeed())
			}
		}
		var deployment appsv1.Deployment
		var daemonSet appsv1.DaemonSet
		Expect(read(ctx, diagnostics, "network-check-source", &deployment)).To(Succeed())
		Expect(read(ctx, diagnostics, "network-check-target", &daemonSet)).To(Succeed())
		source, target = podOf(diagnostics, "source", deployment.Spec.Template), podOf(diagnostics, "target", daemonSet.Spec.Template)
		Expect(cluster.Client.Create(ctx, source.DeepCopy())).To(Succeed())
	})

	BeforeEach(func() { node = newPodNode(cluster) })

	It("have the command lines of upstream's pods", func() {
		Expect(commandLine(prober)).To(Equal(strings.Fields("/usr/bin/cluster-network-operator probe-mtu --namespace=openshift-network-operator --name=mtu")))
		Expect(commandLine(source)).To(Equal(strings.Fields("cluster-network-check-endpoints --listen 0.0.0.0:17698 --namespace $(POD_NAMESPACE)")))
		Expect(commandLine(target)).To(Equal([]string{"cluster-network-check-target"}))
	})

	DescribeTable("start takes the command line", func(ctx SpecContext, line, env string) {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, GenerateName: "operator-"}}
		Expect(cluster.Client.Create(ctx, account)).To(Succeed())
		bindClusterRole(ctx, cluster, "system:serviceaccount:"+operatorNamespace+":"+account.Name, "cluster-admin")
		node.mountAccount(ctx, operatorNamespace, account.Name)
		configs := folderWith(map[string]string{"hosted": string(cluster.Kubeconfig()), "management": string(cluster.Kubeconfig())})
		container := corev1.Container{Command: strings.Fields(strings.ReplaceAll(line, "/configs", configs))}
		for _, variable := range strings.Fields("RELEASE_VERSION=4.22.0 " + env) {
			name, value, _ := strings.Cut(variable, "=")
			container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
		}
		process := node.start(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}})
		Eventually(process.Err, time.Minute).Should(gbytes.Say("acquired the Lease.* lease=openshift-network-operator/network-operator-lock"))
		Eventually(ctx, fetch, time.Minute).WithArguments("https://127.0.0.1:9104/readyz").Should(HavePrefix("200"))
		Eventually(process.Terminate(), time.Minute).Should(gexec.Exit(0))
	},
		Entry("of OpenShift's Deployment", "/usr/bin/cluster-network-operator start --listen=0.0.0.0:9104", ""),
		Entry("of HyperShift's", "/usr/bin/cluster-network-operator start --listen=0.0.0.0:9104 --kubeconfig=/configs/hosted "+
			"--namespace=openshift-network-operator --extra-clusters=management=/configs/management",
			"HYPERSHIFT=true HOSTED_CLUSTER_NAME=guest HOSTED_CLUSTER_NAMESPACE=clusters-guest TOKEN_AUDIENCE=issuer APISERVER_OVERRIDE_HOST=api.example.test"))

	Describe("probe-mtu, with links of MTU 9000, 1400 and 1300,", func() {
		BeforeEach(func(ctx SpecContext) {
			node.mountAccount(ctx, prober.Namespace, prober.Spec.ServiceAccountName)
			for _, link := range [][3]string{{"wide", "9000", "1"}, {"narrow", "1400", "2"}, {"side", "1300", "3"}} {
				for _, command := range []string{
					"link add NAME mtu MTU type veth peer name NAME-peer mtu MTU", "link set NAME up", "link set NAME-peer up",
					"address add 10.0.N.2/24 dev NAME", "address add fd00:N::2/64 dev NAME nodad",
				} {
					node.ip(strings.NewReplacer("NAME", link[0], "MTU", link[1], "N", link[2]).Replace(command))
				}
			}
		})

		// The first entry creates the ConfigMap, and the others change it.
		DescribeTable("finds", func(ctx SpecContext, want string, routes ...string) {
			node.ip(routes...)
			Eventually(node.start(prober), time.Minute).Should(gexec.Exit(0))
			var result corev1.ConfigMap
			Expect(read(ctx, operatorNamespace, "mtu", &result)).To(Succeed())
			Expect(result.Data).To(Equal(map[string]string{"mtu": want}))
		},
			Entry("that of the default route alone", "9000", "route add default via 10.0.1.1", "route add 0.0.0.0/1 via 10.0.3.1"),
			Entry("the smaller of two", "1400", "route add default via 10.0.1.1 metric 1", "route add default via 10.0.2.1 metric 2"),
			Entry("that of IPv6 alone, beside a blackhole", "9000", "route add ::/0 via fd00:1::1", "route add blackhole 0.0.0.0/0"),
			Entry("the smaller of two families", "1400", "route add default via 10.0.1.1", "route add ::/0 via fd00:2::1"),
			Entry("the smallest of several hops", "1300", "route add default nexthop via 10.0.1.1 nexthop via 10.0.3.1 nexthop via 10.0.2.1"))

		DescribeTable("fails", func(message string, commands ...string) {
			node.ip(commands...)
			process := node.start(prober)
			Eventually(process, time.Minute).Should(gexec.Exit(2))
			Expect(process.Err).To(gbytes.Say(message))
		},
			Entry("without a default route", "no default route", "route add unreachable ::/0"),
			Entry("for an MTU above 65536", "at most 65536", "link set lo mtu 65537", "route add default dev lo"))
	})

	It("check-target tells both addresses and its node, on any path", func(ctx SpecContext) {
		process := node.start(target)
		Eventually(ctx, fetch, time.Minute).WithArguments("http://127.0.0.9:8080/any//path").Should(Equal("200 OK\n127.0.0.1 reached 127.0.0.9 on node node-3\n"))
		Expect(fetch(ctx, "http://[::1]:8080")).To(Equal("200 OK\n::1 reached ::1 on node node-3\n"))
		Eventually(process.Terminate(), time.Minute).Should(gexec.Exit(0))
	})

	Describe("check-endpoints", func() {
		installAPI := func(ctx context.Context) {
			operator, err := netop.New(netop.Options{Config: cluster.Config, Release: render.Release{Version: "4.22.0"},
				Controllers: []netop.Controller{netop.ControllerConnectivity}})
			Expect(err).NotTo(HaveOccurred())
			_, err = operator.Reconcile(ctx, reconcile.Request{})
			Expect(err).NotTo(HaveOccurred())
			Eventually(ctx, func() error { return cluster.Client.DeleteAllOf(ctx, &check{}, client.InNamespace(diagnostics)) }, time.Minute).Should(Succeed())
		}
		add := func(ctx context.Context, name string, spec v1alpha1.PodNetworkConnectivityCheckSpec) *check {
			c := &check{ObjectMeta: metav1.ObjectMeta{Namespace: diagnostics, Name: name}, Spec: spec}
			Expect(cluster.Client.Create(ctx, c)).To(Succeed())
			return c
		}
		to := func(endpoint string) v1alpha1.PodNetworkConnectivityCheckSpec {
			return v1alpha1.PodNetworkConnectivityCheckSpec{SourcePod: source.Name, TargetEndpoint: endpoint}
		}
		statusOf := func(ctx context.Context, name string) (v1alpha1.PodNetworkConnectivityCheckStatus, error) {
			var c check
			err := read(ctx, diagnostics, name, &c)
			return c.Status, err
		}
		await := func(ctx context.Context, name string) AsyncAssertion {
			return Eventually(ctx, statusOf, time.Minute, 50*time.Millisecond).WithArguments(name)
		}
		reachable := func(status metav1.ConditionStatus, reason string) OmegaMatcher {
			return HaveField("Conditions", ConsistOf(And(HaveField("Type", v1alpha1.Reachable), HaveField("Status", status), HaveField("Reason", reason))))
		}
		events := func(ctx context.Context) ([]corev1.Event, error) {
			var list corev1.EventList
			err := cluster.Client.List(ctx, &list, client.InNamespace(diagnostics))
			return list.Items, err
		}
		startTarget := func() *gexec.Session {
			process := node.start(target)
			Eventually(process.Out, time.Minute).Should(gbytes.Say("listening"))
			return process
		}
		metrics := func(ctx context.Context) (string, error) { return fetch(ctx, "https://127.0.0.1:17698/metrics") }

		BeforeEach(func(ctx SpecContext) {
			node.mountAccount(ctx, source.Namespace, source.Spec.ServiceAccountName)
			Expect(cluster.Client.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(diagnostics))).To(Succeed())
		})

		It("waits for its API, and ends when that goes", func(ctx SpecContext) {
			api := &unstructured.Unstructured{}
			api.SetAPIVersion("apiextensions.k8s.io/v1")
			api.SetKind("CustomResourceDefinition")
			api.SetName("podnetworkconnectivitychecks.controlplane.operator.openshift.io")
			Eventually(ctx, func() error { return cluster.Client.Delete(ctx, api.DeepCopy()) }, time.Minute).
				Should(MatchError(apierrors.IsNotFound, "absence"), "an operator of an earlier spec may have installed it")

			process := node.start(source, quickly)
			Eventually(process.Err, time.Minute).Should(gbytes.Say("waiting for the PodNetworkConnectivityCheck API"))
			installAPI(ctx)
			add(ctx, "api", to(node.api.Host))
			await(ctx, "api").Should(reachable("True", "TCPConnectSuccess"))

			Expect(cluster.Client.Delete(ctx, api)).To(Succeed())
			Eventually(process, time.Minute).Should(gexec.Exit(0))
		})

		It("follows check-target through an outage and its end", func(ctx SpecContext) {
			installAPI(ctx)
			const name = "network-check-source-node-3-to-target"
			mine := add(ctx, name, to("127.0.0.1:8080"))
			add(ctx, "anothers", v1alpha1.PodNetworkConnectivityCheckSpec{SourcePod: "other", TargetEndpoint: "127.0.0.1:8080"})
			answering := startTarget()
			node.start(source, quickly)
			await(ctx, name).Should(And(reachable("True", "TCPConnectSuccess"), HaveField("Outages", BeEmpty()),
				HaveField("Successes", And(HaveLen(10), HaveEach(And(
					HaveField("Reason", "TCPConnect"), HaveField("Message", "target: connected to 127.0.0.1:8080")))))))

			answering.Kill().Wait(time.Minute)
			await(ctx, name).Should(And(reachable("False", "TCPConnectError"),
				HaveField("Outages", ConsistOf(And(HaveField("End.Time", BeZero()), HaveField("EndLogs", HaveLen(5)))))))
			startTarget()
			await(ctx, name).Should(And(reachable("True", "TCPConnectSuccess"), HaveField("Outages", ConsistOf(HaveField("End.Time", Not(BeZero()))))))

			var machine corev1.Node
			Expect(read(ctx, "", "node-3", &machine)).To(Succeed())
			Eventually(ctx, events, time.Minute).Should(And(HaveEach(HaveField("InvolvedObject.UID", machine.UID)), ConsistOf(
				And(HaveField("Type", "Warning"), HaveField("Reason", "ConnectivityOutageDetected")),
				And(HaveField("Type", "Normal"), HaveField("Reason", "ConnectivityRestored")))))
			Expect(statusOf(ctx, "anothers")).To(BeZero())

			const labels = `{checkName="` + name + `",component="` + diagnostics + `",`
			Expect(metrics(ctx)).To(And(
				ContainSubstring(`pod_network_connectivity_check_count`+labels+`dnsResolve="",targetEndpoint="127.0.0.1:8080",tcpConnect="failure"}`),
				ContainSubstring(`pod_network_connectivity_check_count`+labels+`dnsResolve="",targetEndpoint="127.0.0.1:8080",tcpConnect="success"}`),
				ContainSubstring(`pod_network_connectivity_check_tcp_connect_latency_gauge`+labels+`targetEndpoint="127.0.0.1:8080"}`)))
			Expect(cluster.Client.Delete(ctx, mine)).To(Succeed())
			Eventually(ctx, metrics, time.Minute).Should(And(HavePrefix("200"), Not(ContainSubstring(name))))
		})

		It("keeps an outage that came and went while the API was out of reach", func(ctx SpecContext) {
			installAPI(ctx)
			mine := add(ctx, "target", to("127.0.0.1:8080"))
			answering := startTarget()
			process := node.start(source, quickly)
			await(ctx, "target").Should(reachable("True", "TCPConnectSuccess"))

			node.cutOffAPI()
			Eventually(process.Err, time.Minute).Should(gbytes.Say("cannot list the checks"))
			answering.Kill().Wait(time.Minute)
			Eventually(process.Err, time.Minute).Should(gbytes.Say("An outage began"))
			startTarget()
			Eventually(process.Err, time.Minute).Should(gbytes.Say("Reachable again"))
			Expect(statusOf(ctx, "target")).To(HaveField("Outages", BeEmpty()))
			Expect(cluster.Client.Patch(ctx, mine, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":""}}}`)))).To(Succeed())

			node.reachAPI()
			await(ctx, "target").Should(And(reachable("True", "TCPConnectSuccess"), HaveField("Outages", ConsistOf(HaveField("End.Time", Not(BeZero()))))))
			Eventually(ctx, events, time.Minute).Should(HaveLen(2))
		})

		It("goes on with a predecessor's history, and at SIGTERM saves what waited for a batch, if the check is still its own", func(ctx SpecContext) {
			installAPI(ctx)
			startTarget()
			kept, taken := add(ctx, "kept", to("127.0.0.1:8080")), add(ctx, "taken", to("127.0.0.1:8080"))
			first := node.start(source)
			await(ctx, "kept").Should(HaveField("Successes", HaveLen(1)))
			await(ctx, "taken").Should(HaveField("Successes", HaveLen(1)))
			Eventually(first.Terminate(), time.Minute).Should(gexec.Exit(0))

			add(ctx, "new", to("127.0.0.1:8080"))
			second := node.start(source)
			await(ctx, "new").Should(HaveField("Successes", HaveLen(1)))
			Expect(statusOf(ctx, "kept")).To(HaveField("Successes", HaveLen(1)))
			Expect(cluster.Client.Patch(ctx, kept, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":""}}}`)))).To(Succeed())
			Expect(cluster.Client.Patch(ctx, taken, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"sourcePod":"other"}}`)))).To(Succeed())
			Eventually(second.Terminate(), time.Minute).Should(gexec.Exit(0))
			Expect(statusOf(ctx, "kept")).To(And(HaveField("Successes", HaveLen(2)), HaveField("Failures", BeEmpty())))
			Expect(statusOf(ctx, "taken")).To(HaveField("Successes", HaveLen(1)))
		})

		It("tells lookups from connections, and shows a client certificate", func(ctx SpecContext) {
			installAPI(ctx)
			cert, key := selfSignedPair(pkix.Name{CommonName: "checker"})
			Expect(cluster.Client.Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: diagnostics, Name: "identity"}, Data: map[string][]byte{"tls.crt": cert, "tls.key": key},
			})).To(Succeed())
			shown := make(chan string, 1)
			listener := tls.NewListener(node.listen("127.0.0.1:8443"), &tls.Config{
				Certificates: []tls.Certificate{callerWith(cert, key).certificate}, ClientAuth: tls.RequireAnyClientCert,
			})
			go func() {
				if connection, err := listener.Accept(); err == nil {
					defer connection.Close()
					if secured := connection.(*tls.Conn); secured.Handshake() == nil {
						shown <- secured.ConnectionState().PeerCertificates[0].Subject.CommonName
					}
				}
			}()
			named, unknown := to("localhost:8443"), to("nowhere.invalid:80")
			named.TLSClientCert, unknown.TLSClientCert = configv1.SecretNameReference{Name: "identity"}, configv1.SecretNameReference{Name: "absent"}
			add(ctx, "named", named)
			add(ctx, "unknown", unknown)
			add(ctx, "malformed", to("127.0.0.1:65536"))

			node.start(source)
			Eventually(shown, time.Minute).Should(Receive(Equal("checker")))
			await(ctx, "named").Should(HaveField("Successes", HaveExactElements(HaveField("Reason", "TCPConnect"), HaveField("Reason", "DNSResolve"))))
			await(ctx, "unknown").Should(And(reachable("False", "DNSError"), HaveField("Successes", BeEmpty())))
			await(ctx, "malformed").Should(And(reachable("False", "TCPConnectError"), HaveField("Failures", ConsistOf(HaveField("Message", ContainSubstring("invalid port"))))))
			Expect(metrics(ctx)).To(And(
				ContainSubstring(`dnsResolve="success",targetEndpoint="localhost:8443",tcpConnect="success"} 1`),
				ContainSubstring(`dnsResolve="failure",targetEndpoint="nowhere.invalid:80",tcpConnect=""} 1`),
				ContainSubstring(`pod_network_connectivity_check_dns_resolve_latency_gauge{checkName="named"`)))
		})
	})
})
