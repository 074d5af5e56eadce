package watchcache

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/limit"
)

const pageSize = 500

// eachPage lists in pages, which get shorter if their objects are large, and returns the list's resourceVersion.
func eachPage(ctx context.Context, live client.Reader, empty client.ObjectList, options client.ListOptions, take func(client.Object) error) (string, error) {
	options.Limit = pageSize
	for {
		page, request := empty.DeepCopyObject().(client.ObjectList), options //nolint:forcetypeassert // a copy has the same type
		request.Raw = nil                                                    // the client writes to it
		err := live.List(ctx, page, &request)
		if limit.Exceeded(err) && options.Limit > 1 {
			options.Limit /= 4
			continue
		}
		if err == nil {
			err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
				return take(item.(client.Object)) //nolint:forcetypeassert // the items of an ObjectList
			})
		}
		if options.Continue = page.GetContinue(); options.Continue == "" || err != nil {
			return page.GetResourceVersion(), err
		}
	}
}

// Bounded returns a client without a cache whose lists take no more memory than a cache's:
// they come in pages, have their [View], and fail with a [*limit.Error] above so many bytes.
func Bounded(live client.WithWatch, bytes int) client.WithWatch { return &bounded{live, bytes} }

type bounded struct {
	client.WithWatch

	bytes int
}

func (b *bounded) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	if options.Limit > 0 { // the caller does its own paging
		return b.WithWatch.List(ctx, list, opts...)
	}
	kind, err := b.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	read := readOptionsOf(opts)
	scope := Scope{Kind: kind.GroupVersion().WithKind(strings.TrimSuffix(kind.Kind, "List")), Namespace: options.Namespace, Reserved: read.reserved}
	if options.LabelSelector != nil {
		scope.Labels = options.LabelSelector.String()
	}
	var items []runtime.Object
	trim, weight, what := read.view.Trim, 0, scope.memory()
	version, err := eachPage(ctx, b.WithWatch, list, *options, func(object client.Object) error {
		if scope.Reserved && !scope.covers(client.ObjectKeyFromObject(object)) {
			return nil
		}
		if trim != nil {
			trimManagedFields(object, formOf(list))
			trim(object)
		}
		items, weight = append(items, object), weight+limit.Weigh(object)
		return limit.Check(weight, b.bytes, what)
	})
	if err != nil {
		return err
	}
	list.SetResourceVersion(version)
	return meta.SetList(list, items)
}

// memory names what a [*limit.Error] counts, so that an administrator can find the objects.
func (s Scope) memory() string {
	text := "bytes of memory for the objects of kind " + s.Kind.GroupKind().String()
	for _, part := range [][2]string{{"in namespace", s.Namespace}, {"named", s.Name}, {"with labels", s.Labels}, {"with fields", s.Fields}} {
		if part[1] != "" {
			text += fmt.Sprintf(" %s %.200s", part[0], part[1])
		}
	}
	return text
}
