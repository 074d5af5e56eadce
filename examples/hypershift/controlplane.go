package main

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"example.com/netop/render"
)

// planeValues are the fields of a HostedControlPlane that the options are made from.
type planeValues struct {
	Spec struct {
		ReleaseImage string `json:"releaseImage"`
		IssuerURL    string `json:"issuerURL"`
		Platform     struct {
			Type string `json:"type"`
			AWS  access `json:"aws"`
			GCP  access `json:"gcp"`
		} `json:"platform"`
		Networking struct {
			APIServer struct {
				AdvertiseAddress string `json:"advertiseAddress"`
				Port             int    `json:"port"`
			} `json:"apiServer"`
		} `json:"networking"`
		Services []publishedService `json:"services"`
	} `json:"spec"`
	Status struct {
		ControlPlaneEndpoint struct {
			Host string `json:"host"`
			Port int    `json:"port"`
		} `json:"controlPlaneEndpoint"`
	} `json:"status"`
}

type access struct {
	EndpointAccess string `json:"endpointAccess"`
}

type publishedService struct {
	Service  string `json:"service"`
	Strategy struct {
		Type string `json:"type"`
	} `json:"servicePublishingStrategy"`
}

func valuesOf(plane *unstructured.Unstructured) (values planeValues, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(plane.Object, &values)
	return values, err
}

// isPrivate tells whether the nodes reach the API over a private link.
func (v *planeValues) isPrivate() bool {
	access := cmp.Or(v.Spec.Platform.AWS.EndpointAccess, v.Spec.Platform.GCP.EndpointAccess)
	return access == "Private" || access == "PublicAndPrivate"
}

// nodesEndpoint is where the nodes reach the API.
func (v *planeValues) nodesEndpoint(name string) render.Endpoint {
	switch public, advertised := v.Status.ControlPlaneEndpoint, v.Spec.Networking.APIServer; {
	case v.isPrivate():
		private := render.Endpoint{Host: "api." + name + ".hypershift.local", Port: "443"}
		if slices.ContainsFunc(v.Spec.Services, func(s publishedService) bool { return s.Service == "APIServer" && s.Strategy.Type == "LoadBalancer" }) {
			private.Port = "6443"
		}
		return private
	case v.Spec.Platform.Type == "IBMCloud": // a proxy on each node
		return render.Endpoint{Host: cmp.Or(advertised.AdvertiseAddress, "172.20.0.1"), Port: strconv.Itoa(cmp.Or(advertised.Port, 6443))}
	default:
		return render.Endpoint{Host: public.Host, Port: strconv.Itoa(public.Port)}
	}
}
