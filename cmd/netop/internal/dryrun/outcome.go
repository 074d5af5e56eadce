package dryrun

import (
	"errors"
	"maps"
	"net/http"
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/cmd/netop/internal/schema"
)

// outcome is the object that a write would leave. stored is nil if there is none yet.
func (g *Guard) outcome(request *http.Request, body, stored []byte) (_ *unstructured.Unstructured, err error) {
	live, result := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	patchType := types.PatchType(request.Header.Get("Content-Type"))
	if stored != nil {
		err = live.UnmarshalJSON(stored)
	}
	if err == nil && patchType == types.MergePatchType {
		body, err = jsonpatch.MergePatch(stored, body)
	}
	if err == nil {
		err = result.UnmarshalJSON(body)
	}
	if err == nil && stored != nil && patchType == types.ApplyPatchType {
		result, err = apply(live, result, request.URL.Query().Get("fieldManager"))
	}
	if err != nil {
		return nil, err
	}
	if kind := result.GroupVersionKind(); kind == operv1.GroupVersion.WithKind("Network") || kind == configv1.GroupVersion.WithKind("Network") {
		err = g.admit(result, live)
	} else if err = normalize(result); stored != nil {
		keepDefaults("", result.Object, live.Object)
	}
	if stored == nil || err != nil {
		return result, err
	}
	if delete(result.Object, "status"); live.Object["status"] != nil {
		result.Object["status"] = live.Object["status"]
	}
	if generation := live.GetGeneration(); generation > 0 && !reflect.DeepEqual(contentOf(result), contentOf(live)) {
		result.SetGeneration(generation + 1)
	}
	return result, nil
}

func contentOf(object *unstructured.Unstructured) schema.Object {
	content := maps.Clone(object.Object)
	delete(content, "metadata")
	return content
}

// apply is the API server's own server-side apply. In a kind whose schema client-go lacks, each list is taken whole.
func apply(live, applied *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	kind, converter := live.GroupVersionKind(), managedfields.NewDeducedTypeConverter()
	if scheme.Scheme.Recognizes(kind) {
		converter = applyconfigurations.NewTypeConverter(scheme.Scheme)
	}
	fields, err := managedfields.NewDefaultCRDFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	result, err := fields.Apply(live.DeepCopy(), applied, manager, true)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(result)
	return &unstructured.Unstructured{Object: content}, err
}

// oneVersion is the scheme of a kind that needs no conversion.
type oneVersion struct{}

var errNoConversion = errors.New("a dry run converts nothing")

func (oneVersion) Default(runtime.Object)    {}
func (oneVersion) Convert(_, _, _ any) error { return errNoConversion }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) ConvertFieldLabel(kschema.GroupVersionKind, string, string) (label, value string, err error) {
	return "", "", errNoConversion
}

func (oneVersion) New(kind kschema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

// normalize passes a built-in kind through its Go type, which drops empty fields and respells quantities.
func normalize(object *unstructured.Unstructured) error {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if runtime.IsNotRegisteredError(err) {
		return nil
	}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
	}
	if err == nil {
		object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return err
}

func (g *Guard) admit(network, live *unstructured.Unstructured) error {
	kind := network.GroupVersionKind()
	spec, _ := network.Object["spec"].(schema.Object)
	old, _ := live.Object["spec"].(schema.Object)
	admitted, findings := schema.Admit(kind.Group, spec, old, g.Gates)
	if network.Object["spec"] = admitted; len(findings) == 0 {
		return nil
	}
	refusal := apierrors.NewInvalid(kind.GroupKind(), network.GetName(), nil)
	for _, finding := range findings {
		details := refusal.ErrStatus.Details
		details.Causes = append(details.Causes, metav1.StatusCause{Field: finding.Field, Message: finding.Message})
	}
	return refusal
}
