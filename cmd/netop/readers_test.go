package main_test

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"example.com/cmd/netop/internal/preflight"
	"example.com/envtest"
	"example.com/internal/testing/inspect"
	"example.com/netop/apply"
	"example.com/netop/config"
)

// asReader returns the flags of a user who may get and list all but Secrets, as OpenShift's cluster-reader may.
func asReader(ctx context.Context, cluster *envtest.Cluster) []string {
	GinkgoHelper()
	text, err := os.ReadFile("testdata/reader.yaml")
	Expect(err).NotTo(HaveOccurred())
	var role rbacv1.ClusterRole
	Expect(yaml.UnmarshalStrict(text, &role)).To(Succeed())
	connection, err := cluster.ConnectWithRules(ctx, "", role.Rules...)
	Expect(err).NotTo(HaveOccurred())
	return []string{"--kubeconfig", fileWith("kubeconfig", string(cluster.Kubeconfig())), "--as", connection.Config.Impersonate.UserName}
}

func gatheredFrom(ctx context.Context, cluster *envtest.Cluster) string {
	GinkgoHelper()
	folder := filepath.Join(GinkgoT().TempDir(), "inspect.local.1")
	Expect(inspect.Network(ctx, cluster.Client, fileWith("kubeconfig", string(cluster.Kubeconfig())), folder)).To(Succeed())
	return folder
}

func ovnPatch(fields string) string {
	return jsonOf("{spec: {defaultNetwork: {ovnKubernetesConfig: {" + fields + "}}}}")
}

const homeless = `{"spec":{"additionalNetworks":[{"name":"san","namespace":"nowhere","type":"SimpleMacvlan"}]}}`

func describeReaders(c *runningCluster) {
	plan := func(status int, args ...string) planned {
		GinkgoHelper()
		return decoded[planned](c.laptop.run(append([]string{"plan", "-o", "json"}, args...)...), status)
	}

	It("plans the same with dry runs, with a read-only role and from a gathered folder", func(ctx SpecContext) {
		reader, gathered := asReader(ctx, c.Cluster), []string{"--from", archiveOf(gatheredFrom(ctx, c.Cluster), "tar.gz")}
		Expect(plan(0, reader...).Notes).To(BeEmpty(), "what is unchanged needs no dry run")
		for _, patch := range []string{
			localGateway, addIPv6, ovnPatch("ipsecConfig: {mode: Full}"), `{"spec":{"additionalNetworks":null,"disableNetworkDiagnostics":true}}`,
			`[{"op":"add","path":"/spec/useMultiNetworkPolicy","value":true}]`,
		} {
			want := plan(1, "-f", fileWith("patch.json", patch))
			Expect(want.Changes).NotTo(BeEmpty())
			for note, source := range map[string][]string{"no dry runs": reader, "No API server": gathered} {
				got := plan(1, append([]string{"-p", patch}, source...)...)
				Expect(got.Notes).To(ContainElement(ContainSubstring(note)))
				got.Notes = want.Notes
				Expect(got).To(BeComparableTo(want, cmpopts.IgnoreUnexported(apply.Change{})), "%s with %s", patch, note)
			}
		}
		for _, source := range [][]string{reader, gathered} {
			Expect(plan(2, append(source, "-p", `{"spec":{"logLevel":"Loud"}}`)...).Errors).To(ConsistOf(HaveField("Field", "spec.logLevel")))
			Expect(plan(2, append(source, "-p", ovnPatch("genevePort: 7"))...).Verdict).To(Equal("unsafe"))
			Expect(plan(0, append(source, "-p", ovnPatch("transport: Geneve"))...).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("is dropped"))))
			Expect(decoded[reported](run(append([]string{"status", "-o", "json"}, source...)...), 0)).To(Equal(decoded[reported](c.laptop.run("status", "-o", "json"), 0)))
		}
		Expect(plan(2, append(reader, "-p", homeless)...).Verdict).To(Equal("failed"))
		Expect(plan(1, append(gathered, "-p", homeless)...).Warnings).To(ConsistOf(problem("spec.additionalNetworks[0].namespace", "was not gathered")))
	})

	It("fails for an additional network in a namespace that does not exist", func() {
		Expect(c.laptop.run("plan", "-p", homeless)).To(And(HaveField("Status", 2),
			HaveField("Stdout", ContainSubstring("! NetworkAttachmentDefinition nowhere/san: namespace nowhere does not exist"))))
		Expect(plan(1, "-p", edited(homeless, "nowhere", "kube-public")).Changes).To(ContainElement(HaveField("Action", apply.Created)))
	})

	It("warns of what the nodes have, or lack", func(ctx SpecContext) {
		Expect(plan(1, "-p", ovnPatch("ipv4: {internalJoinSubnet: 100.70.0.0/16}"), "--strict").Errors).To(BeEmpty())
		inNodes := ovnPatch("ipv4: {internalJoinSubnet: 10.0.0.0/16}")
		Expect(plan(1, "-p", inNodes).Warnings).To(ConsistOf(problem("spec.defaultNetwork.ovnKubernetesConfig.ipv4.internalJoinSubnet", "nodes node-0 (10.0.")))
		Expect(plan(2, "-p", inNodes, "--strict").Verdict).To(Equal("doubtful"))
		Expect(plan(2, "-p", ovnPatch("ipv4: {internalJoinSubnet: 169.254.0.0/17}")).Verdict).To(Equal("unsafe"), "the cluster's masquerade subnet is known")
		Expect(plan(1, "-p", ovnPatch("ipsecConfig: {mode: Full}")).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("above the host MTU of 1500"))))

		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-0"}}
		c.patch(ctx, node, `{"metadata":{"annotations":{"k8s.ovn.org/host-cidrs":"[\"fd00::5/64\",\"100.70.3.3/24\"]"}}}`)
		DeferCleanup(c.patch, node, `{"metadata":{"annotations":{"k8s.ovn.org/host-cidrs":null}}}`)
		Expect(plan(1, "-p", addIPv6).Warnings).To(ConsistOf(problem("spec.serviceNetwork", "no IPv6 address is known of nodes node-1, node-2, node-3 and 2 more")))
		Expect(plan(1, "-p", ovnPatch("ipv4: {internalJoinSubnet: 100.70.0.0/16}")).Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("node node-0 (100.70.3.3/24)"))))
	})

	It("warns of a paused or degraded pool before a change that reboots, and of no other", func(ctx SpecContext) {
		worker := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
		c.patch(ctx, worker, `{"spec":{"paused":true}}`)
		DeferCleanup(c.patch, worker, `{"spec":{"paused":false}}`)
		Expect(c.MachineConfigPool("master").Fail(ctx)).To(Succeed())
		DeferCleanup(c.MachineConfigPool("master").Finish)
		Expect(plan(1, "-p", ovnPatch("ipsecConfig: {mode: External}")).Warnings).To(ConsistOf(
			problem("MachineConfigPool worker", "is paused"), problem("MachineConfigPool master", "is degraded (Failed to apply")))
		Expect(plan(1, "-p", localGateway).Warnings).To(BeEmpty())
	})

	It("warns of a rollout that is stuck already", func(ctx SpecContext) {
		multus := c.DaemonSet("openshift-multus", "multus")
		Expect(multus.Fail(ctx)).To(Succeed())
		DeferCleanup(multus.Finish)
		Expect(plan(1, "-p", localGateway).Warnings).To(ConsistOf(problem("DaemonSet openshift-multus/multus", "stuck already (CrashLoopBackOff on 1 pod)")))
	})
}

var _ = DescribeTable("plan counts the node subnets that are left", func(nodes int, says string) {
	spec := &operv1.NetworkSpec{ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/17", HostPrefix: 23}}}
	if warnings := preflight.Nodes(make([]corev1.Node, nodes), spec, spec, config.Environment{}); says == "" {
		Expect(warnings).To(BeEmpty())
	} else {
		Expect(warnings).To(ConsistOf(problem("spec.clusterNetwork", says)))
	}
},
	Entry("enough", 59, ""), Entry("fewer than a tenth", 60, "only 4 more can join"), Entry("too few", 66, "2 cannot get a network"),
)
