package catalog

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
)

// connections holds one gRPC connection for each source.
type connections struct {
	dialOptions []grpc.DialOption
	probeEvery  time.Duration
	changed     func(...client.ObjectKey)
	following   sync.WaitGroup

	mu       sync.Mutex
	bySource map[client.ObjectKey]*connection
}

type connection struct {
	*grpc.ClientConn

	address   string
	unhealthy atomic.Bool // by the last check
}

// state is gRPC's, except that an open connection to a server that does not work has failed.
func (c *connection) state() connectivity.State {
	state := c.GetState()
	if state == connectivity.Ready && c.unhealthy.Load() {
		return connectivity.TransientFailure
	}
	return state
}

// follow keeps the connection open until it is closed, and calls changed whenever its state may have.
func (c *connection) follow(probeEvery time.Duration, changed func()) {
	for state := c.GetState(); state != connectivity.Shutdown; state = c.GetState() {
		if state == connectivity.Idle {
			c.Connect()
		}
		changed()
		for !c.leaves(state, probeEvery) {
			if state == connectivity.Ready && c.probe(probeEvery) {
				changed()
			}
		}
		c.unhealthy.Store(false)
	}
}

func (c *connection) leaves(state connectivity.State, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	return c.WaitForStateChange(ctx, state) // closing is a change
}

// probe tells whether the server's health has changed. gRPC itself stays READY for a server
// that hangs or a tunnel that has stalled. A server without the health service need only answer.
func (c *connection) probe(limit time.Duration) (changed bool) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	answer, err := health.NewHealthClient(c).Check(ctx, &health.HealthCheckRequest{})
	unhealthy := answer.GetStatus() == health.HealthCheckResponse_NOT_SERVING || status.Code(err) == codes.DeadlineExceeded
	return c.unhealthy.Swap(unhealthy) != unhealthy
}

func newConnections(options *Options, changed func(...client.ObjectKey)) *connections {
	pauses := backoff.DefaultConfig
	pauses.BaseDelay, pauses.MaxDelay = min(pauses.BaseDelay, options.Timing.Reconnect), options.Timing.Reconnect
	return &connections{changed: changed, probeEvery: options.Timing.Probe, bySource: map[client.ObjectKey]*connection{}, dialOptions: []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: 20 * time.Second}),
		grpc.WithIdleTimeout(0), // having no call to make is no reason to hang up
		grpc.WithContextDialer(func(ctx context.Context, address string) (_ net.Conn, err error) {
			defer guard.Recover(ctx, &err)
			return options.Dialer(ctx, "tcp", address)
		}),
	}}
}

func (c *connections) find(source client.ObjectKey) *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bySource[source]
}

// open replaces the source's connection.
func (c *connections) open(source client.ObjectKey, address string) (*connection, error) {
	c.close(source)
	conn, err := grpc.NewClient("passthrough:///"+address, c.dialOptions...) // the dialer resolves the name, where it is meant
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", address, err)
	}
	conn.Connect()
	opened := &connection{ClientConn: conn, address: address}
	c.following.Go(func() { opened.follow(c.probeEvery, func() { c.changed(source) }) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bySource[source] = opened
	return opened, nil
}

// close does nothing on nil connections.
func (c *connections) close(source client.ObjectKey) {
	if c == nil {
		return
	}
	c.mu.Lock()
	closing := c.bySource[source]
	delete(c.bySource, source)
	c.mu.Unlock()
	if closing != nil {
		_ = closing.Close() // fails only when closed already
	}
}

// closeAll is called when no pass runs any more. It returns the sources that had a connection.
func (c *connections) closeAll() (closed []client.ObjectKey) {
	for source := range c.bySource {
		closed = append(closed, source)
		c.close(source)
	}
	c.following.Wait()
	return closed
}
