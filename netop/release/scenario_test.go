package release_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/testing/signer"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

// netopPayload is the example's at a version, with the publisher's key and a manifest of a later run level.
func netopPayload(version string) fstest.MapFS {
	GinkgoHelper()
	tree, example := vendor.payload(version, "80_later", setting("later", version)), os.DirFS("../../examples/release/payload")
	names, err := fs.Glob(example, "*/*")
	Expect(names, err).NotTo(BeEmpty())
	for _, name := range names {
		content, err := fs.ReadFile(example, name)
		Expect(err).NotTo(HaveOccurred())
		tree[name] = &fstest.MapFile{Data: bytes.ReplaceAll(content, []byte("4.22.0"), []byte(version))}
	}
	return tree
}

func deployedVersion(ctx context.Context) string {
	GinkgoHelper()
	var found corev1.EnvVar
	deployment := operatortest.Live(ctx, cluster, operatortest.Deployment("openshift-network-operator", "network-operator"))
	Expect(deployment.Spec.Template.Spec.Containers[0].Env).To(ContainElement(HaveField("Name", "RELEASE_VERSION"), &found))
	return found.Value
}

func withAdminGates(o *release.Options) { o.NoAdminGates = false }

var _ = Describe("A cluster", func() {
	It("gets netop from one release, refuses a badly signed one, and is updated across a restart", func(ctx SpecContext) {
		By("installing 4.22.0, which waits for netop")
		local := netopPayload("4.22.0")
		operator := start(local, withAdminGates)
		Eventually(ctx, status).Should(And(
			show("Progressing=True ClusterOperatorNotAvailable", "10 of 11 done", "network"), show("Available=False"), show("history[0]=4.22.0 Partial")))
		pod := operatortest.New(cluster, operatortest.Release(deployedVersion(ctx))).Run()
		Eventually(ctx, status).Should(beAt("4.22.0"))

		By("being offered 4.22.1")
		next := vendor.upload(netopPayload("4.22.1"))
		vendor.pages.Store("/graph", fmt.Sprintf(`{"nodes": [{"version": "4.22.0", "payload": "local"}, {"version": "4.22.1", "payload": %q}], "edges": [[0, 1]]}`, next))
		edit(ctx, `{"upstream": %q}`, vendor.url+"/graph")
		Eventually(ctx, status).Should(ContainElements("RetrievedUpdates=True", "offered=4.22.1"))

		By("refusing it while a stranger's signature is all there is")
		vendor.store(next, signer.New().Sign(signer.Claim(digestOf(next))))
		edit(ctx, `{"desiredUpdate": {"version": "4.22.1"}}`)
		Eventually(ctx, status).Should(And(show("ReleaseAccepted=False RetrievePayload", "ImageVerificationFailed", "not in the keyring"), beAt("4.22.0")))
		Expect(deployedVersion(ctx)).To(Equal("4.22.0"))

		By("updating once it is signed, as far as netop's ClusterOperator")
		vendor.sign(next)
		waiting := And(
			show("Progressing=True ClusterOperatorUpdating", "9 of 11 done", "waiting on network"),
			show("history[0]=4.22.1 Partial verified=true"), show("Available=True", "4.22.0"), ContainElement("Failing=False"))
		Eventually(ctx, operator.resync).Should(waiting)
		Expect(value(ctx, "later")).To(Equal("4.22.0"))

		By("restarting midway, with the signature store and the graph gone")
		operator.stop()
		vendor.pages.Clear()
		operator = start(local, withAdminGates)
		operator.awaitPass(ctx)
		Eventually(ctx, status).Should(waiting)
		Expect(value(ctx, "later")).To(Equal("4.22.0"))

		By("finishing when the new netop has rolled out")
		pod.Stop()
		pod = operatortest.New(cluster, operatortest.Release(deployedVersion(ctx))).Run()
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("history[0]=4.22.1 Completed verified=true"), show("history[1]=4.22.0 Completed")))
		Expect(value(ctx, "later")).To(Equal("4.22.1"))
		Expect(events(ctx)).To(ContainElements(
			"Normal RetrievePayload", "Warning RetrievePayloadFailed", "Normal LoadPayload", "Normal PreconditionsPassed", "Normal PayloadLoaded"))

		By("the two operators leaving each other's objects alone")
		pod.Settle(ctx)
		operator.awaitPass(ctx)
		operator.Reset()
		operator.awaitPass(ctx)
		Expect(operator.Writes()).To(BeEmpty())
		Expect(pod.RequestsOfAPass(ctx)).To(BeEmpty())
	})

	It("is held at its minor version by an operator and by an admin gate", func(ctx SpecContext) {
		gates := object("v1 ConfigMap openshift-config-managed/admin-gates", `data: {ack-4.22-apis: "Some APIs go away.", ack-4.21-old: "Past."}`) +
			object("v1 ConfigMap openshift-config/admin-acks", "", `release.openshift.io/create-only: "true"`)
		files := func(version string) []string { return []string{"00_gates", gates, "10_a", setting("a", version)} }
		local := vendor.payload("4.22.0", files("4.22.0")...)
		operator := install(ctx, local, withAdminGates)
		report(ctx, "storage", "4.22.0", "Upgradeable=False")
		Eventually(ctx, status).Should(And(show("Upgradeable=False MultipleReasons"), show("UpgradeableClusterOperators=False Testing"),
			ContainElement("UpgradeableAdminAckRequired=False AdminAckRequired: Some APIs go away.")))

		By("still taking a patch release")
		updateTo(ctx, vendor.publish("4.22.1", files("4.22.1")...))
		Eventually(ctx, status).Should(beAt("4.22.1"))

		By("refusing the next minor one")
		updateTo(ctx, vendor.publish("4.23.0", files("4.23.0")...))
		Eventually(ctx, status).Should(show("ReleaseAccepted=False PreconditionChecks", "UpgradePreconditionCheckFailed", "storage", "Some APIs go away"))
		Expect(events(ctx)).To(ContainElement("Warning PreconditionBlock"))

		By("refusing it for the gate alone, also after a restart")
		operator.stop()
		report(ctx, "storage", "4.22.1", "Upgradeable=True")
		start(local, withAdminGates)
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("Upgradeable=False AdminAckRequired"), Not(show("UpgradeableAdminAckRequired")),
			show("ReleaseAccepted=False PreconditionChecks", "ClusterVersionUpgradeable: AdminAckRequired")))
		Expect(value(ctx, "a")).To(Equal("4.22.1"))

		By("going ahead once the administrator agrees")
		operatortest.Patch(ctx, cluster, operatortest.ConfigMap("openshift-config", "admin-acks"), `{"data": {"ack-4.22-apis": "true"}}`)
		Eventually(ctx, status).Should(And(beAt("4.23.0"), Not(show("Upgradeable"))))
		Expect(value(ctx, "a")).To(Equal("4.23.0"))
	})
})
