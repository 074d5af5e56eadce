package nspolicy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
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
	// Calico makes Calico the back end, in place of Kubernetes NetworkPolicy.
	Calico *Calico
	// Provider is a back end of the embedder's own. Set it or Calico, not both.
	Provider Provider
	// NamespaceLabel is the label whose value is a namespace's name. Whoever can set it can
	// pose as another namespace. Empty: kubernetes.io/metadata.name, which only the API server can.
	NamespaceLabel string

	// WorkspaceIsolated tells whether a workspace's namespaces accept traffic only from each
	// other. After an error a namespace stays as it is. It is called often and concurrently;
	// call [Controller.Resync] when an answer changes. Nil: no workspace is isolated.
	WorkspaceIsolated func(ctx context.Context, workspace string) (bool, error)
	// AllowedIngressNamespaces may connect to isolated namespaces, as monitoring and routers must.
	AllowedIngressNamespaces []string
	// DNSServices are tried in order, and the first that resolves stays reachable from an isolated
	// namespace. Nil: openshift-dns/dns-default, kube-system/kube-dns, kube-system/coredns.
	DNSServices []types.NamespacedName
	// NodeLocalDNS is an address whose port 53 stays reachable likewise, such as KubeSphere's 169.254.25.10. Zero: none.
	NodeLocalDNS netip.Addr

	// NoLease is for an embedder that sees to one writer itself. False: the controller holds the Lease kube-system/netop-nspolicy.
	NoLease bool
	// Resync is the longest time between two looks at a policy or a namespace. Zero: three minutes.
	Resync time.Duration
	// Clock is the wall clock when nil.
	Clock clock.Clock
	// Logger is that of the context when zero.
	Logger logr.Logger
}

// Calico configures the back end that writes crd.projectcalico.org/v1 NetworkPolicies in the default tier.
type Calico struct {
	// Order places the policies among Calico's others. Nil: 1000, as for Kubernetes NetworkPolicies.
	Order *float64
}

// complete fills in the defaults, and returns all that is wrong.
func (o *Options) complete() error {
	o.NamespaceLabel = cmp.Or(o.NamespaceLabel, corev1.LabelMetadataName)
	o.AllowedIngressNamespaces, o.DNSServices = slices.Clone(o.AllowedIngressNamespaces), slices.Clone(o.DNSServices)
	if o.DNSServices == nil {
		o.DNSServices = []types.NamespacedName{
			{Namespace: "openshift-dns", Name: "dns-default"}, {Namespace: "kube-system", Name: "kube-dns"}, {Namespace: "kube-system", Name: "coredns"},
		}
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	var problems invalid.Problems
	if o.Calico != nil {
		order := *cmp.Or(o.Calico.Order, new(1000.0))
		o.Calico = &Calico{Order: &order}
		problems.Require(!math.IsNaN(order) && !math.IsInf(order, 0), "Options.Calico.Order is not finite")
	}
	isLabel := func(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }
	problems.Require(o.Config != nil, "Options.Config is required")
	problems.Require(o.Calico == nil || o.Provider == nil, "set either Options.Calico or Options.Provider")
	problems.Require(len(validation.IsQualifiedName(o.NamespaceLabel)) == 0, "Options.NamespaceLabel: %q is not a label key", o.NamespaceLabel)
	problems.Require(o.NodeLocalDNS.Zone() == "", "Options.NodeLocalDNS: %s has a zone", o.NodeLocalDNS)
	problems.Duration("Options.Resync", &o.Resync, 3*time.Minute)
	for n, namespace := range o.AllowedIngressNamespaces {
		problems.Require(isLabel(namespace), "Options.AllowedIngressNamespaces[%d]: %q is not a namespace's name", n, namespace)
	}
	for n, service := range o.DNSServices {
		problems.Require(isLabel(service.Namespace) && isLabel(service.Name), "Options.DNSServices[%d]: %q is not a Service's namespace and name", n, service)
	}
	return errors.Join(problems...)
}
