package hypershift

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"example.com/internal/invalid"
	"example.com/internal/kube"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/internal/commit"
)

// workers keep one slow release lookup from holding up the other clusters.
const workers = 8

// ErrInvalidOptions is wrapped by the errors about [Options]. It is the same value in each of netop's packages.
var ErrInvalidOptions = invalid.ErrOptions

// Options configure [Setup] and [Forecast]. Namespace, Selector and Release are required.
type Options struct {
	// Namespace holds the Leases by which replicas divide the clusters.
	Namespace string
	// Selector chooses HostedControlPlanes by their labels. A cluster that begins to
	// match is taken over from HyperShift's own operator, and one that stops is handed back.
	Selector labels.Selector
	// Release reads a release image. It is called when a cluster's options change, from several goroutines at
	// once. namespace is the control plane's, which has the pull secret.
	Release func(ctx context.Context, namespace, image string) (Payload, error)
	// Fleet has the waves, the limits and the metrics' registry. Its clusters are named NAMESPACE/NAME. Its
	// Leases may be nil, and get the management cluster and Namespace unless they name others.
	Fleet fleet.Options
	// Configure may change the options that were derived for a cluster, such as to add a Patch. Nil: they stay.
	Configure func(controlPlane client.ObjectKey, options *netop.Options)
}

// Payload is what a release image holds.
type Payload struct {
	Version string
	// Images are pull specs by their tag in the image-references, such as ovn-kubernetes.
	// The tags token-minter and socks5-proxy, which no release has, outrank hypershift.
	Images map[string]string
}

// Setup has the manager run the network of every HostedControlPlane that is selected, on each
// replica, whether or not that leads. The fleet is for looking at them. Setup has a cache of its own, of
// three objects in each namespace, and adds nothing to the manager's.
func Setup(mgr manager.Manager, options Options) (*fleet.Fleet, error) {
	if options.Fleet.Logger.IsZero() {
		options.Fleet.Logger = mgr.GetLogger()
	}
	h, err := newHost(mgr.GetConfig(), options)
	if err != nil {
		return nil, err
	}
	named := func(name string) cache.ByObject {
		return cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", name)}
	}
	beside := map[client.Object]cache.ByObject{
		&corev1.Secret{}: named(kubeconfigSecret), &corev1.ConfigMap{}: named(commit.SettingsName), &appsv1.Deployment{}: named(controlPlaneOperator),
	}
	watched, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.Logger, o.HTTPClient = h.live.Scheme(), options.Fleet.Logger, mgr.GetHTTPClient()
		o.Cache = cache.Options{ByObject: beside, DefaultTransform: trim}
	})
	if err != nil {
		return nil, fmt.Errorf("hypershift: %w", err)
	}
	h.cached = watched.GetCache()
	loop, err := controller.New("netop-hypershift", mgr, controller.Options{
		Reconciler: h, MaxConcurrentReconciles: workers, NeedLeaderElection: new(false), SkipNameValidation: new(true),
	})
	if err != nil {
		return nil, fmt.Errorf("hypershift: %w", err)
	}
	errs := []error{
		mgr.Add(watched), mgr.Add(h.fleet), loop.Watch(source.Func(h.keepQueue)),
		loop.Watch(source.Kind[client.Object](watched.GetCache(), kube.Unstructured(kube.ControlPlaneKind(), "", ""), &handler.EnqueueRequestForObject{})),
	}
	for kind := range beside {
		errs = append(errs, loop.Watch(source.Kind(watched.GetCache(), kind, handler.EnqueueRequestsFromMapFunc(h.controlPlanesBeside))))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("hypershift: %w", err)
	}
	return h.fleet, nil
}

// trim keeps the cache small.
func trim(object any) (any, error) {
	if o, ok := object.(client.Object); ok {
		o.SetManagedFields(nil)
	}
	if plane, ok := object.(*unstructured.Unstructured); ok {
		unstructured.RemoveNestedField(plane.Object, "status", "conditions")
	}
	return object, nil
}

// Forecast tells what this binary, with these options, would do to each selected cluster, whoever runs that now. With a
// releaseImage it tells what an upgrade of each to that would do. It writes nothing. A cluster
// whose options cannot be derived has the cause as its error.
func Forecast(ctx context.Context, management *rest.Config, options Options, releaseImage string) ([]fleet.Forecast, error) {
	h, err := newHost(management, options)
	if err != nil {
		return nil, err
	}
	defer h.live.Disconnect()
	planes := kube.UnstructuredList(kube.ControlPlaneKind())
	if err := h.live.List(ctx, planes); err != nil {
		return nil, fmt.Errorf("hypershift: listing HostedControlPlanes: %w", err)
	}
	var refused []fleet.Forecast
	for n := range planes.Items {
		if !options.Selector.Matches(labels.Set(planes.Items[n].GetLabels())) {
			continue
		}
		plane, err := planeOf(&planes.Items[n])
		if releaseImage != "" {
			plane.Spec.ReleaseImage, plane.Spec.ControlPlaneReleaseImage = releaseImage, ""
		}
		if err == nil {
			err = h.set(ctx, plane)
		}
		if err != nil {
			refused = append(refused, fleet.Forecast{Cluster: client.ObjectKeyFromObject(&planes.Items[n]).String(), Err: err})
		}
	}
	return append(h.fleet.Forecast(ctx, nil), refused...), nil
}

func newHost(config *rest.Config, options Options) (_ *host, err error) {
	var problems invalid.Problems
	problems.Require(options.Selector != nil, "Options.Selector is required; labels.Everything() takes over every cluster")
	problems.Require(options.Release != nil, "Options.Release is required")
	leases := *cmp.Or(options.Fleet.Leases, &fleet.Leases{})
	leases.Config, leases.Namespace, leases.Fleet = cmp.Or(leases.Config, config), cmp.Or(leases.Namespace, options.Namespace), cmp.Or(leases.Fleet, "netop")
	problems.Require(leases.Namespace != "", "Options.Namespace is required")
	err = errors.Join(problems...)
	h := &host{Options: options, config: config, owner: kube.Key(leases.Namespace, leases.Fleet), members: map[client.ObjectKey]member{}}
	if err == nil {
		h.live, err = kube.Connect(config)
	}
	if invalid.Options("hypershift", &err); err != nil {
		return nil, err
	}
	h.cached, h.Fleet.Leases = h.live, &leases
	if h.shared, err = netop.NewManagement(config); err == nil {
		h.fleet, err = fleet.New(h.Fleet)
	}
	return h, err
}
