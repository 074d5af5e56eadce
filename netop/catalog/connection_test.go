package catalog_test

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"example.com/netop/catalog"
	"example.com/netop/catalog/v1alpha1"
)

// moodyServer gives the answer that it is told to, or for UNKNOWN none.
type moodyServer struct {
	health.UnimplementedHealthServer

	answer atomic.Value
}

func (s *moodyServer) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	answer := s.answer.Load().(health.HealthCheckResponse_ServingStatus)
	if answer == health.HealthCheckResponse_UNKNOWN {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return &health.HealthCheckResponse{Status: answer}, nil
}

var _ = Describe("connectionState", func() {
	var (
		s     *v1alpha1.CatalogSource
		moody *moodyServer
		stop  func()
	)
	BeforeEach(func(ctx SpecContext) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		moody = &moodyServer{}
		moody.answer.Store(health.HealthCheckResponse_SERVING)
		server := grpc.NewServer()
		health.RegisterHealthServer(server, moody)
		go func() { _ = server.Serve(listener) }()
		DeferCleanup(server.Stop)
		s = create(ctx, source("remote", `{sourceType: grpc, address: "`+listener.Addr().String()+`"}`))
		stop = newController(func(o *catalog.Options) { o.Dialer, o.Timing.Probe = nil, 200*time.Millisecond }).start()
		Eventually(ctx, statusOf(s)).Should(beInState("READY"))
	})

	It("is not READY while a server that keeps the connection open hangs, or says that it does not serve", func(ctx SpecContext) {
		for _, bad := range []health.HealthCheckResponse_ServingStatus{health.HealthCheckResponse_UNKNOWN, health.HealthCheckResponse_NOT_SERVING} {
			moody.answer.Store(bad)
			Eventually(ctx, statusOf(s)).Should(beInState("TRANSIENT_FAILURE"))
			moody.answer.Store(health.HealthCheckResponse_SERVING)
			Eventually(ctx, statusOf(s)).Should(beInState("READY"))
		}
	})

	It("is SHUTDOWN once the controller has stopped, and goes when a lone pass finds another address", func(ctx SpecContext) {
		stop()
		Expect(statusOf(s)(ctx)).To(beInState("SHUTDOWN"))
		patch(ctx, s, `{spec: `+addressSpec+`}`)
		newController().ensure(ctx, s)
		Expect(statusOf(s)(ctx).ConnectionState).To(BeNil())
	})

	It("is SHUTDOWN while a finalizer holds a deleted source", func(ctx SpecContext) {
		patch(ctx, s, `{metadata: {finalizers: [example.test/hold]}}`)
		remove(ctx, s)
		Eventually(ctx, statusOf(s)).Should(beInState("SHUTDOWN"))
		patch(ctx, s, `{metadata: {finalizers: null}}`)
	})
})
