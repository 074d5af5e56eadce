package envtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"example.com/envtest/internal/crds"
	"example.com/envtest/internal/poll"
	"example.com/internal/kube"
)

// ErrExistingCluster is wrapped by the error for what cannot be done to an existing cluster.
var ErrExistingCluster = errors.New("the cluster is an existing one")

// existingLimit bounds each wait for an existing cluster.
const existingLimit = 2 * time.Minute

// Existing tells whether the cluster is one that [Options.UseExistingCluster] asked for. Then nothing is
// simulated, no fault takes effect, and the options that shape a cluster or its servers are passed over.
// Of the CRDs and objects that the options name, those that are missing are created, nodes aside, and none is changed.
func (c *Cluster) Existing() bool { return c.made != nil }

func (o Options) validateExisting(refuse func(format string, values ...any)) {
	if o.RealNodes != nil {
		refuse("RealNodes is set, and so is UseExistingCluster or $USE_EXISTING_CLUSTER")
	}
	// Its API server would call itself, and refuse every request that the webhook covers.
	if o.WebhookInstallOptions != nil && o.WebhookInstallOptions.LocalServingHostExternalName == "" {
		refuse("WebhookInstallOptions.LocalServingHostExternalName must say how an existing cluster reaches this machine")
	}
}

// made is what the harness has created in an existing cluster, in order.
type made struct {
	mu      sync.Mutex
	objects []client.Object
}

func (m *made) add(object client.Object) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.objects = append(m.objects, object)
	}
}

func (c *Cluster) join(ctx context.Context, b blueprint, scheme *runtime.Scheme, content *content) (err error) {
	if b.WebhookInstallOptions == nil && content.callsWebhooks {
		return fmt.Errorf("%w: %s has a loopback URL, which in an existing cluster is not this machine", ErrInvalidOptions, content.webhooks[0].GetName())
	}
	ctx, cancel := context.WithTimeout(ctx, existingLimit)
	defer cancel()
	if b.Config == nil {
		if b.Config, err = config.GetConfig(); err != nil {
			return fmt.Errorf("finding the existing cluster: %w", err)
		}
	}
	if err := c.connect(b.Config, scheme); err != nil {
		return err
	}
	c.made, c.origin.content = &made{}, content
	if err := c.markOrigin(ctx); err != nil {
		return fmt.Errorf("reaching the existing cluster: %w", err)
	}
	if err := c.addCRDs(ctx, b, content); err != nil {
		return err
	}
	return c.addObjects(ctx, content)
}

func (c *Cluster) addCRDs(ctx context.Context, b blueprint, content *content) error {
	if len(b.OpenShiftCRDs) > 0 {
		definitions, err := b.openShiftCRDs(ctx)
		if err != nil {
			return err
		}
		for _, name := range b.OpenShiftCRDs {
			content.crds = append(content.crds, definitions[name])
		}
	}
	var created []*crds.CRD
	for _, definition := range content.crds {
		fresh := definition.DeepCopy()
		if err := c.Client.Create(ctx, fresh, installer); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating CRD %s: %w", definition.Name, err)
		} else if err == nil {
			c.made.add(fresh)
			created = append(created, fresh)
		}
	}
	return crds.AwaitDiscovery(ctx, c.admin, created)
}

func (c *Cluster) addObjects(ctx context.Context, content *content) error {
	var declared, implied, rest []*unstructured.Unstructured
	for _, object := range slices.Concat(content.extra, content.webhooks) {
		switch kind := object.GroupVersionKind(); {
		case kind == corev1.SchemeGroupVersion.WithKind("Node"):
		case kind == namespaceKind():
			declared = append(declared, object)
		case object.GetNamespace() != "":
			implied = append(implied, kube.Unstructured(namespaceKind(), "", object.GetNamespace()))
			fallthrough
		default:
			rest = append(rest, object)
		}
	}
	return c.createInOrder(ctx, slices.Concat(declared, implied, rest))
}

func namespaceKind() schema.GroupVersionKind { return corev1.SchemeGroupVersion.WithKind("Namespace") }

// leave deletes by UID, so it spares an object that someone has made anew under the same name.
func (c *Cluster) leave() (failures error) {
	ctx, cancel := context.WithTimeout(context.Background(), existingLimit)
	defer cancel()
	c.made.mu.Lock()
	defer c.made.mu.Unlock()
	var going []*metav1.PartialObjectMetadata
	for _, object := range slices.Backward(c.made.objects) {
		kind, err := c.Client.GroupVersionKindFor(object)
		target := kube.Metadata(kind, object.GetNamespace(), object.GetName())
		if target.UID = object.GetUID(); err == nil {
			err = c.Client.Delete(ctx, target, client.Preconditions{UID: &target.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if err == nil {
			going = append(going, target)
		} else if !kube.IsMissing(err) && !apierrors.IsConflict(err) {
			failures = errors.Join(failures, fmt.Errorf("deleting %s %s: %w", kind.Kind, object.GetName(), err))
		}
	}
	for _, object := range going {
		if err := poll.Until(ctx, func(ctx context.Context) bool {
			live := object.DeepCopy()
			err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), live)
			return kube.IsMissing(err) || err == nil && live.UID != object.UID
		}); err != nil {
			return errors.Join(failures, fmt.Errorf("waiting for %s %s to go: %w", object.Kind, object.Name, err))
		}
	}
	return failures
}
