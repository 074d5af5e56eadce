package ovn_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/netop/internal/operand/ovn"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

const (
	node  = "ovnkube-node"
	plane = "ovnkube-control-plane"
)

var component = render.Component{Name: "ovn", Render: ovn.Render}

type change = func(*render.Input)

func spec(in *render.Input) *operv1.OVNKubernetesConfig {
	return in.Spec.DefaultNetwork.OVNKubernetesConfig
}

func rendered(t *testing.T, variant string, changes ...change) render.Output {
	t.Helper()
	in := rendertest.Named(t, variant)
	for _, apply := range changes {
		apply(&in)
	}
	return rendertest.Render(t, in, component)
}

func TestAnInstallHoldsNothingBack(t *testing.T) {
	for _, variant := range rendertest.Variants() {
		t.Run(variant.Name, func(t *testing.T) {
			g := NewWithT(t)
			out := rendertest.Render(t, variant.Input, component)
			installed := len(out.Objects) > 0
			g.Expect(installed).To(Equal(spec(&variant.Input) != nil))
			g.Expect(out.Steps).To(BeEmpty())
			for _, object := range out.Objects {
				g.Expect(object.GetAnnotations()).NotTo(HaveKey(ContainSubstring("/create-")), object.GetName())
			}
		})
	}
}

// settings is ovnkube.conf as lines of section.key=value.
func settings(t *testing.T, out render.Output, namespace string) (lines []string) {
	t.Helper()
	section := ""
	for line := range strings.FieldsSeq(rendertest.Find[corev1.ConfigMap](t, out, namespace+"/ovnkube-config").Data["ovnkube.conf"]) {
		if line[0] == '[' {
			section = strings.Trim(line, "[]")
		} else {
			lines = append(lines, section+"."+strings.ReplaceAll(line, `"`, ""))
		}
	}
	return lines
}

func TestConfiguration(t *testing.T) {
	const guest = "openshift-ovn-kubernetes"
	shrink := func(in *render.Input) { in.Spec.Migration.MTU.Network.To = new(uint32(1300)) }
	base := settings(t, rendered(t, "default"), guest)
	for name, row := range map[string]struct {
		out   render.Output
		extra []string
	}{
		"growing MTU":   {rendered(t, "mtu-migration"), []string{"default.mtu=8900", "default.routable-mtu=1400"}},
		"shrinking MTU": {rendered(t, "mtu-migration", shrink), []string{"default.routable-mtu=1300"}},
		"IPv6": {rendered(t, "ipv6"), []string{
			"default.cluster-subnets=fd01::/48/64", "kubernetes.service-cidrs=fd02::/112", "kubernetes.apiserver=https://[2001:db8::5]:6443",
		}},
		"one node": {rendered(t, "single-node"), []string{
			"clustermgrha.election-lease-duration=137", "clustermgrha.election-renew-deadline=107", "clustermgrha.election-retry-period=26",
		}},
		"hybrid overlay without a network": {
			rendered(t, "default", func(in *render.Input) { spec(in).HybridOverlayConfig = &operv1.HybridOverlayConfig{} }),
			[]string{"kubernetes.no-hostsubnet-nodes=kubernetes.io/os=windows", "hybridoverlay.enabled=true"},
		},
		"hybrid overlay": {rendered(t, "hybrid-overlay"), []string{
			"kubernetes.no-hostsubnet-nodes=kubernetes.io/os=windows", "hybridoverlay.enabled=true", "hybridoverlay.cluster-subnets=10.132.0.0/14",
		}},
		"no egress IP health check": {
			rendered(t, "default", func(in *render.Input) { spec(in).EgressIPConfig.ReachabilityTotalTimeoutSeconds = new(uint32(0)) }),
			[]string{"ovnkubernetesfeature.egressip-reachability-total-timeout=0"},
		},
		"no overlay": {rendered(t, "no-overlay", gates("NoOverlayMode")), []string{
			"default.transport=no-overlay", "no-overlay.outbound-snat=enabled", "no-overlay.routing=managed",
			"bgp-managed.frr-namespace=openshift-frr-k8s", "bgp-managed.as-number=64512", "bgp-managed.topology=full-mesh",
		}},
		"no overlay without its gate": {rendered(t, "no-overlay", gates()), nil},
		"gates": {rendered(t, "gates"), []string{
			"ovnkubernetesfeature.enable-dns-name-resolver=true", "ovnkubernetesfeature.enable-network-connect=true",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			extra := slices.DeleteFunc(settings(t, row.out, guest), func(line string) bool { return slices.Contains(base, line) })
			NewWithT(t).Expect(extra).To(ConsistOf(row.extra))
		})
	}

	hosted := rendered(t, "hosted")
	NewWithT(t).Expect(settings(t, hosted, guest)).To(ContainElement("kubernetes.apiserver=https://api.guest.example.test:443"))
	NewWithT(t).Expect(settings(t, hosted, rendertest.HostedNamespace)).
		To(ContainElements("kubernetes.apiserver=https://kube-apiserver:6443", "kubernetes.cacert=/hosted-ca/ca.crt"))
}

func gates(on ...configv1.FeatureGateName) change {
	return func(in *render.Input) { in.Cluster.FeatureGates = on }
}

func TestRightsFollowFeatures(t *testing.T) {
	resources := func(out render.Output, role string) (all []string) {
		for _, rule := range rendertest.Find[rbacv1.ClusterRole](t, out, "openshift-ovn-kubernetes-"+role+"-limited").Rules {
			all = append(all, rule.Resources...)
		}
		return all
	}
	for resource, pair := range map[string][2]render.Output{
		"dnsnameresolvers":       {rendered(t, "default"), rendered(t, "default", gates("DNSNameResolver"))},
		"clusternetworkconnects": {rendered(t, "default"), rendered(t, "default", gates("NetworkConnect"))},
		"routeadvertisements":    {rendered(t, "default"), rendered(t, "frr")},
		"vteps":                  {rendered(t, "default", gates("EVPN")), rendered(t, "frr", gates("EVPN"))},
	} {
		for _, role := range []string{"node", "control-plane"} {
			NewWithT(t).Expect(resources(pair[0], role)).NotTo(ContainElement(resource))
			NewWithT(t).Expect(resources(pair[1], role)).To(ContainElement(resource))
		}
	}
}

func nodeRequirements(t *testing.T, out render.Output, workload string) (terms []string) {
	for _, e := range rendertest.Pod(t, out, workload).Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions {
		terms = append(terms, strings.TrimPrefix(e.Key, "network.operator.openshift.io/")+" "+string(e.Operator)+strings.Join(e.Values, ""))
	}
	return terms
}

func TestOffloadNodesGetTheirOwnPods(t *testing.T) {
	g := NewWithT(t)
	out := rendered(t, "dpu", func(in *render.Input) {
		in.Cluster.Offload.SmartNIC = render.NodeMode{Key: "example.test/nic", Value: "fast", InUse: true}
	})
	requires := func(workload string) []string { return nodeRequirements(t, out, workload) }
	g.Expect(requires(node)).To(ConsistOf("dpu-host DoesNotExist", "example.test/nic DoesNotExist", "dpu DoesNotExist"))
	g.Expect(requires(node + "-smart-nic")).To(ConsistOf("dpu-host DoesNotExist", "example.test/nic Infast", "dpu DoesNotExist"))
	g.Expect(requires(node + "-dpu-host")).To(ConsistOf("dpu-host Exists", "example.test/nic DoesNotExist", "dpu DoesNotExist"))
	g.Expect(rendertest.Pod(t, out, node+"-dpu-host").Spec.Containers).To(HaveExactElements(HaveField("Name", "kube-rbac-proxy-node"), HaveField("Name", "ovnkube-controller")))

	for workload, ports := range map[string]int64{node: 0, node + "-smart-nic": 1, node + "-dpu-host": 1} {
		resources := rendertest.Container(t, out, workload, "ovnkube-controller").Resources
		for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
			g.Expect(list.Name("openshift.io/mgmtvf", resource.DecimalSI).Value()).To(Equal(ports), workload)
		}
	}
}

func TestEveryPodFollowsTheConfiguredOffloadLabels(t *testing.T) {
	g := NewWithT(t)
	out := rendered(t, "ipsec", func(in *render.Input) {
		in.Cluster.Offload.DPU = render.NodeMode{Key: "example.test/card", Value: "dpu", InUse: true}
		in.Cluster.Offload.DPUHost = render.NodeMode{Key: "example.test/host", InUse: true}
	})
	g.Expect(rendertest.Pod(t, out, "error-cni-plugin").Spec.NodeSelector).To(Equal(map[string]string{"kubernetes.io/os": "linux", "example.test/card": "dpu"}))
	g.Expect(nodeRequirements(t, out, "error-cni-plugin")).To(ConsistOf("example.test/card Exists"))
	for _, workload := range []string{"ovn-ipsec-host", "ovn-ipsec-containerized"} {
		g.Expect(nodeRequirements(t, out, workload)).To(ConsistOf("example.test/host DoesNotExist"))
	}
}

func TestHostedControlPlaneKeepsTunedRequests(t *testing.T) {
	live := rendertest.Find[appsv1.Deployment](t, rendered(t, "hosted"), plane)
	for _, container := range live.Spec.Template.Spec.Containers {
		container.Resources.Requests[corev1.ResourceMemory] = resource.MustParse("777Mi")
	}
	out := rendered(t, "hosted", func(in *render.Input) { rendertest.Running(in, live) })
	for _, name := range []string{"token-minter", plane, "socks-proxy"} {
		NewWithT(t).Expect(rendertest.Container(t, out, plane, name).Resources.Requests.Memory().String()).To(Equal("777Mi"))
	}
}

func TestHostedControlPlaneReachesItsAPIDirectly(t *testing.T) {
	out := rendered(t, "hosted", func(in *render.Input) { in.Hosted.APIServer.Host = "api.other.svc" })
	NewWithT(t).Expect(rendertest.Container(t, out, plane, plane).Env).To(ContainElement(corev1.EnvVar{Name: "NO_PROXY", Value: "kube-apiserver,api.other.svc"}))
}

func TestAHybridNetworkMustHaveTheClustersOnlyFamily(t *testing.T) {
	for _, row := range []struct {
		variant, cidr string
		refused       bool
	}{
		{"default", "10.132.0.0/14", false}, {"default", "fd03::/48", true},
		{"ipv6", "10.132.0.0/14", true}, {"ipv6", "fd03::/48", false},
		{"dual-stack", "10.132.0.0/14", true}, {"dual-stack", "fd03::/48", true},
	} {
		in := rendertest.Named(t, row.variant)
		spec(&in).HybridOverlayConfig = &operv1.HybridOverlayConfig{HybridClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: row.cidr}}}
		verdict := Succeed()
		if row.refused {
			verdict = MatchError(ContainSubstring("hybridClusterNetwork[0].cidr"))
		}
		_, err := render.Render(in, component)
		NewWithT(t).Expect(err).To(verdict, "%+v", row)
	}
}

func TestImpossibleInputIsRefused(t *testing.T) {
	for message, spoil := range map[string]change{
		"hosted mode": func(in *render.Input) { in.Cluster.ControlPlaneTopology = configv1.ExternalTopologyMode },
		"bgpTopology": func(in *render.Input) { spec(in).BGPManagedConfig.BGPTopology = "Ring" },
	} {
		in := rendertest.Named(t, "no-overlay")
		spoil(&in)
		NewWithT(t).Expect(render.Render(in, component)).Error().To(MatchError(ContainSubstring(message)))
	}
}
