package catalog

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/guard"
)

// connections holds one gRPC connection for each source.
type connections struct {
	dialOptions []grpc.DialOption
	changed     func(...client.ObjectKey)
	following   sync.WaitGroup

	mu       sync.Mutex
	bySource map[client.ObjectKey]*connection
}

type connection struct {
	*grpc.ClientConn

	address string
}

func newConnections(options *Options, changed func(...client.ObjectKey)) *connections {
	pauses := backoff.DefaultConfig
	pauses.BaseDelay, pauses.MaxDelay = min(pauses.BaseDelay, options.Timing.Reconnect), options.Timing.Reconnect
	return &connections{changed: changed, bySource: map[client.ObjectKey]*connection{}, dialOptions: []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: 20 * time.Second}),
		grpc.WithIdleTimeout(0), // no call is ever made, which is no reason to hang up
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
	c.following.Go(func() {
		for state := conn.GetState(); state != connectivity.Shutdown; state = conn.GetState() {
			if state == connectivity.Idle {
				conn.Connect()
			}
			c.changed(source)
			conn.WaitForStateChange(context.Background(), state) // closing is a change
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bySource[source] = &connection{ClientConn: conn, address: address}
	return c.bySource[source], nil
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

// closeAll is called when no pass runs any more.
func (c *connections) closeAll() {
	for source := range c.bySource {
		c.close(source)
	}
	c.following.Wait()
}
