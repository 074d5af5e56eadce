package operand_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const identityWebhooks = "network-node-identity.openshift.io"

// withGuestToken plays the token minter of a hosted pod.
func withGuestToken(c *standin.Container) *standin.Container {
	c.Write(build.GuestTokenFile, "token")
	return c
}

func TestTheAdmissionControllersCommandLine(t *testing.T) {
	const common = `-bind-address=0.0.0.0 -port=6443 -tls-private-key-file=/etc/webhook/tls.key -tls-cert-file=/etc/webhook/tls.crt -alsologtostderr=true`
	for variant, want := range map[string]struct{ flags, kubeconfig string }{
		"default": {"-metrics-listen-address=127.0.0.1:9091", ""},
		"hosted":  {"-metrics-listen-address=:9091 -encrypt-metrics=true", "/var/run/secrets/hosted_cluster/kubeconfig"},
	} {
		t.Run(variant, func(t *testing.T) {
			g := NewWithT(t)
			c := withGuestToken(standin.NewPod(t, rendered(t, variant), names.AdmissionController).Container(names.AdmissionController))
			c.Programs("/usr/bin/webhook")

			call := finishes(t, c).Last("webhook")
			var rest []string
			for _, arg := range call.Args {
				if list, ok := strings.CutPrefix(arg, "-ignore-namespaces="); ok {
					g.Expect(strings.Split(list, ",")).To(ContainElements("openshift-etcd", "openshift-console", "openshift-ingress-canary", "openshift-network-operator"))
				} else {
					rest = append(rest, arg)
				}
			}
			g.Expect(call.Args).To(HaveLen(len(rest) + 1))
			g.Expect(rest).To(ConsistOf(strings.Fields(common + " " + want.flags)))
			g.Expect(call.Env["KUBECONFIG"]).To(Equal(want.kubeconfig))
		})
	}
}

func TestANewSystemNamespaceRestartsTheAdmissionControllerOnlyWithAnUpgrade(t *testing.T) {
	for _, variant := range []string{"default", "hosted"} {
		g, before := NewWithT(t), rendertest.Pod(t, rendered(t, variant), names.AdmissionController)
		after := func(upgrade string) *corev1.PodTemplateSpec {
			return rendertest.Pod(t, rendered(t, variant, func(in *render.Input) {
				live := &appsv1.Deployment{}
				for _, object := range rendered(t, variant).Objects {
					if object.GetKind() == "Deployment" && object.GetName() == names.AdmissionController {
						live.Annotations = object.GetAnnotations()
					}
				}
				live.Annotations["release.openshift.io/version"] += upgrade
				in.Live.Deployments = map[string]*appsv1.Deployment{names.AdmissionController: live}
				in.Cluster.SystemNamespaces = slices.Insert(in.Cluster.SystemNamespaces, 0, "openshift-dns")
			}), names.AdmissionController)
		}
		g.Expect(after("")).To(Equal(before), variant)
		g.Expect(after("-older").String()).To(ContainSubstring("openshift-dns"), variant)
	}
}

func TestTheAdmissionControllersReplicas(t *testing.T) {
	for _, test := range []struct {
		variant string
		change  func(*render.Input)
		want    int
	}{
		{"default", func(*render.Input) {}, 2},
		{"single-node", func(*render.Input) {}, 1},
		{"external", func(*render.Input) {}, 2},
		{"external", func(in *render.Input) { in.Cluster.InfrastructureTopology = configv1.SingleReplicaTopologyMode }, 1},
		{"hosted", func(in *render.Input) { in.Hosted.ControlPlane.Availability = "" }, 2},
		{"hosted", func(in *render.Input) { in.Hosted.ControlPlane.Availability = render.SingleReplica }, 1},
	} {
		d := rendertest.Find[appsv1.Deployment](t, rendered(t, test.variant, test.change), names.AdmissionController)
		NewWithT(t).Expect(*d.Spec.Replicas).To(BeEquivalentTo(test.want), test.variant)
	}
}

func TestTheMultusWebhooksCA(t *testing.T) {
	g := NewWithT(t)
	client := func(variant string) admissionv1.WebhookClientConfig {
		return rendertest.Find[admissionv1.ValidatingWebhookConfiguration](t, rendered(t, variant), "multus.openshift.io").Webhooks[0].ClientConfig
	}
	g.Expect(client("default").CABundle).To(BeNil(), "the injector owns it")
	g.Expect(client("hosted").CABundle).To(BeEquivalentTo(rendertest.CA))

	in := rendertest.HostedInput()
	in.Hosted.CA = ""
	g.Expect(render.Render(rendertest.Prepared(in), operand.All()...)).Error().To(MatchError(And(ContainSubstring("clusters-guest/root-ca"), ContainSubstring("ca.crt"))))
}

func TestNodeIdentityCommandLines(t *testing.T) {
	const (
		webhook = ` --disable-approver --webhook-cert-dir=/etc/webhook-cert --webhook-port=9743 --enable-hybrid-overlay --enable-interconnect --loglevel=2
			--extra-allowed-user=system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane
			--pod-admission-conditions=/var/run/ovnkube-identity-config/additional-pod-admission-cond.json`
		approver   = ` --disable-webhook --csr-acceptance-conditions=/var/run/ovnkube-identity-config/additional-cert-acceptance-cond.json`
		kubeconfig = `--kubeconfig=/var/run/secrets/hosted_cluster/kubeconfig`
	)
	for _, test := range []struct{ variant, container, want string }{
		{"default", "webhook", "--k8s-apiserver=https://api-int.example.test:6443 --webhook-host=127.0.0.1 --wait-for-kubernetes-api=200s" + webhook},
		{"ipv6", "webhook", "--k8s-apiserver=https://[2001:db8::5]:6443 --webhook-host=::1 --wait-for-kubernetes-api=200s" + webhook},
		{"hosted", "webhook", kubeconfig + " --webhook-host=" + webhook},
		{"default", "approver", "--k8s-apiserver=https://api-int.example.test:6443 --loglevel=4" + approver},
		{"hosted", "approver", kubeconfig + " --lease-namespace=openshift-network-node-identity --loglevel=5" + approver},
	} {
		t.Run(test.variant+"/"+test.container, func(t *testing.T) {
			g := NewWithT(t)
			c := withGuestToken(standin.NewPod(t, rendered(t, test.variant), names.NodeIdentity).Container(test.container))
			c.Program("ovnkube-identity", `[[ $1 != --help ]] || echo "  --enable-interconnect"`)

			args := finishes(t, c).Last("ovnkube-identity").Args
			g.Expect(args).To(ConsistOf(strings.Fields(test.want)))
			for _, arg := range args {
				if _, file, ok := strings.Cut(arg, "-conditions="); ok {
					g.Expect(c.Read(file)).To(ContainSubstring("system:multus"))
				}
			}
		})
	}
}

func TestNodeIdentityFollowsItsImageAndOverrides(t *testing.T) {
	c := standin.NewPod(t, rendered(t, "default"), names.NodeIdentity).Container("webhook")
	c.Programs("ovnkube-identity") // its help mentions no interconnect
	c.Write("/env/_master", "LOGLEVEL=7\nGOGC=50\n")

	call := finishes(t, c).Last("ovnkube-identity")
	NewWithT(t).Expect(call.Args).To(And(ContainElement("--loglevel=7"), Not(ContainElement("--enable-interconnect"))))
	NewWithT(t).Expect(call.Env).To(HaveKeyWithValue("GOGC", "50"))
}

func TestNodeIdentityWebhookURLs(t *testing.T) {
	for variant, want := range map[string]string{
		"default":            "https://127.0.0.1:9743/node https://127.0.0.1:9743/pod",
		"ipv6":               "https://[::1]:9743/node https://[::1]:9743/pod",
		"hosted-third-party": "https://network-node-identity.clusters-guest.svc:9743/pod",
	} {
		var urls []string
		for _, webhook := range rendertest.Find[admissionv1.ValidatingWebhookConfiguration](t, rendered(t, variant), identityWebhooks).Webhooks {
			urls = append(urls, *webhook.ClientConfig.URL)
		}
		NewWithT(t).Expect(urls).To(Equal(strings.Fields(want)))
	}
}

func TestTheNodeIdentityWebhookWaitsForItsServer(t *testing.T) {
	serving := func(in *render.Input) {
		in.Live.DaemonSets = map[string]*appsv1.DaemonSet{names.NodeIdentity: {Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 3, UpdatedNumberScheduled: 3, NumberAvailable: 3}}}
		in.Live.Deployments = map[string]*appsv1.Deployment{names.NodeIdentity: {Status: appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 3, AvailableReplicas: 3}}}
	}
	for name, test := range map[string]struct {
		variant string
		change  func(*render.Input)
		waits   bool
	}{
		"serving":            {"default", func(*render.Input) {}, false},
		"no server":          {"default", func(in *render.Input) { in.Live.DaemonSets[names.NodeIdentity] = nil }, true},
		"no CA":              {"default", func(in *render.Input) { in.Cluster.NodeIdentityCA = "" }, true},
		"during bootstrap":   {"default", func(in *render.Input) { in.Cluster.Bootstrapping = true }, true},
		"status out of date": {"default", func(in *render.Input) { in.Live.DaemonSets[names.NodeIdentity].Generation++ }, true},
		"hung rollout": {"default", func(in *render.Input) {
			in.Live.DaemonSets[names.NodeIdentity].Annotations = map[string]string{marks.RolloutHungAnnotation: ""}
			in.Live.DaemonSets[names.NodeIdentity].Status.UpdatedNumberScheduled--
		}, true},
		"hosted, which has no bootstrap": {"hosted", func(in *render.Input) { in.Cluster.Bootstrapping = true }, false},
		"hosted, no server":              {"hosted", func(in *render.Input) { in.Live.Deployments[names.NodeIdentity] = nil }, true},
		"hosted, rolling":                {"hosted", func(in *render.Input) { in.Live.Deployments[names.NodeIdentity].Status.AvailableReplicas-- }, true},
		"hosted, no CA":                  {"hosted", func(in *render.Input) { in.Hosted.CA, in.Spec.DisableMultiNetwork = "", new(true) }, true},
	} {
		out := rendered(t, test.variant, serving, test.change)
		_, waits := rendertest.Object(out, "ValidatingWebhookConfiguration", identityWebhooks).GetAnnotations()[marks.CreateWaitAnnotation]
		NewWithT(t).Expect(waits).To(Equal(test.waits), name)
		NewWithT(t).Expect(out.Steps).To(BeEmpty(), name)
	}
}

func TestADamagedCANeverReachesTheNodeIdentityWebhook(t *testing.T) {
	for variant, source := range map[string]string{
		"default": "openshift-network-node-identity/network-node-identity-ca",
		"hosted":  rendertest.HostedNamespace + "/root-ca",
	} {
		in := rendertest.Named(t, variant)
		in.Cluster.NodeIdentityCA = strings.Replace(rendertest.CA, "MII", "AAA", 1)
		if in.Hosted != nil {
			in.Hosted.CA = in.Cluster.NodeIdentityCA
		}
		NewWithT(t).Expect(render.Render(rendertest.Prepared(in), operand.All()...)).Error().To(MatchError(ContainSubstring(source + " holds no PEM certificate")))
	}
}
