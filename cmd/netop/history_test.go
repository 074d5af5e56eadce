package main_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

type chronicled struct {
	Revisions []struct {
		Number          int
		Time            time.Time
		Manager, Remark string
		Changes         []apply.FieldChange
	}
	Back struct {
		To       int
		Commands []string
		Plan     planned
	}
	Notes []string
}

// describeHistory leaves the pod range wider than it found it.
func describeHistory(c *runningCluster) {
	edit := func(ctx context.Context, object client.Object, manager, patch string) {
		GinkgoHelper()
		Expect(c.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager))).To(Succeed())
		c.settle(ctx)
	}
	history := func(args ...string) chronicled {
		GinkgoHelper()
		return decoded[chronicled](c.laptop.run(append([]string{"history", "-o", "json"}, args...)...), 0)
	}

	It("shows who changed what and when, and a patch that undoes it", func(ctx SpecContext) {
		earlier := history().Revisions
		c.Clock.Step(time.Minute)
		edit(ctx, operatorNetwork(), "gitops", ovnPatch("gatewayConfig: {ipForwarding: Global}, policyAuditConfig: {rateLimit: 30}"))
		h := history()
		Expect(h.Revisions).To(HaveLen(len(earlier) + 1))
		last := h.Revisions[len(earlier)]
		Expect(last).To(And(HaveField("Manager", "gitops"), HaveField("Time", BeTemporally("==", c.Clock.Now().Truncate(time.Second)))))
		Expect(c.laptop.run("history").Stdout).To(ContainSubstring(`, by gitops
    spec.defaultNetwork.ovnKubernetesConfig.gatewayConfig.ipForwarding: (none) -> "Global"
    spec.defaultNetwork.ovnKubernetesConfig.policyAuditConfig.rateLimit: 20 -> 30

To go back to revision `))
		Expect(h.Back.Plan).To(And(HaveField("Verdict", "ok"), HaveField("Rollouts", ContainElement(HaveField("Name", "ovnkube-node")))))

		Expect(h.Back.Commands).To(ConsistOf(HavePrefix("oc patch network.operator.openshift.io cluster ")))
		edit(ctx, operatorNetwork(), "kubectl-patch", patchIn(h.Back.Commands[0]))
		Expect(history("--to", fmt.Sprint(h.Back.To)).Back.Commands).To(BeEmpty(), "the cluster is there again")
		expectFailure(c.laptop.run("history", "--to", "99"), "revision 99")
	})

	It("undoes an edit that was refused", func(ctx SpecContext) {
		c.patch(ctx, operatorNetwork(), ovnPatch("genevePort: 7"))
		back := history().Back
		Expect(patchIn(back.Commands[0])).To(Equal(ovnPatch("genevePort: 6081")))
		Expect(back.Plan.Verdict).To(Equal("ok"))
		edit(ctx, operatorNetwork(), "kubectl-patch", patchIn(back.Commands[0]))
	})

	It("keeps no credentials, and offers no patch that would need them", func(ctx SpecContext) {
		const vendor = `{"spec":{"additionalNetworks":[{"name":"lab","type":"Raw","rawCNIConfig":"{\"type\":\"vendor\",\"token\":\"hunter2\"}"}]}}`
		edit(ctx, operatorNetwork(), "gitops", vendor)
		edit(ctx, operatorNetwork(), "rotator", edited(vendor, "hunter2", "hunter3"))
		edit(ctx, operatorNetwork(), "gitops", `{"spec":{"additionalNetworks":null}}`)
		var stored corev1.ConfigMap
		Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: "openshift-network-operator", Name: "applied-history"}, &stored)).To(Succeed())
		Expect(stored.Data["v1"]).To(And(ContainSubstring("vendor"), Not(ContainSubstring("hunter"))))
		h := history()
		Expect(h.Revisions).To(ContainElement(And(HaveField("Manager", "rotator"), HaveField("Remark", ContainSubstring("masked")))))
		Expect(h.Back.Commands).To(BeEmpty())
		Expect(h.Notes).To(ConsistOf(ContainSubstring("by hand")))
	})

	It("says so where there is no way back, also from a gathered folder", func(ctx SpecContext) {
		edit(ctx, clusterNetwork(), "kubectl-edit", `{"spec":{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}}`)
		for _, h := range []chronicled{history(), history("--from", gatheredFrom(ctx, c.Cluster))} {
			Expect(h.Revisions[len(h.Revisions)-1].Manager).To(Equal("kubectl-edit"))
			Expect(h.Back.Commands).To(ConsistOf(HavePrefix("oc patch network.config.openshift.io cluster ")))
			Expect(h.Back.Plan.Errors).To(ConsistOf(problem("spec.clusterNetwork[0].cidr", "not narrowed")))
		}
	})
}
