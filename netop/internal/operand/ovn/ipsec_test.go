package ovn_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	certificatesv1 "k8s.io/api/certificates/v1"

	"example.com/netop/internal/testing/standin"
)

const (
	onHost, inContainer = "ovn-ipsec-host", "ovn-ipsec-containerized"

	keys         = "/etc/openvswitch/keys/"
	monitorPID   = "/var/run/openvswitch/ovs-monitor-ipsec.pid"
	checkConfig  = "addconn --config /etc/ipsec.conf --checkconfig"
	caBundle     = "/signer-ca/ca-bundle.crt"
	firstCA      = "-----BEGIN CERTIFICATE-----\nfirst\n-----END CERTIFICATE-----\n"
	secondCA     = "-----BEGIN CERTIFICATE-----\nsecond\n-----END CERTIFICATE-----\n"
	listCAs      = "certutil -L -d sql:/var/lib/ipsec/nss"
	addCA        = "certutil -A -d sql:/var/lib/ipsec/nss -n netop_ca_1 -t CT,, -a"
	restartPluto = "chroot /proc/1/root ipsec restart"
	monitor      = "platform-python /usr/share/openvswitch/scripts/ovs-monitor-ipsec --pidfile=" + monitorPID +
		" --ike-daemon=libreswan --no-restart-ike-daemon %s--ipsec-d /var/lib/ipsec/nss --log-file --monitor unix:/var/run/openvswitch/db.sock"
)

func TestIPsecKeysAreRequestedOnce(t *testing.T) {
	const register = "ovs-vsctl --retry -t 60 set Open_vSwitch . other_config:certificate=" + keys + "ipsec-cert.pem " +
		"other_config:private_key=" + keys + "ipsec-privkey.pem other_config:ca_cert=" + keys + "ipsec-cacert.pem"
	const check = "openssl x509 -noout -dates -checkend 15770000 -in " + keys + "ipsec-cert.pem"
	const subject = "-addext subjectAltName = DNS:chassis-1 -subj /C=US/O=ovnkubernetes/OU=kind/CN=chassis-1 -key " + keys + "ipsec-privkey.pem -out " + keys + "ipsec-req.pem"
	const fetch = "kubectl get csr -lk8s.ovn.org/ipsec-csr=host-a --sort-by=.metadata.creationTimestamp -o jsonpath={.items[-1:].status.certificate}"

	g, c := NewWithT(t), container(t, "hosted-ipsec", inContainer, "ovn-keys")
	c.Write(nodeCert, "")
	c.Write("/tmp/dates", "notBefore=Jan  1 00:00:00 2020 GMT\nnotAfter=Jan  1 00:00:00 2999 GMT\n")
	c.Write(caBundle, firstCA+secondCA)
	c.Program("hostname", "echo host-a")
	c.Program("ovs-vsctl", `echo '"chassis-1"'`)
	c.Program("kubectl", `if [[ $1 == create ]]; then cat >/tmp/csr; elif [[ -e /tmp/signed ]]; then printf signed | base64; else touch /tmp/signed; fi`)
	c.Program("openssl", `case $* in
		*-checkend*) test -e "${!#}" && cat /tmp/dates ;;
		*v3_req*) exit 1 ;;
		req*) printf request >"${!#}" ;;
		'x509 -outform'*) cat >"${!#}" ;;
	esac`)

	result := c.Run()
	g.Expect(result.Lines()).To(Equal([]string{
		"hostname", check,
		"ovs-vsctl --retry -t 60 get Open_vSwitch . external-ids:system-id",
		"openssl genrsa -out " + keys + "ipsec-privkey.pem 2048",
		"openssl req -new -text -extensions v3_req " + subject,
		"openssl req -new -text " + subject,
		"kubectl create -f -", fetch, "sleep 1", fetch,
		"openssl x509 -outform pem -text -out " + keys + "ipsec-cert.pem",
		register,
	}))
	g.Expect(c.Read(keys + "ipsec-cert.pem")).To(Equal("signed"))
	expectNodeKubeconfig(t, c.Read(result.Last("kubectl").Env["KUBECONFIG"]), "https://api.guest.example.test:443")
	var csr certificatesv1.CertificateSigningRequest
	g.Expect(json.Unmarshal([]byte(c.Read("/tmp/csr")), &csr)).To(Succeed())
	g.Expect(csr.Labels).To(HaveKeyWithValue("k8s.ovn.org/ipsec-csr", "host-a"))
	g.Expect(csr.Spec).To(Equal(certificatesv1.CertificateSigningRequestSpec{
		Request: []byte("request"), SignerName: "network.openshift.io/signer", Usages: []certificatesv1.KeyUsage{certificatesv1.UsageIPsecTunnel},
	}))

	g.Expect(c.Read(keys + "ipsec-cacert.pem")).To(Equal(firstCA + secondCA))

	c.Write(caBundle, secondCA)
	g.Expect(c.Run().Lines()).To(Equal([]string{"hostname", check, register}))
	g.Expect(c.Read(keys+"ipsec-cacert.pem")).To(Equal(secondCA), "the CAs follow the bundle while the certificate stays")

	c.Write("/tmp/dates", "notBefore=Jan  1 00:00:00 2994 GMT\nnotAfter=Jan  1 00:00:00 2999 GMT\n")
	g.Expect(c.Run().Lines()).To(ContainElement("kubectl create -f -"), "a certificate that is not valid yet")
}

func monitorContainer(t *testing.T, variant, workload string) *standin.Container {
	c := container(t, variant, workload, "ovn-ipsec")
	c.Write("/etc/cni/net.d/10-ovn-kubernetes.conf", "{}")
	c.Write(caBundle, firstCA)
	c.Programs("certutil", "ip", "pgrep", "chroot", "/usr/sbin/ipsec", "/usr/libexec/ipsec/addconn", "/usr/libexec/ipsec/pluto", "/usr/libexec/platform-python")
	return c
}

func TestIPsecInAContainer(t *testing.T) {
	g, c := NewWithT(t), monitorContainer(t, "hosted-ipsec", inContainer)
	c.Programs("/usr/libexec/ipsec/_stackmanager")
	c.Program("/usr/libexec/platform-python", standin.Terminate)
	g.Expect(c.Run().Lines()).To(Equal([]string{
		"ip xfrm state flush", "ip xfrm policy flush", checkConfig, "_stackmanager start", "ipsec --checknss", listCAs, addCA,
		"pluto --leak-detective --config /etc/ipsec.conf --logfile /var/log/openvswitch/libreswan.log",
		strings.Replace(monitor, "%s", "", 1),
		"ipsec --stopnflog",
	}))

	g.Expect(c.Probe(c.Spec.LivenessProbe).ExitCode).To(Equal(10))
	c.Program("/usr/sbin/ipsec", "echo one tunnel")
	g.Expect(c.Probe(c.Spec.LivenessProbe)).To(And(HaveField("ExitCode", 0), HaveField("Lines()", ConsistOf("ipsec whack --trafficstatus"))))
}

func TestIPsecOnTheHost(t *testing.T) {
	const policy = "include /etc/crypto-policies/back-ends/libreswan.config\n"
	g, c := NewWithT(t), monitorContainer(t, "ipsec-rolled-out", onHost)
	c.Write("/etc/ipsec.conf", "config setup\n"+policy)
	c.Write("/run/pluto/pluto.ctl", "")
	start := strings.Replace(monitor, "%s", "--ipsec-conf /etc/ipsec.d/openshift.conf ", 1)
	g.Expect(c.Run().Lines()).To(Equal([]string{"pgrep pluto", restartPluto, checkConfig, "ipsec --checknss", listCAs, addCA, start}))
	g.Expect(c.Run().Lines()).To(Equal([]string{"pgrep pluto", checkConfig, "ipsec --checknss", listCAs, addCA, start}))
	g.Expect(c.Read("/etc/ipsec.conf")).To(Equal("config setup\n# " + policy))

	c.Program("pgrep", "exit 1")
	g.Expect(c.Run().ExitCode).To(Equal(2))

	c.Mkdir("/var/run/openvswitch")
	withMonitor := append([]string{"bash", "-c", "tail -f /dev/null & echo $! >" + monitorPID + `; "$@"; wait $!`, "-"}, c.Spec.Lifecycle.PreStop.Exec.Command...)
	g.Expect(c.Exec(withMonitor...).ExitCode).To(Equal(143), "the hook ends the monitor")
}

func TestOnlyOneIPsecPodActsOnANode(t *testing.T) {
	const ask = "chroot /proc/1/root systemctl is-active --quiet ipsec.service"
	for dormant, systemd := range map[string]string{onHost: "exit 3", inContainer: "exit 0"} {
		g := NewWithT(t)
		setup, c := container(t, "ipsec", dormant, "ovn-keys"), monitorContainer(t, "ipsec", dormant)
		setup.Program("chroot", systemd)
		c.Program("chroot", systemd)
		for _, result := range []standin.Result{setup.Run(), c.Probe(c.Spec.LivenessProbe)} {
			g.Expect(result).To(And(HaveField("ExitCode", 0), HaveField("Lines()", ConsistOf(ask))))
		}
		g.Expect(c.Run().Lines()).To(Equal([]string{ask, "sleep infinity"}))

		active := monitorContainer(t, "ipsec", map[string]string{onHost: inContainer, inContainer: onHost}[dormant])
		active.Program("chroot", systemd)
		active.Write("/etc/ipsec.conf", "# include /etc/crypto-policies/back-ends/libreswan.config\n")
		g.Expect(active.Run().CallsOf("platform-python")).To(HaveLen(1))
	}
}

func TestIPsecIsFlushedOnlyOnceItIsOff(t *testing.T) {
	for answer, flushed := range map[string]bool{
		`echo '{"mode":"Disabled"}'`: true,
		`echo '{"mode":"External"}'`: true,
		`true`:                       true,
		`echo '{"full":{"encapsulation":"Always"},"mode":"Full"}'`: false,
		`echo '{}'`: false,
		`exit 1`:    false,
	} {
		g, c := NewWithT(t), container(t, "ipsec-rolled-out", onHost, "ovn-ipsec-cleanup")
		c.Write(nodeCert, "")
		c.Write(monitorPID, "30000\n")
		c.Write("/etc/ipsec.d/openshift.conf", "")
		c.Programs("ip", "chroot")
		c.Program("kubectl", answer)
		c.Program("sleep", standin.Terminate)

		result := c.Run()
		g.Expect(result.ExitCode).To(BeZero())
		g.Expect(result.CallsOf("kubectl")).To(HaveLen(2), "when the monitor ends, and when the pod does")
		g.Expect(c.Exists("/etc/ipsec.d/openshift.conf")).To(Equal(!flushed), answer)
		if flushed {
			g.Expect(result.Lines()).To(ContainElements("ip xfrm state flush", "ip xfrm policy flush", restartPluto))
		} else {
			g.Expect(result.CallsOf("ip")).To(BeEmpty(), answer)
		}
	}
}

func TestIPsecTrustsEveryCAThroughARotation(t *testing.T) {
	for variant, workload := range map[string]string{"hosted-ipsec": inContainer, "ipsec-rolled-out": onHost} {
		g, c := NewWithT(t), monitorContainer(t, variant, workload)
		c.Write("/etc/ipsec.conf", "# include /etc/crypto-policies/back-ends/libreswan.config\n")
		c.Program("/usr/sbin/ipsec", "echo one tunnel")
		// As the real one does, it takes only the first certificate of its input.
		c.Program("certutil", `case $1 in -L) ls /tmp/nss ;; -D) rm "/tmp/nss/$5" ;; -A) sed -n '/BEGIN/{n;p;q}' >"/tmp/nss/$5" ;; esac`)
		c.Write("/tmp/nss/ovs_cert_cacert", "retired\n")
		c.Write("/tmp/nss/administrators", "theirs\n")
		trusted := func() (all []string) {
			for _, name := range c.List("/tmp/nss") {
				all = append(all, strings.TrimSpace(c.Read("/tmp/nss/"+name)))
			}
			return all
		}
		c.Run()
		g.Expect(trusted()).To(ConsistOf("theirs", "first"))
		g.Expect(c.Probe(c.Spec.LivenessProbe).CallsOf("certutil")).To(BeEmpty())

		for _, step := range []struct{ bundle, trusted string }{{firstCA + secondCA, "first second"}, {"", "first second"}, {secondCA, "second"}} {
			c.Write(caBundle, step.bundle)
			g.Expect(c.Probe(c.Spec.LivenessProbe).ExitCode).To(BeZero())
			g.Expect(trusted()).To(ConsistOf(strings.Fields("theirs " + step.trusted)))
		}
	}
}
