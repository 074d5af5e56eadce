package deliver

import (
	"cmp"
	"crypto/tls"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"go.yaml.in/yaml/v3"

	"example.com/netop/release/internal/payload"
)

const injectTLSAnnotation = "config.openshift.io/inject-tls"

// injectTLS sets the profile in each of a ConfigMap's entries that is an operator's configuration.
// The rest of the text stays, since an operator restarts when it changes.
func injectTLS(m payload.Manifest, object map[string]any, profile *configv1.TLSSecurityProfile) error {
	data, _ := object["data"].(map[string]any)
	spec := specOf(profile)
	for key, value := range data {
		var document yaml.Node
		var head struct {
			APIVersion string `yaml:"apiVersion"`
			Kind       string
		}
		if text, _ := value.(string); yaml.Unmarshal([]byte(text), &document) != nil || document.Decode(&head) != nil ||
			!slices.Contains([]string{"operator.openshift.io/v1alpha1 GenericOperatorConfig", "config.openshift.io/v1 GenericControllerConfig"}, head.APIVersion+" "+head.Kind) {
			continue
		}
		serving := fieldOf(document.Content[0], "servingInfo")
		if serving.Kind == 0 || serving.Tag == "!!null" {
			*serving = yaml.Node{Kind: yaml.MappingNode}
		} else if serving.Kind != yaml.MappingNode {
			return faulty(m, "servingInfo in %s is not an object", key)
		}
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		encoder.CompactSeqIndent()
		if err := cmp.Or(
			fieldOf(serving, "cipherSuites").Encode(cipherSuites(spec.Ciphers)),
			fieldOf(serving, "minTLSVersion").Encode(spec.MinTLSVersion),
			encoder.Encode(&document), encoder.Close(),
		); err != nil {
			return faulty(m, "%s: %v", key, err)
		}
		data[key] = text.String()
	}
	return nil
}

// fieldOf adds the field if need be.
func fieldOf(mapping *yaml.Node, name string) *yaml.Node {
	for n := 0; n < len(mapping.Content); n += 2 {
		if mapping.Content[n].Value == name {
			return mapping.Content[n+1]
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{})
	return mapping.Content[len(mapping.Content)-1]
}

func specOf(profile *configv1.TLSSecurityProfile) *configv1.TLSProfileSpec {
	profile = cmp.Or(profile, &configv1.TLSSecurityProfile{})
	if profile.Type == configv1.TLSProfileCustomType && profile.Custom != nil {
		return &profile.Custom.TLSProfileSpec
	}
	return cmp.Or(configv1.TLSProfiles[profile.Type], configv1.TLSProfiles[configv1.TLSProfileIntermediateType])
}

// cipherSuites turns OpenSSL's names into IANA's, and leaves out those that Go lacks, on which an operator would exit.
func cipherSuites(openSSL []string) []string {
	toOpenSSL := strings.NewReplacer(
		"TLS_RSA_WITH_", "", "TLS_", "", "WITH_", "", "AES_", "AES", "3DES_EDE_CBC", "DES-CBC3", "CBC_", "", "POLY1305_SHA256", "POLY1305", "_", "-")
	names := []string{}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		name := suite.Name // TLS 1.3 has no others
		if strings.Contains(name, "_WITH_") {
			name = toOpenSSL.Replace(name)
		}
		if slices.Contains(openSSL, name) && !strings.Contains(name, "RC4") {
			names = append(names, suite.Name)
		}
	}
	slices.Sort(names)
	return names
}
