package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"example.com/internal/invalid"
	"example.com/internal/marks"
	"example.com/netop/release/internal/deliver"
)

const defaultName, defaultProfile = "version", "self-managed-high-availability"

// ErrInvalidOptions is wrapped by the errors of [New], except those about the payload. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// ErrInvalidPayload is wrapped by the error of [New] for a local payload, or its keys, that cannot be loaded.
var ErrInvalidPayload = errors.New("invalid payload")

// Options configure an [Operator]. Only Config and Payload are required.
type Options struct {
	// Config reaches the cluster, with an administrator's rights. Unless it sets
	// a rate limit, manifests go out at 20 requests a second, and twice that in an install.
	Config *rest.Config
	// Payload is the local release, such as an [os.DirFS]: the folders manifests
	// and release-manifests. It alone says which keys and signature stores to trust.
	Payload fs.FS
	// Image names the local release in the history. Empty: it is never applied.
	Image string
	// Fetcher gets the payloads of other images. Nil: they are pulled from their
	// registry, through the cluster's proxy and with its pull secret.
	Fetcher Fetcher

	// Name is that of the ClusterVersion. Empty: "version".
	Name string
	// CreateClusterVersion makes one, with a new cluster ID, whenever there is none.
	CreateClusterVersion bool
	// Profile selects manifests by include.release.openshift.io/PROFILE. Empty: self-managed-high-availability.
	Profile string
	// ExcludeID, if set, drops manifests by exclude.release.openshift.io/ID.
	ExcludeID string

	// Upstream is the update graph's URL while spec.upstream is unset. Empty: none is asked.
	Upstream string
	// EvaluatePromQL tells whether a query of a conditional update's risk matches
	// the cluster. Nil: updates that depend on one are not recommended.
	EvaluatePromQL func(ctx context.Context, query string) (bool, error)
	// Preconditions may refuse an update. Nil: [DefaultPreconditions].
	Preconditions []Precondition
	// NoAdminGates is for payloads without the ConfigMaps admin-gates and admin-acks.
	NoAdminGates bool

	// NoLease is for an embedder that sees to one writer itself. False: the operator
	// holds the cluster version operator's Lease, which has Name and is in Namespace.
	// Unless that is its usual Lease, the payload's own operator is kept from running.
	NoLease bool

	// Namespace has the events and the Lease, and is created if need be. Empty: openshift-cluster-version.
	Namespace string
	// ConfigNamespace has admin-acks and pull-secret. Empty: openshift-config.
	ConfigNamespace string
	// ManagedNamespace has admin-gates, trusted-ca-bundle and saved signatures. Empty: openshift-config-managed.
	ManagedNamespace string

	Timing Timing
	// Clock is the wall clock when nil. Time limits on network calls do not follow it.
	Clock clock.Clock
	// Logger is that of the context when zero.
	Logger logr.Logger
}

// Timing holds an operator's durations. A zero one has the default given here.
type Timing struct {
	// Interval is the pause between clean passes, and between looks at the update graph: three minutes.
	Interval time.Duration
	// InstallRetry and UpdateRetry come before a manifest's second attempt: one second, and ten.
	InstallRetry, UpdateRetry time.Duration
	// DegradedOperator is how long one may hold up an update before that is a failure: 40 minutes.
	DegradedOperator time.Duration
	// SlowOperator is how long one may be updating before Failing is Unknown: 30
	// minutes. machine-config gets three times as long.
	SlowOperator time.Duration
	// ProgressWrites spaces out status writes that only tell of progress: 15 seconds.
	ProgressWrites time.Duration
	// GraphTimeout limits a request for the update graph: one minute.
	GraphTimeout time.Duration
	// FetchTimeout limits verifying an image, and fetching it: ten minutes each.
	FetchTimeout time.Duration
	// ForcedVerification limits verifying an image when force is set: two minutes.
	ForcedVerification time.Duration
	// Shutdown limits the work after Start's context has ended: two minutes.
	Shutdown time.Duration
}

// Fetcher gets the payload of a release image. It is called once the image's
// signature has been verified, and must return what the image's digest stands for.
// It must return when ctx ends, or no other release can be accepted.
type Fetcher interface {
	Fetch(ctx context.Context, image string) (fs.FS, error)
}

// Directories is a [Fetcher] of payloads that are on disk already, by image.
// It trusts each folder to be that image's content.
type Directories map[string]string

// Fetch implements [Fetcher].
func (d Directories) Fetch(_ context.Context, image string) (fs.FS, error) {
	folder, found := d[image]
	if !found {
		return nil, fmt.Errorf("no folder is given for %s: %w", image, fs.ErrNotExist)
	}
	return os.DirFS(folder), nil
}

// complete fills in the defaults, and returns all that is wrong.
func (o *Options) complete() error {
	o.Name, o.Profile = cmp.Or(o.Name, defaultName), cmp.Or(o.Profile, defaultProfile)
	o.Namespace = cmp.Or(o.Namespace, deliver.CounterpartNamespace)
	o.ConfigNamespace, o.ManagedNamespace = cmp.Or(o.ConfigNamespace, marks.ConfigNamespace), cmp.Or(o.ManagedNamespace, marks.ManagedConfigNamespace)
	if o.Preconditions == nil {
		o.Preconditions = DefaultPreconditions()
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	var problems invalid.Problems
	problems.Require(o.Config != nil, "Options.Config is required")
	problems.Require(o.Payload != nil, "Options.Payload is required")
	problems.Require(!slices.ContainsFunc(o.Preconditions, func(p Precondition) bool { return p.Check == nil }), "each of Options.Preconditions needs a Check")
	problems.Duration("Options.Timing.Interval", &o.Timing.Interval, 3*time.Minute)
	problems.Duration("Options.Timing.InstallRetry", &o.Timing.InstallRetry, time.Second)
	problems.Duration("Options.Timing.UpdateRetry", &o.Timing.UpdateRetry, 10*time.Second)
	problems.Duration("Options.Timing.DegradedOperator", &o.Timing.DegradedOperator, 40*time.Minute)
	problems.Duration("Options.Timing.SlowOperator", &o.Timing.SlowOperator, 30*time.Minute)
	problems.Duration("Options.Timing.ProgressWrites", &o.Timing.ProgressWrites, 15*time.Second)
	problems.Duration("Options.Timing.GraphTimeout", &o.Timing.GraphTimeout, time.Minute)
	problems.Duration("Options.Timing.FetchTimeout", &o.Timing.FetchTimeout, 10*time.Minute)
	problems.Duration("Options.Timing.ForcedVerification", &o.Timing.ForcedVerification, 2*time.Minute)
	problems.Duration("Options.Timing.Shutdown", &o.Timing.Shutdown, 2*time.Minute)
	return errors.Join(problems...)
}
