package campaign

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/envtest"
	"example.com/internal/retry"
)

// outage is long enough for client-go to give a watch up, and return an empty one.
const outage = 12 * time.Second

// balancer is a TCP proxy on the loopback address. Without a back end, it accepts connections and closes them.
type balancer struct {
	listener net.Listener
	backEnd  string
	serving  sync.WaitGroup

	mu         sync.Mutex
	down       bool
	open       sets.Set[net.Conn]
	turnedAway int64
}

func newBalancer(connection *envtest.Connection) (*balancer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &balancer{listener: listener, backEnd: strings.Trim(strings.TrimPrefix(connection.Config.Host, "https://"), "/"), open: sets.New[net.Conn]()}
	b.serving.Go(func() {
		for front, err := listener.Accept(); err == nil; front, err = listener.Accept() {
			b.serving.Go(func() { b.serve(front) })
		}
	})
	return b, nil
}

func (b *balancer) serve(front net.Conn) {
	defer front.Close()
	if !b.admit(front) {
		return
	}
	back, err := net.Dial("tcp", b.backEnd)
	if err != nil {
		return
	}
	b.serving.Go(func() {
		defer back.Close()
		_, _ = io.Copy(back, front) // it ends with either connection
	})
	_, _ = io.Copy(front, back)
}

func (b *balancer) admit(front net.Conn) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down {
		b.turnedAway++
		return false
	}
	b.open.Insert(front)
	return true
}

// setDown returns how many connections were turned away since its last call.
func (b *balancer) setDown(down bool) (turnedAway int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down = down; down {
		for front := range b.open {
			_ = front.Close() // it may be closed already
		}
		b.open.Clear()
	}
	turnedAway, b.turnedAway = b.turnedAway, 0
	return turnedAway
}

func (b *balancer) close() {
	_ = b.listener.Close() // it may be closed already
	b.setDown(true)
	b.serving.Wait()
}

// loseBackEnd puts the operator behind balancers for good. Rollouts go on while one is down.
func loseBackEnd(ctx context.Context, d *trouble, changes int) {
	for _, s := range d.sites {
		if s.balancer == nil {
			d.Crash() // the next lull replaces it
			b, err := newBalancer(s.connection)
			if d.Fail(err); err != nil {
				return
			}
			s.balancer = b
		}
	}
	at, victim := 1+d.dice.IntN(changes), d.sites[d.dice.IntN(len(d.sites))].balancer
	d.afterChange = func(n int, _ envtest.Request) {
		if n == at {
			victim.setDown(true)
			d.background.Go(func() {
				retry.Pause(ctx, outage)
				d.blows.Add(victim.setDown(false))
			})
		}
	}
}
