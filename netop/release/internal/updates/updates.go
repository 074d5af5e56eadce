// Package updates asks an update service what a cluster can move to.
package updates

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/blang/semver/v4"
	"github.com/google/uuid"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/release/internal/cincinnati"
	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/egress"
)

const maxGraphSize = 16 << 20

// Query is all that an answer depends on.
type Query struct {
	Upstream, ClusterID, Architecture, Channel, Version string
	Route                                               egress.Route
}

// Evaluator tells whether a PromQL query says that the cluster is exposed to a risk.
type Evaluator func(ctx context.Context, query string) (bool, error)

// Result is the part of ClusterVersion's status that the service decides.
type Result struct {
	Retrieved   condition.Condition
	Current     configv1.Release
	Available   []configv1.Release
	Conditional []configv1.ConditionalUpdate
}

// Fetch asks once. A failure is a result too. evaluate may be nil.
func Fetch(ctx context.Context, q Query, evaluate Evaluator) Result {
	offers, err := q.fetch(ctx)
	if cause, ok := errors.AsType[*cincinnati.Error](err); ok {
		return Result{Retrieved: condition.False(configv1.RetrievedUpdates, cause.Reason, "Cannot retrieve updates: "+err.Error())}
	}
	result := Result{Retrieved: condition.True(configv1.RetrievedUpdates, "", ""), Current: ToAPI(offers.Current)}
	judge := judge{evaluate: evaluate, answers: map[string]answer{}}
	for _, update := range offers.Conditional {
		described, recommended := judge.describe(ctx, update)
		result.Conditional = append(result.Conditional, described)
		if recommended {
			offers.Updates = append(offers.Updates, update.Release)
		}
	}
	slices.SortFunc(offers.Updates, cincinnati.NewestFirst)
	for _, update := range offers.Updates {
		result.Available = append(result.Available, ToAPI(update))
	}
	return result
}

// ToAPI returns a release as ClusterVersion shows it.
func ToAPI(r cincinnati.Release) configv1.Release {
	return configv1.Release{Version: r.Version.String(), Image: r.Image, URL: configv1.URL(r.URL), Channels: slices.Clone(r.Channels)}
}

// fetch returns no other error than a [*cincinnati.Error].
func (q Query) fetch(ctx context.Context) (none cincinnati.Offers, _ error) {
	address, addressErr := url.Parse(q.Upstream)
	version, versionErr := semver.Parse(q.Version)
	switch {
	case q.Upstream == "":
		return none, failed("NoUpstream", "spec.upstream is not set")
	case addressErr != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return none, failed("InvalidURI", "the upstream is not an http or https URL")
	case uuid.Validate(q.ClusterID) != nil:
		return none, failed("InvalidID", "spec.clusterID is not a valid UUID")
	case q.Architecture == "":
		return none, failed("NoArchitecture", "the release's architecture is not known yet")
	case q.Version == "":
		return none, failed("NoCurrentVersion", "no release has been accepted yet")
	case q.Channel == "":
		return none, failed("NoChannel", "spec.channel is not set")
	case versionErr != nil:
		return none, failed("InvalidCurrentVersion", "%q is not a semantic version", q.Version)
	}
	parameters := address.Query()
	parameters.Set("arch", q.Architecture)
	parameters.Set("channel", q.Channel)
	parameters.Set("id", q.ClusterID)
	parameters.Set("version", q.Version)
	address.RawQuery = parameters.Encode()

	response, err := q.Route.Get(ctx, address, "application/json")
	if _, answered := errors.AsType[egress.StatusError](err); answered {
		return none, failed(cincinnati.ResponseFailed, "%s: %w", address.Host, err)
	} else if err != nil {
		return none, failed(cincinnati.RemoteFailed, "%s: %w", address.Host, err)
	}
	defer response.Close()
	body, err := io.ReadAll(io.LimitReader(response, maxGraphSize+1))
	switch {
	case err != nil:
		return none, failed(cincinnati.ResponseFailed, "%s: %w", address.Host, err)
	case len(body) > maxGraphSize:
		return none, failed(cincinnati.ResponseFailed, "the graph is larger than %d MiB", maxGraphSize>>20)
	}
	return cincinnati.Parse(body, version)
}

func failed(reason, format string, args ...any) error {
	return &cincinnati.Error{Reason: reason, Err: fmt.Errorf(format, args...)}
}
