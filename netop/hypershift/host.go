package hypershift

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/kube"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/internal/commit"
	"example.com/netop/render"
)

const (
	fieldManager = "netop/hypershift"
	// These two are on the ConfigMap with a cluster's settings. They let a later process find
	// what to clear up, with no finalizer to hold up a deletion while netop is down.
	ownerAnnotation        = "networkoperator.openshift.io/fleet"
	controlPlaneAnnotation = "networkoperator.openshift.io/control-plane"

	reconcileLimit = 2 * time.Minute
	standbyRetry   = time.Minute
)

// errNotReady is for what HyperShift has yet to make. Its arrival is watched for.
var errNotReady = errors.New("the control plane is not ready")

// host keeps a fleet's members equal to the selected HostedControlPlanes. Every replica runs one.
type host struct {
	Options

	config *rest.Config
	owner  string // tells this fleet's clusters from another's
	live   *kube.Connection
	cached client.Reader
	shared *netop.Management
	fleet  *fleet.Fleet

	mu      sync.Mutex
	members map[client.ObjectKey]member
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// member is a cluster that was marked as ours, and has not been cleared up.
type member struct {
	revision    string // empty unless it is in the fleet
	environment environment
}

func (h *host) member(key client.ObjectKey) (m member, known bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m, known = h.members[key]
	return m, known
}

// remember forgets the cluster if m is nil.
func (h *host) remember(key client.ObjectKey, m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.members, key); m != nil {
		h.members[key] = *m
	}
}

func (h *host) keepQueue(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queue = queue
	return nil
}

func (h *host) lookAgain(key client.ObjectKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queue.Add(reconcile.Request{NamespacedName: key}) // only a reconcile starts an operator, so there is one
}

func (h *host) controlPlanesBeside(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	add := func(name string) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
	}
	if name := object.GetAnnotations()[controlPlaneAnnotation]; name != "" {
		add(name)
	}
	planes := kube.UnstructuredList(kube.ControlPlaneKind())
	_ = h.cached.List(ctx, planes, client.InNamespace(object.GetNamespace())) // a cache fails only at shutdown
	for _, plane := range planes.Items {
		add(plane.GetName())
	}
	return requests
}

// Reconcile adds, replaces or removes one cluster. The fleet does the rest.
func (h *host) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileLimit)
	defer cancel()
	again, err := h.sync(ctx, request.NamespacedName)
	if errors.Is(err, errNotReady) {
		logr.FromContextOrDiscard(ctx).V(1).Info(err.Error())
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (h *host) sync(ctx context.Context, key client.ObjectKey) (again time.Duration, err error) {
	settings, err := kube.Find[corev1.ConfigMap](ctx, h.cached, key.Namespace, commit.SettingsName)
	if err != nil {
		return 0, err
	}
	var owner string
	if settings != nil && settings.Annotations[controlPlaneAnnotation] == key.Name {
		owner = settings.Annotations[ownerAnnotation]
	}
	_, known := h.member(key)
	ours := known || owner == h.owner

	object := kube.Unstructured(kube.ControlPlaneKind(), key.Namespace, key.Name)
	switch err := h.cached.Get(ctx, key, object); {
	case client.IgnoreNotFound(err) != nil:
		return 0, err
	case err != nil && ours:
		return 0, h.leave(ctx, key, h.deleteOperands)
	case ours && object.GetDeletionTimestamp() != nil: // the network stays while HyperShift clears the guest up
		h.remember(key, &member{})
		return 0, h.fleet.Remove(ctx, key.String())
	case err != nil || object.GetDeletionTimestamp() != nil:
		return 0, nil
	}
	selected := h.Selector.Matches(labels.Set(object.GetLabels()))
	if !selected && !ours {
		return 0, nil
	}
	plane, err := planeOf(object)
	if err != nil {
		return 0, err
	}
	if paused, end := plane.Spec.PausedUntil.At(time.Now()); paused { // a cut-over, either way, waits
		if !end.IsZero() {
			again = max(time.Until(end), time.Millisecond)
		}
		if ours {
			err = h.set(ctx, plane) // its operator holds the Lease, and writes nothing else
		}
		return again, err
	}
	if !selected {
		return 0, h.leave(ctx, key, h.handBack)
	}
	if err := h.set(ctx, plane); err != nil {
		return 0, err
	}
	if owner == "" {
		mark := core.ConfigMap(commit.SettingsName, key.Namespace).WithAnnotations(map[string]string{ownerAnnotation: h.owner, controlPlaneAnnotation: key.Name})
		if err := h.live.Apply(ctx, mark, client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
			return 0, fmt.Errorf("writing ConfigMap %s: %w", commit.SettingsName, err)
		}
	}
	// An operator that stands by has shown that its options are good, and that it can reach the guest.
	if h.fleet.Status(key.String()).Role == netop.RoleStandby {
		return standbyRetry, h.stopStockOperator(ctx, key.Namespace)
	}
	return 0, nil
}

// set gives the fleet a cluster's options, unless it has them already.
func (h *host) set(ctx context.Context, plane *controlPlane) error {
	key := client.ObjectKey{Namespace: plane.Metadata.Namespace, Name: plane.Metadata.Name}
	kubeconfig, err := h.kubeconfig(ctx, key.Namespace)
	if err != nil {
		return err
	}
	m, _ := h.member(key)
	operator, err := kube.Find[appsv1.Deployment](ctx, h.cached, key.Namespace, controlPlaneOperator)
	if err != nil {
		return err
	} else if operator != nil { // what was known stays while it is being replaced
		m.environment = environmentOf(operator)
	}
	values := *plane
	values.Spec.PausedUntil = "" // the operator follows that, and the rest of the spec, itself
	inputs, err := json.Marshal([]any{values, m.environment, kubeconfig})
	revision := fmt.Sprintf("%x", sha256.Sum256(inputs))
	if err != nil || revision == m.revision {
		return err
	}
	options, err := h.optionsOf(ctx, plane, m.environment, kubeconfig)
	if err != nil {
		return err
	}
	if registry := h.Fleet.Metrics; registry != nil {
		options.Metrics = prometheus.WrapRegistererWith(prometheus.Labels{"cluster": key.String(), "_id": plane.Spec.ClusterID}, registry)
	}
	if h.Configure != nil {
		h.Configure(key, &options)
	}
	tell := options.Lease.OnRole
	options.Lease.OnRole = func(role netop.Role, cause error) {
		if h.lookAgain(key); tell != nil {
			tell(role, cause)
		}
	}
	if err := h.fleet.Set(key.String(), revision, options); err != nil {
		return err
	}
	m.revision = revision
	h.remember(key, &m)
	return nil
}

func (h *host) optionsOf(ctx context.Context, plane *controlPlane, env environment, kubeconfig []byte) (options netop.Options, err error) {
	namespace := plane.Metadata.Namespace
	var inNamespace render.Endpoint
	if options.Config, inNamespace, err = h.guestConfig(kubeconfig, namespace); err != nil {
		return options, err
	}
	if options.APIServer = plane.nodesEndpoint(env); options.APIServer.Host == "" {
		return options, fmt.Errorf("%w: it has no status.controlPlaneEndpoint", errNotReady)
	}
	payloads := map[string]Payload{}
	for _, image := range []string{plane.Spec.ReleaseImage, plane.controlPlaneImage()} {
		if _, read := payloads[image]; !read {
			if payloads[image], err = h.Release(ctx, namespace, image); err != nil {
				return options, fmt.Errorf("reading release %s: %w", image, err)
			}
		}
	}
	options.Release = releaseOf(plane.controlPlaneImage(), payloads[plane.Spec.ReleaseImage], payloads[plane.controlPlaneImage()])
	options.Hosted = &netop.Hosted{Shared: h.shared, Namespace: namespace, Name: plane.Metadata.Name, APIServer: inNamespace, Settings: plane.settings(env)}
	options.ProxyInternalAPI, options.Asked = !plane.isPrivate(env), plane.asked()
	options.ProbeDialer = (&tunnel{management: h.live, namespace: namespace, dial: h.config.Dial}).DialContext
	return options, nil
}

// leave stops a cluster's operator, and then clears up. Each replica does, so the one that ran it comes after its last write.
func (h *host) leave(ctx context.Context, key client.ObjectKey, clearUp func(context.Context, client.ObjectKey) error) error {
	h.remember(key, &member{})
	if err := h.fleet.Remove(ctx, key.String()); err != nil {
		return err
	}
	err := clearUp(ctx, key)
	if err == nil || apierrors.IsForbidden(err) { // our rights go with the namespace; if that stays, so does the mark
		h.remember(key, nil)
	}
	return err
}
