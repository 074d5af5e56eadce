package netop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/blang/semver/v4"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"example.com/internal/invalid"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

// The OpenShift release that the built-in operands were written for.
const supportedMajor, supportedMinor = 4, 22

// Options configure an [Operator]. Only Config and Release are required.
type Options struct {
	// Config reaches the cluster, with an administrator's rights. Unless it
	// sets a rate limit, there is none.
	Config *rest.Config
	// Release is the version and the operand images.
	Release render.Release
	// AnyRelease accepts a release other than 4.22, whose operands may need
	// flags or objects that netop does not render.
	AnyRelease bool
	// APIServer is how pods on the nodes reach the API before there is a
	// service network. Zero: the address in Config.
	APIServer render.Endpoint
	// Hosted is nil when the control plane runs in the cluster itself.
	Hosted *Hosted

	// Controllers are those to run. Nil: all. Status is always published.
	Controllers []Controller
	// Components are rendered after the built-in operands, and are applied,
	// tracked and pruned like them.
	Components []render.Component
	// Plugin is a default network that the operator runs where the spec names
	// it, such as sdn.Plugin. Nil: all but OVN-Kubernetes are left to others.
	Plugin *plugin.Plugin
	// Adjust may change each object of the main pass before it is applied. It
	// is called in every pass, and must always make the same change.
	Adjust func(*unstructured.Unstructured) error

	// SystemTrustBundle returns the PEM certificates that the cluster's trusted
	// CA bundle starts from. Nil: no bundle is published.
	SystemTrustBundle func() ([]byte, error)
	// ProbeDialer opens the connections that test the cluster's proxy. Nil: a
	// direct connection; when hosted none, since the guest chooses the address.
	ProbeDialer func(ctx context.Context, network, address string) (net.Conn, error)
	// ProxyInternalAPI leaves the internal API host out of the cluster's noProxy.
	ProxyInternalAPI bool

	// Resync is the longest time between two main passes. Zero: three minutes.
	Resync time.Duration
	// Clock is the wall clock when nil.
	Clock clock.Clock
	// Logger is that of the context when zero. spec.operatorLogLevel further limits it.
	Logger logr.Logger
	// Metrics has the operator's metrics while it is started. Nil: nothing is registered.
	Metrics prometheus.Registerer
}

// Hosted describes a cluster whose control plane HyperShift runs in a management cluster.
type Hosted struct {
	// Config reaches the management cluster, and needs rights in Namespace only.
	// Set either it or Shared.
	Config *rest.Config
	// Shared is a connection and a cache that many operators use together.
	Shared *Management
	// Namespace and Name are those of the HostedControlPlane. Required.
	Namespace, Name string
	// APIServer is how pods in Namespace reach the guest's API. Zero: the
	// address in [Options.Config].
	APIServer render.Endpoint
	Settings  render.HostedSettings
	// ControlPlane supplies the HostedControlPlane's values for each pass. Nil:
	// the object is read, and watched.
	ControlPlane func(context.Context) (render.ControlPlane, error)
	// NoConditions leaves the HostedControlPlane's conditions to the embedder.
	NoConditions bool
}

// ErrInvalidOptions is wrapped by the errors of [New], [NewManagement] and [RenderWith] about their options.
// It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// ErrUnsupportedRelease is returned by [New] unless [Options.AnyRelease] is set.
var ErrUnsupportedRelease = errors.New("unsupported release")

func (o *Options) check() error {
	var errs []error
	require := func(ok bool, problem string) {
		if !ok {
			errs = append(errs, errors.New(problem))
		}
	}
	require(o.Config != nil, "Options.Config is required")
	require(o.Release.Version != "", "Options.Release.Version is required")
	require(o.Resync >= 0, "Options.Resync is negative")
	errs = append(errs, RenderOptions{Components: o.Components, Plugin: o.Plugin}.check())
	if hosted := o.Hosted; hosted != nil {
		require((hosted.Config == nil) != (hosted.Shared == nil), "set either Options.Hosted.Config or Options.Hosted.Shared")
		require(hosted.Namespace != "" && hosted.Name != "", "Options.Hosted.Namespace and Name are required")
	}
	if version, err := semver.ParseTolerant(o.Release.Version); o.Release.Version != "" && !o.AnyRelease &&
		(err != nil || version.Major != supportedMajor || version.Minor != supportedMinor) {
		errs = append(errs, fmt.Errorf("%w %q: the operands were written for %d.%d; set Options.AnyRelease to go on regardless",
			ErrUnsupportedRelease, o.Release.Version, supportedMajor, supportedMinor))
	}
	return errors.Join(errs...)
}

func (o *Options) setDefaults() error {
	server, _, err := rest.DefaultServerUrlFor(o.Config)
	if err != nil {
		return fmt.Errorf("Options.Config.Host: %w", err)
	}
	own := render.Endpoint{Host: server.Hostname(), Port: server.Port()}
	o.APIServer = endpointOr(o.APIServer, own)
	if o.Hosted != nil {
		o.Hosted = new(*o.Hosted)
		o.Hosted.APIServer = endpointOr(o.Hosted.APIServer, own)
	}
	o.Resync = cmp.Or(o.Resync, 3*time.Minute)
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	if o.ProbeDialer == nil && o.Hosted == nil {
		o.ProbeDialer = (&net.Dialer{}).DialContext
	} else if o.ProbeDialer == nil {
		o.ProbeDialer = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("the operator has no route into the hosted cluster's network (Options.ProbeDialer)")
		}
	}
	return nil
}

func endpointOr(given, fallback render.Endpoint) render.Endpoint {
	if given.Host == "" {
		given = fallback
	}
	given.Port = cmp.Or(given.Port, "443")
	return given
}
