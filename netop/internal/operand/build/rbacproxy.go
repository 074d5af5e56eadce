package build

import (
	"cmp"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
)

//go:embed await-certificate.sh
var awaitCertificate string

// RBACProxy describes a kube-rbac-proxy sidecar, which serves a loopback
// metrics port over TLS to the clients that RBAC allows.
type RBACProxy struct {
	Name           string // empty: kube-rbac-proxy
	Image          string
	PortName       string // empty: https
	Port, Upstream int32
	// CertVolume holds tls.crt and tls.key, and is mounted at CertDir.
	CertVolume, CertDir string
	// AwaitCert is for an optional CertVolume, in a pod that service-ca itself depends on.
	AwaitCert bool
	// Ciphers is a list with commas. Empty: ECDHE with AES-128-GCM, for RSA and ECDSA.
	Ciphers string
	// TLS, unless zero, takes the place of Ciphers.
	TLS TLS
}

// Container is the sidecar.
func (p RBACProxy) Container() Container {
	profile := p.TLS.Flags()
	if profile == nil {
		profile = []string{"--tls-cipher-suites=" + cmp.Or(p.Ciphers, "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256")}
	}
	container := NewContainer(cmp.Or(p.Name, "kube-rbac-proxy"), p.Image).
		WithArgs("--logtostderr", fmt.Sprintf("--secure-listen-address=:%d", p.Port)).
		WithArgs(profile...).
		WithArgs(
			fmt.Sprintf("--upstream=http://127.0.0.1:%d/", p.Upstream),
			"--tls-private-key-file="+p.CertDir+"/tls.key",
			"--tls-cert-file="+p.CertDir+"/tls.crt").
		WithPorts(Port(cmp.Or(p.PortName, "https"), p.Port)).
		WithResources(Requests("10m", "20Mi")).
		WithVolumeMounts(Mount(p.CertVolume, p.CertDir).WithReadOnly(true))
	if p.AwaitCert {
		container.WithCommand(Script("await-certificate", awaitCertificate)...).WithCommand(p.CertDir, "/usr/bin/kube-rbac-proxy")
	}
	return container
}

// Port is a container's named TCP port.
func Port(name string, port int32) *core.ContainerPortApplyConfiguration {
	return core.ContainerPort().WithName(name).WithContainerPort(port).WithProtocol(corev1.ProtocolTCP)
}
