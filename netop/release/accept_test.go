package release_test

import (
	"archive/tar"
	"context"
	"errors"
	"io/fs"
	"os"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/internal/testing/registry"
	"example.com/internal/testing/signer"
	"example.com/netop/internal/testing/operatortest"
	"example.com/netop/release"
)

type fetcherFunc func(context.Context, string) (fs.FS, error)

func (f fetcherFunc) Fetch(ctx context.Context, image string) (fs.FS, error) { return f(ctx, image) }

// simple has one ConfigMap, which holds its version.
func simple(version string) fstest.MapFS {
	return vendor.payload(version, "10_a", setting("a", version))
}

func publishSimple(version string) string { return vendor.sign(vendor.upload(simple(version))) }

var _ = Describe("An update", func() {
	It("applies nothing of a release that fails a check, and goes on reconciling the accepted one", func(ctx SpecContext) {
		operator := install(ctx, simple("4.22.0"))
		refused := func(why, image, step string, phrases ...string) {
			GinkgoHelper()
			By(why)
			updateTo(ctx, image)
			Eventually(ctx, status).Should(And(show("ReleaseAccepted=False "+step, append(phrases, image)...), beAt("4.22.0"), Not(show("history[1]"))))
			Expect(value(ctx, "a")).To(Equal("4.22.0"))
			tamper(ctx, "a")
			operator.awaitPass(ctx)
			Expect(value(ctx, "a")).To(Equal("4.22.0"))
		}
		const unverified, unretrieved = "ImageVerificationFailed", "UpdatePayloadRetrievalFailed"

		refused("no signature", vendor.upload(simple("4.22.1")), "RetrievePayload", unverified, "no store has a signature")

		stranger := newPublisher()
		refused("a key that only the payload itself trusts", stranger.publish("4.22.2", "10_a", setting("a", "x")), "RetrievePayload", unverified)

		signed, other := publishSimple("4.22.3"), vendor.upload(simple("4.22.4"))
		vendor.store(other, vendor.key.Sign(signer.Claim(digestOf(signed))))
		refused("another image's signature", other, "RetrievePayload", unverified, "the signature is for")

		vendor.Swap(digestOf(signed), digestOf(other), "")
		refused("content that is not what was signed", signed, "RetrievePayload", unretrieved, "does not match")

		publishSimple("4.22.5")
		refused("a tag", vendor.Repository+":latest", "RetrievePayload", unverified, "named by its digest")

		linked := registry.Archive(simple("4.22.6"), tar.Header{Name: "manifests/b.yaml", Typeflag: tar.TypeSymlink, Linkname: "README"})
		refused("a link", vendor.sign(vendor.Push(registry.Image(linked))), "RetrievePayload", unretrieved, "only regular files")

		refused("a malformed manifest", vendor.publish("4.22.7", "10_a", setting("a", "x"), "20_b", "a: ["), "LoadPayload", "UpdatePayloadIntegrity", "0000_20_b")
		refused("a downgrade", publishSimple("4.21.9"), "PreconditionChecks", "LowDesiredVersion")

		By("a version other than the one asked for, which force does not excuse")
		edit(ctx, `{"desiredUpdate": {"image": %q, "version": "4.22.9", "force": true}}`, publishSimple("4.22.8"))
		Eventually(ctx, status).Should(And(show("ReleaseAccepted=False VerifyPayloadVersion"), beAt("4.22.0")))

		By("withdrawing the request")
		edit(ctx, `{"desiredUpdate": null}`)
		Eventually(ctx, status).Should(And(show("ReleaseAccepted=True PayloadLoaded", "4.22.0"), beAt("4.22.0")))
	})

	It("fetches nothing when the local payload has no keys", func(ctx SpecContext) {
		install(ctx, bare("4.22.0"), func(o *release.Options) {
			o.Fetcher = fetcherFunc(func(context.Context, string) (fs.FS, error) { panic("fetched before it was verified") })
		})
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, status).Should(show("ReleaseAccepted=False RetrievePayload", "no key is trusted"))
	})

	It("can be forced, and is then resumed after a restart only by its digest", func(ctx SpecContext) {
		operator := install(ctx, simple("4.22.0"))
		restart := func() {
			operator.stop()
			edit(ctx, `{"desiredUpdate": null}`)
			tamper(ctx, "a")
			operator = start(simple("4.22.0"))
		}
		forceTo(ctx, vendor.upload(simple("4.24.0")))
		Eventually(ctx, status).Should(show("history[0]=4.24.0 Completed verified=false", "no good signature", "MultipleMinorVersionsUpdate"))
		Expect(events(ctx)).To(ContainElements("Warning RetrievePayload", "Warning PreconditionWarn"))
		restart()
		Eventually(ctx, value).WithArguments("a").Should(Equal("4.24.0"))

		vendor.upload(simple("4.24.1"))
		forceTo(ctx, vendor.Repository+":latest")
		Eventually(ctx, status).Should(beAt("4.24.1"))
		vendor.upload(simple("4.24.2"))
		restart()
		Eventually(ctx, status).Should(And(show("ReleaseAccepted=False RetrievePayload"), beAt("4.24.1")))
		Expect(value(ctx, "a")).To(Equal("edited"))
	})

	It("is verified again after a restart, from the signatures that were saved beside others", func(ctx SpecContext) {
		saved := operatortest.ConfigMap("openshift-config-managed", "signatures-managed")
		saved.BinaryData = map[string][]byte{"earlier": {1}}
		Expect(cluster.Client.Create(ctx, saved.DeepCopy())).To(Succeed())
		operator, image := install(ctx, simple("4.22.0")), publishSimple("4.22.1")
		updateTo(ctx, image)
		Eventually(ctx, status).Should(beAt("4.22.1"))
		operator.stop()
		Expect(operatortest.Live(ctx, cluster, saved).BinaryData).To(And(HaveKey("earlier"), HaveKey("sha256-"+digestOf(image)[len("sha256:"):]+"-0")))
		Expect(operatortest.Live(ctx, cluster, saved).Labels).To(HaveKey("release.openshift.io/verification-signatures"), "a stored format")
		Expect(operatortest.Live(ctx, cluster, operatortest.ConfigMap("default", "a")).ManagedFields).To(ConsistOf(HaveField("Manager", "netop/release")), "likewise")

		vendor.pages.Clear()
		Expect(cluster.Client.Delete(ctx, saved)).To(Succeed())
		start(simple("4.22.0"))
		Eventually(ctx, status).Should(show("ReleaseAccepted=False RetrievePayload", "ImageVerificationFailed"))
		Expect(value(ctx, "a")).To(Equal("4.22.1"), "the local release must not come back")
	})

	It("goes on reconciling and reporting while a fetch hangs, and gives that up for another target", func(ctx SpecContext) {
		folder, slow, quick := GinkgoT().TempDir(), publishSimple("4.22.1"), publishSimple("4.22.2")
		Expect(os.CopyFS(folder, simple("4.22.2"))).To(Succeed())
		fetching := make(chan struct{})
		operator := install(ctx, simple("4.22.0"), func(o *release.Options) {
			o.Fetcher = fetcherFunc(func(ctx context.Context, image string) (fs.FS, error) {
				if image == slow {
					close(fetching)
					<-ctx.Done()
				}
				return release.Directories{quick: folder}.Fetch(ctx, image)
			})
		})
		updateTo(ctx, slow)
		Eventually(ctx, fetching).Should(BeClosed())
		tamper(ctx, "a")
		operator.awaitPass(ctx)
		Expect(value(ctx, "a")).To(Equal("4.22.0"))
		report(ctx, "storage", "", "Upgradeable=False")
		Eventually(ctx, status).Should(And(show("ReleaseAccepted=Unknown RetrievePayload"), show("Upgradeable=False Testing")))

		updateTo(ctx, quick)
		Eventually(ctx, status).Should(And(beAt("4.22.2"), show("history[1]=4.22.0")))
	})

	It("waits for the install, and may then be rolled back to the previous patch release only", func(ctx SpecContext) {
		start(vendor.payload("4.22.0", "10_a", setting("a", "4.22.0")+awaited("a", "4.22.0")))
		Eventually(ctx, status).Should(show("Failing=True ClusterOperatorNotAvailable"))
		updateTo(ctx, publishSimple("4.22.1"))
		Eventually(ctx, operatortest.Get[*configv1.ClusterVersion]).WithArguments(cluster, clusterVersion()).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)))
		report(ctx, "a", "4.22.0", "Available=True")
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("history[1]=4.22.0 Completed")))

		updateTo(ctx, publishSimple("4.22.2"))
		Eventually(ctx, status).Should(beAt("4.22.2"))
		edit(ctx, `{"desiredUpdate": {"image": null, "version": "4.22.0"}}`)
		Eventually(ctx, status).Should(show("ReleaseAccepted=False PreconditionChecks", "LowDesiredVersion"))
		edit(ctx, `{"desiredUpdate": {"version": "4.22.1"}}`)
		Eventually(ctx, status).Should(beAt("4.22.1"))
		Expect(value(ctx, "a")).To(Equal("4.22.1"))
	})

	It("asks every precondition, the embedder's too", func(ctx SpecContext) {
		install(ctx, simple("4.22.0"), func(o *release.Options) {
			o.Preconditions = []release.Precondition{release.EtcdRecentBackup(), {Name: "Window", Check: func(_ context.Context, p release.Proposal) error {
				return errors.New("not now for " + p.Release.Version)
			}}}
		})
		updateTo(ctx, publishSimple("4.23.0"))
		Eventually(ctx, status).Should(show("ReleaseAccepted=False PreconditionChecks", "UnableToGetEtcdOperator", "Window: not now for 4.23.0"))
	})

	It("turns on a capability that an applied object has gained, also right after a restart", func(ctx SpecContext) {
		const needs = "capability.openshift.io/name: "
		cv := clusterVersion()
		cv.Spec.ClusterID, cv.Spec.Capabilities = "00000000-0000-4000-8000-000000000001", &configv1.ClusterVersionCapabilitiesSpec{BaselineCapabilitySet: "None"}
		Expect(cluster.Client.Create(ctx, cv)).To(Succeed())
		files := func(version string, annotations ...string) []string {
			return []string{"10_a", setting("a", version, annotations...) + setting("optional", version, needs+"Insights")}
		}
		local := vendor.payload("4.22.0", files("4.22.0")...)
		operator := install(ctx, local)
		updateTo(ctx, vendor.publish("4.22.1", files("4.22.1")...))
		Eventually(ctx, status).Should(And(beAt("4.22.1"), show("ImplicitlyEnabledCapabilities=False AsExpected")))
		operator.stop()

		// A new local release is at hand long before the accepted one has been pulled.
		edit(ctx, `{"desiredUpdate": null}`)
		start(vendor.payload("4.22.2", files("4.22.2", needs+"Console")...), func(o *release.Options) { o.Image = "newer" })
		Eventually(ctx, status).Should(And(beAt("4.22.2"), show("ImplicitlyEnabledCapabilities=True CapabilitiesImplicitlyEnabled", "Console")))
		Expect(value(ctx, "a")).To(Equal("4.22.2"))
		Expect(value(ctx, "optional")).To(BeEmpty())

		edit(ctx, `{"capabilities": {"additionalEnabledCapabilities": ["Insights"]}}`)
		Eventually(ctx, value).WithArguments("optional").Should(Equal("4.22.2"))
	})
})
