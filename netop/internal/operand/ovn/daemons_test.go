package ovn_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const (
	pattern  = "-vPATTERN:console:%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m"
	ovnCtl   = "/usr/share/ovn/scripts/ovn-ctl"
	nodeCert = "/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem"
	// untilStopped is a server whose container gets stopped.
	untilStopped = standin.Terminate + "; " + standin.Block
)

func container(t *testing.T, variant, workload, name string, changes ...change) *standin.Container {
	return standin.NewPod(t, rendered(t, variant, changes...), workload).Container(name)
}

func TestOVNController(t *testing.T) {
	c := container(t, "ovn-options", node, "ovn-controller")
	c.Programs("ovn-controller")
	c.Write("/env/node-a", "OVN_LOG_LEVEL=dbg\n")
	NewWithT(t).Expect(c.Run().Lines()).To(ConsistOf("ovn-controller unix:/var/run/openvswitch/db.sock -vfile:off --no-chdir " +
		"--pidfile=/var/run/ovn/ovn-controller.pid --log-file=/var/log/ovn/acl-audit-log.log --syslog-method=udp:192.0.2.9:514 -vFACILITY:local0 " +
		"-vconsole:dbg -vconsole:acl_log:off " + pattern + " -vsyslog:acl_log:info -vfile:acl_log:info"))
}

func TestNorthd(t *testing.T) {
	g, c := NewWithT(t), container(t, "default", node, "northd")
	c.Programs(ovnCtl)
	c.Program("ovn-northd", "touch /run/ovn/ovn-northd.pid; "+untilStopped)
	result := c.Run()
	g.Expect(result.Lines()).To(Equal([]string{
		"ovn-northd --no-chdir -vconsole:info -vfile:off " + pattern + " --pidfile /var/run/ovn/ovn-northd.pid --n-threads=1",
		"ovn-ctl stop_northd",
	}))
	g.Expect(result.Last("ovn-ctl").Env).To(HaveKeyWithValue("OVN_MANAGE_OVSDB", "no"))
	g.Expect(result.ExitCode).To(BeZero())
	g.Expect(c.List("/run/ovn")).To(BeEmpty())

	c.Program("ovn-northd", "exit 9")
	g.Expect(c.Run().ExitCode).To(Equal(9))
}

func TestDatabases(t *testing.T) {
	for _, db := range []string{"nb", "sb"} {
		g, c := NewWithT(t), container(t, "default", node, db+"db")
		c.Write("/env/_master", "OVN_LOG_LEVEL=warn\n")
		c.Program(ovnCtl, "[[ $1 != stop_* ]] || exit 0; "+untilStopped)
		result := c.Run()
		g.Expect(result.Calls).To(HaveExactElements(
			HaveField("Args", []string{
				"--no-monitor", "--db-" + db + "-sock=/var/run/ovn/ovn" + db + "_db.sock",
				"--ovn-" + db + "-log=-vconsole:warn -vfile:off " + pattern, "run_" + db + "_ovsdb",
			}),
			HaveField("Args", []string{"stop_" + db + "_ovsdb"})))
		g.Expect(result.ExitCode).To(BeZero())

		for answer, exitCode := range map[string]int{"echo state: active": 0, "echo state: backup": 1, "exit 1": 1} {
			c.Program("ovn-appctl", answer)
			result = c.Probe(c.Spec.ReadinessProbe)
			g.Expect(result.Lines()).To(ConsistOf("ovn-appctl -t /var/run/ovn/ovn" + db + "_db.ctl --timeout=3 ovsdb-server/sync-status"))
			g.Expect(result.ExitCode).To(Equal(exitCode), answer)
		}
	}
}

func TestDatabaseSetupWaitsForTheServer(t *testing.T) {
	const connect = "ovn-sbctl -t 5 --inactivity-probe=180000 set-connection punix:/var/run/ovn/ovnsb_db.sock"
	g, c := NewWithT(t), container(t, "default", node, "sbdb")
	c.Program("ovn-sbctl", "[[ -e /tmp/up ]] || ! touch /tmp/up")
	result := c.Hook(c.Spec.Lifecycle.PostStart)
	g.Expect(result.Lines()).To(Equal([]string{connect, "sleep 2", connect}))
	g.Expect(result.ExitCode).To(BeZero())

	c.Program("ovn-sbctl", "exit 1")
	g.Expect(c.Hook(c.Spec.Lifecycle.PostStart).ExitCode).To(Equal(1))
}

func TestNorthboundOptions(t *testing.T) {
	options := func(interval, rest string) string {
		return `ovn-nbctl -t 5 set nb_global . name="node-a" options:name="node-a" options:northd_probe_interval=` + interval +
			" options:northd-backoff-interval-ms=300 " + rest
	}
	const plain, overUDP = "ipsec=false options:ipsec_encapsulation=false", "ipsec=true options:ipsec_encapsulation=true"
	same := func(*render.Input) {}
	for _, row := range []struct {
		variant string
		change  change
		want    string
	}{
		{"frr", same, options("10000", plain)},
		{"frr", func(in *render.Input) { spec(in).GatewayConfig.RoutingViaHost = true }, options("10000", plain+" options:use_ct_inv_match=false")},
		{"hosted-ibmcloud", same, options("5000", plain)},
		{"ipsec", same, options("10000", "ipsec=true options:ipsec_encapsulation=false")},
		{"ipsec", func(in *render.Input) { rendertest.OnPlatform(in, configv1.IBMCloudPlatformType) }, options("10000", overUDP)},
		{"ipsec", func(in *render.Input) {
			spec(in).IPsecConfig.Full = &operv1.IPsecFullModeConfig{Encapsulation: operv1.EncapsulationAlways}
		}, options("10000", overUDP)},
	} {
		c := container(t, row.variant, node, "nbdb", row.change)
		c.Programs("ovn-nbctl")
		NewWithT(t).Expect(c.Hook(c.Spec.Lifecycle.PostStart).Lines()).To(Equal([]string{
			"ovn-nbctl -t 5 --inactivity-probe=60000 set-connection punix:/var/run/ovn/ovnnb_db.sock", row.want,
		}))
	}
}

func TestAuditLogIsRotated(t *testing.T) {
	const stem = "/var/log/ovn/acl-audit-log"
	g, c := NewWithT(t), container(t, "default", node, "ovn-acl-logging", func(in *render.Input) {
		spec(in).PolicyAuditConfig.MaxFileSize, spec(in).PolicyAuditConfig.MaxLogFiles = new(uint32(1)), new(int32(3))
	})
	g.Expect(c.Run().Output).To(ContainSubstring("ovn-controller has not written"))

	c.Program("sleep", standin.Terminate)
	c.Program("ovs-appctl", "touch "+stem+".log")
	c.Write("/run/ovn/ovn-controller.pid", "42\n")
	for _, part := range []string{"", ".2001-01-01T00-00-00", ".2002-01-01T00-00-00"} {
		c.Write(stem+part+".log", "")
	}
	g.Expect(os.Truncate(c.Path(stem+".log"), 1000000)).To(Succeed())
	g.Expect(c.Run().CallsOf("ovs-appctl")).To(BeEmpty())
	g.Expect(c.List("/var/log/ovn")).To(HaveLen(3))

	g.Expect(os.Truncate(c.Path(stem+".log"), 1000001)).To(Succeed())
	g.Expect(c.Run().Last("ovs-appctl").String()).To(Equal("ovs-appctl -t /var/run/ovn/ovn-controller.42.ctl vlog/reopen"))
	g.Expect(c.List("/var/log/ovn")).To(HaveExactElements("acl-audit-log.2002-01-01T00-00-00.log", HavePrefix("acl-audit-log.2"), "acl-audit-log.log"))
}

func expectNodeKubeconfig(t *testing.T, content, server string) {
	t.Helper()
	g := NewWithT(t)
	config, err := clientcmd.Load([]byte(content))
	g.Expect(err).NotTo(HaveOccurred())
	current := config.Contexts[config.CurrentContext]
	g.Expect(config.Clusters[current.Cluster].Server).To(Equal(server))
	g.Expect(config.AuthInfos[current.AuthInfo]).To(And(HaveField("ClientCertificate", nodeCert), HaveField("ClientKey", nodeCert)))
}

func TestNodeKubeconfig(t *testing.T) {
	pod := standin.NewPod(t, rendered(t, "ipv6"), node)
	pod.Container("kubecfg-setup").Run()
	expectNodeKubeconfig(t, pod.Node.Read("/var/lib/ovn-ic/etc/kubeconfig"), "https://[2001:db8::5]:6443")
}

func TestAzureNodesIgnoreEachOthersICMP(t *testing.T) {
	const handler, jump = "/var/run/ovn/drop-icmp-from.sh", " INPUT -p icmp --icmp-type fragmentation-needed -j CHECK_ICMP_SOURCE"
	g, c := NewWithT(t), container(t, "hosted-azure", node, "drop-icmp")
	c.Programs("ip", "oc")
	c.Program("iptables", "[[ $1 != -[XNDC] ]]")
	g.Expect(c.Run()).To(And(HaveField("ExitCode", 1), HaveField("Output", ContainSubstring(nodeCert))))

	c.Write(nodeCert, "")
	result := c.Run()
	g.Expect(result.Lines()).To(Equal([]string{
		"iptables -X CHECK_ICMP_SOURCE", "iptables -N CHECK_ICMP_SOURCE", "iptables -F CHECK_ICMP_SOURCE", "iptables -D" + jump, "iptables -I" + jump,
		"iptables -N ICMP_ACTION", "iptables -F ICMP_ACTION", "iptables -A ICMP_ACTION -j LOG", "iptables -A ICMP_ACTION -j DROP",
		"ip addr show", "ip route show", "iptables -nvL", "iptables -nvL -t nat",
		"oc observe pods -n openshift-ovn-kubernetes --listen-addr= -l app=ovnkube-node -a { .status.hostIP } -- " + handler,
	}))
	expectNodeKubeconfig(t, c.Read(result.Last("oc").Env["KUBECONFIG"]), "https://api.guest.example.test:443")

	g.Expect(c.Exec(handler, "namespace", "pending-pod", "").Calls).To(BeEmpty())
	g.Expect(c.Exec(handler, "namespace", "pod", "192.0.2.7").Last("iptables").String()).To(Equal("iptables -A CHECK_ICMP_SOURCE -p icmp -s 192.0.2.7 -j ICMP_ACTION"))
}

func TestDPUsRefusePodNetworks(t *testing.T) {
	g, c := NewWithT(t), container(t, "dpu", "error-cni-plugin", "error-cni-init")
	g.Expect(c.Run().ExitCode).To(BeZero())
	g.Expect(c.List("/etc/cni/net.d")).To(ConsistOf("08-error-cni.conf", "10-ovn-kubernetes.conf"))
	for command, want := range map[string]struct {
		exitCode int
		output   OmegaMatcher
	}{
		"ADD":     {1, MatchJSON(`{"cniVersion": "0.4.0", "code": 7, "msg": "Not Supported", "details": "A pod on a DPU needs hostNetwork: true"}`)},
		"DEL":     {0, BeEmpty()},
		"VERSION": {0, MatchJSON(`{"cniVersion": "0.4.0", "supportedVersions": ["0.3.0", "0.3.1", "0.4.0"]}`)},
		`"`:       {1, ContainSubstring(`"code": 4`)},
	} {
		c.Setenv("CNI_COMMAND", command)
		g.Expect(c.Exec("/cni-bin-dir/error-cni")).To(And(HaveField("ExitCode", want.exitCode), HaveField("Output", want.output)))
	}
}

func TestPrePullerIdlesInTheNewImage(t *testing.T) {
	upgrading := installed(t, "default")
	upgrading.in.Release = rendertest.Release("4.22.1")
	c := standin.NewPod(t, upgrading.pass(), names.OVNPrePuller).Container(names.OVNPrePuller)
	NewWithT(t).Expect(c.Spec.Image).To(Equal("example.test/ovn:4.22.1"))
	NewWithT(t).Expect(c.Run()).To(And(HaveField("ExitCode", 0), HaveField("Lines()", ConsistOf("sleep infinity"))))
}
