package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/redact"
)

// FieldChange is one difference between an object and what it would become.
// A Secret's content and the passwords in URLs are masked.
type FieldChange struct {
	// Path is such as spec.template.spec.containers[name=multus].image.
	Path string `json:"path"`
	// Before and After are JSON, or empty where the field is absent.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// dryRun asks the server what an apply would leave, defaults and all.
func (a *Applier) dryRun(ctx context.Context, i *item) error {
	before := i.empty()
	err := i.cluster.Live.Get(ctx, i.key(), before)
	if kube.IsMissing(err) {
		i.Action = Created
		// Its namespace or CRD may be missing only because nothing is written.
		return kube.IgnoreMissing(a.patch(ctx, i, i.empty(), client.DryRunAll))
	}
	if err != nil {
		return err
	}
	after, err := a.foresee(ctx, i, before)
	if err != nil {
		i.Action = Recreated
		return a.mayRecreate(ctx, i, err)
	}
	for _, object := range []*unstructured.Unstructured{before, after} {
		for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		// The server counts a DaemonSet's pod templates there.
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", appsv1.DeprecatedTemplateGeneration)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", a.sentAnnotation())
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", creatorAnnotation)
		if len(object.GetAnnotations()) == 0 {
			object.SetAnnotations(nil)
		}
	}
	d := differ{secret: i.isSecret()}
	d.compare("", before.Object, after.Object)
	switch i.Fields = d.changes; {
	case len(i.Fields) == 0:
		i.Action = Unchanged
	case a.prints.sentBefore(i):
		i.Action = Repaired
	default:
		i.Action = Updated
	}
	return nil
}

func (i *item) empty() *unstructured.Unstructured {
	return kube.Unstructured(i.kind, i.Namespace, i.Name)
}

type differ struct {
	secret  bool
	changes []FieldChange
}

func (d *differ) compare(path string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	old, oldSplits := parts(before)
	now, nowSplits := parts(after)
	_, isMap := before.(map[string]any)
	_, becomesMap := after.(map[string]any)
	// A map is split even when it is new, so that masking sees each of its keys; a list's element is not.
	wholeMap := (before == nil && becomesMap || after == nil && isMap) && !strings.HasSuffix(path, "]")
	count := len(d.changes)
	if oldSplits && nowSplits || wholeMap {
		steps := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now)))
		slices.Sort(steps)
		for _, step := range slices.Compact(steps) {
			d.compare(path+step, old[step], now[step])
		}
	}
	if len(d.changes) == count { // a plain value, or a list that is only reordered
		d.changes = append(d.changes, FieldChange{Path: strings.TrimPrefix(path, "."), Before: d.show(path, before), After: d.show(path, after)})
	}
}

// parts splits a map by key, and a list of objects by name or else by position.
func parts(value any) (map[string]any, bool) {
	split := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			split[fieldStep(key)] = field
		}
	case []any:
		for n, element := range value {
			fields, isObject := element.(map[string]any)
			if !isObject {
				return nil, false
			}
			step := fmt.Sprintf("[name=%v]", fields["name"])
			if _, repeated := split[step]; repeated || fields["name"] == nil {
				step = fmt.Sprintf("[%d]", n)
			}
			split[step] = element
		}
	default:
		return nil, false
	}
	return split, true
}

func fieldStep(key string) string {
	if strings.ContainsAny(key, "./ ") {
		return "[" + strconv.Quote(key) + "]"
	}
	return "." + key
}

func (d *differ) show(path string, value any) string {
	if value == nil {
		return ""
	}
	if d.secret && (strings.HasPrefix(path, ".data") || strings.Contains(path, corev1.LastAppliedConfigAnnotation)) {
		value = redact.Mask
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return redact.Text(strings.TrimSpace(text.String()))
}
