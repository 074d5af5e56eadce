// Package demo has what the examples share.
package demo

import (
	"context"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/netop"
	"example.com/netop/render"
)

// Release has made-up images, since no pod runs on simulated nodes. Real ones come from a release payload.
func Release(version string) render.Release {
	image := func(name string) string { return "example.invalid/" + name + ":" + version }
	return render.Release{Version: version, Image: image("release"), Images: render.Images{
		BondCNI:                      image("bond-cni"),
		CheckSource:                  image("netop"),
		CheckTarget:                  image("netop"),
		CLI:                          image("cli"),
		CloudNetworkConfigController: image("cloud-network-config-controller"),
		CNIPlugins:                   image("cni-plugins"),
		ConsolePlugin:                image("console-plugin"),
		EgressRouterCNI:              image("egress-router-cni"),
		FRR:                          image("frr"),
		KubeProxy:                    image("kube-proxy"),
		KubeRBACProxy:                image("kube-rbac-proxy"),
		MetricsDaemon:                image("metrics-daemon"),
		Multus:                       image("multus"),
		MultusAdmissionController:    image("multus-admission-controller"),
		MultusNetworkPolicy:          image("multus-networkpolicy"),
		OVN:                          image("ovn-kubernetes"),
		OVNControlPlane:              image("ovn-kubernetes"),
		RouteOverrideCNI:             image("route-override-cni"),
		Socks5Proxy:                  image("socks5-proxy"),
		TokenMinter:                  image("token-minter"),
		Whereabouts:                  image("whereabouts"),
	}}
}

// Await waits up to two minutes for done.
func Await(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
}

// Condition is the zero value until the operator has one of that type.
func Condition(status *netop.StatusManager, kind string) operv1.OperatorCondition {
	if status != nil {
		for _, condition := range status.Conditions() {
			if condition.Type == kind {
				return condition
			}
		}
	}
	return operv1.OperatorCondition{}
}

// Settled tells whether the network is available, with nothing under way and nothing wrong.
func Settled(status *netop.StatusManager) bool {
	return Condition(status, "Available").Status == operv1.ConditionTrue &&
		Condition(status, "Progressing").Status == operv1.ConditionFalse &&
		Condition(status, "Degraded").Status == operv1.ConditionFalse
}
