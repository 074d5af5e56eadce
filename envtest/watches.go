package envtest

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// CutWatches breaks the open watches that match, or with nil all. What they had not delivered is lost.
func (c *Connection) CutWatches(match func(Request) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for stream := range c.watches {
		if !c.faultless && (match == nil || match(stream.request)) {
			stream.cancel(brokenConnection())
		}
	}
}

// HoldWatches keeps back the events of the watches that match, or with nil all, both
// open ones and later ones, so that a cache goes stale. They arrive after release.
func (c *Connection) HoldWatches(match func(Request) bool) (release func()) {
	if c.faultless {
		return func() {}
	}
	hold := &watchHold{match: match, released: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds = append(c.holds, hold)
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds = slices.DeleteFunc(c.holds, func(other *watchHold) bool { return other == hold })
		close(hold.released)
	})
}

type watchHold struct {
	match    func(Request) bool
	released chan struct{}
}

func (c *Connection) holdOn(request Request) *watchHold {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, hold := range c.holds {
		if hold.match == nil || hold.match(request) {
			return hold
		}
	}
	return nil
}

// watchStream is the body of a watch's response.
type watchStream struct {
	io.ReadCloser
	connection *Connection
	request    Request
	ctx        context.Context //nolint:containedctx // Read takes none
	cancel     context.CancelCauseFunc
}

func (t transport) watch(request *http.Request, described Request) (*http.Response, error) {
	stream := &watchStream{connection: t.Connection, request: described}
	stream.ctx, stream.cancel = context.WithCancelCause(request.Context())
	response, err := t.next.RoundTrip(request.WithContext(stream.ctx))
	if err != nil {
		stream.cancel(nil)
		return nil, err
	}
	stream.ReadCloser, response.Body = response.Body, stream
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches[stream] = struct{}{}
	return response, nil
}

// Read looks for a hold once it has data, since it may have been waiting from before the hold.
func (s *watchStream) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	for hold := s.connection.holdOn(s.request); hold != nil && s.ctx.Err() == nil; hold = s.connection.holdOn(s.request) {
		select {
		case <-hold.released:
		case <-s.ctx.Done():
		}
	}
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	return n, err
}

func (s *watchStream) Close() error {
	s.cancel(io.EOF) // a reader takes this for an ordinary end
	s.connection.mu.Lock()
	delete(s.connection.watches, s)
	s.connection.mu.Unlock()
	return s.ReadCloser.Close()
}
