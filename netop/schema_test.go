package netop_test

import (
	"context"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/netop"
	. "example.com/netop/internal/testing/operatortest"
)

var _ = Describe("Writing to the two Network objects", Ordered, ContinueOnFailure, func() {
	var cluster *envtest.Cluster
	var installed *configv1.Network
	mainPass := func() *Operator {
		return New(cluster, func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} })
	}
	createOperatorConfig := func(ctx context.Context) {
		GinkgoHelper()
		short := `{"apiVersion": "operator.openshift.io/v1", "kind": "Network", "metadata": {"name": "cluster"}, "spec": {"defaultNetwork": {"type": "Calico"},
			"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}], "serviceNetwork": ["172.30.0.0/16"]}}`
		Expect(cluster.Client.Patch(ctx, operatorConfig.DeepCopy(), client.RawPatch(types.ApplyPatchType, []byte(short)), client.FieldOwner("kubectl"))).To(Succeed())
	}
	BeforeAll(func(ctx SpecContext) {
		cluster = startCluster(ctx, envtest.Options{})
		installed = clusterConfig.DeepCopy()
		installed.Spec = Live(ctx, cluster, clusterConfig).Spec
		installed.Spec.NetworkType = "Calico"
		Expect(cluster.Client.Delete(ctx, clusterConfig.DeepCopy())).To(Succeed())
	})

	It("fills in the management state without a Network.config", func(ctx SpecContext) {
		createOperatorConfig(ctx)
		Expect(mainPass().Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(Live(ctx, cluster, operatorConfig).Spec.ManagementState).To(Equal(operv1.Managed))
	})

	It("publishes no half of a third party's MTU migration that lacks its target", func(ctx SpecContext) {
		Expect(cluster.Client.Create(ctx, installed.DeepCopy())).To(Succeed())
		EditOperator(ctx, cluster, `{"migration": {"mtu": {"network": {"from": 1400, "to": 8900}, "machine": {"from": 1500}}}}`)
		Expect(mainPass().Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(Live(ctx, cluster, clusterConfig).Status.Migration.MTU).To(Equal(&configv1.MTUMigration{
			Network: &configv1.MTUMigrationValues{From: new(uint32(1400)), To: new(uint32(8900))},
		}))
	})

	DescribeTable("makes none anew from a write that was meant for a deleted one", func(ctx SpecContext, group string, object client.Object, edit string) {
		EditOperator(ctx, cluster, edit)
		operator := mainPass()
		var once sync.Once
		operator.Inject(envtest.Fault{Effects: []envtest.Effect{{}}, Match: func(r envtest.Request) bool {
			if r.Verb == "apply" && r.Group == group && r.Resource == "networks" && r.Subresource == "" {
				once.Do(func() { Expect(cluster.Client.Delete(ctx, object.DeepCopyObject().(client.Object))).To(Succeed()) })
			}
			return false
		}})
		Expect(operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		Expect(operator.Writes()).NotTo(ContainElement(And(HaveField("Verb", "apply"), HaveField("Resource", "networks"), HaveField("Status", http.StatusCreated))))
		Expect(Exists(ctx, cluster, object)).To(Equal(group == operv1.GroupName), "only Network.operator is restored, from the record")
	},
		Entry("Network.config", configv1.GroupName, clusterConfig, `{"migration": null}`),
		Entry("Network.operator", operv1.GroupName, operatorConfig, `{"deployKubeProxy": null}`),
	)
})
