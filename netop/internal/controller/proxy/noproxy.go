package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
	"example.com/netop/internal/control"
)

// noProxy adds the cluster's own addresses to the user's. The result must be
// upstream's to the byte, oddities included, since a change reboots every node.
func noProxy(ctx context.Context, env *control.Env, users string) (string, error) {
	if users == everything {
		return everything, nil
	}
	var (
		infrastructure configv1.Infrastructure
		network        configv1.Network
		install        corev1.ConfigMap
	)
	if err := env.Guest.Get(ctx, client.ObjectKey{Name: marks.Singleton}, &infrastructure); err != nil {
		return "", control.Transient("InfraConfigError", err)
	}
	if err := env.Guest.Get(ctx, client.ObjectKey{Name: marks.Singleton}, &network); err != nil {
		return "", control.Transient("NetworkConfigError", err)
	}
	if err := env.Guest.Get(ctx, client.ObjectKey{Namespace: "kube-system", Name: "cluster-config-v1"}, &install); err != nil {
		return "", control.Transient("ClusterConfigError", err)
	}

	entries := sets.New(strings.Split(users, ",")...).Delete("").Insert("127.0.0.1", "localhost", ".svc", ".cluster.local")
	entries.Insert(platformEntries(infrastructure.Status.PlatformStatus)...)
	if env.Hosted {
		entries.Insert(".hypershift.local")
	}
	if !env.ProxyInternalAPI {
		internal, err := url.Parse(infrastructure.Status.APIServerInternalURL)
		if err != nil || internal.Hostname() == "" {
			return "", fmt.Errorf("noProxy needs a URL in status.apiServerInternalURI of Infrastructure/cluster, which is %q", infrastructure.Status.APIServerInternalURL)
		}
		entries.Insert(internal.Hostname())
	}
	if len(network.Status.ServiceNetwork) == 0 || len(network.Status.ClusterNetwork) == 0 {
		return "", errors.New("noProxy needs status.serviceNetwork and status.clusterNetwork of Network.config/cluster")
	}
	entries.Insert(network.Status.ServiceNetwork...)
	for _, entry := range network.Status.ClusterNetwork {
		entries.Insert(entry.CIDR)
	}
	machines, err := machineNetworks(install.Data)
	if err != nil {
		return "", fmt.Errorf("noProxy needs the install-config of ConfigMap kube-system/cluster-config-v1: %w", err)
	}
	return strings.Join(sets.List(entries.Insert(machines...)), ","), nil
}

func platformEntries(platform *configv1.PlatformStatus) []string {
	const metadataService = "169.254.169.254"
	if platform == nil {
		return nil
	}
	switch platform.Type {
	case configv1.AWSPlatformType:
		switch {
		case platform.AWS == nil:
			return []string{metadataService}
		case platform.AWS.Region == "us-east-1":
			return []string{metadataService, ".ec2.internal"}
		default:
			return []string{metadataService, "." + platform.AWS.Region + ".compute.internal"}
		}
	case configv1.AzurePlatformType:
		const wireServer = "168.63.129.16"
		switch {
		case platform.Azure == nil || platform.Azure.CloudName == configv1.AzurePublicCloud:
			return []string{metadataService}
		case platform.Azure.CloudName == configv1.AzureStackCloud:
			return []string{metadataService, wireServer, platform.Azure.ARMEndpoint}
		default:
			return []string{metadataService, wireServer}
		}
	case configv1.GCPPlatformType:
		return []string{metadataService, "metadata", "metadata.google.internal", "metadata.google.internal."}
	case configv1.OpenStackPlatformType:
		return []string{metadataService}
	default:
		return nil
	}
}

func machineNetworks(data map[string]string) (cidrs []string, err error) {
	type entry struct {
		CIDR string `yaml:"cidr"`
	}
	var config struct {
		Networking struct {
			MachineCIDR    string  `yaml:"machineCIDR"`
			MachineNetwork []entry `yaml:"machineNetwork"`
		} `yaml:"networking"`
	}
	text, ok := data["install-config"]
	if !ok {
		return nil, errors.New("there is no such key")
	}
	// Not by way of JSON, which spells out each alias: a few of a long text would fill the memory.
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return nil, err
	}
	for _, network := range append(config.Networking.MachineNetwork, entry{config.Networking.MachineCIDR}) {
		if network.CIDR == "" || network.CIDR == "0.0.0.0/0" {
			continue
		}
		if _, _, err := net.ParseCIDR(network.CIDR); err != nil {
			return nil, fmt.Errorf("machine network: %w", err)
		}
		cidrs = append(cidrs, network.CIDR)
	}
	return cidrs, nil
}
