// Package environ reads the environment variables that OpenShift and
// HyperShift set on the network operator's pod.
package environ

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/netop/render"
)

// Environment is all that the variables say. An empty variable counts as unset.
type Environment struct {
	// Release has no Version if RELEASE_VERSION is unset.
	Release render.Release
	// APIServer is how pods on nodes reach the API. Zero: not overridden.
	APIServer render.Endpoint
	// Hosted is nil unless HYPERSHIFT is true.
	Hosted *Hosted
	// ProxyInternalAPI leaves the internal API host out of noProxy.
	ProxyInternalAPI bool
	// TrustBundleFile is the path of the system's CA certificates. Empty: the usual one.
	TrustBundleFile string
}

// Hosted names the HostedControlPlane, and holds HyperShift's settings.
type Hosted struct {
	Namespace, Name string
	Settings        render.HostedSettings
}

// Read takes a function such as os.Getenv. Its error names every variable that is wrong.
func Read(getenv func(string) string) (Environment, error) {
	r := &reader{get: getenv}
	env := Environment{
		Release: render.Release{
			Version: getenv("RELEASE_VERSION"),
			Image:   getenv("OPENSHIFT_RELEASE_IMAGE"),
			Tuning: render.Tuning{
				ControllerInactivityProbe: r.number("OVN_CONTROLLER_INACTIVITY_PROBE", 0, math.MaxInt32),
				NorthboundInactivityProbe: r.number("OVN_NB_INACTIVITY_PROBE", 0, math.MaxInt32),
				NorthdProbeInterval:       r.number("OVN_NORTHD_PROBE_INTERVAL", 0, math.MaxInt32),
				EgressIPHealthCheckPort:   r.number("OVN_EGRESSIP_HEALTHCHECK_PORT", 0, math.MaxUint16),
			},
		},
		APIServer:        r.apiServer(),
		ProxyInternalAPI: r.flag("PROXY_INTERNAL_APISERVER_ADDRESS"),
		TrustBundleFile:  getenv("SSL_CERT_FILE"),
	}
	for variable, image := range ImageVariables(&env.Release.Images) {
		*image = getenv(variable)
	}
	if r.flag("HYPERSHIFT") {
		env.Hosted = r.hosted()
	}
	return env, errors.Join(r.errs...)
}

// IBMKubeletKubeconfig is where the nodes of IBM's managed service have the kubelet's kubeconfig.
const IBMKubeletKubeconfig = "/etc/kubernetes/kubelet-kubeconfig"

// KubeletKubeconfig is its path on the nodes, going by the operator's pod, which
// mounts its node's /etc/kubernetes. It is empty for the usual one.
func KubeletKubeconfig(root fs.FS) string {
	exists := func(path string) bool {
		_, err := fs.Stat(root, strings.TrimPrefix(path, "/"))
		return err == nil
	}
	if exists(IBMKubeletKubeconfig) && !exists("/var/lib/kubelet/kubeconfig") {
		return IBMKubeletKubeconfig
	}
	return ""
}

// ImageVariables maps the name of each image's variable to its field of images.
func ImageVariables(images *render.Images) map[string]*string {
	return map[string]*string{
		"BOND_CNI_PLUGIN_IMAGE":                 &images.BondCNI,
		"CLI_CONTROL_PLANE_IMAGE":               &images.CLIControlPlane,
		"CLI_IMAGE":                             &images.CLI,
		"CLOUD_NETWORK_CONFIG_CONTROLLER_IMAGE": &images.CloudNetworkConfigController,
		"CNI_PLUGINS_IMAGE":                     &images.CNIPlugins,
		"EGRESS_ROUTER_CNI_IMAGE":               &images.EgressRouterCNI,
		"FRR_K8S_IMAGE":                         &images.FRR,
		"KUBE_PROXY_IMAGE":                      &images.KubeProxy,
		"KUBE_RBAC_PROXY_IMAGE":                 &images.KubeRBACProxy,
		"MULTUS_ADMISSION_CONTROLLER_IMAGE":     &images.MultusAdmissionController,
		"MULTUS_IMAGE":                          &images.Multus,
		"MULTUS_NETWORKPOLICY_IMAGE":            &images.MultusNetworkPolicy,
		"NETWORKING_CONSOLE_PLUGIN_IMAGE":       &images.ConsolePlugin,
		"NETWORK_CHECK_SOURCE_IMAGE":            &images.CheckSource,
		"NETWORK_CHECK_TARGET_IMAGE":            &images.CheckTarget,
		"NETWORK_METRICS_DAEMON_IMAGE":          &images.MetricsDaemon,
		"OVN_CONTROL_PLANE_IMAGE":               &images.OVNControlPlane,
		"OVN_IMAGE":                             &images.OVN,
		"ROUTE_OVERRRIDE_CNI_IMAGE":             &images.RouteOverrideCNI, // releases spell it with three Rs
		"SDN_IMAGE":                             &images.SDN,
		"SOCKS5_PROXY_IMAGE":                    &images.Socks5Proxy,
		"TOKEN_MINTER_IMAGE":                    &images.TokenMinter,
		"WHEREABOUTS_CNI_IMAGE":                 &images.Whereabouts,
	}
}

// reader collects errors, so that all are reported at once.
type reader struct {
	get  func(string) string
	errs []error
}

func (r *reader) refuse(variable, want string) {
	r.errs = append(r.errs, fmt.Errorf("environment variable %s is %q, but must be %s", variable, r.get(variable), want))
}

// flag refuses spellings such as "True": upstream takes them for false, which their writer did not mean.
func (r *reader) flag(variable string) bool {
	value := r.get(variable)
	if meant, err := strconv.ParseBool(value); value != "" && value != "true" && (meant || err != nil) {
		r.refuse(variable, `"true" or "false"`)
	}
	return value == "true"
}

func (r *reader) number(variable string, least, most uint32) *uint32 {
	if r.get(variable) == "" {
		return nil
	}
	value, err := strconv.ParseUint(r.get(variable), 10, 32)
	if err != nil || uint32(value) < least || uint32(value) > most {
		r.refuse(variable, fmt.Sprintf("a whole number from %d to %d", least, most))
		return nil
	}
	return new(uint32(value))
}

func (r *reader) apiServer() render.Endpoint {
	host := r.get("APISERVER_OVERRIDE_HOST")
	if host == "" {
		return render.Endpoint{}
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")); err == nil {
		host = address.String()
	} else if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(strings.ToLower(host), "."))) > 0 {
		r.refuse("APISERVER_OVERRIDE_HOST", "a host name or IP address, without scheme or port")
	}
	port := cmp.Or(r.number("APISERVER_OVERRIDE_PORT", 1, math.MaxUint16), new(uint32(443)))
	return render.Endpoint{Host: host, Port: strconv.FormatUint(uint64(*port), 10)}
}

func (r *reader) hosted() *Hosted {
	hosted := &Hosted{
		Namespace: r.get("HOSTED_CLUSTER_NAMESPACE"),
		Name:      r.get("HOSTED_CLUSTER_NAME"),
		Settings: render.HostedSettings{
			CAConfigMap:              r.get("CA_CONFIG_MAP"),
			CAConfigMapKey:           r.get("CA_CONFIG_MAP_KEY"),
			TokenAudience:            r.get("TOKEN_AUDIENCE"),
			RHOBSMonitoring:          r.get("RHOBS_MONITORING") == "1",
			HTTPProxy:                r.get("MGMT_HTTP_PROXY"),
			HTTPSProxy:               r.get("MGMT_HTTPS_PROXY"),
			NoProxy:                  r.get("MGMT_NO_PROXY"),
			AzureSecretProviderClass: r.get("ARO_HCP_SECRET_PROVIDER_CLASS"),
			AzureCredentialsFile:     r.get("MANAGED_AZURE_HCP_CREDENTIALS_FILE_PATH"),
			GCPCredentialsFile:       r.get("GCP_CNCC_CREDENTIALS_FILE"),
		},
	}
	if len(validation.IsDNS1123Label(hosted.Namespace)) > 0 {
		r.refuse("HOSTED_CLUSTER_NAMESPACE", "the HostedControlPlane's namespace, since HYPERSHIFT is true")
	}
	if len(validation.IsDNS1123Subdomain(hosted.Name)) > 0 {
		r.refuse("HOSTED_CLUSTER_NAME", "the HostedControlPlane's name, since HYPERSHIFT is true")
	}
	if hosted.Settings.TokenAudience == "" {
		r.refuse("TOKEN_AUDIENCE", "the HostedControlPlane's spec.issuerURL, since HYPERSHIFT is true")
	}
	if file := hosted.Settings.GCPCredentialsFile; file != "" && len(validation.IsConfigMapKey(file)) > 0 {
		r.refuse("GCP_CNCC_CREDENTIALS_FILE", "a file name without a directory")
	}
	if user := r.number("RUN_AS_USER", 0, math.MaxInt32); user != nil {
		hosted.Settings.RunAsUser = new(int64(*user))
	}
	return hosted
}
