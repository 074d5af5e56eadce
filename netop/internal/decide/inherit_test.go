package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/netop/internal/decide"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

// script has flags in the form that upstream's has them.
const script = `if [[ "" != "" ]]; then
  probe="--openflow-probe="
fi
if [[ "false" == "true" ]]; then
  observe="--enable-observability"
fi
if [[ "true" == "true" ]]; then
  identity="
    --bootstrap-kubeconfig=/kubeconfig"
fi`

// leftByAnother is the snapshot of a first pass after another operator's.
func leftByAnother(t *testing.T, in render.Input) decide.Snapshot {
	s := decide.Snapshot{Input: in, HostMTU: 1500}
	s.Operator.Spec = in.Spec
	d := decided(t, s)
	s.Operator.Spec, s.Record.Spec = *d.Verdict.Spec, d.Record.Spec
	for _, object := range rendertest.AsAnotherOperator(d.Output) {
		if object.GetKind() == "ConfigMap" {
			continue
		}
		workload := render.Inherited{
			Cluster: decide.ClusterOf(object), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
			Version: in.Release.Version, Template: rendertest.As[appsv1.DaemonSet](t, object).Spec.Template,
		}
		if workload.Name == "ovnkube-node" {
			workload.Scripts = map[string]map[string]string{rendertest.ScriptLibrary: {rendertest.ScriptKey: script}}
		}
		s.Input.Live.Inherited = append(s.Input.Live.Inherited, workload)
	}
	return s
}

// noted is the snapshot of the pass after that.
func noted(t *testing.T, s decide.Snapshot) decide.Snapshot {
	record, err := decide.RecordFrom(&corev1.ConfigMap{Data: decided(t, s).Record.Data()}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for n := range s.Input.Live.Inherited {
		workload := &s.Input.Live.Inherited[n]
		workload.Note = new(record.Notes.Inherited[workload.Key()])
	}
	s.Record = record
	return s
}

func notKept(t *testing.T, s decide.Snapshot) (names []string) {
	d := decided(t, s)
	kept := render.Output{Objects: d.Inherited}
	for _, workload := range s.Input.Live.Inherited {
		if rendertest.Object(kept, workload.Kind, workload.Name) == nil && rendertest.Object(d.Output, workload.Kind, workload.Name) != nil {
			names = append(names, workload.Name)
		}
	}
	return names
}

func TestATakeOverRestartsWhatAChangeWould(t *testing.T) {
	const node, plane = "ovnkube-node", "ovnkube-control-plane"
	management := []string{plane, "network-node-identity", "multus-admission-controller", "cloud-network-config-controller"}
	spec := func(patch string) func(*decide.Snapshot) {
		return func(s *decide.Snapshot) { *s = edited(t, *s, patch) }
	}
	for name, row := range map[string]struct {
		hosted   bool
		change   func(*decide.Snapshot)
		restarts []string
	}{
		"nothing":             {change: spec(`{}`)},
		"nothing, hosted":     {hosted: true, change: spec(`{}`)},
		"an explicit default": {change: spec(ovn(`{ipv4: {internalJoinSubnet: 100.64.0.0/16}}`))},
		"an MTU migration":    {change: spec(startMigration)},
		"the audit rate":      {change: spec(ovn(`{policyAuditConfig: {rateLimit: 77}}`)), restarts: []string{node}},
		"the gateway mode":    {change: spec(ovn(`{gatewayConfig: {routingViaHost: true}}`)), restarts: []string{node, plane}},
		"an image":            {change: func(s *decide.Snapshot) { s.Input.Release.Images.ConsolePlugin = "other" }, restarts: []string{"networking-console-plugin"}},
		"an override":         {change: func(s *decide.Snapshot) { s.Input.Overrides.OpenFlowProbe = new(uint32(60)) }, restarts: []string{node}},
		"a flow collector":    {change: func(s *decide.Snapshot) { s.Input.Overrides.Flows = &render.Flows{Target: ":2055"} }, restarts: []string{node}},
		"a feature gate": {change: func(s *decide.Snapshot) {
			s.Input.Cluster.FeatureGates = []configv1.FeatureGateName{"OVNObservability"}
		}, restarts: []string{node}},
		"a hosted proxy": {hosted: true, restarts: []string{node, "multus"}, change: func(s *decide.Snapshot) {
			s.Input.Cluster.Proxy.HTTPProxy = "http://proxy.example.test"
		}},
		"a restart date":  {hosted: true, restarts: management, change: func(s *decide.Snapshot) { s.Input.Hosted.ControlPlane.RestartDate = "today" }},
		"a node selector": {hosted: true, restarts: management, change: func(s *decide.Snapshot) { s.Input.Hosted.ControlPlane.NodeSelector = map[string]string{"a": "b"} }},
		"an embedder's patch": {restarts: []string{"multus"}, change: func(s *decide.Snapshot) {
			s.Patch = func(_ *render.Input, object *unstructured.Unstructured) error {
				if object.GetKind() != "DaemonSet" || object.GetName() != "multus" {
					return nil
				}
				return unstructured.SetNestedField(object.Object, "b", "spec", "template", "metadata", "labels", "a")
			}
		}},
	} {
		for _, when := range []string{"before", "after"} {
			t.Run(name+", "+when, func(t *testing.T) {
				in := rendertest.Input()
				if row.hosted {
					in = rendertest.HostedInput()
				}
				s := leftByAnother(t, in)
				if when == "after" {
					s = noted(t, s)
				}
				row.change(&s)
				NewWithT(t).Expect(notKept(t, s)).To(ConsistOf(row.restarts))
			})
		}
	}
}

func TestNothingOfAnotherReleaseIsKeptButItsScripts(t *testing.T) {
	g, s := NewWithT(t), leftByAnother(t, rendertest.Input())
	s.Input.Release.Version = "4.22.1"
	d := decided(t, s)
	g.Expect(d.Inherited).To(BeEmpty())
	g.Expect(rendertest.Find[corev1.ConfigMap](t, d.Output, rendertest.ScriptLibrary).Data).To(HaveKeyWithValue(rendertest.ScriptKey, script))
}

func TestStoredNotesOfATakeOverOpen(t *testing.T) {
	g := NewWithT(t)
	record, err := decide.RecordFrom(&corev1.ConfigMap{Data: map[string]string{
		"applied": `{"serviceNetwork":["172.30.0.0/16"]}`,
		"notes":   `{"inherited":{"/DaemonSet/a/b":{"theirs":"01","ours":"02","scripts":["c"]}},"plugin":{"d":"e"}}`,
	}}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	key := (&render.Inherited{Kind: "DaemonSet", Namespace: "a", Name: "b"}).Key()
	g.Expect(record.Notes.Inherited).To(HaveKeyWithValue(key, render.InheritedNote{Theirs: "01", Ours: "02", Scripts: []string{"c"}}))
	g.Expect(record.Notes.Plugin).To(HaveKeyWithValue("d", "e"))
}
