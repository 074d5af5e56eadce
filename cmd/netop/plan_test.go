package main_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/netop"
	"example.com/netop/apply"
	"example.com/netop/config"
)

const (
	operatorHeader = "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata:\n  name: cluster\n"
	mtuMigration   = operatorHeader + "spec:\n  migration:\n    mtu:\n      network: {from: 1400, to: 8900}\n      machine: {to: 9000}\n"
)

type planned struct {
	Verdict          string
	Errors, Warnings []config.Problem
	Notes, Reboots   []string
	Changes          []apply.Change
	Rollouts         []netop.Rollout
}

func (p planned) changes() (lines []string) {
	for _, change := range p.Changes {
		lines = append(lines, change.String())
	}
	return lines
}

func describePlan(c *runningCluster) {
	planning := func(text string, args ...string) outcome {
		GinkgoHelper()
		return invocation{stdin: text, env: c.laptop.env}.run(append([]string{"plan", "-f", "-"}, args...)...)
	}
	plan := func(text string, status int) planned {
		GinkgoHelper()
		return decoded[planned](planning(text, "-o", "json"), status)
	}
	// saved is what "oc get -o yaml" prints.
	saved := func(ctx context.Context, object client.Object) string {
		GinkgoHelper()
		Expect(c.Client.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
		kind, err := c.Client.GroupVersionKindFor(object)
		Expect(err).NotTo(HaveOccurred())
		object.GetObjectKind().SetGroupVersionKind(kind)
		text, err := yaml.Marshal(object)
		Expect(err).NotTo(HaveOccurred())
		return string(text)
	}
	multus := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-multus", Name: "multus"}}

	const labDeleted = "NetworkAttachmentDefinition default/lab deleted"

	It("finds nothing to do, with the settings of the cluster's operator", func() {
		Expect(c.laptop.run("plan")).To(Equal(outcome{Stdout: "ok: nothing would change at release 4.22.0\n"}))
	})

	It("shows that an MTU migration reboots nodes and restarts no pod", func() {
		out := planning(mtuMigration)
		Expect(out.Status).To(Equal(1), out.Stderr)
		Expect(out.Stdout).To(And(Not(ContainSubstring("restarts")), ContainSubstring("Nodes reboot")))
		Expect(c.gateway.dryRuns.Load()).NotTo(BeZero())
	})

	It("merges a file over the live object, as oc apply does", func(ctx SpecContext) {
		const partial = operatorHeader + "spec:\n  useMultiNetworkPolicy: true\n"
		result := plan(partial, 1)
		Expect(result.changes()).To(And(ContainElement("DaemonSet openshift-multus/multus-networkpolicy created"), Not(ContainElement(labDeleted))))
		Expect(result.Reboots).To(BeEmpty())
		Expect(planning(operatorHeader+"spec: {additionalNetworks: null}", "--summary").Stdout).To(ContainSubstring("- NetworkAttachmentDefinition default/lab\n"))

		By("removing what only the last apply had")
		lastApplied, _ := json.Marshal(`{"spec":{"additionalNetworks":[{"name":"lab","type":"SimpleMacvlan"}]}}`)
		annotation := `{"metadata":{"annotations":{"` + corev1.LastAppliedConfigAnnotation + `":%s}}}`
		c.patch(ctx, operatorNetwork(), fmt.Sprintf(annotation, lastApplied))
		DeferCleanup(c.patch, operatorNetwork(), fmt.Sprintf(annotation, "null"))
		Expect(plan(partial, 1).changes()).To(ContainElement(labDeleted))
	})

	It("replaces the live object with one that was saved from the cluster", func(ctx SpecContext) {
		whole := edited(saved(ctx, operatorNetwork()), "  additionalNetworks:\n  - name: lab\n    type: SimpleMacvlan\n", "")
		result := plan(edited(whole, "generation: ", "generation: 9"), 1)
		Expect(result.changes()).To(ConsistOf(labDeleted, "DaemonSet openshift-multus/dhcp-daemon deleted"))
		Expect(result.Warnings).To(HaveExactElements(HaveField("Message", ContainSubstring("has changed since standard input was saved"))))
	})

	It("takes both objects as Windows saves them, with a range widened in one", func(ctx SpecContext) {
		widened := strings.ReplaceAll(saved(ctx, clusterNetwork()), "10.128.0.0/14", "10.128.0.0/13")
		result := plan("\ufeff"+strings.ReplaceAll(listOf(saved(ctx, operatorNetwork()), widened), "\n", "\r\n"), 1)
		Expect(result.Changes).To(ContainElement(HaveField("Fields", ContainElement(HaveField("After", ContainSubstring("10.128.0.0/13"))))))
		Expect(result.Warnings).To(BeEmpty())
	})

	It("says why the operator or the API server would refuse a change", func() {
		Expect(planning(operatorYAML)).To(And(HaveField("Status", 2), HaveField("Stdout", MatchRegexp(`^unsafe: .*\nerror: .*genevePort: .*6081\n$`))))
		invalid := plan(operatorHeader+"spec: {logLevel: Loud}", 2)
		Expect(invalid.Verdict).To(Equal("invalid"))
		Expect(invalid.Errors).To(ContainElement(HaveField("Field", "spec.logLevel")))
		expectFailure(planning(edited(operatorYAML, "genevePort", "genvePort")), "standard input", "genvePort")
		expectFailure(planning(installConfigYAML), "cannot change a running cluster")
	})

	It("marks an object that would be rejected, and those that need it", func() {
		c.gateway.forbidden.Store("ovnkube-config")
		defer c.gateway.forbidden.Store("")
		const localGateway = operatorHeader + "spec: {defaultNetwork: {ovnKubernetesConfig: {gatewayConfig: {routingViaHost: true}}}}"
		Expect(planning(localGateway)).To(And(HaveField("Status", 2), HaveField("Stdout", And(
			ContainSubstring("! ConfigMap openshift-ovn-kubernetes/ovnkube-config: "), ContainSubstring("failed: 3 objects"), ContainSubstring("because its ConfigMap")))))
	})

	It("shows drift", func(ctx SpecContext) {
		c.patch(ctx, multus, `{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":"90%"}}}}`)
		DeferCleanup(c.settle)
		Expect(c.laptop.run("plan")).To(Equal(outcome{Status: 1, Stdout: `~ DaemonSet openshift-multus/multus (drift)
    spec.updateStrategy.rollingUpdate.maxUnavailable: "90%" -> "10%"

ok: 0 to create, 1 to change, 0 to delete at release 4.22.0
No pods restart.
No node reboots.
`}))
	})

	It("plans for another release, in the order of an upgrade", func() {
		result := decoded[planned](c.laptop.run("plan", "-o", "yaml", "--summary",
			"--image-references", fileWith("references", imageReferences()), "--release-version", "4.22.1"), 1)
		steps := map[string]int{}
		for _, rollout := range result.Rollouts {
			steps[rollout.Name] = rollout.Step
		}
		Expect(steps["ovnkube-node"]).To(And(BeNumerically(">", 0), BeNumerically("<", steps["ovnkube-control-plane"])))
		Expect(result.Changes).To(HaveEach(HaveField("Fields", BeEmpty())))
		Expect(c.laptop.run("plan", "--summary", "--release-version", "4.22.9")).To(And(
			HaveField("Status", 1), HaveField("Stdout", ContainSubstring("does not list version 4.22.9 yet"))))
	})

	It("takes its own environment where the cluster has no operator Deployment", func(ctx SpecContext) {
		Expect(c.Client.Delete(ctx, c.deployment)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return c.Client.Create(ctx, c.deployment) })
		expectFailure(run("plan", "--kubeconfig", c.gateway.kubeconfig), "--release-version", "There is no Deployment")
		var shell invocation
		for name, value := range operatorEnvironment() {
			shell.env = append(shell.env, name+"="+value)
		}
		var infrastructure configv1.Infrastructure
		Expect(c.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, &infrastructure)).To(Succeed())
		out := shell.run("plan", "--kubeconfig", c.gateway.kubeconfig, "--api-server", infrastructure.Status.APIServerInternalURL)
		Expect(out).To(And(HaveField("Status", 0), HaveField("Stdout", ContainSubstring("note: There is no Deployment"))))
	})
}
