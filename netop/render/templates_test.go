package render_test

import (
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func folder(files map[string]string) fs.FS {
	system := fstest.MapFS{}
	for name, text := range files {
		system[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return system
}

func namespaceYAML(name string) string {
	return "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: " + name + "\n"
}

func namespaceJSON(name string) string {
	return `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "` + name + `"}}`
}

func TestTemplatesRenderInTheOrderOfTheirPaths(t *testing.T) {
	out := rendertest.Render(t, smallInput(), render.Templates("acme", folder(map[string]string{
		"a.yaml":         "# first\n---\n" + namespaceYAML("one") + "--- # second\n---\n" + namespaceYAML("two") + "---\n",
		"a/inner.YML":    namespaceYAML("three"),
		"b.json":         namespaceJSON("four") + namespaceJSON("five"),
		"c.yaml.tmpl":    namespaceYAML("six"),
		"hosted.yaml":    "{{if .Hosted}}" + namespaceYAML("hosted") + "{{end}}",
		"hosted.json":    "{{if .Hosted}}" + namespaceJSON("hosted") + "{{end}}\n",
		"README.md":      "{{not a template",
		".a.yaml":        namespaceYAML("hidden"),
		"..data/a.yaml":  namespaceYAML("hidden"),
		"z.yaml/in.yaml": namespaceYAML("seven"),
	})))
	NewWithT(t).Expect(objectNames(out)).To(Equal([]string{"one", "two", "three", "four", "five", "six", "seven"}))
}

func TestTemplatesReadFilesAsUsersSaveThem(t *testing.T) {
	const clean = `apiVersion: v1
kind: Service
metadata:
  name: agent
  labels:
    version: {{json .Release.Version}}
spec:
  externalName: |
    two
    lines
  ports:
  - port: 80
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	fromCluster := strings.Replace(clean, "  name: agent\n", `  name: agent
  uid: 5f1c
  resourceVersion: "12"
  generation: 3
  creationTimestamp: "2026-01-02T03:04:05Z"
  managedFields: [{manager: kubectl}]
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
`, 1) + "status: {loadBalancer: {}}\n"
	const asJSON = "{\r\n\t\"apiVersion\": \"v1\", \"kind\": \"Service\",\r\n" +
		`"metadata": {"name": "agent", "labels": {"version": {{json .Release.Version}}}},` +
		`"spec": {"externalName": "two\nlines\n", "ports": [{"port": 80}]}}`

	for name, text := range map[string]string{
		"clean.yaml":  clean,
		"crlf.yaml":   strings.ReplaceAll("---\n"+clean+"---\n", "\n", "\r\n"),
		"bom.yaml":    "\ufeff{{if true}}---\n" + clean + "{{end}}",
		"utf16.yaml":  utf16,
		"get.yaml":    fromCluster,
		"list.yaml":   "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(fromCluster, "\n", "\n  "),
		"bom.json":    "\ufeff" + asJSON,
		"json-as.yml": asJSON,
	} {
		t.Run(name, func(t *testing.T) {
			out := rendertest.Render(t, smallInput(), render.Templates("acme", folder(map[string]string{name: text})))
			NewWithT(t).Expect(out.Objects).To(HaveExactElements(HaveField("Object", map[string]any{
				"apiVersion": "v1", "kind": "Service",
				"metadata": map[string]any{"name": "agent", "labels": map[string]any{"version": "4.22.0"}},
				"spec":     map[string]any{"externalName": "two\nlines\n", "ports": []any{map[string]any{"port": int64(80)}}},
			})))
		})
	}
}

func TestTemplateErrorsNameTheFileAndTheCause(t *testing.T) {
	for file, c := range map[string]struct{ text, cause string }{
		"syntax.yaml":    {"{{if}}", "missing value for if"},
		"function.yaml":  {"{{toYaml .}}", `"toYaml" not defined`},
		"field.yaml":     {"{{.Clutser}}", "can't evaluate field Clutser"},
		"key.yaml":       {"{{.Cluster.CloudConfig.region}}", `no entry for key "region"`},
		"nil.yaml":       {"{{.Hosted.Namespace}}", "nil pointer"},
		"broken.yaml":    {namespaceYAML("a") + "---\nkind: [", "document 2: yaml: line"},
		"joined.yaml":    {namespaceYAML("a") + namespaceYAML("b"), `key "kind" already set`},
		"text.yaml":      {"hello", "where an object is expected"},
		"nameless.yaml":  {"apiVersion: v1\nkind: Secret\nstringData: {password: hunter2}", "needs apiVersion, kind and metadata.name"},
		"number.yaml":    {namespaceYAML("7"), "each as text"},
		"items.yaml":     {"kind: List\nitems: [text]", "not an object"},
		"truncated.json": {`{"kind": `, "unexpected EOF"},
	} {
		t.Run(file, func(t *testing.T) {
			g := NewWithT(t)
			out, err := render.Render(smallInput(), render.Templates("acme", folder(map[string]string{"good.yaml": namespaceYAML("a"), "in/" + file: c.text})))
			g.Expect(err).To(MatchError(And(HavePrefix("rendering acme: "), ContainSubstring("in/"+file), ContainSubstring(c.cause))))
			g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
			g.Expect(out.Objects).To(BeEmpty())
		})
	}
}

func TestTemplatesReportEveryBadFile(t *testing.T) {
	_, err := render.Render(smallInput(), render.Templates("acme", folder(map[string]string{"a.yaml": "{{", "b.yaml": "{{.No}}", "c.yaml": "["})))
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("a.yaml"), ContainSubstring("b.yaml"), ContainSubstring("c.yaml"))))
}

func TestTemplatesNeedAFile(t *testing.T) {
	g := NewWithT(t)
	failure := func(files fs.FS) error {
		_, err := render.Render(smallInput(), render.Templates("acme", files))
		return err
	}
	g.Expect(failure(nil)).To(MatchError(ContainSubstring("file system is nil")))
	g.Expect(failure(folder(map[string]string{"notes.txt": ""}))).To(MatchError(ContainSubstring("no .yaml, .yml or .json file")))
	g.Expect(failure(os.DirFS(filepath.Join(t.TempDir(), "missing")))).To(MatchError(fs.ErrNotExist))
}

func TestTextQuotedAsJSONStaysText(t *testing.T) {
	component := render.Templates("acme", folder(map[string]string{
		"a.yaml": namespaceYAML("a") + "text: {{json .Cluster.Name}}\nmap: {{json .Cluster.CloudConfig}}\n",
		"b.json": `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}, "text": {{json .Cluster.Name}}, "map": {{json .Cluster.CloudConfig}}}`,
	}))
	pieces := []string{
		"\n", "\r\n", "\n---\n", `"`, "'", `\`, ": ", " #", "{{.}}", "$(id)", "*a", "&a", "<<", "null", "yes", "010", " ", "\t",
		"\x00", "\x1b", "\x7f", "\u0085", "\u009f", "\u00a0", "\u2028", "\ufeff", "\uffff", "é", "😀",
	}
	random := rand.New(rand.NewSource(1))
	for range 500 {
		text := ""
		for range random.Intn(6) {
			text += pieces[random.Intn(len(pieces))]
		}
		in := smallInput()
		in.Cluster.Name, in.Cluster.CloudConfig = text, map[string]string{"k" + text: text}
		same := HaveField("Object", And(HaveLen(5), HaveKeyWithValue("text", text), HaveKeyWithValue("map", map[string]any{"k" + text: text})))
		NewWithT(t).Expect(rendertest.Render(t, in, component).Objects).To(HaveExactElements(same, same), "%q", text)
	}
}
