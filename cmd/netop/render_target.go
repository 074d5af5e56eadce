package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	utilnet "k8s.io/utils/net"

	"example.com/cmd/netop/internal/environ"
	"example.com/cmd/netop/internal/input"
	"example.com/netop/render"
)

const (
	apiServerPort = "6443"
	// largestMTU is a host MTU that no accepted spec exceeds.
	largestMTU = 65536
)

// targetFlags say what a running operator would learn from its release and its cluster.
type targetFlags struct {
	imageReferences, version, releaseImage string
	apiServer, region                      string
	controlPlaneNodes                      int
	hostedNamespace, name, clusterID       string
}

func (f *targetFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.imageReferences, "image-references", "", "a release's image-references `FILE`, for its images and version")
	flags.StringVar(&f.version, "release-version", "", "`VERSION` of the release (default: that of --image-references, or $RELEASE_VERSION)")
	flags.StringVar(&f.releaseImage, "release-image", "", "the release's `IMAGE`, noted on hosted control-plane pods (default: $OPENSHIFT_RELEASE_IMAGE)")
	flags.StringVar(&f.apiServer, "api-server", "", "`HOST[:PORT]` or https URL at which nodes reach the API (default: $APISERVER_OVERRIDE_HOST, or from the install-config)")
	flags.StringVar(&f.region, "region", "", "AWS or GCP `REGION` (default: the install-config's)")
	flags.IntVar(&f.controlPlaneNodes, "control-plane-nodes", 0, "`NUMBER` of control-plane nodes; 1 is single-node OpenShift (default: the install-config's, or 3)")
	flags.StringVar(&f.hostedNamespace, "hosted-namespace", "", "with --hosted, the control plane's `NAMESPACE` (default: $HOSTED_CLUSTER_NAMESPACE)")
	flags.StringVar(&f.name, "cluster-name", "", "with --hosted, the cluster's `NAME` (default: $HOSTED_CLUSTER_NAME)")
	flags.StringVar(&f.clusterID, "cluster-id", "", "with --hosted, the cluster's `ID`, which labels its metrics")
}

// environment reads the operator's variables, with flags in place of those that have one.
func (f *targetFlags) environment(getenv func(string) string, hosted bool) (environ.Environment, error) {
	flags := map[string]string{
		"OPENSHIFT_RELEASE_IMAGE":  f.releaseImage,
		"HOSTED_CLUSTER_NAMESPACE": f.hostedNamespace,
		"HOSTED_CLUSTER_NAME":      f.name,
	}
	if hosted {
		flags["HYPERSHIFT"] = "true"
	}
	env, err := environ.Read(func(name string) string { return cmp.Or(flags[name], getenv(name)) })
	switch {
	case err != nil && hosted:
		return env, errors.Join(err, errors.New("--hosted stands for HYPERSHIFT, --hosted-namespace for HOSTED_CLUSTER_NAMESPACE and --cluster-name for HOSTED_CLUSTER_NAME"))
	case err == nil && env.Hosted == nil && f.hostedNamespace+f.name+f.clusterID != "":
		return env, errors.New("--hosted-namespace, --cluster-name and --cluster-id need --hosted")
	}
	return env, err
}

// input is complete but for its spec.
func (f *targetFlags) input(reader *input.Reader, env environ.Environment, c configuration) (render.Input, error) {
	release, releaseErr := f.release(reader, env.Release)
	apiServer, apiErr := f.endpoint(env.APIServer, c.installation)
	in := render.Input{Release: release, Cluster: render.Cluster{
		Platform:     f.platform(c),
		APIServer:    apiServer,
		FeatureGates: c.Environment.FeatureGates,
		HostMTU:      largestMTU, // the spec has been judged already, with what --previous says
	}}
	var nodesErr error
	switch nodes := cmp.Or(f.controlPlaneNodes, c.installation.ControlPlaneNodes); {
	case nodes < 0:
		nodesErr = fmt.Errorf("%d is not a number of control-plane nodes", nodes)
	case env.Hosted != nil:
		in.Cluster.Name = env.Hosted.Name
		in.Hosted = &render.Hosted{
			Namespace:    env.Hosted.Namespace,
			APIServer:    render.Endpoint{Host: "kube-apiserver", Port: apiServerPort},
			ControlPlane: render.ControlPlane{ClusterID: f.clusterID},
			Settings:     env.Hosted.Settings,
		}
	case nodes == 1:
		in.Cluster.ControlPlaneTopology = configv1.SingleReplicaTopologyMode
		if c.installation.Workers < 2 {
			in.Cluster.InfrastructureTopology = configv1.SingleReplicaTopologyMode
		}
		fallthrough
	default:
		in.Cluster.ControlPlaneNodes = nodes
	}
	return in, errors.Join(releaseErr, apiErr, nodesErr)
}

func (f *targetFlags) platform(c configuration) configv1.PlatformStatus {
	status := configv1.PlatformStatus{Type: c.Environment.Platform}
	cloud := c.installation.Cloud
	switch region := cmp.Or(f.region, cloud.Region); status.Type {
	case configv1.AWSPlatformType:
		status.AWS = &configv1.AWSPlatformStatus{Region: region}
	case configv1.GCPPlatformType:
		status.GCP = &configv1.GCPPlatformStatus{Region: region}
	case configv1.AzurePlatformType:
		status.Azure = &configv1.AzurePlatformStatus{CloudName: cmp.Or(cloud.CloudName, configv1.AzurePublicCloud), ARMEndpoint: cloud.ARMEndpoint}
	}
	return status
}

// gaps names what the operator would know in a cluster, and the output goes without.
func gaps(in render.Input, installation input.Installation) (notes []string) {
	if p := in.Cluster.Platform; p.AWS != nil && p.AWS.Region == "" || p.GCP != nil && p.GCP.Region == "" {
		notes = append(notes, "The cloud's region is left empty; --region gives it.")
	}
	if installation.HasProxy {
		notes = append(notes, "The install-config's proxy is left out: the operator works out its noProxy list in the cluster.")
	}
	return notes
}

// release lets flags outrank the image-references file, and the file outrank the environment.
func (f *targetFlags) release(reader *input.Reader, release render.Release) (render.Release, error) {
	if f.imageReferences != "" {
		references, err := reader.ImageReferences(f.imageReferences)
		if err != nil {
			return release, err
		}
		release.Version = cmp.Or(references.Version, release.Version)
		for image, tag := range imageTags(&release.Images) {
			*image = cmp.Or(references.Images[tag], *image)
		}
	}
	var errs []error
	if release.Version = cmp.Or(f.version, release.Version); release.Version == "" {
		errs = append(errs, errors.New("the release's version is unknown: give --release-version"))
	}
	if release.Images == (render.Images{}) {
		errs = append(errs, errors.New("no images are known: give --image-references, or set OVN_IMAGE and the other variables"))
	}
	return release, errors.Join(errs...)
}

// imageTags maps each field of images to its tag in a release's image-references.
func imageTags(images *render.Images) map[*string]string {
	return map[*string]string{
		&images.BondCNI:                      "network-interface-bond-cni",
		&images.CheckSource:                  "cluster-network-operator",
		&images.CheckTarget:                  "cluster-network-operator",
		&images.CLI:                          "cli",
		&images.CloudNetworkConfigController: "cloud-network-config-controller",
		&images.CNIPlugins:                   "container-networking-plugins",
		&images.ConsolePlugin:                "networking-console-plugin",
		&images.EgressRouterCNI:              "egress-router-cni",
		&images.FRR:                          "metallb-frr",
		&images.KubeProxy:                    "kube-proxy",
		&images.KubeRBACProxy:                "kube-rbac-proxy",
		&images.MetricsDaemon:                "network-metrics-daemon",
		&images.Multus:                       "multus-cni",
		&images.MultusAdmissionController:    "multus-admission-controller",
		&images.MultusNetworkPolicy:          "multus-networkpolicy",
		&images.OVN:                          "ovn-kubernetes",
		&images.OVNControlPlane:              "ovn-kubernetes",
		&images.RouteOverrideCNI:             "multus-route-override-cni",
		&images.Socks5Proxy:                  "hypershift",
		&images.TokenMinter:                  "hypershift",
		&images.Whereabouts:                  "multus-whereabouts-ipam-cni",
	}
}

// unsetImages tells where the images that a failed rendering may have lacked would come from.
func unsetImages(images render.Images) error {
	variables, tags := environ.ImageVariables(&images), imageTags(&images)
	var unset []string
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		if image := variables[variable]; *image == "" && tags[image] != "" {
			unset = append(unset, fmt.Sprintf("%s (tag %s)", variable, tags[image]))
		}
	}
	if len(unset) == 0 {
		return nil
	}
	return fmt.Errorf("in neither the environment nor --image-references: %s", strings.Join(unset, ", "))
}

// endpoint never guesses: nodes that are given the wrong address have no network.
func (f *targetFlags) endpoint(fromEnvironment render.Endpoint, installation input.Installation) (render.Endpoint, error) {
	switch {
	case f.apiServer != "":
		return parseEndpoint("--api-server", f.apiServer)
	case fromEnvironment.Host != "":
		return fromEnvironment, nil
	case installation.Name != "" && installation.BaseDomain != "":
		return parseEndpoint("the install-config's metadata.name and baseDomain", "api-int."+installation.Name+"."+installation.BaseDomain)
	}
	return render.Endpoint{}, errors.New("the API server's address is unknown: give --api-server, such as api-int.lab.example.com:6443")
}

func parseEndpoint(origin, text string) (render.Endpoint, error) {
	address, isURL := strings.CutPrefix(text, "https://")
	address = strings.TrimSuffix(address, "/")
	defaultPort := apiServerPort
	if isURL {
		defaultPort = "443"
	}
	if utilnet.IsIPv6String(address) {
		return render.Endpoint{Host: address, Port: defaultPort}, nil
	}
	if parsed, err := url.Parse("https://" + address); err == nil && parsed.Host == address {
		host := strings.ToLower(parsed.Hostname())
		port, err := utilnet.ParsePort(cmp.Or(parsed.Port(), defaultPort), false)
		if err == nil && (utilnet.IsIPv6String(host) || len(validation.IsDNS1123Subdomain(host)) == 0) {
			return render.Endpoint{Host: host, Port: strconv.Itoa(port)}, nil
		}
	}
	return render.Endpoint{}, fmt.Errorf("%s: not an address: write HOST, HOST:PORT or https://HOST:PORT", origin)
}
