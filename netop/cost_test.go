package netop_test

import (
	"context"
	"math"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
	"example.com/netop/render"
)

// The ceilings leave room for passes and status writes that interleave differently on a busy machine.
const (
	installRequests = 415
	installWrites   = 205
	// installWritesButStatus leaves out conflicts too, and so has no such variety: most are the one write that creates an object.
	installWritesButStatus = 183
	idleAllocations        = 9500
)

var _ = Describe("An operator's cost", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var operator *Operator
	var renders atomic.Int32
	var secondCA atomic.Bool

	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{})
		operator = New(cluster, silently, func(o *netop.Options) {
			o.HoldRestarts = true // as in a fleet
			o.Components = []render.Component{{Name: "counter", Render: func(*render.Input, *render.Builder) error {
				renders.Add(1)
				return nil
			}}}
			o.SystemTrustBundle = func() ([]byte, error) {
				if secondCA.Load() {
					return slices.Concat(cluster.Config.CAData, cluster.Config.CAData), nil
				}
				return cluster.Config.CAData, nil
			}
		}).Run().Settle(ctx)
	})
	pass := func(ctx context.Context) {
		GinkgoHelper()
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
	}
	rest := func(ctx context.Context) {
		GinkgoHelper()
		operator.Settle(ctx)
		Eventually(ctx, func() (int32, error) {
			before := renders.Load()
			_, err := operator.Reconcile(ctx, reconcile.Request{})
			return renders.Load() - before, err
		}).MustPassRepeatedly(3).Should(BeZero())
	}

	It("of an install is little more than a write for each object", func() {
		requests, writes := operator.Requests(), operator.Writes()
		butStatus := slices.DeleteFunc(slices.Clone(writes), func(r envtest.Request) bool {
			return r.Subresource == "status" || r.Resource == "clusteroperators" || r.Status == http.StatusConflict
		})
		AddReportEntry("requests, writes, and writes other than of the status", []int{len(requests), len(writes), len(butStatus)})
		Expect(len(requests)).To(BeNumerically("<=", installRequests), "%v", requests)
		Expect(len(writes)).To(BeNumerically("<=", installWrites), "%v", writes)
		Expect(len(butStatus)).To(BeNumerically("<=", installWritesButStatus), "%v", butStatus)
	})

	It("of an idle pass is no request, no render and few allocations", func(ctx SpecContext) {
		rest(ctx)
		operator.Reset()
		before, fewest := renders.Load(), math.Inf(1)
		for range 10 { // the count includes what other goroutines allocate meanwhile
			fewest = min(fewest, testing.AllocsPerRun(1, func() { pass(ctx) }))
		}
		AddReportEntry("allocations", fewest)
		Expect(fewest).To(BeNumerically("<=", idleAllocations))
		Expect(renders.Load()).To(Equal(before))
		Expect(operator.Requests()).To(BeEmpty())
		Expect(operator.Restarts().Known).To(BeTrue())
	})

	editConfig := func(ctx context.Context) {
		Patch(ctx, cluster, ovnConfig.DeepCopy(), `{"data":{"ovnkube.conf":"edited"}}`)
	}
	DescribeTable("of an idle pass does not keep it from noticing", func(ctx SpecContext, change func(context.Context), write string) {
		rest(ctx)
		operator.Reset()
		change(ctx)
		Eventually(ctx, operator.Writes).Should(ContainElement(WithTransform(envtest.Request.String, Equal(write))))
	},
		Entry("an edited operand", editConfig, "apply configmaps openshift-ovn-kubernetes/ovnkube-config"),
		Entry("a deleted operand", func(ctx context.Context) {
			Expect(cluster.Client.Delete(ctx, Object("v1", "ServiceAccount", "openshift-multus", "multus"))).To(Succeed())
		}, "apply serviceaccounts openshift-multus/multus"),
		Entry("an edit that a lost watch never showed", func(ctx context.Context) {
			defer operator.HoldWatches(nil)()
			editConfig(ctx)
			operator.CutWatches(nil)
		}, "apply configmaps openshift-ovn-kubernetes/ovnkube-config"),
		Entry("an emptied inventory", func(ctx context.Context) {
			emptied := client.RawPatch(types.MergePatchType, []byte(`{"status":{"relatedObjects":null}}`))
			Expect(cluster.Client.Status().Patch(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}, emptied)).To(Succeed())
		}, "patch clusteroperators/status network"),
		Entry("lost fingerprints", func(ctx context.Context) {
			Expect(cluster.Client.Delete(ctx, ConfigMap(operatorNamespace, "applied-fingerprints"))).To(Succeed())
		}, "apply configmaps openshift-network-operator/applied-fingerprints"),
		Entry("a new fact", func(ctx context.Context) {
			override := ConfigMap(operatorNamespace, "iptables-alerter-config")
			override.Data = map[string]string{"enabled": "false"}
			Expect(cluster.Client.Create(ctx, override)).To(Succeed())
		}, "delete daemonsets openshift-network-operator/iptables-alerter"),
		Entry("a changed trust bundle of the system", func(ctx context.Context) {
			secondCA.Store(true)
			pass(ctx)
		}, "patch configmaps openshift-config-managed/trusted-ca-bundle"),
	)

	It("of an idle pass does not keep it from following an opened gate", func(ctx SpecContext) {
		rest(ctx)
		Expect(operator.Restarts().RolledOut).To(BeFalse())
		operator.AllowRestarts(true)
		Eventually(ctx, operator.Restarts).Should(HaveField("RolledOut", true))
		rest(ctx)
		Expect(operator.Restarts().RolledOut).To(BeTrue())
	})
})
