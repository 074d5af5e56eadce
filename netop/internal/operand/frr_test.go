package operand_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
)

func TestFRRIsOffByDefault(t *testing.T) {
	NewWithT(t).Expect(rendertest.Object(renderVariant(t, "default"), "Namespace", "openshift-frr-k8s")).To(BeNil())
}

func TestFRRContainersRunWhatTheInitContainersCopied(t *testing.T) {
	g := NewWithT(t)
	pod := standin.NewPod(t, renderVariant(t, "frr"), "frr-k8s")
	for _, name := range []string{"cp-frr-files", "cp-reloader", "cp-metrics", "cp-frr-status"} {
		c := pod.Container(name)
		c.Programs("/frr-reloader.sh", "/frr-metrics", "/frr-status")
		g.Expect(c.Run()).To(HaveField("ExitCode", 0), name)
	}
	for name, want := range map[string]string{
		"controller":  "frr-k8s --node-name=node-a --namespace=openshift-frr-k8s --metrics-bind-address=127.0.0.1:7572 $(LOG_LEVEL)",
		"frr":         "tini -- /usr/lib/frr/docker-start",
		"reloader":    "frr-reloader.sh",
		"frr-metrics": "frr-metrics --metrics-port=7573 --metrics-bind-address=127.0.0.1",
		"frr-status":  "frr-status --node-name=node-a --namespace=openshift-frr-k8s --pod-name=pod-a --poll-interval=2m",
	} {
		c := pod.Container(name)
		c.Programs("/frr-k8s", "/sbin/tini")
		g.Expect(c.Run().Lines()).To(HaveExactElements(want))
	}

	router := pod.Container("frr")
	g.Expect(router.List("/etc/frr")).To(ConsistOf("daemons", "frr.conf", "vtysh.conf"))
	settings := router.Exec("bash", "-ec", `. /etc/frr/daemons; echo "$bgpd $bfdd $bgpd_options"`) // as FRR reads it
	g.Expect(settings.Output).To(Equal("yes yes -A 127.0.0.1 -p 0 --limit-fds 100000\n"))
}
