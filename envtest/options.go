package envtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/binaries"
	"example.com/internal/invalid"
)

// Options shape a cluster. The zero value is a fresh, highly available
// OpenShift 4.22 cluster on platform None, with IPv4, that has no network yet.
type Options struct {
	// Versions are the releases that the cluster has feature gates for. The
	// first is the installed one. Nil: 4.22.0, 4.22.1 and 4.22.2.
	Versions []string
	// OpenShiftVersion, such as 4.20 or 4.20.3, is the default of Versions. For a release that is built on an older
	// Kubernetes than [Binary] installs, it is that of KubernetesVersion too. The CRDs stay those of OpenShiftAPI.
	OpenShiftVersion string
	// Platform is None when empty.
	Platform configv1.PlatformType
	// Topology is the control plane's. Empty: SingleReplica with one control-plane node, else HighlyAvailable.
	Topology configv1.TopologyMode
	// Nodes suit the topology when nil; by default three control-plane nodes and
	// three workers. They are named node-0 and so on, the control plane first.
	Nodes *Nodes
	// IPFamilies are those of the nodes and the default ranges, the primary one first. Nil: those of Network, else IPv4.
	IPFamilies []corev1.IPFamily
	// Network is the spec of Network.config. Nil: OVN-Kubernetes with OpenShift's default ranges.
	Network *configv1.NetworkSpec
	// PoolsFollowNetwork has the simulated machine config pools update when the status of Network.config changes
	// the plugin or migrates the MTU, with the units for that in their rendered MachineConfigs. A live migration waits for it.
	PoolsFollowNetwork bool
	// FeatureSet, such as TechPreviewNoUpgrade, picks the variant of OpenShift's CRDs. It turns on no gate.
	FeatureSet configv1.FeatureSet
	// FeatureGates are turned on.
	FeatureGates []configv1.FeatureGateName
	// HostMTU is what the MTU prober finds, and with RealNodes that of their links. Zero: 1500.
	HostMTU int

	// OpenShiftCRDs names further CRDs to take from openshift/api, such as "routes.route.openshift.io".
	OpenShiftCRDs []string
	// CRDDirectoryPaths are like Files, but only the CRDs in them count.
	CRDDirectoryPaths []string
	// CRDs are treated like Objects.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Files are YAML or JSON files, or folders of them, that hold CRDs and other objects. A folder
	// that has a kustomization is built. They are treated like Objects, and come first.
	Files []string
	// Objects are created last, each with its status and, if that is missing, its
	// namespace. One that has the name of a built-in object or CRD replaces it.
	Objects []client.Object
	// AddToScheme adds types to [Cluster.Client], which knows those of Kubernetes and
	// of OpenShift's config, operator and machineconfiguration groups.
	AddToScheme func(*runtime.Scheme) error
	// Scheme has further types, like those of AddToScheme. It is not changed.
	Scheme *runtime.Scheme
	// OpenShiftAPI is a folder with a copy of the github.com/openshift/api module. Empty: ask the go command.
	OpenShiftAPI string

	// WebhookInstallOptions, even if empty, makes the API server call webhooks. Those that it, Files
	// or Objects name by a Service, and conversions, go to the server that the test starts as
	// [Cluster.WebhookInstallOptions] says. Nil: none is called, unless Files or Objects have one with a loopback URL.
	WebhookInstallOptions *WebhookInstallOptions

	// KubernetesVersion, such as 1.33 or 1.33.4, is that of the servers. Empty: whichever [Binary] finds.
	KubernetesVersion string
	// BinaryAssetsDirectory holds the servers, unless $KUBEBUILDER_ASSETS is set.
	BinaryAssetsDirectory string
	// APIServerFlags, each as --name=value, replace the harness's own of that name.
	// Feature gates, runtime configuration and admission plugins add to them.
	APIServerFlags []string
	// KubernetesFeatureGates are given to the API server, the controller manager and the scheduler.
	KubernetesFeatureGates map[string]bool

	// UseExistingCluster starts no server: see [Cluster.Existing]. Nil: whether $USE_EXISTING_CLUSTER is true.
	UseExistingCluster *bool
	// Config reaches the existing cluster. Nil: the current context of the user's kubeconfig.
	Config *rest.Config

	// NoSimulator leaves workloads, Jobs, machine config pools and deleted namespaces as they are.
	NoSimulator bool
	// ServiceCA issues serving certificates and injects CA bundles, as OpenShift's service-ca operator does.
	ServiceCA bool
	// RealControllers runs kube-controller-manager and kube-scheduler, for real garbage
	// collection, role aggregation and rollouts. The simulator then plays the kubelets.
	RealControllers bool
	// RealNodes runs pods, on nodes that each have a kubelet and containerd. It implies
	// RealControllers and ServiceCA, and makes the default two nodes. Nil: nodes are simulated.
	RealNodes *RealNodes
}

// Nodes counts a cluster's nodes.
type Nodes struct{ ControlPlane, Workers int }

// ErrInvalidOptions is wrapped by the error for [Options] that describe no cluster. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// ranges are OpenShift's defaults for one IP family.
type ranges struct {
	pods              configv1.ClusterNetworkEntry
	services, machine string
}

func defaultRanges(family corev1.IPFamily) ranges {
	if family == corev1.IPv6Protocol {
		return ranges{configv1.ClusterNetworkEntry{CIDR: "fd01::/48", HostPrefix: 64}, "fd02::/112", "fd00::/64"}
	}
	return ranges{configv1.ClusterNetworkEntry{CIDR: "10.128.0.0/14", HostPrefix: 23}, "172.30.0.0/16", "10.0.0.0/16"}
}

func (o Options) withDefaults() Options {
	release, kubernetes, _ := parseRelease(cmp.Or(o.OpenShiftVersion, "4.22"))
	if len(o.Versions) == 0 {
		o.Versions = []string{release.String(), release.WithPatch(release.Patch() + 1).String(), release.WithPatch(release.Patch() + 2).String()}
	}
	if kubernetes < binaries.PinnedMinor { // conda-forge has none newer
		o.KubernetesVersion = cmp.Or(o.KubernetesVersion, fmt.Sprint("1.", kubernetes))
	}
	o.UseExistingCluster = cmp.Or(o.UseExistingCluster, new(strings.EqualFold(os.Getenv("USE_EXISTING_CLUSTER"), "true")))
	o.Platform = cmp.Or(o.Platform, configv1.NonePlatformType)
	o.HostMTU = cmp.Or(o.HostMTU, 1500)
	if o.RealNodes != nil {
		o.RealControllers, o.ServiceCA = true, true
		o.Nodes = cmp.Or(o.Nodes, defaultRealNodes(o.Topology))
	}
	o.Nodes = cmp.Or(o.Nodes, defaultNodes(o.Topology))
	if o.Topology == "" && o.Nodes.ControlPlane == 1 {
		o.Topology = configv1.SingleReplicaTopologyMode
	}
	o.Topology = cmp.Or(o.Topology, configv1.HighlyAvailableTopologyMode)
	if len(o.IPFamilies) == 0 {
		o.IPFamilies = familiesOf(o.Network)
	}
	if o.Network == nil {
		o.Network = &configv1.NetworkSpec{NetworkType: "OVNKubernetes"}
		for _, family := range o.IPFamilies {
			o.Network.ClusterNetwork = append(o.Network.ClusterNetwork, defaultRanges(family).pods)
			o.Network.ServiceNetwork = append(o.Network.ServiceNetwork, defaultRanges(family).services)
		}
	}
	return o
}

// parseRelease also returns the minor of Kubernetes that an OpenShift release is built on.
func parseRelease(text string) (release *version.Version, kubernetes uint, ok bool) {
	release, err := version.ParseGeneric(text)
	if err != nil {
		return version.MajorMinor(0, 0), 0, false
	}
	offset, ok := map[uint]uint{4: 13, 5: 36}[release.Major()]
	return release.WithPatch(release.Patch()), release.Minor() + offset, ok
}

var kubernetesVersion = regexp.MustCompile(`^(v?1\.\d+(\.\d+)?)?$`)

func defaultNodes(topology configv1.TopologyMode) *Nodes {
	switch topology {
	case configv1.SingleReplicaTopologyMode:
		return &Nodes{ControlPlane: 1}
	case configv1.DualReplicaTopologyMode, configv1.HighlyAvailableArbiterMode:
		return &Nodes{ControlPlane: 2}
	case configv1.ExternalTopologyMode:
		return &Nodes{Workers: 3}
	default:
		return &Nodes{ControlPlane: 3, Workers: 3}
	}
}

// familiesOf passes over bad ranges, which a test may want its operator to meet.
func familiesOf(network *configv1.NetworkSpec) []corev1.IPFamily {
	var families []corev1.IPFamily
	for _, cidr := range cmp.Or(network, &configv1.NetworkSpec{}).ServiceNetwork {
		prefix, err := netip.ParsePrefix(cidr)
		family := corev1.IPv4Protocol
		if prefix.Addr().Is6() {
			family = corev1.IPv6Protocol
		}
		if err == nil && !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	if len(families) == 0 {
		return []corev1.IPFamily{corev1.IPv4Protocol}
	}
	return families
}

const maxNodes = 5000 // Kubernetes' own limit

func (o Options) validate() error {
	var problems []error
	refuse := func(format string, values ...any) {
		problems = append(problems, fmt.Errorf("%w: %s", ErrInvalidOptions, fmt.Sprintf(format, values...)))
	}
	if n := *o.Nodes; min(n.ControlPlane, n.Workers) < 0 || max(n.ControlPlane, n.Workers, n.ControlPlane+n.Workers) > maxNodes {
		refuse("Nodes is %+v; want 0 to %d in all", n, maxNodes)
	}
	for i, family := range o.IPFamilies {
		if family != corev1.IPv4Protocol && family != corev1.IPv6Protocol || slices.Contains(o.IPFamilies[:i], family) {
			refuse("IPFamilies[%d] is %q; want IPv4 or IPv6, each at most once", i, family)
		}
	}
	if sets := []configv1.FeatureSet{configv1.TechPreviewNoUpgrade, configv1.DevPreviewNoUpgrade, configv1.CustomNoUpgrade, configv1.OKD}; o.FeatureSet != configv1.Default && !slices.Contains(sets, o.FeatureSet) {
		refuse("FeatureSet is %q; want none or one of %v", o.FeatureSet, sets)
	}
	if _, _, ok := parseRelease(o.OpenShiftVersion); o.OpenShiftVersion != "" && !ok {
		refuse("OpenShiftVersion is %q; want such as 4.20 or 5.0.1", o.OpenShiftVersion)
	}
	if !kubernetesVersion.MatchString(o.KubernetesVersion) {
		refuse("KubernetesVersion is %q; want such as 1.33 or 1.33.4", o.KubernetesVersion)
	}
	for i, flag := range o.APIServerFlags {
		if !strings.HasPrefix(flag, "--") {
			refuse("APIServerFlags[%d] is %q; want --name=value", i, flag)
		}
	}
	if *o.UseExistingCluster {
		o.validateExisting(refuse)
	} else if o.Config != nil {
		refuse("Config is set, but UseExistingCluster is not")
	}
	if o.HostMTU < 0 {
		refuse("HostMTU is negative")
	}
	if i := slices.Index(o.Objects, nil); i >= 0 {
		refuse("Objects[%d] is nil", i)
	}
	if i := slices.Index(o.CRDs, nil); i >= 0 {
		refuse("CRDs[%d] is nil", i)
	}
	if o.RealNodes != nil {
		o.validateRealNodes(refuse)
		if o.WebhookInstallOptions != nil {
			refuse("WebhookInstallOptions is set, but with RealNodes the API server calls the webhooks in pods")
		}
	} else if o.NoSimulator && o.ServiceCA {
		refuse("ServiceCA is part of the simulator, which NoSimulator turns off")
	}
	return errors.Join(problems...)
}
