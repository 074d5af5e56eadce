package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"example.com/cmd/netop/internal/installer"
)

// Installation is what an install-config.yaml says about the cluster, besides its Network objects.
type Installation struct {
	Name, BaseDomain string
	Platform         configv1.PlatformType
	Cloud            Cloud
	// ControlPlaneNodes and Workers are the numbers of machines.
	ControlPlaneNodes, Workers int
	// FeatureGates are settings for [ParseFeatureGates].
	FeatureGates []string
	HasProxy     bool
	// Config is for the installer's own rules. It is nil without an install-config.
	Config *installer.Config
	// Notes name what was read but not understood.
	Notes []string
}

// installConfig has the fields that bear on the network. The pull secret and other credentials are never decoded.
type installConfig struct {
	APIVersion string `json:"apiVersion"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	BaseDomain   string                      `json:"baseDomain"`
	Networking   installNetworking           `json:"networking"`
	Platform     map[string]platformSettings `json:"platform"`
	ControlPlane machinePool                 `json:"controlPlane"`
	Compute      []machinePool               `json:"compute"`
	Arbiter      machinePool                 `json:"arbiter"`
	Proxy        *installer.Proxy            `json:"proxy"`
	FeatureSet   string                      `json:"featureSet"`
	FeatureGates []string                    `json:"featureGates"`
	// Unknown are the top-level fields that no installer known here has.
	Unknown []string `json:"-"`
}

// Cloud holds the settings of an install-config's platform that the operands need.
type Cloud struct {
	Region string `json:"region"`
	// CloudName and ARMEndpoint are Azure's.
	CloudName   configv1.AzureCloudEnvironment `json:"cloudName"`
	ARMEndpoint string                         `json:"armEndpoint"`
}

type platformSettings struct {
	Cloud

	APIVIPs     []string `json:"apiVIPs"`
	IngressVIPs []string `json:"ingressVIPs"`
	// The older names of the two.
	APIVIP       string `json:"apiVIP"`
	IngressVIP   string `json:"ingressVIP"`
	LoadBalancer struct {
		Type configv1.PlatformLoadBalancerType `json:"type"`
	} `json:"loadBalancer"`
}

type machinePool struct {
	Name     string `json:"name"`
	Replicas *int   `json:"replicas"`
}

type installNetworking struct {
	NetworkType       string                         `json:"networkType"`
	ClusterNetwork    []configv1.ClusterNetworkEntry `json:"clusterNetwork"`
	ServiceNetwork    []string                       `json:"serviceNetwork"`
	ClusterNetworkMTU uint32                         `json:"clusterNetworkMTU"`
	MachineNetwork    []struct {
		CIDR string `json:"cidr"`
	} `json:"machineNetwork"`
	OVNKubernetesConfig *struct {
		IPv4 struct {
			InternalJoinSubnet string `json:"internalJoinSubnet"`
		} `json:"ipv4"`
	} `json:"ovnKubernetesConfig"`

	// Older names that the installer still takes.
	Type            string                         `json:"type"`
	ClusterNetworks []configv1.ClusterNetworkEntry `json:"clusterNetworks"`
	ServiceCIDR     string                         `json:"serviceCIDR"`
	MachineCIDR     string                         `json:"machineCIDR"`

	// Not the operator's concern.
	NetworkObservability any `json:"networkObservability"`
}

const (
	defaultReplicas = 3
	edgePool        = "edge"
	// edgeMTU is what the installer gives an AWS cluster that reaches into Local or Wavelength Zones.
	edgeMTU = 1200
)

func isInstallConfig(o object) bool {
	return o.Kind == "" && o.APIVersion != "" && (o.has("baseDomain") || o.has("networking"))
}

func decodeInstallConfig(o object) (*installConfig, error) {
	install := &installConfig{}
	if err := decodeKnown(o.document, install); err != nil {
		return nil, err
	}
	known := strings.Fields(`additionalTrustBundle additionalTrustBundlePolicy apiVersion arbiter baseDomain
		bootstrapInPlace capabilities compute controlPlane cpuPartitioningMode credentialsMode featureGates featureSet fips
		imageContentSources imageDigestSources metadata networking operatorPublishingStrategy platform proxy publish
		pullSecret sshKey`)
	install.Unknown = slices.DeleteFunc(slices.Sorted(maps.Keys(o.fields)), func(field string) bool {
		return slices.Contains(known, field)
	})
	if !o.has("networking") {
		if len(install.Unknown) > 0 {
			return nil, fmt.Errorf(`unknown field %.80q, and no "networking": correct the name, or add "networking: {}" for the defaults`,
				install.Unknown[0])
		}
		return install, nil
	}
	// Newer installers add fields elsewhere, but one that is unknown here would change the answer.
	section, err := json.Marshal(map[string]json.RawMessage{"networking": o.fields["networking"]})
	if err != nil {
		return nil, err
	}
	return install, decodeStrict(section, &installConfig{})
}

// addTo gives networks what the installer would generate. Objects that are there already must agree with it.
func (c *installConfig) addTo(networks *Networks, operatorFile, clusterFile string) error {
	var err error
	if networks.Installation, err = c.installation(); err != nil {
		return err
	}
	var errs []error
	agree := func(field, what, file string, same bool) {
		if !same {
			errs = append(errs, fmt.Errorf(`"networking.%s": conflicts with the %s in %s: make them agree, or leave one out`, field, what, file))
		}
	}

	generated := c.Networking.clusterSpec()
	cluster := cmp.Or(networks.Cluster, generated)
	networks.Cluster = cluster
	agree("networkType", clusterNetwork, clusterFile, strings.EqualFold(cluster.NetworkType, generated.NetworkType))
	agree("clusterNetwork", clusterNetwork, clusterFile, slices.Equal(cluster.ClusterNetwork, generated.ClusterNetwork))
	agree("serviceNetwork", clusterNetwork, clusterFile, slices.Equal(cluster.ServiceNetwork, generated.ServiceNetwork))
	if !strings.EqualFold(cluster.NetworkType, string(operv1.NetworkTypeOVNKubernetes)) {
		return errors.Join(errs...)
	}

	networks.Operator = cmp.Or(networks.Operator, &operv1.NetworkSpec{})
	ovn := cmp.Or(networks.Operator.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
	networks.Operator.DefaultNetwork.OVNKubernetesConfig = ovn
	if mtu := c.Networking.ClusterNetworkMTU; mtu != 0 {
		ovn.MTU = cmp.Or(ovn.MTU, &mtu)
		agree("clusterNetworkMTU", operatorNetwork, operatorFile, *ovn.MTU == mtu)
	}
	if join := networks.Installation.Config.JoinSubnet; join != "" {
		ovn.IPv4 = cmp.Or(ovn.IPv4, &operv1.IPv4OVNKubernetesConfig{})
		ovn.IPv4.InternalJoinSubnet = cmp.Or(ovn.IPv4.InternalJoinSubnet, join)
		agree("ovnKubernetesConfig.ipv4.internalJoinSubnet", operatorNetwork, operatorFile, ovn.IPv4.InternalJoinSubnet == join)
	}
	switch networks.Installation.Platform {
	case configv1.AWSPlatformType:
		if networks.Installation.Config.HasEdgePool {
			ovn.MTU = cmp.Or(ovn.MTU, new(uint32(edgeMTU)))
		}
	case configv1.PowerVSPlatformType:
		ovn.GatewayConfig = cmp.Or(ovn.GatewayConfig, &operv1.GatewayConfig{RoutingViaHost: true})
	}
	return errors.Join(errs...)
}

// clusterSpec fills in the installer's defaults.
func (n installNetworking) clusterSpec() *configv1.NetworkSpec {
	spec := &configv1.NetworkSpec{
		NetworkType:    cmp.Or(n.NetworkType, n.Type, string(operv1.NetworkTypeOVNKubernetes)),
		ClusterNetwork: n.ClusterNetwork,
		ServiceNetwork: n.ServiceNetwork,
	}
	if len(spec.ClusterNetwork) == 0 {
		spec.ClusterNetwork = n.ClusterNetworks
	}
	if len(spec.ClusterNetwork) == 0 {
		spec.ClusterNetwork = []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}}
	}
	if len(spec.ServiceNetwork) == 0 {
		spec.ServiceNetwork = []string{cmp.Or(n.ServiceCIDR, "172.30.0.0/16")}
	}
	return spec
}

func (c *installConfig) installation() (Installation, error) {
	installation := Installation{
		Name:              c.Metadata.Name,
		BaseDomain:        strings.TrimSuffix(c.BaseDomain, "."),
		ControlPlaneNodes: ptr.Deref(c.ControlPlane.Replicas, defaultReplicas),
		FeatureGates:      c.FeatureGates,
		HasProxy:          c.Proxy != nil,
	}
	if len(c.Compute) == 0 {
		installation.Workers = defaultReplicas
	}
	for _, pool := range c.Compute {
		if pool.Name != edgePool {
			installation.Workers += ptr.Deref(pool.Replicas, defaultReplicas)
		}
	}
	for _, field := range c.Unknown {
		installation.Notes = append(installation.Notes, fmt.Sprintf("The install-config's field %.80q is unknown, and was ignored.", field))
	}
	if strings.HasSuffix(c.FeatureSet, "PreviewNoUpgrade") {
		installation.Notes = append(installation.Notes,
			fmt.Sprintf("The gates of feature set %.80q depend on the release: name them with --feature-gates.", c.FeatureSet))
	}
	if _, _, err := ParseFeatureGates(c.FeatureGates); err != nil {
		return Installation{}, within(`"featureGates"`, err)
	}

	names := slices.Sorted(maps.Keys(c.Platform))
	if len(names) > 1 {
		return Installation{}, fmt.Errorf(`"platform": has both %.80q and %.80q: keep one`, names[0], names[1])
	}
	var err error
	for name, settings := range c.Platform {
		if name == "powervc" { // OpenStack, to the cluster
			name = "openstack"
		}
		installation.Platform, err = ParsePlatform(name)
		installation.Cloud = settings.Cloud
	}
	installation.Config = c.forInstaller(installation)
	return installation, within(`"platform"`, err)
}

func (c *installConfig) forInstaller(installation Installation) *installer.Config {
	n := c.Networking
	orOlder := func(values []string, older string) []string {
		if len(values) == 0 && older != "" {
			return []string{older}
		}
		return values
	}
	config := &installer.Config{
		APIVersion: c.APIVersion, Network: *n.clusterSpec(), MTU: n.ClusterNetworkMTU, Proxy: c.Proxy, ControlPlaneNodes: installation.ControlPlaneNodes,
		Machines: installation.ControlPlaneNodes + installation.Workers + ptr.Deref(c.Arbiter.Replicas, 0),
	}
	for _, entry := range n.MachineNetwork {
		config.MachineNetwork = append(config.MachineNetwork, entry.CIDR)
	}
	config.MachineNetwork = orOlder(config.MachineNetwork, n.MachineCIDR)
	if config.HasOVNConfig = n.OVNKubernetesConfig != nil; config.HasOVNConfig {
		config.JoinSubnet = n.OVNKubernetesConfig.IPv4.InternalJoinSubnet
	}
	for _, pool := range c.Compute {
		if pool.Name == edgePool {
			config.HasEdgePool, config.Machines = true, config.Machines+ptr.Deref(pool.Replicas, 0)
		}
	}
	for name, settings := range c.Platform {
		config.VIPs = installer.VIPs{
			Field: "platform." + name, API: orOlder(settings.APIVIPs, settings.APIVIP), Ingress: orOlder(settings.IngressVIPs, settings.IngressVIP),
			UserManaged: settings.LoadBalancer.Type == configv1.LoadBalancerTypeUserManaged,
		}
	}
	return config
}
