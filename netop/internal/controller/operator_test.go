package controller_test

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/render"
	"example.com/netop/status"
)

// operator is an instance that runs one controller, with a clock, a log and a request log of its own.
type operator struct {
	*netop.Operator
	*envtest.Connection

	clock *clocktesting.FakeClock
	log   *gbytes.Buffer
	build func() *operator
}

type option = func(*netop.Options)

func newOperator(name netop.Controller, adjust ...option) *operator {
	GinkgoHelper()
	clock := clocktesting.NewFakeClock(time.Now().Truncate(time.Second))
	var build func() *operator
	build = func() *operator {
		o := &operator{Connection: cluster.Connect(), clock: clock, log: gbytes.NewBuffer(), build: build}
		options := netop.Options{
			Config: o.Config, Clock: clock, Controllers: []netop.Controller{name}, Lease: netop.Lease{Disable: true},
			Release: render.Release{Version: "4.22.0", Images: render.Images{Multus: "example.invalid/multus", EgressRouterCNI: "example.invalid/router"}},
			Logger: funcr.New(func(_, line string) {
				GinkgoWriter.Println(line)
				_, _ = o.log.Write([]byte(line + "\n"))
			}, funcr.Options{Verbosity: 10}),
		}
		for _, change := range adjust {
			change(&options)
		}
		o.Operator = must(netop.New(options))
		return o
	}
	return build()
}

func hosted(options *netop.Options) {
	options.Hosted = &netop.Hosted{Config: cluster.Config, Namespace: "red", Name: "guest", NoConditions: true}
}

type interceptor struct {
	next   http.RoundTripper
	handle func(next http.RoundTripper, request *http.Request) (*http.Response, error)
}

func (i interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	return i.handle(i.next, request)
}

// intercept puts handle between the operator and the API server.
func intercept(options *netop.Options, handle func(http.RoundTripper, *http.Request) (*http.Response, error)) {
	options.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return interceptor{next, handle} })
}

// start runs the operator until the spec ends.
func (o *operator) start() *operator {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- o.Start(ctx) }()
	DeferCleanup(func() {
		stop()
		Expect(<-done).To(Succeed())
	})
	return o
}

func (o *operator) reconcile(ctx context.Context) error {
	_, err := o.Reconcile(ctx, reconcile.Request{})
	return err
}

// succeed reconciles once, and returns the operator.
func (o *operator) succeed(ctx context.Context) *operator {
	GinkgoHelper()
	Expect(o.reconcile(ctx)).To(Succeed())
	return o
}

// fail reconciles once, and returns the failures.
func (o *operator) fail(ctx context.Context) []status.Failure {
	GinkgoHelper()
	Expect(o.reconcile(ctx)).NotTo(Succeed())
	return o.failures()
}

func (o *operator) failures() []status.Failure { return o.StatusManager().Failures() }

// settle waits until a run of a started operator makes no request at all.
func (o *operator) settle(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func() ([]envtest.Request, error) {
		o.Reset()
		err := o.reconcile(ctx)
		return o.Requests(), err
	}).Should(BeEmpty())
}

// expectIdle also checks that a successor would find nothing to write.
func (o *operator) expectIdle(ctx context.Context) {
	GinkgoHelper()
	o.settle(ctx)
	Expect(o.build().succeed(ctx).Writes()).To(BeEmpty())
}

// writesTo returns the writes to the given resources, such as "create secrets red/web-ca".
func (o *operator) writesTo(resources ...string) (writes []string) {
	for _, request := range o.Writes() {
		for _, resource := range resources {
			if request.Resource == resource {
				writes = append(writes, request.String())
			}
		}
	}
	return writes
}

func beFault(reason status.Reason, message string) types.GomegaMatcher {
	return beFailure(reason, message, false)
}

func beTransient(reason status.Reason, message string) types.GomegaMatcher {
	return beFailure(reason, message, true)
}

func beFailure(reason status.Reason, message string, transient bool) types.GomegaMatcher {
	return ConsistOf(HaveField("Err", And(HaveField("Reason", reason), HaveField("Transient", transient), MatchError(ContainSubstring(message)))))
}
