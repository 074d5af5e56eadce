package main

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

// CredentialsRequests must be in the release itself, since an administrator may have to grant them before the cluster exists.

const (
	requestAPI      = "cloudcredential.openshift.io/v1"
	cloudController = "cloud-network-config-controller"
)

type credentialsSpec struct {
	ProviderSpec        providerSpec           `json:"providerSpec"`
	SecretRef           corev1.SecretReference `json:"secretRef"`
	ServiceAccountNames []string               `json:"serviceAccountNames,omitempty"`
}

type providerSpec struct {
	APIVersion       string      `json:"apiVersion"`
	Kind             string      `json:"kind"`
	Permissions      []string    `json:"permissions,omitempty"`
	StatementEntries []statement `json:"statementEntries,omitempty"`
}

type statement struct {
	Effect   string   `json:"effect"`
	Action   []string `json:"action"`
	Resource string   `json:"resource"`
}

func credentialsRequest(name, cloud string, spec credentialsSpec) any {
	spec.ProviderSpec.APIVersion, spec.ProviderSpec.Kind = requestAPI, cloud+"ProviderSpec"
	return build.NewCustom(requestAPI, "CredentialsRequest", name, "openshift-cloud-credential-operator", spec).
		WithAnnotations(build.Labels{"capability.openshift.io/name": "CloudCredential"})
}

func installerCredentials() any {
	return credentialsRequest("openshift-network", "OpenStack", credentialsSpec{SecretRef: corev1.SecretReference{Namespace: home, Name: "installer-cloud-credentials"}})
}

// cloudNetwork lets the cloud network controller put egress IPs on the nodes' interfaces.
func cloudNetwork() []any {
	each := func(prefix, suffixes string) (all []string) {
		for suffix := range strings.FieldsSeq(suffixes) {
			all = append(all, prefix+suffix)
		}
		return all
	}
	request := func(cloud string, provider providerSpec) any {
		return credentialsRequest("openshift-"+cloudController+"-"+strings.ToLower(cloud), cloud, credentialsSpec{
			ProviderSpec: provider, ServiceAccountNames: []string{cloudController},
			SecretRef: corev1.SecretReference{Namespace: names.CloudNetworkNamespace, Name: "cloud-credentials"},
		})
	}
	return []any{
		build.Namespace(names.CloudNetworkNamespace, "The controller that assigns egress IPs in the cloud"),
		request("AWS", providerSpec{StatementEntries: []statement{{Effect: "Allow", Resource: "*", Action: each("ec2:", `
			AssignIpv6Addresses AssignPrivateIpAddresses UnassignIpv6Addresses UnassignPrivateIpAddresses
			DescribeInstances DescribeInstanceStatus DescribeInstanceTypes DescribeNetworkInterfaces DescribeSubnets`)}}}),
		request("Azure", providerSpec{Permissions: append(each("Microsoft.Network/", `
			loadBalancers/backendAddressPools/join/action loadBalancers/backendAddressPools/read networkInterfaces/read networkInterfaces/write
			virtualNetworks/read virtualNetworks/subnets/join/action`), "Microsoft.Compute/virtualMachines/read")}),
		request("GCP", providerSpec{Permissions: each("compute.", "instances.get instances.updateNetworkInterface subnetworks.get subnetworks.use zoneOperations.get")}),
		request("OpenStack", providerSpec{}),
	}
}
