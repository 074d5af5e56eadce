package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// cluster is all that a pass reads and writes: the API server, or the watches of it.
type cluster interface {
	// get fills in the object that has the given one's kind and name, if there is one.
	get(ctx context.Context, object client.Object) (found bool, err error)
	// pods returns those whose label has the source's name. They must not be modified.
	pods(ctx context.Context, source client.ObjectKey, label string) ([]*corev1.Pod, error)
	// write is told what it is doing, such as "creating", and to which object.
	write(ctx context.Context, doing string, object client.Object, request func(client.Client) error) error
	// isLive tells whether a pass may act on what it has read.
	isLive() bool
}

// errWouldWrite ends a pass over the watches.
var errWouldWrite = errors.New("there is something to write")

type liveCluster struct{ client client.Client }

func (liveCluster) isLive() bool { return true }

func (c liveCluster) get(ctx context.Context, object client.Object) (bool, error) {
	switch err := c.client.Get(ctx, client.ObjectKeyFromObject(object), object); {
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading %s: %w", describe(object), err)
	default:
		return true, nil
	}
}

func (c liveCluster) pods(ctx context.Context, source client.ObjectKey, label string) (pods []*corev1.Pod, err error) {
	var list corev1.PodList
	if err := c.client.List(ctx, &list, client.InNamespace(source.Namespace), client.MatchingLabels{label: source.Name}); err != nil {
		return nil, fmt.Errorf("listing Pods: %w", err)
	}
	for n := range list.Items {
		pods = append(pods, &list.Items[n])
	}
	return pods, nil
}

func (c liveCluster) write(ctx context.Context, doing string, object client.Object, request func(client.Client) error) error {
	if err := request(c.client); err != nil {
		return fmt.Errorf("%s %s: %w", doing, describe(object), withoutGeneratedName(err, object.GetGenerateName()))
	}
	logr.FromContextOrDiscard(ctx).V(1).Info(doing + " " + describe(object))
	return nil
}

// withoutGeneratedName makes each refusal of a new Pod read the same, so that retries do not rewrite the status.
func withoutGeneratedName(err error, prefix string) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || prefix == "" || refusal.ErrStatus.Details == nil || refusal.ErrStatus.Details.Name == "" {
		return err
	}
	status := refusal.ErrStatus
	status.Message = strings.ReplaceAll(status.Message, status.Details.Name, prefix)
	return &apierrors.StatusError{ErrStatus: status}
}

func describe(object client.Object) string {
	name := object.GetName()
	if name == "" {
		name = object.GetGenerateName()
	}
	return kindOf(object) + " " + kube.Key(object.GetNamespace(), name)
}

func kindOf(object client.Object) string {
	if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != "" {
		return kind
	}
	return reflect.TypeOf(object).Elem().Name()
}
