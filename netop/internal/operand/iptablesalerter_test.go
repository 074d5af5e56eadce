package operand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
)

// alerterOnNode has five sandboxes. /tmp/NETNS.PROGRAM holds what iptables-save or ip6tables-save prints in a network namespace.
func alerterOnNode(t *testing.T) *standin.Container {
	c := standin.NewPod(t, renderVariant(t, "default"), "iptables-alerter").Container("iptables-alerter")
	c.Program("lsns", `printf '%s\n' 1 20 30`)
	c.Program("sleep", standin.Terminate)
	c.Program("chroot", `case "$2 $3" in
		"/bin/nsenter -n") cat "/tmp/$5.$6" ;;
		"/sbin/ip netns") cat "/tmp/$5.$6" ;;
		"/bin/crictl pods") printf '%s\n' gone host known legacy clean ;;
		"/bin/crictl inspectp") case ${*: -1} in
			gone) exit 1 ;;
			host) echo "ns host uid-host NODE /var/run/netns/1" ;;
			known) echo "ns known uid-known POD /var/run/netns/20" ;;
			legacy) echo "123 true uid-legacy POD /var/run/netns/20" ;;
			clean) echo "ns clean uid-clean POD /var/run/netns/30" ;;
		esac ;;
	esac`)
	c.Program("kubectl", `case $* in create*) cat >>/tmp/events ;; *uid-known*) echo event/earlier ;; esac`)
	c.Write("/tmp/1.iptables-save", "-A INPUT -j ACCEPT\n")
	c.Write("/tmp/30.iptables-save", "*filter\n:INPUT ACCEPT [0:0]\nCOMMIT\n")
	return c
}

func TestAlerterLeavesCRIOAloneWhileNoPodHasRules(t *testing.T) {
	g := NewWithT(t)
	result := alerterOnNode(t).Run()
	g.Expect(result.Lines()).To(ContainElements("chroot /host /bin/nsenter -n -t 30 ip6tables-save", "sleep 3600"))
	g.Expect(result.Lines()).NotTo(ContainElement(Or(ContainSubstring("crictl"), ContainSubstring("kubectl"))))
}

func TestAlerterPostsOneEventForAPodWithRules(t *testing.T) {
	g := NewWithT(t)
	c := alerterOnNode(t)
	const rule = `-A OUTPUT -m comment --comment "$(id) 'a': #`
	c.Write("/tmp/20.ip6tables-save", "*nat\n"+rule+"\r---\xff"+strings.Repeat("x", 2000)+"\n-A second\n")

	result := c.Run()
	g.Expect(result.Lines()).To(ContainElement("kubectl get events -n 123 -l pod-uid=uid-legacy -o name"))
	g.Expect(result.Last("chroot").Env).To(HaveKeyWithValue("CONTAINER_RUNTIME_ENDPOINT", "unix:///run/crio/crio.sock"))
	var event eventsv1.Event
	g.Expect(yaml.UnmarshalStrict([]byte(c.Read("/tmp/events")), &event)).To(Succeed()) // a second event would repeat keys
	g.Expect(event.Namespace).To(Equal("123"))
	g.Expect(event.Labels).To(Equal(map[string]string{"pod-uid": "uid-legacy"}))
	g.Expect(event.Regarding.Name).To(Equal("true"))
	g.Expect(event.Reason).To(Equal("IPTablesUsageObserved"))
	g.Expect(event.ReportingInstance).To(Equal(standin.PodName))
	g.Expect(event.EventTime.IsZero()).To(BeFalse())
	g.Expect(event.Note).To(ContainSubstring(rule + "---xxx"))
	g.Expect(len(event.Note)).To(BeNumerically("<=", 1024))
}

func TestAlerterOutlastsAnUnreachableAPIServer(t *testing.T) {
	g := NewWithT(t)
	c := alerterOnNode(t)
	c.Write("/tmp/20.iptables-save", "-A OUTPUT -j DROP\n")
	c.Program("kubectl", "exit 1")

	result := c.Run()
	g.Expect(result.Output).To(ContainSubstring("could not report sandbox legacy"))
	g.Expect(result.Lines()).To(And(ContainElement("sleep 3600"), Not(ContainElement(HavePrefix("kubectl create")))))
}

func TestAlerterCanBeTurnedOff(t *testing.T) {
	NewWithT(t).Expect(rendertest.Object(renderVariant(t, "overrides"), "DaemonSet", "iptables-alerter")).To(BeNil())
}
