package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"

	"example.com/internal/testing/suite"
)

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")

// TestGoSnippetsCompile checks each Go block as the body of a function, after testdata/context.txt.
func TestGoSnippetsCompile(t *testing.T) {
	suite.SkipIfShort(t)
	g := NewWithT(t)
	file, err := filepath.Abs("testdata/snippets.go")
	g.Expect(err).NotTo(HaveOccurred())
	source, err := os.ReadFile("testdata/context.txt")
	g.Expect(err).NotTo(HaveOccurred())
	pages, err := filepath.Glob("*.md")
	g.Expect(err).NotTo(HaveOccurred())
	// These two quote helpers that only netop's own tests can reach.
	pages = slices.DeleteFunc(pages, func(page string) bool { return page == "faults.md" || page == "judges.md" })

	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		g.Expect(err).NotTo(HaveOccurred())
		for _, block := range goBlock.FindAllSubmatchIndex(text, -1) {
			code := string(text[block[2]:block[3]])
			placed := fmt.Sprintf("//line %s:%d\n%s", page, 1+strings.Count(string(text[:block[2]]), "\n"), code)
			switch {
			case strings.HasPrefix(code, "func "):
				source = fmt.Appendf(source, "\n%s", placed)
			case page == "release.md": // there, release is the package
				source = fmt.Appendf(source, "\nfunc _() error {\n%s\nreturn nil\n}\n", placed)
			default:
				source = fmt.Appendf(source, "\nfunc _(release render.Release) error {\n%s\nreturn nil\n}\n", placed)
			}
		}
	}
	g.Expect(string(source)).To(ContainSubstring("//line ../README.md:"))

	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Overlay: map[string][]byte{file: source}}, "./testdata")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded).To(HaveLen(1))
	g.Expect(loaded[0].Syntax).To(HaveLen(1))
	for _, problem := range loaded[0].Errors {
		// The go command's own report repeats the type errors, and a snippet need not use its results.
		if problem.Kind != packages.ListError && !strings.Contains(problem.Msg, "declared and not used") {
			t.Error(problem)
		}
	}
}
