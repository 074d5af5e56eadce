package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/internal/retry"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
)

const gracePeriod = 2*time.Minute + time.Second

func failure(ctx context.Context, operator *Operator) error {
	_, err := operator.Reconcile(ctx, reconcile.Request{})
	return err
}

var _ = Describe("What a guest's administrator writes", func() {
	var upstairs *envtest.Connection
	var operator *Operator
	BeforeEach(func(ctx SpecContext) {
		upstairs = management.Connect() // an administrator's: only netop's own checks stand in the way
		operator = aws.operator(upstairs).Run().Settle(ctx)
		upstairs.Reset()
	})

	It("in the inventory deletes nothing that netop did not render for that guest", func(ctx SpecContext) {
		converge(ctx, kubevirt.operator(management.Connect()))
		lookalike := core.ConfigMap("lookalike", aws.Namespace).WithAnnotations(map[string]string{apply.ClusterAnnotation: "management"})
		Expect(management.Client.Apply(ctx, lookalike, client.FieldOwner("someone"))).To(Succeed())
		const key = "network.operator.openshift.io/relatedClusterObjects"
		clusterOperator := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
		inventory := func() string { return Live(ctx, aws.Cluster, clusterOperator).Annotations[key] }
		honest := inventory()

		Patch(ctx, aws.Cluster, clusterOperator.DeepCopy(), fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, strings.Join([]string{
			honest,
			"management//secrets/clusters-aws/service-network-admin-kubeconfig",
			"management//configmaps/clusters-aws/lookalike",
			"management/hypershift.openshift.io/hostedcontrolplanes/clusters-aws/aws",
			"management/apps/deployments/clusters-kubevirt/ovnkube-control-plane",
			"management/apps/Deployment/clusters-aws/ovnkube-control-plane",
			"management//namespaces//clusters-aws",
			"management//namespaces/clusters-aws/clusters-aws",
			"management//configmaps/clusters-aws/..",
			"elsewhere//configmaps/clusters-aws/root-ca",
			"nonsense",
		}, ",")))
		Eventually(ctx, inventory).Should(Equal(honest))
		Expect(OperandWrites(upstairs.Writes())).To(BeEmpty())
		Expect(upstairs.Requests()).To(HaveEach(HaveField("Namespace", BeElementOf(aws.Namespace, ""))))
	})

	It("on a certificate reaches its copy as data only", func(ctx SpecContext) {
		source, copied := ConfigMap("openshift-ovn-kubernetes", "ovn-ca"), ConfigMap(aws.Namespace, "ovn-ca")
		operator.Stop()
		Patch(ctx, aws.Cluster, source.DeepCopy(), `{"metadata":{"annotations":{"service.beta.openshift.io/inject-cabundle":"true"}},"data":{"note":"hello"}}`)
		secret := Live(ctx, aws.Cluster, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: "ovn-cert"}})
		Expect(aws.Client.Delete(ctx, secret)).To(Succeed())
		secret.ResourceVersion, secret.Type, secret.Immutable = "", corev1.SecretTypeServiceAccountToken, new(true)
		secret.Annotations[corev1.ServiceAccountNameKey] = "default"
		Expect(aws.Client.Create(ctx, secret)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { Expect(aws.Client.Delete(ctx, secret)).To(Succeed()) })
		secretCopy := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: aws.Namespace, Name: "ovn-cert"}}
		Expect(management.Client.Delete(ctx, secretCopy)).To(Succeed())

		Expect(failure(ctx, aws.operator(upstairs, func(o *netop.Options) { o.Controllers = []netop.Controller{netop.ControllerNetwork} }))).To(Succeed())
		Expect(Live(ctx, management.Cluster, copied)).To(And(
			HaveField("Data", HaveKeyWithValue("note", "hello")), HaveField("Annotations", Not(HaveKey("service.beta.openshift.io/inject-cabundle")))))
		Expect(Live(ctx, management.Cluster, secretCopy)).To(And(HaveField("Data", secret.Data),
			HaveField("Type", corev1.SecretTypeTLS), HaveField("Immutable", BeNil()), HaveField("Annotations", Not(HaveKey(corev1.ServiceAccountNameKey)))))
	})

	It("as conditions cannot fill the HostedControlPlane's list, and goes from there when it is removed", func(ctx SpecContext) {
		edit := func(change func([]operv1.OperatorCondition) []operv1.OperatorCondition) {
			Expect(retry.OnConflict(func() error {
				network := Live(ctx, aws.Cluster, &operv1.Network{ObjectMeta: singleton})
				network.Status.Conditions = change(network.Status.Conditions)
				return aws.Client.Status().Update(ctx, network)
			})).To(Succeed())
		}
		const extra = 200
		edit(func(own []operv1.OperatorCondition) (all []operv1.OperatorCondition) {
			for n := range extra {
				all = append(all, operv1.OperatorCondition{Type: fmt.Sprint("Extra", n), Status: operv1.ConditionTrue, LastTransitionTime: metav1.Now()})
			}
			return append(all, own...)
		})
		Eventually(ctx, aws.mirrored).Should(And(Show(mirrorPrefix+"Extra0"), beHealthy()))
		Expect(aws.mirrored(ctx)).To(HaveLen(15))

		edit(func(all []operv1.OperatorCondition) []operv1.OperatorCondition { return all[extra:] })
		Eventually(ctx, aws.mirrored).Should(And(HaveLen(5), beHealthy()))
		patchStatus(ctx, aws.Cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}, `{"conditions":null}`)
		aws.settle(ctx)
	})

	DescribeTable("as the infrastructure name stops the pass, with the cause, until it is put right", func(ctx SpecContext, name string) {
		rename := func(ctx context.Context, name string) {
			patchStatus(ctx, aws.Cluster, infrastructure(), `{"infrastructureName":"`+name+`"}`)
		}
		original := Live(ctx, aws.Cluster, infrastructure()).Status.InfrastructureName
		DeferCleanup(rename, original)
		rename(ctx, name)
		Eventually(ctx, aws.mirrored).Should(Show(mirrorPrefix+"Progressing=True", "status.infrastructureName"))
		Expect(failure(ctx, operator)).To(MatchError(ContainSubstring("status.infrastructureName")))

		rename(ctx, original)
		aws.settle(ctx)
		Expect(OperandWrites(upstairs.Writes())).To(BeEmpty())
	},
		Entry("when it is empty", ""),
		Entry("when the management cluster's own operator would claim it", "stand-alone"),
		Entry("when it is no label value", "a,b c"),
	)
})

var _ = Describe("A hosted cluster's operator names, and retries,", func() {
	DescribeTable("a missing CA", func(ctx SpecContext, g **guest, multus bool) {
		guest := *g
		operator := guest.operator(management.Connect()).Run().Settle(ctx)
		ca := Live(ctx, management.Cluster, ConfigMap(guest.Namespace, "root-ca"))
		if !multus {
			// Once Multus is installed it cannot be turned off, so the record has to be replaced too.
			operator.Stop()
			setMultus := func(ctx context.Context, on bool) {
				EditOperator(ctx, guest.Cluster, fmt.Sprintf(`{"disableMultiNetwork":%t}`, !on))
				record := Live(ctx, guest.Cluster, ConfigMap("openshift-network-operator", "applied-cluster"))
				record.Data = map[string]string{"applied": strings.Replace(record.Data["applied"],
					fmt.Sprintf(`"disableMultiNetwork":%t`, on), fmt.Sprintf(`"disableMultiNetwork":%t`, !on), 1)}
				Expect(guest.Client.Update(ctx, record)).To(Succeed())
				Expect(guest.operator(management.Connect()).Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred()) // for the record's backup
			}
			setMultus(ctx, false)
			DeferCleanup(setMultus, true)
			operator = guest.operator(management.Connect()).Run().Settle(ctx)
		}
		Expect(management.Client.Delete(ctx, ca)).To(Succeed())
		restore := func(ctx context.Context) {
			ca.ResourceVersion = ""
			Expect(client.IgnoreAlreadyExists(management.Client.Create(ctx, ca))).To(Succeed())
		}
		DeferCleanup(restore)

		named := guest.Namespace + "/root-ca"
		Eventually(ctx, guest.mirrored).Should(Show(mirrorPrefix+"Progressing=True", named, "ca.crt"))
		Expect(failure(ctx, operator)).To(MatchError(ContainSubstring(named)))
		guest.Clock.Step(gracePeriod)
		Eventually(ctx, guest.mirrored).Should(Show(mirrorPrefix+"Degraded=True RenderError", named))
		restore(ctx)
		guest.settle(ctx)
	},
		Entry("with Multus", &aws, true),
		Entry("without Multus", &calico, false),
	)

	It("credentials that the guest rejects", func(ctx SpecContext) {
		operator := aws.operator(management.Connect(), func(o *netop.Options) {
			o.Config = rest.AnonymousClientConfig(aws.Config)
			o.Config.BearerToken = "expired-token"
		})
		Expect(failure(ctx, operator)).To(MatchError(And(ContainSubstring("Unauthorized"), Not(ContainSubstring("expired-token")))))
		Expect(aws.mirrored(ctx)).To(Show("NetworkOperatorAvailable=Unknown NoNetworkOperConfig", "Unauthorized"))
		aws.Clock.Step(gracePeriod)
		Expect(failure(ctx, operator)).NotTo(Succeed())
		Expect(operator.StatusManager().Conditions()).To(ContainElement(And(
			HaveField("Type", "Degraded"), HaveField("Status", operv1.ConditionTrue), HaveField("Message", ContainSubstring("Unauthorized")))))

		By("recovering by itself once they are accepted")
		operator = aws.operator(management.Connect())
		accept := operator.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusUnauthorized}}})
		operator.Run()
		Eventually(ctx, operator.StatusManager().Failures).ShouldNot(BeEmpty())
		accept()
		aws.settle(ctx)
	})

	It("credentials that the management cluster rejects", func(ctx SpecContext) {
		upstairs := management.Connect()
		accept := upstairs.Inject(envtest.Fault{Effects: []envtest.Effect{{Status: http.StatusUnauthorized}}})
		operator := aws.operator(upstairs).Run()
		Expect(failure(ctx, operator)).To(MatchError(And(ContainSubstring("Unauthorized"), ContainSubstring("in the management cluster"))))
		aws.Clock.Step(gracePeriod)
		Eventually(ctx, aws.status).Should(Show("Degraded=True BootstrapError", "Unauthorized", "in the management cluster"))
		accept()
		aws.settle(ctx)
	})

	It("an API that the guest does not serve yet", func(ctx SpecContext) {
		crd := Live(ctx, calico.Cluster, Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "egressrouters.network.operator.openshift.io"))
		Expect(client.IgnoreNotFound(calico.Client.Delete(ctx, ConfigMap("openshift-network-operator", "applied-cluster")))).To(Succeed())
		Expect(calico.Client.Delete(ctx, crd)).To(Succeed())
		Eventually(ctx, Exists).WithArguments(calico.Cluster, crd).Should(BeFalse())

		upstairs := management.Connect()
		calico.operator(upstairs).Run()
		Eventually(ctx, calico.mirrored).Should(Show(mirrorPrefix+"Progressing=True", "the API EgressRouter"))
		Expect(OperandWrites(upstairs.Writes())).To(BeEmpty())

		crd.SetResourceVersion("")
		Expect(calico.Client.Create(ctx, crd)).To(Succeed())
		calico.settle(ctx)
	})
})
