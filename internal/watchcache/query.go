package watchcache

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
)

// form is the Go representation that a reader asked for.
type form int

const (
	typedForm form = iota
	metadataForm
	unstructuredForm
)

func formOf(object runtime.Object) form {
	switch object.(type) {
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return metadataForm
	case runtime.Unstructured:
		return unstructuredForm
	default:
		return typedForm
	}
}

// query identifies a read, and the store that serves it.
type query struct {
	Scope

	form form
	view string // the name of a View
}

func (s Scope) covers(key client.ObjectKey) bool {
	return (s.Namespace == "" || s.Namespace == key.Namespace) && (s.Name == "" || s.Name == key.Name) &&
		(!s.Reserved || marks.IsReserved(key.Namespace))
}

// selection is a query with its selectors parsed.
type selection struct {
	query

	labels labels.Selector
	fields fields.Selector
}

func parse(q query) (selection, error) {
	labelSelector, err := labels.Parse(q.Labels)
	if err != nil {
		return selection{}, fmt.Errorf("label selector %q: %w", q.Labels, err)
	}
	fieldSelector, err := fields.ParseSelector(q.Fields)
	if err != nil {
		return selection{}, fmt.Errorf("field selector %q: %w", q.Fields, err)
	}
	if q.Name != "" {
		fieldSelector = fields.OneTermEqualSelector("metadata.name", q.Name)
	}
	return selection{query: q, labels: labelSelector, fields: fieldSelector}, nil
}

// matches leaves out the field selector, which only the API server can judge.
func (s selection) matches(object client.Object) bool {
	return object != nil && s.covers(client.ObjectKeyFromObject(object)) && s.labels.Matches(labels.Set(object.GetLabels()))
}

func (s selection) listOptions() *client.ListOptions {
	options := &client.ListOptions{Namespace: s.Namespace, Raw: &metav1.ListOptions{}}
	if s.Labels != "" {
		options.LabelSelector = s.labels
	}
	if !s.fields.Empty() {
		options.FieldSelector = s.fields
	}
	return options
}
