package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

const (
	// undeclaredFor is how long an answer stands: a newer API server may know the fields.
	undeclaredFor = time.Hour
	// schemaLag is what an API server may take to serve the schema of a CRD that this pass has changed.
	schemaLag = time.Second
)

// misfits are what the server has told of a manifest's fields, by their paths. Manifests are written
// for a create or an update, which drop undeclared fields and needless nulls. An apply fails on both.
type misfits struct {
	undeclared sets.Set[string]
	asked      time.Time
	// required fields are sent even if they are null.
	required sets.Set[string]
}

// fit returns a copy that an apply can take, as far as is known.
func (f *misfits) fit(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	if len(f.undeclared)+len(f.required) == 0 { // nearly always, and paths are costly to spell
		dropNulls(object.Object)
		return object
	}
	dropFields(object.Object, "", func(path string, value any) bool {
		return f.undeclared.Has(path) || value == nil && !f.required.Has(path)
	})
	return object
}

// send applies an object, and again whenever the refusal shows a way to fit it.
func (p *pass) send(ctx context.Context, m payload.Manifest, object *unstructured.Unstructured) error {
	a := p.applierOf(m.ID)
	a.mu.Lock()
	defer a.mu.Unlock()
	known := &a.misfits
	if len(known.undeclared) > 0 && p.options.Clock.Now().Sub(known.asked) >= undeclaredFor {
		p.findUndeclared(ctx, object, known)
	}
	err := a.apply(ctx, p.client, p.listings, known.fit(object))
	if err != nil && strings.Contains(err.Error(), "field not declared in schema") { // a 500, with no reason of its own
		if p.mode != taskgraph.Reconciling {
			retry.Pause(ctx, schemaLag)
		}
		p.findUndeclared(ctx, object, known)
		logr.FromContextOrDiscard(ctx).Info("leaving out fields that the API server does not know", "object", m.String(), "fields", sets.List(known.undeclared))
		err = a.apply(ctx, p.client, p.listings, known.fit(object))
	}
	if required := requiredBy(err); !known.required.IsSuperset(required) {
		known.required = known.required.Union(required)
		err = a.apply(ctx, p.client, p.listings, known.fit(object))
	}
	return err
}

// findUndeclared asks by strict dry runs, each of which names up to a hundred fields. What else they find, the apply will too.
func (p *pass) findUndeclared(ctx context.Context, object *unstructured.Unstructured, known *misfits) {
	known.asked, known.undeclared = p.options.Clock.Now(), sets.New[string]()
	for before := -1; before < len(known.undeclared); {
		before = len(known.undeclared)
		err := p.client.Create(ctx, known.fit(object), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		if !apierrors.IsBadRequest(err) {
			return
		}
		// A name may have dots, so the paths in the message are matched and not parsed.
		dropFields(known.fit(object).Object, "", func(path string, _ any) bool {
			if strings.Contains(err.Error(), fmt.Sprintf("unknown field %q", path)) {
				known.undeclared.Insert(path)
			}
			return false
		})
	}
}

func requiredBy(err error) (paths sets.Set[string]) {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refusal.ErrStatus.Details == nil {
		return nil
	}
	paths = sets.New[string]()
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if cause.Type == metav1.CauseTypeFieldValueRequired {
			paths.Insert(cause.Field)
		}
	}
	return paths
}

// dropFields spells paths as the API server does, such as spec.ports[0].name.
func dropFields(value any, path string, drop func(path string, value any) bool) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(name string, field any) bool {
			path := strings.TrimPrefix(path+"."+name, ".")
			dropFields(field, path, drop)
			return drop(path, field)
		})
	case []any:
		for n, element := range value {
			dropFields(element, fmt.Sprintf("%s[%d]", path, n), drop)
		}
	}
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool {
			dropNulls(field)
			return field == nil
		})
	case []any:
		for _, element := range value {
			dropNulls(element)
		}
	}
}
