// Package marks has the labels, annotations and names that any OpenShift operator's packages must agree on.
package marks

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// What every OpenShift cluster has.
const (
	// Singleton is the name of every cluster-wide configuration object.
	Singleton              = "cluster"
	ConfigNamespace        = "openshift-config"
	ManagedConfigNamespace = "openshift-config-managed"

	// ServiceCA and ServiceCAKey hold a hosted control plane's CA, unless its settings name another.
	ServiceCA    = "openshift-service-ca.crt"
	ServiceCAKey = "service-ca.crt"
)

// IsReserved is true of the namespaces that OpenShift lets no ordinary user request, and of the empty one of a cluster-wide object.
func IsReserved(namespace string) bool {
	return namespace == "" || strings.HasPrefix(namespace, "openshift-") || strings.HasPrefix(namespace, "kube-")
}

// IsWorkload tells whether a kind is one of those whose rollouts are tracked.
func IsWorkload(kind schema.GroupVersionKind) bool {
	return kind.Group == "apps" && (kind.Kind == "DaemonSet" || kind.Kind == "Deployment" || kind.Kind == "StatefulSet")
}

// Labels and annotations of workloads.
const (
	VersionAnnotation     = "release.openshift.io/version"
	NonCriticalAnnotation = "networkoperator.openshift.io/non-critical"
	RolloutHungAnnotation = "networkoperator.openshift.io/rollout-hung"
	StatusLabel           = "networkoperator.openshift.io/generates-operator-status"
	// Standalone is the value of StatusLabel in a cluster that is not hosted.
	Standalone = "stand-alone"

	MachineConfigRoleLabel = "machineconfiguration.openshift.io/role"
)

// IsHostedStatusValue tells whether a guest's infrastructure name can be the value of [StatusLabel].
// The empty value tracks nothing, and the management cluster's own operator claims [Standalone].
func IsHostedStatusValue(name string) bool {
	return name != "" && name != Standalone && len(validation.IsValidLabelValue(name)) == 0
}

// Annotations that tell the applier how to treat an object.
const (
	CreateOnlyAnnotation   = "networkoperator.openshift.io/create-only"
	CreateWaitAnnotation   = "networkoperator.openshift.io/create-wait"
	IgnoreErrorsAnnotation = "networkoperator.openshift.io/ignore-errors"
	ClusterNameAnnotation  = "network.operator.openshift.io/cluster-name"
	CopyFromAnnotation     = "network.operator.openshift.io/copy-from"
	// IfVersionAnnotation is the resourceVersion that an object was rendered
	// from. It is not sent, and the apply is a conflict if the object has changed since.
	IfVersionAnnotation = "networkoperator.openshift.io/if-resource-version"
)

// Cluster names, as annotations and the inventory spell them.
const (
	GuestCluster      = "default"
	ManagementCluster = "management"
)
