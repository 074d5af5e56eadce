package render

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Inherited is a DaemonSet or Deployment that another operator has left. While its release and
// configuration stay the same, netop.Render marks it to keep its pod template. Components need not look at it.
type Inherited struct {
	// Cluster is empty, or "management".
	Cluster, Kind, Namespace, Name string
	// Version is its release. It is empty if the workload has lost its annotations.
	Version  string
	Template corev1.PodTemplateSpec
	// OldPods is set while pods of an earlier template may run.
	OldPods bool
	// Scripts are the files named *.sh that the other operator's pods mount, by ConfigMap and key.
	Scripts map[string]map[string]string
	// Note is nil when the workload is first seen.
	Note *InheritedNote
}

// Key is cluster/kind/namespace/name.
func (i *Inherited) Key() string {
	return strings.Join([]string{i.Cluster, i.Kind, i.Namespace, i.Name}, "/")
}

// InheritedNote is what an operator stores of an [Inherited] workload when it first sees it.
type InheritedNote struct {
	// Theirs is a sum of the other operator's pod template.
	Theirs string `json:"theirs"`
	// Ours is a sum of the rendered template that it stands for, and of the scripts that it needs. Empty: it stands for none.
	Ours string `json:"ours,omitempty"`
	// Scripts names the ConfigMaps with scripts that only its pods use.
	Scripts []string `json:"scripts,omitempty"`
}
