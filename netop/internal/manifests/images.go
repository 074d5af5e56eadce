package main

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/internal/names"
)

// "oc adm release new" replaces the placeholder of each tag, and this version, with the release's own.
const snapshotVersion = "0.0.1-snapshot"

func placeholder(tag string) string { return "example.invalid/openshift/" + tag + ":latest" }

// imageTags has the release's tag for each of the operator's variables.
func imageTags() map[string]string {
	return map[string]string{
		"BOND_CNI_PLUGIN_IMAGE":                 "network-interface-bond-cni",
		"CLI_IMAGE":                             "cli",
		"CLOUD_NETWORK_CONFIG_CONTROLLER_IMAGE": "cloud-network-config-controller",
		"CNI_PLUGINS_IMAGE":                     "container-networking-plugins",
		"EGRESS_ROUTER_CNI_IMAGE":               "egress-router-cni",
		"FRR_K8S_IMAGE":                         "metallb-frr",
		"KUBE_PROXY_IMAGE":                      "kube-proxy",
		"KUBE_RBAC_PROXY_IMAGE":                 "kube-rbac-proxy",
		"MULTUS_ADMISSION_CONTROLLER_IMAGE":     "multus-admission-controller",
		"MULTUS_IMAGE":                          "multus-cni",
		"MULTUS_NETWORKPOLICY_IMAGE":            "multus-networkpolicy",
		"NETWORKING_CONSOLE_PLUGIN_IMAGE":       "networking-console-plugin",
		"NETWORK_CHECK_SOURCE_IMAGE":            names.Operator,
		"NETWORK_CHECK_TARGET_IMAGE":            names.Operator,
		"NETWORK_METRICS_DAEMON_IMAGE":          "network-metrics-daemon",
		"OVN_IMAGE":                             "ovn-kubernetes",
		"ROUTE_OVERRRIDE_CNI_IMAGE":             "multus-route-override-cni",
		"WHEREABOUTS_CNI_IMAGE":                 "multus-whereabouts-ipam-cni",
	}
}

type imageStream struct {
	metav1.TypeMeta `json:",inline"`

	Spec struct {
		Tags []imageTag `json:"tags"`
	} `json:"spec"`
}

type imageTag struct {
	Name string                 `json:"name"`
	From corev1.ObjectReference `json:"from"`
}

func imageReferences() imageStream {
	// The operator runs none of these. They are in a release only because it names them.
	tags := []string{"network-tools", "containernetworking-plugins-microshift", "multus-cni-microshift", "ovn-kubernetes-microshift"}
	tags = slices.AppendSeq(tags, maps.Values(imageTags()))
	slices.Sort(tags)
	stream := imageStream{TypeMeta: metav1.TypeMeta{APIVersion: "image.openshift.io/v1", Kind: "ImageStream"}}
	for _, tag := range slices.Compact(tags) {
		stream.Spec.Tags = append(stream.Spec.Tags, imageTag{tag, corev1.ObjectReference{Kind: "DockerImage", Name: placeholder(tag)}})
	}
	return stream
}
