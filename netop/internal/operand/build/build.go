// Package build has the few shapes that every operand repeats. Each function
// returns an apply configuration, which the caller goes on to adjust.
package build

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	networkingv1 "k8s.io/api/networking/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"

	"example.com/internal/marks"
)

// Labels is a set of labels, annotations or ConfigMap data.
type Labels = map[string]string

// App is the label that selects most workloads' pods.
func App(name string) Labels { return Labels{"app": name} }

// Selector selects by labels.
func Selector(labels Labels) *meta.LabelSelectorApplyConfiguration {
	return meta.LabelSelector().WithMatchLabels(labels)
}

// Description is the annotation that tells an administrator what an object is for.
func Description(text string) Labels { return Labels{"kubernetes.io/description": text} }

// NonCritical marks a workload that holds back neither Available nor the version.
func NonCritical() Labels { return Labels{marks.NonCriticalAnnotation: ""} }

// IgnoreErrors marks an object whose API may be missing.
func IgnoreErrors() Labels { return Labels{marks.IgnoreErrorsAnnotation: ""} }

// ConfigHash is a pod template annotation that restarts the pods when one of
// the ConfigMaps changes. Pass exactly those that the pods read only at start.
func ConfigHash(configMaps ...*core.ConfigMapApplyConfiguration) Labels {
	hash := sha256.New()
	for _, configMap := range configMaps {
		_ = json.NewEncoder(hash).Encode(configMap.Data) // strings always encode, and keys are sorted
	}
	return Labels{"networkoperator.openshift.io/config-hash": hex.EncodeToString(hash.Sum(nil)[:16])}
}

// JSON is a configuration file. Give it only types that always encode: structs of strings, numbers and lists.
func JSON(config any) string {
	text, _ := json.MarshalIndent(config, "", "  ")
	return string(text) + "\n"
}

// Namespace is an operand's namespace: monitored, free of the cluster's default
// node selector, and allowed on the management cores.
func Namespace(name, description string) *core.NamespaceApplyConfiguration {
	return core.Namespace(name).
		WithLabels(Labels{"openshift.io/cluster-monitoring": "true"}).
		WithAnnotations(Labels{
			"openshift.io/description":      description,
			"openshift.io/node-selector":    "",
			"workload.openshift.io/allowed": "management",
		})
}

// PodSecurity labels a namespace with one Pod Security level for all three modes.
func PodSecurity(level string) Labels {
	return Labels{
		"pod-security.kubernetes.io/enforce": level,
		"pod-security.kubernetes.io/audit":   level,
		"pod-security.kubernetes.io/warn":    level,
	}
}

// RunLevelZero labels a namespace whose pods must start before OpenShift's own admission runs.
func RunLevelZero() Labels { return Labels{"openshift.io/run-level": "0"} }

// DefaultDeny isolates every pod of a namespace that is not on the host network.
func DefaultDeny(namespace string) *networking.NetworkPolicyApplyConfiguration {
	return networking.NetworkPolicy("default-deny", namespace).
		WithSpec(networking.NetworkPolicySpec().
			WithPodSelector(meta.LabelSelector()).
			WithPolicyTypes(networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress))
}
