package main_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/match"
)

var _ = It("plans and reports with a read-only role, on a cluster that upstream's operator runs", func(ctx SpecContext) {
	command := os.Getenv("UPSTREAM_OPERATOR")
	if command == "" {
		Skip("set UPSTREAM_OPERATOR to a command that runs cluster-network-operator 4.22, with its bindata and trust bundle in place")
	}
	variables := operatorEnvironment()
	delete(variables, "SDN_IMAGE")
	variables["APISERVER_OVERRIDE_HOST"], variables["APISERVER_OVERRIDE_PORT"], variables["POD_NAME"] = "api-int.example.test", "6443", "network-operator"
	cluster := managedCluster{Cluster: envtest.StartForTest(GinkgoTB(), envtest.Options{
		OpenShiftCRDs: []string{"apiservers.config.openshift.io", "openshiftapiservers.operator.openshift.io"},
		Objects: []client.Object{
			&configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}, &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
			operatorDeployment("openshift-network-operator", "network-operator", variables),
		},
	})}
	var gates configv1.FeatureGate // upstream panics at one that is not listed
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, &gates)).To(Succeed())
	for name := range strings.FieldsSeq(`AWSDualStackInstall AzureDualStackInstall DNSNameResolver EVPN NetworkConnect NoOverlayMode OVNObservability ShortCertRotation`) {
		gates.Status.FeatureGates[0].Disabled = append(gates.Status.FeatureGates[0].Disabled, configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(name)})
	}
	Expect(cluster.Client.Status().Update(ctx, &gates)).To(Succeed())

	free, err := net.Listen("tcp", "127.0.0.1:0") // and at port 0
	Expect(err).NotTo(HaveOccurred())
	Expect(free.Close()).To(Succeed())
	cmd := exec.Command(command, "start", "--listen="+free.Addr().String(), "--namespace=openshift-network-operator", "--kubeconfig="+fileWith("kubeconfig", string(cluster.Kubeconfig())))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + GinkgoT().TempDir()}
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	upstream, err := gexec.Start(cmd, nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { upstream.Kill().Wait(time.Minute) })
	round := 0
	await := func(done func(Gomega)) {
		GinkgoHelper()
		Eventually(ctx, func(g Gomega) {
			Expect(upstream).NotTo(gexec.Exit())
			round++ // upstream notices a finished rollout only at its next pass, which a node's label starts
			cluster.patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-0"}}, fmt.Sprintf(`{"metadata":{"labels":{"round":"%d"}}}`, round))
			done(g)
		}, 10*time.Minute, 5*time.Second).Should(Succeed())
	}
	await(func(g Gomega) { g.Expect(match.ClusterOperator(cluster.Client, "network")(ctx)).To(match.BeSettled()) })

	reader := asReader(ctx, cluster.Cluster)
	as := func(source []string, args ...string) outcome {
		return run(append(append(args, "-o", "json"), source...)...)
	}
	gathered := gatheredFrom(ctx, cluster.Cluster)
	for _, source := range [][]string{reader, {"--from", gathered}} {
		Expect(decoded[reported](as(source, "status"), 0)).To(And(HaveField("Version", "4.22.0"),
			HaveField("Workloads", ContainElement(reportedWorkload{"", "ovnkube-node", "Ready", 6, 6}))))
		plan := decoded[planned](as(source, "plan", "-p", localGateway), 1)
		Expect(plan.changes()).To(And(ContainElement("ConfigMap openshift-ovn-kubernetes/ovnkube-config updated"), HaveEach(ContainSubstring(" openshift-ovn-kubernetes/"))))
		Expect(plan.Rollouts).To(And(ContainElement(HaveField("Name", "ovnkube-node")), HaveEach(HaveField("Namespace", "openshift-ovn-kubernetes"))))
		Expect(plan.Notes).To(ContainElement(ContainSubstring("Another operator")))
		Expect(decoded[planned](as(source, "plan", "-p", `{"spec":{"logLevel":"Normal"}}`), 0).Changes).To(BeEmpty())
		Expect(decoded[planned](as(source, "plan", "-p", ovnPatch("genevePort: 7")), 2).Verdict).To(Equal("unsafe"))
		Expect(decoded[chronicled](as(source, "history"), 0).Notes).To(ConsistOf(ContainSubstring("keeps no history")))
	}
	Expect(decoded[planned](as(reader, "plan"), 1).Verdict).To(Equal("ok"), "a take-over")
	Expect(decoded[planned](as(reader, "plan", "-p", homeless), 2).Verdict).To(Equal("failed"))

	By("planning an edit at a release that netop has no operands for")
	older := map[string]string{}
	Expect(fs.WalkDir(os.DirFS(gathered), ".", func(name string, _ fs.DirEntry, err error) error {
		if text, unreadable := fs.ReadFile(os.DirFS(gathered), name); unreadable == nil { // a folder is
			older[name] = strings.ReplaceAll(string(text), "4.22.0", "4.14.0")
		}
		return err
	})).To(Succeed())
	Expect(decoded[planned](run("plan", "-o", "json", "--from", folderWith(older), "-p", localGateway), 1)).To(And(
		HaveField("Rollouts", ContainElement(HaveField("Name", "ovnkube-node"))), HaveField("Notes", ContainElement(ContainSubstring("no operands for release 4.14.0")))))

	By("following an MTU migration")
	cluster.patch(ctx, operatorNetwork(), `{"spec":{"migration":{"mtu":{"network":{"from":1400,"to":1300},"machine":{"to":1500}}}}}`)
	await(func(g Gomega) {
		g.Expect(decoded[explained](as(reader, "status"), 0).Migrations).To(ConsistOf(HaveField("WaitingFor", ContainElement(ContainSubstring("MachineConfigPool worker")))))
	})
})
