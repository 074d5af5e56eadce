package main_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

// selfSignedPair returns a PEM certificate and its key.
func selfSignedPair(subject pkix.Name) (cert, key []byte) {
	GinkgoHelper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{Subject: subject, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	Expect(err).NotTo(HaveOccurred())
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	Expect(err).NotTo(HaveOccurred())
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key
}

func callerWith(cert, key []byte) endpointCaller {
	GinkgoHelper()
	pair, err := tls.X509KeyPair(cert, key)
	Expect(err).NotTo(HaveOccurred())
	return endpointCaller{certificate: pair}
}

// Without the simulator the operator stays at the MTU probe, which keeps these specs cheap.
var _ = Describe("netop start", Ordered, ContinueOnFailure, func() {
	const (
		leading     = `leader_election_master_status{name="network-operator-lock"} `
		quickTiming = "leaderElection: {leaseDuration: 10m, renewDeadline: 5s, retryPeriod: 200ms}"
	)
	var (
		cluster    *envtest.Cluster
		admin      endpointCaller
		kubeconfig string
		lease      *coordinationv1.Lease
	)
	holder := func(ctx context.Context) string {
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease)).To(Succeed())
		return *lease.Spec.HolderIdentity
	}
	operatorStatus := func(ctx context.Context) (operv1.NetworkStatus, error) {
		var config operv1.Network
		err := cluster.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, &config)
		return config.Status, err
	}
	patch := func(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }
	heldElsewhere := func(ctx context.Context, seconds int32) {
		lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: new("elsewhere"), LeaseDurationSeconds: &seconds, RenewTime: new(metav1.NowMicro())}
		Expect(cluster.Client.Create(ctx, lease)).To(Succeed())
	}

	BeforeAll(func() {
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{NoSimulator: true})
		admin = callerWith(cluster.Config.CertData, cluster.Config.KeyData)
		kubeconfig = "--kubeconfig=" + fileWith("kubeconfig", string(cluster.Kubeconfig()))
	})

	BeforeEach(func(ctx SpecContext) {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-network-operator", Name: "network-operator-lock"}}
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, lease))).To(Succeed())
	})

	It("writes from one process, and hands over to the other at SIGTERM", func(ctx SpecContext) {
		first := startProcess(nil, kubeconfig)
		Eventually(ctx, operatorStatus, time.Minute).Should(HaveField("Version", "4.22.0"))
		firstHolder := holder(ctx)
		Expect(lease.Spec.LeaseDurationSeconds).To(HaveValue(BeEquivalentTo(137)))

		By("a standby that only a watch could wake in time")
		second := startProcess([]string{"RELEASE_VERSION=4.22.1"}, kubeconfig, "--config",
			fileWith("config.yaml", "leaderElection: {leaseDuration: 3h, renewDeadline: 2h, retryPeriod: 1h}"))
		second.awaitLog("waiting for the Lease")
		Expect(first.get(ctx, "/metrics", admin).Body).To(And(ContainSubstring(leading+"1"), ContainSubstring("openshift_network_operator_condition")))
		Expect(second.get(ctx, "/metrics", admin).Body).To(And(ContainSubstring(leading+"0"), Not(ContainSubstring("openshift_network_operator_"))))
		Expect(second.get(ctx, "/readyz", endpointCaller{}).Status).To(Equal(http.StatusOK))
		Expect(operatorStatus(ctx)).To(HaveField("Version", "4.22.0"))

		Eventually(first.Terminate(), time.Minute).Should(gexec.Exit(0))
		Eventually(ctx, operatorStatus, time.Minute).Should(HaveField("Version", "4.22.1"))
		Expect(holder(ctx)).NotTo(BeElementOf("", firstHolder))
		Expect(lease.Spec.LeaseTransitions).To(HaveValue(BeEquivalentTo(1)))

		Eventually(second.Interrupt(), time.Minute).Should(gexec.Exit(0))
		Expect(holder(ctx)).To(BeEmpty())
		for line := range bytes.Lines(append(first.Err.Contents(), second.Err.Contents()...)) {
			Expect(json.Valid(line)).To(BeTrue(), "log line %s", line)
		}
	})

	It("takes a Lease whose holder has gone silent, for longer on a single node", func(ctx SpecContext) {
		infrastructure := &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
		Expect(cluster.Client.Status().Patch(ctx, infrastructure, patch(`{"status":{"controlPlaneTopology":"SingleReplica"}}`))).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error {
			return cluster.Client.Status().Patch(ctx, infrastructure, patch(`{"status":{"controlPlaneTopology":"HighlyAvailable"}}`))
		})
		heldElsewhere(ctx, 1)
		p := startProcess(nil, kubeconfig)
		p.awaitLog("waiting for the Lease.*elsewhere")
		p.awaitLog("acquired the Lease")
		Expect(holder(ctx)).NotTo(Equal("elsewhere"))
		Expect(lease.Spec.LeaseDurationSeconds).To(HaveValue(BeEquivalentTo(270)))
	})

	It("renews the Lease, and ends when another holds it", func(ctx SpecContext) {
		p := startProcess(nil, kubeconfig, "--config", fileWith("config.yaml", quickTiming))
		p.awaitLog("acquired the Lease")
		Eventually(func() bool { return holder(ctx) != "" && lease.Spec.RenewTime.After(lease.Spec.AcquireTime.Time) }, time.Minute).Should(BeTrue())

		Expect(cluster.Client.Patch(ctx, lease, patch(`{"spec":{"holderIdentity":"elsewhere"}}`))).To(Succeed())
		Eventually(p, time.Minute).Should(gexec.Exit(2))
		p.awaitLog("lost the Lease .*another holds it: elsewhere")
		Expect(holder(ctx)).To(Equal("elsewhere"))
	})

	It("is ready only once it can use the Lease, and ends when it cannot renew", func(ctx SpecContext) {
		user, token := accountToken(ctx, cluster)
		p := startProcess(nil, "--kubeconfig", tokenKubeconfig(cluster, fileWith("token", token)), "--config", fileWith("config.yaml", quickTiming))
		p.awaitLog("cannot acquire the Lease yet.*forbidden")
		Expect(p.get(ctx, "/healthz", endpointCaller{}).Status).To(Equal(http.StatusOK))
		Expect(p.get(ctx, "/livez", endpointCaller{}).Status).To(Equal(http.StatusOK))
		Expect(p.get(ctx, "/readyz", endpointCaller{}).Status).To(Equal(http.StatusServiceUnavailable))
		By("serving no metrics while it cannot review callers")
		Expect(p.get(ctx, "/metrics", endpointCaller{token: token}).Status).To(Equal(http.StatusServiceUnavailable))

		binding := bindClusterRole(ctx, cluster, user, "cluster-admin")
		Eventually(func() int { return p.get(ctx, "/readyz", endpointCaller{}).Status }, time.Minute).Should(Equal(http.StatusOK))

		Expect(cluster.Client.Delete(ctx, binding)).To(Succeed())
		Eventually(p, time.Minute).Should(gexec.Exit(2))
		p.awaitLog("lost the Lease .*no renewal for 5s")
		Expect(string(p.Err.Contents())).NotTo(ContainSubstring(token))
	})

	It("serves metrics to those whom the API server allows", func(ctx SpecContext) {
		By("the cluster trusting two more client certificates")
		scraperCert, scraperKey := selfSignedPair(pkix.Name{CommonName: "scraper"})
		visitorCert, visitorKey := selfSignedPair(pkix.Name{CommonName: "visitor"})
		published := &corev1.ConfigMap{}
		Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: "kube-system", Name: "extension-apiserver-authentication"}, published)).To(Succeed())
		published.Data["client-ca-file"] += string(scraperCert) + string(visitorCert)
		Expect(cluster.Client.Update(ctx, published)).To(Succeed())

		role := &rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: "read-metrics"},
			Rules:      []rbacv1.PolicyRule{{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}},
		}
		Expect(cluster.Client.Create(ctx, role)).To(Succeed())
		prometheus, allowedToken := accountToken(ctx, cluster)
		bindClusterRole(ctx, cluster, prometheus, role.Name)
		bindClusterRole(ctx, cluster, "scraper", role.Name)
		_, otherToken := accountToken(ctx, cluster)

		heldElsewhere(ctx, 3600)
		p := startProcess(nil, kubeconfig)
		for _, caller := range []endpointCaller{{token: allowedToken}, callerWith(scraperCert, scraperKey), admin} {
			Eventually(func() endpointAnswer { return p.get(ctx, "/metrics", caller) }, time.Minute).Should(And(
				HaveField("Status", http.StatusOK), HaveField("Body", ContainSubstring("netop_build_info"))))
		}
		for name, refusal := range map[string]struct {
			caller endpointCaller
			status int
		}{
			"anonymous":                   {endpointCaller{}, http.StatusUnauthorized},
			"an unknown token":            {endpointCaller{token: "unknown"}, http.StatusUnauthorized},
			"another CA's certificate":    {callerWith(selfSignedPair(pkix.Name{CommonName: "scraper"})), http.StatusUnauthorized},
			"a token with no right":       {endpointCaller{token: otherToken}, http.StatusForbidden},
			"a certificate with no right": {callerWith(visitorCert, visitorKey), http.StatusForbidden},
		} {
			for range 2 { // the second answer is a remembered one
				Expect(p.get(ctx, "/metrics", refusal.caller)).To(And(
					HaveField("Status", refusal.status), HaveField("Body", Not(ContainSubstring("netop_build_info")))), name)
			}
		}
	})

	It("serves its own certificate until it is given one, and follows rotations", func(ctx SpecContext) {
		heldElsewhere(ctx, 3600)
		folder := GinkgoT().TempDir()
		p := startProcess(nil, kubeconfig, "--cert-dir", folder)
		server := func() string { return p.get(ctx, "/healthz", endpointCaller{}).Server }

		served := server()
		Expect(served).To(HavePrefix("localhost"))
		for _, name := range []string{"first", "second"} {
			Expect(server()).To(Equal(served))
			cert, key := selfSignedPair(pkix.Name{CommonName: name})
			Expect(os.WriteFile(filepath.Join(folder, "tls.crt"), cert, 0o600)).To(Succeed())
			Expect(server()).To(Equal(served), "half a rotation")
			Expect(os.WriteFile(filepath.Join(folder, "tls.key"), key, 0o600)).To(Succeed())
			served = name
		}
		Expect(server()).To(Equal("second"))

		By("a standby leaving the Lease alone when it ends")
		Eventually(p.Terminate(), time.Minute).Should(gexec.Exit(0))
		Expect(holder(ctx)).To(Equal("elsewhere"))
	})

	It("ends in good order when a file that it was told to follow changes", func(ctx SpecContext) {
		lease.Namespace = "default"
		file := filepath.Join(GinkgoT().TempDir(), "absent")
		p := startProcess(nil, kubeconfig, "--namespace=default", "--terminate-on-files", file)
		p.awaitLog("acquired the Lease")
		Expect(os.WriteFile(file, []byte("here"), 0o600)).To(Succeed())
		Eventually(p, time.Minute).Should(gexec.Exit(0))
		Expect(holder(ctx)).To(BeEmpty())
	})

	It("looks for the HostedControlPlane when HyperShift starts it", func(ctx SpecContext) {
		probed := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: "mtu"}, Data: map[string]string{"mtu": "1500"}}
		Expect(cluster.Client.Create(ctx, probed)).To(Succeed())
		startProcess([]string{"HYPERSHIFT=true", "HOSTED_CLUSTER_NAME=guest", "HOSTED_CLUSTER_NAMESPACE=clusters-guest",
			"TOKEN_AUDIENCE=issuer", "APISERVER_OVERRIDE_HOST=api.example.test"},
			kubeconfig, "--extra-clusters", "management="+fileWith("management", string(cluster.Kubeconfig())))
		Eventually(ctx, operatorStatus, time.Minute).Should(HaveField("Conditions",
			ContainElement(HaveField("Message", ContainSubstring("clusters-guest/guest")))))
	})
})
