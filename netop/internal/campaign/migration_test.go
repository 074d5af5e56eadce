package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/sdn"
)

var sdnNode = workloadKey{daemonSet, "openshift-sdn", "sdn"}

func migration() story {
	type act = func(context.Context, *envtest.Cluster) error
	apply := func(manager string, objects []string) act {
		return func(ctx context.Context, cluster *envtest.Cluster) error {
			return sdntest.Apply(ctx, cluster.Client, manager, objects...)
		}
	}
	inOrder := func(acts ...act) act {
		return func(ctx context.Context, cluster *envtest.Cluster) error {
			for _, act := range acts {
				if err := act(ctx, cluster); err != nil {
					return err
				}
			}
			return nil
		}
	}
	controller, user := apply("sdn-controller", sdntest.ControllersObjects()), apply("user", sdntest.UsersObjects())
	return story{
		name: "migration", cluster: envtest.Options{Platform: configv1.AWSPlatformType, Versions: []string{lastWithSDN}, Network: sdntest.Network()},
		operator: func(o *netop.Options) { o.Plugin = sdn.Plugin() },
		slow:     []workloadKey{sdnNode}, settings: sdntest.AllSettings, rules: []rule{settingsStay}, epilogue: catchBrokenConverters,
		steps: []step{
			{name: "install", release: lastWithSDN},
			{name: "announce", act: inOrder(controller, user, editOperator(`{"migration":{"networkType":"OVNKubernetes"}}`))},
			{name: "switch", changes: []aspect{mtu}, act: editCluster(`{"networkType":"OVNKubernetes"}`)},
			{name: "finish", act: editOperator(`{"migration":null}`)},
			{name: "announce the rollback", act: editOperator(`{"migration":{"networkType":"OpenShiftSDN"}}`)},
			{name: "switch back", changes: []aspect{mtu}, act: inOrder(editCluster(`{"networkType":"OpenShiftSDN"}`), controller)},
			{name: "finish the rollback", act: editOperator(`{"migration":null}`)},
		},
	}
}

// settingsStay also means that no source goes before it is converted: one plugin's objects or the other's always hold each setting.
func settingsStay(before, now *world) (err error) {
	for _, setting := range before.settings {
		if !slices.Contains(now.settings, setting) {
			err = errors.Join(err, fmt.Errorf("a user's setting was lost: %s", setting))
		}
	}
	for _, setting := range now.settings {
		if !slices.Contains(sdntest.UsersSettings(), setting) {
			err = errors.Join(err, fmt.Errorf("a setting appeared that no user made: %s", setting))
		}
	}
	return err
}

func concernsSettings(write envtest.Request) bool {
	return write.Group == "network.openshift.io" || write.Group == "k8s.ovn.org" || write.Resource == "nodes" ||
		write.Resource == "namespaces" && write.Verb != "apply" || write.Resource == "customresourcedefinitions" && write.Verb == "delete"
}

// catchBrokenConverters checks where the story ends, and that its rule can fail.
func catchBrokenConverters(t *testing.T, r *run, _ outcome) {
	g, ctx := NewWithT(t), t.Context()
	g.Expect(sdntest.Settings(ctx, r.cluster.Client, "OpenShiftSDN")).To(Equal(sdntest.UsersSettings()))

	r.Crash()
	c, err := client.New(r.Connection(r.cluster).Config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.Delete(ctx, operatortest.Object("network.openshift.io/v1", "EgressNetworkPolicy", "lab", "default"))).To(Succeed())
	g.Expect(r.Err()).To(MatchError(ContainSubstring("was lost: firewall lab")))
	g.Expect(sdntest.Apply(ctx, c, "broken", `{kind: HostSubnet, metadata: {name: node-1}, egressCIDRs: [192.0.2.0/24]}`)).To(Succeed())
	g.Expect(r.Err()).To(MatchError(ContainSubstring("no user made: node node-1: 192.0.2.0/24")))
}
