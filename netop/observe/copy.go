package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

const (
	injectBundleLabel = "config.openshift.io/inject-trusted-cabundle"
	bundleKey         = "ca-bundle.crt"
)

// copier holds what differs between copying a ConfigMap and a Secret.
type copier[T any, P kube.Pointer[T]] struct {
	name string
	// choose reduces a source to what is copied, and counts the keys left.
	choose func(source P, keys []string) (int, error)
	// fill gives the copy the source's content, and tells whether the API server would refuse that as an update.
	fill func(copied, source P) (recreate bool)
}

func configMaps() copier[corev1.ConfigMap, *corev1.ConfigMap] {
	return copier[corev1.ConfigMap, *corev1.ConfigMap]{
		name: "ConfigMap",
		choose: func(source *corev1.ConfigMap, keys []string) (int, error) {
			return keepKeys(source.Data, keys) + keepKeys(source.BinaryData, keys), nil
		},
		fill: func(copied, source *corev1.ConfigMap) bool {
			if injected, ok := copied.Data[bundleKey]; ok && copied.Labels[injectBundleLabel] == "true" {
				source.Data = labels.Merge(map[string]string{bundleKey: injected}, source.Data)
			}
			same := maps.Equal(copied.Data, source.Data) && maps.EqualFunc(copied.BinaryData, source.BinaryData, slices.Equal)
			recreate := frozen(copied.Immutable, source.Immutable, same)
			copied.Data, copied.BinaryData, copied.Immutable = source.Data, source.BinaryData, source.Immutable
			return recreate
		},
	}
}

func secrets() copier[corev1.Secret, *corev1.Secret] {
	return copier[corev1.Secret, *corev1.Secret]{
		name: "Secret",
		choose: func(source *corev1.Secret, keys []string) (int, error) {
			// The token controller would delete a copy of this type, whose account is not in its namespace.
			if source.Type == corev1.SecretTypeServiceAccountToken {
				if len(source.Data[corev1.ServiceAccountTokenKey]) == 0 {
					return 0, fmt.Errorf("its source %s has no token yet", client.ObjectKeyFromObject(source))
				}
				source.Type = corev1.SecretTypeOpaque
				delete(source.Annotations, corev1.ServiceAccountNameKey)
				delete(source.Annotations, corev1.ServiceAccountUIDKey)
			}
			all, left := len(source.Data), keepKeys(source.Data, keys)
			if left < all && source.Type == corev1.SecretTypeTLS && (source.Data[corev1.TLSCertKey] == nil || source.Data[corev1.TLSPrivateKeyKey] == nil) {
				source.Type = corev1.SecretTypeOpaque // the type demands both keys
			}
			return left, nil
		},
		fill: func(copied, source *corev1.Secret) bool {
			recreate := copied.Type != source.Type || frozen(copied.Immutable, source.Immutable, maps.EqualFunc(copied.Data, source.Data, slices.Equal))
			copied.Data, copied.Type, copied.Immutable = source.Data, source.Type, source.Immutable
			return recreate
		},
	}
}

// frozen tells whether immutability forbids an update.
func frozen(is, shouldBe *bool, sameData bool) bool {
	return ptr.Deref(is, false) && (!sameData || !ptr.Deref(shouldBe, false))
}

func keepKeys[V any](data map[string]V, keys []string) int {
	maps.DeleteFunc(data, func(key string, _ V) bool { return len(keys) > 0 && !slices.Contains(keys, key) })
	return len(data)
}

func (c copier[T, P]) follow(ctx context.Context, cluster kube.Cluster, rule Rule) error {
	if rule.Precondition != nil {
		if ready, err := rule.Precondition(ctx, cluster.Client); !ready || err != nil {
			return err
		}
	}
	existing, err := kube.Find[T, P](ctx, cluster, rule.Destination.Namespace, rule.Destination.Name)
	if err != nil {
		return err
	}
	source, err := c.source(ctx, cluster, rule)
	if source == nil && existing != nil && err == nil { // a stale cache must not delete the copy
		source, err = c.source(ctx, cluster.Live, rule)
	}
	switch {
	case err != nil || source == nil && existing == nil:
		return err
	case source == nil:
		return c.remove(ctx, cluster, existing)
	}
	return c.write(ctx, cluster, rule.Destination, existing, source)
}

// source is nil if there should be no copy.
func (c copier[T, P]) source(ctx context.Context, reader client.Reader, rule Rule) (P, error) {
	if rule.Source == (client.ObjectKey{}) {
		return nil, nil
	}
	source, err := kube.Find[T, P](ctx, reader, rule.Source.Namespace, rule.Source.Name)
	if source == nil {
		return nil, err
	}
	if left, err := c.choose(source, rule.Keys); err != nil || left == 0 && len(rule.Keys) > 0 {
		return nil, err
	}
	// It holds every key of the source, chosen or not.
	delete(source.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	return source, nil
}

func (c copier[T, P]) write(ctx context.Context, cluster kube.Cluster, key client.ObjectKey, existing, source P) error {
	copied := P(new(T))
	if existing != nil {
		copied, _ = existing.DeepCopyObject().(P)
	}
	copied.SetNamespace(key.Namespace)
	copied.SetName(key.Name)
	copied.SetLabels(labels.Merge(copied.GetLabels(), source.GetLabels()))
	copied.SetAnnotations(labels.Merge(copied.GetAnnotations(), source.GetAnnotations()))
	recreate := c.fill(copied, source)
	if existing != nil && equality.Semantic.DeepEqual(existing, copied) {
		return nil
	}
	logr.FromContextOrDiscard(ctx).Info("copying", "kind", c.name, "from", client.ObjectKeyFromObject(source), "to", key)
	if existing != nil {
		if !recreate {
			return cluster.Update(ctx, copied, fieldManager)
		}
		if err := c.remove(ctx, cluster, existing); err != nil {
			return err
		}
		copied.SetResourceVersion("")
		copied.SetUID("")
	}
	return cluster.Create(ctx, copied, fieldManager)
}

func (c copier[T, P]) remove(ctx context.Context, cluster kube.Cluster, existing P) error {
	if existing.GetDeletionTimestamp() != nil {
		return nil
	}
	logr.FromContextOrDiscard(ctx).Info("deleting a copy", "kind", c.name, "object", client.ObjectKeyFromObject(existing))
	return client.IgnoreNotFound(cluster.Delete(ctx, existing, client.Preconditions{UID: new(existing.GetUID())}))
}
