package netop_test

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/apply"
	. "example.com/netop/internal/testing/operatortest"
)

// Both operators run every operand from one image, which spares a table of their names for each.
const sharedImage = "example.test/operand:4.22.0"

func sharedImages(o *netop.Options) {
	for _, image := range reflect.ValueOf(&o.Release.Images).Elem().Fields() {
		image.SetString(sharedImage)
	}
	o.SystemTrustBundle = func() ([]byte, error) { return o.Config.CAData, nil }
}

func startUpstream(command string, cluster *envtest.Cluster) *gexec.Session {
	GinkgoHelper()
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, cluster.Kubeconfig(), 0o600)).To(Succeed())
	free, err := net.Listen("tcp", "127.0.0.1:0") // upstream panics at port 0
	Expect(err).NotTo(HaveOccurred())
	Expect(free.Close()).To(Succeed())
	cmd := exec.Command(command, "start", "--listen="+free.Addr().String(), "--namespace="+operatorNamespace, "--kubeconfig="+kubeconfig)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + GinkgoT().TempDir(), "RELEASE_VERSION=4.22.0", "POD_NAME=network-operator"}
	for name := range strings.FieldsSeq(`BOND_CNI_PLUGIN CLI CNI_PLUGINS EGRESS_ROUTER_CNI KUBE_RBAC_PROXY MULTUS MULTUS_ADMISSION_CONTROLLER
		NETWORKING_CONSOLE_PLUGIN NETWORK_CHECK_SOURCE NETWORK_CHECK_TARGET NETWORK_METRICS_DAEMON OVN ROUTE_OVERRRIDE_CNI WHEREABOUTS_CNI`) {
		cmd.Env = append(cmd.Env, name+"_IMAGE="+sharedImage)
	}
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	return session
}

// listGatesAsOff is for upstream, which panics at a gate that is not listed.
func listGatesAsOff(ctx context.Context, cluster *envtest.Cluster) {
	GinkgoHelper()
	gates := Live(ctx, cluster, &configv1.FeatureGate{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
	for name := range strings.FieldsSeq(`AWSDualStackInstall AzureDualStackInstall DNSNameResolver EVPN NetworkConnect NoOverlayMode OVNObservability ShortCertRotation`) {
		gates.Status.FeatureGates[0].Disabled = append(gates.Status.FeatureGates[0].Disabled, configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(name)})
	}
	Expect(cluster.Client.Status().Update(ctx, gates)).To(Succeed())
}

// identities are the UID of each object in the inventory, and the content of the operator's certificates.
func identities(ctx context.Context, cluster *envtest.Cluster) map[string]any {
	GinkgoHelper()
	found := map[string]any{}
	for _, related := range Live(ctx, cluster, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}).Status.RelatedObjects {
		kind, err := cluster.Client.RESTMapper().KindFor(schema.GroupVersionResource{Group: related.Group, Resource: related.Resource})
		Expect(err).NotTo(HaveOccurred())
		object, err := Get(ctx, cluster, Object(kind.GroupVersion().String(), kind.Kind, related.Namespace, related.Name))
		if Expect(client.IgnoreNotFound(err)).To(Succeed()); err == nil {
			found[kind.Kind+" "+client.ObjectKeyFromObject(object).String()] = object.GetUID()
		}
	}
	for namespace, authorities := range map[string][]string{ovnNamespace: {"ovn", "signer"}, "openshift-network-node-identity": {"network-node-identity"}} {
		for _, name := range authorities {
			for _, object := range []*unstructured.Unstructured{
				Object("v1", "Secret", namespace, name+"-ca"), Object("v1", "Secret", namespace, name+"-cert"), Object("v1", "ConfigMap", namespace, name+"-ca"),
			} {
				live := Live(ctx, cluster, object)
				found[live.GetKind()+" "+live.GetName()] = []any{live.GetUID(), live.Object["data"]}
			}
		}
	}
	return found
}

var _ = It("takes a cluster over from upstream, and hands it back", func(ctx SpecContext) {
	command := os.Getenv("UPSTREAM_OPERATOR")
	if command == "" {
		Skip("set UPSTREAM_OPERATOR to a command that runs cluster-network-operator 4.22, with its bindata and trust bundle in place")
	}
	cluster := startCluster(ctx, envtest.Options{ // upstream does not start without these
		OpenShiftCRDs: []string{"apiservers.config.openshift.io", "openshiftapiservers.operator.openshift.io"},
		Objects: []client.Object{
			&configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}},
			&configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
		},
	})
	listGatesAsOff(ctx, cluster)
	webhook := Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "network-node-identity.openshift.io")
	round := 0
	runUpstream := func() {
		upstream := startUpstream(command, cluster)
		Eventually(ctx, func(g Gomega) {
			Expect(upstream).NotTo(gexec.Exit())
			round++ // upstream notices a finished rollout only at its next pass, which a node's label starts
			Patch(ctx, cluster, Object("v1", "Node", "", "node-0"), fmt.Sprintf(`{"metadata":{"labels":{"round":"%d"}}}`, round))
			g.Expect(Exists(ctx, cluster, webhook)).To(BeTrue())
			// Upstream applies this last, and its apply removes netop's label.
			g.Expect(Get(ctx, cluster, Deployment("openshift-network-console", "networking-console-plugin"))).NotTo(HaveField("Labels", HaveKey(apply.SetLabel)))
			g.Expect(Status(ctx, cluster)).To(BeSettledAt("4.22.0"))
		}).WithPolling(2 * time.Second).WithTimeout(10 * time.Minute).Should(Succeed())
		Eventually(upstream.Terminate()).Should(gexec.Exit())
	}

	runUpstream()
	before, spec, generation := identities(ctx, cluster), Live(ctx, cluster, operatorConfig).Spec, Live(ctx, cluster, ovnNode).Generation

	By("planning: nothing is deleted, and nothing fails")
	plan, err := New(cluster, sharedImages).Plan(ctx, netop.Proposal{})
	Expect(err).NotTo(HaveOccurred())
	Expect(plan.Changes).To(HaveEach(HaveField("Action", BeElementOf(apply.Updated, apply.Created))))
	Expect(plan.Rollouts).To(BeEmpty())
	Expect(plan.Inherited).To(HaveLen(11))
	Expect(plan.Reboots).To(BeEmpty())

	By("taking over")
	operator := New(cluster, sharedImages).Run().Settle(ctx)
	operator.Stop()
	keepsEverything := func() {
		GinkgoHelper()
		after := identities(ctx, cluster)
		maps.DeleteFunc(after, func(name string, _ any) bool { return before[name] == nil })
		Expect(after).To(Equal(before))
		Expect(Live(ctx, cluster, operatorConfig).Spec).To(Equal(spec))
		Expect(Live(ctx, cluster, ovnNode).Generation).To(Equal(generation))
	}
	keepsEverything()
	AddReportEntry("objects and certificates compared", len(before))

	By("handing back")
	runUpstream()
	keepsEverything()
})
