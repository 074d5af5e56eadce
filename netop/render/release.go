package render

import (
	"errors"
	"fmt"

	"example.com/internal/dialect"
)

// ErrUnsupportedRelease is wrapped by the error of [Release.Supported].
var ErrUnsupportedRelease = errors.New("unsupported release")

// Release is what an OpenShift release supplies to the operator.
type Release struct {
	// Version is stamped on workloads and reported in status. Its minor release
	// decides which flags, objects and feature gates the operands get. Required.
	Version string
	// Image is the release image, which hosted control-plane pods are annotated with.
	Image  string
	Images Images
	// Tuning holds the settings that upstream takes from its Deployment.
	Tuning Tuning
}

// Supported returns an error unless the built-in operands were written for the
// release. The programs of another may exit on the flags that they are given.
func (r Release) Supported() error {
	if _, ok := dialect.Lookup(r.Version); !ok {
		return fmt.Errorf("%w %q: netop has operands for %s", ErrUnsupportedRelease, r.Version, dialect.Names())
	}
	return nil
}

// Images are the operands' pull specs. Each is required once an operand that runs it is rendered.
type Images struct {
	BondCNI                      string
	CheckSource                  string
	CheckTarget                  string // also runs the MTU prober
	CLI                          string
	CloudNetworkConfigController string
	CNIPlugins                   string
	ConsolePlugin                string
	EgressRouterCNI              string
	FRR                          string
	KubeProxy                    string
	KubeRBACProxy                string
	MetricsDaemon                string
	Multus                       string
	MultusAdmissionController    string
	MultusNetworkPolicy          string
	OVN                          string
	RouteOverrideCNI             string
	SDN                          string // only for package sdn
	Whereabouts                  string

	// These run in the management cluster of a hosted cluster.

	CLIControlPlane string // empty: CLI
	OVNControlPlane string
	Socks5Proxy     string
	TokenMinter     string
}

// Tuning adjusts operands for the environment that a release runs in.
type Tuning struct {
	// ControllerInactivityProbe is in milliseconds. Nil: 180000.
	ControllerInactivityProbe *uint32
	// NorthboundInactivityProbe is in milliseconds. Nil: 60000.
	NorthboundInactivityProbe *uint32
	// NorthdProbeInterval is in milliseconds. Nil: 10000, or 5000 when hosted.
	NorthdProbeInterval *uint32
	// EgressIPHealthCheckPort is 9107 when nil.
	EgressIPHealthCheckPort *uint32
	// KubeletKubeconfig is its path on the nodes. Empty: /var/lib/kubelet/kubeconfig.
	// IBM's managed service has it at /etc/kubernetes/kubelet-kubeconfig.
	KubeletKubeconfig string
}
