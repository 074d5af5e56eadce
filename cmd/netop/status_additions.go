package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

const (
	// operandManager applies the operands, in netop as in upstream's operator.
	operandManager = "cluster-network-operator/operconfig"
	trackedLabel   = "networkoperator.openshift.io/generates-operator-status"
)

// findAdditions fills in what others have put in the pod templates, with one list for each kind and cluster.
func (c *liveCluster) findAdditions(ctx context.Context, workloads []workloadStatus) error {
	type group struct{ cluster, kind string }
	lists := map[group]*metav1.PartialObjectMetadataList{}
	for n, w := range workloads {
		list := lists[group{w.Cluster, w.Kind}]
		if list == nil {
			home, namespace := c.guest, ""
			if w.Cluster != "" {
				home, namespace = c.management, c.hostedNamespace
			}
			list = &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(w.Kind + "List"))
			if err := home.List(ctx, list, client.InNamespace(namespace), client.HasLabels{trackedLabel}); err != nil {
				return fmt.Errorf("listing the field managers of %ss: %w", w.Kind, err)
			}
			lists[group{w.Cluster, w.Kind}] = list
		}
		for _, live := range list.Items {
			if live.Namespace == w.Namespace && live.Name == w.Name {
				workloads[n].Additions = apply.Additions(&live, operandManager)
				workloads[n].Inherited = isInherited(&live)
			}
		}
	}
	return nil
}
