package main_test

import (
	"context"
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"example.com/envtest"
)

// startedProcess is a running "netop start".
type startedProcess struct {
	*gexec.Session

	address string
}

// startProcess returns once the process listens, on a free loopback port. It ends with the spec.
func startProcess(env []string, args ...string) *startedProcess {
	GinkgoHelper()
	cmd := exec.Command(binary, append([]string{"start", "--listen=127.0.0.1:0", "--log-format=json", "--cert-dir", GinkgoT().TempDir()}, args...)...)
	bundle, _ := selfSignedPair(pkix.Name{CommonName: "system"})
	cmd.Env = append([]string{
		"RELEASE_VERSION=4.22.0", "NETWORK_CHECK_TARGET_IMAGE=example.test/netop", "SSL_CERT_FILE=" + fileWith("bundle.pem", string(bundle)),
	}, env...)
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })

	p := &startedProcess{Session: session}
	p.awaitLog(`"msg":"starting".*\n`)
	var first struct{ Listen string }
	line, _, _ := strings.Cut(string(session.Err.Contents()), "\n")
	Expect(json.Unmarshal([]byte(line), &first)).To(Succeed())
	p.address = first.Listen
	return p
}

func (p *startedProcess) awaitLog(pattern string) {
	GinkgoHelper()
	Eventually(p.Err, time.Minute).Should(gbytes.Say(pattern))
}

// endpointCaller is a client of the HTTPS endpoint. The zero value is anonymous.
type endpointCaller struct {
	token       string
	certificate tls.Certificate
}

type endpointAnswer struct {
	Status int
	Body   string
	// Server is the common name of the serving certificate.
	Server string
}

func (p *startedProcess) get(ctx context.Context, path string, caller endpointCaller) endpointAnswer {
	GinkgoHelper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+p.address+path, nil)
	Expect(err).NotTo(HaveOccurred())
	if caller.token != "" {
		request.Header.Set("Authorization", "Bearer "+caller.token)
	}
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		InsecureSkipVerify:   true,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &caller.certificate, nil },
	}}
	response, err := transport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return endpointAnswer{response.StatusCode, string(body), response.TLS.PeerCertificates[0].Subject.CommonName}
}

// accountToken makes a service account, and returns its user name and a token.
func accountToken(ctx context.Context, cluster *envtest.Cluster) (user, token string) {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "spec-"}}
	Expect(cluster.Client.Create(ctx, account)).To(Succeed())
	request := &authenticationv1.TokenRequest{}
	Expect(cluster.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
	return "system:serviceaccount:default:" + account.Name, request.Status.Token
}

func bindClusterRole(ctx context.Context, cluster *envtest.Cluster, user, role string) *rbacv1.ClusterRoleBinding {
	GinkgoHelper()
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
	}
	Expect(cluster.Client.Create(ctx, binding)).To(Succeed())
	return binding
}

// tokenKubeconfig returns the path of a kubeconfig like HyperShift's, with its token in a file.
func tokenKubeconfig(cluster *envtest.Cluster, tokenFile string) string {
	GinkgoHelper()
	config, err := clientcmd.Load(cluster.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{TokenFile: tokenFile}
	content, err := clientcmd.Write(*config)
	Expect(err).NotTo(HaveOccurred())
	return fileWith("kubeconfig", string(content))
}
