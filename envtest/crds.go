package envtest

import (
	"context"
	"fmt"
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
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

type crd = apiextensionsv1.CustomResourceDefinition

func openShiftCRDs(ctx context.Context) ([]*crd, error) {
	output, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "github.com/openshift/api/config/v1/zz_generated.crd-manifests").Output()
	if err != nil {
		return nil, fmt.Errorf("locating github.com/openshift/api with go list: %w", err)
	}
	module := filepath.Join(strings.TrimSpace(string(output)), "..", "..", "..")
	crds := []*crd{
		schemaless("network.operator.openshift.io", "v1", "OperatorPKI"),
		schemaless("monitoring.coreos.com", "v1", "ServiceMonitor"),
		schemaless("monitoring.coreos.com", "v1", "PrometheusRule"),
	}
	for _, name := range []string{
		"config/clusteroperators", "config/clusterversions", "config/featuregates", "config/infrastructures",
		"config/networks", "config/proxies", "console/consoleplugins", "networkoperator/egressrouters",
		"operator/consoles", "operator/ingresscontrollers", "operator/networks",
		"machineconfiguration/machineconfigs", "machineconfiguration/machineconfigpools",
	} {
		definition, err := readCRD(module, name)
		if err != nil {
			return nil, err
		}
		crds = append(crds, definition)
	}
	return crds, nil
}

func readCRD(module, name string) (*crd, error) {
	group, plural, _ := strings.Cut(name, "/")
	for _, variant := range []string{"", "-Default", "-SelfManagedHA-Default", "-SelfManagedHA"} {
		files, _ := filepath.Glob(filepath.Join(module, group, "v1", "zz_generated.crd-manifests", "*_"+plural+variant+".crd.yaml"))
		if len(files) == 1 {
			content, err := os.ReadFile(files[0])
			if err != nil {
				return nil, err
			}
			definition := &crd{}
			return definition, yaml.Unmarshal(content, definition)
		}
	}
	return nil, fmt.Errorf("%s has no CRD for %s", module, name)
}

// schemaless defines a namespaced kind whose real CRD is not in openshift/api.
func schemaless(group, version, kind string) *crd {
	plural := strings.ToLower(kind) + "s"
	return &crd{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
