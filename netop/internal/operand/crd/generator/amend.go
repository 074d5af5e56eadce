package main

import (
	"log"
	"math"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
)

// amend adds what OpenShift's definitions have and the Go types cannot say.
func amend(definitions map[string]*definition) {
	for _, plural := range []string{"egressfirewalls", "egressqoses"} {
		constrainName(definitions[plural], schema{Pattern: "^default$"})
	}

	// These two predate atomic selectors, and a change would move field ownership.
	for _, plural := range []string{"egressips", "multi-networkpolicies"} {
		walk(root(definitions[plural]), func(s *schema) { s.XMapType = nil })
	}

	// Printer columns alone make controller-gen write an empty block.
	for _, plural := range []string{"egressips", "clusternetworks", "hostsubnets", "netnamespaces"} {
		definitions[plural].Spec.Versions[0].Subresources = nil
	}

	// An administrator may create a HostSubnet and leave its subnet to the controller.
	root(definitions["hostsubnets"]).Required = []string{"host", "hostIP"}
	edit(root(definitions["egressnetworkpolicies"]), "spec", func(s *schema) {
		rules := s.Properties["egress"]
		rules.MaxItems = new(int64(1000))
		edit(&rules, "to", func(s *schema) { s.MinProperties, s.MaxProperties = new(int64(1)), new(int64(1)) })
		s.Properties["egress"] = rules
	})

	for _, plural := range []string{"adminnetworkpolicies", "baselineadminnetworkpolicies"} {
		amendAdminPolicy(definitions[plural])
	}

	// An AS number has 32 bits and no sign.
	edit(root(definitions["frrconfigurations"]), "spec.bgp.routers", func(routers *schema) {
		edit(routers, "asn", func(s *schema) { s.Format = "int64" })
		edit(routers, "neighbors.asn", func(s *schema) { s.Format = "int64" })
		edit(routers, "neighbors", func(s *schema) {
			s.Properties["localASN"] = schema{Type: "integer", Format: "int64", Minimum: new(1.0), Maximum: new(float64(math.MaxUint32))}
		})
	})

	// The preview selects networks by their labels alone, and requires no selector.
	preview := definitions["routeadvertisements"].DeepCopy()
	edit(root(preview), "spec", func(s *schema) {
		s.Properties["networkSelector"] = s.Properties["frrConfigurationSelector"]
		delete(s.Properties, "networkSelectors")
		edit(s, "networkSelector", func(s *schema) { s.Description = "Selects the networks whose routes are advertised." })
		s.Required = []string{"advertisements"}
		s.XValidations = apiextensionsv1.ValidationRules{{
			Rule: "!has(self.nodeSelector) || !('PodNetwork' in self.advertisements)", Message: "the pod network is advertised from every node, so leave out nodeSelector",
		}}
	})
	definitions["routeadvertisements-preview"] = preview

	// The name is an IPv4 address, or an IPv6 address in full with dots for colons.
	cloudIP := definitions["cloudprivateipconfigs"]
	constrainName(cloudIP, schema{AnyOf: []schema{{Format: "ipv4"}, {Pattern: `^[0-9a-f]{4}(\.[0-9a-f]{4}){7}$`}}})
	annotate(cloudIP, "api-approved.openshift.io", "https://github.com/openshift/api/pull/859")

	annotate(definitions["podnetworkconnectivitychecks"], "api-approved.openshift.io", "https://github.com/openshift/api/pull/639")
}

func amendAdminPolicy(d *definition) {
	annotate(d, "api-approved.kubernetes.io", "https://github.com/kubernetes-sigs/network-policy-api/pull/30")
	annotate(d, "policy.networking.k8s.io/bundle-version", "v0.1.5")
	annotate(d, "policy.networking.k8s.io/channel", "experimental")
	edit(root(d), "spec.egress.to.networks", func(s *schema) {
		s.XValidations = slices.Insert(s.XValidations, 0, apiextensionsv1.ValidationRule{Rule: "isCIDR(self)", Message: "must be a CIDR"})
	})
	for _, path := range []string{"ingress.ports.portNumber", "ingress.ports.portRange", "egress.ports.portNumber", "egress.ports.portRange"} {
		edit(root(d), "spec."+path+".protocol", func(s *schema) { s.Default = &apiextensionsv1.JSON{Raw: []byte(`"TCP"`)} })
	}
}

func annotate(d *definition, key, value string) {
	metav1.SetMetaDataAnnotation(&d.ObjectMeta, key, value)
}

func constrainName(d *definition, name schema) {
	name.Type = "string"
	edit(root(d), "metadata", func(s *schema) { s.Properties = map[string]schema{"name": name} })
}

// root is the schema of a definition's only version.
func root(d *definition) *schema { return d.Spec.Versions[0].Schema.OpenAPIV3Schema }

// edit changes the field at a dotted path, in which a list stands for its items.
func edit(s *schema, path string, change func(*schema)) {
	if s.Items != nil {
		s = s.Items.Schema
	}
	if path == "" {
		change(s)
		return
	}
	name, rest, _ := strings.Cut(path, ".")
	field, found := s.Properties[name]
	if !found {
		log.Fatalf("there is no field %s to amend", path)
	}
	edit(&field, rest, change)
	s.Properties[name] = field
}

// walk changes a schema and all those within it.
func walk(s *schema, change func(*schema)) { crd.EditSchema(s, visitor(change)) }

type visitor func(*schema)

func (v visitor) Visit(s *schema) crd.SchemaVisitor {
	if s != nil {
		v(s)
	}
	return v
}
