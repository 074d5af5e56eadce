package nspolicy

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/keyed"
	"example.com/internal/kube"
	"example.com/netop/nspolicy/internal/translate"
)

// objectProvider is a back end whose policies are objects in the cluster. Its
// watch can only say that there is nothing to do: each write follows a live read.
//
// It replaces the whole spec. An apply would leave standing the rules that someone else has added.
type objectProvider struct {
	format

	live    client.Client
	watched keyed.Store[*unstructured.Unstructured]
}

func newObjectProvider(loop *keyed.Loop, live client.Client, f format) *objectProvider {
	// The watch goes by name, not by label, to see objects that are in the way or have lost the label.
	return &objectProvider{format: f, live: live, watched: keyed.Watch(loop, keyed.Source[*unstructured.Unstructured]{
		List: kube.UnstructuredList(f.kind),
		Trim: func(object *unstructured.Unstructured) {
			if !strings.HasPrefix(object.GetName(), f.prefix+namePrefix) {
				delete(object.Object, "spec")
				object.SetAnnotations(nil)
			}
		},
		Keys: func(object *unstructured.Unstructured) []client.ObjectKey {
			switch name, ours := strings.CutPrefix(object.GetName(), f.prefix+namePrefix); {
			case !ours:
				return nil
			case name == translate.IsolationName:
				return []client.ObjectKey{{Name: object.GetNamespace()}}
			default:
				return []client.ObjectKey{{Namespace: object.GetNamespace(), Name: name}}
			}
		},
	})}
}

func (p *objectProvider) key(policy *networkingv1.NetworkPolicy) client.ObjectKey {
	return client.ObjectKey{Namespace: policy.Namespace, Name: p.prefix + policy.Name}
}

func (p *objectProvider) Exists(_ context.Context, policy *networkingv1.NetworkPolicy) (bool, error) {
	object := p.watched.Get(p.key(policy))
	return object != nil && owns(policy, object), nil
}

func (p *objectProvider) NeedsUpdate(_ context.Context, policy *networkingv1.NetworkPolicy) (bool, error) {
	object := p.watched.Get(p.key(policy))
	if object == nil {
		return true, nil
	}
	return p.conform(object.DeepCopy(), policy)
}

func (p *objectProvider) Create(ctx context.Context, policy *networkingv1.NetworkPolicy) error {
	return p.Update(ctx, policy)
}

func (p *objectProvider) Update(ctx context.Context, policy *networkingv1.NetworkPolicy) error {
	object, err := p.read(ctx, policy)
	if client.IgnoreNotFound(err) != nil {
		return p.explain("reading", policy, err)
	}
	absent := err != nil
	changed, err := p.conform(object, policy)
	switch {
	case err != nil || !changed:
		return err
	case absent:
		return p.explain("creating", policy, p.live.Create(ctx, object))
	default:
		return p.explain("updating", policy, p.live.Update(ctx, object))
	}
}

func (p *objectProvider) Delete(ctx context.Context, policy *networkingv1.NetworkPolicy) error {
	object, err := p.read(ctx, policy)
	if err == nil && owns(policy, object) && object.GetDeletionTimestamp() == nil {
		err = p.live.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	}
	return p.explain("deleting", policy, client.IgnoreNotFound(err))
}

// read returns an object that has its name, even with an error.
func (p *objectProvider) read(ctx context.Context, policy *networkingv1.NetworkPolicy) (*unstructured.Unstructured, error) {
	key := p.key(policy)
	object := kube.Unstructured(p.kind, key.Namespace, key.Name)
	return object, p.live.Get(ctx, key, object)
}

// conform makes an object what the policy asks for, and tells whether that changed it.
func (p *objectProvider) conform(object *unstructured.Unstructured, policy *networkingv1.NetworkPolicy) (bool, error) {
	before, owners := object.DeepCopy(), object.GetOwnerReferences()
	if other := metav1.GetControllerOf(object); other != nil && !owns(policy, object) {
		return false, fmt.Errorf("%s %s is controlled by %s %s, and is left alone", p.kind.GroupKind(), p.key(policy), other.Kind, other.Name)
	}
	if owner := policy.OwnerReferences[0]; !slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool { return reflect.DeepEqual(ref, owner) }) {
		owners = slices.DeleteFunc(owners, func(ref metav1.OwnerReference) bool { return sameName(ref, owner) })
		object.SetOwnerReferences(append(owners, owner))
	}
	if err := p.fill(object, policy); err != nil {
		return false, err
	}
	return !reflect.DeepEqual(before.Object, object.Object), nil
}

func (p *objectProvider) explain(doing string, policy *networkingv1.NetworkPolicy, err error) error {
	if err != nil {
		return fmt.Errorf("%s %s %s: %w", doing, p.kind.GroupKind(), p.key(policy), err)
	}
	return nil
}

// owns goes by name, not UID. What an earlier source of that name has left is taken
// over, so that its rules do not stand until garbage collection, nor a gap follow.
func owns(policy *networkingv1.NetworkPolicy, object client.Object) bool {
	controller := metav1.GetControllerOf(object)
	return controller != nil && sameName(*controller, policy.OwnerReferences[0])
}

func sameName(a, b metav1.OwnerReference) bool {
	return a.APIVersion == b.APIVersion && a.Kind == b.Kind && a.Name == b.Name
}
