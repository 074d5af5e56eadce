package operand_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const kubeProxy = "openshift-kube-proxy"

// withProxyArguments takes name=value pairs, separated by white space.
func withProxyArguments(pairs string) func(*render.Input) {
	return func(in *render.Input) {
		arguments := map[string]operv1.ProxyArgumentList{}
		for pair := range strings.FieldsSeq(pairs) {
			name, value, _ := strings.Cut(pair, "=")
			arguments[name] = append(arguments[name], value)
		}
		in.Spec.KubeProxyConfig.ProxyArguments = arguments
	}
}

// realKubeProxy runs the rendered command line, until kube-proxy has read and
// validated its configuration. It prints that and stops, changing no firewall.
func realKubeProxy(t *testing.T, out render.Output) (result standin.Result, understood string) {
	t.Helper()
	g := NewWithT(t)
	path, err := envtest.Binary(t.Context(), "kube-proxy")
	if err != nil {
		standin.Missing(t, err.Error())
	}
	program, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())

	c := standin.NewPod(t, out, kubeProxy).Container("kube-proxy")
	g.Expect(os.WriteFile(c.Path("/usr/bin/kube-proxy"), program, 0o755)).To(Succeed())
	c.Write("/tmp/understood", "")
	c.Spec.Args = append(c.Spec.Args, "--write-config-to=/tmp/understood")
	return c.Run(), c.Read("/tmp/understood")
}

func TestTheRealKubeProxyUnderstandsEveryArgument(t *testing.T) {
	suite.SkipIfShort(t)
	// Each row has an argument, then the field and the value that kube-proxy must end up with.
	const table = `
		proxy-mode=iptables mode=ipvs
		proxy-mode=ipvs mode=ipvs
		bind-address=192.0.2.1 bindAddress=192.0.2.1
		healthz-bind-address=:: healthzBindAddress=[::]:10256
		healthz-port=10256 healthzBindAddress=[::]:10256
		metrics-bind-address=127.0.0.1 metricsBindAddress=127.0.0.1:29102
		metrics-port=9101 metricsBindAddress=127.0.0.1:29102
		cluster-cidr=10.0.0.0/8 clusterCIDR=10.0.0.0/8
		node-port-addresses=192.0.2.0/24,fd00::/64 nodePortAddresses=["192.0.2.0/24","fd00::/64"]
		config-sync-period=600s configSyncPeriod=10m0s
		enable-profiling=1 enableProfiling=true
		detect-local-mode=BridgeInterface detectLocalMode=BridgeInterface
		pod-bridge-interface=br0 detectLocal.bridgeInterface=br0
		pod-interface-name-prefix=cali detectLocal.interfaceNamePrefix=cali
		iptables-masquerade-bit=0 iptables.masqueradeBit=0
		masquerade-all=true iptables.masqueradeAll=true
		iptables-localhost-nodeports=false iptables.localhostNodePorts=false
		ipvs-sync-period=41s ipvs.syncPeriod=41s
		ipvs-min-sync-period=3s ipvs.minSyncPeriod=3s
		ipvs-scheduler=lc ipvs.scheduler=lc
		ipvs-exclude-cidrs=198.51.100.0/24 ipvs.excludeCIDRs=["198.51.100.0/24"]
		ipvs-strict-arp=true ipvs.strictARP=true
		ipvs-tcp-timeout=11s ipvs.tcpTimeout=11s
		ipvs-tcp-fin-timeout=12s ipvs.tcpFinTimeout=12s
		ipvs-udp-timeout=13s ipvs.udpTimeout=13s
		conntrack-max-per-core=0 conntrack.maxPerCore=0
		conntrack-min=4096 conntrack.min=4096
		conntrack-tcp-timeout-established=2h conntrack.tcpEstablishedTimeout=2h0m0s
		conntrack-tcp-timeout-close-wait=15s conntrack.tcpCloseWaitTimeout=15s`
	var arguments, fields []string
	for row := range strings.Lines(strings.TrimSpace(table)) {
		columns := strings.Fields(row)
		arguments, fields = append(arguments, columns[0]), append(fields, columns[1])
	}
	// kube-proxy checks the port range, and then forgets it.
	expectKubeProxy(t, rendered(t, "third-party", withProxyArguments(strings.Join(arguments, " ")+" proxy-port-range=30000-30100")), fields...)
}

func TestTheRealKubeProxyAcceptsTheDefaults(t *testing.T) {
	suite.SkipIfShort(t)
	expectKubeProxy(t, rendered(t, "third-party", withProxyArguments("iptables-min-sync-period=5s"),
		func(in *render.Input) { in.Spec.KubeProxyConfig.IptablesSyncPeriod = "45s" }),
		"mode=iptables", "clusterCIDR=10.128.0.0/14", "healthzBindAddress=0.0.0.0:10255", "hostnameOverride=node-a",
		"iptables.syncPeriod=45s", "iptables.minSyncPeriod=5s")
	expectKubeProxy(t, rendered(t, "ipv6", func(in *render.Input) { in.Cluster.Offload.DPU.InUse = true }), "bindAddress=::", "clusterCIDR=fd01::/48")

	refused, _ := realKubeProxy(t, rendered(t, "third-party", withProxyArguments("proxy-mode=userspace")))
	NewWithT(t).Expect(refused.Output).To(MatchRegexp(`ProxyMode: Invalid value: \S*userspace`))
}

func expectKubeProxy(t *testing.T, out render.Output, fields ...string) {
	t.Helper()
	g := NewWithT(t)
	result, understood := realKubeProxy(t, out)
	g.Expect(result.ExitCode).To(BeZero(), result.Output)
	g.Expect(result.Output).NotTo(ContainSubstring("unknown field"))

	var config unstructured.Unstructured
	g.Expect(yaml.Unmarshal([]byte(understood), &config)).To(Succeed())
	for _, field := range fields {
		path, want, _ := strings.Cut(field, "=")
		value, _, _ := unstructured.NestedFieldNoCopy(config.Object, strings.Split(path, ".")...)
		if text, ok := value.(string); ok {
			g.Expect(text).To(Equal(want), path)
		} else {
			g.Expect(yaml.Marshal(value)).To(MatchYAML(want), path)
		}
	}
}

func TestKubeProxyMetricsWaitForTheirCertificate(t *testing.T) {
	g := NewWithT(t)
	out := rendered(t, "third-party", withProxyArguments("metrics-port=9101"))
	c := standin.NewPod(t, out, kubeProxy).Container("kube-rbac-proxy")
	c.Programs("kube-rbac-proxy")

	c.Write("/etc/pki/tls/metrics-certs/tls.key", "")
	g.Expect(c.Run().CallsOf("kube-rbac-proxy")).To(BeEmpty())

	c.Write("/etc/pki/tls/metrics-certs/tls.crt", "")
	g.Expect(finishes(t, c).Last("kube-rbac-proxy").Args).To(Equal(strings.Fields(`--logtostderr --secure-listen-address=:9101
		--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 --upstream=http://127.0.0.1:29102/
		--tls-private-key-file=/etc/pki/tls/metrics-certs/tls.key --tls-cert-file=/etc/pki/tls/metrics-certs/tls.crt`)))
	g.Expect(rendertest.Find[corev1.Service](t, out, kubeProxy).Spec.Ports).To(ConsistOf(HaveField("Port", int32(9101))))
}

func TestKubeProxyRunsBesideOVNOnlyOnDPUs(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rendertest.Object(rendered(t, "default"), "DaemonSet", kubeProxy)).To(BeNil())
	g.Expect(rendertest.Pod(t, rendered(t, "dpu"), kubeProxy).Spec.NodeSelector).To(HaveKey("network.operator.openshift.io/dpu"))
	g.Expect(rendertest.Pod(t, rendered(t, "third-party"), kubeProxy).Spec.NodeSelector).To(HaveLen(1))
}

func TestKubeProxyFollowsTheConfiguredDPULabel(t *testing.T) {
	out := rendered(t, "dpu", func(in *render.Input) {
		in.Cluster.Offload.DPU = render.NodeMode{Key: "example.test/card", Value: "dpu", InUse: true}
	})
	NewWithT(t).Expect(rendertest.Pod(t, out, kubeProxy).Spec.NodeSelector).To(Equal(map[string]string{"kubernetes.io/os": "linux", "example.test/card": "dpu"}))
}

func TestEveryBadKubeProxyArgumentIsNamed(t *testing.T) {
	in := rendertest.Named(t, "third-party")
	withProxyArguments("conntrack-min=many colour=blue")(&in)
	NewWithT(t).Expect(render.Render(rendertest.Prepared(in), operand.All()...)).Error().
		To(MatchError(And(ContainSubstring(`proxyArguments["conntrack-min"]`), ContainSubstring(`proxyArguments["colour"]`))))
}
