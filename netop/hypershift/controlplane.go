package hypershift

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	utilnet "k8s.io/utils/net"

	"example.com/netop/internal/snapshot"
	"example.com/netop/render"
)

const (
	controlPlaneOperator = "control-plane-operator"
	caKey                = "ca.crt"
)

// controlPlane has the fields of a HostedControlPlane that options are made from.
type controlPlane struct {
	Metadata struct {
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
		Annotations struct {
			Swift string `json:"hypershift.openshift.io/swift-pod-network-instance"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		ClusterID                string         `json:"clusterID"`
		ReleaseImage             string         `json:"releaseImage"`
		ControlPlaneReleaseImage string         `json:"controlPlaneReleaseImage"`
		IssuerURL                string         `json:"issuerURL"`
		PausedUntil              snapshot.Pause `json:"pausedUntil"`
		Platform                 struct {
			Type  string `json:"type"`
			AWS   access `json:"aws"`
			GCP   access `json:"gcp"`
			Azure azure  `json:"azure"`
		} `json:"platform"`
		Networking struct {
			APIServer struct {
				AdvertiseAddress string `json:"advertiseAddress"`
				Port             int    `json:"port"`
			} `json:"apiServer"`
			ServiceNetwork []struct {
				CIDR string `json:"cidr"`
			} `json:"serviceNetwork"`
		} `json:"networking"`
		Services []publishedService `json:"services"`
	} `json:"spec"`
	Status struct {
		Endpoint struct {
			Host string `json:"host"`
			Port int    `json:"port"`
		} `json:"controlPlaneEndpoint"`
	} `json:"status"`
}

type access struct {
	EndpointAccess string `json:"endpointAccess"`
}

type azure struct {
	Topology string `json:"topology"`
	Private  struct {
		Type string `json:"type"`
	} `json:"private"`
	Authentication struct {
		Type              string `json:"azureAuthenticationConfigType"`
		ManagedIdentities struct {
			ControlPlane struct {
				Network struct {
					Secret string `json:"credentialsSecretName"`
				} `json:"network"`
			} `json:"controlPlane"`
		} `json:"managedIdentities"`
	} `json:"azureAuthenticationConfig"`
}

type publishedService struct {
	Service  string `json:"service"`
	Strategy struct {
		Type string `json:"type"`
	} `json:"servicePublishingStrategy"`
}

func planeOf(object *unstructured.Unstructured) (*controlPlane, error) {
	plane := &controlPlane{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, plane); err != nil {
		return plane, fmt.Errorf("reading the HostedControlPlane: %w", err)
	}
	return plane, nil
}

// environment is what HyperShift's control plane operator passes on from its own pod.
type environment struct {
	Variables map[string]string
	// RunAsUser is set in a management cluster that does not assign users itself.
	RunAsUser *int64
}

func environmentOf(operator *appsv1.Deployment) environment {
	env, pod := environment{Variables: map[string]string{}}, operator.Spec.Template.Spec
	if pod.SecurityContext != nil {
		env.RunAsUser = pod.SecurityContext.RunAsUser
	}
	for _, container := range pod.Containers {
		for _, variable := range container.Env {
			if container.Name == controlPlaneOperator && slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "RHOBS_MONITORING", "MANAGED_SERVICE"}, variable.Name) {
				env.Variables[variable.Name] = variable.Value
			}
		}
	}
	return env
}

func (p *controlPlane) controlPlaneImage() string {
	return cmp.Or(p.Spec.ControlPlaneReleaseImage, p.Spec.ReleaseImage)
}

// isPrivate tells whether the nodes reach the API over a private link.
func (p *controlPlane) isPrivate(env environment) bool {
	var access string
	switch platform := p.Spec.Platform; platform.Type {
	case "AWS":
		access = platform.AWS.EndpointAccess
	case "GCP":
		access = platform.GCP.EndpointAccess
	case "Azure":
		if access = platform.Azure.Topology; access == "" {
			return platform.Azure.Private.Type == "Swift" || env.Variables["MANAGED_SERVICE"] == "ARO-HCP" && p.Metadata.Annotations.Swift != ""
		}
	}
	return access == "Private" || access == "PublicAndPrivate"
}

// apiStrategy is how the API server is published.
func (p *controlPlane) apiStrategy() string {
	for _, published := range p.Spec.Services {
		if published.Service == "APIServer" {
			return published.Strategy.Type
		}
	}
	return ""
}

// nodesEndpoint is where the nodes reach the API. It has no host until HyperShift has published that.
func (p *controlPlane) nodesEndpoint(env environment) render.Endpoint {
	switch networking := p.Spec.Networking; {
	case p.isPrivate(env):
		private := render.Endpoint{Host: "api." + p.Metadata.Name + ".hypershift.local", Port: "443"}
		if p.apiStrategy() == "LoadBalancer" {
			private.Port = "6443"
		}
		return private
	case p.Spec.Platform.Type == "IBMCloud": // a proxy on each node
		usual := "172.20.0.1"
		if len(networking.ServiceNetwork) > 0 && utilnet.IsIPv6CIDRString(networking.ServiceNetwork[0].CIDR) {
			usual = "fd00::1"
		}
		return render.Endpoint{Host: cmp.Or(networking.APIServer.AdvertiseAddress, usual), Port: strconv.Itoa(cmp.Or(networking.APIServer.Port, 6443))}
	}
	return render.Endpoint{Host: p.Status.Endpoint.Host, Port: strconv.Itoa(p.Status.Endpoint.Port)}
}

func (p *controlPlane) settings(env environment) render.HostedSettings {
	settings := render.HostedSettings{
		CAConfigMap: "root-ca", CAConfigMapKey: caKey, TokenAudience: p.Spec.IssuerURL,
		RunAsUser: env.RunAsUser, RHOBSMonitoring: env.Variables["RHOBS_MONITORING"] == "1",
		HTTPProxy: env.Variables["HTTP_PROXY"], HTTPSProxy: env.Variables["HTTPS_PROXY"],
	}
	if settings.HTTPProxy != "" || settings.HTTPSProxy != "" {
		direct := sets.New(strings.Split(env.Variables["NO_PROXY"], ",")...).Delete("").Insert(apiService)
		settings.NoProxy = strings.Join(sets.List(direct), ",")
	}
	switch platform := p.Spec.Platform; {
	case platform.Type == "Azure" && platform.Azure.Authentication.Type == "ManagedIdentities":
		settings.AzureSecretProviderClass = "managed-azure-network"
		settings.AzureCredentialsFile = platform.Azure.Authentication.ManagedIdentities.ControlPlane.Network.Secret
	case platform.Type == "GCP":
		settings.GCPCredentialsFile = "application_default_credentials.json"
	}
	return settings
}

// asked has fields as they stand, and nothing derived: a binary that derives something else must wait for its wave.
func (p *controlPlane) asked() map[string]string {
	platform, advertised := p.Spec.Platform, p.Spec.Networking.APIServer
	return map[string]string{
		"releaseImage":     p.Spec.ReleaseImage,
		"issuerURL":        p.Spec.IssuerURL,
		"endpoint":         fmt.Sprintln(p.Status.Endpoint.Host, p.Status.Endpoint.Port),
		"advertised":       fmt.Sprintln(advertised.AdvertiseAddress, advertised.Port),
		"access":           fmt.Sprintln(platform.AWS.EndpointAccess, platform.GCP.EndpointAccess, platform.Azure.Topology, platform.Azure.Private.Type, p.apiStrategy()),
		"azureCredentials": platform.Azure.Authentication.ManagedIdentities.ControlPlane.Network.Secret,
	}
}

// releaseOf takes what runs on the nodes from the guest's release, and the rest from the control plane's.
func releaseOf(controlPlaneImage string, guest, plane Payload) render.Release {
	images := render.ImagesByTag(func(tag string) string { return guest.Images[tag] })
	// These run in the management cluster.
	images.CLIControlPlane = plane.Images["cli"]
	images.CloudNetworkConfigController = plane.Images["cloud-network-config-controller"]
	images.MultusAdmissionController = plane.Images["multus-admission-controller"]
	images.OVNControlPlane = plane.Images["ovn-kubernetes"]
	images.Socks5Proxy = cmp.Or(plane.Images["socks5-proxy"], plane.Images["hypershift"])
	images.TokenMinter = cmp.Or(plane.Images["token-minter"], plane.Images["hypershift"])
	return render.Release{Version: guest.Version, Image: controlPlaneImage, Images: images}
}
