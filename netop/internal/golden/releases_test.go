package golden_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/internal/dialect"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
)

// releaseFiles record each release as it differs from its neighbour on the side of the one that default.yaml has.
func releaseFiles(t *testing.T) map[string]string {
	rows, files := dialect.All(), map[string]string{}
	usual := slices.IndexFunc(rows, func(d dialect.Dialect) bool { return d.Name == dialect.Usual })
	renders := make([][]document, len(rows))
	for i, row := range rows {
		for _, v := range rendertest.VariantsAt(row.Name) {
			out, err := netop.Render(v.Input)
			check(t, err)
			rendered := documentOf(t, out)
			for n := range rendered {
				rendered[n].text = strings.ReplaceAll(rendered[n].text, ": "+v.Input.Release.Version+"\n", ": VERSION\n")
			}
			renders[i] = append(renders[i], rendered)
		}
	}
	for i, row := range rows {
		neighbour := i + cmp.Compare(usual, i)
		if i == neighbour {
			continue
		}
		text := fmt.Sprintf("# %s, as it differs from %s. A change is shown in the first variant that has it.\n", row.Name, rows[neighbour].Name)
		shown := map[string]bool{}
		for n, v := range rendertest.VariantsAt(row.Name) {
			text += newChanges(v.Name, renders[i][n].changesFrom(t, renders[neighbour][n]), shown)
		}
		files[filepath.Join("testdata", "release-"+row.Name+".diff")] = text
	}
	return files
}

var hunkStart = regexp.MustCompile(`(?m)^@@ .* @@\n`)

// newChanges leaves out the hunks that have been shown for the same object.
func newChanges(variant, changes string, shown map[string]bool) (text string) {
	for _, object := range strings.Split(changes, "\n=== ")[1:] {
		hunks := hunkStart.Split(object, -1)
		title, fresh := hunks[0], ""
		for _, hunk := range hunks[1:] {
			if !shown[title+hunk] {
				shown[title+hunk], fresh = true, fresh+"@@\n"+hunk
			}
		}
		if fresh != "" {
			text += "\n=== " + variant + ": " + title + fresh
		}
	}
	return text
}
