package rollout_test

import (
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

func running(container corev1.Container) change {
	return func(ds *appsv1.DaemonSet) { ds.Spec.Template.Spec.Containers = []corev1.Container{container} }
}

func stripped(ds *appsv1.DaemonSet) { ds.Annotations = nil }

func TestALostVersionComesFromTheImage(t *testing.T) {
	target := render.Release{Version: now, Images: render.Images{OVN: "ovn:" + now}}
	for name, row := range map[string]struct{ image, reached, want string }{
		"the target's":                {"ovn:" + now, old, now},
		"in an upgrade":               {"ovn:" + old, old, old},
		"in a downgrade":              {"ovn:" + next, next, next},
		"with nothing reported":       {"ovn:" + old, "", "0.0.0"},
		"another image, same release": {"ovn:other", now, "0.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			g, live := NewWithT(t), rollout.Live{Node: daemonSet("", "", stripped, running(corev1.Container{Image: row.image})), Reached: row.reached}
			g.Expect(rollout.Mend(live, target).Node.Annotations).To(Equal(map[string]string{marks.VersionAnnotation: row.want}))
			g.Expect(live.Node.Annotations).To(BeEmpty())
		})
	}
}

func TestTheTemplateOverrulesAnEditedFamily(t *testing.T) {
	plane := deployment(now, dual, 2)
	plane.Spec.Template.Annotations = map[string]string{rollout.FamilyAnnotation: single}
	live := rollout.Mend(rollout.Live{Node: daemonSet(now, single), ControlPlane: plane}, render.Release{Version: now})
	NewWithT(t).Expect(rollout.Next(&live, rollout.Target{Version: now, Family: dual}).HoldNode).To(BeTrue())
}

func TestIPsecDaemonsOutlastLostState(t *testing.T) {
	for name, node := range map[string]*appsv1.DaemonSet{"node deleted": nil, "annotations lost midway": daemonSet(now, single, stripped, midway)} {
		next := rollout.NextIPsec(&rollout.Live{Node: node, IPsecDaemons: true}, &operv1.IPsecConfig{Mode: "Disabled"}, false)
		NewWithT(t).Expect(next).To(And(HaveField("Host", true), HaveField("Frozen", true)), name)
	}
}

func TestRecallMasquerade(t *testing.T) {
	const usual, custom = "169.254.0.0/17,fd69::/112", "169.254.8.0/21"
	const v4, v6 = "--gateway-v4-masquerade-subnet=169.254.0.0/17", "--gateway-v6-masquerade-subnet=fd69::/112"
	with := func(flags ...string) *appsv1.DaemonSet {
		return daemonSet(now, single, running(corev1.Container{Args: append(flags, "--config-file=x")}))
	}
	plane := func(flags ...string) *appsv1.Deployment {
		return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: with(flags...).Spec.Template}}
	}
	for name, row := range map[string]struct {
		live  rollout.Live
		asked string
		noted *string
		want  string
	}{
		"new cluster":                {want: usual},
		"annotated":                  {live: rollout.Live{Node: daemonSet(now, single, annotated(rollout.MasqueradeAnnotation, custom))}, noted: new(usual), want: custom},
		"annotation lost":            {live: rollout.Live{Node: with(v4, v6)}, want: usual},
		"lost, one overridden":       {live: rollout.Live{Node: with("--gateway-v4-masquerade-subnet="+custom, v6)}, asked: custom, want: usual},
		"lost, and noted":            {live: rollout.Live{Node: with("--gateway-v4-masquerade-subnet=" + custom)}, noted: new(custom), want: custom},
		"lost from upstream's":       {live: rollout.Live{Node: daemonSet(now, single)}, noted: new(usual), want: usual},
		"old cluster":                {live: rollout.Live{Node: with()}},
		"old cluster of upstream's":  {live: rollout.Live{Node: daemonSet(now, single)}},
		"old cluster, overridden":    {live: rollout.Live{Node: with(v4)}, asked: "169.254.0.0/17"},
		"old cluster, override gone": {live: rollout.Live{Node: with(v4)}},
		"old cluster, node deleted":  {live: rollout.Live{ControlPlane: plane()}},
		"old cluster, both deleted":  {noted: new("")},
		"node deleted":               {live: rollout.Live{ControlPlane: plane(v4, v6)}, want: usual},
	} {
		gateway := &operv1.GatewayConfig{IPv4: operv1.IPv4GatewayConfig{InternalMasqueradeSubnet: row.asked}}
		NewWithT(t).Expect(rollout.RecallMasquerade(&row.live, gateway, row.noted)).To(HaveValue(Equal(row.want)), name)
	}
}

func TestADeletedControlPlaneWaitsForTheNodes(t *testing.T) {
	delayed := func(changes ...change) bool {
		return rollout.Next(&rollout.Live{Node: daemonSet(now, dual, changes...), Reached: old}, rollout.Target{Version: now, Family: dual}).DelayControlPlane
	}
	NewWithT(t).Expect([]bool{delayed(midway), delayed(midway, hung), delayed()}).To(Equal([]bool{true, false, false}))
}
