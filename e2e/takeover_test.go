package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/stage"
	"example.com/netop/apply"
)

const upstreamImage = "example.invalid/upstream:" + first

// withUpstream adds upstream's image, and what that does not start without.
func withUpstream(options envtest.Options, folder string) envtest.Options {
	for n := range options.RealNodes.Images {
		image := &options.RealNodes.Images[n]
		image.Links = labels.Merge(image.Links, labels.Set{"/usr/bin/sh": "bash"}) // as on RHEL, which its scripts count on
	}
	options.RealNodes.Images = append(options.RealNodes.Images, envtest.Image{
		Name:  upstreamImage,
		Files: map[string]string{"/usr/bin/cluster-network-operator": filepath.Join(folder, "cluster-network-operator"), "/bindata": filepath.Join(folder, "bindata")},
		Links: map[string]string{"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem": "/etc/ssl/certs/ca-certificates.crt"},
	})
	options.OpenShiftCRDs = []string{"apiservers.config.openshift.io", "openshiftapiservers.operator.openshift.io"}
	options.Objects = []client.Object{
		&configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
		// Its script needs crictl.
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: stage.Namespace, Name: "iptables-alerter-config"}, Data: map[string]string{"enabled": "false"}},
	}
	return options
}

// listGatesAsOff is for upstream, which panics at a gate that is not listed.
func (w world) listGatesAsOff(ctx context.Context) {
	GinkgoHelper()
	gates := &configv1.FeatureGate{}
	Expect(w.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, gates)).To(Succeed())
	for name := range strings.FieldsSeq(`AWSDualStackInstall AzureDualStackInstall DNSNameResolver EVPN NetworkConnect NoOverlayMode OVNObservability ShortCertRotation`) {
		gates.Status.FeatureGates[0].Disabled = append(gates.Status.FeatureGates[0].Disabled, configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(name)})
	}
	Expect(w.Client.Status().Update(ctx, gates)).To(Succeed())
}

// marked counts the operands' workloads, those that netop has applied, and those of them that keep upstream's template.
func (w world) marked(ctx context.Context) (count struct{ All, Applied, Inherited int }, err error) {
	for _, kind := range []string{"DaemonSetList", "DeploymentList"} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind))
		if err := w.Client.List(ctx, list, client.HasLabels{"networkoperator.openshift.io/generates-operator-status"}); err != nil {
			return count, err
		}
		for _, workload := range list.Items {
			if count.All++; workload.Labels[apply.SetLabel] != "" {
				count.Applied++
			}
			if workload.Annotations[apply.InheritedAnnotation] != "" {
				count.Inherited++
			}
		}
	}
	return count, nil
}

// operandPods leaves out those that are meant to come and go with an operator.
func (w world) operandPods(ctx context.Context) (pods []string) {
	for _, pod := range w.pods(ctx) {
		if pod.DeletionTimestamp == nil && pod.Namespace != stage.Namespace && !strings.HasPrefix(pod.Name, "cni-sysctl-allowlist") {
			pods = append(pods, pod.Name)
		}
	}
	return pods
}

var _ = Describe("A cluster that upstream installed", Ordered, Label("takeover"), func() {
	const workloads = 10
	var w world
	var near, far envtest.Pod

	BeforeAll(func(ctx SpecContext) {
		requireOperands()
		folder := os.Getenv("NETOP_UPSTREAM")
		if folder == "" {
			Skip("set NETOP_UPSTREAM to a folder with cluster-network-operator 4.22 and its bindata")
		}
		w = start(ctx, withUpstream(kit.Options(first), folder))
		w.listGatesAsOff(ctx)
		Expect(stage.Deliver(ctx, w.Cluster, first, upstreamImage)).To(Succeed())
		w.settle(ctx, first)
		near, far = w.pair(ctx, "")
	})
	JustAfterEach(func(ctx SpecContext) { w.explainFailure(ctx) })

	losesNoPing := func(ctx context.Context, change func()) {
		GinkgoHelper()
		pings := must(near.PingDuring(ctx, far.Status.PodIP, func() {
			change()
			w.settle(ctx, first)
		}))
		AddReportEntry("pings", fmt.Sprintf("%+v", pings))
		Expect(pings.Lost).To(BeZero())
	}
	handOver := func(ctx SpecContext, image string, applied int) {
		restarts := func() []string {
			return slices.DeleteFunc(w.restarts(ctx), func(container string) bool { return strings.HasPrefix(container, stage.Operator) })
		}
		pods, restarted := w.operandPods(ctx), restarts()
		losesNoPing(ctx, func() {
			Expect(stage.Deliver(ctx, w.Cluster, first, image)).To(Succeed())
			Eventually(ctx, w.marked).Should(And(HaveField("All", workloads), HaveField("Applied", applied), HaveField("Inherited", applied)))
		})
		now := w.operandPods(ctx)
		if image == upstreamImage { // whenever that starts, it gives the admission controller a new list of namespaces
			admission := func(pod string) bool { return strings.HasPrefix(pod, "multus-admission-controller") }
			pods, now = slices.DeleteFunc(pods, admission), slices.DeleteFunc(now, admission)
		}
		Expect(now).To(ConsistOf(pods))
		Expect(restarts()).To(ConsistOf(restarted))
	}
	DescribeTable("loses no ping, and restarts no pod", handOver,
		Entry("when netop takes it over", stage.Image(first), workloads),
		Entry("when it is handed back", upstreamImage, 0),
		Entry("when netop takes it over again", stage.Image(first), workloads),
	)

	It("can restart upstream's pods on netop's configuration", func(ctx SpecContext) {
		for _, app := range []string{"ovnkube-node", "multus"} {
			worker := []client.ListOption{client.MatchingLabels{"app": app}, client.MatchingFields{"spec.nodeName": "node-1"}}
			old := w.pods(ctx, worker...)[0]
			Expect(w.Client.Delete(ctx, &old)).To(Succeed())
			Eventually(ctx, func() []corev1.Pod { return w.pods(ctx, worker...) }).WithPolling(2 * time.Second).Should(ConsistOf(And(
				HaveField("UID", Not(Equal(old.UID))), HaveField("Status.ContainerStatuses", And(Not(BeEmpty()), HaveEach(HaveField("Ready", true)))))))
		}
		late := w.server(ctx, "late", "node-1")
		Eventually(ctx, fetch(near, late.Status.PodIP+":8080")).Should(Equal("late"))
	})

	It("loses no ping when a change moves ovnkube-node to netop's template", func(ctx SpecContext) {
		var others []types.UID
		for _, app := range []string{"multus", "ovnkube-control-plane"} {
			others = append(others, w.uids(ctx, client.MatchingLabels{"app": app})...)
		}
		losesNoPing(ctx, func() {
			w.rollNodes(ctx, func() {
				w.patch(ctx, &operv1.Network{}, `spec: {defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {rateLimit: 77}}}}`)
			})
		})
		Expect(w.marked(ctx)).To(HaveField("Inherited", workloads-1))
		Expect(w.uids(ctx)).To(ContainElements(others))
	})
})
