package catalog_test

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

// server is a real gRPC server on loopback, which counts its open connections.
type server struct {
	*grpc.Server

	address string
	open    atomic.Int64
}

func listen(address string) (*server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &server{address: listener.Addr().String()}
	s.Server = grpc.NewServer(grpc.StatsHandler(s))
	go func() { _ = s.Serve(listener) }()
	return s, nil
}

func serve(address string) *server {
	GinkgoHelper()
	s, err := listen(address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(s.Stop)
	return s
}

func (s *server) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", s.address)
}

func (*server) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (*server) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*server) HandleRPC(context.Context, stats.RPCStats)                         {}
func (s *server) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, begins := event.(*stats.ConnBegin); begins {
		s.open.Add(1)
	} else {
		s.open.Add(-1)
	}
}

var _ = Describe("a started controller", func() {
	It("follows a server through a stop and a restart, to another address, and lets go of it", func(ctx SpecContext) {
		first, second := serve("127.0.0.1:0"), serve("127.0.0.1:0")
		s := create(ctx, source("remote", `{sourceType: grpc, address: "`+first.address+`"}`))
		newController(func(o *catalog.Options) { o.Dialer, o.Timing.Reconnect = nil, 50*time.Millisecond }).start()
		since := func() OmegaMatcher {
			return HaveField("ConnectionState.LastConnect.Time", BeTemporally("==", clock.Now()))
		}
		Eventually(ctx, statusOf(s)).Should(And(beInState("READY"), since(), HaveField("ConnectionState.Address", first.address)))

		clock.Step(time.Minute)
		first.Stop()
		Eventually(ctx, statusOf(s)).Should(And(beInState("TRANSIENT_FAILURE"), since()))
		clock.Step(time.Minute)
		first = serve(first.address)
		Eventually(ctx, statusOf(s)).Should(And(beInState("READY"), since()))
		Expect(first.open.Load()).To(BeEquivalentTo(1))

		patch(ctx, s, `{spec: {address: "`+second.address+`"}}`)
		Eventually(ctx, statusOf(s)).Should(And(beInState("READY"), HaveField("ConnectionState.Address", second.address)))
		Eventually(first.open.Load).Should(BeZero())
		Eventually(second.open.Load).Should(BeEquivalentTo(1))
		remove(ctx, s)
		Eventually(second.open.Load).Should(BeZero())
	})

	It("dials an image source's Service, leaves nothing running, and starts again", func(ctx SpecContext) {
		backend := serve("127.0.0.1:0")
		s := create(ctx, source("add.ons", `{sourceType: grpc, image: a, address: "ignored.invalid:1"}`))
		var dialled atomic.Value
		before := gleak.Goroutines()
		c := newController(func(o *catalog.Options) {
			o.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
				dialled.Store(address)
				return backend.dial(ctx, network, address)
			}
		})
		stop := c.start()
		address := "add-ons." + namespace + ".svc:50051"
		Eventually(ctx, statusOf(s)).Should(And(beInState("READY"), HaveField("ConnectionState.Address", address)))
		Expect(dialled.Load()).To(Equal(address))
		Expect(c.Start(ctx)).To(MatchError(ContainSubstring("running already")))
		stop()
		Eventually(gleak.Goroutines).ShouldNot(gleak.HaveLeaked(before))

		By("reporting on the server of a source that has become invalid meanwhile")
		backend.Stop()
		patch(ctx, s, `{spec: {sourceType: other}}`)
		c.start()
		Eventually(ctx, statusOf(s)).Should(And(beInState("TRANSIENT_FAILURE"), haveReason(v1alpha1.SpecInvalidError, "sourceType")))
	})

	It("wakes for all that a server depends on, with only the documented rights", func(ctx SpecContext) {
		var err error
		connection, err = cluster.ConnectWithRules(ctx, namespace, parse[[]rbacv1.PolicyRule](`[
			{apiGroups: [operators.coreos.com], resources: [catalogsources], verbs: [get, list, watch]},
			{apiGroups: [operators.coreos.com], resources: [catalogsources/status], verbs: [patch]},
			{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]},
			{apiGroups: [""], resources: [pods], verbs: [list, watch, create, patch, delete]},
			{apiGroups: ["", rbac.authorization.k8s.io, networking.k8s.io], resources: [services, serviceaccounts, roles, rolebindings, networkpolicies],
			 verbs: [get, list, watch, create, update, delete]}]`)...)
		Expect(err).NotTo(HaveOccurred())
		create(ctx, rawSource("unreadable", configured(`{memoryTarget: "1e1.5"}`)))
		c, s := newController(withPolicies), create(ctx, source("addons", configMapSpec))
		c.start()
		Eventually(ctx, statusOf(s)).Should(haveReason(v1alpha1.ConfigMapError, "does not exist"))
		content := create(ctx, named[corev1.ConfigMap]("content"))
		Eventually(ctx, statusOf(s)).Should(And(beWell(), beInState("TRANSIENT_FAILURE")))
		for _, harm := range []func(){
			func() { remove(ctx, named[corev1.ServiceAccount]("addons-configmap-server")) },
			func() { remove(ctx, named[rbacv1.Role]("addons-configmap-reader")) },
			func() { remove(ctx, named[rbacv1.RoleBinding]("addons-server-configmap-reader")) },
			func() { remove(ctx, named[corev1.Service]("addons")) },
			func() { remove(ctx, named[networkingv1.NetworkPolicy]("addons-grpc-server")) },
			func() { setStatus(ctx, podOtherThan(ctx), `{phase: Failed}`) },
			func() { patch(ctx, content, `{data: {a: b}}`) },
			func() { patch(ctx, s, `{spec: `+polledSpec+`}`) },
		} {
			harm()
			Eventually(ctx, c.Check).WithArguments(client.ObjectKeyFromObject(s)).Should(BeTrue())
		}

		By("polling when the clock says so")
		serving := podOtherThan(ctx)
		makeReady(ctx, serving, "old")
		Eventually(clock.HasWaiters).Should(BeTrue())
		clock.Step(time.Hour)
		Eventually(ctx, pods).Should(HaveLen(2))
		update := podOtherThan(ctx, serving)
		makeReady(ctx, update, "new")
		Eventually(ctx, pods).Should(beOnly(update))
	})

	It("takes the default security from the namespace, if asked to", func(ctx SpecContext) {
		newController(func(o *catalog.Options) { o.SecurityFromNamespace = true }).start()
		create(ctx, source("addons", imageSpec))
		Eventually(ctx, pods).Should(ConsistOf(HaveField("Spec.SecurityContext.RunAsNonRoot", new(true))))
		patch(ctx, named[corev1.Namespace](namespace), `{metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}`)
		Eventually(ctx, pods).Should(ConsistOf(HaveField("Spec.SecurityContext.RunAsNonRoot", BeNil())))
	})

	It("creates no second Pod, serving or polling, while its watch of Pods lags", func(ctx SpecContext) {
		defer connection.HoldWatches(requests("pods", "watch"))()
		clock.Step(time.Hour)
		c, s := newController(), create(ctx, source("addons", polledSpec))
		c.start()
		Eventually(ctx, statusOf(s)).Should(HaveField("LatestImageRegistryPoll", Not(BeNil())))
		for range 5 {
			setStatus(ctx, s, `{registryService: null, latestImageRegistryPoll: null}`)
			Eventually(ctx, statusOf(s)).Should(HaveField("RegistryService", Not(BeNil())))
		}
		Expect(count(requests("pods", "create"))()).To(Equal(2))
		Expect(pods(ctx)).To(ConsistOf(
			HaveField("Labels", HaveKeyWithValue("olm.catalogSource", "addons")), HaveField("Labels", HaveKeyWithValue("olm.catalogSource", ""))))
	})

	It("builds a Pod from the current spec while its watch of sources lags", func(ctx SpecContext) {
		s := create(ctx, source("addons", imageSpec))
		newController().start()
		Eventually(ctx, statusOf(s)).Should(beInState("TRANSIENT_FAILURE"))
		defer connection.HoldWatches(requests("catalogsources", "watch"))()
		pod := podOtherThan(ctx)
		patch(ctx, s, `{spec: {image: newer}}`)
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, pod))).To(Succeed())
		Eventually(ctx, pods).Should(ConsistOf(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "newer")))))
	})

	It("gives each source one Pod through failing requests, a panicking dialer and passes of the embedder's", func(ctx SpecContext) {
		lift := connection.Inject(envtest.Fault{
			Match: envtest.Request.IsWrite, Rate: 0.3, Seed: 1,
			Effects: []envtest.Effect{{Status: 500}, {Status: 409}, {Drop: true, Landed: true}},
		})
		defer lift()
		c := newController(func(o *catalog.Options) {
			o.Dialer = func(context.Context, string, string) (net.Conn, error) { panic("out of order") }
		})
		c.start()
		var sources []client.Object
		var passes sync.WaitGroup
		for n := range 5 {
			s := create(ctx, source(fmt.Sprint("source", n), imageSpec))
			sources = append(sources, s)
			passes.Go(func() { _ = c.try(ctx, s) })
		}
		passes.Wait()
		for _, s := range sources {
			Eventually(ctx, statusOf(s)).Should(And(beWell(), beInState("TRANSIENT_FAILURE")))
		}
		Expect(pods(ctx)).To(HaveLen(len(sources)))
		Expect(count(requests("pods", "delete"))()).To(BeZero())
	})
})
