package operand_test

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/crd"
)

var _ = Describe("The API server", func() {
	// Each variant of an object is applied over the one before, as a change of configuration would be.
	It("accepts every object of every variant, and a second apply changes nothing", func(ctx SpecContext) {
		checks, err := crd.ConnectivityCheck()
		Expect(err).NotTo(HaveOccurred())
		objects := append(distinctObjects(GinkgoT()), checks)
		for _, passing := range []string{names.OVNPrePuller, names.MTUProber} {
			Expect(objects).To(ContainElement(HaveField("GetName()", passing)))
		}
		stage := func(object *unstructured.Unstructured) int {
			return -slices.Index([]string{"CustomResourceDefinition", "Namespace"}, object.GetKind())
		}
		slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return stage(a) - stage(b) })

		var faults []string
		for _, object := range objects {
			if object.GetKind() == "Secret" && object.GetAnnotations()[marks.CopyFromAnnotation] != "" {
				// A copy gets its data from its source as it is applied.
				Expect(unstructured.SetNestedStringMap(object.Object, map[string]string{"tls.crt": "YQ==", "tls.key": "YQ=="}, "data")).To(Succeed())
			}
			err := applyTwice(ctx, object)
			if object.GetKind() == "CustomResourceDefinition" && err != nil {
				// The server writes a new definition's status in its own time.
				Eventually(applyTwice).WithArguments(ctx, object).Should(Succeed(), describeObject(object))
			} else if err != nil {
				faults = append(faults, describeObject(object)+": "+err.Error())
			}
		}
		Expect(faults).To(BeEmpty())
		AddReportEntry("distinct objects", len(objects))
	})
})

func applyTwice(ctx context.Context, object *unstructured.Unstructured) error {
	first, err := applyStrictly(ctx, object)
	if _, once := object.GetAnnotations()[marks.CreateOnlyAnnotation]; err != nil || once && object.GetKind() == "Job" {
		return err // the operator never applies a Job again
	}
	second, err := applyStrictly(ctx, object)
	if err == nil && second.GetResourceVersion() != first.GetResourceVersion() {
		return fmt.Errorf("the second apply moved resourceVersion %s to %s", first.GetResourceVersion(), second.GetResourceVersion())
	}
	return err
}
