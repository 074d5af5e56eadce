package main_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/testing/registry"
	"example.com/internal/testing/signer"
	"example.com/netop/release"
)

const (
	clusterVersion = "config.openshift.io/v1 ClusterVersion /version"
	included       = `include.release.openshift.io/self-managed-high-availability: "true"`
)

// vendor signs releases into a folder.
type vendor struct {
	key   signer.Key
	store string
}

func newVendor() vendor { return vendor{signer.New(), GinkgoT().TempDir()} }

func (v vendor) sign(image string) string {
	_, digest, _ := strings.Cut(image, "@")
	folder := filepath.Join(v.store, strings.Replace(digest, ":", "=", 1))
	Expect(os.Mkdir(folder, 0o700)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(folder, "signature-1"), v.key.Sign(signer.Claim(digest)), 0o600)).To(Succeed())
	return image
}

func (v vendor) payload(version string) map[string]string {
	return map[string]string{
		"release-manifests/release-metadata": `{"kind": "cincinnati-metadata-v0", "version": "` + version + `"}`,
		"release-manifests/image-references": `{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: ` + version + `}}`,
		"manifests/0000_00_trust_keys.yaml": fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, data: {verifier-public-key-vendor: %q, store-vendor: %q},
 metadata: {namespace: default, name: trust, annotations: {release.openshift.io/verification-config-map: "", %s}}}`, v.key.Armored(), "file://"+v.store, included),
		"release-manifests/0000_50_a_rights.yaml": `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a, annotations: {` + included + `}},
 userNames: [a], roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: a}]}`,
		"release-manifests/0000_50_a_status.yaml": `---
{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: a, annotations: {` + included + `}},
 status: {versions: [{name: operator, version: ` + version + `}], relatedObjects: [{group: "", resource: namespaces, name: default}]}}`,
		"release-manifests/0000_50_b_gated.yaml": `---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: gated, annotations: {release.openshift.io/feature-gate: New, ` + included + `}}}
---
{apiVersion: config.openshift.io/v1, kind: FeatureGate, spec: {featureSet: TechPreviewNoUpgrade}, status: {featureGates: [{enabled: [{name: New}]}]},
 metadata: {name: cluster, annotations: {include.release.openshift.io/self-managed-high-availability: for-another}}}`,
	}
}

var _ = Describe("release", func() {
	It("installs, and updates to a signed release", func(ctx SpecContext) {
		Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, named(clusterVersion)))).To(Succeed())
		v := newVendor()
		local, next := folderWith(v.payload("4.22.0")), v.payload("4.22.1")
		next["release-manifests/0000_60_c_new.yaml"] = "---\n{apiVersion: v1, kind: Service, spec: {ports: [{port: 1}]}, metadata: {namespace: default, name: new, annotations: {" + included + "}}}"
		p := install(ctx, "release", "--payload="+local, "--later-payload="+folderWith(next), "--release-image=example.invalid/release:4.22.0",
			"--create-cluster-version", "--no-admin-gates").start(ctx, "--payload="+local)
		finish := func(version string) {
			const operator = "config.openshift.io/v1 ClusterOperator /a"
			Eventually(ctx, live(operator)).Should(ContainSubstring("relatedObjects"))
			Expect(cluster.Client.Status().Patch(ctx, named(operator), mergePatch(`status: {versions: [{name: operator, version: %s}], conditions: [
  {type: Available, status: "True", lastTransitionTime: %q}, {type: Degraded, status: "False", lastTransitionTime: %[2]q}]}`, version, "2026-01-01T00:00:00Z"))).To(Succeed())
			Eventually(ctx, live(clusterVersion)).Should(ContainSubstring("Cluster version is " + version))
		}
		finish("4.22.0")

		files := fstest.MapFS{}
		for name, content := range next {
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		image := v.sign(registry.Start().Push(registry.Image(registry.Archive(files))))
		Expect(cluster.Client.Patch(ctx, named(clusterVersion), mergePatch(`spec: {desiredUpdate: {image: %q}}`, image))).To(Succeed())
		finish("4.22.1")
		Expect(live(clusterVersion)(ctx)).To(ContainSubstring("verified: true"))
		Expect(live("v1 Service default/new")(ctx)).To(ContainSubstring("kind: ClusterVersion"))
		p.stop(ctx)
		Expect(live("v1 ConfigMap openshift-config-managed/signatures-managed")(ctx)).To(ContainSubstring("sha256-"))
	})

	It("verifies an image by a trusted release, or by keys and a store", func() {
		v, stranger := newVendor(), newVendor()
		good, forged := v.sign("example.invalid/a@sha256:aa"), stranger.sign("example.invalid/a@sha256:bb")
		trusted := "--trust=" + folderWith(v.payload("4.22.0"))
		key := "--key=" + filepath.Join(folderWith(map[string]string{"key.asc": strings.ReplaceAll(stranger.key.Armored(), "\n", "\r\n")}), "key.asc")
		web := httptest.NewServer(http.FileServer(http.Dir(stranger.store)))
		DeferCleanup(web.Close)

		Expect(run("release", "verify", good, trusted)).To(Equal(outcome{Stdout: "verified " + good + "\n"}))
		Expect(run("release", "verify", forged, key, "--store="+web.URL)).To(HaveField("Status", 0))
		Expect(run("release", "verify", forged, trusted, "--store="+stranger.store)).To(end(1, "no good signature by verifier-public-key-vendor"))
		Expect(run("release", "verify", good, trusted, key)).To(end(1, "key.asc"), "every key must have signed")
		Expect(run("release", "verify", "example.invalid/a:1", trusted)).To(end(1, "digest"))
		Expect(run("release", "verify", good, key)).To(end(2, "--store"))
		Expect(run("release", "verify", good, key, "--store=nowhere")).To(end(2, "--store: stat nowhere"))
	})

	It("lists a payload's tasks", func() {
		files := newVendor().payload("4.22.0")
		files["manifests/0000_00_later_a.yaml"] = "{{.Later}}"
		folder := folderWith(files)
		Expect(run("release", "tasks", folder).Stdout).To(And(
			MatchRegexp(`\n2 +1 +await +ClusterOperator +a +0000_50_a_status.yaml`), ContainSubstring("3 tasks in 2 stages"), ContainSubstring("Skipped: manifests/0000_00_later_a.yaml")))
		var graph release.TaskGraph
		Expect(json.Unmarshal([]byte(run("release", "tasks", folder, "--install", "--feature-set=TechPreviewNoUpgrade", "-o", "json").Stdout), &graph)).To(Succeed())
		Expect(graph.Stages).To(HaveExactElements(HaveExactElements(HaveLen(1), HaveLen(2), ConsistOf(HaveField("Name", "gated")))))
		Expect(run("release", "tasks", folder, "--feature-set=techpreview")).To(end(2, "is none of Default"))
		Expect(run("release", "tasks", filepath.Join(folder, "manifests"))).To(end(2, "release-metadata"))
	})

	It("finds the update path with the fewest risks, then the shortest, then the newest", func() {
		const graph = `{"nodes": [{"version": "4.20.0"}, {"version": "4.21.0"}, {"version": "4.21.9"}, {"version": "4.21.10", "payload": "ten"}, {"version": "4.22.0"}, {"version": "4.22.1"}],
			"edges": [[0, 1], [1, 2], [1, 3], [2, 4], [3, 4], [1, 4], [2, 3]],
			"conditionalEdges": [{"edges": [{"from": "4.21.0", "to": "4.22.0"}, {"from": "4.22.0", "to": "4.22.1"}], "risks": [
				{"name": "Slow", "message": "It is\nslow.\u001b", "url": "https://example.test/a", "matchingRules": [{"type": "PromQL", "promql": {"promql": "up"}}]}]}]}`
		file := "--graph=" + filepath.Join(folderWith(map[string]string{"graph.json": "\ufeff" + graph}), "graph.json")
		Expect(run("release", "path", "4.20.0", "4.22.1", file).Stdout).To(Equal(
			"1. 4.21.0 \n2. 4.21.10 ten\n3. 4.22.0 \n4. 4.22.1 \n   Risk Slow: It is slow. https://example.test/a\n     Applies where this is 1: up\n"))
		Expect(run("release", "path", "4.22.0", "4.22.0", file).Stdout).To(Equal("No update is needed.\n"))
		Expect(run("release", "path", "4.22.0", "4.20.0", file)).To(end(1, "no update path from 4.22.0 to 4.20.0"))
		Expect(run("release", "path", "4.19.0", "4.20.0", file)).To(end(2, "4.19.0 is not in the channel"))

		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != "arch=multi&channel=eus-4.22&token=secret" {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, graph)
		}))
		DeferCleanup(service.Close)
		ask := func(channel string) outcome {
			return run("release", "path", "4.21.9", "4.22.0", "--graph="+service.URL+"?token=secret", "--arch=multi", "-o=json", "--channel="+channel)
		}
		Expect(ask("eus-4.22").Stdout).To(ContainSubstring(`"version": "4.22.0"`))
		Expect(ask("other")).To(And(end(2, "400 Bad Request"), HaveField("Stderr", Not(ContainSubstring("secret")))))
	})
})
