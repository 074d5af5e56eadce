package controller_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
)

var _ = Describe("Connectivity checks", func() {
	const (
		namespace = "openshift-network-diagnostics"
		prefix    = "network-check-source-"
		checksAPI = "podnetworkconnectivitychecks"
	)
	type check = v1alpha1.PodNetworkConnectivityCheck
	var op *operator
	source := func(ctx context.Context, name, node string) *unstructured.Unstructured {
		return create(ctx, fromYAML(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {app: network-check-source}},
			spec: {nodeName: %q, containers: [{name: check, image: check}]}}`, namespace, name, node)))
	}
	endpoints := func(ctx context.Context, namespace, name, subset string) *unstructured.Unstructured {
		return create(ctx, fromYAML(fmt.Sprintf(`{apiVersion: v1, kind: Endpoints, metadata: {namespace: %s, name: %s}, subsets: [{%s}]}`, namespace, name, subset)))
	}
	service := func(ctx context.Context, namespace, name, spec string) {
		create(ctx, fromYAML(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {%s}}`, namespace, name, spec)))
	}
	// targets returns each check's address, by its name without the prefix.
	targets := func(ctx context.Context) map[string]string {
		var list v1alpha1.PodNetworkConnectivityCheckList
		Expect(admin.List(ctx, &list)).To(Succeed())
		found := map[string]string{}
		for _, c := range list.Items {
			found[strings.TrimPrefix(c.Name, prefix)] = c.Spec.TargetEndpoint
		}
		return found
	}
	serviceCheck := &check{ObjectMeta: named(namespace, prefix+"node-1-to-network-check-target-service-cluster")}
	beAvailable := func(status metav1.ConditionStatus, reason string) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", "NetworkDiagnosticsAvailable"), HaveField("Status", status), HaveField("Reason", reason))))
	}

	BeforeEach(func(ctx SpecContext) {
		op = newOperator(netop.ControllerConnectivity).succeed(ctx)
		Eventually(ctx, func() error { return admin.List(ctx, &v1alpha1.PodNetworkConnectivityCheckList{}) }).Should(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return admin.DeleteAllOf(ctx, &check{}, client.InNamespace(namespace)) })
		op.Reset()
	})

	It("follows the source pod and the targets, and ignores results", func(ctx SpecContext) {
		edit(ctx, networkConfig(), `{status: {networkType: OVNKubernetes}}`)
		config := get(ctx, networkConfig())
		source(ctx, "unscheduled", "")
		op.start().settle(ctx)
		Expect(get(ctx, networkConfig())).To(beAvailable("False", "NoSources"))

		first := source(ctx, "first", "node-1")
		Eventually(ctx, latest(networkConfig())).Should(And(beAvailable("True", "AsExpected"), HaveField("Spec", config.Spec), HaveField("Status.NetworkType", "OVNKubernetes")))
		Expect(get(ctx, serviceCheck)).To(And(HaveField("Spec.SourcePod", "first"),
			HaveField("Labels", map[string]string{"networking.openshift.io/managedBy": "oc-connectivity-check-controller"}),
			HaveField("OwnerReferences", ConsistOf(HaveField("UID", get(ctx, &corev1.Node{ObjectMeta: named("", "node-1")}).UID)))))

		target := endpoints(ctx, namespace, "network-check-target", `addresses: [{ip: 10.128.0.2, nodeName: node-2}], ports: [{port: 8080}]`)
		Eventually(ctx, targets).Should(HaveKey("node-1-to-network-check-target-node-2"))
		remove(ctx, target)
		Eventually(ctx, targets).ShouldNot(HaveKey("node-1-to-network-check-target-node-2"))

		By("a new pod on the same node taking over the checks and their history")
		editStatus(ctx, serviceCheck.DeepCopy(), `{successes: [{success: true, time: "2026-01-01T00:00:00Z"}]}`)
		source(ctx, "second", "node-1")
		op.expectIdle(ctx)
		remove(ctx, first)
		Eventually(ctx, latest(serviceCheck)).Should(And(HaveField("Spec.SourcePod", "second"), HaveField("Status.Successes", HaveLen(1))))
		op.expectIdle(ctx)
	})

	DescribeTable("has one for each target", func(ctx SpecContext, isHosted bool) {
		source(ctx, "source", "node-1")
		editStatus(ctx, infrastructure(), `{apiServerURL: "https://api.test", apiServerInternalURI: "https://[fd00::5]:6443"}`)
		endpoints(ctx, namespace, "network-check-target", `ports: [{port: 8080}], notReadyAddresses: [{ip: 10.128.0.3, nodeName: node-3}],
			addresses: [{ip: "fd01::2", nodeName: node-2.example.test}, {ip: "fd01::4"}]`)
		service(ctx, "openshift-kube-apiserver", "apiserver", `clusterIP: 172.30.0.20, ports: [{name: a, port: 1}, {name: b, port: 444, targetPort: 6443}]`)
		endpoints(ctx, "openshift-kube-apiserver", "apiserver", `addresses: [{ip: 10.0.1.1, nodeName: node-0}], ports: [{name: a, port: 1}, {name: b, port: 6443}]`)
		service(ctx, "openshift-apiserver", "api", `clusterIP: 172.30.0.21, ports: [{port: 445, targetPort: 8443}]`)
		endpoints(ctx, "openshift-apiserver", "api", `addresses: [{ip: 10.128.0.9, nodeName: node-0}], ports: [{port: 8443}]`)
		Eventually(ctx, latest(&corev1.Service{ObjectMeta: named("default", "kubernetes")})).ShouldNot(BeNil())
		want := map[string]string{
			"node-1-to-kubernetes-default-service-cluster-0": "172.30.0.1:443",
			"node-1-to-load-balancer-api-external":           "api.test:443",
			"node-1-to-load-balancer-api-internal":           "[fd00::5]:6443",
			"node-1-to-network-check-target-service-cluster": "network-check-target:80",
			"node-1-to-network-check-target-node-2":          "[fd01::2]:8080",
		}
		if isHosted {
			op = newOperator(netop.ControllerConnectivity, hosted)
		} else {
			want["node-1-to-kubernetes-apiserver-service-cluster"], want["node-1-to-kubernetes-apiserver-endpoint-node-0"] = "172.30.0.20:444", "10.0.1.1:6443"
			want["node-1-to-openshift-apiserver-service-cluster"], want["node-1-to-openshift-apiserver-endpoint-node-0"] = "172.30.0.21:443", "10.128.0.9:8443"
		}
		op.succeed(ctx)
		Expect(targets(ctx)).To(Equal(want))
	}, Entry("standalone", false), Entry("hosted", true))

	It("keeps the check of a target that is no longer ready, to record its outage", func(ctx SpecContext) {
		source(ctx, "source", "node-1")
		endpoints(ctx, namespace, "network-check-target", `ports: [{port: 8080}], addresses: [{ip: 10.128.0.2, nodeName: node-2}]`)
		op.succeed(ctx)
		before := targets(ctx)
		Expect(before).To(HaveKey("node-1-to-network-check-target-node-2"))
		edit(ctx, &corev1.Endpoints{ObjectMeta: named(namespace, "network-check-target")}, //nolint:staticcheck // what the controller reads
			`subsets: [{ports: [{port: 8080}], notReadyAddresses: [{ip: 10.128.0.2, nodeName: node-2}, {ip: 10.128.0.3, nodeName: node-3}]}]`)
		op.succeed(ctx)
		Expect(targets(ctx)).To(Equal(before))
	})

	It("keeps whole the node names that are addresses or would collide", func(ctx SpecContext) {
		create(ctx, &corev1.Node{ObjectMeta: named("", "web.east")})
		source(ctx, "source", "web.east")
		endpoints(ctx, namespace, "network-check-target", `ports: [{port: 8080}], addresses: [
			{ip: 10.128.0.1, nodeName: 10.0.0.1}, {ip: 10.128.0.2, nodeName: 192.0.2.1}, {ip: 10.128.0.3, nodeName: web.west}, {ip: 10.128.0.4, nodeName: db.west}]`)
		op.succeed(ctx)
		for _, node := range []string{"10.0.0.1", "192.0.2.1", "web.west", "db"} {
			Expect(targets(ctx)).To(HaveKey("web.east-to-network-check-target-" + node))
		}
	})

	It("deletes only its own checks, unless it is turned off", func(ctx SpecContext) {
		create(ctx, &check{ObjectMeta: named(namespace, "users"), Spec: v1alpha1.PodNetworkConnectivityCheckSpec{SourcePod: "source", TargetEndpoint: "a.test:80"}})
		pod := source(ctx, "source", "node-1")
		op.succeed(ctx)
		remove(ctx, pod)
		op.succeed(ctx)
		Expect(targets(ctx)).To(Equal(map[string]string{"users": "a.test:80"}))

		source(ctx, "source", "node-1")
		op.succeed(ctx)
		edit(ctx, operatorConfig(), `{spec: {unsupportedConfigOverrides: {operator: {enableConnectivityCheckController: "False"}}}}`)
		op.succeed(ctx)
		Expect(targets(ctx)).To(BeEmpty())
	})

	It("takes a failed read for no reason to delete a check, nor for Degraded", func(ctx SpecContext) {
		source(ctx, "source", "node-1")
		endpoints(ctx, namespace, "network-check-target", `addresses: [{ip: 10.128.0.2, nodeName: node-2}], ports: [{port: 8080}]`)
		op.succeed(ctx)
		op = newOperator(netop.ControllerConnectivity, func(o *netop.Options) {
			intercept(o, func(next http.RoundTripper, request *http.Request) (*http.Response, error) {
				if strings.Contains(request.URL.Path, "/endpoints") {
					return nil, errors.New("out of order")
				}
				return next.RoundTrip(request)
			})
		})
		Expect(op.fail(ctx)).To(BeEmpty())
		Expect(op.writesTo(checksAPI)).To(BeEmpty())
	})

	DescribeTable("does nothing", func(ctx SpecContext, hold func(context.Context)) {
		source(ctx, "source", "node-1")
		hold(ctx)
		Expect(op.succeed(ctx).writesTo(checksAPI)).To(BeEmpty())
		Expect(get(ctx, networkConfig())).To(beAvailable("False", "NoSources"))
	},
		Entry("while Unmanaged", func(ctx context.Context) { edit(ctx, operatorConfig(), `{spec: {managementState: Unmanaged}}`) }),
		Entry("while Removed", func(ctx context.Context) { edit(ctx, operatorConfig(), `{spec: {managementState: Removed}}`) }),
		Entry("without a history", func(ctx context.Context) { editStatus(ctx, clusterVersion(), `{history: null}`) }),
		Entry("when an upgrade is asked for", func(ctx context.Context) { editStatus(ctx, clusterVersion(), `{desired: {version: 4.22.1}}`) }),
		Entry("during an install", func(ctx context.Context) {
			version := get(ctx, clusterVersion())
			version.Status.History[0].State = "Partial"
			Expect(admin.Status().Update(ctx, version)).To(Succeed())
		}))

	It("creates the API once the cluster has its version, and then the checks", func(ctx SpecContext) {
		withoutAPI(ctx, checksAPI+".controlplane.operator.openshift.io")
		editStatus(ctx, clusterVersion(), `{desired: {version: 4.22.1}}`)
		source(ctx, "source", "node-1")
		Expect(op.succeed(ctx).writesTo("customresourcedefinitions")).To(BeEmpty())

		op.start()
		editStatus(ctx, clusterVersion(), `{desired: {version: 4.22.0}}`)
		Eventually(ctx, latest(serviceCheck)).Should(HaveField("Spec.SourcePod", "source"))
	})
})
