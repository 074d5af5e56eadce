package envtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault makes some of a connection's requests go wrong.
type Fault struct {
	// Match chooses the requests, such as with [Request.IsWrite]. It must not use the connection. Nil: all.
	Match func(Request) bool
	// Effects are what may happen to a request; Seed picks one each time. Nil: status 500.
	Effects []Effect
	// Rate is the share of the chosen requests that is hit, up to 1. Zero: all.
	Rate float64
	// Seed decides the fate of the nth request of each verb and object, in whatever order different requests come.
	Seed uint64
	// Times ends the fault after so many hits. Zero: it lasts until lifted.
	Times int
}

// Effect is what a [Fault] does to a request. The zero value does nothing.
type Effect struct {
	// Delay comes before anything else. One beyond the request's deadline is a time-out.
	Delay time.Duration
	// Status, such as 409, 429 or 500, is the answer in place of the API server's.
	Status int
	// Drop breaks the connection, so that there is no answer.
	Drop bool
	// Landed lets the request reach the API server before Status or Drop
	// take effect: the write is made, but the program is not told.
	Landed bool
}

// Inject adds a fault, until lift is called. Of several that would hit a request, the oldest does.
//
// client-go itself repeats a read that was dropped, a second later.
func (c *Connection) Inject(fault Fault) (lift func()) {
	if c.faultless {
		return func() {}
	}
	if fault.Effects = slices.Clone(fault.Effects); len(fault.Effects) == 0 {
		fault.Effects = []Effect{{Status: http.StatusInternalServerError}}
	}
	injected := &injection{Fault: fault, seen: map[Request]int{}}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, injected)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.faults = slices.DeleteFunc(c.faults, func(other *injection) bool { return other == injected })
	}
}

type injection struct {
	Fault
	seen map[Request]int
	hits int
}

// pickEffect is called with the lock held.
func (c *Connection) pickEffect(request Request) Effect {
	for _, fault := range c.faults {
		if fault.Times > 0 && fault.hits == fault.Times || fault.Match != nil && !fault.Match(request) {
			continue
		}
		fault.seen[request]++
		seed := sha256.Sum256(fmt.Appendln(nil, fault.Seed, request.Group, request, fault.seen[request]))
		dice := rand.New(rand.NewChaCha8(seed)) //nolint:gosec // it has to be repeatable
		if fault.Rate == 0 || dice.Float64() < fault.Rate {
			fault.hits++
			return fault.Effects[dice.IntN(len(fault.Effects))]
		}
	}
	return Effect{}
}

func (e Effect) apply(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
	if e.Delay > 0 {
		select {
		case <-time.After(e.Delay):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
	if e.Status == 0 && !e.Drop {
		return send()
	}
	if e.Landed {
		response, err := send()
		if err != nil {
			return nil, err
		}
		_ = response.Body.Close() // it is being thrown away
	}
	if e.Drop {
		return nil, brokenConnection()
	}
	return refusal(request, e.Status)
}

func brokenConnection() error {
	return &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
}

func refusal(request *http.Request, code int) (*http.Response, error) {
	status := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Message = "injected fault: " + http.StatusText(code)
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: code, Status: fmt.Sprint(code, " ", http.StatusText(code)), Request: request,
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}, nil
}
