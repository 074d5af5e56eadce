package operand_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/config"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

// awkwardTexts are the same in every run: each fragment that some parser gives a meaning, then mixtures.
func awkwardTexts(mixtures int) []string {
	fragments := []string{
		`"`, `'`, "\n", "\r\n", "\n---\n", "---", "$(K8S_NODE)", "$(marker)", "`marker`", "$$", "$", "${HOME}", `\`, ": ", " #", ",", ";", "*", "}", "é", "a",
	}
	texts := fragments
	random := rand.New(rand.NewPCG(1, 2))
	for range mixtures {
		var text strings.Builder
		for range 2 + random.IntN(8) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		texts = append(texts, text.String())
	}
	return texts
}

func TestTextInTheSpecIsRefusedByNameOrArrivesUnchanged(t *testing.T) {
	type arrived struct {
		Name, Master string
		IPAM         struct{ DNS operv1.StaticIPAMDNS }
		IPVS         struct{ Scheduler string }
		DetectLocal  struct{ BridgeInterface string }
	}
	attachment := func(out render.Output) (got arrived) {
		NewWithT(t).Expect(json.Unmarshal([]byte(attachmentConfig(t, out, "default/net")), &got)).To(Succeed())
		return got
	}
	proxy := func(out render.Output) (got arrived) {
		file := rendertest.Find[corev1.ConfigMap](t, out, "proxy-config").Data["kube-proxy-config.yaml"]
		NewWithT(t).Expect(yaml.Unmarshal([]byte(file), &got)).To(Succeed())
		return got
	}
	network := func(define func(text string) operv1.AdditionalNetworkDefinition) func(*operv1.NetworkSpec, string) {
		return func(spec *operv1.NetworkSpec, text string) {
			spec.AdditionalNetworks = append(spec.AdditionalNetworks, define(text))
		}
	}
	argument := func(name string) func(*operv1.NetworkSpec, string) {
		return func(spec *operv1.NetworkSpec, text string) {
			spec.KubeProxyConfig.ProxyArguments = map[string]operv1.ProxyArgumentList{name: {text}}
		}
	}
	for field, test := range map[string]struct {
		set func(spec *operv1.NetworkSpec, text string)
		get func(render.Output) string
	}{
		"[0].name": {
			network(func(text string) operv1.AdditionalNetworkDefinition {
				return operv1.AdditionalNetworkDefinition{Type: operv1.NetworkTypeSimpleMacvlan, Name: text}
			}),
			func(out render.Output) string {
				for _, object := range out.Objects {
					if object.GetKind() == "NetworkAttachmentDefinition" {
						return object.GetName()
					}
				}
				return ""
			},
		},
		"rawCNIConfig": {
			network(func(text string) operv1.AdditionalNetworkDefinition {
				return rawNetwork(build.JSON(map[string]string{"name": text}))
			}),
			func(out render.Output) string { return attachment(out).Name },
		},
		"master": {
			network(func(text string) operv1.AdditionalNetworkDefinition {
				return macvlanNetwork(&operv1.SimpleMacvlanConfig{Master: text})
			}),
			func(out render.Output) string { return attachment(out).Master },
		},
		"domain": {
			network(func(text string) operv1.AdditionalNetworkDefinition {
				return macvlanNetwork(&operv1.SimpleMacvlanConfig{IPAMConfig: &operv1.IPAMConfig{
					Type: operv1.IPAMTypeStatic, StaticIPAMConfig: &operv1.StaticIPAMConfig{DNS: &operv1.StaticIPAMDNS{Domain: text}},
				}})
			}),
			func(out render.Output) string { return attachment(out).IPAM.DNS.Domain },
		},
		"ipvs-scheduler":       {argument("ipvs-scheduler"), func(out render.Output) string { return proxy(out).IPVS.Scheduler }},
		"pod-bridge-interface": {argument("pod-bridge-interface"), func(out render.Output) string { return proxy(out).DetectLocal.BridgeInterface }},
	} {
		g := NewWithT(t)
		accepted := 0
		for _, text := range awkwardTexts(20) {
			in := rendertest.Named(t, "third-party")
			test.set(&in.Spec, text)
			if refusal, ok := errors.AsType[*config.Error](config.Validate(&in.Spec, config.Environment{})); ok {
				g.Expect(refusal.Problems).To(HaveEach(HaveField("Field", ContainSubstring(field))), "%q", text)
				continue
			}
			accepted++
			g.Expect(test.get(rendertest.Render(t, in, operand.All()...))).To(Equal(text), field)
		}
		g.Expect(accepted).NotTo(BeZero(), field)
	}
}

func TestTextFromTheClusterReachesProgramsUnchanged(t *testing.T) {
	texts := awkwardTexts(10)
	// Starting a container is slow, so each run gets a mixture, and one gets every fragment.
	for i, text := range append(texts[len(texts)-5:], strings.Join(texts, "")) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			g := NewWithT(t)
			out := rendered(t, "hosted-third-party", func(in *render.Input) { // OVN-Kubernetes would refuse the host
				in.Cluster.Proxy = configv1.ProxyStatus{HTTPProxy: "http://" + text, HTTPSProxy: "https://" + text, NoProxy: text}
				in.Cluster.APIServer.Host = text
				in.Hosted.Settings.TokenAudience = text
			})
			run := func(c *standin.Container, program string) standin.Result {
				c.Programs(program, "marker")
				result := finishes(t, c)
				g.Expect(result.CallsOf("marker")).To(BeEmpty())
				return result
			}

			daemon := standin.NewPod(t, out, "multus").Container("kube-multus")
			daemon.Write(ovnReady, "{}")
			multus := run(daemon, "/usr/src/multus-cni/bin/multus-daemon")
			g.Expect(multus.Last("multus-daemon").Env).To(And(
				HaveKeyWithValue("HTTP_PROXY", "http://"+text), HaveKeyWithValue("HTTPS_PROXY", "https://"+text),
				HaveKeyWithValue("NO_PROXY", text), HaveKeyWithValue("KUBERNETES_SERVICE_HOST", text)))

			minter := run(standin.NewPod(t, out, names.NodeIdentity).Container("token-minter"), "control-plane-operator")
			g.Expect(minter.Last("control-plane-operator").Args).To(ContainElement("--token-audience=" + text))

			plugins := standin.NewPod(t, out, pluginsDaemonSet)
			run(withCredentials(plugins.Container("whereabouts-cni")), "marker")
			var kubeconfig struct {
				Clusters []struct{ Cluster struct{ Server string } }
			}
			g.Expect(yaml.Unmarshal([]byte(plugins.Node.Read(whereaboutsDir+"/whereabouts.kubeconfig")), &kubeconfig)).To(Succeed())
			g.Expect(kubeconfig.Clusters).To(ConsistOf(HaveField("Cluster.Server", render.Endpoint{Host: text, Port: "443"}.URL())))
		})
	}
}
