package limit

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"example.com/internal/retry"
)

const (
	// requestCost is what each request counts as, besides its bodies.
	requestCost = 16 * kibi
	// readStep keeps a large answer from holding up a small one, such as that to a Lease's renewal.
	readStep = 32 * kibi
	// writeStep bounds an HTTP/2 frame, since a connection keeps a buffer the size of the largest that it has sent.
	writeStep = 16 * kibi
)

// Limiter returns a full bucket.
func (r Rate) Limiter() *rate.Limiter { return rate.NewLimiter(rate.Limit(r.PerSecond), r.Burst) }

// Transport returns a wrapper that slows requests and watches down to the rate, and
// cuts off any answer but a watch's at [Response] or [Refusal]. client-go bounds a watch's events itself.
func Transport(traffic Rate) func(http.RoundTripper) http.RoundTripper {
	bucket := traffic.Limiter()
	return func(next http.RoundTripper) http.RoundTripper { return metered{next, bucket} }
}

type metered struct {
	next   http.RoundTripper
	bucket *rate.Limiter
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (m metered) WrappedRoundTripper() http.RoundTripper { return m.next }

func (m metered) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := m.spend(request.Context(), requestCost+int(max(request.ContentLength, 0))); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // a RoundTripper has to
		}
		return nil, err
	}
	if request.ContentLength > writeStep {
		request = new(*request)
		request.Body = stepped{request.Body}
	}
	response, err := m.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	most := Response
	if response.StatusCode >= http.StatusMultipleChoices {
		most = Refusal
	} else if request.URL.Query().Get("watch") == "true" {
		most = 0
	}
	response.Body = &body{ReadCloser: response.Body, most: most, spend: func(bytes int) error { return m.spend(request.Context(), bytes) }}
	return response, nil
}

func (m metered) spend(ctx context.Context, bytes int) error {
	for ; bytes > 0; bytes -= readStep {
		if wait := m.bucket.ReserveN(time.Now(), min(bytes, readStep)).Delay(); wait > 0 && !retry.Pause(ctx, wait) {
			return ctx.Err()
		}
	}
	return nil
}

type stepped struct{ io.ReadCloser }

func (s stepped) Read(buffer []byte) (int, error) {
	return s.ReadCloser.Read(buffer[:min(len(buffer), writeStep)])
}

type body struct {
	io.ReadCloser

	spend      func(bytes int) error
	read, most int // zero: no end
}

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer[:min(len(buffer), readStep)])
	if b.read += n; b.most > 0 && b.read > b.most {
		return 0, &Error{What: "bytes in one answer of the API server", Limit: b.most}
	}
	if err == nil {
		err = b.spend(n)
	}
	return n, err
}
