package status_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/internal/marks"
	"example.com/netop/status"
)

func addPool(ctx context.Context, name string, paused bool, roles ...string) *mcfgv1.MachineConfigPool {
	GinkgoHelper()
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: mcfgv1.MachineConfigPoolSpec{
		Paused: paused,
		MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: marks.MachineConfigRoleLabel, Operator: metav1.LabelSelectorOpIn, Values: roles},
		}},
	}}
	Expect(cluster.Client.Create(ctx, pool)).To(Succeed())
	return pool
}

func reportPool(ctx context.Context, pool *mcfgv1.MachineConfigPool, source, condition string) {
	GinkgoHelper()
	Expect(cluster.Client.Status().Patch(ctx, pool, merge(fmt.Sprintf(
		`{"status":{"configuration":{"source":[{"name":%q}]},"conditions":[{"type":%q,"status":"True"}]}}`, source, condition)))).To(Succeed())
}

var _ = Describe("A MachineConfig", func() {
	const listed = `{"RenderedMachineConfig":[{"Name":"80-ipsec","Role":"worker"}]}`
	var (
		without, with         status.Pass
		worker, infra, master *mcfgv1.MachineConfigPool
	)
	waiting := state{"True", "True MachineConfig", "False", target}
	stored := func(ctx context.Context) string { return fetch(ctx, clusterOperator()).Annotations[machineConfigsKey] }

	BeforeEach(func(ctx SpecContext) {
		without = passOf(install(ctx))
		with = without
		with.MachineConfigs = []status.MachineConfig{{Name: "80-ipsec", Role: "worker"}}
		worker, infra, master = addPool(ctx, "worker", false, "worker"), addPool(ctx, "infra", false, "infra", "worker"), addPool(ctx, "master", false, "master")
		addPool(ctx, "paused", true, "worker")
	})

	It("progresses until every unpaused pool of its role has it, and on removal until none has", func(ctx SpecContext) {
		passed(with)
		reportPool(ctx, worker, "80-ipsec", "Updated")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(waiting))
		Expect(condition(ctx, "Progressing").Message).To(Equal(`MachineConfigPool "infra" has yet to roll out MachineConfig "80-ipsec"`))
		Expect(stored(ctx)).To(MatchJSON(listed))

		By("a pool that has it, and updates for some other reason")
		reportPool(ctx, infra, "80-ipsec", "Updating")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))

		By("a restart, which is no removal")
		restart()
		manager.Report(status.SourceMainPass, transient("BootstrapError"))
		Expect(writesOfSync(ctx)).To(BeEmpty())

		passed(without)
		reportPool(ctx, infra, "00-base", "Updated")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(waiting))
		Expect(stored(ctx)).To(MatchJSON(listed))

		By("a restart in the middle of the removal")
		restart()
		manager.Report(status.SourceMainPass, transient("BootstrapError"))
		Expect(writesOfSync(ctx)).To(BeEmpty())
		passed(without)
		Expect(writesOfSync(ctx)).To(BeEmpty())

		reportPool(ctx, worker, "00-base", "Updated")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
		Expect(stored(ctx)).To(MatchJSON(`{"RenderedMachineConfig":[]}`))

		connection.Reset()
		sync(ctx)
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Resource", "machineconfigpools")))
	})

	It("is degraded by a pool of its role only", func(ctx SpecContext) {
		passed(with)
		reportPool(ctx, master, "00-base", "Degraded")
		sync(ctx)
		Expect(summary(ctx)).To(Equal(waiting))

		reportPool(ctx, infra, "00-base", "Degraded")
		sync(ctx)
		Expect(condition(ctx, "Degraded")).To(And(HaveField("Reason", "MachineConfig"), HaveField("Message", ContainSubstring(`"infra"`))))

		passed(without)
		sync(ctx)
		sync(ctx)
		Expect(summary(ctx)).To(Equal(healthy))
	})
})
