package main

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"golang.org/x/tools/go/packages"
)

// source is what the syntax trees say: most reasons are bare strings, and some metrics exist only in a running fleet.
type source struct {
	reasons, variables []string
	metrics            []metric
	limits             *types.Scope
}

type metric struct {
	name, help string
	labels     []string
}

var (
	reasonHolder = regexp.MustCompile(`(?i)^(reason|reached)$`)
	reasonText   = regexp.MustCompile(`^[A-Z]\w+$`)
)

// readSource reads this module's part of the command and of the library.
func readSource(g Gomega) (found source) {
	roots, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, ".", "example.com/netop/hypershift")
	g.Expect(err).NotTo(HaveOccurred())
	var own []string
	for pkg := range packages.Postorder(roots) {
		if strings.HasPrefix(pkg.PkgPath, "example.com/") {
			own = append(own, pkg.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, own...)
	g.Expect(err).NotTo(HaveOccurred())
	for _, pkg := range loaded {
		g.Expect(pkg.Errors).To(BeEmpty())
		if pkg.PkgPath == "example.com/internal/limit" {
			found.limits = pkg.Types.Scope()
		}
		for _, file := range pkg.Syntax {
			ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
				found.inspect(typed{pkg.TypesInfo}, node, stack)
				return true
			})
		}
	}
	return found
}

func (s *source) inspect(t typed, node ast.Node, stack []ast.Node) {
	if expression, ok := node.(ast.Expr); ok && t.text(expression) != "" && t.TypeOf(expression).String() == "example.com/netop/status.Reason" {
		s.reasons = append(s.reasons, t.text(expression))
	}
	given := t.given(node)
	for name, value := range given {
		if reasonHolder.MatchString(name) && reasonText.MatchString(t.text(value)) {
			s.reasons = append(s.reasons, t.text(value))
		}
	}
	call, isCall := node.(*ast.CallExpr)
	if isCall && slices.Contains([]string{"os.Getenv", "os.LookupEnv"}, types.ExprString(call.Fun)) && t.text(call.Args[0]) != "" {
		s.variables = append(s.variables, t.text(call.Args[0]))
	}
	if help := t.text(given["help"]); help != "" {
		if !isCall { // the options of a constructor, which takes the labels too
			node = stack[len(stack)-1]
		}
		s.metrics = append(s.metrics, t.metric(node, help))
	}
}

type typed struct{ *types.Info }

// text is empty for all but a constant string.
func (t typed) text(expression ast.Expr) string {
	if value := t.Types[expression].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

// given has the values that a node gives to parameters, fields and variables, by their names in lower case.
func (t typed) given(node ast.Node) map[string]ast.Expr {
	values := map[string]ast.Expr{}
	give := func(name string, value ast.Expr) {
		values[strings.ToLower(name[strings.LastIndex(name, ".")+1:])] = value
	}
	switch node := node.(type) {
	case *ast.CallExpr:
		if signature, ok := t.TypeOf(node.Fun).(*types.Signature); ok {
			for n := range min(len(node.Args), signature.Params().Len()) {
				give(signature.Params().At(n).Name(), node.Args[n])
			}
		}
	case *ast.CompositeLit:
		fields, isStruct := t.TypeOf(node).Underlying().(*types.Struct)
		for n, element := range node.Elts {
			if pair, keyed := element.(*ast.KeyValueExpr); keyed {
				give(types.ExprString(pair.Key), pair.Value)
			} else if isStruct {
				give(fields.Field(n).Name(), element)
			}
		}
	case *ast.AssignStmt:
		for n, value := range node.Rhs {
			give(types.ExprString(node.Lhs[n]), value)
		}
	}
	return values
}

// metric takes a constructor's first string for the name, and the others for labels. A helper adds its package's prefix.
func (t typed) metric(constructor ast.Node, help string) metric {
	var texts []string
	ast.Inspect(constructor, func(node ast.Node) bool {
		expression, _ := node.(ast.Expr)
		if text := t.text(expression); text != "" && text != help {
			texts = append(texts, text)
		}
		return t.text(expression) == ""
	})
	for _, object := range t.Defs {
		if prefix, ok := object.(*types.Const); ok && prefix.Name() == "prefix" {
			texts[0] = constant.StringVal(prefix.Val()) + strings.TrimPrefix(texts[0], constant.StringVal(prefix.Val()))
		}
	}
	return metric{texts[0], help, texts[1:]}
}
