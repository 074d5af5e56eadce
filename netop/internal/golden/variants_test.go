package golden_test

import (
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/sdn"
)

type variant struct {
	rendertest.Variant

	options netop.RenderOptions
}

// baseOf names the variant that another is recorded as a difference from. The default is its own.
func baseOf(name string) string {
	switch {
	case strings.HasPrefix(name, "hosted-"), strings.HasPrefix(name, "ipsec-"), strings.HasPrefix(name, "sdn-"):
		family, _, _ := strings.Cut(name, "-")
		return family
	case slices.Contains([]string{"azure", "gcp", "openstack"}, name):
		return "aws"
	case name == "gates":
		return "frr"
	case name == "no-overlay":
		return "gates"
	case name == "external":
		return "third-party"
	}
	return "default"
}

func variants(t *testing.T) (all []variant) {
	for _, v := range rendertest.Variants() {
		all = append(all, variant{Variant: v})
	}
	const (
		toOVN        = `{migration: {networkType: OVNKubernetes}}`
		mtuMigration = `{migration: {mtu: {network: {from: 1450, to: 8950}, machine: {from: 1500, to: 9000}}}}`
	)
	return append(all,
		changing(t, "upgrade", "default", "default", "4.22.1"),
		changing(t, "hosted-upgrade", "hosted", "hosted", "4.22.1"),
		changing(t, "to-dual-stack", "default", "dual-stack", rendertest.Version),
		changing(t, "ipsec-turned-off", "ipsec-rolled-out", "default", rendertest.Version),

		withSDN(t, "sdn", "None"),
		withSDN(t, "sdn-aws", "AWS"),
		withSDN(t, "sdn-azure", "Azure"),
		withSDN(t, "sdn-multitenant", "None", `{defaultNetwork: {openshiftSDNConfig: {mode: Multitenant}}}`),
		withSDN(t, "sdn-subnet", "None", `{defaultNetwork: {openshiftSDNConfig: {mode: Subnet}}}`),
		withSDN(t, "sdn-options", "None", `{defaultNetwork: {openshiftSDNConfig: {mtu: 1300, vxlanPort: 4790, enableUnidling: false}},
			kubeProxyConfig: {iptablesSyncPeriod: 1m, bindAddress: 192.0.2.1, proxyArguments: {iptables-min-sync-period: [5s]}}}`),
		withSDN(t, "sdn-mtu-migration", "None", `{defaultNetwork: {openshiftSDNConfig: {mtu: 1450}}}`, mtuMigration),
		withSDN(t, "sdn-to-ovn", "None", toOVN),
	)
}

// changing is the first render after a change to a cluster whose workloads have rolled out.
func changing(t *testing.T, name, from, to, version string) variant {
	in := rendertest.Named(t, from)
	installed, err := netop.Render(in)
	check(t, err)
	node, plane := rendertest.Find[appsv1.DaemonSet](t, installed, "ovnkube-node"), rendertest.Find[appsv1.Deployment](t, installed, "ovnkube-control-plane")
	node.Status = appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, CurrentNumberScheduled: 2, UpdatedNumberScheduled: 2, NumberReady: 2, NumberAvailable: 2}
	pods := *plane.Spec.Replicas
	plane.Status = appsv1.DeploymentStatus{Replicas: pods, UpdatedReplicas: pods, ReadyReplicas: pods, AvailableReplicas: pods}
	rendertest.Running(&in, node, plane)
	in.Spec, in.Release = rendertest.Named(t, to).Spec, rendertest.Release(version)
	return variant{Variant: rendertest.Variant{Name: name, Input: in}}
}

// withSDN applies edits, in YAML, to the spec of a plain OpenShiftSDN cluster.
func withSDN(t *testing.T, name string, platform configv1.PlatformType, edits ...string) variant {
	in := rendertest.Input()
	rendertest.OnPlatform(&in, platform)
	in.Spec.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOpenShiftSDN}
	for _, edit := range edits {
		check(t, yaml.UnmarshalStrict([]byte(edit), &in.Spec))
	}
	return variant{rendertest.Variant{Name: name, Input: in}, netop.RenderOptions{Plugin: sdn.Plugin()}}
}
