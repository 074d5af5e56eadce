// Package crd holds the CustomResourceDefinitions of the operands' APIs. They
// are generated from Go types by the module in the folder generator.
package crd

//go:generate go -C generator run . ../schemas

import (
	"embed"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"example.com/netop/render"
)

//go:embed schemas
var schemas embed.FS

// OVN adds the APIs of OVN-Kubernetes that the spec and the feature gates call for.
func OVN(in *render.Input, out *render.Builder) error {
	// The EVPN fields follow the gate alone: were they to go with route
	// advertisements, turning those off would drop them from users' networks.
	evpn := in.Cluster.Gate("EVPN")
	clusterNetworks := "clusteruserdefinednetworks"
	if evpn {
		clusterNetworks += "-evpn"
	}
	wanted := []string{
		"egressfirewalls", "egressips", "egressqoses", "adminpolicybasedexternalroutes", "egressservices",
		"adminnetworkpolicies", "baselineadminnetworkpolicies", "ipamclaims", "userdefinednetworks", clusterNetworks,
	}
	if ovn := in.Spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled {
		wanted = append(wanted, "routeadvertisements")
		if evpn {
			wanted = append(wanted, "vteps")
		}
	}
	if in.Cluster.Gate("NetworkConnect") {
		wanted = append(wanted, "clusternetworkconnects")
	}
	return Add(out, wanted...)
}

// Multus adds NetworkAttachmentDefinition and the APIs of whereabouts.
func Multus(_ *render.Input, out *render.Builder) error {
	return Add(out, "network-attachment-definitions", "ippools", "overlappingrangeipreservations", "nodeslicepools")
}

// ConnectivityCheck returns the definition of PodNetworkConnectivityCheck.
func ConnectivityCheck() (*unstructured.Unstructured, error) {
	return load("podnetworkconnectivitychecks")
}

// Add adds the definitions of resources, by their plural names.
func Add(out *render.Builder, names ...string) error {
	for _, name := range names {
		definition, err := load(name)
		if err != nil {
			return err
		}
		out.Add(definition)
	}
	return nil
}

func load(name string) (*unstructured.Unstructured, error) {
	text, err := schemas.ReadFile("schemas/zz_generated." + name + ".json")
	if err != nil {
		return nil, err
	}
	definition := &unstructured.Unstructured{}
	if err := json.Unmarshal(text, &definition.Object); err != nil {
		return nil, fmt.Errorf("the definition of %s: %w", name, err)
	}
	return definition, nil
}
