package commit

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/apply"
)

// failHomeless fails the changes that create an object in a namespace which neither exists nor is among them.
// A dry run cannot tell the two apart.
func (c *Committer) failHomeless(ctx context.Context, changes []apply.Change) error {
	obstacles := map[string]error{} // by namespace
	for _, change := range changes {
		if change.Resource == "namespaces" && change.Cluster == "" {
			obstacles[change.Name] = nil
		}
	}
	var errs []error
	for n, change := range changes {
		if change.Action != apply.Created || change.Namespace == "" || change.Cluster != "" {
			continue
		}
		if _, known := obstacles[change.Namespace]; !known {
			obstacles[change.Namespace] = c.checkNamespace(ctx, change.Namespace)
		}
		if obstacle := obstacles[change.Namespace]; obstacle != nil {
			changes[n].Action, changes[n].Err = apply.Failed, fmt.Errorf("%s: %w", change.Object(), obstacle)
			errs = append(errs, changes[n].Err)
		}
	}
	return errors.Join(errs...)
}

func (c *Committer) checkNamespace(ctx context.Context, name string) error {
	namespace := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Namespace"), "", name)
	switch err := c.env.Guest.Live.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("namespace %s does not exist: create it first", name)
	case err != nil:
		return fmt.Errorf("reading its namespace: %w", err)
	case namespace.DeletionTimestamp != nil:
		return fmt.Errorf("namespace %s is being deleted", name)
	}
	return nil
}
