package crds

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type (
	schema     = apiextensionsv1.JSONSchemaProps
	properties = map[string]schema
)

// Schemaless stands in for a namespaced kind whose real CRD is not in openshift/api.
// It accepts any field. Its status conditions merge by type, as is usual.
func Schemaless(group, version, kind string) *CRD {
	open := func(known properties) schema {
		return schema{Type: "object", XPreserveUnknownFields: new(true), Properties: known}
	}
	condition := open(properties{"type": {Type: "string"}})
	condition.Required = []string{"type"}
	root := open(properties{"status": open(properties{"conditions": {
		Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &condition},
		XListType: new("map"), XListMapKeys: []string{"type"},
	}})})
	plural := strings.ToLower(kind) + "s"
	return &CRD{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
			}},
		},
	}
}
