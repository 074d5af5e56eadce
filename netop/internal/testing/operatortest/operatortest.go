// Package operatortest runs an operator, through its public API, for specs.
package operatortest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
)

// Operator is an operator with a request log and a metrics registry of its own.
type Operator struct {
	*netop.Operator
	*envtest.Connection

	Cluster *envtest.Cluster
	Metrics *prometheus.Registry
	// Stop ends a started operator and waits for it. It may be called again.
	Stop func()

	version string
}

// New returns an operator of release 4.22.0 on the cluster's clock. That stands
// still, so whatever the operator does is not owed to a resync. It takes no
// Lease, whose renewals follow the wall clock and would show in its request log.
func New(cluster *envtest.Cluster, adjust ...func(*netop.Options)) *Operator {
	GinkgoHelper()
	o := &Operator{Connection: cluster.Connect(), Cluster: cluster, Metrics: prometheus.NewRegistry(), Stop: func() {}}
	options := netop.Options{
		Config: o.Config, Release: rendertest.Release(rendertest.Version), Clock: cluster.Clock, Logger: GinkgoLogr, Metrics: o.Metrics,
		Lease: netop.Lease{Disable: true}, SystemTrustBundle: func() ([]byte, error) { return cluster.Config.CAData, nil },
	}
	for _, f := range adjust {
		f(&options)
	}
	var err error
	o.Operator, err = netop.New(options)
	Expect(err).NotTo(HaveOccurred())
	o.version = options.Release.Version
	return o
}

// Release is an option for [New].
func Release(version string) func(*netop.Options) {
	return func(o *netop.Options) { o.Release = rendertest.Release(version) }
}

// DefaultLease is an option for [New].
func DefaultLease(o *netop.Options) { o.Lease = netop.Lease{} }

// Run starts the operator until Stop, or the end of the current Ginkgo node's scope.
func (o *Operator) Run() *Operator {
	DeferCleanup(o.RunUntilStopped().Stop)
	return o
}

// RunUntilStopped is [Operator.Run] outside Ginkgo.
func (o *Operator) RunUntilStopped() *Operator {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- o.Start(ctx) }()
	o.Stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(Succeed())
	})
	return o
}

// Settle waits until the cluster reports the operator's release with nothing
// under way or wrong, and a started operator has nothing left to ask or write.
func (o *Operator) Settle(ctx context.Context) *Operator {
	GinkgoHelper()
	Eventually(ctx, o.CheckSettled).Should(Succeed())
	return o
}

// CheckSettled is one look of [Operator.Settle].
func (o *Operator) CheckSettled(g Gomega, ctx context.Context) { //nolint:revive // the order that Eventually wants
	g.Expect(Status(ctx, o.Cluster)).To(BeSettledAt(o.version))
	g.Expect(o.RequestsOfAPass(ctx)).To(BeEmpty())
	g.Expect(Status(ctx, o.Cluster)).To(BeSettledAt(o.version))
	// The sysctl allowlist is copied at each start, and counts towards no condition.
	g.Expect(Exists(ctx, o.Cluster, DaemonSet("openshift-multus", "cni-sysctl-allowlist-ds"))).To(BeFalse())
}

// RequestsOfAPass reconciles once, and returns the requests made meanwhile.
func (o *Operator) RequestsOfAPass(ctx context.Context) ([]envtest.Request, error) {
	before := len(o.Requests())
	_, err := o.Reconcile(ctx, reconcile.Request{})
	return o.Requests()[before:], err
}

// Count sums a counter, or a histogram's observations, over the series that have all the label values.
func (o *Operator) Count(name string, labelValues ...string) (total int) {
	GinkgoHelper()
	families, err := o.Metrics.Gather()
	Expect(err).NotTo(HaveOccurred())
	for _, family := range families {
		for _, series := range family.GetMetric() {
			matched := 0
			for _, label := range series.GetLabel() {
				if slices.Contains(labelValues, label.GetValue()) {
					matched++
				}
			}
			if family.GetName() == "openshift_network_operator_"+name && matched == len(labelValues) {
				total += int(series.GetCounter().GetValue()+series.GetGauge().GetValue()) + int(series.GetHistogram().GetSampleCount())
			}
		}
	}
	return total
}

// Status is the ClusterOperator's status as lines, which read well in a
// failure: "Available=True", "Degraded=True Reason: message", "version=4.22.0".
func Status(ctx context.Context, cluster *envtest.Cluster) (lines []string, err error) {
	var operator configv1.ClusterOperator
	if err := cluster.Client.Get(ctx, client.ObjectKey{Name: "network"}, &operator); err != nil {
		return nil, err
	}
	for _, c := range operator.Status.Conditions {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message), " :"))
	}
	for _, version := range operator.Status.Versions {
		lines = append(lines, "version="+version.Version)
	}
	return lines, nil
}

// BeSettledAt matches a [Status].
func BeSettledAt(version string) types.GomegaMatcher {
	return ContainElements("Available=True", "Progressing=False", "Degraded=False", "version="+version)
}

// Show matches a [Status] with a line that starts with prefix and has each of the phrases.
func Show(prefix string, phrases ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HavePrefix(prefix)}
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring(phrase))
	}
	return ContainElement(And(matchers...))
}

// EditOperator merges JSON into the spec of Network.operator, as oc patch would.
func EditOperator(ctx context.Context, cluster *envtest.Cluster, spec string) {
	GinkgoHelper()
	Patch(ctx, cluster, &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, `{"spec":`+spec+`}`)
}

// EditCluster is [EditOperator] for Network.config.
func EditCluster(ctx context.Context, cluster *envtest.Cluster, spec string) {
	GinkgoHelper()
	Patch(ctx, cluster, &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, `{"spec":`+spec+`}`)
}

// OVN wraps JSON for [EditOperator].
func OVN(config string) string { return `{"defaultNetwork":{"ovnKubernetesConfig":` + config + `}}` }

// Patch is an administrator's merge patch.
func Patch(ctx context.Context, cluster *envtest.Cluster, object client.Object, patch string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(ctx, object, client.RawPatch(apitypes.MergePatchType, []byte(patch)), client.FieldOwner("kubectl-patch"))).To(Succeed())
}
