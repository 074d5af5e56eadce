package main_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

var _ = Describe("OpenShiftSDN", func() {
	const (
		network = operatorHeader + `spec:
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
  serviceNetwork: [172.30.0.0/16]
  defaultNetwork: {type: OpenShiftSDN}
`
		migration = "  migration: {networkType: OVNKubernetes}\n"
	)

	It("is validated and rendered with --sdn, and a third party's without", func() {
		Expect(invocation{stdin: network + migration}.run("validate", "-f", "-")).To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("--sdn makes it"))))
		Expect(invocation{stdin: network + migration}.run("validate", "-f", "-", "--sdn")).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("509 pods"))))

		Expect(rendering(network, "--api-server api.example.test --sdn").Stderr).To(ContainSubstring("SDN_IMAGE (tag sdn)"))
		references := fileWith("image-references", imageReferences()+"  - {name: sdn, from: {name: example.test/sdn}}\n")
		render := []string{"render", "-f", "-", "--image-references", references, "--api-server", "api.example.test"}
		Expect(invocation{stdin: network}.run(render...)).To(And(HaveField("Status", 0), HaveField("Stdout", Not(ContainSubstring("example.test/sdn")))))
		Expect(invocation{stdin: network}.run(append(render, "--sdn")...).Stdout).To(ContainSubstring("image: example.test/sdn\n"))
	})

	It("is installed by start with SDN_IMAGE, and plan lists its conversions", func(ctx SpecContext) {
		cluster := envtest.StartForTest(GinkgoTB(), envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1}, Network: &configv1.NetworkSpec{
			NetworkType: "OpenShiftSDN", ServiceNetwork: []string{"172.30.0.0/16"}, ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		}})
		kubeconfig := fileWith("kubeconfig", string(cluster.Kubeconfig()))
		env := []string{"KUBECONFIG=" + kubeconfig}
		for name, value := range operatorEnvironment() {
			env = append(env, name+"="+value)
		}
		operator := startProcess(env, "--kubeconfig="+kubeconfig)
		Eventually(ctx, func() (int, error) {
			network := clusterNetwork()
			err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(network), network)
			return network.Status.ClusterNetworkMTU, err
		}, 3*time.Minute, 100*time.Millisecond).Should(Equal(1450))
		Eventually(operator.Terminate(), time.Minute).Should(gexec.Exit(0))

		for _, name := range []string{"default, name: rules", "kube-public, name: one", "kube-public, name: two"} {
			policy := objectsIn("apiVersion: network.openshift.io/v1\nkind: EgressNetworkPolicy\nspec: {egress: []}\nmetadata: {namespace: " + name + "}")[0]
			Expect(cluster.Client.Create(ctx, policy)).To(Succeed())
		}
		out := invocation{stdin: operatorHeader + "spec:\n" + migration, env: env}.run("plan", "--sdn", "--summary", "-f", "-")
		Expect(out).To(And(HaveField("Status", 1), HaveField("Stdout", And(
			ContainSubstring("+ CustomResourceDefinition egressfirewalls.k8s.ovn.org"),
			ContainSubstring("Converted: EgressNetworkPolicy default/rules: becomes EgressFirewall default/default"),
			ContainSubstring("Cannot be converted: EgressNetworkPolicy kube-public/two"),
			ContainSubstring("Nodes reboot")))))
	})
})
