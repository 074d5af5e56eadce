// These tests keep the manual true: its links resolve, its Go compiles and its commands run.
// CONTRIBUTING.md says how to write a sample. One page is checked by such as
//
//	go test ./docs -run '/network.md'
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
)

const (
	maxPages = 14
	maxWords = 18000
)

var checkout = os.DirFS("..")

func TestMain(m *testing.M) { suite.Main(m) }

// eachPage runs a subtest for each page in which find finds something, and fails if there is none.
func eachPage[T any](t *testing.T, find func(page) []T, check func(*testing.T, page, []T)) {
	names, err := fs.Glob(checkout, "docs/*.md")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	total := 0
	for _, name := range append(names, "README.md", "CONTRIBUTING.md", "SECURITY.md", "CHANGELOG.md") {
		p, err := readPage(checkout, name)
		if err != nil {
			t.Run(path.Base(name), func(t *testing.T) { t.Error(err) })
		} else if found := find(p); len(found) > 0 {
			total += len(found)
			t.Run(path.Base(name), func(t *testing.T) { check(t, p, found) })
		}
	}
	if total == 0 {
		t.Error("no page has anything to check")
	}
}

func TestSize(t *testing.T) {
	g := NewWithT(t)
	names, err := fs.Glob(checkout, "docs/*.md")
	g.Expect(err).NotTo(HaveOccurred())
	words := 0
	for _, name := range names {
		text, err := fs.ReadFile(checkout, name)
		g.Expect(err).NotTo(HaveOccurred())
		words += len(strings.Fields(string(text)))
	}
	g.Expect(len(names)).To(BeNumerically("<=", maxPages), "pages")
	g.Expect(words).To(And(BeNumerically(">", 0), BeNumerically("<=", maxWords)), "words")
}

func TestLinks(t *testing.T) {
	eachPage(t, func(p page) []link { return p.links }, func(t *testing.T, p page, links []link) {
		for _, l := range links {
			if err := l.check(checkout, p.name); err != nil {
				t.Errorf("%s:%d: %v", p.name, l.line, err)
			}
		}
	})
}

func TestBlocks(t *testing.T) {
	eachPage(t, func(p page) []block { return p.blocks }, func(t *testing.T, p page, blocks []block) {
		for _, b := range blocks {
			if err := b.check(checkout); err != nil {
				t.Errorf("%s:%d: %v", p.name, b.line, err)
			}
		}
	})
}

func TestPagesNamedInCode(t *testing.T) {
	mention := regexp.MustCompile(`(?:^|[^\w/]|\./)(docs/[a-z-]+\.md)`)
	mentions := 0
	for _, name := range sources(t) {
		if path.Dir(name) == "docs" || path.Ext(name) != ".go" {
			continue
		}
		text, err := fs.ReadFile(checkout, name)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		if !strings.Contains(string(text), "docs/") {
			continue
		}
		for _, found := range mention.FindAllStringSubmatch(string(text), -1) {
			mentions++
			if _, err := fs.Stat(checkout, found[1]); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	NewWithT(t).Expect(mentions).NotTo(BeZero())
}

// sources lists the checkout's files. A test that calls it runs again when one changes:
// go test's cache does not see what a child process reads.
func sources(t *testing.T) (names []string) {
	NewWithT(t).Expect(fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case name == ".git" || name == "vendor":
			return filepath.SkipDir
		}
		return nil
	})).To(Succeed())
	return names
}
