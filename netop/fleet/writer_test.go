package fleet_test

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	. "example.com/netop/internal/testing/operatortest"
)

// rolesOf returns those that an operator with these options takes.
func rolesOf(options *netop.Options) <-chan netop.Role {
	roles := make(chan netop.Role, 100)
	options.Lease.OnRole = func(role netop.Role, _ error) { roles <- role }
	return roles
}

var _ = Describe("A fleet lists as running", func() {
	It("no cluster whose operator could not start", func(ctx SpecContext) {
		log := gbytes.NewBuffer()
		clusters, err := fleet.New(fleet.Options{Logger: funcr.New(func(_, line string) { _, _ = log.Write([]byte(line)) }, funcr.Options{})})
		Expect(err).NotTo(HaveOccurred())
		running, stop := context.WithCancel(ctx)
		done := make(chan error, 1)
		go func() { done <- clusters.Start(running) }()

		options := netop.Options{Config: unreachable(), Release: calico.member(calico.Connect(), nil).Release, Metrics: prometheus.NewRegistry()}
		Expect(clusters.Set("first", "1", options)).To(Succeed())
		Eventually(ctx, clusters.Running).Should(ConsistOf("first"))
		Expect(clusters.Set("second", "1", options)).To(Succeed(), "whose metrics collide with the first's")
		Eventually(ctx, log).Should(gbytes.Say("could not start the operator"))
		Expect(clusters.Running()).To(ConsistOf("first"))
		Expect(clusters.StatusManager("second")).To(BeNil())
		stop()
		Expect(<-done).To(Succeed())
	})

	It("no cluster that another operator has, until that one stops", func(ctx SpecContext) {
		var othersRoles <-chan netop.Role
		other := calico.operator(management.Connect(), DefaultLease, func(o *netop.Options) { othersRoles = rolesOf(o) }).Run()
		Eventually(ctx, othersRoles).Should(Receive(Equal(netop.RoleLeader)))

		clusters, _ := run(fleet.Options{})
		shared, upstairs := share()
		connection := calico.Connect()
		options := calico.member(connection, shared)
		roles := rolesOf(&options)
		Expect(clusters.Set("calico", "1", options)).To(Succeed())
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleStandby)))
		Eventually(ctx, connection.Requests).Should(ContainElement(HaveField("Verb", "watch")))
		Expect(clusters.Running()).To(BeEmpty())
		Expect(connection.Writes()).To(BeEmpty())
		Expect(upstairs.Requests()).To(BeEmpty())

		other.Stop()
		Eventually(ctx, clusters.Running).Should(ConsistOf("calico"))
		calico.settle(ctx)
	})
})

var _ = DescribeTable("A hosted cluster's operator that cannot get at the Lease reports the outage, and recovers", func(ctx SpecContext, heldBefore bool) {
	var roles <-chan netop.Role
	operator := calico.operator(management.Connect(), func(o *netop.Options) {
		o.Lease = netop.Lease{RetryPeriod: 200 * time.Millisecond, RenewDeadline: 5 * time.Second, LeaseDuration: time.Hour}
		roles = rolesOf(o)
	})
	if heldBefore {
		operator.Run()
		calico.settle(ctx)
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleLeader)))
	}
	heal := operator.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusServiceUnavailable}}})
	if !heldBefore {
		operator.Run()
	}
	Eventually(ctx, roles).Should(Receive(Equal(netop.RoleCutOff)))
	operator.Reset()
	Eventually(ctx, calico.mirrored).Should(Show("NetworkOperatorAvailable=Unknown", "network-operator-lock"))
	calico.Clock.Step(gracePeriod)
	Eventually(ctx, func() int { return operator.Count("condition", "Degraded") }).Should(Equal(1))
	Eventually(ctx, operator.Requests).ShouldNot(BeEmpty(), "the next attempt at the Lease")
	Expect(operator.Requests()).To(HaveEach(HaveField("Resource", "leases")))

	heal()
	calico.settle(ctx)
},
	Entry("from the start", false),
	Entry("after holding it", true),
)
