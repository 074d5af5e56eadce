package render

// Release is what an OpenShift release supplies to the operator.
type Release struct {
	// Version is stamped on workloads and reported in status. Required.
	Version string
	// Image is the release image, which hosted control-plane pods are annotated with.
	Image  string
	Images Images
	// Tuning holds the settings that upstream takes from its Deployment.
	Tuning Tuning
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
	KubeletKubeconfig string
}
