// Package crd holds the CustomResourceDefinitions of the operands' APIs. They
// are generated from Go types by the module in the folder generator.
package crd

//go:generate go -C generator run . ../schemas

import (
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/dialect"
	"example.com/netop/render"
)

// OVN adds the APIs of OVN-Kubernetes that the spec and the feature gates call for.
func OVN(in *render.Input, out *render.Builder) error {
	ovn, gate := in.Spec.DefaultNetwork.OVNKubernetesConfig, in.Cluster.Gate
	has := dialect.Of(in.Release.Version).OVN
	advertises := has.RouteAdvertisements && ovn != nil && ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled
	w := wanted{out: out}
	w.add(true, "egressfirewalls", "egressips", "egressqoses", "adminpolicybasedexternalroutes", "egressservices")
	w.add(gate(dialect.AdminNetworkPolicy), "adminnetworkpolicies", "baselineadminnetworkpolicies")
	w.add(gate(dialect.PersistentIPs), "ipamclaims").
		without(!gate(dialect.PreconfiguredUDNAddresses), "status", "conditions", "ownerPod")
	addresses := []string{"defaultGatewayIPs", "infrastructureSubnets", "reservedSubnets"}
	w.add(gate(dialect.NetworkSegmentation), "userdefinednetworks").
		without(!gate(dialect.PreconfiguredUDNAddresses), "spec.layer2", addresses...)
	// The EVPN fields follow the gate alone: were they to go with route
	// advertisements, turning those off would drop them from users' networks.
	w.add(gate(dialect.NetworkSegmentation), "clusteruserdefinednetworks").
		without(!gate(dialect.PreconfiguredUDNAddresses), "spec.network.layer2", addresses...).
		without(!gate(dialect.EVPN), "spec.network", "evpn", "transport").
		without(!has.Localnet, "spec.network", "localnet")
	w.add(advertises && has.NetworkSelectors, "routeadvertisements")
	w.add(advertises && !has.NetworkSelectors, "routeadvertisements-preview")
	w.add(advertises && gate(dialect.EVPN), "vteps")
	w.add(gate(dialect.NetworkConnect), "clusternetworkconnects")
	return w.err
}

// FRR adds the APIs of FRR-K8s.
func FRR(in *render.Input, out *render.Builder) error {
	has, w := dialect.Of(in.Release.Version).FRR, wanted{out: out}
	const neighbours = "spec.bgp.routers.neighbors"
	w.add(true, "frrconfigurations").
		without(!has.DynamicASN, neighbours, "dynamicASN").requiring(!has.DynamicASN, neighbours, "asn").
		without(!has.Unnumbered, neighbours, "interface", "dualStackAddressFamily").requiring(!has.Unnumbered, neighbours, "address").
		without(!has.LocalASN, neighbours, "localASN")
	w.add(true, "frrnodestates")
	w.add(has.SessionStates, "bgpsessionstates")
	w.add(has.RuntimeSettings, "frrk8sconfigurations")
	return w.err
}

// Multus adds NetworkAttachmentDefinition and the APIs of whereabouts.
func Multus(in *render.Input, out *render.Builder) error {
	w := wanted{out: out}
	w.add(true, "network-attachment-definitions", "ippools", "overlappingrangeipreservations")
	w.add(dialect.Of(in.Release.Version).Multus.NodeSlices, "nodeslicepools")
	return w.err
}

// MultiNetworkPolicy adds that API.
func MultiNetworkPolicy(in *render.Input, out *render.Builder) error {
	ranges, w := dialect.Of(in.Release.Version).MultiNetworkPolicy.PortRanges, wanted{out: out}
	w.add(true, "multi-networkpolicies").without(!ranges, "spec.ingress.ports", "endPort").without(!ranges, "spec.egress.ports", "endPort")
	return w.err
}

// ConnectivityCheck returns the definition of PodNetworkConnectivityCheck.
func ConnectivityCheck() (*unstructured.Unstructured, error) {
	return load("podnetworkconnectivitychecks")
}

// Add adds the definitions of resources, by their plural names.
func Add(out *render.Builder, names ...string) error {
	w := wanted{out: out}
	return w.add(true, names...).err
}
