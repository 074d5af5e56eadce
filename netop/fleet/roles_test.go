package fleet_test

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	. "example.com/netop/internal/testing/operatortest"
)

func allow(verbs, group, resources string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources), ResourceNames: names}
}

// The rules that HyperShift gives its network operator's pod, by the cluster's network type.
var (
	controlPlaneRules = []rbacv1.PolicyRule{
		allow("get list watch", "hypershift.openshift.io", "hostedcontrolplanes"),
		allow("*", "hypershift.openshift.io", "hostedcontrolplanes/status"),
	}
	ovnRules = []rbacv1.PolicyRule{
		allow("*", "", "events configmaps pods secrets services"),
		allow("*", "policy", "poddisruptionbudgets"),
		allow("*", "apps", "deployments statefulsets"),
		allow("*", "route.openshift.io", "routes"),
		allow("*", "monitoring.coreos.com", "servicemonitors prometheusrules"),
		allow("*", "monitoring.rhobs", "servicemonitors prometheusrules"),
	}
	thirdPartyRules = []rbacv1.PolicyRule{
		allow("get list watch", "", "configmaps", "openshift-service-ca.crt", "root-ca"),
		allow("get list watch create patch update", "", "configmaps", "ovnkube-identity-cm"),
		allow("list watch", "apps", "deployments statefulsets"),
		allow("*", "apps", "deployments", "multus-admission-controller", "network-node-identity"),
		allow("*", "", "services", "multus-admission-controller", "network-node-identity"),
	}
)

func (g *guest) connectWith(ctx context.Context, rules ...[]rbacv1.PolicyRule) *envtest.Connection {
	GinkgoHelper()
	var all []rbacv1.PolicyRule
	for _, some := range rules {
		all = append(all, some...)
	}
	connection, err := management.ConnectWithRules(ctx, g.Namespace, all...)
	Expect(err).NotTo(HaveOccurred())
	return connection
}

// uninstall removes what an earlier spec left in the control plane's namespace, so that it has to be created.
func (g *guest) uninstall(ctx context.Context) {
	GinkgoHelper()
	for _, object := range g.rendered(ctx) {
		Expect(management.Client.Delete(ctx, &object)).To(Succeed())
	}
}

var _ = Describe("HyperShift's Role", func() {
	It("for OVN-Kubernetes is enough, and nothing is refused", func(ctx SpecContext) {
		aws.uninstall(ctx)
		role := rbacv1.Role{Rules: slices.Concat(controlPlaneRules, ovnRules)}
		if *operatorRole != "" {
			file, err := os.ReadFile(*operatorRole)
			Expect(err).NotTo(HaveOccurred())
			role = rbacv1.Role{}
			Expect(yaml.UnmarshalStrict(file, &role)).To(Succeed())
		}
		upstairs := aws.connectWith(ctx, role.Rules)
		operator := aws.operator(upstairs).Run().Settle(ctx)
		aws.settle(ctx)
		aws.expectRepair(ctx)
		Expect(aws.renderedNames(ctx)).To(ConsistOf(
			"Deployment ovnkube-control-plane", "Deployment network-node-identity", "Deployment multus-admission-controller", "Deployment cloud-network-config-controller",
			"ConfigMap ovnkube-config", "ConfigMap ovn-ca", "ConfigMap ovnkube-identity-cm", "ConfigMap cloud-network-config-controller-kube-cloud-config",
			"Secret ovn-cert", "Service ovn-kubernetes-control-plane", "Service network-node-identity", "Service multus-admission-controller",
			"ServiceMonitor monitor-ovn-control-plane-metrics", "ServiceMonitor monitor-multus-admission-controller",
			"PrometheusRule master-rules", "PrometheusRule prometheus-k8s-rules"))
		Expect(aws.rendered(ctx)).To(HaveEach(HaveField("OwnerReferences", BeEmpty())))
		Expect(upstairs.Requests()).To(HaveEach(And(HaveField("Namespace", aws.Namespace), HaveField("Status", Not(Equal(http.StatusForbidden))))))
		Expect(operator.Requests()).NotTo(ContainElement(HaveField("Group", "machineconfiguration.openshift.io")))

		By("a further pass asking nothing of either cluster")
		Eventually(ctx, func(g Gomega) {
			upstairs.Reset()
			g.Expect(operator.RequestsOfAPass(ctx)).To(BeEmpty())
			g.Expect(upstairs.Requests()).To(BeEmpty())
		}).Should(Succeed())
	})

	It("for another plugin is enough, although it names its objects and allows no monitoring", func(ctx SpecContext) {
		calico.uninstall(ctx)
		upstairs := calico.connectWith(ctx, controlPlaneRules, thirdPartyRules)
		operator := calico.operator(upstairs).Run().Settle(ctx)
		calico.settle(ctx)
		calico.expectRepair(ctx)
		Expect(calico.renderedNames(ctx)).To(ConsistOf(
			"Deployment network-node-identity", "Deployment multus-admission-controller", "ConfigMap ovnkube-identity-cm",
			"Service network-node-identity", "Service multus-admission-controller"))
		Expect(upstairs.Requests()).To(HaveEach(HaveField("Namespace", calico.Namespace)))

		By("turning off operands, some of whose objects it may not delete")
		override := ConfigMap("openshift-network-operator", "network-node-identity")
		override.Data = map[string]string{"enabled": "false"}
		Expect(calico.Client.Create(ctx, override)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { Expect(calico.Client.Delete(ctx, override)).To(Succeed()) })
		Eventually(ctx, calico.renderedNames).Should(ConsistOf(
			"Deployment multus-admission-controller", "Service multus-admission-controller", "ConfigMap ovnkube-identity-cm"))
		operator.Settle(ctx)
		Expect(operator.StatusManager().Failures()).To(BeEmpty())
	})
})
