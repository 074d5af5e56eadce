package fleet_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/hypershift"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

// payload has the images of [rendertest.Release], by their tags.
func payload(_ context.Context, _, image string) (hypershift.Payload, error) {
	_, version, _ := strings.Cut(image, ":")
	i := rendertest.Release(version).Images
	return hypershift.Payload{Version: version, Images: map[string]string{
		"cli": i.CLI, "cloud-network-config-controller": i.CloudNetworkConfigController, "cluster-network-operator": i.CheckSource,
		"container-networking-plugins": i.CNIPlugins, "egress-router-cni": i.EgressRouterCNI, "kube-proxy": i.KubeProxy, "kube-rbac-proxy": i.KubeRBACProxy,
		"metallb-frr": i.FRR, "multus-admission-controller": i.MultusAdmissionController, "multus-cni": i.Multus, "multus-networkpolicy": i.MultusNetworkPolicy,
		"multus-route-override-cni": i.RouteOverrideCNI, "multus-whereabouts-ipam-cni": i.Whereabouts, "network-interface-bond-cni": i.BondCNI,
		"network-metrics-daemon": i.MetricsDaemon, "networking-console-plugin": i.ConsolePlugin, "ovn-kubernetes": i.OVN,
		"socks5-proxy": i.Socks5Proxy, "token-minter": i.TokenMinter,
	}}, nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

var _ = It("The harness serves the CRD that it is given, and not its stand-in", func(ctx SpecContext) {
	Expect(management.Client.Patch(ctx, aws.HostedControlPlane(), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"issuerURL": null}}`)))).
		To(MatchError(ContainSubstring("spec.issuerURL: Required")))
})

var _ = Describe("Package hypershift, with the documented rights,", Ordered, func() {
	const name = "clusters-red/red"
	var (
		red                  *guest
		upstairs, downstairs *envtest.Connection // netop's, to the management cluster and to the guest
		options              hypershift.Options
		clusters             *fleet.Fleet
		registry             *prometheus.Registry
		stop                 func()
		services             sync.Map // the management cluster's, by host:port
		derived              atomic.Pointer[netop.Options]
		lastToken            atomic.Value
	)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: red.Namespace, Name: name} }
	edit := func(ctx context.Context, patch string) {
		Patch(ctx, management.Cluster, red.HostedControlPlane(), patch)
	}
	choose := func(ctx context.Context, value string) { edit(ctx, `{"metadata": {"labels": {"network": `+value+`}}}`) }
	status := func() fleet.Status { return clusters.Status(name) }
	leading := And(HaveField("Role", netop.RoleLeader), HaveField("Change", fleet.ChangeNone))
	settings := func() client.Object { return ConfigMap(red.Namespace, "network-operator-settings") }
	clusterLeases := func(ctx context.Context) ([]coordinationv1.Lease, error) {
		all, err := leases(ctx)
		var found []coordinationv1.Lease
		for _, lease := range all {
			if strings.HasPrefix(lease.Name, "hosted-") && !strings.Contains(lease.Name, "-replica-") {
				found = append(found, lease)
			}
		}
		return found, err
	}
	start := func() {
		mgr, err := manager.New(upstairs.Config, manager.Options{Logger: GinkgoLogr, Metrics: metricsserver.Options{BindAddress: "0"}})
		Expect(err).NotTo(HaveOccurred())
		clusters, err = hypershift.Setup(mgr, options)
		Expect(err).NotTo(HaveOccurred())
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan error, 1)
		go func() { done <- mgr.Start(ctx) }()
		stop = sync.OnceFunc(func() {
			cancel()
			Expect(<-done).To(Succeed())
		})
	}
	// issue gives the control plane a kubeconfig that names its Service, for a new administrator.
	issue := func(ctx context.Context, user string) (token string) {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: user}}
		request := &authenticationv1.TokenRequest{}
		Expect(red.Client.Create(ctx, account)).To(Succeed())
		Expect(red.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: user}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "default", Name: user}},
		})).To(Succeed())
		Expect(red.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
		server, err := url.Parse(red.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		services.Store("kube-apiserver.clusters-red.svc:6443", server.Host)
		kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
			CurrentContext: "a", Contexts: map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
			Clusters:  map[string]*clientcmdapi.Cluster{"a": {Server: "https://kube-apiserver:6443", TLSServerName: server.Hostname(), CertificateAuthorityData: red.Config.CAData}},
			AuthInfos: map[string]*clientcmdapi.AuthInfo{"a": {Token: request.Status.Token}},
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(management.Client.Update(ctx, &corev1.Secret{ObjectMeta: named("service-network-admin-kubeconfig"), Data: map[string][]byte{"kubeconfig": kubeconfig}})).To(Succeed())
		return request.Status.Token
	}
	deployment := func(name string, pod corev1.PodSpec) *appsv1.Deployment {
		app := map[string]string{"app": name}
		return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: app}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: app}, Spec: pod},
		}}
	}

	BeforeAll(func(ctx SpecContext) {
		ctrllog.SetLogger(GinkgoLogr)
		started, err := startGuest(ctx, management, "red", envtest.Options{Platform: configv1.AWSPlatformType})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(started.Stop)
		red, registry = &guest{started, "4.22.0"}, prometheus.NewRegistry()
		issue(ctx, "first")
		Expect(management.Client.Create(ctx, deployment("control-plane-operator", corev1.PodSpec{
			SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(1007))},
			Containers:      []corev1.Container{{Name: "control-plane-operator", Image: "a", Env: []corev1.EnvVar{{Name: "HTTPS_PROXY", Value: "http://out.example.invalid"}}}},
		}))).To(Succeed())

		upstairs, downstairs = management.ConnectAs(fleetAccount, fleetAccount), red.Connect()
		home, err := url.Parse(management.Config.Host)
		Expect(err).NotTo(HaveOccurred())
		services.Store(home.Host, home.Host)
		upstairs.Config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			backend, found := services.Load(address)
			if !found {
				return nil, fmt.Errorf("there is no Service %s", address)
			}
			return (&net.Dialer{}).DialContext(ctx, network, backend.(string))
		}
		options = hypershift.Options{
			Namespace: fleetAccount, Selector: labels.SelectorFromSet(labels.Set{"network": "netop"}), Release: payload,
			Fleet: fleet.Options{Metrics: registry, Leases: &fleet.Leases{Fleet: "hosted"}},
			Configure: func(_ client.ObjectKey, o *netop.Options) {
				o.Clock = red.Clock
				o.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
					return roundTripper(func(r *http.Request) (*http.Response, error) {
						lastToken.Store(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
						return next.RoundTrip(r)
					})
				})
				o.Config.Wrap(downstairs.Config.WrapTransport)
				derived.Store(new(*o))
			},
		}
		start()
		DeferCleanup(func() { stop() })
	})
	AfterEach(func() {
		Expect(upstairs.Requests()).NotTo(ContainElement(HaveField("Status", http.StatusForbidden)))
	})

	It("installs the network of a cluster that is selected, within ten generations of each Deployment", func(ctx SpecContext) {
		choose(ctx, `"netop"`)
		Eventually(ctx, red.deployments).Should(HaveLen(4))
		for n := range 15 { // as the version operator installs the rest
			passes := func() int { return gather(registry, "pass_duration_seconds", "cluster")[name] }
			before := passes()
			Expect(red.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprint("openshift-", n), Labels: map[string]string{"openshift.io/cluster-monitoring": "true"},
				Annotations: map[string]string{"workload.openshift.io/allowed": "management"},
			}})).To(Succeed())
			Eventually(ctx, passes).Should(BeNumerically(">", before))
		}
		red.settle(ctx)
		Expect(red.deployments(ctx)).To(HaveEach(HaveField("Generation", BeNumerically("<=", 10))))
		AddReportEntry("generations", red.generations(ctx))
		Expect(clusters.Running()).To(ConsistOf(name))
		id := Live(ctx, red.Cluster, &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}}).Spec.ClusterID
		Expect(gather(registry, "fleet_cluster_info", "_id")).To(Equal(map[string]int{string(id): 1}))

		Expect(netop.StoredSettings(ctx, management.Client, red.Namespace)).To(And(
			HaveField("APIServer", render.Endpoint{Host: "api.red.example.invalid", Port: "443"}), HaveField("ProxyInternalAPI", true),
			HaveField("HostedAPIServer", render.Endpoint{Host: "kube-apiserver", Port: "6443"}), HaveField("Code", BeEmpty()),
			HaveField("Hosted", render.HostedSettings{
				CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "https://issuer.example.invalid/red",
				RunAsUser: new(int64(1007)), HTTPSProxy: "http://out.example.invalid", NoProxy: "kube-apiserver",
			})))
		Expect(Live(ctx, red.Cluster, ConfigMap("openshift-config-managed", "trusted-ca-bundle")).Data["ca-bundle.crt"]).To(ContainSubstring("BEGIN CERTIFICATE"))
	})

	It("dials into the guest through its konnectivity server", func(ctx SpecContext) {
		certificate, key, err := cert.GenerateSelfSignedCertKey("konnectivity-server-local.clusters-red.svc", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		pair, err := tls.X509KeyPair(certificate, key)
		Expect(err).NotTo(HaveOccurred())
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodConnect || r.RequestURI != "proxy.example.invalid:3128" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = io.CopyN(conn, conn, 4)
		}))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
		server.StartTLS()
		defer server.Close()
		services.Store("konnectivity-server-local.clusters-red.svc:8090", server.Listener.Addr().String())

		dial := derived.Load().ProbeDialer
		Expect(dial(ctx, "tcp", "proxy.example.invalid:3128")).Error().To(MatchError(ContainSubstring("konnectivity-client")))
		Expect(management.Client.Create(ctx, &corev1.Secret{ObjectMeta: named("konnectivity-client"), Data: map[string][]byte{"tls.crt": certificate, "tls.key": key}})).To(Succeed())
		Expect(management.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: named("konnectivity-ca-bundle"), Data: map[string]string{"ca.crt": string(certificate)}})).To(Succeed())
		Expect(dial(ctx, "tcp", "other.example.invalid:3128")).Error().To(MatchError(ContainSubstring("503")))
		conn, err := dial(ctx, "tcp", "proxy.example.invalid:3128")
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		Expect(io.WriteString(conn, "ping")).To(Equal(4))
		Expect(io.ReadAll(conn)).To(BeEquivalentTo("ping"))
	})

	It("writes only Leases while the cluster is paused, across a restart too", func(ctx SpecContext) {
		plane := Deployment(red.Namespace, "ovnkube-control-plane")
		replicas := func() int32 { return *Live(ctx, management.Cluster, plane).Spec.Replicas }
		paused := And(HaveField("Paused", true), HaveField("Change", fleet.ChangeUnknown))
		for until, resume := range map[string]func(){
			"true": func() { edit(ctx, `{"spec": {"pausedUntil": "false"}}`) },
			red.Clock.Now().Add(time.Hour).Format(time.RFC3339): func() { red.Clock.Step(time.Hour) },
		} {
			edit(ctx, `{"spec": {"pausedUntil": "`+until+`"}}`)
			Eventually(ctx, status).Should(paused)
			upstairs.Reset()
			downstairs.Reset()
			Patch(ctx, management.Cluster, plane.DeepCopy(), `{"spec": {"replicas": 0}}`)
			Expect(red.Client.Delete(ctx, ConfigMap("openshift-multus", "multus-daemon-config"))).To(Succeed())
			stop()
			start()
			Eventually(ctx, status).Should(paused)
			Expect(append(upstairs.Writes(), downstairs.Writes()...)).To(HaveEach(HaveField("Resource", "leases")))
			Expect(replicas()).To(BeZero())

			resume()
			Eventually(ctx, replicas).Should(BeEquivalentTo(1))
			Eventually(ctx, Exists).WithArguments(red.Cluster, ConfigMap("openshift-multus", "multus-daemon-config")).Should(BeTrue())
		}
		edit(ctx, `{"spec": {"pausedUntil": null}}`)
		red.settle(ctx)
	})

	It("forecasts an upgrade, and then makes it", func(ctx SpecContext) {
		forecast := func(image string) netop.Plan {
			forecasts, err := hypershift.Forecast(ctx, upstairs.Config, options, image)
			Expect(forecasts, err).To(HaveExactElements(And(HaveField("Cluster", name), HaveField("Err", Succeed()))))
			return forecasts[0].Plan
		}
		Expect(forecast("")).To(And(HaveField("Changes", BeEmpty()), HaveField("Rollouts", BeEmpty())))
		before := red.generations(ctx)
		plan := forecast("example.invalid/release:4.22.1")
		Expect(red.generations(ctx)).To(Equal(before))

		edit(ctx, `{"spec": {"releaseImage": "example.invalid/release:4.22.1"}}`)
		red.version = "4.22.1"
		red.settle(ctx)
		for workload := range before {
			Expect(plan.Rollouts).To(ContainElement(HaveField("Name", workload)))
		}
		Expect(gather(registry, "fleet_cluster_info", "release")).To(Equal(map[string]int{"4.22.1": 1}))
	})

	It("follows the kubeconfig as it rotates, and restarts nothing", func(ctx SpecContext) {
		Eventually(ctx, Exists).WithArguments(red.Cluster, DaemonSet("openshift-ovn-kubernetes", "ovnkube-upgrades-prepuller")).Should(BeFalse())
		before := red.generations(ctx)
		token := issue(ctx, "second")
		Eventually(ctx, func() bool { return lastToken.Load() == token }).Should(BeTrue())
		Expect(red.Client.Delete(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "first"}})).To(Succeed())
		red.expectRepair(ctx)
		Expect(red.generations(ctx)).To(Equal(before))
	})

	It("reports a guest's outage, and goes on after it", func(ctx SpecContext) {
		red.StopAPIServer()
		Eventually(ctx, red.mirrored).Should(Show("NetworkOperatorAvailable=Unknown"))
		Expect(red.RestartAPIServer(ctx)).To(Succeed())
		red.settle(ctx)
		red.expectRepair(ctx)
	})

	It("hands the cluster to HyperShift's own operator and takes it back, with one writer and no restart", func(ctx SpecContext) {
		before, operands := red.generations(ctx), red.renderedNames(ctx)
		withdraw := func() {
			choose(ctx, "null")
			Eventually(ctx, Exists).WithArguments(management.Cluster, settings()).Should(BeFalse())
			Eventually(ctx, clusterLeases).Should(BeEmpty())
			Expect(status()).To(BeZero())
			Expect(Exists(ctx, red.Cluster, ConfigMap("openshift-network-operator", "applied-fingerprints"))).To(BeFalse())
			Expect(red.renderedNames(ctx)).To(ConsistOf(operands))
		}
		// The drop-in command plays that operator: it takes the same Lease, and has HyperShift's Role.
		pod := deployment("cluster-network-operator", corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}})
		replicas := func() int32 { return *Live(ctx, management.Cluster, pod).Spec.Replicas }
		var roles <-chan netop.Role
		stock := red.operator(red.connectWith(ctx, controlPlaneRules, ovnRules), DefaultLease, func(o *netop.Options) {
			ours := derived.Load()
			o.Release, o.APIServer, o.ProxyInternalAPI, o.SystemTrustBundle = ours.Release, ours.APIServer, true, nil
			o.Hosted.APIServer, o.Hosted.Settings, roles = ours.Hosted.APIServer, ours.Hosted.Settings, rolesOf(o)
		})
		withdraw()
		Expect(management.Client.Create(ctx, pod)).To(Succeed())
		stock.Run()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleLeader)))
		red.expectRepair(ctx)

		By("scaling that one down, and waiting until it has stopped")
		downstairs.Reset()
		choose(ctx, `"netop"`)
		Eventually(ctx, replicas).Should(BeZero())
		red.expectRepair(ctx)
		Expect(status()).To(HaveField("Role", netop.RoleStandby))
		Expect(downstairs.Writes()).To(BeEmpty())
		stock.Stop()
		Eventually(ctx, status).Should(leading)
		red.expectRepair(ctx)

		By("scaling it up again, although the cluster was deselected while netop was down")
		stop()
		choose(ctx, "null")
		start()
		withdraw()
		Expect(replicas()).To(BeEquivalentTo(1))
		Expect(Live(ctx, management.Cluster, pod).Annotations).NotTo(HaveKey(HavePrefix("networkoperator")))
		Expect(red.generations(ctx)).To(Equal(before))
	})

	It("leaves nothing of a deleted cluster", func(ctx SpecContext) {
		choose(ctx, `"netop"`)
		Eventually(ctx, status).Should(leading)
		Expect(clusterLeases(ctx)).To(HaveLen(1))
		Expect(management.Client.Delete(ctx, red.HostedControlPlane())).To(Succeed())
		Eventually(ctx, Exists).WithArguments(management.Cluster, settings()).Should(BeFalse())
		Eventually(ctx, clusterLeases).Should(BeEmpty())
		Expect(red.renderedNames(ctx)).To(BeEmpty())
		Expect(gather(registry, "", "cluster")).To(BeEmpty())
		Expect(Exists(ctx, management.Cluster, ConfigMap(red.Namespace, "root-ca"))).To(BeTrue(), "which is HyperShift's")
	})
})
