package build

import (
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
)

// Custom is an object of an API that has no apply configurations. Every
// optional field of Spec must be omitempty, so that only what is set is claimed.
type Custom[Spec any] struct {
	APIVersion string                             `json:"apiVersion"`
	Kind       string                             `json:"kind"`
	Metadata   *meta.ObjectMetaApplyConfiguration `json:"metadata"`
	Spec       Spec                               `json:"spec"`
}

// NewCustom is cluster-scoped if namespace is empty.
func NewCustom[Spec any](apiVersion, kind, name, namespace string, spec Spec) *Custom[Spec] {
	metadata := meta.ObjectMeta().WithName(name)
	if namespace != "" {
		metadata.WithNamespace(namespace)
	}
	return &Custom[Spec]{APIVersion: apiVersion, Kind: kind, Metadata: metadata, Spec: spec}
}

// WithLabels adds labels.
func (c *Custom[Spec]) WithLabels(labels Labels) *Custom[Spec] {
	c.Metadata.WithLabels(labels)
	return c
}

// WithAnnotations adds annotations.
func (c *Custom[Spec]) WithAnnotations(annotations Labels) *Custom[Spec] {
	c.Metadata.WithAnnotations(annotations)
	return c
}

// PKISpec is the spec of an OperatorPKI.
type PKISpec struct {
	TargetCert struct {
		CommonName string `json:"commonName"`
	} `json:"targetCert"`
}

// OperatorPKI asks for a CA, as NAME-ca, and a certificate that it signed, as NAME-cert.
func OperatorPKI(name, namespace, commonName string) *Custom[PKISpec] {
	var spec PKISpec
	spec.TargetCert.CommonName = commonName
	return NewCustom("network.operator.openshift.io/v1", "OperatorPKI", name, namespace, spec)
}

// AttachmentSpec is the spec of a NetworkAttachmentDefinition.
type AttachmentSpec struct {
	Config string `json:"config"`
}

// Attachment is a NetworkAttachmentDefinition with a CNI configuration in JSON.
func Attachment(name, namespace, config string) *Custom[AttachmentSpec] {
	return NewCustom("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", name, namespace, AttachmentSpec{Config: config})
}
