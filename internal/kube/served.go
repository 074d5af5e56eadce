package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrUnreadable says that a CRD exists, and may have objects, but that no version shows them.
var ErrUnreadable = errors.New("its CRD serves no version, or its conversion webhook does not answer")

// InAnyVersion calls read with the resource's kind. A mapper remembers a version
// that a CRD has dropped, and may prefer one that only a webhook can convert to.
// Then each other version of the CRD is tried.
func InAnyVersion(ctx context.Context, mapper meta.RESTMapper, live client.Reader, resource schema.GroupResource, read func(schema.GroupVersionKind) error) error {
	first, firstErr := KindFor(ctx, mapper, resource.WithVersion(""))
	if firstErr == nil {
		firstErr = read(first)
	}
	if !blamesVersion(firstErr) {
		return firstErr
	}
	crd, err := findCRD(ctx, live, resource.String())
	if err != nil {
		return err
	}
	if crd == nil {
		return firstErr
	}
	for _, version := range crd.Spec.Versions {
		if kind := (schema.GroupVersionKind{Group: resource.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}); version.Served && kind != first {
			if err := read(kind); !blamesVersion(err) {
				return err
			}
		}
	}
	return ErrUnreadable
}

func blamesVersion(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !isStatus:
		return meta.IsNoMatchError(err)
	case apierrors.IsNotFound(err): // only the API that serves an object can say that it is absent
		return apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == ""
	default: // it has no reason of its own
		return strings.Contains(status.ErrStatus.Message, "conversion webhook for")
	}
}

// findCRD asks nothing of the reader's scheme.
func findCRD(ctx context.Context, live client.Reader, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	found := Unstructured(CRDKind(), "", name)
	if err := live.Get(ctx, client.ObjectKey{Name: name}, found); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading CRD %s: %w", name, err)
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, crd)
}
