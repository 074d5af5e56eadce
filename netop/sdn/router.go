package sdn

import (
	"context"
	"fmt"

	networkv1 "github.com/openshift/api/network/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/plugin"
)

// routersToOVN finds the egress router pods. OVN-Kubernetes would start them without their second interface.
func routersToOVN(ctx context.Context, r *run) error {
	for next := ""; r.Uncached != nil; {
		pods := kube.MetadataList(coreKind("Pod"))
		if err := r.Uncached.List(ctx, pods, client.Limit(1000), client.Continue(next)); kube.IgnoreMissing(err) != nil {
			return fmt.Errorf("listing every Pod, to find the egress routers: %w", err)
		}
		for _, pod := range pods.Items {
			if asked, set := pod.Annotations[networkv1.AssignMacvlanAnnotation]; set && asked != "false" && pod.DeletionTimestamp == nil {
				r.note(newObject(coreKind("Pod"), pod.Namespace, pod.Name), plugin.Inconvertible, "is an egress router of OpenShiftSDN (%s), which OVNKubernetes cannot run. "+
					"Delete it and what creates it; afterwards an EgressRouter object or an EgressIP can take its place", networkv1.AssignMacvlanAnnotation)
			}
		}
		if next = pods.Continue; next == "" {
			break
		}
	}
	return nil
}
