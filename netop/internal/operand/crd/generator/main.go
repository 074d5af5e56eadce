// Command generator runs controller-gen's CRD generator over the operands' API
// types, and writes each definition as compact JSON into the folder given.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

type (
	definition = apiextensionsv1.CustomResourceDefinition
	schema     = apiextensionsv1.JSONSchemaProps
)

const ourTypes = "example.com/netop/internal/operand/crd/generator/api/"

var sources = []string{
	"./api/...",
	"github.com/k8snetworkplumbingwg/whereabouts/pkg/api/whereabouts.cni.cncf.io/v1alpha1",
	"github.com/metallb/frr-k8s/api/v1beta1",
	"github.com/openshift/api/cloudnetwork/v1",
	"github.com/openshift/api/network/v1",
	"github.com/openshift/api/operatorcontrolplane/v1alpha1",
	"sigs.k8s.io/network-policy-api/apis/v1alpha1",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generator FOLDER")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(folder string) error {
	definitions, err := generate()
	if err != nil {
		return err
	}
	amend(definitions)
	for name, d := range definitions {
		if err := write(filepath.Join(folder, "zz_generated."+name+".json"), d); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the definitions by their plural names.
func generate() (map[string]*definition, error) {
	roots, err := loader.LoadRoots(sources...)
	if err != nil {
		return nil, err
	}
	registry := &markers.Registry{}
	if err := (crd.Generator{}).RegisterMarkers(registry); err != nil {
		return nil, err
	}
	parser := &crd.Parser{
		Collector: &markers.Collector{Registry: registry},
		Checker:   &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
	}
	crd.AddKnownTypes(parser)
	for _, root := range roots {
		parser.NeedPackage(root)
	}
	kinds := crd.FindKubeKinds(parser, crd.FindMetav1(roots))
	for _, kind := range kinds {
		for pkg, version := range parser.GroupVersions {
			if id := (crd.TypeIdent{Package: pkg, Name: kind.Kind}); version.Group == kind.Group && parser.Types[id] != nil {
				parser.NeedSchemaFor(id)
			}
		}
	}
	dropOthersDescriptions(parser)
	definitions := map[string]*definition{}
	for _, kind := range kinds {
		parser.NeedCRDFor(kind, nil)
		d := parser.CustomResourceDefinitions[kind]
		crd.FixTopLevelMetadata(d)
		definitions[d.Spec.Names.Plural] = d.DeepCopy()
	}
	// Only what the schemas refer to is type-checked, so type errors are expected.
	if loader.PrintErrors(roots, packages.TypeError) {
		return nil, errors.New("the API types have errors")
	}
	return definitions, nil
}

// dropOthersDescriptions keeps the definitions small, since each render decodes them.
func dropOthersDescriptions(parser *crd.Parser) {
	for id, s := range parser.Schemata {
		if !strings.HasPrefix(id.Package.PkgPath, ourTypes) {
			walk(&s, func(s *schema) { s.Description = "" })
			parser.Schemata[id] = s
		}
	}
}

// write leaves the status out, which is the API server's.
func write(path string, d *definition) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta                            `json:"metadata"`
		Spec     apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}{d.TypeMeta, d.ObjectMeta, d.Spec})
	if err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}
