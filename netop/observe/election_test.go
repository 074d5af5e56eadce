package observe_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/observe"
)

var _ = It("lets one process at a time observe and sync, whichever part of each starts first", func(ctx SpecContext) {
	base, _ := connect()
	process := func(name string) (*observe.Syncer, *observe.Controller, *envtest.Connection) {
		connection, target := cluster.Connect(), base
		target.Config, target.NoLease = connection.Config, false
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(users, name), Data: text{"by": name}})
		syncer := must(observe.NewSyncer(observe.SyncerOptions{Target: target, Namespaces: []string{users, operand}}))
		return syncer, must(observe.New(observe.Options{Target: target, Sync: syncer, Observers: []observe.Observer{
			func(_ context.Context, in observe.Inputs, _ config) (config, error) {
				return config{"by": name}, in.Sync.SyncConfigMap(observe.Rule{
					Source: client.ObjectKey{Namespace: users, Name: name}, Destination: client.ObjectKey{Namespace: operand, Name: "copy"},
				})
			},
		}})), connection
	}
	firstSyncer, firstController, _ := process("first")
	secondSyncer, secondController, second := process("second")
	copied := get[corev1.ConfigMap](operand, "copy")

	stopSyncer := run(firstSyncer)
	Eventually(ctx, conditions).Should(ContainElement(HavePrefix("ResourceSyncControllerDegraded=False")))
	run(secondController)
	run(secondSyncer)
	Eventually(ctx, second.Requests).Should(ContainElement(HaveField("Verb", "watch")))
	stopController := run(firstController)
	Eventually(ctx, copied).Should(HaveField("Data", text{"by": "first"}))

	By("keeping the Lease while any part runs")
	stopSyncer()
	patch(ctx, operatorObject(), `{"spec":{"observedConfig":{"by":"hand"}}}`)
	Eventually(ctx, observedConfig).Should(MatchJSON(`{"by":"first"}`))
	Expect(second.Requests()).To(HaveEach(HaveField("Resource", "leases")))
	Expect(second.Writes()).To(BeEmpty())

	stopController()
	Eventually(ctx, observedConfig).Should(MatchJSON(`{"by":"second"}`))
	Eventually(ctx, copied).Should(HaveField("Data", text{"by": "second"}))
})

var _ = It("keeps out a second controller of one condition, and not that of another", func(ctx SpecContext) {
	base, _ := connect()
	start := func(prefix, value string) (*envtest.Connection, func()) {
		connection, target := cluster.Connect(), base
		target.Config, target.NoLease = connection.Config, false
		return connection, run(must(observe.New(observe.Options{
			Target: target, ConditionPrefix: prefix, Path: []string{prefix}, Observers: []observe.Observer{returning(config{"by": value}, nil)},
		})))
	}
	_, stop := start("A", "first")
	start("B_", "other") // no Lease can have this in its name
	Eventually(ctx, observedConfig).Should(MatchJSON(`{"A":{"by":"first"},"B_":{"by":"other"}}`))
	second, _ := start("A", "second")
	Eventually(ctx, second.Requests).Should(ContainElement(HaveField("Verb", "watch")))
	Expect(second.Requests()).To(HaveEach(HaveField("Resource", "leases")))
	stop()
	Eventually(ctx, observedConfig).Should(MatchJSON(`{"A":{"by":"second"},"B_":{"by":"other"}}`))
})
