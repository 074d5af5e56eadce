package facts

import (
	"cmp"
	"fmt"
	"net/url"

	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/internal/control"
	"example.com/netop/render"
)

// apiServer is how pods on the nodes reach the API. The operator's own address
// is no default: it may be a Service or a tunnel, which nodes without a network cannot use.
func (r *Reader) apiServer(infrastructure *configv1.Infrastructure) (render.Endpoint, error) {
	if r.Options.APIServer.Host != "" {
		return r.Options.APIServer, nil
	}
	internal, err := url.Parse(infrastructure.Status.APIServerInternalURL)
	if err != nil || internal.Scheme != "https" || internal.Hostname() == "" {
		return render.Endpoint{}, &control.Waiting{For: fmt.Sprintf("Infrastructure/cluster to have an https URL in status.apiServerInternalURI, "+
			"as Options.APIServer is unset; it is %.80q", infrastructure.Status.APIServerInternalURL)}
	}
	return render.Endpoint{Host: internal.Hostname(), Port: cmp.Or(internal.Port(), "443")}, nil
}
