package docs_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"

	"example.com/internal/testing/suite"
)

var packageClause = regexp.MustCompile(`(?m)^package \w+`)

// TestGo checks the types of each Go block. The compiler has seen to those that quote a file.
func TestGo(t *testing.T) {
	suite.SkipIfShort(t)
	sources(t)
	eachPage(t, func(p page) []block {
		return slices.DeleteFunc(p.blocks, func(b block) bool { return b.language != "go" || b.from != "" && b.fileName() == "" })
	}, func(t *testing.T, p page, blocks []block) {
		if err := compile(p.name, blocks); err != nil {
			t.Error(err)
		}
	})
}

// sample is one package.
type sample struct {
	files    []*ast.File
	fragment bool
}

func compile(page string, blocks []block) error {
	positions := token.NewFileSet()
	samples, err := parseSamples(positions, page, blocks)
	if err != nil {
		return err
	}
	imports, err := loadImports(positions, samples)
	if err != nil {
		return err
	}
	var problems []error
	for _, s := range samples {
		config := types.Config{Importer: imports, Error: func(problem error) {
			if !s.fragment || !strings.Contains(problem.Error(), "and not used") {
				problems = append(problems, problem)
			}
		}}
		_, _ = config.Check("sample", positions, s.files, nil) // Error has had them all
	}
	return errors.Join(problems...)
}

// parseSamples checks the named files of a folder together, in each state that the page leaves them in.
func parseSamples(positions *token.FileSet, page string, blocks []block) (samples []sample, _ error) {
	surroundings, err := os.ReadFile("testdata/context.txt")
	if err != nil {
		return nil, err
	}
	folders := map[string]map[string]*ast.File{}
	for _, b := range blocks {
		source := fmt.Sprintf("//line %s:%d\n%s", page, b.line, b.code)
		fragment := !packageClause.MatchString(b.code)
		switch {
		case fragment && strings.HasPrefix(b.code, "func "):
			source = fmt.Sprintf("%s\n%s", surroundings, source)
		case fragment:
			source = fmt.Sprintf("%s\nfunc _() error {\n%s\nreturn nil\n}\n", surroundings, source)
		}
		file, err := parser.ParseFile(positions, "context.txt", source, 0)
		if err != nil {
			return nil, err
		}
		name := b.fileName()
		if name == "" || fragment {
			samples = append(samples, sample{files: []*ast.File{file}, fragment: fragment})
			continue
		}
		key := path.Join(path.Dir(name), file.Name.Name)
		if folders[key] == nil {
			folders[key] = map[string]*ast.File{}
		} else if folders[key][name] != nil {
			samples = append(samples, sample{files: slices.Collect(maps.Values(folders[key]))})
		}
		folders[key][name] = file
	}
	for _, files := range folders {
		samples = append(samples, sample{files: slices.Collect(maps.Values(files))})
	}
	return samples, nil
}

type importer map[string]*packages.Package

func (i importer) Import(name string) (*types.Package, error) {
	switch found := i[name]; {
	case strings.Contains(name+"/", "/internal/"):
		return nil, errors.New("another module cannot import it")
	case found == nil:
		return nil, errors.New("no such package")
	case len(found.Errors) > 0:
		return nil, found.Errors[0]
	default:
		return found.Types, nil
	}
}

// loadImports reads the compiler's export data. With an overlay, every dependency would be checked from source.
func loadImports(positions *token.FileSet, samples []sample) (importer, error) {
	names := []string{"fmt"} // no pattern at all would mean this package
	for _, s := range samples {
		for _, file := range s.files {
			for _, spec := range file.Imports {
				names = append(names, strings.Trim(spec.Path.Value, `"`))
			}
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Fset: positions}, names...)
	imports := importer{}
	for _, p := range loaded {
		imports[p.PkgPath] = p
	}
	return imports, err
}

func TestCompileFindsMistakes(t *testing.T) {
	suite.SkipIfShort(t)
	g := NewWithT(t)
	check := func(codes ...string) error {
		var blocks []block
		for _, code := range codes {
			blocks = append(blocks, block{line: 7, language: "go", code: code})
		}
		return compile("page.md", blocks)
	}
	g.Expect(check("// a.go\npackage a\nvar A = B\n", "// b.go\npackage a\nvar B = 1\n", "unused := 1\n")).To(Succeed())
	g.Expect(check("netop.Gone()\n")).To(MatchError(ContainSubstring("page.md:7: undefined: netop.Gone")))
	g.Expect(check("package a\nimport \"fmt\"\n")).To(MatchError(ContainSubstring("not used")))
	g.Expect(check("package a\nimport _ \"example.com/internal/limit\"\n")).To(MatchError(ContainSubstring("another module")))
	g.Expect(check("// a.go\npackage a\nvar A = B\n", "// a.go\npackage a\n")).To(MatchError(ContainSubstring("undefined: B")))
}
