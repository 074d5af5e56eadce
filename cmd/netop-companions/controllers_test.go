package main_test

import (
	"context"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const absent = "not found"

func events(ctx context.Context, namespace string) ([]corev1.Event, error) {
	var list corev1.EventList
	err := cluster.Client.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, err
}

// tunnel is a SOCKS5 proxy that is itself the server behind every name.
type tunnel struct{ net.Listener }

func (t tunnel) Accept() (net.Conn, error) {
	conn, err := t.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// A failure shows when gRPC reads on.
	var request [5]byte
	_, _ = io.ReadFull(conn, request[:3])
	_, _ = conn.Write([]byte{5, 0})
	_, _ = io.ReadFull(conn, request[:])
	_, _ = io.CopyN(io.Discard, conn, int64(request[4])+2) // the name and the port
	_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	return conn, nil
}

var _ = DescribeTable("catalog serves an image and a ConfigMap, and swaps in a new image", func(ctx SpecContext, namespace string, flags ...string) {
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer()
	go func() { _ = server.Serve(tunnel{listener}) }()
	DeferCleanup(server.Stop)
	apply(ctx, `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}`)
	p := install(ctx, "catalog", append(flags, "--crd", "--name=catalog-"+namespace, "--socks5="+listener.Addr().String(), "--configmap-server-image=a")...).start(ctx)

	source := func(spec string) {
		apply(ctx, `{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {namespace: `+namespace+`, name: addons}, spec: `+spec+`}`)
	}
	status := live("operators.coreos.com/v1alpha1 CatalogSource " + namespace + "/addons")
	pods := func(ctx context.Context) []corev1.Pod {
		var list corev1.PodList
		Expect(cluster.Client.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
		return list.Items
	}
	makeReady := func(pod corev1.Pod, image string) {
		Expect(cluster.Client.Status().Patch(ctx, &pod, mergePatch(
			`status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: registry-server, imageID: %s}]}`, image))).To(Succeed())
	}
	apply(ctx, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: `+namespace+`, name: content}}`)
	source(`{sourceType: configmap, configMap: content}`)
	Eventually(ctx, status).Should(And(ContainSubstring("lastObservedState: READY"), ContainSubstring("configMapReference")))

	source(`{sourceType: grpc, image: example.invalid/addons:1}`)
	Eventually(ctx, pods).Should(ConsistOf(HaveField("Spec.ServiceAccountName", "addons")))
	old := pods(ctx)[0]
	makeReady(old, "old")
	source(`{sourceType: grpc, image: example.invalid/addons:1, updateStrategy: {registryPoll: {interval: 1s}}}`)
	Eventually(ctx, pods).Should(HaveLen(2))
	makeReady(slices.DeleteFunc(pods(ctx), func(pod corev1.Pod) bool { return pod.UID == old.UID })[0], "new")
	Eventually(ctx, pods).ShouldNot(ContainElement(HaveField("UID", old.UID)))
	Expect(live("rbac.authorization.k8s.io/v1 Role " + namespace + "/addons-configmap-reader")(ctx)).To(ContainSubstring(absent))

	p.stop(ctx)
	Expect(status(ctx)).To(ContainSubstring("lastObservedState: SHUTDOWN"))
},
	Entry("in every namespace", "any"),
	Entry("in one, with every option that needs a right", "one", "--source-namespace=one", "--network-policies", "--security-from-namespace"),
)

var _ = It("nspolicy enforces a policy and isolates, and a second process stands by until the first ends", func(ctx SpecContext) {
	i := install(ctx, "nspolicy", "--crd", "--allow-from=monitoring,routers")
	first := i.start(ctx)
	objects := apply(ctx, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: workspaces.tenant.kubesphere.io},
 spec: {group: tenant.kubesphere.io, scope: Cluster, names: {kind: Workspace, plural: workspaces},
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
---
{apiVersion: tenant.kubesphere.io/v1alpha1, kind: Workspace, metadata: {name: retail}, spec: {networkIsolation: true}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {kubesphere.io/workspace: retail}}}
---
{apiVersion: network.kubesphere.io/v1alpha1, kind: NamespaceNetworkPolicy, metadata: {namespace: shop, name: web}, spec: {ingress: [{from: [{service: {namespace: shop, name: front}}]}]}}`)
	policy := live("networking.k8s.io/v1 NetworkPolicy shop/nsnp-web")
	Eventually(ctx, live("networking.k8s.io/v1 NetworkPolicy shop/nsnp-network-isolate")).
		Should(And(ContainSubstring("kubesphere.io/workspace: retail"), ContainSubstring(": monitoring"), ContainSubstring(": routers")))
	Eventually(ctx, events).WithArguments("shop").Should(ContainElement(HaveField("Reason", "ServiceUnresolved")))
	apply(ctx, `{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: front}, spec: {selector: {app: front}, ports: [{port: 80}]}}`)
	Eventually(ctx, policy).Should(ContainSubstring("app: front"))

	second := i.start(ctx)
	Eventually(ctx, second.metrics).Should(ContainSubstring(`leader_election_master_status{name="netop-nspolicy"} 0`))
	Expect(second.get(ctx, "/metrics", "")).To(HavePrefix("401"))
	Expect(second.get(ctx, "/metrics", i.token)).To(HavePrefix("403"))
	first.stop(ctx)
	Expect(cluster.Client.Delete(ctx, objects[3])).To(Succeed())
	Eventually(ctx, policy).Should(ContainSubstring(absent))
	second.stop(ctx)

	By("being alive, not ready, and counting errors without its rights")
	Expect(cluster.Client.Delete(ctx, named("rbac.authorization.k8s.io/v1 RoleBinding kube-system/netop-nspolicy"))).To(Succeed())
	Eventually(ctx, func(g Gomega) {
		cutOff := i.launch(ctx)
		defer cutOff.Terminate()
		g.Eventually(ctx, cutOff.log).Should(MatchRegexp("acquired|forbidden"))
		g.Expect(cutOff.get(ctx, "/readyz", "")).To(HavePrefix("503"))
		g.Expect(cutOff.get(ctx, "/livez", "")).To(Equal("200 ok"))
		g.Expect(cutOff.metrics(ctx)).To(MatchRegexp(`netop_companion_errors_total [1-9]`))
	}).Should(Succeed())
})

var _ = It("observe keeps copies and an old release's cloud flags, drops those in a new one, and leaves other keys", func(ctx SpecContext) {
	const console = "operator.openshift.io/v1 Console /cluster"
	atRelease := func(version string) {
		apply(ctx, `{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, spec: {clusterID: 3f2c1f0e-8d5b-4a7e-9c1d-2b6a4e8f0a11}}`)
		Expect(cluster.Client.Status().Patch(ctx, named(clusterVersion),
			mergePatch(`status: {desired: {version: %s, image: a}, observedGeneration: 1, versionHash: a, availableUpdates: []}`, version))).To(Succeed())
	}
	atRelease("4.15.0")
	Expect(cluster.Client.Patch(ctx, named(console), mergePatch(`spec: {observedConfig: {extendedArguments: {others: [kept]}}}`))).To(Succeed())
	source := apply(ctx, `{apiVersion: v1, kind: Secret, metadata: {namespace: openshift-config, name: key}, data: {a: YQ==}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-config-managed, name: kube-cloud-config}, data: {cloud.conf: managed}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: operand}}`)[0]
	p := install(ctx, "observe", "--operator-kind=Console", "--cloud-namespace=operand", "--copy-secret=openshift-config/key=operand/copy").start(ctx)
	cloudConfig, secret := live("v1 ConfigMap operand/cloud-config"), live("v1 Secret operand/copy")
	Eventually(ctx, live(console)).Should(And(ContainSubstring("- external"), ContainSubstring("/cloud.conf"), ContainSubstring("ResourceSyncControllerDegraded")))
	Eventually(ctx, cloudConfig).Should(ContainSubstring("cloud.conf: managed"))
	Eventually(ctx, secret).Should(ContainSubstring("YQ=="))
	Expect(cluster.Client.Patch(ctx, source, mergePatch(`data: {a: Yg==}`))).To(Succeed())
	Eventually(ctx, secret).Should(ContainSubstring("Yg=="))

	atRelease("4.22.0")
	Eventually(ctx, cloudConfig).Should(ContainSubstring(absent))
	Eventually(ctx, live(console)).Should(And(Not(ContainSubstring("cloud-")), ContainSubstring("- kept")))
	Eventually(ctx, events).WithArguments("default").Should(ContainElement(HaveField("Reason", "ObservedConfigChanged")))
	p.stop(ctx)
})

var _ = DescribeTable("refuses bad input, naming it", func(complaint, commandLine string) {
	Expect(run(strings.Fields(commandLine)...)).To(end(2, complaint))
},
	Entry(nil, `unknown command "begin"`, "catalog begin"),
	Entry(nil, "--kubeconfig is required outside a pod", "catalog start"),
	Entry(nil, "--image is required", "catalog manifest"),
	Entry(nil, `--namespace "A"`, "catalog manifest --image=a --namespace=A"),
	Entry(nil, "--socks5", "catalog manifest --image=a --socks5=a"),
	Entry(nil, `--dns-service: "dns" is not NAMESPACE/NAME`, "nspolicy manifest --image=a --dns-service=dns"),
	Entry(nil, "--node-local-dns", "nspolicy manifest --image=a --node-local-dns=a"),
	Entry(nil, "nothing to do", "observe manifest --image=a --operator-kind=A"),
	Entry(nil, "copy of two sources", "observe manifest --image=a --operator-kind=A --copy-secret=a/a=b/b --copy-secret=a/b=b/b"),
	Entry(nil, "--payload: stat nowhere", "release manifest --image=a --release-image=a --payload=nowhere"),
)

var _ = It("passes a flag's text to the pod as it is, and adds no CRD or namespace unasked", func() {
	printed := run("catalog", "manifest", "--image=a", "--namespace=mine", "--opm-image=$(HOME): a").Stdout
	Expect(printed).To(ContainSubstring(`'--opm-image=$$(HOME): a'`))
	Expect(objectsOf(printed)).NotTo(ContainElement(HaveField("GetKind()", BeElementOf("Namespace", "CustomResourceDefinition"))))
})

var _ = It("is no part of the operator's binary", func(ctx SpecContext) {
	linked := strings.Fields(string(must(exec.CommandContext(ctx, "go", "list", "-deps", "../netop").Output())))
	Expect(linked).To(And(ContainElement("example.com/netop"),
		Not(ContainElement(MatchRegexp(`^example.com/netop/(release|catalog|nspolicy|observe)|/grpc$|/openpgp$|/go-containerregistry/`)))))
})
