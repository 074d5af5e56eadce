// Package dryrun stands between a command and a cluster. It lets no write through, and works out a dry run by
// itself where the cluster will not: for a role that may only read, and for a gathered folder.
package dryrun

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
)

// Guard is shared by the connections to one cluster.
type Guard struct {
	// Gates pick the variant of the Network CRD. Set them before the first dry run.
	Gates []configv1.FeatureGateName
	// Local says that dry runs are worked out here. The first that the role does not allow sets it.
	Local atomic.Bool
}

// Wrap is for a REST config's WrapTransport.
func (g *Guard) Wrap(next http.RoundTripper) http.RoundTripper { return transport{g, next} }

type transport struct {
	*Guard

	next http.RoundTripper
}

// lacksRights is how the authorizer words a refusal. One by admission has the same code, and would meet the operator too.
var lacksRights = regexp.MustCompile(`cannot (create|update|patch) resource|attempting to grant RBAC permissions`)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return t.next.RoundTrip(request)
	}
	body, err := drain(request.Body)
	if err != nil {
		return nil, err
	}
	if request.URL.Query().Get("dryRun") != "All" {
		return nil, fmt.Errorf("%s is not a dry run, and this command writes nothing", request.Method)
	}
	if !t.Local.Load() {
		sent := request.Clone(request.Context())
		sent.Body = io.NopCloser(bytes.NewReader(body))
		response, err := t.next.RoundTrip(sent)
		if err != nil || response.StatusCode != http.StatusForbidden {
			return response, err
		}
		refusal, err := drain(response.Body)
		if response.Body = io.NopCloser(bytes.NewReader(refusal)); err != nil {
			return nil, err
		} else if !lacksRights.Match(refusal) {
			return response, nil
		}
		t.Local.Store(true)
	}
	var live []byte
	if request.Method != http.MethodPost {
		response, err := t.next.RoundTrip(readOf(request))
		if err != nil || response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
			return response, err
		}
		if live, err = drain(response.Body); err != nil {
			return nil, err
		} else if response.StatusCode == http.StatusNotFound {
			live = nil
		}
	}
	result, err := t.outcome(request, body, live)
	return Respond(request, result, err), nil
}

// WrappedRoundTripper lets client-go close the connections beneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// readOf has the credentials of the write.
func readOf(write *http.Request) *http.Request {
	read := write.Clone(write.Context())
	read.Method, read.Body, read.GetBody, read.ContentLength, read.URL.RawQuery = http.MethodGet, nil, nil, 0, ""
	read.Header.Del("Content-Type")
	read.Header.Set("Accept", runtime.ContentTypeJSON)
	return read
}

func drain(body io.ReadCloser) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Respond answers as an API server does: with value, or with err if that is not nil.
func Respond(request *http.Request, value any, err error) *http.Response {
	code := http.StatusOK
	var body []byte
	if err == nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		failure, isStatus := errors.AsType[*apierrors.StatusError](err)
		if !isStatus {
			failure = apierrors.NewBadRequest(err.Error())
		}
		status := failure.ErrStatus
		status.APIVersion, status.Kind, code = "v1", "Status", int(status.Code)
		body, _ = json.Marshal(status) // API types always marshal
	}
	return &http.Response{
		StatusCode: code, Request: request, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
