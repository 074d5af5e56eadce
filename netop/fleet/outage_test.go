package fleet_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
)

// balancer is a TCP load balancer. Without a back end it accepts connections and closes them.
type balancer struct {
	net.Listener

	mu      sync.Mutex
	backEnd string
	open    []net.Conn
}

func startBalancer(backEnd string) *balancer {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	b := &balancer{Listener: listener, backEnd: backEnd}
	DeferCleanup(func() { _ = b.Close(); b.sendTo("") })
	go func() {
		for front, err := b.Accept(); err == nil; front, err = b.Accept() {
			b.forward(front)
		}
	}()
	return b
}

func (b *balancer) forward(front net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.backEnd == "" {
		_ = front.Close()
		return
	}
	back, err := net.Dial("tcp", b.backEnd)
	if err != nil {
		_ = front.Close()
		return
	}
	b.open = append(b.open, front, back)
	go func() { _, _ = io.Copy(front, back) }()
	go func() { _, _ = io.Copy(back, front) }()
}

func (b *balancer) sendTo(backEnd string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, connection := range b.open {
		_ = connection.Close()
	}
	b.backEnd, b.open = backEnd, nil
}

var _ = Describe("A guest that is broken", func() {
	outOfReach := And(
		Show(mirrorPrefix+"Available=Unknown NoOperConfig"), Show(mirrorPrefix+"Degraded=True NoOperConfig"), Show("NetworkOperatorAvailable=Unknown"))

	It("shows as such behind a load balancer with no back end", func(ctx SpecContext) {
		server := strings.TrimPrefix(aws.Config.Host, "https://")
		balancer := startBalancer(server)
		operator := aws.operator(management.Connect(), func(o *netop.Options) {
			o.Config.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, balancer.Addr().String())
			}
		}).Run().Settle(ctx)

		balancer.sendTo("")
		Eventually(ctx, aws.mirrored).Should(And(Show("NetworkOperatorAvailable=Unknown"), Show(mirrorPrefix+"Available=True")))
		aws.Clock.Step(2*time.Minute + time.Second)
		Eventually(ctx, aws.mirrored).Should(outOfReach)
		Expect(operator.StatusManager().Conditions()).To(ContainElement(And(HaveField("Type", "Available"), HaveField("Status", operv1.ConditionUnknown))))

		balancer.sendTo(server)
		aws.settle(ctx)
	})

	It("shows as such while it hangs, within the caller's deadline and across a restart", func(ctx SpecContext) {
		converge(ctx, aws.operator(management.Connect()))
		hang := func() {
			operator := aws.operator(management.Connect())
			operator.Inject(envtest.Fault{Effects: []envtest.Effect{{Delay: time.Hour}}})
			limited, cancel := context.WithTimeout(ctx, 12*time.Second)
			defer cancel()
			Expect(operator.Reconcile(limited, reconcile.Request{})).Error().To(MatchError(context.DeadlineExceeded))
		}
		hang()
		Expect(aws.mirrored(ctx)).To(Show("NetworkOperatorAvailable=Unknown"))
		aws.Clock.Step(2*time.Minute + time.Second)
		hang()
		Expect(aws.mirrored(ctx)).To(outOfReach)

		converge(ctx, aws.operator(management.Connect()))
		aws.settle(ctx)
	})

	It("is Degraded while an added affinity keeps Multus off every node", func(ctx SpecContext) {
		aws.operator(management.Connect()).Run().Settle(ctx)
		multus := DaemonSet("openshift-multus", "multus")
		Patch(ctx, aws.Cluster, multus.DeepCopy(), `{"spec":{"template":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
			{"nodeSelectorTerms":[{"matchExpressions":[{"key":"nowhere","operator":"Exists"}]}]}}}}}}}`)
		Eventually(ctx, aws.status).Should(Show("Degraded=True NoPodsAvailable", "openshift-multus/multus", "affinity"))
		Patch(ctx, aws.Cluster, multus.DeepCopy(), `{"spec":{"template":{"spec":{"affinity":null}}}}`)
		aws.settle(ctx)
	})
})
