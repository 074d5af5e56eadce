package campaign

import (
	"bytes"
	"crypto/sha256"
	"io"
	"net/http"
)

// echoes makes hundreds of crashes affordable. Each new process repeats the applies of
// those before it, which is most of the cost. Once the API server has answered an apply
// with the object as it already was, a read stands in for it while the object stays so.
type echoes map[[sha256.Size]byte]echo

type echo struct {
	response []byte
	repeated bool
}

func (e echoes) send(next http.RoundTripper, apply *http.Request) (*http.Response, error) {
	hash := sha256.New()
	hash.Write([]byte(apply.URL.String()))
	body, err := apply.GetBody()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(hash, body); err != nil {
		return nil, err
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	if e[key].repeated {
		read := apply.Clone(apply.Context())
		read.Method, read.Body, read.GetBody, read.ContentLength, read.URL.RawQuery = http.MethodGet, nil, nil, 0, ""
		if response, content, err := fetch(next, read); err != nil || bytes.Equal(content, e[key].response) {
			return response, err
		}
	}
	response, content, err := fetch(next, apply)
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		e[key] = echo{content, bytes.Equal(content, e[key].response)}
	}
	return response, err
}

func fetch(next http.RoundTripper, request *http.Request) (*http.Response, []byte, error) {
	response, err := next.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, err
	}
	copied := *response
	copied.Body = io.NopCloser(bytes.NewReader(content))
	return &copied, content, nil
}
