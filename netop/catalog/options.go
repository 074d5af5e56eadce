package catalog

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"example.com/internal/invalid"
)

// ErrInvalidOptions is wrapped by the errors of [New]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure a [Controller]. Only Config is required.
type Options struct {
	// Config reaches the cluster. Unless it sets a rate limit, there is none.
	Config *rest.Config
	// Namespace is the only one whose sources are looked after. Empty: all.
	Namespace string
	// Pods shapes the servers' Pods.
	Pods PodOptions
	// SecurityFromNamespace makes a source that names no securityContextConfig restricted only
	// where its namespace enforces that Pod Security level, and legacy elsewhere. False: restricted everywhere.
	SecurityFromNamespace bool
	// NetworkPolicies gives each server a NetworkPolicy. False: none is read or written.
	NetworkPolicies bool
	// Dialer connects to host:port of a server. A source's author chooses that address, so a program
	// outside the cluster's network should tunnel into it. Nil: a direct TCP connection, by no proxy.
	Dialer func(ctx context.Context, network, address string) (net.Conn, error)
	// NoLease is for an embedder that sees to one writer itself. False: a started controller holds the Lease
	// netop-catalog.local of Namespace. Without one it holds kube-system/netop-catalog, and leaves such namespaces to their holders.
	NoLease bool

	Timing Timing
	// Clock is the wall clock when nil. Connections and retries do not follow it.
	Clock clock.Clock
	// Logger is that of the context when zero.
	Logger logr.Logger
}

// Timing holds a controller's durations. A zero one has the default given here.
type Timing struct {
	// DefaultPoll stands in for a polling interval that is invalid: 15 minutes.
	DefaultPoll time.Duration
	// UpdateCheck is the longest time between two looks at a Pod that is pulling a polled image: 30 seconds.
	UpdateCheck time.Duration
	// Reconnect is about the longest pause between two attempts to connect: ten seconds.
	Reconnect time.Duration
	// Probe is the pause between two health checks of a connected server, and the time that it has to answer one: 20 seconds.
	Probe time.Duration
}

// PodOptions are what the Pods of all sources share.
type PodOptions struct {
	// ConfigMapServerImage has the program configmap-server. ConfigMap sources need it.
	ConfigMapServerImage string
	// OPMImage has /bin/opm, and UtilityImage has /bin/copy-content. extractContent needs both.
	OPMImage, UtilityImage string
	// NativeProbes has the kubelet probe by gRPC. False: it runs the image's grpc_health_probe.
	NativeProbes bool
	// RunAsUser is the UID of restricted Pods. Zero leaves it for OpenShift to assign.
	// Nil: a [Controller] does that on OpenShift; otherwise 1001.
	RunAsUser *int64
}

// complete fills in the defaults, and returns all that is wrong.
func (o *Options) complete() error {
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	if o.Dialer == nil {
		o.Dialer = new(net.Dialer).DialContext
	}
	var problems invalid.Problems
	problems.Require(o.Config != nil, "Options.Config is required")
	problems.Require(o.Namespace == "" || len(validation.IsDNS1123Label(o.Namespace)) == 0, "Options.Namespace is not a namespace's name")
	problems.Require(o.Pods.RunAsUser == nil || len(validation.IsValidUserID(*o.Pods.RunAsUser)) == 0, "Options.Pods.RunAsUser is not a UID")
	problems.Duration("Options.Timing.DefaultPoll", &o.Timing.DefaultPoll, 15*time.Minute)
	problems.Duration("Options.Timing.UpdateCheck", &o.Timing.UpdateCheck, 30*time.Second)
	problems.Duration("Options.Timing.Reconnect", &o.Timing.Reconnect, 10*time.Second)
	problems.Duration("Options.Timing.Probe", &o.Timing.Probe, 20*time.Second)
	return errors.Join(problems...)
}
