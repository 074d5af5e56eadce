package operatortest

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/internal/testing/rendertest"
)

// StandInForUpstream leaves an installed cluster as a pass of another operator would: the same workloads under the same field manager,
// with the templates of [rendertest.AsAnotherOperator], and a record without notes. management is nil unless hosted. It returns the workloads.
func (o *Operator) StandInForUpstream(ctx context.Context, management client.Client) (workloads []*unstructured.Unstructured) {
	GinkgoHelper()
	in, err := o.Observe(ctx)
	Expect(err).NotTo(HaveOccurred())
	in.Live.Inherited = nil
	out, err := o.Render(in)
	Expect(err).NotTo(HaveOccurred())
	record, err := json.Marshal(out.Spec)
	Expect(err).NotTo(HaveOccurred())

	manager := client.FieldOwner("cluster-network-operator/operconfig")
	applied := core.ConfigMap("applied-cluster", "openshift-network-operator").WithData(map[string]string{"applied": string(record)})
	Expect(o.Cluster.Client.Apply(ctx, applied, manager, client.ForceOwnership)).To(Succeed())
	for _, object := range rendertest.AsAnotherOperator(out) {
		var home client.Client = o.Cluster.Client
		if object.GetAnnotations()[apply.ClusterAnnotation] == "management" {
			home = management
		}
		Expect(home.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), manager, client.ForceOwnership)).To(Succeed())
		if object.GetKind() != "ConfigMap" {
			workloads = append(workloads, object)
		}
	}
	return workloads
}
