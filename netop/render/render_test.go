package render_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

const statusLabel = "networkoperator.openshift.io/generates-operator-status"

func adding(objects ...any) render.Component {
	return render.Component{Name: "acme", Render: func(_ *render.Input, out *render.Builder) error {
		out.Add(objects...)
		return nil
	}}
}

func objectNames(out render.Output) (names []string) {
	for _, object := range out.Objects {
		names = append(names, object.GetName())
	}
	return names
}

// seenBy returns the input as a component sees it.
func seenBy(t *testing.T, in render.Input) (seen render.Input, out render.Output) {
	out = rendertest.Render(t, in, render.Component{Render: func(in *render.Input, _ *render.Builder) error {
		seen = *in
		return nil
	}})
	return seen, out
}

func TestObjectsAndStepsKeepTheirOrder(t *testing.T) {
	g := NewWithT(t)
	waiting := func(step string) render.Component {
		return render.Component{Render: func(_ *render.Input, out *render.Builder) error { out.Step(step); return nil }}
	}
	out := rendertest.Render(t, smallInput(), adding(core.Namespace("z"), core.Namespace("a")), waiting("first"), adding(core.Namespace("m")), waiting("second"))
	g.Expect(objectNames(out)).To(Equal([]string{"z", "a", "m"}))
	g.Expect(out.Steps).To(Equal([]string{"first", "second"}))
}

func TestEveryFailingComponentIsReported(t *testing.T) {
	g := NewWithT(t)
	cause := errors.New("no licence")
	out, err := render.Render(smallInput(),
		render.Component{Name: "licensed", Render: func(*render.Input, *render.Builder) error { return cause }},
		adding(core.Namespace("good")),
		adding(core.Namespace("")),
		render.Component{Name: "unfinished"})
	g.Expect(err).To(MatchError(cause))
	g.Expect(err).To(MatchError(And(
		ContainSubstring("rendering licensed: no licence"),
		ContainSubstring("rendering acme: a *v1.Namespace"),
		ContainSubstring("rendering unfinished: Component.Render is nil"))))
	g.Expect(out).To(BeZero())
}

func TestMissingInputIsNamed(t *testing.T) {
	for field, remove := range map[string]func(*render.Input){
		"Release.Version":        func(in *render.Input) { in.Release.Version = "" },
		"Cluster.APIServer":      func(in *render.Input) { in.Cluster.APIServer.Port = "" },
		"Cluster.Name":           func(in *render.Input) { in.Cluster.Name = "" },
		"Spec.ClusterNetwork":    func(in *render.Input) { in.Spec.ClusterNetwork = nil },
		"Spec.ServiceNetwork":    func(in *render.Input) { in.Spec.ServiceNetwork = nil },
		"Spec with its defaults": func(in *render.Input) { in.Spec.DefaultNetwork.OVNKubernetesConfig = nil },
		"Hosted.Namespace":       func(in *render.Input) { in.Hosted.Namespace = "" },
		"Hosted.APIServer":       func(in *render.Input) { in.Hosted.APIServer.Host = "" },
	} {
		in := rendertest.HostedInput()
		remove(&in)
		_, err := render.Render(in)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("Input." + field)))
	}
}

func TestWorkloadsAreMarkedForStatus(t *testing.T) {
	g := NewWithT(t)
	for owner, in := range map[string]render.Input{"stand-alone": rendertest.Input(), "test-x7k2p": rendertest.HostedInput()} {
		out := rendertest.Render(t, in, adding(
			apps.DaemonSet("a", "acme"), apps.Deployment("b", "acme"), apps.StatefulSet("c", "acme"),
			apps.Deployment("untracked", "acme").WithLabels(map[string]string{statusLabel: ""}),
			core.ConfigMap("plain", "acme")))
		for i, want := range []string{owner, owner, owner, ""} {
			g.Expect(out.Objects[i].GetLabels()).To(Equal(map[string]string{statusLabel: want}))
			g.Expect(out.Objects[i].GetAnnotations()).To(Equal(map[string]string{"release.openshift.io/version": rendertest.Version}))
		}
		g.Expect(out.Objects[4].Object["metadata"]).To(HaveLen(2))
	}
}

func TestAWorkloadMayHaveEmptyLabels(t *testing.T) {
	out := rendertest.Render(t, smallInput(), render.Templates("acme", folder(map[string]string{
		"a.yaml": "apiVersion: apps/v1\nkind: DaemonSet\nmetadata:\n  name: a\n  labels:\n  annotations:\n",
	})))
	NewWithT(t).Expect(out.Objects[0].GetLabels()).To(HaveKey(statusLabel))
}

func TestAContainerNeedsAnImage(t *testing.T) {
	pod := core.PodSpec().WithInitContainers(core.Container().WithName("setup")).WithContainers(core.Container().WithName("agent").WithImage(""))
	_, err := render.Render(smallInput(), adding(apps.DaemonSet("node", "acme").WithSpec(apps.DaemonSetSpec().WithTemplate(core.PodTemplateSpec().WithSpec(pod)))))
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("container setup of DaemonSet node"), ContainSubstring("container agent of DaemonSet node"))))
}

func TestComponentsSeeDefaults(t *testing.T) {
	g := NewWithT(t)
	in := smallInput()
	in.Release.Images.CLI = "example.test/cli"
	seen, _ := seenBy(t, in)
	g.Expect(seen.Cluster.Platform.Type).To(Equal(configv1.NonePlatformType))
	g.Expect(seen.Cluster.ControlPlaneTopology).To(Equal(configv1.HighlyAvailableTopologyMode))
	g.Expect(seen.Cluster.ControlPlaneNodes).To(Equal(3))
	g.Expect(seen.Cluster.Offload.SmartNIC.Key).To(Equal("network.operator.openshift.io/smart-nic"))
	g.Expect(seen.Release.Images.CLIControlPlane).To(Equal("example.test/cli"))

	in.Cluster.Name, in.Hosted = "guest", &render.Hosted{Namespace: "clusters-guest", APIServer: in.Cluster.APIServer}
	seen, _ = seenBy(t, in)
	g.Expect(seen.Cluster.ControlPlaneTopology).To(Equal(configv1.ExternalTopologyMode))
	g.Expect(seen.Hosted.Settings.CAConfigMap).To(Equal("openshift-service-ca.crt"))
	g.Expect(in.Hosted.Settings).To(BeZero())
}

func TestTheEffectiveSpec(t *testing.T) {
	g := NewWithT(t)
	in := rendertest.Named(t, "mtu-migration")
	seen, out := seenBy(t, in)
	g.Expect(out.Spec.DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(8900)))
	g.Expect(seen.Spec).To(Equal(out.Spec))
	g.Expect(in.Spec.DefaultNetwork.OVNKubernetesConfig.MTU).To(HaveValue(BeEquivalentTo(1400)))

	for variant, address := range map[string]string{"default": "0.0.0.0", "ipv6": "::"} {
		in = rendertest.Named(t, variant)
		in.Cluster.Offload.DPU.InUse = true
		_, out = seenBy(t, in)
		g.Expect(out.Spec.DeployKubeProxy).To(HaveValue(BeTrue()))
		g.Expect(out.Spec.KubeProxyConfig.BindAddress).To(Equal(address))
	}
}

func TestBuilderClaimsOnlyWhatIsSet(t *testing.T) {
	g := NewWithT(t)
	var builder render.Builder
	builder.Add(apps.Deployment("a", "acme").WithSpec(apps.DeploymentSpec().WithReplicas(0)))
	g.Expect(builder.Objects()).To(HaveExactElements(HaveField("Object", map[string]any{
		"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": map[string]any{"name": "a", "namespace": "acme"},
		"spec":     map[string]any{"replicas": int64(0)},
	})))
}

func TestBuilderRefusesWhatIsNoObject(t *testing.T) {
	for _, bad := range []any{
		nil, "text", new("text"), []any{core.Namespace("a")},
		(*unstructured.Unstructured)(nil), &unstructured.Unstructured{}, (*core.NamespaceApplyConfiguration)(nil),
	} {
		var builder render.Builder
		builder.Add(bad, core.Namespace("good"))
		objects, err := builder.Objects()
		NewWithT(t).Expect(err).To(HaveOccurred(), "%#v", bad)
		NewWithT(t).Expect(objects).To(HaveLen(1))
	}
}

func TestEndpointURLBracketsIPv6(t *testing.T) {
	NewWithT(t).Expect(render.Endpoint{Host: "2001:db8::5", Port: "6443"}.URL()).To(Equal("https://[2001:db8::5]:6443"))
}
