package crds

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"example.com/envtest/internal/poll"
)

// Install creates CRDs, and returns once discovery lists them all.
func Install(ctx context.Context, config *rest.Config, definitions []*CRD) error {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	c, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, definition := range definitions {
		group.Go(func() error {
			if err := poll.Outlast(ctx, func() error { return establish(ctx, c.CustomResourceDefinitions(), definition) }); err != nil {
				return fmt.Errorf("creating CRD %s: %w", definition.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return AwaitDiscovery(ctx, config, definitions)
}

// establish backdates the CRD, since the API server delays each create by two seconds while its CRD is new.
func establish(ctx context.Context, c apiextensionsclient.CustomResourceDefinitionInterface, definition *CRD) error {
	created, err := c.Create(ctx, definition, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) { // an earlier attempt landed
		created, err = c.Get(ctx, definition.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	since := metav1.NewTime(time.Now().Add(-time.Minute))
	created.Status.AcceptedNames = created.Spec.Names
	created.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: since, Reason: "NoConflicts", Message: "no conflicts found"},
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: since, Reason: "InitialNamesAccepted"},
	}
	patch, err := json.Marshal(map[string]apiextensionsv1.CustomResourceDefinitionStatus{"status": created.Status})
	if err != nil {
		return err
	}
	_, err = c.Patch(ctx, created.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// AwaitDiscovery returns once discovery lists every served version of the CRDs.
func AwaitDiscovery(ctx context.Context, config *rest.Config, definitions []*CRD) error {
	c, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	missing := sets.New[string]()
	for _, definition := range definitions {
		for _, version := range definition.Spec.Versions {
			if version.Served {
				missing.Insert(definition.Spec.Group + "/" + version.Name + "/" + definition.Spec.Names.Plural)
			}
		}
	}
	err = poll.Until(ctx, func(context.Context) bool {
		_, lists, _, _ := c.GroupsAndMaybeResources() // a failure leaves them missing
		for _, list := range lists {
			for _, resource := range list.APIResources {
				missing.Delete(list.GroupVersion + "/" + resource.Name)
			}
		}
		return missing.Len() == 0
	})
	if err != nil {
		return fmt.Errorf("waiting for %v to be served: %w", sets.List(missing), err)
	}
	return nil
}
