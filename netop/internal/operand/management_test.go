package operand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const restartDate = "hypershift.openshift.io/restart-date"

func managementDeployments() []string {
	return []string{names.OVNControlPlane, names.NodeIdentity, names.AdmissionController, "cloud-network-config-controller"}
}

func TestControlPlaneSettingsReachEveryManagementPod(t *testing.T) {
	out := rendered(t, "hosted-settings", func(in *render.Input) { in.Hosted.ControlPlane.Labels["app"] = "the tenant's" })
	for _, name := range managementDeployments() {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			pod := rendertest.Pod(t, out, rendertest.HostedNamespace+"/"+name)
			g.Expect(pod.Labels).To(And(HaveKeyWithValue("example.test/tenant", "guest"), HaveKeyWithValue("app", name)))
			g.Expect(pod.Annotations).To(HaveKeyWithValue(restartDate, "2026-01-02T03:04:05Z"))
			g.Expect(pod.Spec.NodeSelector).To(Equal(map[string]string{"example.test/pool": "control"}))
			g.Expect(pod.Spec.PriorityClassName).To(Equal("tenant-critical"))
			g.Expect(pod.Spec.Tolerations).To(HaveExactElements(
				HaveField("TolerationSeconds", new(int64(30))), HaveField("Value", "true"), HaveField("Value", rendertest.HostedNamespace)))
			g.Expect(pod.Spec.SecurityContext.RunAsUser).To(Equal(new(int64(1001))))
			g.Expect(pod.Spec.AutomountServiceAccountToken).To(Equal(new(false)))
			g.Expect(pod.Spec.Affinity.PodAntiAffinity).To(BeNil(), "it would block the update of a single replica")
		})
	}
	NewWithT(t).Expect(rendertest.Pod(t, out, "multus").Annotations).NotTo(HaveKey(restartDate))
	NewWithT(t).Expect(rendertest.Object(out, "ServiceMonitor", "monitor-multus-admission-controller").GetAPIVersion()).To(Equal("monitoring.rhobs/v1"))
}

func TestSeveralReplicasSpreadOverZones(t *testing.T) {
	g := NewWithT(t)
	out := rendered(t, "hosted")
	for name, replicas := range map[string]int32{names.OVNControlPlane: 2, names.NodeIdentity: 3, names.AdmissionController: 2} {
		spec := rendertest.Find[appsv1.Deployment](t, out, name).Spec
		g.Expect(*spec.Replicas).To(Equal(replicas))
		g.Expect(spec.Strategy.RollingUpdate.MaxSurge.IntValue()).To(BeZero())
		g.Expect(spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution).To(ConsistOf(And(
			HaveField("TopologyKey", corev1.LabelTopologyZone), HaveField("LabelSelector.MatchLabels", build.App(name)))))
	}
}

func TestExactlyTheControlPlanesObjectsGoToTheManagementCluster(t *testing.T) {
	for _, object := range rendered(t, "hosted-options").Objects {
		managed := object.GetAnnotations()[marks.ClusterNameAnnotation] == marks.ManagementCluster
		NewWithT(t).Expect(managed).To(Equal(object.GetNamespace() == rendertest.HostedNamespace), "%s %s", object.GetKind(), object.GetName())
	}
}

func TestManagementServicesAskServiceCAOnlyWhenItIsTheCA(t *testing.T) {
	for variant, asks := range map[string]bool{"hosted": false, "hosted-settings": true} {
		for _, name := range []string{"ovn-kubernetes-control-plane", names.NodeIdentity, names.AdmissionController} {
			matcher := HaveKey(HaveSuffix("/serving-cert-secret-name"))
			if !asks {
				matcher = Not(matcher)
			}
			NewWithT(t).Expect(rendertest.Find[corev1.Service](t, rendered(t, variant), name).Annotations).To(matcher, name)
		}
	}
}

func TestTunedRequestsAreKept(t *testing.T) {
	g := NewWithT(t)
	tuned := corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("0"), "memory": resource.MustParse("1500k")}}
	out := rendered(t, "hosted", func(in *render.Input) {
		live := &appsv1.Deployment{}
		in.Live.Deployments = map[string]*appsv1.Deployment{names.AdmissionController: live}
		live.Spec.Template.Spec.Containers = []corev1.Container{
			{Name: "hosted-cluster-token", Resources: tuned}, {Name: names.AdmissionController, Resources: tuned},
		}
	})
	requests := func(container string) string {
		list := rendertest.Container(t, out, names.AdmissionController, container).Resources.Requests
		return list.Cpu().String() + " " + list.Memory().String()
	}
	g.Expect(requests(names.AdmissionController)).To(Equal("10m 1500k"))
	g.Expect(requests("hosted-cluster-token")).To(Equal("10m 30Mi"))
}

func TestAManagementPodIsGivenAccessToItsGuest(t *testing.T) {
	g := NewWithT(t)
	out := rendered(t, "hosted", func(in *render.Input) { in.Hosted.APIServer.Host = "fd02::9" })
	pod := standin.NewPod(t, out, names.AdmissionController)

	setup := pod.Container("hosted-cluster-kubecfg-setup")
	setup.Program("kubectl", `echo "${*:3}" >>"$2"`)
	finishes(t, setup)

	server := pod.Container(names.AdmissionController)
	server.Programs("webhook")
	g.Expect(server.Read(build.GuestKubeconfig)).To(Equal(`config set clusters.default.server https://[fd02::9]:6443
config set clusters.default.certificate-authority /hosted-ca/ca.crt
config set users.admin.tokenFile /var/run/secrets/hosted_cluster/token
config set contexts.default.cluster default
config set contexts.default.user admin
config set contexts.default.namespace openshift-multus
config use-context default
`))

	early := server.Run()
	g.Expect(early.ExitCode).To(Equal(1))
	g.Expect(early.Output).To(ContainSubstring("no token for the hosted cluster"))
	g.Expect(early.CallsOf("webhook")).To(BeEmpty())

	minter := pod.Container("hosted-cluster-token")
	minter.Program("control-plane-operator", "touch /var/run/secrets/hosted_cluster/token")
	g.Expect(finishes(t, minter).Last("control-plane-operator").Args).To(ConsistOf(strings.Fields(`token-minter
		--service-account-namespace=openshift-multus --service-account-name=multus-ac --token-audience=https://issuer.example.test
		--token-file=/var/run/secrets/hosted_cluster/token --kubeconfig=/etc/kubernetes/kubeconfig`)))
	g.Expect(finishes(t, server).CallsOf("webhook")).To(HaveLen(1))
}
