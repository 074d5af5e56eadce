package ovn_test

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/rollout"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func TestAChangeRestartsExactlyThePodsThatReadIt(t *testing.T) {
	var (
		both, nodeOnly, planeOnly = []string{node, plane}, []string{node}, []string{plane}
		nothing                   []string
	)
	timeout := func(seconds uint32) change {
		return func(in *render.Input) { spec(in).EgressIPConfig.ReachabilityTotalTimeoutSeconds = &seconds }
	}
	masquerade := func(subnet string) change {
		return func(in *render.Input) { spec(in).GatewayConfig.IPv4.InternalMasqueradeSubnet = subnet }
	}
	for name, row := range map[string]struct {
		variant  string
		change   change
		restarts []string
	}{
		"wider cluster network":  {"default", func(in *render.Input) { in.Spec.ClusterNetwork[0].CIDR = "10.128.0.0/13" }, both},
		"multi-network policy":   {"default", func(in *render.Input) { in.Spec.UseMultiNetworkPolicy = new(true) }, both},
		"masquerade subnet":      {"default", masquerade("169.254.64.0/18"), both},
		"gateway mode, hosted":   {"hosted", func(in *render.Input) { spec(in).GatewayConfig.RoutingViaHost = true }, both},
		"feature gate":           {"default", gates("DNSNameResolver"), both},
		"UDP aggregation":        {"default", func(in *render.Input) { in.Overrides.DisableUDPAggregation = true }, nodeOnly},
		"global forwarding":      {"default", func(in *render.Input) { spec(in).GatewayConfig.IPForwarding = operv1.IPForwardingGlobal }, nodeOnly},
		"IPsec":                  {"default", func(in *render.Input) { spec(in).IPsecConfig.Mode = operv1.IPsecModeFull }, nodeOnly},
		"audit files":            {"default", func(in *render.Input) { spec(in).PolicyAuditConfig.MaxLogFiles = new(int32(9)) }, nodeOnly},
		"outbound SNAT":          {"no-overlay", func(in *render.Input) { spec(in).NoOverlayConfig.OutboundSNAT = operv1.SNATDisabled }, nodeOnly},
		"the nodes' API address": {"hosted", func(in *render.Input) { in.Cluster.APIServer.Port = "6443" }, nodeOnly},
		"AS number":              {"no-overlay", func(in *render.Input) { spec(in).BGPManagedConfig.ASNumber = 65000 }, planeOnly},
		"egress IP timeout":      {"default", timeout(5), planeOnly},
		"same, hosted":           {"hosted", timeout(5), planeOnly},
		"restart date":           {"hosted", func(in *render.Input) { in.Hosted.ControlPlane.RestartDate = "today" }, planeOnly},

		"end of MTU migration": {"mtu-migration", func(in *render.Input) { in.Spec.Migration, spec(in).MTU = nil, new(uint32(8900)) }, nothing},
		"start of MTU migration": {"default", func(in *render.Input) {
			in.Spec.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{Network: &operv1.MTUMigrationValues{From: spec(in).MTU, To: new(uint32(8900))}}}
			spec(in).MTU = new(uint32(8900))
		}, nothing},
		"an unrelated gate":        {"default", gates("ShortCertRotation"), nothing},
		"a proxy, standalone":      {"default", func(in *render.Input) { in.Cluster.Proxy.HTTPProxy = "http://proxy.example.test" }, nothing},
		"IPsec for others only":    {"default", func(in *render.Input) { spec(in).IPsecConfig.Mode = operv1.IPsecModeExternal }, nothing},
		"explicit forwarding":      {"default", func(in *render.Input) { spec(in).GatewayConfig.IPForwarding = operv1.IPForwardingRestricted }, nothing},
		"explicit masquerade":      {"default", masquerade("169.254.0.0/17"), nothing},
		"explicit timeout":         {"default", timeout(1), nothing},
		"explicit transport":       {"gates", func(in *render.Input) { spec(in).Transport = operv1.TransportOptionGeneve }, nothing},
		"explicit northd interval": {"hosted", func(in *render.Input) { in.Release.Tuning.NorthdProbeInterval = new(uint32(5000)) }, nothing},
		"explicit encapsulation": {"ipsec", func(in *render.Input) {
			spec(in).IPsecConfig.Full = &operv1.IPsecFullModeConfig{Encapsulation: operv1.EncapsulationAuto}
		}, nothing},
		"explicit internal subnets": {"dual-stack", func(in *render.Input) {
			spec(in).IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: "100.64.0.0/16", InternalTransitSwitchSubnet: "100.88.0.0/16"}
			spec(in).IPv6 = &operv1.IPv6OVNKubernetesConfig{InternalJoinSubnet: "fd98::/64", InternalTransitSwitchSubnet: "fd97::/64"}
		}, nothing},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := rendered(t, row.variant), rendered(t, row.variant, row.change)
			var restarts []string
			for _, workload := range both {
				if !reflect.DeepEqual(rendertest.Pod(t, before, workload), rendertest.Pod(t, after, workload)) {
					restarts = append(restarts, workload)
				}
			}
			NewWithT(t).Expect(restarts).To(Equal(row.restarts))
		})
	}
}

// cluster feeds what each pass applies into the next.
type cluster struct {
	t  *testing.T
	in render.Input
}

func installed(t *testing.T, variant string) *cluster {
	c := &cluster{t, rendertest.Named(t, variant)}
	rendertest.Running(&c.in)
	c.pass()
	c.rollOut()
	return c
}

// pass renders, and applies the ordered workloads that are not held. Their statuses lag until rollOut.
func (c *cluster) pass() render.Output {
	out := rendertest.Render(c.t, c.in, component)
	live := &c.in.Live
	for _, name := range []string{node, names.OVNPrePuller} {
		if rendertest.Object(out, "DaemonSet", name) == nil {
			live.DaemonSets[name] = nil
		} else if ds := rendertest.Find[appsv1.DaemonSet](c.t, out, name); ds.Annotations[marks.CreateOnlyAnnotation] == "" {
			if old := live.DaemonSets[name]; old == nil || !reflect.DeepEqual(old.Spec, ds.Spec) {
				ds.Generation = 1
			} else {
				ds.Generation = old.Generation
			}
			live.DaemonSets[name] = ds
		}
	}
	if d := rendertest.Find[appsv1.Deployment](c.t, out, plane); d.Annotations[marks.CreateOnlyAnnotation] == "" {
		if old := live.Deployments[plane]; old == nil || !reflect.DeepEqual(old.Spec, d.Spec) {
			d.Generation = 1
		} else {
			d.Generation = old.Generation
		}
		live.Deployments[plane] = d
	}
	return out
}

// rollOut finishes the rollouts that are under way, and returns their names.
func (c *cluster) rollOut() (rolled []string) {
	for _, ds := range []*appsv1.DaemonSet{c.in.Live.DaemonSets[names.OVNPrePuller], c.in.Live.DaemonSets[node]} {
		if ds != nil && rollout.DaemonSetRolling(ds) {
			ds.Generation, rolled = 0, append(rolled, ds.Name)
		}
	}
	if d := c.in.Live.Deployments[plane]; rollout.DeploymentRolling(d) {
		d.Generation, rolled = 0, append(rolled, d.Name)
	}
	return rolled
}

func TestChangesReachOneWorkloadAtATime(t *testing.T) {
	release := func(version string) change {
		return func(in *render.Input) { in.Release = rendertest.Release(version) }
	}
	addressing := func(variant string) change {
		return func(in *render.Input) { in.Spec = rendertest.Named(t, variant).Spec }
	}
	for name, row := range map[string]struct {
		variant string
		changes []change
		order   []string
	}{
		"upgrade":           {"default", []change{release("4.22.1")}, []string{names.OVNPrePuller, node, plane}},
		"hosted upgrade":    {"hosted", []change{release("4.22.1")}, []string{names.OVNPrePuller, node, plane}},
		"downgrade":         {"default", []change{release("4.21.7")}, []string{plane, names.OVNPrePuller, node}},
		"to dual stack":     {"default", []change{addressing("dual-stack")}, []string{plane, node}},
		"to single stack":   {"dual-stack", []change{addressing("default")}, []string{plane, node}},
		"both at same time": {"default", []change{addressing("dual-stack"), release("4.22.1")}, []string{plane, names.OVNPrePuller, node}},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), installed(t, row.variant)
			for _, apply := range row.changes {
				apply(&c.in)
			}
			for i, workload := range row.order {
				c.pass()
				steps := c.pass().Steps // a pass after a crash must not run ahead
				if i < len(row.order)-1 {
					g.Expect(steps).To(ConsistOf(HaveSuffix(" " + workload)))
				}
				g.Expect(c.rollOut()).To(Equal([]string{workload}))
			}
			g.Expect(c.pass().Steps).To(BeEmpty())
			g.Expect(c.rollOut()).To(BeEmpty())
			g.Expect(c.in.Live.DaemonSets[names.OVNPrePuller]).To(BeNil())
		})
	}
}

func TestAHoldCoversTheOffloadNodesButNoConfiguration(t *testing.T) {
	c := installed(t, "dpu")
	c.in.Release = rendertest.Release("4.22.1")
	var held []string
	for _, object := range c.pass().Objects {
		if object.GetAnnotations()[marks.CreateOnlyAnnotation] != "" {
			held = append(held, object.GetName())
		}
	}
	NewWithT(t).Expect(held).To(ConsistOf(node, node+"-smart-nic", node+"-dpu-host", plane, "ovnkube-script-lib"))
}

func TestIPsecDaemonsOutlastEncryption(t *testing.T) {
	g, c := NewWithT(t), installed(t, "ipsec-rolled-out")
	spec(&c.in).IPsecConfig.Mode = operv1.IPsecModeDisabled
	for range 2 {
		out := c.pass()
		g.Expect(out.Steps).To(ConsistOf(ContainSubstring("IPsec")))
		g.Expect(rendertest.Find[appsv1.DaemonSet](t, out, "ovn-ipsec-host").Annotations).To(HaveKey(marks.CreateWaitAnnotation))
		g.Expect(rendertest.Object(out, "MachineConfig", "80-ipsec-worker-extensions")).NotTo(BeNil())
	}
	g.Expect(c.rollOut()).To(ConsistOf(node))

	out := c.pass()
	g.Expect(out.Steps).To(BeEmpty())
	for _, object := range out.Objects {
		g.Expect(object.GetName()).NotTo(ContainSubstring("ipsec"))
	}
	g.Expect(c.in.Live.DaemonSets[node].Annotations).NotTo(HaveKey(ContainSubstring("ipsec")))
	g.Expect(c.rollOut()).To(BeEmpty())
}

func TestUpstreamsPodsKeepTheirScriptsUntilTheyAreGone(t *testing.T) {
	g, c := NewWithT(t), installed(t, "default")
	library := func() map[string]string {
		return rendertest.Find[corev1.ConfigMap](t, c.pass(), "ovnkube-script-lib").Annotations
	}
	pod := &c.in.Live.DaemonSets[node].Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "ovnkube-script-lib"}},
	}})
	g.Expect(library()).To(HaveKey(marks.CreateOnlyAnnotation), "before the template changes")
	g.Expect(library()).To(HaveKey(marks.CreateOnlyAnnotation), "during the rollout")
	c.rollOut()
	g.Expect(library()).To(BeEmpty())
}

func TestAnOlderClusterKeepsItsMasqueradeSubnets(t *testing.T) {
	g, c := NewWithT(t), installed(t, "default")
	delete(c.in.Live.DaemonSets[node].Annotations, rollout.MasqueradeAnnotation)
	c.in.Live.Deployments[plane] = nil
	out := c.pass()
	g.Expect(c.in.Live.DaemonSets[node].Annotations).NotTo(HaveKey(rollout.MasqueradeAnnotation))
	g.Expect(rendertest.Container(t, out, node, "ovnkube-controller").Args).NotTo(ContainElement(ContainSubstring("masquerade")))
}
