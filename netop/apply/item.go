package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
)

// item is one object on its way through a run.
type item struct {
	Change

	given       *unstructured.Unstructured // the caller's; read only
	annotations map[string]string
	kind        schema.GroupVersionKind
	cluster     destination
	// definedHere means that the kind's CRD is in the same run.
	definedHere bool
	// inNewNamespace means that the same run has created its namespace.
	inNewNamespace bool

	body *unstructured.Unstructured    // what is sent; shares maps with given
	sum  bodySum                       // of body
	live *metav1.PartialObjectMetadata // nil if absent, or without the set's label
	// result is the server's answer to the apply, if there was one.
	result *metav1.PartialObjectMetadata
	// inspected means that a dry run has filled in the additions.
	inspected bool
	// inherits means that body has the live pod template.
	inherits bool
}

func (i *item) has(annotation string) bool {
	_, ok := i.annotations[annotation]
	return ok
}

func (i *item) key() client.ObjectKey {
	return client.ObjectKey{Namespace: i.Namespace, Name: i.Name}
}

func (i *item) metadata() *metav1.PartialObjectMetadata {
	return kube.Metadata(i.kind, i.Namespace, i.Name)
}

// read returns the current metadata with all of its managedFields, or nil if the object is absent.
func (i *item) read(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	live := i.metadata()
	if err := i.cluster.Live.Get(ctx, i.key(), live); err != nil {
		return nil, kube.IgnoreMissing(err)
	}
	return live, nil
}

func (i *item) isSecret() bool { return i.kind.Group == "" && i.kind.Kind == "Secret" }

// definition is what a CRD says of its kind.
type definition struct {
	resource   string
	namespaced bool
}

// resolve finds each object's cluster and resource.
func (a *Applier) resolve(objects []*unstructured.Unstructured) []*item {
	defined := definitions(objects)
	items, byRef := make([]*item, len(objects)), make(map[Ref]*item, len(objects))
	for n, object := range objects {
		if object == nil {
			object = &unstructured.Unstructured{}
		}
		i := &item{given: object, annotations: object.GetAnnotations(), kind: object.GroupVersionKind()}
		i.Ref = Ref{Cluster: clusterName(i.annotations[ClusterAnnotation]), Group: i.kind.Group, Namespace: object.GetNamespace(), Name: object.GetName()}
		i.Kind, i.ignored = i.kind.Kind, i.has(IgnoreErrorsAnnotation)
		items[n] = i
		if err := a.locate(i, defined); err != nil {
			i.fail(err)
			continue
		}
		switch earlier := byRef[i.Ref]; {
		case earlier == nil:
			byRef[i.Ref] = i
		case reflect.DeepEqual(earlier.given, i.given):
			i.Action = Unchanged
		default:
			i.ignored = false
			i.fail(errors.New("an earlier object of the set has the same name and other content"))
		}
	}
	return items
}

func (a *Applier) locate(i *item, defined map[kindInCluster]definition) (err error) {
	if i.kind.Kind == "" || i.kind.Version == "" || i.Name == "" {
		return errors.New("apiVersion, kind and metadata.name are required")
	}
	if i.cluster, err = a.cluster(i.Cluster); err != nil {
		return err
	}
	found, definedHere := defined[kindInCluster{i.Cluster, i.kind.GroupKind().WithVersion("")}]
	if !definedHere {
		mapping, err := i.cluster.Client.RESTMapper().RESTMapping(i.kind.GroupKind(), i.kind.Version)
		if err != nil {
			return err
		}
		found = definition{resource: mapping.Resource.Resource, namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}
	}
	if !found.namespaced {
		i.Namespace = ""
	}
	switch {
	case found.namespaced && i.Namespace == "":
		return errors.New("metadata.namespace is required")
	case i.cluster.Namespace != "" && i.Namespace != i.cluster.Namespace:
		return fmt.Errorf("only namespace %s may be written there", i.cluster.Namespace)
	}
	i.Resource, i.definedHere = found.resource, definedHere
	return nil
}

func definitions(objects []*unstructured.Unstructured) map[kindInCluster]definition {
	defined := map[kindInCluster]definition{}
	for _, object := range objects {
		if object == nil || object.GroupVersionKind() != kube.CRDKind() {
			continue
		}
		spec := func(path ...string) string {
			value, _, _ := unstructured.NestedString(object.Object, append([]string{"spec"}, path...)...)
			return value
		}
		kind := schema.GroupVersionKind{Group: spec("group"), Kind: spec("names", "kind")}
		defined[kindInCluster{clusterName(object.GetAnnotations()[ClusterAnnotation]), kind}] = definition{
			resource: spec("names", "plural"), namespaced: spec("scope") == "Namespaced",
		}
	}
	return defined
}

// compose builds the body: the given object, or its copy source, without what
// the server sets and with the set's label.
func (a *Applier) compose(ctx context.Context, i *item) error {
	content, annotations := i.given, i.annotations
	if i.has(CopyFromAnnotation) {
		source, err := a.copySource(ctx, i)
		if err != nil {
			return err
		}
		if i.cluster.Namespace != "" {
			source = withDataOf(source, i.given)
		}
		content, annotations = source, map[string]string{}
		maps.Copy(annotations, source.GetAnnotations())
		maps.Copy(annotations, i.annotations)
	}
	version, conditional := annotations[marks.IfVersionAnnotation]
	if conditional {
		annotations = maps.Clone(annotations)
		delete(annotations, marks.IfVersionAnnotation)
	}
	labels := map[string]string{}
	maps.Copy(labels, i.given.GetLabels())
	labels[SetLabel] = a.options.Set

	i.body = &unstructured.Unstructured{Object: maps.Clone(content.Object)}
	delete(i.body.Object, "status")
	metadata := map[string]any{}
	for _, field := range []string{"ownerReferences", "finalizers"} {
		if value, _, _ := unstructured.NestedFieldNoCopy(i.given.Object, "metadata", field); value != nil {
			metadata[field] = value
		}
	}
	i.body.Object["metadata"] = metadata
	i.body.SetNamespace(i.Namespace)
	i.body.SetName(i.Name)
	i.body.SetLabels(labels)
	i.body.SetAnnotations(annotations)
	if i.isSecret() {
		if err := foldStringData(i.body); err != nil {
			return err
		}
	}
	var err error
	i.sum, err = sumBody(i)
	i.body.SetResourceVersion(version)
	return err
}

// withDataOf takes nothing else from source: a Secret's type, or an annotation,
// could make the controllers of the destination fill the copy with their own secrets.
func withDataOf(source, given *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(given.Object)
	for _, field := range []string{"data", "binaryData"} {
		if value, ok := source.Object[field]; ok {
			content[field] = value
		}
	}
	return &unstructured.Unstructured{Object: content}
}

func (a *Applier) copySource(ctx context.Context, i *item) (*unstructured.Unstructured, error) {
	from := i.annotations[CopyFromAnnotation]
	parts := strings.Split(from, "/")
	if len(parts) != 3 || parts[2] == "" {
		return nil, fmt.Errorf("annotation %s is %q, not cluster/namespace/name", CopyFromAnnotation, from)
	}
	cluster, err := a.cluster(clusterName(parts[0]))
	if err != nil {
		return nil, fmt.Errorf("copying from %s: %w", from, err)
	}
	if cluster.Namespace != "" && cluster.Namespace != parts[1] {
		return nil, fmt.Errorf("copying from %s: only namespace %s may be read there", from, cluster.Namespace)
	}
	source := kube.Unstructured(i.kind, parts[1], parts[2])
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: parts[1], Name: parts[2]}, source); err != nil {
		return nil, fmt.Errorf("copying from %s: %w", from, err)
	}
	return source, nil
}
