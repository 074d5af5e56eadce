// Package golden_test holds every variant's render to the files in testdata.
package golden_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
)

var update = flag.Bool("update", false, "rewrite testdata from what is rendered now")

func TestMain(m *testing.M) { suite.Main(m) }

func TestRendersAreAsRecorded(t *testing.T) {
	g := NewWithT(t)
	renders, files := map[string]document{}, map[string]string{}
	for _, v := range variants(t) {
		out, err := netop.RenderWith(v.Input, v.options)
		g.Expect(err).NotTo(HaveOccurred(), v.Name)
		g.Expect(renders).NotTo(HaveKey(v.Name))
		renders[v.Name] = documentOf(t, out)
	}
	for name, rendered := range renders {
		if base := baseOf(name); base == name {
			files[filepath.Join("testdata", name+".yaml")] = rendered.String()
		} else {
			g.Expect(renders).To(HaveKey(base))
			files[filepath.Join("testdata", name+".diff")] = "# " + name + ", as it differs from " + base + "\n" + rendered.changesFrom(t, renders[base])
		}
	}

	maps.Copy(files, releaseFiles(t))

	if *update {
		g.Expect(os.RemoveAll("testdata")).To(Succeed())
		g.Expect(os.Mkdir("testdata", 0o755)).To(Succeed())
		for file, content := range files {
			g.Expect(os.WriteFile(file, []byte(content), 0o644)).To(Succeed())
		}
	}
	recorded, err := filepath.Glob("testdata/*")
	g.Expect(err).NotTo(HaveOccurred())
	const advice = "If that is meant, run this test with -update."
	for _, file := range recorded {
		content, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		if now, ok := files[file]; !ok {
			t.Errorf("%s is of no variant. %s", file, advice)
		} else if now != string(content) {
			t.Errorf("%s is no longer what is rendered. %s\n%s", file, advice, diff(t, string(content), now))
		}
		delete(files, file)
	}
	for file := range files {
		t.Errorf("%s is missing. %s", file, advice)
	}
}

func check(t rendertest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
