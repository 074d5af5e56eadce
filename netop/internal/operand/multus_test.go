package operand_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/netop/internal/operand"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const (
	pluginsDaemonSet = "multus-additional-cni-plugins"
	podCredentials   = "/var/run/secrets/kubernetes.io/serviceaccount"
	whereaboutsDir   = "/etc/kubernetes/cni/net.d/whereabouts.d"
)

// rendered renders every operand for a variant, after some changes to it.
func rendered(t rendertest.T, variant string, changes ...func(*render.Input)) render.Output {
	t.Helper()
	in := rendertest.Named(t, variant)
	for _, change := range changes {
		change(&in)
	}
	return rendertest.Render(t, in, operand.All()...)
}

// finishes runs a container that must succeed.
func finishes(t *testing.T, c *standin.Container) standin.Result {
	t.Helper()
	result := c.Run()
	if result.ExitCode != 0 {
		t.Fatalf("container %s exited with %d:\n%s", c.Spec.Name, result.ExitCode, result.Output)
	}
	return result
}

// ovnReady is how Multus's container sees the file that ovnkube writes once it can take pods.
const ovnReady = "/host/run/multus/cni/net.d/10-ovn-kubernetes.conf"

func TestMultusInstallsItselfAndStartsOnceTheDefaultNetworkIsReady(t *testing.T) {
	for variant, want := range map[string]struct{ host, port, proxy string }{
		"default":         {"api-int.example.test", "6443", ""},
		"hosted-settings": {"api.guest.example.test", "443", "http://proxy.example.test:3128"},
		"hosted-ibmcloud": {"172.20.0.1", "6443", ""},
	} {
		t.Run(variant, func(t *testing.T) {
			g := NewWithT(t)
			pod := standin.NewPod(t, rendered(t, variant), "multus")
			c := pod.Container("kube-multus")
			c.Program("/usr/src/multus-cni/bin/multus-daemon", "test -x /hostroot/var/lib/cni/bin/multus-shim -a -s /etc/cni/net.d/multus.d/daemon-config.json -a -e "+ovnReady)
			c.Program("sleep", "touch "+ovnReady)
			c.Programs("/usr/src/multus-cni/bin/multus-shim")

			daemon := finishes(t, c).Last("multus-daemon")
			g.Expect(daemon.Args).To(BeEmpty())
			g.Expect(daemon.Env).To(And(
				HaveKeyWithValue("KUBERNETES_SERVICE_HOST", want.host),
				HaveKeyWithValue("KUBERNETES_SERVICE_PORT", want.port),
				HaveKeyWithValue("MULTUS_NODE_NAME", standin.NodeName)))
			g.Expect(daemon.Env["HTTP_PROXY"]).To(Equal(want.proxy))
			g.Expect(pod.Node.List("/var/lib/cni/bin")).To(ConsistOf("multus-daemon", "multus-shim"))
		})
	}
}

func TestMultusDoesNotStartWithoutItsBinariesOnTheNode(t *testing.T) {
	g := NewWithT(t)
	pod := standin.NewPod(t, rendered(t, "default"), "multus")
	pod.Node.Write("/var/lib/cni/bin/multus-daemon", "the running one")
	c := pod.Container("kube-multus")
	c.Programs("/usr/src/multus-cni/bin/multus-daemon")
	c.Program("cp", `echo half >"$2/${1##*/}"; exit 1`) // a full disk

	result := c.Run()
	g.Expect(result.ExitCode).NotTo(BeZero())
	g.Expect(result.CallsOf("multus-daemon")).To(BeEmpty())
	g.Expect(pod.Node.List("/var/lib/cni/bin")).To(ConsistOf("multus-daemon"))
	g.Expect(pod.Node.Read("/var/lib/cni/bin/multus-daemon")).To(Equal("the running one"))
}

func TestEachImageInstallsItsPlugins(t *testing.T) {
	g := NewWithT(t)
	pod := standin.NewPod(t, rendered(t, "default"), pluginsDaemonSet)
	pod.Node.Write("/var/lib/cni/bin/bond", "an older release")
	for container, binary := range map[string]string{
		"egress-router-binary-copy": "/usr/src/egress-router-cni/bin/egress-router",
		"cni-plugins":               "/usr/src/plugins/bin/macvlan",
		"bond-cni-plugin":           "/bondcni/bond",
		"routeoverride-cni":         "/usr/src/route-override/bin/route-override",
		"whereabouts-cni-bincopy":   "/usr/src/whereabouts/bin/whereabouts",
	} {
		c := pod.Container(container)
		g.Expect(c.Run().Output).To(ContainSubstring("the image has no binaries"))
		c.Program(binary, "# from "+container)
		c.Write(binary+".d/not-a-plugin", "")
		finishes(t, c)
	}
	g.Expect(pod.Node.List("/var/lib/cni/bin")).To(ConsistOf("egress-router", "macvlan", "bond", "route-override", "whereabouts"))
	g.Expect(pod.Node.Read("/var/lib/cni/bin/bond")).To(ContainSubstring("from bond-cni-plugin"))

	idle := pod.Container("kube-" + pluginsDaemonSet)
	g.Expect(finishes(t, idle).Lines()).To(Equal([]string{"sleep infinity"}))
}

func TestSysctlDefaultsNeverReplaceANodesList(t *testing.T) {
	const list = "/etc/cni/tuning/allowlist.conf"
	g := NewWithT(t)
	pod := standin.NewPod(t, rendered(t, "default"), pluginsDaemonSet)
	c := pod.Container("cni-plugins")
	c.Programs("/usr/src/plugins/bin/tuning")

	finishes(t, c)
	g.Expect(strings.Fields(pod.Node.Read(list))).To(And(HaveLen(14), ContainElement("^net.ipv6.neigh.IFNAME.retrans_time_ms$")))

	pod.Node.Write(list, "edited")
	finishes(t, c)
	g.Expect(pod.Node.Read(list)).To(Equal("edited"))
}

func withCredentials(c *standin.Container) *standin.Container {
	c.Write(podCredentials+"/token", "first.token")
	c.Write(podCredentials+"/ca.crt", rendertest.CA)
	return c
}

func TestWhereaboutsGetsAPrivateKubeconfig(t *testing.T) {
	for variant, server := range map[string]string{"default": "https://api-int.example.test:6443", "ipv6": "https://[2001:db8::5]:6443"} {
		t.Run(variant, func(t *testing.T) {
			g := NewWithT(t)
			pod := standin.NewPod(t, rendered(t, variant), pluginsDaemonSet)
			g.Expect(finishes(t, withCredentials(pod.Container("whereabouts-cni"))).Output).NotTo(ContainSubstring("first.token"))
			g.Expect(pod.Node.List(whereaboutsDir)).To(ConsistOf("nodename", "whereabouts.conf", "whereabouts.kubeconfig"))
			g.Expect(pod.Node.Read(whereaboutsDir + "/nodename")).To(Equal(standin.NodeName + "\n"))

			var settings struct{ Kubernetes struct{ Kubeconfig string } }
			g.Expect(json.Unmarshal([]byte(pod.Node.Read(whereaboutsDir+"/whereabouts.conf")), &settings)).To(Succeed())
			g.Expect(os.Stat(pod.Node.Path(settings.Kubernetes.Kubeconfig))).To(HaveField("Mode()", os.FileMode(0o600)))

			kubeconfig, err := clientcmd.NewClientConfigFromBytes([]byte(pod.Node.Read(settings.Kubernetes.Kubeconfig)))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(kubeconfig.ClientConfig()).To(And(
				HaveField("Host", server), HaveField("BearerToken", "first.token"), HaveField("CAData", []byte(rendertest.CA))))
			namespace, _, err := kubeconfig.Namespace()
			g.Expect(namespace, err).To(Equal("openshift-multus"))
		})
	}
}

func TestTheTokenWatcherWritesAtStartAndOnEachChange(t *testing.T) {
	const name = "whereabouts-token-watcher"
	g := NewWithT(t)
	pod := standin.NewPod(t, rendered(t, "additional-networks"), name)
	c := withCredentials(pod.Container(name))
	c.Program("sleep", `echo >>/tmp/minutes
		case $(wc -l </tmp/minutes) in
		2) printf second.token >`+podCredentials+`/token ;;
		4) printf rotated >`+podCredentials+`/ca.crt ;;
		6) `+standin.Terminate+` ;;
		esac`)

	g.Expect(strings.Count(finishes(t, c).Output, "wrote ")).To(Equal(3))
	g.Expect(clientcmd.RESTConfigFromKubeConfig([]byte(pod.Node.Read(whereaboutsDir + "/whereabouts.kubeconfig")))).
		To(And(HaveField("BearerToken", "second.token"), HaveField("CAData", []byte("rotated"))))
}

func TestMultusHelpersStartTheirPrograms(t *testing.T) {
	out := rendered(t, "additional-networks")
	for _, test := range []struct{ workload, container, program, args string }{
		{"dhcp-daemon", "dhcp-daemon", "/usr/src/plugins/bin/dhcp", "daemon -hostprefix /host"},
		{"whereabouts-reconciler", "whereabouts", "/usr/src/whereabouts/bin/entrypoint.sh", "-log-level debug"},
		{"whereabouts-controller", "whereabouts", "/usr/src/whereabouts/bin/node-slice-controller", ""},
		{"network-metrics-daemon", "network-metrics-daemon", "/usr/bin/network-metrics", "--node-name node-a"},
		{"multus-networkpolicy", "multus-networkpolicy", "/entrypoint", `--host-prefix=/host --container-runtime-endpoint=/run/crio/crio.sock
			--network-plugins=macvlan,sriov,ipvlan,bond --custom-v6-ingress-rule-file=/etc/multi-networkpolicy/rules/custom-v6-rules.txt
			--custom-v6-egress-rule-file=/etc/multi-networkpolicy/rules/custom-v6-rules.txt --hostname-override=node-a`},
	} {
		t.Run(test.workload, func(t *testing.T) {
			c := standin.NewPod(t, out, test.workload).Container(test.container)
			c.Entrypoint = []string{"/entrypoint"}
			c.Programs(test.program)
			NewWithT(t).Expect(finishes(t, c).Calls).To(ConsistOf(And(HaveField("Path", test.program), HaveField("Args", strings.Fields(test.args)))))
		})
	}
}

func TestTheDHCPDaemonsOldSocketIsRemoved(t *testing.T) {
	pod := standin.NewPod(t, rendered(t, "additional-networks"), "dhcp-daemon")
	pod.Node.Write("/run/cni/dhcp.sock", "")
	finishes(t, pod.Container("dhcp-daemon-initialization"))
	NewWithT(t).Expect(pod.Node.List("/run/cni")).To(BeEmpty())
}

func TestMultusConfigurationFollowsThePluginAndNodeIdentity(t *testing.T) {
	g := NewWithT(t)
	config := func(out render.Output) string {
		return rendertest.Find[corev1.ConfigMap](t, out, "multus-daemon-config").Data["daemon-config.json"]
	}
	g.Expect(config(rendered(t, "default"))).To(And(ContainSubstring("10-ovn-kubernetes.conf"), ContainSubstring("/var/lib/kubelet/kubeconfig")))
	g.Expect(config(rendered(t, "third-party"))).NotTo(ContainSubstring("readinessindicatorfile"))
	g.Expect(config(rendered(t, "default", func(in *render.Input) { in.Release.Tuning.KubeletKubeconfig = "/etc/kubernetes/kubelet-kubeconfig" }))).
		To(ContainSubstring("/etc/kubernetes/kubelet-kubeconfig"))

	shared := rendered(t, "overrides")
	g.Expect(config(shared)).NotTo(ContainSubstring("perNodeCertificate"))
	g.Expect(rendertest.Pod(t, shared, "multus").Spec.ServiceAccountName).To(Equal("multus"))
	g.Expect(rendertest.Object(shared, "ClusterRoleBinding", "multus-non-identity-enabled")).NotTo(BeNil())
	g.Expect(rendertest.Object(shared, "ClusterRoleBinding", "multus-group")).To(BeNil())
	g.Expect(rendertest.Object(shared, "DaemonSet", "network-node-identity")).To(BeNil())
}

func TestNothingOfMultusIsRenderedWhenItIsOff(t *testing.T) {
	out := rendered(t, "minimal", func(in *render.Input) { in.Spec.UseMultiNetworkPolicy = new(true) })
	for _, object := range out.Objects {
		NewWithT(t).Expect(object.GetNamespace() + "/" + object.GetName()).NotTo(ContainSubstring("multus"))
	}
}

func TestAChangeRestartsOnlyThePodsThatReadIt(t *testing.T) {
	workloads := []string{"multus", pluginsDaemonSet, "network-metrics-daemon", "multus-admission-controller", "network-node-identity", "openshift-kube-proxy"}
	arguments := func(name, value string) func(*render.Input) {
		return func(in *render.Input) {
			in.Spec.KubeProxyConfig.ProxyArguments = map[string]operv1.ProxyArgumentList{name: {value}}
		}
	}
	before := rendered(t, "third-party")
	for name, test := range map[string]struct {
		change   func(*render.Input)
		restarts []string
	}{
		"the kubelet's kubeconfig": {func(in *render.Input) { in.Release.Tuning.KubeletKubeconfig = "/other" }, []string{"multus"}},
		"a kube-proxy argument":    {arguments("masquerade-all", "true"), []string{"openshift-kube-proxy"}},
		"an explicit default":      {arguments("masquerade-all", "false"), nil},
		"the plugin's log level":   {func(in *render.Input) { in.Spec.LogLevel = operv1.Debug }, nil},
		"a proxy that none uses": {func(in *render.Input) {
			in.Cluster.Proxy = configv1.ProxyStatus{HTTPProxy: "http://proxy.example.test"}
		}, nil},
		"an additional network": {func(in *render.Input) {
			in.Spec.AdditionalNetworks = rendertest.Named(t, "additional-networks").Spec.AdditionalNetworks
		}, nil},
	} {
		after := rendered(t, "third-party", test.change)
		restarted := slices.DeleteFunc(slices.Clone(workloads), func(workload string) bool {
			return rendertest.Pod(t, before, workload).String() == rendertest.Pod(t, after, workload).String()
		})
		NewWithT(t).Expect(restarted).To(ConsistOf(test.restarts), name)
	}
}
