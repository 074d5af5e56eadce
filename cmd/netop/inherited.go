package main

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/apply"
)

// isInherited is true of a workload whose pod template netop has left in place, and of one that it has not applied at all.
func isInherited(workload metav1.Object) bool {
	return workload.GetAnnotations()[apply.InheritedAnnotation] != "" || workload.GetLabels()[apply.SetLabel] == ""
}

func (s networkStatus) inherited() (workloads []string) {
	for _, w := range s.Workloads {
		if w.Inherited {
			workloads = append(workloads, apply.Change{Kind: w.Kind, Ref: apply.Ref{Cluster: w.Cluster, Namespace: w.Namespace, Name: w.Name}}.Object())
		}
	}
	return workloads
}

func printInherited(text *strings.Builder, workloads []string) {
	if len(workloads) > 0 {
		text.WriteString("\nOn upstream's pod template:\n")
	}
	for _, workload := range workloads {
		printIndented(text, workload)
	}
}
