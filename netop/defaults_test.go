package netop_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = Describe("With default options", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	lock := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: "network-operator-lock"}}
	holder := func(ctx context.Context) string { return *Live(ctx, cluster, lock).Spec.HolderIdentity }
	heldByUpstream := func(ctx context.Context, renewed time.Time) {
		upstreams := lock.DeepCopy()
		upstreams.Spec = coordinationv1.LeaseSpec{HolderIdentity: new("upstream"), LeaseDurationSeconds: new(int32(3600)), RenewTime: &metav1.MicroTime{Time: renewed}}
		Expect(cluster.Client.Create(ctx, upstreams)).To(Succeed())
	}
	withRoles := func(adjust ...func(*netop.Options)) (*Operator, <-chan netop.Role) {
		roles := make(chan netop.Role, 100)
		return New(cluster, append([]func(*netop.Options){DefaultLease, func(o *netop.Options) {
			o.Lease.OnRole = func(role netop.Role, _ error) { roles <- role }
		}}, adjust...)...), roles
	}
	quickly := func(o *netop.Options) {
		o.Lease.RetryPeriod, o.Lease.RenewDeadline, o.Lease.LeaseDuration = 200*time.Millisecond, 5*time.Second, time.Hour
		o.Controllers = []netop.Controller{}
	}

	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{Versions: []string{"4.22.0", "4.22.1"}})
	})
	BeforeEach(func(ctx SpecContext) {
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, lock.DeepCopy()))).To(Succeed())
	})

	It("the nodes get the cluster's internal address, and the cluster the system's CAs", func(ctx SpecContext) {
		operator := New(cluster, func(o *netop.Options) { o.SystemTrustBundle = nil }).Run().Settle(ctx)
		infrastructure := Live(ctx, cluster, &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
		internal := infrastructure.Status.APIServerInternalURL
		Expect(Live(ctx, cluster, ovnConfig).Data["ovnkube.conf"]).To(ContainSubstring(internal))
		bundle := Live(ctx, cluster, ConfigMap("openshift-config-managed", "trusted-ca-bundle")).Data["ca-bundle.crt"]
		Expect(cert.ParseCertsPEM([]byte(bundle))).NotTo(BeEmpty())

		By("keeping what runs when that address is lost")
		setAddress := func(ctx context.Context, address string) {
			Expect(cluster.Client.Status().Patch(ctx, infrastructure,
				client.RawPatch(types.MergePatchType, []byte(`{"status":{"apiServerInternalURI":"`+address+`"}}`)))).To(Succeed())
		}
		operator.Reset()
		DeferCleanup(setAddress, internal)
		setAddress(ctx, "")
		eventuallyStatus(ctx, cluster).Should(Show("Progressing=True", "status.apiServerInternalURI"))
		Expect(OperandWrites(operator.Writes())).To(BeEmpty())
	})

	It("an operator of another release writes nothing until the first has stopped", func(ctx SpecContext) {
		first := New(cluster, DefaultLease).Run().Settle(ctx)
		second, roles := withRoles(Release("4.22.1"))
		second.Run()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleStandby)))
		Expect(second.Reconcile(ctx, reconcile.Request{})).Error().To(And(MatchError(netop.ErrLeaseHeld), MatchError(ContainSubstring(holder(ctx)))))
		Expect(second.Writes()).To(BeEmpty())
		Expect(second.Metrics.Gather()).To(BeEmpty())

		first.Stop()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleLeader)))
		second.Settle(ctx).Stop()
		Expect(holder(ctx)).To(BeEmpty())
	})

	It("neither Start nor Reconcile writes beside upstream", func(ctx SpecContext) {
		heldByUpstream(ctx, time.Now())
		operator, roles := withRoles()
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().To(MatchError(netop.ErrLeaseHeld))
		operator.Run()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleStandby)))
		operator.Stop()
		Expect(operator.Writes()).To(BeEmpty())
		Expect(holder(ctx)).To(Equal("upstream"))
	})

	It("Reconcile goes ahead once the holder has long been silent, but not while it cannot tell", func(ctx SpecContext) {
		heldByUpstream(ctx, time.Now().Add(-2*time.Hour))
		operator, _ := withRoles(quickly)
		heal := operator.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().To(MatchError(ContainSubstring("network-operator-lock")))
		Expect(operator.Requests()).To(HaveEach(HaveField("Resource", "leases")))
		heal()
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
	})

	It("an operator that loses the Lease stops writing, and goes on when it is free again", func(ctx SpecContext) {
		operator, roles := withRoles(quickly, Release("4.22.1"), func(o *netop.Options) { o.Controllers = nil })
		operator.Run()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleLeader)))
		Patch(ctx, cluster, lock.DeepCopy(), `{"spec":{"holderIdentity":"upstream"}}`)
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleStandby)))

		operator.Reset()
		Expect(cluster.Client.Delete(ctx, ovnConfig.DeepCopy())).To(Succeed())
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().To(MatchError(netop.ErrLeaseHeld))
		Expect(operator.Writes()).To(BeEmpty())
		Expect(operator.Count("condition")).To(BeZero())

		Patch(ctx, cluster, lock.DeepCopy(), `{"spec":{"holderIdentity":""}}`)
		Eventually(ctx, Exists).WithArguments(cluster, ovnConfig).Should(BeTrue())
	})

	It("a deleted Lease stays its holder's", func(ctx SpecContext) {
		heldByUpstream(ctx, time.Now())
		operator, roles := withRoles(quickly)
		operator.Run()
		Eventually(ctx, roles).Should(Receive(Equal(netop.RoleStandby)))
		Expect(cluster.Client.Delete(ctx, lock.DeepCopy())).To(Succeed())
		Eventually(ctx, func() (looks int) {
			for _, request := range operator.Requests() {
				if request.Status == http.StatusNotFound {
					looks++
				}
			}
			return looks
		}).Should(BeNumerically(">", 1))
		Expect(operator.Writes()).To(BeEmpty())
	})
})
