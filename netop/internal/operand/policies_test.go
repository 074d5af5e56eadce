package operand_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("The admission policies", Ordered, ContinueOnFailure, func() {
	const (
		serviceCIDRs   = "servicecidrs.openshift.io"
		networkLabel   = "user-defined-networks-namespace-label"
		defaultNetwork = "default-network-annotation"
		egressMark     = "egressip-mark-annotation-validation"
	)
	// A policy takes a moment to come into force, so each spec waits for a refusal before it tries what is allowed.
	beRefusedBy := func(policy string) OmegaMatcher {
		return MatchError(And(ContainSubstring("ValidatingAdmissionPolicy '"+policy+"'"), Not(MatchRegexp("resulted in error|compilation"))))
	}
	create := func(ctx context.Context, text string) *unstructured.Unstructured {
		GinkgoHelper()
		object := fromYAML(text)
		Eventually(func() error { return apiServer.Client.Create(ctx, object) }).Should(Succeed())
		return object
	}
	// setting tries a change of metadata, in which null removes.
	setting := func(ctx context.Context, c client.Client, object *unstructured.Unstructured, field, key, value string) func() error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"`+field+`": {"`+key+`": `+value+`}}}`))
		return func() error { return c.Patch(ctx, object.DeepCopy(), patch, client.DryRunAll) }
	}

	BeforeAll(func(ctx SpecContext) {
		installKinds(ctx, "default", "CustomResourceDefinition", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	})

	It("each have a spec here", func() {
		rendered := sets.New[string]()
		for _, object := range distinctObjects(GinkgoT()) {
			if object.GetKind() == "ValidatingAdmissionPolicy" {
				rendered.Insert(object.GetName())
			}
		}
		Expect(sets.List(rendered)).To(ConsistOf(serviceCIDRs, networkLabel, defaultNetwork, egressMark))
	})

	It("leave service networks to the API server", func(ctx SpecContext) {
		const header = "apiVersion: networking.k8s.io/v1\nkind: ServiceCIDR\n"
		add := func(c client.Client) error {
			return c.Create(ctx, fromYAML(header+"metadata: {name: more}\nspec: {cidrs: [172.31.0.0/16]}"), client.DryRunAll)
		}
		own := fromYAML(header + "metadata: {name: kubernetes}")
		Eventually(add).WithArguments(apiServer.Client).Should(beRefusedBy(serviceCIDRs))
		Expect(setting(ctx, apiServer.Client, own, "labels", "a", `"b"`)()).To(beRefusedBy(serviceCIDRs))

		Expect(add(clientAs("system:apiserver"))).To(Succeed())
		Expect(setting(ctx, clientAs("system:apiserver"), own, "labels", "a", `"b"`)()).To(Succeed())
	})

	It("fix at its creation whether a namespace has a primary network", func(ctx SpecContext) {
		const label = "k8s.ovn.org/primary-user-defined-network"
		with := create(ctx, `{apiVersion: v1, kind: Namespace, metadata: {name: with, labels: {`+label+`: ""}}}`)
		without := create(ctx, `{apiVersion: v1, kind: Namespace, metadata: {name: without}}`)
		admin := apiServer.Client

		Eventually(setting(ctx, admin, without, "labels", label, `""`)).Should(beRefusedBy(networkLabel))
		Expect(setting(ctx, admin, with, "labels", label, "null")()).To(beRefusedBy(networkLabel))
		Expect(setting(ctx, admin, with, "labels", label, `"other"`)()).To(Succeed())
		Expect(setting(ctx, admin, without, "labels", "team", `"a"`)()).To(Succeed())
	})

	It("fix a pod's default network at its creation", func(ctx SpecContext) {
		const annotation = "v1.multus-cni.io/default-network"
		pod := func(name, annotations string) *unstructured.Unstructured {
			return create(ctx, `{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: `+name+`, annotations: {`+annotations+`}},
				spec: {containers: [{name: main, image: example.test/main}]}}`)
		}
		with, without, bare := pod("with", "team: a, "+annotation+": blue"), pod("without", "team: a"), pod("bare", "")
		admin := apiServer.Client

		Eventually(setting(ctx, admin, with, "annotations", annotation, `"red"`)).Should(beRefusedBy(defaultNetwork))
		Expect(setting(ctx, admin, with, "annotations", annotation, "null")()).To(beRefusedBy(defaultNetwork))
		Expect(setting(ctx, admin, without, "annotations", annotation, `"red"`)()).To(beRefusedBy(defaultNetwork))
		for _, pod := range []*unstructured.Unstructured{with, without, bare} {
			Expect(setting(ctx, admin, pod, "annotations", "team", `"b"`)()).To(Succeed())
			Expect(setting(ctx, admin, pod, "labels", "team", `"b"`)()).To(Succeed())
		}
	})

	It("let only OVN-Kubernetes mark an EgressIP, and only once", func(ctx SpecContext) {
		const mark = "k8s.ovn.org/egressip-mark"
		admin, ovn := apiServer.Client, clientAs("system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane")
		egressIP := func(metadata string) string {
			return `{apiVersion: k8s.ovn.org/v1, kind: EgressIP, metadata: {` + metadata + `}, spec: {egressIPs: [192.0.2.1], namespaceSelector: {}}}`
		}
		Eventually(func() error {
			return ovn.Create(ctx, fromYAML(egressIP(`name: marked, annotations: {`+mark+`: "50000"}`)), client.DryRunAll)
		}).Should(beRefusedBy(egressMark))

		object := create(ctx, egressIP("name: plain"))
		Expect(setting(ctx, admin, object, "annotations", mark, `"50000"`)()).To(beRefusedBy(egressMark))
		Expect(setting(ctx, admin, object, "labels", "team", `"a"`)()).To(Succeed())
		object.SetAnnotations(map[string]string{mark: "50000"})
		Expect(ovn.Update(ctx, object)).To(Succeed())

		for _, c := range []client.Client{admin, ovn} {
			Expect(setting(ctx, c, object, "annotations", mark, `"50001"`)()).To(beRefusedBy(egressMark))
			Expect(setting(ctx, c, object, "annotations", mark, "null")()).To(beRefusedBy(egressMark))
			Expect(setting(ctx, c, object, "annotations", "team", `"a"`)()).To(Succeed())
		}
	})
})
