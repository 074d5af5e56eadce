package payload_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"example.com/netop/release/internal/payload"
)

const (
	metadataFile, imagesFile = "release-manifests/release-metadata", "release-manifests/image-references"

	included = `include.release.openshift.io/p: "true"`
)

// tree is a valid payload with further files, given as name and content.
func tree(files ...string) fstest.MapFS {
	files = append([]string{
		metadataFile, `{"kind": "cincinnati-metadata-v0", "version": "4.22.0", "metadata": {"url": "https://example.test/notes", "count": 1,
			"io.openshift.upgrades.graph.release.channels": "fast,candidate", "release.openshift.io/architecture": "multi"}}`,
		imagesFile, `{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: 4.22.0},
  spec: {tags: [{name: cli, from: {kind: DockerImage, name: example.test/cli}}, {name: alias, from: {kind: ImageStreamTag, name: cli}}]}}`,
	}, files...)
	built := fstest.MapFS{"manifests": {Mode: fs.ModeDir}}
	for n := 0; n < len(files); n += 2 {
		built[files[n]] = &fstest.MapFile{Data: []byte(files[n+1])}
	}
	return built
}

func object(apiVersion, kind, name string, annotations ...string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  annotations: {%s}\n", apiVersion, kind, name, strings.Join(annotations, ", "))
}

func configMap(name string, annotations ...string) string {
	return object("v1", "ConfigMap", name, annotations...)
}

func load(g Gomega, files ...string) *payload.Payload {
	loaded, err := payload.Load(tree(files...), "example.test/release@sha256:aaaa", "p")
	g.Expect(err).NotTo(HaveOccurred())
	return loaded
}

func names(manifests []payload.Manifest) (found []string) {
	for _, m := range manifests {
		found = append(found, m.Name)
	}
	return found
}

func TestMetadata(t *testing.T) {
	g := NewWithT(t)
	loaded := load(g)
	g.Expect([]any{loaded.Version.String(), loaded.URL, loaded.Channels, loaded.Multi}).
		To(Equal([]any{"4.22.0", "https://example.test/notes", []string{"candidate", "fast"}, true}))
}

func TestOrder(t *testing.T) {
	g := NewWithT(t)
	g.Expect(names(load(g,
		"release-manifests/a.yml", "---\n"+configMap("z")+"---\n# nothing\n---\n"+configMap("x"),
		"release-manifests/B.json", `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "upper"}}`,
		"release-manifests/c.YAML", configMap("last"),
		"release-manifests/notes.txt", "{",
		"release-manifests/deeper.yaml/a.yaml", configMap("deeper"),
		"manifests/z.yaml", configMap("first"),
	).Manifests)).To(Equal([]string{"first", "upper", "z", "x", "last"}))
}

func TestOnlyManifestsAreTemplates(t *testing.T) {
	g := NewWithT(t)
	const text = `{{.ReleaseImage}} {{.ClusterProfile}} {{.Images.cli}} {{len .Images}}`
	g.Expect(names(load(g, "manifests/a.yaml", configMap("'"+text+"'"), "release-manifests/a.yaml", configMap("'"+text+"'")).Manifests)).
		To(Equal([]string{"example.test/release@sha256:aaaa p example.test/cli 1", text}))
	g.Expect(payload.Load(tree(), "a'\nkind: Secret #@sha256:aaaa", "p")).Error().To(MatchError(ContainSubstring("not the name of an image")))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	g := NewWithT(t)
	clean := tree("manifests/a.yaml", "# a comment\n"+configMap("a", included)+"---\n"+configMap("b", included))
	hashOf := func(save func(string) string) string {
		saved := fstest.MapFS{}
		for name, file := range clean {
			saved[name] = &fstest.MapFile{Mode: file.Mode, Data: []byte(save(string(file.Data)))}
		}
		loaded, err := payload.Load(saved, "", "p")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(loaded.Manifests).To(HaveLen(2))
		return loaded.Select(payload.Filter{Profile: "p"}).Hash
	}
	g.Expect([]string{
		hashOf(func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }),
		hashOf(func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return wide
		}),
	}).To(HaveEach(hashOf(strings.Clone)))
}

func TestRefusals(t *testing.T) {
	for cause, files := range map[string][2]string{
		`kind is "other"`:                  {metadataFile, `{"kind": "other", "version": "4.22.0"}`},
		`"v4.22" is not a semantic`:        {metadataFile, `{"kind": "cincinnati-metadata-v0", "version": "v4.22"}`},
		"unexpected end of JSON":           {metadataFile, `{`},
		"not an ImageStream":               {imagesFile, configMap("4.22.0")},
		`metadata.name is "4.22.1"`:        {imagesFile, object("image.openshift.io/v1", "ImageStream", "4.22.1")},
		"metadata.name are required":       {"manifests/a.yaml", configMap("")},
		`2: configmap "a" is in this file`: {"manifests/a.yaml", configMap("a") + "---\n" + configMap("a")},
		"metadata.annotations of type":     {"manifests/a.yaml", configMap("a", "include.release.openshift.io/p: true")},
		"it is a List":                     {"manifests/a.yaml", "{apiVersion: v1, kind: List, items: []}"},
		"unclosed action":                  {"manifests/a.yaml", "{{.ReleaseImage"},
		`no entry for key "alias"`:         {"manifests/a.yaml", "{{.Images.alias}}"},
		"makes more than 16 MiB":           {"manifests/a.yaml", "{{range 20000}}" + strings.Repeat("#", 1000) + "{{end}}"},
		"larger than 16 MiB":               {"release-manifests/a.yaml", strings.Repeat("#", 16<<20+1)},
	} {
		NewWithT(t).Expect(payload.Load(tree(files[:]...), "", "p")).Error().To(MatchError(And(HavePrefix(files[0]+": "), ContainSubstring(cause))))
	}
}

func TestTemplatesOfALaterReleaseAreSkipped(t *testing.T) {
	g := NewWithT(t)
	loaded := load(g, "manifests/a.yaml", "{{.Unknown}}", "manifests/b.yaml", configMap("b"), "manifests/c.yaml", "{{quote .ReleaseImage}}")
	g.Expect(names(loaded.Manifests)).To(Equal([]string{"b"}))
	g.Expect(loaded.Skipped).To(HaveExactElements(MatchRegexp(`^manifests/a.yaml: .*Unknown`), MatchRegexp(`^manifests/c.yaml: .*quote`)))
}

func TestEveryFaultIsReported(t *testing.T) {
	broken := tree("release-manifests/a.yaml", "a: [", "release-manifests/b.yaml", "text")
	delete(broken, "manifests")
	delete(broken, imagesFile)
	NewWithT(t).Expect(payload.Load(broken, "", "p")).Error().To(MatchError(MatchRegexp(`(?s)image-references: .*open manifests: .*a.yaml: .*b.yaml: `)))
}

func TestSelect(t *testing.T) {
	const set, gate, major = "release.openshift.io/feature-set: ", "release.openshift.io/feature-gate: ", "release.openshift.io/major-version: "
	with := func(annotations ...string) string { return configMap("a", append(annotations, included)...) }
	crd := func(versions string) string {
		return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", included, major+"'"+versions+"'")
	}
	preview, gateA := payload.Filter{FeatureSet: "TechPreviewNoUpgrade"}, payload.Filter{EnabledGates: []string{"A"}}
	for _, c := range []struct {
		manifest string
		filter   payload.Filter
		kept     bool
	}{
		{manifest: with(), kept: true},
		{manifest: configMap("a")},
		{manifest: configMap("a", `include.release.openshift.io/p: "True"`)},
		{manifest: configMap("a", `include.release.openshift.io/other: "true"`)},
		{manifest: with(`exclude.release.openshift.io/x: "true"`), filter: payload.Filter{ExcludeID: "x"}},
		{manifest: with(`exclude.release.openshift.io/x: "true"`), filter: payload.Filter{ExcludeID: "y"}, kept: true},
		{manifest: with(set + "'OKD,Default'"), kept: true},
		{manifest: with(set + "Default"), filter: preview},
		{manifest: with(set + "TechPreviewNoUpgrade"), filter: preview, kept: true},
		{manifest: with(set + "'Default,Unknown'")},
		{manifest: with(gate + "'A,-B'"), filter: gateA, kept: true},
		{manifest: with(gate + "'A,B'"), filter: gateA},
		{manifest: with(gate + "-A"), filter: gateA},
		{manifest: with(gate + "TechPreviewNoUpgrade"), filter: preview, kept: true},
		{manifest: with(gate + "TechPreviewNoUpgrade")},
		{manifest: with(gate+"A", set+"Default"), filter: gateA},
		{manifest: crd("4,5"), kept: true},
		{manifest: crd("-3"), kept: true},
		{manifest: crd("5")},
		{manifest: crd("4,-4")},
		{manifest: crd("four")},
		{manifest: with(major + "'4'")},
	} {
		g := NewWithT(t)
		c.filter.Profile = "p"
		kept := len(load(g, "manifests/a.yaml", c.manifest).Select(c.filter).Manifests) == 1
		g.Expect(kept).To(Equal(c.kept), "%+v", c)
	}
}

func TestHashCoversWhatIsSelected(t *testing.T) {
	g := NewWithT(t)
	hashOf := func(documents ...string) string {
		return load(g, "manifests/a.yaml", strings.Join(documents, "---\n")).Select(payload.Filter{Profile: "p"}).Hash
	}
	a, b := configMap("a", included), configMap("b", included)
	g.Expect(hashOf()).To(Equal("y_Kc5IQiIyU="), "the offset basis of FNV-1 64")
	g.Expect(hashOf(a, configMap("dropped"), b)).To(And(Equal(hashOf(a, b)), Not(Equal(hashOf(b, a)))))
}

func TestImpliedCapabilities(t *testing.T) {
	g := NewWithT(t)
	manifests := func(applied, skipped, added string) []payload.Manifest {
		const needs = "capability.openshift.io/name: "
		return load(g, "manifests/a.yaml", configMap("applied", needs+applied)+"---\n"+configMap("skipped", needs+skipped)+"---\n"+configMap(added, needs+"New")).Manifests
	}
	g.Expect(payload.ImpliedCapabilities(manifests("A", "A+Disabled", "old"), manifests("C+B", "D", "new"), []string{"A"})).To(Equal([]string{"B", "C"}))
}
