package controlplane

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"example.com/envtest/internal/pki"
)

// Files in the group's folder.
const (
	caFile          = "ca.crt"
	caKeyFile       = "ca.key"
	adminCertFile   = "admin.crt"
	adminKeyFile    = "admin.key"
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	tokenKeyFile    = "service-account.key"
	kubeconfigFile  = "kubeconfig"
)

func (p *ControlPlane) writeCredentials() error {
	ca, err := pki.NewCA("envtest")
	if err != nil {
		return err
	}
	p.ca = ca
	server := x509.Certificate{
		Subject:  pkix.Name{CommonName: "kube-apiserver"},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	if host := p.options.Host; host != nil {
		host.addNames(&server, p.options.ServiceNetwork)
	}
	serving, err := ca.Issue(server)
	if err != nil {
		return err
	}
	admin, err := ca.Issue(x509.Certificate{Subject: pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}})
	if err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	p.Config = &rest.Config{
		Host:            fmt.Sprintf("https://127.0.0.1:%d", p.port),
		TLSClientConfig: rest.TLSClientConfig{CAData: ca.CertPEM, CertData: admin.CertPEM, KeyData: admin.KeyPEM},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	kubeconfig, err := Kubeconfig(p.Config)
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		caFile: ca.CertPEM, servingCertFile: serving.CertPEM, servingKeyFile: serving.KeyPEM,
		tokenKeyFile: tokenKey, kubeconfigFile: kubeconfig,
		caKeyFile: ca.KeyPEM, adminCertFile: admin.CertPEM, adminKeyFile: admin.KeyPEM, auditPolicyFile: []byte(auditPolicy),
	} {
		if err := os.WriteFile(filepath.Join(p.group.folder, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Credentials returns a certificate that the API server takes for a user's.
func (p *ControlPlane) Credentials(user string, groups ...string) (rest.TLSClientConfig, error) {
	pair, err := p.ca.Issue(x509.Certificate{Subject: pkix.Name{CommonName: user, Organization: groups}})
	if err != nil {
		return rest.TLSClientConfig{}, err
	}
	return rest.TLSClientConfig{CAData: p.ca.CertPEM, CertData: pair.CertPEM, KeyData: pair.KeyPEM}, nil
}

// KubeconfigFor returns a kubeconfig with which a user, who is in one group, reaches the API server at a URL.
func (p *ControlPlane) KubeconfigFor(server, user, group string) ([]byte, error) {
	credentials, err := p.Credentials(user, group)
	if err != nil {
		return nil, err
	}
	return Kubeconfig(&rest.Config{Host: server, TLSClientConfig: credentials})
}

// Kubeconfig returns the content of a kubeconfig file with a config's server and credentials.
func Kubeconfig(config *rest.Config) ([]byte, error) {
	const name = "envtest"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: config.Host, TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
			CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificate: config.CertFile, ClientCertificateData: config.CertData, ClientKey: config.KeyFile, ClientKeyData: config.KeyData,
			Token: config.BearerToken, TokenFile: config.BearerTokenFile, Exec: config.ExecProvider, AuthProvider: config.AuthProvider,
			Impersonate: config.Impersonate.UserName, ImpersonateGroups: config.Impersonate.Groups,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
