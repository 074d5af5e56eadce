package catalog

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/internal/invalid"
	"example.com/netop/catalog/v1alpha1"
)

// origin is where a source's catalog comes from.
type origin int

const (
	fromConfigMap origin = iota + 1
	fromImage
	fromAddress
)

// The schema of a quantity allows an exponent that is fractional, or so long that working it out would take hours.
const badExponent = `[eE][-+]?([0-9]{3}|[0-9]*\.)`

// decode returns the source even with an error, though then without its spec.
func decode(object *unstructured.Unstructured) (*v1alpha1.CatalogSource, error) {
	source := &v1alpha1.CatalogSource{}
	part := func(name string, into any) error {
		fields, _ := object.Object[name].(map[string]any)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into)
	}
	_ = part("status", &source.Status) // what cannot be read is written anew
	if err := part("metadata", &source.ObjectMeta); err != nil {
		return source, err
	}
	text, _, _ := unstructured.NestedString(object.Object, "spec", "grpcPodConfig", "memoryTarget")
	if text != "" && regexp.MustCompile(badExponent).MatchString(text) {
		return source, withReason(v1alpha1.SpecInvalidError, fmt.Errorf("spec.grpcPodConfig.memoryTarget: %.40q is not a usable quantity", text))
	}
	if err := part("spec", &source.Spec); err != nil {
		return source, withReason(v1alpha1.SpecInvalidError, fmt.Errorf("spec: %w", err))
	}
	return source, nil
}

// validate returns the source's origin, or all that is wrong with the fields that this origin uses.
func validate(source *v1alpha1.CatalogSource) (origin, error) {
	var found problems
	var from origin
	switch spec := source.Spec; {
	case spec.SourceType == v1alpha1.SourceTypeConfigMap || spec.SourceType == v1alpha1.SourceTypeInternal:
		from = fromConfigMap
		found.Require(isObjectName(spec.ConfigMap), "spec.configMap: sourceType %s needs the name of a ConfigMap, not %.100q", spec.SourceType, spec.ConfigMap)
		found.server(source)
	case spec.SourceType != v1alpha1.SourceTypeGRPC:
		found.Require(false, "spec.sourceType: %.100q is none of grpc, configmap and internal", spec.SourceType)
	case spec.Image != "":
		from = fromImage
		found.image(spec)
		found.server(source)
	case spec.Address != "":
		from = fromAddress
		found.Require(isHostPort(spec.Address), "spec.address: %.300q is not host:port", spec.Address)
	default:
		found.Require(false, "spec: sourceType grpc needs an image or an address")
	}
	return from, withReason(v1alpha1.SpecInvalidError, errors.Join(found.Problems...))
}

type problems struct{ invalid.Problems }

func (p *problems) image(spec v1alpha1.Spec) {
	p.Require(len(strings.Fields(spec.Image)) == 1 && spec.Image == strings.TrimSpace(spec.Image), "spec.image: %.300q has white space", spec.Image)
	for n, secret := range spec.Secrets {
		p.Require(secret == "" || isObjectName(secret), "spec.secrets[%d] is not the name of a Secret", n) // it may be the secret itself
	}
	if config := spec.GRPCPodConfig; config != nil && config.ExtractContent != nil {
		p.Require(config.ExtractContent.CatalogDir != "", "spec.grpcPodConfig.extractContent.catalogDir is required")
	}
}

func (p *problems) server(source *v1alpha1.CatalogSource) {
	p.Require(len(validation.IsDNS1035Label(serviceName(source))) == 0,
		"metadata.name: as it names a Service, it must begin with a letter and have at most 63 characters")
	config := source.Spec.GRPCPodConfig
	if config == nil {
		return
	}
	security := config.SecurityContextConfig
	p.Require(security == "" || security == v1alpha1.Restricted || security == v1alpha1.Legacy,
		"spec.grpcPodConfig.securityContextConfig: %.100q is neither restricted nor legacy", security)
	if config.MemoryTarget != nil {
		bytes := config.MemoryTarget.AsApproximateFloat64()
		p.Require(bytes >= 1 && bytes <= 1<<60, "spec.grpcPodConfig.memoryTarget: must be between one byte and 1Ei")
	}
}

func isObjectName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// isHostPort keeps out the other targets that gRPC knows, such as the controller's own Unix sockets.
func isHostPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	ip, ipErr := netip.ParseAddr(host)
	return err == nil && portErr == nil && number > 0 &&
		(ipErr == nil && ip.Zone() == "" || isObjectName(strings.ToLower(strings.TrimSuffix(host, "."))))
}

func serviceName(source *v1alpha1.CatalogSource) string {
	return strings.ReplaceAll(source.Name, ".", "-")
}

func accountName(source *v1alpha1.CatalogSource, from origin) string {
	if from == fromConfigMap {
		return source.Name + "-configmap-server"
	}
	return source.Name
}
