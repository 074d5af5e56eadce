package crds

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/retry"
)

// Resume establishes the CRDs that an API server was killed in the middle of accepting. Its successor would take minutes to.
func Resume(ctx context.Context, c client.Client) error {
	return retry.OnManyConflicts(func() error {
		var all apiextensionsv1.CustomResourceDefinitionList
		if err := c.List(ctx, &all); err != nil {
			return fmt.Errorf("listing CRDs: %w", err)
		}
		for _, definition := range all.Items {
			if !apihelpers.IsCRDConditionTrue(&definition, apiextensionsv1.NamesAccepted) || apihelpers.IsCRDConditionTrue(&definition, apiextensionsv1.Established) {
				continue
			}
			apihelpers.SetCRDCondition(&definition, apiextensionsv1.CustomResourceDefinitionCondition{
				Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue,
				Reason: "InitialNamesAccepted", Message: "the initial names have been accepted",
			})
			if err := c.Status().Update(ctx, &definition); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("establishing CRD %s: %w", definition.Name, err)
			}
		}
		return nil
	})
}
