// Package crds reads and installs CustomResourceDefinitions.
package crds

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	// These keep the CRD files in a vendored tree.
	_ "github.com/openshift/api/config/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/console/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/machineconfiguration/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/networkoperator/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/operator/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/route/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/security/v1/zz_generated.crd-manifests"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

const manifests = "zz_generated.crd-manifests"

// Module is a copy of github.com/openshift/api, and the variant of its CRDs to use.
type Module struct {
	Folder string
	// Profile is SelfManagedHA or Hypershift; FeatureSet is such as Default.
	Profile, FeatureSet string
}

// Locate asks the go command for the module's folder, which may be a vendored one.
func Locate(ctx context.Context) (string, error) {
	list := exec.CommandContext(ctx, "go", "list", "-find", "-f", "{{.Dir}}", "github.com/openshift/api/config/v1/"+manifests)
	var complaint bytes.Buffer
	list.Stderr = &complaint
	output, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("locating github.com/openshift/api with go list: %w %s; set Options.OpenShiftAPI to a copy of that module",
			err, bytes.TrimSpace(complaint.Bytes()))
	}
	return filepath.Join(strings.TrimSpace(string(output)), "..", "..", ".."), nil
}

// Read returns the CRD of a name such as routes.route.openshift.io, without its descriptions.
func (m Module) Read(name string) (*CRD, error) {
	plural, _, _ := strings.Cut(name, ".")
	module := os.DirFS(m.Folder)
	// A group's folder is mostly, but not always, named after its first label.
	for _, folder := range []string{strings.Split(name+".", ".")[1], "*"} {
		for _, variant := range []string{"-" + m.Profile + "-" + m.FeatureSet, "-" + m.FeatureSet, "-" + m.Profile, ""} {
			files, _ := fs.Glob(module, folder+"/v*/"+manifests+"/*"+plural+variant+".crd.yaml") // a bad pattern matches nothing
			for _, file := range files {
				content, err := fs.ReadFile(module, file)
				if err != nil {
					return nil, err
				}
				definition := &CRD{}
				if err := yaml.Unmarshal(content, definition); err != nil {
					return nil, fmt.Errorf("%s: %w", filepath.Join(m.Folder, file), err)
				}
				if definition.Name == name {
					for _, version := range definition.Spec.Versions {
						dropDescriptions(version.Schema.OpenAPIV3Schema)
					}
					return definition, nil
				}
			}
		}
	}
	return nil, fmt.Errorf("no CRD %q for feature set %s in %s, which should be a copy of github.com/openshift/api", name, m.FeatureSet, m.Folder)
}

// dropDescriptions removes most of a schema's bytes, which the API server would copy again and again.
func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	if schema == nil {
		return
	}
	schema.Description = ""
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		dropDescriptions(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		dropDescriptions(schema.AdditionalProperties.Schema)
	}
}
