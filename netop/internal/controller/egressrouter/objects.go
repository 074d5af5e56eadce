package egressrouter

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"

	netopv1 "github.com/openshift/api/networkoperator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

const networkName = "egress-router-cni-nad"

// pluginConfig is what the egress-router CNI plugin reads.
type pluginConfig struct {
	CNIVersion string  `json:"cniVersion"`
	Type       string  `json:"type"`
	Name       string  `json:"name"`
	IP         routing `json:"ip"`
	LogFile    string  `json:"log_file"`
	LogLevel   string  `json:"log_level"`
}

type routing struct {
	Addresses    []string `json:"addresses"`
	Destinations []string `json:"destinations"`
	Gateway      string   `json:"gateway"`
	FallbackIP   string   `json:"fallbackIP,omitempty"`
}

// attachment is an entry of a pod's networks annotation.
type attachment struct {
	Name         string   `json:"name"`
	DefaultRoute []string `json:"default-route"`
}

func addObjects(out *render.Builder, router *netopv1.EgressRouter, release render.Release) error {
	routes, err := routingOf(router.Spec)
	if err != nil {
		return err
	}
	if release.Images.EgressRouterCNI == "" {
		return errors.New("the release names no image for egress routers")
	}
	config, configErr := json.Marshal(pluginConfig{
		CNIVersion: "0.4.0", Type: "egress-router", Name: networkName, IP: routes, LogFile: "/tmp/egress-router-log", LogLevel: "debug",
	})
	networks, networksErr := json.Marshal([]attachment{{Name: networkName, DefaultRoute: []string{routes.Gateway}}})
	if err := errors.Join(configErr, networksErr); err != nil {
		return err
	}
	owner := meta.OwnerReference().WithAPIVersion(netopv1.GroupVersion.String()).WithKind("EgressRouter").
		WithName(router.Name).WithUID(router.UID).WithController(true)
	version := build.Labels{marks.VersionAnnotation: release.Version}

	network := build.Attachment(networkName, router.Namespace, string(config)).WithAnnotations(version)
	network.Metadata.WithOwnerReferences(owner)

	// The plugin sets up the pod's network namespace to do the routing. The container only holds it open.
	app := build.App("egress-router-cni")
	out.Add(network, apps.Deployment("egress-router-cni-deployment", router.Namespace).
		WithLabels(app).WithAnnotations(version).WithOwnerReferences(owner).
		WithSpec(apps.DeploymentSpec().
			WithReplicas(1).
			WithSelector(build.Selector(app)).
			WithTemplate(build.PodTemplate(app).
				WithAnnotations(build.Labels{"k8s.v1.cni.cncf.io/networks": string(networks)}).
				WithSpec(core.PodSpec().WithContainers(build.NewContainer("egress-router-cni-pod", release.Images.EgressRouterCNI).
					WithCommand("sleep", "infinity").
					WithResources(core.ResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")})))))))
	return nil
}

func routingOf(spec netopv1.EgressRouterSpec) (routing, error) {
	if len(spec.Addresses) == 0 {
		return routing{}, errors.New("spec.addresses is empty")
	}
	address := spec.Addresses[0]
	if _, _, err := net.ParseCIDR(address.IP); err != nil {
		return routing{}, fmt.Errorf("spec.addresses[0].ip is %q, not an address with a prefix length such as 192.0.2.10/24", address.IP)
	}
	if net.ParseIP(address.Gateway) == nil {
		return routing{}, fmt.Errorf("spec.addresses[0].gateway is %q, not an IP address", address.Gateway)
	}
	routes := routing{Addresses: []string{address.IP}, Gateway: address.Gateway, Destinations: []string{}}
	if spec.Redirect != nil {
		routes.FallbackIP = spec.Redirect.FallbackIP
		for _, rule := range spec.Redirect.RedirectRules {
			routes.Destinations = append(routes.Destinations, destination(rule))
		}
	}
	return routes, nil
}

func destination(rule netopv1.L4RedirectRule) string {
	switch {
	case rule.Port == 0 || rule.Protocol == "":
		return rule.DestinationIP
	case rule.TargetPort == 0:
		return fmt.Sprintf("%d %s %s", rule.Port, rule.Protocol, rule.DestinationIP)
	default:
		return fmt.Sprintf("%d %s %s %d", rule.Port, rule.Protocol, rule.DestinationIP, rule.TargetPort)
	}
}
