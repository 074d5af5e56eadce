package decide_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop"
	"example.com/netop/config"
	"example.com/netop/internal/decide"
)

// One cluster is edited at random. The commands validate and render are netop.Validate and
// netop.RenderWith, and are given what an administrator would have saved before each edit.
func TestTheCommandsAgreeWithTheOperator(t *testing.T) {
	edits := []string{
		startMigration, startMigration, endMigration, endMigration,
		`{migration: {mtu: {network: {from: 8900, to: 1400}, machine: {from: 9000, to: 1500}}}}`,
		`{migration: {mtu: {network: {from: 1400, to: 8900}, machine: null}}}`,
		ovn(`{mtu: 1400}`), ovn(`{mtu: 8900}`), ovn(`{mtu: 8900}`), ovn(`{mtu: null}`), ovn(`{mtu: 100}`), ovn(`{genevePort: 6082}`),
		ovn(`{ipsecConfig: {mode: Full}}`), ovn(`{ipsecConfig: {mode: Disabled}}`),
		dualStack, `{serviceNetwork: [172.30.0.0/16], clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]}`,
		`{disableMultiNetwork: true}`, `{migration: {networkType: OpenShiftSDN}}`, `{migration: {networkType: OVNKubernetes}}`,
		toSDN, `{defaultNetwork: {type: ovnkubernetes}}`,
	}
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	cluster, seen := committed(t, with(fresh(), hostMTU(1500))), map[string]int{}
	for round := range 1500 {
		patches := []string{edits[random.IntN(len(edits))], edits[random.IntN(len(edits))]}[:1+random.IntN(2)]
		next := edited(t, cluster, patches...)
		verdict, refusal := next.Judge()
		for _, previous := range []*operv1.NetworkSpec{cluster.Record.Spec, &cluster.Operator.Spec} {
			result, _, err := netop.Validate(config.Input{
				Spec: &next.Operator.Spec, Previous: previous, Environment: config.Environment{HostMTU: 1500, Plugin: &cluster.Plugin.Rules},
			})
			g.Expect([]any{result.Spec, err}).To(Equal([]any{verdict.Spec, refusal}), "round %d: %s", round, patches)
		}
		migrating := cluster.Operator.Spec.Migration != nil && cluster.Operator.Spec.Migration.MTU != nil
		if migrating && next.Operator.Spec.Migration == nil {
			seen["leaving an MTU migration: "+verdictOf(refusal)]++
		}
		if seen[verdictOf(refusal)]++; refusal != nil {
			continue
		}
		if round%100 != 0 { // rendering is slow, and the record needs only the spec
			cluster.Operator.Spec, cluster.Record = *verdict.Spec, decide.Record{Spec: new(next.Prepare(next.InputFor(verdict)).Spec)}
			continue
		}
		in := next.Input
		in.Spec, in.Live.Applied, in.Cluster.HostMTU = next.Operator.Spec, &cluster.Operator.Spec, 1500
		g.Expect(netop.RenderWith(in, netop.RenderOptions{Plugin: cluster.Plugin})).To(Equal(decided(t, next).Output))
		cluster = committed(t, next)
		seen["rendered"]++
	}
	for _, kind := range []string{"ok", "invalid", "unsafe", "rendered", "leaving an MTU migration: ok", "leaving an MTU migration: unsafe"} {
		g.Expect(seen).To(HaveKey(kind))
	}
}
