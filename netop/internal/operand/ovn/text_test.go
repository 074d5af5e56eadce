package ovn_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"gopkg.in/gcfg.v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

// awkward is free text made of what a shell, the kubelet, YAML or INI would act on.
func awkward(random *rand.Rand, pieces int) string {
	alphabet := []string{
		`"`, `'`, "\n", "\r\n", "\t", " ", `\`, "$(canary)", "`canary`", "; canary", "$(K8S_NODE)", "$K8S_NODE", "$$", "$",
		"\n---\n", "---", "*", "#", ";", "=", "[default]", "\nmtu=1", "é",
	}
	var text strings.Builder
	for range pieces {
		text.WriteString(alphabet[random.IntN(len(alphabet))])
	}
	return text.String()
}

func TestFreeTextReachesProgramsUnchanged(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 22))
	for range 8 {
		g, text := NewWithT(t), awkward(random, 12)
		out := rendered(t, "hosted", func(in *render.Input) {
			spec(in).PolicyAuditConfig.Destination, spec(in).PolicyAuditConfig.SyslogFacility = text, text
			spec(in).V4InternalSubnet = text
			in.Spec.ExportNetworkFlows = &operv1.ExportNetworkFlows{SFlow: &operv1.SFlowConfig{Collectors: []operv1.IPPort{operv1.IPPort(text)}}}
			in.Overrides = render.Overrides{AdvertisedUDNIsolationMode: text, Flows: &render.Flows{Target: text}}
			in.Cluster.Proxy.HTTPSProxy = text
		})
		run := func(c *standin.Container, program string) standin.Call {
			c.Programs("canary", program)
			result := c.Run()
			g.Expect(result.CallsOf("canary")).To(BeEmpty())
			return result.Last(program)
		}
		g.Expect(run(standin.NewPod(t, out, node).Container("ovn-controller"), "ovn-controller").Args).
			To(ContainElements("--syslog-method="+text, "-vFACILITY:"+text))
		g.Expect(run(managerContainer(t, out, true), "ovnkube").Args).To(ContainElement("--gateway-v4-join-subnet=" + text))
		call := run(nodeContainer(t, out, node), "ovnkube")
		g.Expect(call.Args).To(ContainElements("--advertised-udn-isolation-mode="+text, "--ipfix-targets="+text, "--sflow-targets="+text))
		g.Expect(call.Env).To(HaveKeyWithValue("HTTPS_PROXY", text))
	}
}

// parsedConfig is the part of ovnkube's configuration that the test spoils, or could.
type parsedConfig struct {
	Default    struct{ MTU int }
	Kubernetes struct {
		APIServer string
		Platform  string `gcfg:"platform-type"`
		Services  string `gcfg:"service-cidrs"`
	}
	HybridOverlay struct {
		Subnets string `gcfg:"cluster-subnets"`
	}
}

func TestFreeTextInTheConfigurationIsRefusedOrKept(t *testing.T) {
	fields := []struct {
		key string
		set func(in *render.Input, text string) (want string)
		get func(*parsedConfig) string
	}{
		{"apiserver", func(in *render.Input, text string) string {
			in.Cluster.APIServer.Host = text
			return in.Cluster.APIServer.URL()
		}, func(c *parsedConfig) string { return c.Kubernetes.APIServer }},
		{"platform-type", func(in *render.Input, text string) string {
			in.Cluster.Platform.Type = configv1.PlatformType(text)
			return text
		}, func(c *parsedConfig) string { return c.Kubernetes.Platform }},
		{"service-cidrs", func(in *render.Input, text string) string {
			in.Spec.ServiceNetwork[0] = text
			return text
		}, func(c *parsedConfig) string { return c.Kubernetes.Services }},
		{"[hybridoverlay] cluster-subnets", func(in *render.Input, text string) string {
			spec(in).HybridOverlayConfig = &operv1.HybridOverlayConfig{HybridClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: text}}}
			return text
		}, func(c *parsedConfig) string { return c.HybridOverlay.Subnets }},
	}
	g, random := NewWithT(t), rand.New(rand.NewPCG(4, 22))
	var refused, kept int
	for i := range 160 {
		field, in := fields[i%len(fields)], rendertest.Input()
		want := field.set(&in, awkward(random, 1+random.IntN(3)))
		out, err := render.Render(in, component)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring(fmt.Sprintf("%s cannot be %q", field.key, want))))
			refused++
			continue
		}
		var config parsedConfig
		file := rendertest.Find[corev1.ConfigMap](t, out, "ovnkube-config").Data["ovnkube.conf"]
		g.Expect(gcfg.FatalOnly(gcfg.ReadStringInto(&config, file))).To(Succeed())
		g.Expect(field.get(&config)).To(Equal(want))
		g.Expect(config.Default.MTU).To(Equal(1400))
		kept++
	}
	g.Expect(min(refused, kept)).To(BeNumerically(">", 20))
}
