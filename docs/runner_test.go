package docs_test

import (
	"errors"
	"os"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// TestChecksCanFail gives the checks small pages, some of them wrong.
func TestChecksCanFail(t *testing.T) {
	fenced := func(language, code string) string { return "```" + language + "\n" + code + "\n```\n" }
	for name, test := range map[string]struct{ text, problem string }{
		"good links":         {"# A `b`\n# A b\n[x](#a-b-1) [y](../b.md#the-end) `[z](gone)` [w](https://example.org)", ""},
		"dead link":          {"[`x`](gone.md)", "gone.md"},
		"dead anchor":        {"[x](../b.md#start)", "no #start"},
		"no language":        {fenced("", "x"), `not ""`},
		"unknown language":   {fenced("bash", "x"), `not "bash"`},
		"no end":             {"```sh\n", "no end"},
		"bad YAML":           {fenced("yaml", "a: 1\n---\n[b"), "yaml"},
		"excerpt":            {"<!-- from a.go -->\n" + fenced("go", "one()\n// ...\nthree()"), ""},
		"stale excerpt":      {"<!-- from a.go -->\n" + fenced("go", "one()\nthree()"), "does not have"},
		"stray comment":      {"<!-- from a.go -->\ntext", "want a block"},
		"run elsewhere":      {"<!-- run by a.go -->\n" + fenced("sh", "false --now # why"), ""},
		"run nowhere":        {"<!-- run by a.go -->\n" + fenced("sh", "false --no"), "does not run"},
		"needs a cluster":    {fenced("sh", needsRealCluster+"\nfalse"), ""},
		"failing command":    {fenced("sh", "false\ntrue"), "the shell stopped"},
		"failing list":       {fenced("sh", "false && true"), "exits with 1"},
		"one shell":          {fenced("sh", "mkdir a; cd a; v=1") + fenced("yaml", "# f.yaml\nk: $v") + fenced("console", "$ echo $v; cat \\\n ../a/f.yaml\n1\n...\nk: ...\n..."), ""},
		"other output":       {fenced("console", "$ echo one two\none"), "but the page shows"},
		"failure shown":      {fenced("console", "$ echo no; false\nno\n$ echo $?\n1"), ""},
		"failure hidden":     {fenced("console", "$ echo no; false\n..."), "exits with 1"},
		"output, no command": {fenced("console", "one"), "begins with"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{
				"docs/a.md": {Data: []byte(test.text)},
				"b.md":      {Data: []byte("## The end")},
				"a.go":      {Data: []byte("\tone()\n\trun(\"false\", \"--now\")\n\tthree()\n")},
			}
			p, err := readPage(files, "docs/a.md")
			for _, l := range p.links {
				err = errors.Join(err, l.check(files, p.name))
			}
			for _, b := range p.blocks {
				err = errors.Join(err, b.check(files))
			}
			err = errors.Join(err, follow(t.Context(), t.TempDir(), os.Environ(), p.blocks))
			if test.problem == "" {
				NewWithT(t).Expect(err).NotTo(HaveOccurred())
			} else {
				NewWithT(t).Expect(err).To(MatchError(ContainSubstring(test.problem)))
			}
		})
	}
}
