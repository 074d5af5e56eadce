package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"example.com/cmd/internal/environ"
	"example.com/cmd/netop/internal/input"
	"example.com/internal/dialect"
	"example.com/netop/render"
)

// targetFlags say what a running operator would learn from its release and its cluster.
type targetFlags struct {
	releaseFlags

	region                                     string
	controlPlaneNodes                          int
	hostedNamespace, name, clusterID, hostedCA string
	tokenAudience                              string
}

func (f *targetFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.releaseFlags.addTo(cmd, "from the environment", "$APISERVER_OVERRIDE_HOST, or from the install-config")
	flags.StringVar(&f.region, "region", "", "AWS or GCP `REGION` (default: the install-config's)")
	flags.IntVar(&f.controlPlaneNodes, "control-plane-nodes", 0, "`NUMBER` of control-plane nodes; 1 is single-node OpenShift (default: the install-config's, or 3)")
	flags.StringVar(&f.hostedNamespace, "hosted-namespace", "", "with --hosted, the control plane's `NAMESPACE` (default: $HOSTED_CLUSTER_NAMESPACE)")
	flags.StringVar(&f.name, "cluster-name", "", "with --hosted, the cluster's `NAME` (default: $HOSTED_CLUSTER_NAME)")
	flags.StringVar(&f.clusterID, "cluster-id", "", "with --hosted, the cluster's `ID`, which labels its metrics")
	flags.StringVar(&f.tokenAudience, "token-audience", "", "with --hosted, the HostedControlPlane's issuer `URL` (default: $TOKEN_AUDIENCE)")
	flags.StringVar(&f.hostedCA, "hosted-ca", "", "with --hosted, PEM `FILE` of the CA that signs the control plane's webhook certificates")
}

// environment reads the operator's variables, with flags in place of those that have one.
func (f *targetFlags) environment(getenv func(string) string, hosted bool) (environ.Environment, error) {
	flags := map[string]string{
		"HOSTED_CLUSTER_NAMESPACE": f.hostedNamespace,
		"HOSTED_CLUSTER_NAME":      f.name,
		"TOKEN_AUDIENCE":           f.tokenAudience,
	}
	if hosted {
		flags["HYPERSHIFT"] = "true"
	}
	env, err := environ.Read(func(name string) string { return cmp.Or(flags[name], getenv(name)) })
	switch {
	case err != nil && hosted:
		return env, errors.Join(err, errors.New("--hosted stands for HYPERSHIFT, --hosted-namespace for HOSTED_CLUSTER_NAMESPACE, "+
			"--cluster-name for HOSTED_CLUSTER_NAME and --token-audience for TOKEN_AUDIENCE"))
	case err == nil && env.Hosted == nil && f.hostedNamespace+f.name+f.clusterID+f.tokenAudience+f.hostedCA != "":
		return env, errors.New("--hosted-namespace, --cluster-name, --cluster-id, --token-audience and --hosted-ca need --hosted")
	}
	return env, err
}

// input is complete but for its spec.
func (f *targetFlags) input(reader *input.Reader, env environ.Environment, c configuration) (render.Input, error) {
	release, releaseErr := f.release(reader, env.Release)
	apiServer, apiErr := f.endpoint(env.APIServer, c.installation)
	in := render.Input{Release: release, Cluster: render.Cluster{
		Platform:             f.platform(c),
		APIServer:            apiServer,
		FeatureGates:         c.Environment.FeatureGates,
		DisabledFeatureGates: c.disabledGates,
		HostMTU:              c.Environment.HostMTU,
	}}
	var nodesErr, caErr error
	switch nodes := cmp.Or(f.controlPlaneNodes, c.installation.ControlPlaneNodes); {
	case nodes < 0:
		nodesErr = fmt.Errorf("%d is not a number of control-plane nodes", nodes)
	case env.Hosted != nil:
		in.Cluster.Name = env.Hosted.Name
		in.Hosted = &render.Hosted{
			Namespace:    env.Hosted.Namespace,
			APIServer:    render.Endpoint{Host: hostedAPIService, Port: apiServerPort},
			ControlPlane: render.ControlPlane{ClusterID: f.clusterID},
			Settings:     env.Hosted.Settings,
		}
		if f.hostedCA == "" {
			caErr = errors.New("the CA of the control plane's webhooks is unknown: give --hosted-ca, such as ca.crt of its ConfigMap root-ca")
		} else {
			in.Hosted.CA, caErr = reader.Certificates(f.hostedCA)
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
	return in, errors.Join(releaseErr, apiErr, nodesErr, caErr)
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

// gaps names what the output goes without, of the input and of what the operator would know in a cluster.
func gaps(in render.Input, installation input.Installation) (notes []string) {
	if p := in.Cluster.Platform; p.AWS != nil && p.AWS.Region == "" || p.GCP != nil && p.GCP.Region == "" {
		notes = append(notes, "The cloud's region is left empty; --region gives it.")
	}
	on := dialect.Of(in.Release.Version).Gates(in.Cluster.FeatureGates, in.Cluster.DisabledFeatureGates)
	for _, gate := range in.Cluster.DisabledFeatureGates {
		if slices.Contains(on, gate) {
			notes = append(notes, fmt.Sprintf("%s stays on: release %s no longer gates it.", gate, in.Release.Version))
		}
	}
	if installation.HasProxy {
		notes = append(notes, "The install-config's proxy is left out: the operator works out its noProxy list in the cluster.")
	}
	return notes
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
