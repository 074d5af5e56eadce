package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

// tokenPrefix tells our continue tokens, which are offsets, from a real server's.
const tokenPrefix = "replay-"

// request is what a client asks for, and in which form.
type request struct {
	*http.Request

	resource        *resource // nil if it is none that was recorded
	namespace, name string
	options         metav1.ListOptions
	labels          labels.Selector
	fields          fields.Requirements

	asMetadata, asProtobuf bool
}

func (r *recording) parse(incoming *http.Request) (*request, error) {
	parsed, path := &request{Request: incoming}, strings.Split(strings.Trim(incoming.URL.Path, "/"), "/")
	var version schema.GroupVersion
	switch {
	case path[0] == "api" && len(path) > 2:
		version.Version, path = path[1], path[2:]
	case path[0] == "apis" && len(path) > 3:
		version.Group, version.Version, path = path[1], path[2], path[3:]
	default:
		return parsed, nil
	}
	if path[0] == "namespaces" && len(path) > 2 {
		parsed.namespace, path = path[1], path[2:]
	}
	if len(path) > 1 {
		parsed.name = path[1]
	}
	if parsed.resource = r.resources[version.WithResource(path[0])]; parsed.resource == nil {
		return parsed, nil
	}
	preferred, _, _ := strings.Cut(incoming.Header.Get("Accept"), ",")
	parsed.asMetadata = strings.Contains(preferred, "as=PartialObjectMetadata")
	parsed.asProtobuf = strings.HasPrefix(preferred, runtime.ContentTypeProtobuf) && (parsed.asMetadata || scheme.Scheme.Recognizes(parsed.resource.kind))

	query := incoming.URL.Query()
	err := metav1.Convert_url_Values_To_v1_ListOptions(&query, &parsed.options, nil)
	byLabels, labelsErr := labels.Parse(parsed.options.LabelSelector)
	byFields, fieldsErr := fields.ParseSelector(parsed.options.FieldSelector)
	if err = errors.Join(err, labelsErr, fieldsErr); err != nil {
		return parsed, apierrors.NewBadRequest(err.Error())
	}
	parsed.labels, parsed.fields = byLabels, byFields.Requirements()
	return parsed, nil
}

func (r *request) isList() bool {
	return r.resource != nil && r.Method == http.MethodGet && r.name == "" && !r.options.Watch
}

func (r *request) selects(i *item) bool {
	if i == nil || r.namespace != "" && i.metadata.Namespace != r.namespace || r.name != "" && i.metadata.Name != r.name || !r.labels.Matches(labels.Set(i.metadata.Labels)) {
		return false
	}
	for _, term := range r.fields {
		if (i.field(term.Field) == term.Value) == (term.Operator == "!=") {
			return false
		}
	}
	return true
}

func (i *item) field(path string) string {
	if path == "metadata.name" {
		return i.metadata.Name
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(i.object)
	must(err)
	if value, found, _ := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...); found {
		return fmt.Sprint(value)
	}
	return ""
}

// page also returns where the next one starts.
func (r *request) page(items []*item) (page []*item, next int) {
	first, _ := strconv.Atoi(strings.TrimPrefix(r.options.Continue, tokenPrefix)) // zero without a token
	page = items[min(first, len(items)):]
	page = page[:min(cmp.Or(int(r.options.Limit), len(page)), len(page))]
	return page, first + len(page)
}

func (r *request) form(i *item) runtime.Object {
	if r.asMetadata {
		return i.metadata
	}
	return i.object
}

func (r *request) contentType() string {
	if r.asProtobuf {
		return runtime.ContentTypeProtobuf
	}
	return runtime.ContentTypeJSON
}

func (r *request) encode(object runtime.Object) []byte {
	var encoded bytes.Buffer
	if r.asProtobuf {
		must(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, &encoded))
	} else {
		must(json.NewEncoder(&encoded).Encode(object))
	}
	return encoded.Bytes()
}

func (r *request) send(w http.ResponseWriter, object runtime.Object) {
	answer{http.StatusOK, r.contentType(), r.encode(object)}.send(w)
}

func (r *request) sendList(w http.ResponseWriter, items []*item, version uint64, token string) {
	kind := r.resource.kind.GroupVersion().WithKind(r.resource.kind.Kind + "List")
	list, err := scheme.Scheme.New(kind)
	if r.asMetadata {
		list, kind = &metav1.PartialObjectMetadataList{}, metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
	} else if err != nil {
		list = &unstructured.UnstructuredList{}
	}
	objects := make([]runtime.Object, len(items))
	for n, i := range items {
		objects[n] = r.form(i)
	}
	must(meta.SetList(list, objects))
	list.GetObjectKind().SetGroupVersionKind(kind)
	list.(metav1.ListInterface).SetResourceVersion(strconv.FormatUint(version, 10))
	list.(metav1.ListInterface).SetContinue(token)
	r.send(w, list)
}

// sendEvent leaves it to the request's context to tell that the client has gone.
func (r *request) sendEvent(w io.Writer, event watch.EventType, i *item) {
	wrapped := &metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: r.encode(r.form(i))}}
	if !r.asProtobuf {
		_ = json.NewEncoder(w).Encode(wrapped)
		return
	}
	frame, err := wrapped.Marshal()
	must(err)
	_, _ = protobuf.LengthDelimitedFramer.NewFrameWriter(w).Write(frame)
}

func sendError(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewInternalError(err)
	}
	status := failure.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	must(err)
	answer{int(status.Code), runtime.ContentTypeJSON, body}.send(w)
}

// must is for objects that were decoded once already.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
