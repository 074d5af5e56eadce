package nspolicy

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/nspolicy/internal/translate"
)

func namespaceKind() schema.GroupVersionKind { return corev1.SchemeGroupVersion.WithKind("Namespace") }

func (r *reconciler) reconcileNamespace(ctx context.Context, name string) error {
	key := client.ObjectKey{Name: name}
	namespace := r.namespaces.Get(key)
	if namespace == nil || namespace.DeletionTimestamp != nil {
		r.warnings.clear(key)
		return nil
	}
	if err := r.isolate(ctx, namespace); err != nil {
		return r.failed(ctx, namespaceKind(), namespace, err)
	}
	r.warnings.clear(key)
	return nil
}

func (r *reconciler) isolate(ctx context.Context, namespace *metadata) error {
	label, value, err := r.boundary(ctx, namespace)
	if err != nil {
		return err
	}
	policy := ownedPolicy(namespaceKind(), namespace, namespace.Name, translate.IsolationName)
	if label != "" {
		policy.Spec = r.cluster.Isolate(translate.Isolation{
			Label: label, Value: value,
			Allowed:        r.options.AllowedIngressNamespaces,
			NodeAddresses:  r.nodes.Terms(),
			RestrictEgress: len(r.policies.With(restrictsEgress(namespace.Name))) > 0,
			NodeLocalDNS:   r.options.NodeLocalDNS,
			DNSServices:    r.options.DNSServices,
		})
		// Closing a namespace does not wait for the watch to catch up.
		return ensure(ctx, r.provider, policy, func() error { return nil })
	}
	if exists, err := r.provider.Exists(ctx, policy); !exists || err != nil {
		return err
	}
	if err := r.confirm(ctx, namespaceKind(), namespace); err != nil {
		return err
	}
	return r.provider.Delete(ctx, policy)
}

// boundary returns the label that the namespaces inside have, or none if the namespace is open.
func (r *reconciler) boundary(ctx context.Context, namespace *metadata) (label, value string, err error) {
	if strings.EqualFold(strings.TrimSpace(namespace.Annotations[IsolateAnnotation]), "enabled") {
		return r.options.NamespaceLabel, namespace.Name, nil
	}
	workspace := namespace.Labels[WorkspaceLabel]
	if workspace == "" || r.options.WorkspaceIsolated == nil {
		return "", "", nil
	}
	switch isolated, err := r.options.WorkspaceIsolated(ctx, workspace); {
	case err != nil:
		return "", "", fmt.Errorf("asking whether workspace %s is isolated: %w", workspace, err)
	case isolated:
		return WorkspaceLabel, workspace, nil
	default:
		return "", "", nil
	}
}
