package e2e

import (
	"context"
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/stage"
)

var _ = Describe("namespace policies, on OVN-Kubernetes", Ordered, Label("ovn", "nspolicy"), func() {
	var w world
	var web envtest.Pod
	var policy client.Object
	others, services := map[string]envtest.Pod{}, map[string]*corev1.Service{}
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}

	BeforeAll(func(ctx SpecContext) {
		requireOperands()
		companions, options := companionsImage(ctx), kit.Options(first)
		options.RealNodes.Images = append(options.RealNodes.Images, companions)
		w = start(ctx, options)
		Expect(stage.Install(ctx, w.Cluster, first)).To(Succeed())
		w.settle(ctx, first)
		w.runCompanion(ctx, companions, "nspolicy")

		in := func(namespace string) func(*corev1.Pod) {
			Expect(client.IgnoreAlreadyExists(w.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))).To(Succeed())
			return func(pod *corev1.Pod) { pod.Namespace = namespace }
		}
		web = w.server(ctx, "web", "node-0", in("shop"))
		for name, place := range map[string][2]string{
			"neighbour": {"shop", "node-1"}, "payer": {"billing", "node-1"}, "db": {"data", "node-1"}, "cache": {"data", "node-0"},
		} {
			others[name] = w.server(ctx, name, place[1], in(place[0]))
			services[name] = w.service(ctx, others[name])
		}
	})
	JustAfterEach(func(ctx SpecContext) { w.explainFailure(ctx) })

	// passing tries each other pod at once. It names those with which the server answers; the rest must time out.
	passing := func(try func(name string) (fetched func(context.Context) string, server string)) func(Gomega, context.Context) []string {
		return func(g Gomega, ctx context.Context) (names []string) {
			var tries sync.WaitGroup
			var answers sync.Map
			for name := range others {
				fetched, _ := try(name)
				tries.Go(func() { answers.Store(name, fetched(ctx)) })
			}
			tries.Wait()
			for name := range others {
				answer, _ := answers.Load(name)
				if _, server := try(name); answer == server {
					names = append(names, name)
				} else {
					g.Expect(answer).To(timeOut(), name)
				}
			}
			return names
		}
	}
	inbound := passing(func(name string) (func(context.Context) string, string) {
		return fetch(others[name], web.Status.PodIP+":8080"), web.Name
	})
	// A Service's port is not its pods'.
	outbound := passing(func(name string) (func(context.Context) string, string) {
		return fetch(web, services[name].Spec.ClusterIP), name
	})
	expect := func(ctx context.Context, direction func(Gomega, context.Context) []string, names ...string) {
		GinkgoHelper()
		Eventually(ctx, direction).WithTimeout(2 * time.Minute).MustPassRepeatedly(2).Should(ConsistOf(names))
	}
	everyone := []string{"neighbour", "payer", "db", "cache"}
	allButPayerAnd := func(name string) string {
		return fmt.Sprintf(`{ipBlock: {cidr: 10.128.0.0/14, except: [%s/32, %s/32]}}`, others["payer"].Status.PodIP, others[name].Status.PodIP)
	}

	It("let only its own pods into an isolated namespace", func(ctx SpecContext) {
		expect(ctx, inbound, everyone...)
		w.edit(ctx, shop, `metadata: {annotations: {kubesphere.io/network-isolate: enabled}}`)
		expect(ctx, inbound, "neighbour")
		expect(ctx, outbound, everyone...)
	})

	It("let in a namespace on the rule's port, a Service's pods, and a block less its exceptions", func(ctx SpecContext) {
		policy = w.create(ctx, `{apiVersion: network.kubesphere.io/v1alpha1, kind: NamespaceNetworkPolicy, metadata: {namespace: shop, name: web}, spec: {ingress: [
  {from: [{namespace: {name: billing}}], ports: [{port: 8080}]}, {from: [{namespace: {name: data}}], ports: [{port: 8081}]}]}}`)
		expect(ctx, inbound, "neighbour", "payer")
		w.edit(ctx, policy, `spec: {ingress: [{from: [{service: {namespace: data, name: db}}]}]}`)
		expect(ctx, inbound, "neighbour", "db")
		w.edit(ctx, policy, `spec: {ingress: [{from: [`+allButPayerAnd("db")+`]}]}`)
		expect(ctx, inbound, "neighbour", "cache")
	})

	It("let out to a namespace, a Service, a block less its exceptions, or nothing", func(ctx SpecContext) {
		w.edit(ctx, policy, `spec: {egress: [{to: [{namespace: {name: data}}]}]}`)
		expect(ctx, outbound, "db", "cache")
		w.edit(ctx, policy, `spec: {egress: [{to: [{service: {namespace: data, name: db}}]}]}`)
		expect(ctx, outbound, "db")
		w.edit(ctx, policy, `spec: {egress: [{to: [`+allButPayerAnd("db")+`]}]}`)
		expect(ctx, outbound, "neighbour", "cache")
		w.edit(ctx, policy, `spec: {egress: []}`)
		expect(ctx, outbound)
	})

	It("leave the namespace open once they are gone", func(ctx SpecContext) {
		Expect(w.Client.Delete(ctx, policy)).To(Succeed())
		w.edit(ctx, shop, `metadata: {annotations: {kubesphere.io/network-isolate: null}}`)
		expect(ctx, inbound, everyone...)
		expect(ctx, outbound, everyone...)
		Expect(w.refusals()).To(BeEmpty())
	})
})
