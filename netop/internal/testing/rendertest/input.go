// Package rendertest has inputs for rendering, and finds objects in its output.
package rendertest

import (
	"reflect"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/render"
)

const (
	// Version is that of the release in every input.
	Version = "4.22.0"
	// HostedNamespace is that of [HostedInput]'s control plane.
	HostedNamespace = "clusters-guest"
	// CA is a self-signed certificate whose key was never kept.
	CA = `-----BEGIN CERTIFICATE-----
MIIBQDCB86ADAgECAhR9XcRsBuTFhA+Hu7PcI7lGmDPd5zAFBgMrZXAwFTETMBEG
A1UEAwwKbmV0b3AtdGVzdDAgFw0yNjEyMjUxNTMzNThaGA8yMTI2MTIwMTE1MzM1
OFowFTETMBEGA1UEAwwKbmV0b3AtdGVzdDAqMAUGAytlcAMhADV4zv3vuJYgUayR
i6c7ccCobRr59d3ef/QG8cJuQiNXo1MwUTAdBgNVHQ4EFgQUetEClxsp9UESkSwy
oP2GgLyrzSswHwYDVR0jBBgwFoAUetEClxsp9UESkSwyoP2GgLyrzSswDwYDVR0T
AQH/BAUwAwEB/zAFBgMrZXADQQByie1pZcbJ/FYP0/ObiB1clIhXh6ekJPadtdqY
hdxfxbbBKBcbMtpiD/TScMkpw7FyWO/M+NgKzfCmotyekQ0B
-----END CERTIFICATE-----
`
)

// Release has every image, as example.test/FIELD:VERSION in lower case.
func Release(version string) render.Release {
	release := render.Release{Version: version, Image: "example.test/release:" + version}
	for field, value := range reflect.ValueOf(&release.Images).Elem().Fields() {
		value.SetString("example.test/" + strings.ToLower(field.Name) + ":" + version)
	}
	return release
}

// Input is a default install of OVN-Kubernetes on platform None, past its bootstrap.
func Input() render.Input {
	return render.Input{
		Release: Release(Version),
		Spec: operv1.NetworkSpec{
			OperatorSpec:          operv1.OperatorSpec{ManagementState: operv1.Managed, LogLevel: operv1.Normal},
			ClusterNetwork:        []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork:        []string{"172.30.0.0/16"},
			DisableMultiNetwork:   new(false),
			UseMultiNetworkPolicy: new(false),
			DeployKubeProxy:       new(false),
			DefaultNetwork: operv1.DefaultNetworkDefinition{
				Type: operv1.NetworkTypeOVNKubernetes,
				OVNKubernetesConfig: &operv1.OVNKubernetesConfig{
					MTU:           new(uint32(1400)),
					GenevePort:    new(uint32(6081)),
					IPsecConfig:   &operv1.IPsecConfig{Mode: operv1.IPsecModeDisabled},
					GatewayConfig: &operv1.GatewayConfig{},
					PolicyAuditConfig: &operv1.PolicyAuditConfig{
						RateLimit: new(uint32(20)), MaxFileSize: new(uint32(50)), MaxLogFiles: new(int32(5)),
						Destination: "null", SyslogFacility: "local0",
					},
				},
			},
		},
		Cluster: render.Cluster{
			Name:             "test-x7k2p",
			APIServer:        render.Endpoint{Host: "api-int.example.test", Port: "6443"},
			NodeIdentityCA:   CA,
			SystemNamespaces: []string{"openshift-network-operator"},
		},
	}
}

// HostedInput is [Input] for a highly available hosted cluster on AWS.
func HostedInput() render.Input {
	in := Input()
	OnPlatform(&in, configv1.AWSPlatformType)
	in.Cluster.ControlPlaneTopology = configv1.ExternalTopologyMode
	in.Cluster.APIServer = render.Endpoint{Host: "api.guest.example.test", Port: "443"}
	in.Cluster.NodeIdentityCA = ""
	in.Hosted = &render.Hosted{
		Namespace:    HostedNamespace,
		APIServer:    render.Endpoint{Host: "kube-apiserver", Port: "6443"},
		CA:           CA,
		ControlPlane: render.ControlPlane{ClusterID: "0d7f1c52-6a3e-4b59-9c1d-2f8e5a7b3c40", Availability: render.HighlyAvailable},
		Settings:     render.HostedSettings{CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "https://issuer.example.test"},
	}
	return in
}

// OnPlatform sets the platform, with the details that a cloud reports.
func OnPlatform(in *render.Input, platform configv1.PlatformType) {
	status := configv1.PlatformStatus{Type: platform}
	switch platform {
	case configv1.AWSPlatformType:
		status.AWS = &configv1.AWSPlatformStatus{Region: "us-east-1"}
	case configv1.AzurePlatformType:
		status.Azure = &configv1.AzurePlatformStatus{CloudName: configv1.AzurePublicCloud, ResourceGroupName: "test"}
	case configv1.GCPPlatformType:
		status.GCP = &configv1.GCPPlatformStatus{ProjectID: "test", Region: "us-central1"}
	}
	in.Cluster.Platform = status
}
