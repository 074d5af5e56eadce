package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"example.com/netop/internal/operand/build"
)

// apiDefinitions returns the CRDs of Network.operator, one for each feature set, and of EgressRouter, by
// file name. They are as github.com/openshift/api ships them, with their profiles and feature sets.
func apiDefinitions(ctx context.Context) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for group, resource := range map[string]string{"operator": "networks", "networkoperator": "egressrouters"} {
		list := exec.CommandContext(ctx, "go", "list", "-find", "-f", "{{.Dir}}", "github.com/openshift/api/"+group+"/v1/zz_generated.crd-manifests") //nolint:gosec // the groups are constants
		list.Stderr = os.Stderr
		output, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("locating github.com/openshift/api with go list: %w", err)
		}
		folder := strings.TrimSpace(string(output))
		paths, _ := filepath.Glob(filepath.Join(folder, "*_"+resource+"*.crd.yaml"))
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no CRD of %s", folder, resource)
		}
		for _, path := range paths {
			_, variant, _ := strings.Cut(filepath.Base(path), "_"+resource)
			if contents[prefix+"01_"+resource+variant], err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
	}
	return contents, nil
}

// pkiDefinition is that of the type in package pkiapi.
func pkiDefinition() any {
	type (
		schema     = apiextensionsv1.JSONSchemaProps
		properties = map[string]schema
	)
	requiring := func(description, name string, property schema) schema {
		return schema{Type: "object", Description: description, Required: []string{name}, Properties: properties{name: property}}
	}
	root := requiring("OperatorPKI is internal to the network operator. For one called NAME, that keeps a CA in the Secret and the ConfigMap NAME-ca, "+
		"and a certificate signed by it in the Secret NAME-cert.",
		"spec", requiring("spec is what to issue.",
			"targetCert", requiring("targetCert is a certificate for both ends of a TLS connection.",
				"commonName", schema{Type: "string", MinLength: new(int64(1)), Description: "commonName is also its only subject alternative name."})))
	for name, kind := range map[string]string{"apiVersion": "string", "kind": "string", "metadata": "object", "status": "object"} {
		root.Properties[name] = schema{Type: kind}
	}
	const group = "network.operator.openshift.io"
	return build.NewCustom(apiextensionsv1.SchemeGroupVersion.String(), "CustomResourceDefinition", "operatorpkis."+group, "", apiextensionsv1.CustomResourceDefinitionSpec{
		Group: group, Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "OperatorPKI", ListKind: "OperatorPKIList", Plural: "operatorpkis", Singular: "operatorpki"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
		}},
	})
}
