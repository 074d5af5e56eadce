package decide_test

import (
	"encoding/json"
	"errors"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/internal/testing/suite"
	"example.com/netop/apply"
	"example.com/netop/config"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/plugin"
	"example.com/netop/render"
	"example.com/netop/sdn"
)

func TestMain(m *testing.M) { suite.Main(m) }

const (
	startMigration = `{migration: {mtu: {network: {from: 1400, to: 8900}, machine: {from: 1500, to: 9000}}}}`
	endMigration   = `{migration: null}`
	toSDN          = `{defaultNetwork: {type: OpenShiftSDN, ovnKubernetesConfig: null}}`
	dualStack      = `{serviceNetwork: [172.30.0.0/16, "fd02::/112"], clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}]}`
)

func ovn(config string) string { return `{defaultNetwork: {ovnKubernetesConfig: ` + config + `}}` }

// fresh is a cluster that has a spec, and nothing else yet.
func fresh() decide.Snapshot {
	s := decide.Snapshot{Options: decide.Options{Plugin: sdn.Plugin()}, Input: rendertest.Input()}
	s.Operator.UID, s.Operator.Spec, s.Input.Spec = "first", s.Input.Spec, operv1.NetworkSpec{}
	return s
}

// edited applies merge patches, in YAML, to Network.operator.
func edited(t *testing.T, s decide.Snapshot, patches ...string) decide.Snapshot {
	g := NewWithT(t)
	for _, patch := range patches {
		spec, err := json.Marshal(s.Operator.Spec)
		g.Expect(err).NotTo(HaveOccurred())
		asJSON, err := yaml.YAMLToJSON([]byte(patch))
		g.Expect(err).NotTo(HaveOccurred())
		spec, err = jsonpatch.MergePatch(spec, asJSON)
		g.Expect(err).NotTo(HaveOccurred())
		s.Operator.Spec = operv1.NetworkSpec{}
		g.Expect(json.Unmarshal(spec, &s.Operator.Spec)).To(Succeed())
	}
	return s
}

func decided(t *testing.T, s decide.Snapshot) decide.Decision {
	t.Helper()
	d, err := decide.Decide(s)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return d
}

// committed is the snapshot after a pass, once OVN-Kubernetes has rolled out.
func committed(t *testing.T, s decide.Snapshot) decide.Snapshot {
	t.Helper()
	d := decided(t, s)
	record, err := decide.RecordFrom(&corev1.ConfigMap{Data: d.Record.Data()}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s.Record, s.Operator.Spec, s.Input.Live = record, *d.Verdict.Spec, render.Live{}
	if rendertest.Object(d.Output, "DaemonSet", "ovnkube-node") != nil {
		rendertest.Running(&s.Input,
			rendertest.Find[appsv1.DaemonSet](t, d.Output, "ovnkube-node"), rendertest.Find[appsv1.Deployment](t, d.Output, "ovnkube-control-plane"))
	}
	return s
}

func verdictOf(err error) string {
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return string(refusal.Verdict)
	} else if err != nil {
		return err.Error()
	}
	return "ok"
}

func TestVerdicts(t *testing.T) {
	running := committed(t, fresh())
	migrating := committed(t, edited(t, running, startMigration))
	leavingSDN := committed(t, edited(t, committed(t, with(edited(t, fresh(), toSDN), hostMTU(1500))), `{migration: {networkType: OVNKubernetes}}`))
	switched := edited(t, leavingSDN, `{defaultNetwork: {type: OVNKubernetes}}`)
	noMTU := edited(t, fresh(), ovn(`{mtu: null}`))
	overlapping := &configv1.NetworkSpec{
		NetworkType: "OVNKubernetes", ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}}, ServiceNetwork: []string{"10.128.0.0/16"},
	}
	for name, row := range map[string]struct {
		snapshot decide.Snapshot
		verdict  string
		mtu      int
	}{
		"an install":                      {fresh(), "ok", 1400},
		"before the probe":                {noMTU, decide.ErrNoHostMTU.Error(), 0},
		"invalid before the probe":        {edited(t, noMTU, ovn(`{genevePort: 0}`)), "invalid", 0},
		"after the probe":                 {with(noMTU, hostMTU(9000)), "ok", 8900},
		"a proposal assumes an MTU":       {with(noMTU, proposing(nil)), "ok", 1400},
		"a lost MTU is the recorded one":  {edited(t, running, ovn(`{mtu: null}`)), "ok", 1400},
		"an edited MTU":                   {edited(t, running, ovn(`{mtu: 8900}`)), "unsafe", 0},
		"an MTU migration under way":      {migrating, "ok", 8900},
		"an MTU migration finished":       {edited(t, migrating, endMigration, ovn(`{mtu: 8900}`)), "ok", 8900},
		"an MTU migration dropped":        {edited(t, migrating, endMigration), "unsafe", 0},
		"a bad Network.config, stored":    {with(running, func(s *decide.Snapshot) { s.Cluster = &configv1.Network{Spec: *overlapping} }), "ok", 1400},
		"a bad Network.config, proposed":  {with(running, proposing(overlapping)), "invalid", 0},
		"a switch without a migration":    {with(edited(t, running, toSDN), hostMTU(1500)), "unsafe", 0},
		"a switch in a migration":         {switched, "ok", 1400},
		"a switch that would lose a rule": {with(switched, func(s *decide.Snapshot) { s.Inconvertible = []plugin.Conversion{{Object: "a rule"}} }), "unsafe", 0},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := decide.Decide(row.snapshot)
			g := NewWithT(t)
			g.Expect(verdictOf(err)).To(Equal(row.verdict))
			g.Expect(d.Published.ClusterNetworkMTU).To(Equal(row.mtu))
			rendered := len(d.Objects) > 0
			g.Expect(rendered).To(Equal(err == nil))
		})
	}
}

func with(s decide.Snapshot, change func(*decide.Snapshot)) decide.Snapshot {
	change(&s)
	return s
}

func hostMTU(mtu int) func(*decide.Snapshot) { return func(s *decide.Snapshot) { s.HostMTU = mtu } }

func proposing(cluster *configv1.NetworkSpec) func(*decide.Snapshot) {
	return func(s *decide.Snapshot) { s.Proposal = &decide.Proposal{Cluster: cluster} }
}

func TestHolds(t *testing.T) {
	running := committed(t, fresh())
	for name, row := range map[string]struct {
		snapshot decide.Snapshot
		held     []string
	}{
		"an install":         {fresh(), nil},
		"no change":          {running, nil},
		"an MTU migration":   {edited(t, running, startMigration), nil},
		"a second IP family": {edited(t, running, dualStack), []string{"ovnkube-node"}},
		"an upgrade":         {with(running, func(s *decide.Snapshot) { s.Input.Release = rendertest.Release("4.22.1") }), []string{"ovnkube-node", "ovnkube-control-plane"}},
		"a downgrade":        {with(running, func(s *decide.Snapshot) { s.Input.Release = rendertest.Release("4.22.0-rc.1") }), []string{"ovnkube-node"}},
	} {
		d := decided(t, row.snapshot)
		var held []string
		for _, object := range d.Holds {
			if object.GetAPIVersion() == "apps/v1" {
				held = append(held, object.GetName())
			}
		}
		NewWithT(t).Expect(held).To(ConsistOf(row.held), name)
		underWay := len(d.Summary.Steps) > 0
		NewWithT(t).Expect(underWay).To(Equal(len(held) > 0), name)
	}
}

func TestPrunes(t *testing.T) {
	running := committed(t, fresh())
	usual, migrating := decided(t, running).Prunes, decided(t, edited(t, running, `{migration: {networkType: OVNKubernetes}}`)).Prunes
	namespace, forgotten := apply.Ref{Resource: "namespaces", Name: "a"}, HaveField("Forget", Not(BeEmpty()))
	for name, row := range map[string]struct {
		prunes decide.Prunes
		ref    apply.Ref
		want   OmegaMatcher
	}{
		"a workload":                 {usual, apply.Ref{Group: "apps", Resource: "daemonsets"}, BeZero()},
		"a role":                     {usual, apply.Ref{Group: "rbac.authorization.k8s.io", Resource: "roles"}, Equal(decide.Prune{AfterRollout: true})},
		"a namespace":                {usual, namespace, Equal(decide.Prune{OnceEmpty: true})},
		"a namespace in a migration": {migrating, namespace, forgotten},
		"Network.operator":           {usual, apply.Ref{Group: operv1.GroupName, Resource: "networks"}, forgotten},
		"a permanent CRD":            {usual, apply.Ref{Resource: decide.CRDResource, Name: "vteps.k8s.ovn.org"}, forgotten},
		"another CRD":                {usual, apply.Ref{Resource: decide.CRDResource, Name: "egressips.k8s.ovn.org"}, BeZero()},
		"the former plugin's object": {usual, apply.Ref{Group: "network.openshift.io", Resource: "netnamespaces"}, forgotten},
	} {
		NewWithT(t).Expect(row.prunes.Of(row.ref)).To(row.want, name)
	}
}

func TestALostSpecComesBackAsItWasWritten(t *testing.T) {
	withDPUs := with(fresh(), func(s *decide.Snapshot) { s.Input.Cluster.Offload.DPU.InUse = true })
	for name, s := range map[string]decide.Snapshot{
		"plain":               committed(t, fresh()),
		"in an MTU migration": committed(t, edited(t, committed(t, fresh()), startMigration)),
		"with DPUs":           committed(t, withDPUs),
	} {
		g, written := NewWithT(t), s.Operator.Spec
		g.Expect(s.LostSpec()).To(BeNil(), name)
		s.Operator = operv1.Network{}
		g.Expect(json.Marshal(s.LostSpec())).To(MatchJSON(must(json.Marshal(written))), name)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDecidingEditsNothing(t *testing.T) {
	s := edited(t, committed(t, fresh()), startMigration, ovn(`{gatewayConfig: null}`))
	s.Input.Cluster.Offload.DPU.InUse = true
	s.Defaults = func(spec *operv1.NetworkSpec) {
		spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig = &operv1.GatewayConfig{RoutingViaHost: true}
	}
	state := func() []byte { return must(json.Marshal([]any{s.Operator, s.Record, s.Input})) }
	before, d := state(), decided(t, s)
	g := NewWithT(t)
	g.Expect(d.Spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig.RoutingViaHost).To(BeTrue())
	g.Expect(state()).To(MatchJSON(before))
	g.Expect(decided(t, s).Objects).To(Equal(d.Objects))
}

func TestAPatchRestartsPodsForItsOwnChangesOnly(t *testing.T) {
	s := committed(t, fresh())
	pods := func(s decide.Snapshot) *corev1.PodTemplateSpec {
		return rendertest.Pod(t, decided(t, s).Output, "ovnkube-node")
	}
	plain := pods(s)
	s.Patch = func(in *render.Input, object *unstructured.Unstructured) error {
		text, found, _ := unstructured.NestedString(object.Object, "data", "ovnkube.conf")
		if !found {
			return nil
		}
		return unstructured.SetNestedField(object.Object, text+"cluster="+in.Cluster.Name+"\n", "data", "ovnkube.conf")
	}
	g, patched := NewWithT(t), pods(s)
	g.Expect(patched).NotTo(Equal(plain))
	g.Expect(pods(edited(t, s, startMigration))).To(Equal(patched))
	s.Input.Cluster.Name = "another"
	g.Expect(pods(s)).NotTo(Equal(patched))
}
