package hypershift

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// What HyperShift keeps in a control plane's namespace.
const (
	kubeconfigSecret = "service-network-admin-kubeconfig"
	kubeconfigKey    = "kubeconfig"
	apiService       = "kube-apiserver"

	tunnelService, tunnelPort = "konnectivity-server-local", "8090"
	tunnelSecret, tunnelCA    = "konnectivity-client", "konnectivity-ca-bundle" //nolint:gosec // only names

	tunnelLimit = 30 * time.Second
)

func (h *host) kubeconfig(ctx context.Context, namespace string) ([]byte, error) {
	secret, err := kube.Find[corev1.Secret](ctx, h.cached, namespace, kubeconfigSecret)
	if secret == nil {
		return nil, cmp.Or(err, fmt.Errorf("%w: there is no Secret %s", errNotReady, kubeconfigSecret))
	}
	return secret.Data[kubeconfigKey], nil
}

// guestConfig takes a kubeconfig for pods in the control plane's namespace. It
// returns one that works from any, and the address that those pods use.
func (h *host) guestConfig(kubeconfig []byte, namespace string) (*rest.Config, render.Endpoint, error) {
	config, server, err := parseKubeconfig(kubeconfig)
	if err != nil {
		return nil, render.Endpoint{}, fmt.Errorf("key %s of Secret %s/%s: %w", kubeconfigKey, namespace, kubeconfigSecret, err)
	}
	inNamespace := render.Endpoint{Host: server.Hostname(), Port: cmp.Or(server.Port(), "443")}
	if inNamespace.Host == apiService {
		config.Host = render.Endpoint{Host: apiService + "." + namespace + ".svc", Port: inNamespace.Port}.URL()
		config.ServerName = cmp.Or(config.ServerName, apiService)
		// It is in the management cluster's own network, which no proxy leads to.
		config.Dial, config.Proxy = h.config.Dial, http.ProxyURL(nil)
	}
	// The guest's admission policy lets only this name, and not the administrator's, keep Infrastructure/cluster in step.
	config.Impersonate = rest.ImpersonationConfig{UserName: "system:serviceaccount:" + names.OperatorNamespace + ":" + stockOperator, Groups: []string{"system:masters"}}
	return config, inNamespace, nil
}

// parseKubeconfig takes only what the Secret holds itself: a file or a program that it named would be this process's.
func parseKubeconfig(kubeconfig []byte) (*rest.Config, *url.URL, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, nil, errors.New("it is no kubeconfig") // the parser's error may quote credentials
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil || file.Clusters[current.Cluster] == nil || file.AuthInfos[current.AuthInfo] == nil {
		return nil, nil, errors.New("it has no current context with a cluster and a user")
	}
	cluster, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	server, err := url.Parse(cluster.Server)
	switch {
	case err != nil || server.Scheme != "https" || server.Hostname() == "":
		return nil, nil, errors.New("its server is no https URL")
	case user.Token == "" && len(user.ClientKeyData) == 0:
		return nil, nil, errors.New("its user has neither client-key-data nor a token")
	}
	return &rest.Config{Host: cluster.Server, BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
		ServerName: cluster.TLSServerName, CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}}, server, nil
}

// tunnel dials from inside a guest's network, through its konnectivity server.
type tunnel struct {
	management client.Reader
	namespace  string
	dial       func(ctx context.Context, network, address string) (net.Conn, error) // nil: directly
}

// DialContext leaves the name to be resolved in the guest.
func (t *tunnel) DialContext(ctx context.Context, _, address string) (_ net.Conn, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("through %s: %w", tunnelService, err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, tunnelLimit)
	defer cancel()
	credentials, err := t.credentials(ctx)
	if err != nil {
		return nil, err
	}
	dial := t.dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	plain, err := dial(ctx, "tcp", net.JoinHostPort(credentials.ServerName, tunnelPort))
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = plain.Close() })
	conn := tls.Client(plain, credentials)
	if err := connect(conn, address); err != nil || !keep() {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

// connect reads no further than the answer, since a client of a proxy speaks first.
func connect(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return err
}

// credentials are read for each dial. Those are few, and so no rotation needs following.
func (t *tunnel) credentials(ctx context.Context) (*tls.Config, error) {
	var secret corev1.Secret
	var bundle corev1.ConfigMap
	if err := errors.Join(
		t.management.Get(ctx, client.ObjectKey{Namespace: t.namespace, Name: tunnelSecret}, &secret),
		t.management.Get(ctx, client.ObjectKey{Namespace: t.namespace, Name: tunnelCA}, &bundle),
	); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, fmt.Errorf("in Secret %s: %w", tunnelSecret, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(bundle.Data[caKey])) {
		return nil, fmt.Errorf("key %s of ConfigMap %s has no certificate", caKey, tunnelCA)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, ServerName: tunnelService + "." + t.namespace + ".svc", RootCAs: roots, Certificates: []tls.Certificate{pair}}, nil
}
