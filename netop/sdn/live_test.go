package sdn_test

import (
	"context"
	"fmt"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/dialect"
	"example.com/internal/testing/suite"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/plugin"
	"example.com/netop/sdn"
)

func withSDN(o *netop.Options) { o.Plugin = sdn.Plugin() }

var _ = Describe("A cluster of 4.16 with OpenShiftSDN", Ordered, func() {
	var (
		cluster  *envtest.Cluster
		operator *Operator
		versions []string

		sdnDaemons, ovnDaemons = DaemonSet("openshift-sdn", "sdn"), DaemonSet("openshift-ovn-kubernetes", "ovnkube-node")
		named                  = metav1.ObjectMeta{Name: "cluster"}
	)
	const router = `{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: router, annotations: {pod.network.openshift.io/assign-macvlan: "true"}},
		spec: {containers: [{name: router, image: example.test/router}]}}`
	start := func(version string, options ...func(*netop.Options)) {
		if operator != nil {
			operator.Stop()
		}
		operator = New(cluster, append(options, Release(version))...).RunUntilStopped()
	}
	request := func(ctx context.Context, to string) {
		Patch(ctx, cluster, &configv1.Network{ObjectMeta: named}, sdntest.LiveRequest(to))
	}
	status := func(ctx context.Context) AsyncAssertion { return Eventually(ctx, Status).WithArguments(cluster) }
	// published is what the machine config operator goes by.
	published := func(ctx context.Context) (string, error) {
		network, err := Get(ctx, cluster, &configv1.Network{ObjectMeta: named})
		text := fmt.Sprint(network.Status.NetworkType, " ", network.Status.ClusterNetworkMTU)
		if m := network.Status.Migration; m != nil {
			if text += ", nodes " + m.NetworkType; m.MTU != nil {
				text += fmt.Sprint(" ", *m.MTU.Network.From, " ", *m.MTU.Network.To, " ", *m.MTU.Machine.To)
			}
		}
		return text, err
	}
	// waits shows that a further pass does not go on either.
	waits := func(ctx context.Context, step, forWhat, shown string) {
		GinkgoHelper()
		status(ctx).Should(Show("Progressing=True", step, forWhat))
		Eventually(ctx, published).Should(Equal(shown))
		_, _ = operator.Reconcile(ctx, reconcile.Request{})
		Expect(published(ctx)).To(Equal(shown))
	}
	ends := func(ctx context.Context, with, shown string, gone client.Object) {
		GinkgoHelper()
		Eventually(ctx, published).Should(Equal(shown))
		Eventually(ctx, func() *metav1.Condition {
			return meta.FindStatusCondition(Live(ctx, cluster, &configv1.Network{ObjectMeta: named}).Status.Conditions, "NetworkTypeMigrationInProgress")
		}).Should(HaveField("Status", metav1.ConditionFalse))
		operator.Settle(ctx)
		Expect(Exists(ctx, cluster, gone)).To(BeFalse())
		Expect(Live(ctx, cluster, &operv1.Network{ObjectMeta: named}).Spec.Migration).To(BeNil())
		Expect(sdntest.Settings(ctx, cluster.Client, with)).To(Equal(sdntest.UsersSettings()))
	}
	node := func(name string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	const runsSDN = `{"metadata":{"labels":{"migration.network.openshift.io/plugin":""},"annotations":{"k8s.ovn.org/node-subnets":"{}"}}}`

	BeforeAll(func() {
		suite.SkipIfShort(GinkgoT())
		for _, release := range dialect.All() {
			versions = append(versions, release.Name+".0")
		}
		cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{
			Platform: "AWS", Versions: versions, Network: sdntest.Network(), PoolsFollowNetwork: true, Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1},
		})
		start("4.16.0", withSDN)
		DeferCleanup(func() { operator.Stop() })
	})

	It("is not upgraded, with or without the plugin", func(ctx SpecContext) {
		operator.Settle(ctx)
		playController(ctx, cluster)
		create(ctx, cluster, sdntest.UsersObjects()...)
		for _, options := range [][]func(*netop.Options){nil, {withSDN}} {
			start("4.17.0", options...)
			Eventually(ctx, func() error {
				_, err := operator.Reconcile(ctx, reconcile.Request{})
				return err
			}).Should(MatchError(ContainSubstring("Go back to 4.16.0, migrate to OVNKubernetes")))
			status(ctx).Should(Show("Degraded=True UnsupportedUpgrade"))
			Expect(operator.Writes()).NotTo(ContainElement(HaveField("Namespace", BeElementOf("openshift-sdn"))))
			Expect(Live(ctx, cluster, DaemonSet("openshift-multus", "multus")).Annotations).To(ContainElement("4.16.0"))
		}
		start("4.16.0")
		status(ctx).Should(Show("Degraded=True UnsupportedUpgrade", "SDN_IMAGE"))
		start("4.16.0", withSDN)
		operator.Settle(ctx)
	})

	It("does not begin while an egress router runs, or at an edit of the mode", func(ctx SpecContext) {
		create(ctx, cluster, `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: default}}`, router)
		Expect(operator.PlanMigration(ctx, netop.Proposal{})).To(And(HaveField("Blockers", BeEmpty()), HaveField("Conversions", ContainElements(
			conversion(plugin.Inconvertible, "Pod shop/router", "EgressRouter"), conversion(plugin.Convertible, "EgressNetworkPolicy lab/default", "EgressFirewall")))))
		request(ctx, ovnType)
		status(ctx).Should(Show("Degraded=True NetworkTypeMigrationFailed", "Pod shop/router"))
		Expect(operator.Count("live_migration_blocked", "UnsupportedMACVLANInterface")).To(Equal(1))
		request(ctx, sdnType)
		EditOperator(ctx, cluster, `{"migration":{"mode":"Live","networkType":"OVNKubernetes"}}`)
		status(ctx).Should(Show("Degraded=True InvalidOperatorConfig", "is the operator's to set"))
		EditOperator(ctx, cluster, `{"migration":null}`)
		Expect(cluster.Client.Delete(ctx, Object("v1", "Pod", "shop", "router"), client.GracePeriodSeconds(0))).To(Succeed())
		operator.Settle(ctx)
		Expect(Exists(ctx, cluster, ovnDaemons)).To(BeFalse())
	})

	It("calls the migration off in the first step", func(ctx SpecContext) {
		Expect(cluster.DaemonSet(ovnDaemons.Namespace, ovnDaemons.Name).Hold(ctx)).To(Succeed())
		request(ctx, ovnType)
		waits(ctx, "step 1 of 4", "ovnkube-node", "OpenShiftSDN 1450, nodes OpenShiftSDN")
		request(ctx, sdnType)
		ends(ctx, sdnType, "OpenShiftSDN 1450", ovnDaemons)
		Expect(cluster.DaemonSet(ovnDaemons.Namespace, ovnDaemons.Name).Finish(ctx)).To(Succeed())
	})

	It("waits for each pool and each node, stops at a degraded pool, and puts back an edit", func(ctx SpecContext) {
		workers := cluster.MachineConfigPool("worker")
		Expect(workers.Hold(ctx)).To(Succeed())
		Patch(ctx, cluster, node("node-1"), runsSDN)
		request(ctx, ovnType)
		const lowered = "OpenShiftSDN 1400, nodes OpenShiftSDN 1450 1400 1500"
		waits(ctx, "step 2 of 4", "MachineConfigPool worker to update", lowered)
		status(ctx).Should(Show("Upgradeable=False NetworkMigrationInProgress"))
		Expect(operator.Count("live_migration_condition", "NetworkTypeMigrationTargetCNIAvailable")).To(Equal(1))

		Expect(workers.Fail(ctx)).To(Succeed())
		status(ctx).Should(Show("Degraded=True NetworkTypeMigrationFailed", "worker is degraded"))
		EditOperator(ctx, cluster, `{"migration":null}`)
		Eventually(ctx, func() *operv1.NetworkMigration {
			return Live(ctx, cluster, &operv1.Network{ObjectMeta: named}).Spec.Migration
		}).ShouldNot(BeNil())
		Expect(published(ctx)).To(Equal(lowered))
		Expect(sdntest.Settings(ctx, cluster.Client, ovnType)).To(BeEmpty())

		Expect(workers.Finish(ctx)).To(Succeed())
		waits(ctx, "step 3 of 4", "Node node-1", "OVNKubernetes 1400, nodes OVNKubernetes")
		Expect(Exists(ctx, cluster, sdnDaemons)).To(BeTrue())
		Patch(ctx, cluster, node("node-1"), `{"metadata":{"labels":{"migration.network.openshift.io/plugin":null}}}`)
		ends(ctx, ovnType, "OVNKubernetes 1400", sdnDaemons)
		Expect(Live(ctx, cluster, &operv1.Network{ObjectMeta: named}).Spec.DefaultNetwork.OpenShiftSDNConfig).To(BeNil())
	})

	It("is rolled back live", func(ctx SpecContext) {
		workers := cluster.MachineConfigPool("worker")
		Expect(workers.Hold(ctx)).To(Succeed())
		request(ctx, sdnType)
		waits(ctx, "step 2 of 4", "MachineConfigPool worker to update", "OpenShiftSDN 1400, nodes OpenShiftSDN 1400 1400 1500")
		Patch(ctx, cluster, node("node-0"), runsSDN)
		Patch(ctx, cluster, node("node-1"), runsSDN)
		Expect(workers.Finish(ctx)).To(Succeed())
		waits(ctx, "step 3 of 4", "to be converted", "OpenShiftSDN 1450, nodes OpenShiftSDN")
		playController(ctx, cluster)
		ends(ctx, sdnType, "OpenShiftSDN 1450", ovnDaemons)
		Expect(Live(ctx, cluster, node("node-1"))).To(And(
			HaveField("Labels", Not(HaveKey(HavePrefix("migration.")))), HaveField("Annotations", Not(HaveKey(HavePrefix("k8s.ovn.org"))))))
	})

	It("goes live to OVN-Kubernetes and through every release, loses no setting, and is never Degraded", func(ctx SpecContext) {
		changes, err := cluster.Client.Watch(ctx, &configv1.ClusterOperatorList{}, client.MatchingFields{"metadata.name": "network"},
			&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}) // without one, it fails while the server's cache is behind
		Expect(err).NotTo(HaveOccurred())
		var watching sync.WaitGroup
		var degraded []string
		var lastVersion string
		watching.Go(func() {
			for event := range changes.ResultChan() {
				if seen, ok := event.Object.(*configv1.ClusterOperator); ok {
					for _, c := range seen.Status.Conditions {
						if c.Type == configv1.OperatorDegraded && c.Status == configv1.ConditionTrue {
							degraded = append(degraded, c.Message)
						}
					}
					lastVersion = seen.Status.Versions[0].Version
				}
			}
		})

		request(ctx, ovnType)
		ends(ctx, ovnType, "OVNKubernetes 1400", sdnDaemons)
		status(ctx).Should(Show("Upgradeable=True"))
		for _, version := range versions[1:] {
			By("upgrading to " + version)
			start(version) // these releases name no image for OpenShiftSDN
			operator.Settle(ctx)
			Expect(sdntest.Settings(ctx, cluster.Client, ovnType)).To(Equal(sdntest.UsersSettings()))
		}
		changes.Stop()
		watching.Wait()
		Expect(strings.Join(degraded, "\n")).To(BeEmpty())
		Expect(lastVersion).To(Equal("5.0.0"), "the watch saw it all")
	})
})
