package netop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	utilnet "k8s.io/utils/net"

	"example.com/internal/invalid"
	"example.com/netop/config"
	"example.com/netop/plugin"
	"example.com/netop/render"
)

const httpsPort = "443"

// Options configure an [Operator]. Config and Release are required.
// A hosted cluster also needs APIServer, and the TokenAudience of its settings.
type Options struct {
	// Config reaches the cluster, with an administrator's rights. Unless it
	// sets a rate limit, there is none.
	Config *rest.Config
	// Release is the version and the operand images.
	Release render.Release
	// AnyRelease accepts a release that docs/compatibility.md does not list, whose operands may need
	// flags or objects that netop does not render.
	AnyRelease bool
	// APIServer is how pods on the nodes reach the API before there is a
	// service network. Required when hosted. Zero: status.apiServerInternalURI
	// of Infrastructure/cluster. An empty port is 443.
	APIServer render.Endpoint
	// Hosted is nil when the control plane runs in the cluster itself.
	Hosted *Hosted
	// Lease keeps a second operator, or upstream's, from writing at the same time.
	Lease Lease

	// Controllers are those to run. Nil: all. Status is always published.
	Controllers []Controller
	// Components are rendered after the built-in operands, and are applied,
	// tracked and pruned like them.
	Components []render.Component
	// Plugin is a default network that the operator runs where the spec names
	// it, such as sdn.Plugin. Nil: all but OVN-Kubernetes are left to others.
	Plugin *plugin.Plugin
	// Patch may change each object that the operator makes, the side controllers'
	// too, before it is written. It may be called from several goroutines at once.
	Patch render.Patch
	// Adjust is a Patch for the main pass alone, without the input. It is called first.
	Adjust func(*unstructured.Unstructured) error

	// SystemTrustBundle returns the PEM certificates that the cluster's trusted
	// CA bundle starts from. Nil: those of the system that this process runs on.
	SystemTrustBundle func() ([]byte, error)
	// ProbeDialer opens the connections that test the cluster's proxy. Nil: a
	// direct connection; when hosted none, since the guest chooses the address.
	ProbeDialer func(ctx context.Context, network, address string) (net.Conn, error)
	// ProxyInternalAPI leaves the internal API host out of the cluster's noProxy.
	ProxyInternalAPI bool

	// HoldRestarts keeps back a change that would restart pods, and that comes from this
	// binary or these options and not from the cluster's specs or release, until
	// [Operator.AllowRestarts]. It also stores the [Settings]. A fleet sets it.
	HoldRestarts bool
	// Asked has, by topic, what the cluster's owner chose and the options are made from,
	// such as its API's address. When a value changes, no restart is held.
	Asked map[string]string
	// Throttle is called before each run of a started operator's controllers, and may block
	// until ctx ends. Its result is called after the run. Nil: no limit. A fleet sets it.
	Throttle func(ctx context.Context) (done func())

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
	// Settings need at least a TokenAudience.
	Settings render.HostedSettings
	// ControlPlane supplies the HostedControlPlane's values for each pass. Nil:
	// the object is read and watched, and its spec.pausedUntil is obeyed.
	ControlPlane func(context.Context) (render.ControlPlane, error)
	// NoConditions leaves the HostedControlPlane's conditions to the embedder.
	NoConditions bool
}

// ErrInvalidOptions is wrapped by the errors of [New], [NewManagement] and [RenderWith] about their options.
// It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// ErrUnsupportedRelease is returned by [New], [Render] and [RenderWith] for a
// release that netop has no operands for, unless AnyRelease is set.
var ErrUnsupportedRelease = render.ErrUnsupportedRelease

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
	errs = append(errs, o.rendering().check())
	if hosted := o.Hosted; hosted != nil {
		require((hosted.Config == nil) != (hosted.Shared == nil), "set either Options.Hosted.Config or Options.Hosted.Shared")
		require(hosted.Shared == nil || hosted.Shared.kinds != nil, "Options.Hosted.Shared must come from NewManagement")
		require(hosted.Namespace != "" && hosted.Name != "", "Options.Hosted.Namespace and Name are required")
		if o.Controllers == nil || slices.Contains(o.Controllers, ControllerNetwork) {
			require(o.APIServer.Host != "", "Options.APIServer is required when hosted: the nodes reach the API at another address than its control plane")
			require(hosted.Settings.TokenAudience != "", "Options.Hosted.Settings."+audienceRequired)
		}
		errs = append(errs, checkEndpoint("Options.Hosted.APIServer", hosted.APIServer))
	}
	errs = append(errs, checkEndpoint("Options.APIServer", o.APIServer), checkRelease(o.Release, o.AnyRelease))
	return errors.Join(errs...)
}

func (o *Options) rendering() RenderOptions {
	return RenderOptions{AnyRelease: o.AnyRelease, Components: o.Components, Plugin: o.Plugin, Patch: o.Patch, Adjust: o.Adjust}
}

const audienceRequired = "TokenAudience is required: the guest rejects the tokens of management pods unless it is the HostedControlPlane's spec.issuerURL"

// checkRelease leaves a missing version to its caller.
func checkRelease(release render.Release, anyRelease bool) error {
	if err := release.Supported(); err != nil && release.Version != "" && !anyRelease {
		return fmt.Errorf("%w; set AnyRelease to go on regardless", err)
	}
	return nil
}

func checkEndpoint(field string, endpoint render.Endpoint) error {
	if endpoint == (render.Endpoint{}) {
		return nil
	}
	host := strings.TrimSuffix(strings.ToLower(endpoint.Host), ".")
	if net.ParseIP(host) == nil && len(validation.IsDNS1123Subdomain(host)) > 0 {
		return fmt.Errorf("%s.Host is %q, but must be a host name or IP address, without scheme, brackets or port", field, endpoint.Host)
	}
	if _, err := utilnet.ParsePort(cmp.Or(endpoint.Port, httpsPort), false); err != nil {
		return fmt.Errorf("%s.Port is %q, but must be a number from 1 to 65535", field, endpoint.Port)
	}
	return nil
}

func (o *Options) setDefaults() error {
	server, _, err := rest.DefaultServerUrlFor(o.Config)
	if err != nil {
		return fmt.Errorf("Options.Config.Host: %w", err)
	}
	o.APIServer.Port = cmp.Or(o.APIServer.Port, httpsPort)
	if o.Hosted != nil {
		o.Hosted = new(*o.Hosted)
		o.Hosted.APIServer = cmp.Or(o.Hosted.APIServer, render.Endpoint{Host: server.Hostname(), Port: server.Port()})
		o.Hosted.APIServer.Port = cmp.Or(o.Hosted.APIServer.Port, httpsPort)
	}
	if o.SystemTrustBundle == nil {
		o.SystemTrustBundle = systemTrustBundle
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
	return o.Lease.complete()
}

func rulesOf(own *plugin.Plugin) *config.PluginRules {
	if own == nil {
		return nil
	}
	return &own.Rules
}
