package deliver

import (
	"context"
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

// undeclared are the fields of a manifest that the server's schema lacks. A
// create or an update drops such fields, but an apply fails, with a 500.
type undeclared struct {
	paths sets.Set[string]
	asked time.Time
}

// send applies an object without its undeclared fields.
func (p *pass) send(ctx context.Context, m payload.Manifest, object *unstructured.Unstructured) error {
	a := p.applierOf(m.ID)
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.undeclared.paths) > 0 && p.options.Clock.Now().Sub(a.undeclared.asked) >= undeclaredFor {
		a.undeclared = undeclared{}
		p.dropUndeclared(ctx, object, &a.undeclared)
	}
	if len(a.undeclared.paths) > 0 {
		dropFields(object.Object, "", a.undeclared.paths.Has)
	}
	err := a.apply(ctx, p.client, p.listings, object)
	if err == nil || !strings.Contains(err.Error(), "field not declared in schema") { // it has no reason of its own
		return err
	}
	if p.mode != taskgraph.Reconciling {
		retry.Pause(ctx, schemaLag)
	}
	p.dropUndeclared(ctx, object, &a.undeclared)
	logr.FromContextOrDiscard(ctx).Info("leaving out fields that the API server does not know", "object", m.String(), "fields", sets.List(a.undeclared.paths))
	return a.apply(ctx, p.client, p.listings, object)
}

// dropUndeclared asks by strict dry runs, each of which names up to a hundred fields. What else they find, the apply will too.
func (p *pass) dropUndeclared(ctx context.Context, object *unstructured.Unstructured, found *undeclared) {
	found.asked, found.paths = p.options.Clock.Now(), found.paths.Clone()
	for known := -1; known < len(found.paths); {
		known = len(found.paths)
		err := p.client.Create(ctx, object.DeepCopy(), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		if !apierrors.IsBadRequest(err) {
			return
		}
		dropFields(object.Object, "", func(path string) bool {
			if strings.Contains(err.Error(), fmt.Sprintf("unknown field %q", path)) {
				found.paths.Insert(path)
			}
			return found.paths.Has(path)
		})
	}
}

// dropFields spells paths as the API server does, such as spec.ports[0].name.
func dropFields(value any, path string, drop func(path string) bool) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(name string, field any) bool {
			path := strings.TrimPrefix(path+"."+name, ".")
			dropFields(field, path, drop)
			return drop(path)
		})
	case []any:
		for n, element := range value {
			dropFields(element, fmt.Sprintf("%s[%d]", path, n), drop)
		}
	}
}
