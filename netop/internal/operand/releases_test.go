package operand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/frr"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

func TestEveryServerFollowsAStrictTLSProfile(t *testing.T) {
	servers := map[string][]string{
		"routing@5.0": {
			"frr-k8s/controller", "frr-k8s/frr-metrics", "frr-k8s-statuscleaner/frr-k8s-statuscleaner", "multus-admission-controller/kube-rbac-proxy",
			"multus-admission-controller/multus-admission-controller", "network-check-source/check-endpoints", "network-metrics-daemon/kube-rbac-proxy",
			"network-node-identity/webhook", "ovnkube-control-plane/kube-rbac-proxy", "ovnkube-node/kube-rbac-proxy-node", "ovnkube-node/kube-rbac-proxy-ovn-metrics",
		},
		"options@5.0":        {"openshift-kube-proxy/kube-rbac-proxy"},
		"hosted-options@5.0": {"ovnkube-control-plane/ovnkube-control-plane", "network-node-identity/webhook", "multus-admission-controller/multus-admission-controller"},
	}
	for variant, containers := range servers {
		for _, server := range containers {
			workload, name, _ := strings.Cut(server, "/")
			NewWithT(t).Expect(rendertest.Container(t, sharedRender(t, variant), workload, name).Args).To(ContainElement("--tls-min-version=VersionTLS12"), server)
			if variant == "options@5.0" {
				NewWithT(t).Expect(rendertest.Container(t, sharedRender(t, "options@4.22"), workload, name).Args).NotTo(ContainElement(HavePrefix("--tls-min")))
			}
		}
	}
}

func TestTLSProfiles(t *testing.T) {
	custom := func(version configv1.TLSProtocolVersion, ciphers ...string) *configv1.TLSSecurityProfile {
		return &configv1.TLSSecurityProfile{Type: "Custom", Custom: &configv1.CustomTLSProfile{TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: version, Ciphers: ciphers}}}
	}
	const strict = configv1.TLSAdherencePolicyStrictAllComponents
	for _, c := range []struct {
		tls                   render.TLS
		flags, nginx, refusal string
	}{
		{tls: render.TLS{Profile: custom("VersionTLS13")}},
		{tls: render.TLS{Profile: custom("VersionTLS13"), Adherence: configv1.TLSAdherencePolicyLegacyAdheringComponentsOnly}},
		{tls: render.TLS{Profile: &configv1.TLSSecurityProfile{Type: "Modern"}, Adherence: "Stricter"}, flags: "--tls-min-version=VersionTLS13", nginx: "ssl_protocols TLSv1.3;"},
		{
			tls:   render.TLS{Profile: custom("VersionTLS11", "DHE-RSA-AES128-GCM-SHA256", "x; root /", "TLS_RSA_WITH_AES_128_CBC_SHA", "ECDHE-RSA-AES256-GCM-SHA384"), Adherence: strict},
			flags: "--tls-min-version=VersionTLS11 --tls-cipher-suites=TLS_RSA_WITH_AES_128_CBC_SHA,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
			nginx: "ssl_protocols TLSv1.1 TLSv1.2 TLSv1.3;\n    ssl_prefer_server_ciphers on;\n    ssl_ciphers AES128-SHA:ECDHE-RSA-AES256-GCM-SHA384;",
		},
		{tls: render.TLS{Profile: custom("VersionTLS12", "DHE-RSA-AES128-GCM-SHA256"), Adherence: strict}, refusal: "custom.ciphers has none"},
		{tls: render.TLS{Profile: custom("1.2"), Adherence: strict}, refusal: `minTLSVersion is "1.2"`},
		{tls: render.TLS{Profile: &configv1.TLSSecurityProfile{Type: "Custom"}, Adherence: strict}, refusal: "Custom with its settings"},
	} {
		g, in := NewWithT(t), rendertest.At(rendertest.Input(), "5.0")
		in.Cluster.TLS = c.tls
		out, err := render.Render(rendertest.Prepared(in), operand.All()...)
		if c.refusal != "" {
			g.Expect(err).To(MatchError(ContainSubstring(c.refusal)))
			continue
		}
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Join(rendertest.Container(t, out, "network-check-source", "check-endpoints").Args[2:], " ")).To(Equal(c.flags))
		nginx := rendertest.Find[corev1.ConfigMap](t, out, "networking-console-plugin").Data["nginx.conf"]
		g.Expect(nginx).To(ContainSubstring(c.nginx))
		g.Expect(strings.Contains(nginx, "ssl_protocols")).To(Equal(c.nginx != ""))
	}
}

func TestKubeProxyTakesTheArgumentsOfItsRelease(t *testing.T) {
	g, in := NewWithT(t), rendertest.Named(t, "third-party")
	in.Spec.KubeProxyConfig.ProxyArguments = map[string]operv1.ProxyArgumentList{
		"nftables-sync-period": {"7s"}, "nodeport-addresses": {"primary"}, "node-port-addresses": {"192.0.2.0/24"},
	}
	g.Expect(render.Render(rendertest.Prepared(in), operand.All()...)).Error().
		To(MatchError(ContainSubstring(`proxyArguments["nftables-sync-period"]: needs OpenShift 5.0 or later, and this is 4.22`)))
	file := rendertest.Find[corev1.ConfigMap](t, rendertest.Render(t, rendertest.At(in, "5.0"), operand.All()...), "proxy-config").Data["kube-proxy-config.yaml"]
	g.Expect(strings.Join(strings.Fields(file), "")).To(And(ContainSubstring(`"nftables":{"syncPeriod":"7s"}`), ContainSubstring(`"nodePortAddresses":["primary"]`)))
}

func TestCNIBinariesAreTheBuildsForTheNode(t *testing.T) {
	for _, c := range []struct{ container, platform, folder string }{
		{"routeoverride-cni", "el8", "/usr/src/route-override/rhel8/bin/"},
		{"routeoverride-cni", "el10", "/usr/src/route-override/bin/"},
		{"bond-cni-plugin", "el8", "/bondcni/rhel8/"},
		{"bond-cni-plugin", "el10", "/bondcni/rhel9/"},
	} {
		pod := standin.NewPod(t, sharedRender(t, "default@4.18"), "multus-additional-cni-plugins")
		pod.Node.Write("/etc/os-release", `PLATFORM_ID="platform:`+c.platform+`"`)
		installer := pod.Container(c.container)
		installer.Write(c.folder+"plugin", "right")
		NewWithT(t).Expect(installer.Run()).To(HaveField("ExitCode", 0))
		NewWithT(t).Expect(installer.Read("/host/opt/cni/bin/plugin")).To(Equal("right"))
	}
}

func TestBGPListensOnlyInAManagedMesh(t *testing.T) {
	for variant, port := range map[string]string{"no-overlay": "179", "gates": "0"} {
		daemons := rendertest.Find[corev1.ConfigMap](t, sharedRender(t, variant), "frr-startup").Data["daemons"]
		NewWithT(t).Expect(daemons).To(ContainSubstring(`bgpd_options="-A 127.0.0.1 -p ` + port + " "))
	}
}

var _ = Describe("FRR's webhook on a single node", func() {
	It("comes to stop its old pod first, from the strategy that it was installed with", func(ctx SpecContext) {
		const name = "frr-k8s-statuscleaner"
		installKinds(ctx, "frr", "Namespace")
		in := rendertest.Named(GinkgoT(), "frr")
		var strategies []appsv1.DeploymentStrategyType
		for range 4 {
			stored, err := applyStrictly(ctx, rendertest.Object(rendertest.Render(GinkgoT(), in, render.Component{Render: frr.Render}), "Deployment", name))
			Expect(err).NotTo(HaveOccurred())
			live := rendertest.As[appsv1.Deployment](GinkgoT(), stored)
			rendertest.Running(&in, live)
			strategies, in.Cluster.ControlPlaneTopology = append(strategies, live.Spec.Strategy.Type), configv1.SingleReplicaTopologyMode
		}
		Expect(strategies).To(HaveExactElements(BeEquivalentTo("RollingUpdate"), BeEquivalentTo("RollingUpdate"), BeEquivalentTo("Recreate"), BeEquivalentTo("Recreate")))
	})
})
