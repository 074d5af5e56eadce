package envtest_test

import (
	"context"
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

func ExampleRelease() {
	fmt.Println(envtest.Release("4.22.0").Images.OVN)
	// Output: example.invalid/ovn-kubernetes:4.22.0
}

// readOnce ends a wait after its first look.
type readOnce struct {
	client.WithWatch
	done func()
}

func (r readOnce) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	defer r.done()
	return r.WithWatch.Get(ctx, key, object, options...)
}

var _ = Describe("AwaitOperator", func() {
	gaveUp := errors.New("gave up")
	lookOnce := func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		impatient := &envtest.Cluster{Client: readOnce{cluster.Client, func() { cancel(gaveUp) }}}
		return impatient.AwaitOperator(ctx, "awaited", "4.22.1")
	}
	publish := func(ctx context.Context, version, available, progressing, degraded string) {
		operator := create(ctx, &configv1.ClusterOperator{ObjectMeta: named("", "awaited")})
		operator.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: version}}
		for kind, status := range map[configv1.ClusterStatusConditionType]string{"Available": available, "Progressing": progressing, "Degraded": degraded} {
			operator.Status.Conditions = append(operator.Status.Conditions, configv1.ClusterOperatorStatusCondition{
				Type: kind, Status: configv1.ConditionStatus(status), Reason: "Because", LastTransitionTime: metav1.Now(),
			})
		}
		Expect(cluster.Client.Status().Update(ctx, operator)).To(Succeed())
	}

	It("returns once the operator has settled at the version", func(ctx SpecContext) {
		Expect(lookOnce(ctx)).To(MatchError(ContainSubstring(`"awaited" not found`)))
		publish(ctx, "4.22.1", "True", "False", "False")
		Expect(cluster.AwaitOperator(ctx, "awaited", "4.22.1")).To(Succeed())
	})

	DescribeTable("says what it last saw", func(ctx SpecContext, version, available, progressing, degraded, seen string) {
		publish(ctx, version, available, progressing, degraded)
		Expect(lookOnce(ctx)).To(And(MatchError(gaveUp), MatchError(ContainSubstring(seen))))
	},
		Entry("another version", "4.22.0", "True", "False", "False", "operator 4.22.0"),
		Entry("not available", "4.22.1", "False", "False", "False", "Available=False Because"),
		Entry("progressing", "4.22.1", "True", "True", "False", "Progressing=True Because"),
		Entry("degraded", "4.22.1", "True", "False", "True", "Degraded=True Because"),
	)
})
