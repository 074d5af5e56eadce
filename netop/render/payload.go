package render

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime"

	"example.com/internal/manifest"
)

// ReadRelease reads the version and the images from a release's list of images, in JSON or YAML.
// The list is /release-manifests/image-references in the release image, and this prints it:
//
//	oc adm release extract --file=image-references RELEASE_IMAGE
//
// The list does not name the release image itself, so set [Release.Image] for a hosted cluster.
// An image that the list lacks stays empty, which is an error once an operand needs it.
func ReadRelease(files fs.FS, name string) (Release, error) {
	text, err := manifest.Text(files, name)
	if err != nil {
		return Release{}, err
	}
	release, err := parseRelease(text)
	if err != nil {
		return Release{}, fmt.Errorf("%s: %w", name, err)
	}
	return release, nil
}

func parseRelease(text []byte) (Release, error) {
	objects, err := manifest.Decode(bytes.NewReader(text), ".yaml")
	if err != nil {
		return Release{}, err
	}
	if len(objects) != 1 || objects[0].GetKind() != "ImageStream" {
		return Release{}, errors.New("it must hold one ImageStream, as a release's image-references does")
	}
	var stream struct {
		Spec struct {
			Tags []struct {
				Name string `json:"name"`
				From struct {
					Name string `json:"name"`
				} `json:"from"`
			} `json:"tags"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Object, &stream); err != nil {
		return Release{}, fmt.Errorf("spec.tags: %w", err)
	}
	listed := map[string]string{}
	for _, tag := range stream.Spec.Tags {
		listed[tag.Name] = tag.From.Name
	}
	images := ImagesByTag(func(tag string) string { return listed[tag] })
	if images == (Images{}) {
		return Release{}, errors.New("spec.tags has none of the network's images, such as ovn-kubernetes")
	}
	return Release{Version: objects[0].GetName(), Images: images}, nil
}

// ImagesByTag asks pullSpec for each image by the tag that it has in a release, such as ovn-kubernetes.
func ImagesByTag(pullSpec func(tag string) string) Images {
	return Images{
		BondCNI:                      pullSpec("network-interface-bond-cni"),
		CheckSource:                  pullSpec("cluster-network-operator"),
		CheckTarget:                  pullSpec("cluster-network-operator"),
		CLI:                          pullSpec("cli"),
		CloudNetworkConfigController: pullSpec("cloud-network-config-controller"),
		CNIPlugins:                   pullSpec("container-networking-plugins"),
		ConsolePlugin:                pullSpec("networking-console-plugin"),
		EgressRouterCNI:              pullSpec("egress-router-cni"),
		FRR:                          pullSpec("metallb-frr"),
		KubeProxy:                    pullSpec("kube-proxy"),
		KubeRBACProxy:                pullSpec("kube-rbac-proxy"),
		MetricsDaemon:                pullSpec("network-metrics-daemon"),
		Multus:                       pullSpec("multus-cni"),
		MultusAdmissionController:    pullSpec("multus-admission-controller"),
		MultusNetworkPolicy:          pullSpec("multus-networkpolicy"),
		OVN:                          pullSpec("ovn-kubernetes"),
		OVNControlPlane:              pullSpec("ovn-kubernetes"),
		RouteOverrideCNI:             pullSpec("multus-route-override-cni"),
		SDN:                          pullSpec("sdn"),
		Socks5Proxy:                  pullSpec("hypershift"),
		TokenMinter:                  pullSpec("hypershift"),
		Whereabouts:                  pullSpec("multus-whereabouts-ipam-cni"),
	}
}
