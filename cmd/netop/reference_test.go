package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/cmd/internal/environ"
	"example.com/internal/limit"
	manifests "example.com/internal/manifest"
	"example.com/internal/testing/suite"
	"example.com/netop/render"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

// The template has the explanations. It must name each reason, variable and limit of the code, and no other.
func TestReferenceIsCurrent(t *testing.T) {
	suite.SkipIfShort(t)
	const page, explanations = "../../docs/reference.md", "testdata/reference.md.tmpl"
	g := NewWithT(t)
	code := readSource(g)
	limits := limitsOf(code.limits)
	named := map[string]sets.Set[string]{"reason": {}, "variable": {}, "limit": {}}
	mention := func(kind string) func(...string) string {
		return func(names ...string) string {
			named[kind].Insert(names...)
			return listed(names)
		}
	}
	parsed, err := template.New("reference.md.tmpl").Funcs(template.FuncMap{
		"commands": describeCommands, "roles": describeRoles, "metrics": func() string { return describeMetrics(code.metrics) },
		"reason": mention("reason"), "variable": mention("variable"),
		"images": func() string {
			return mention("variable")(slices.Sorted(maps.Keys(environ.ImageVariables(&render.Images{})))...)
		},
		"limit": func(name string) string {
			named["limit"].Insert(name)
			return limits[name]
		},
	}).ParseFiles(explanations)
	g.Expect(err).NotTo(HaveOccurred())
	var text strings.Builder
	g.Expect(parsed.Execute(&text, nil)).To(Succeed())

	for kind, inCode := range map[string]sets.Set[string]{
		"reason": sets.New(code.reasons...), "variable": sets.New(code.variables...).Insert(variableNames()...), "limit": sets.KeySet(limits),
	} {
		g.Expect(sets.List(inCode.Difference(named[kind]))).To(BeEmpty(), "explain each with {{%s}} in %s", kind, explanations)
		g.Expect(sets.List(named[kind].Difference(inCode))).To(BeEmpty(), "the code has no such %s: remove it from %s", kind, explanations)
	}
	if *update {
		g.Expect(os.WriteFile(page, []byte(text.String()), 0o600)).To(Succeed())
	}
	stored, err := os.ReadFile(page)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Split(string(stored), "\n")).To(BeComparableTo(strings.Split(text.String(), "\n")), "docs/reference.md is stale: run this test with -update")
}

func listed(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

// describeCommands leaves out the flags that kubectl has too.
func describeCommands() string {
	var kubectl pflag.FlagSet
	clientcmd.BindOverrideFlags(&clientcmd.ConfigOverrides{}, &kubectl, clientcmd.RecommendedConfigOverrideFlags(""))
	var lines []string
	for _, command := range newRootCommand().Commands() {
		var flags []string
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if theirs := kubectl.Lookup(f.Name); theirs == nil || theirs.Usage != f.Usage {
				flags = append(flags, strings.TrimPrefix("-"+f.Shorthand+"/--"+f.Name, "-/"))
			}
		})
		if command.Runnable() {
			lines = append(lines, fmt.Sprintf("- **`%s`**: %s.  \n  %s", command.Name(), command.Short, listed(flags)))
		}
	}
	return strings.Join(lines, "\n")
}

func describeMetrics(metrics []metric) string {
	var lines []string
	for _, m := range metrics {
		if len(m.labels) > 0 {
			m.name += "{" + strings.Join(m.labels, ",") + "}"
		}
		lines = append(lines, fmt.Sprintf("- `%s`: %s", m.name, m.help))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// describeRoles takes a file that tests run under.
func describeRoles(path string) (string, error) {
	objects, err := manifests.Reader{}.Read(path)
	var lines []string
	for _, object := range objects {
		var role rbacv1.Role
		if err = cmp.Or(err, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role)); len(role.Rules) > 0 {
			lines = append(lines, fmt.Sprintf("- %s `%s`", role.Kind, role.Name))
		}
		for _, rule := range role.Rules {
			what := listed(rule.Resources)
			if len(rule.ResourceNames) > 0 {
				what += " named " + listed(rule.ResourceNames)
			}
			if !slices.Equal(rule.APIGroups, []string{""}) {
				what += " in " + listed(rule.APIGroups)
			}
			lines = append(lines, fmt.Sprintf("  - %s: %s", strings.Join(rule.Verbs, ", "), what))
		}
	}
	return strings.Join(lines, "\n"), err
}

// limitsOf has the package's figures by name: a hosted cluster's, and in brackets a standalone one's.
func limitsOf(scope *types.Scope) map[string]string {
	limits := map[string]string{}
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Exported() && c.Val().Kind() == constant.Int {
			value, _ := constant.Int64Val(c.Val())
			limits[name] = figure(name, float64(value))
		}
	}
	standalone := reflect.ValueOf(limit.For(false))
	for field, hosted := range reflect.ValueOf(limit.For(true)).Fields() {
		both := func(hosted, standalone float64) string {
			return fmt.Sprintf("%s (%s)", figure(field.Name, hosted), figure(field.Name, standalone))
		}
		if rate, isRate := hosted.Interface().(limit.Rate); isRate {
			other := standalone.FieldByIndex(field.Index).Interface().(limit.Rate)
			limits[field.Name] = both(float64(rate.Burst), float64(other.Burst)) + ", then " + both(rate.PerSecond, other.PerSecond) + " a second"
		} else {
			limits[field.Name] = both(float64(hosted.Int()), float64(standalone.FieldByIndex(field.Index).Int()))
		}
	}
	return limits
}

func figure(name string, value float64) string {
	switch {
	case !slices.Contains([]string{"Response", "Refusal", "KeyText", "CertificateText", "Selection", "Cache", "Traffic", "Unread"}, name):
		return fmt.Sprint(value)
	case value < 1<<20:
		return fmt.Sprint(value/(1<<10), " KiB")
	}
	return fmt.Sprint(value/(1<<20), " MiB")
}
