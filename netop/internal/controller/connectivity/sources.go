package connectivity

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/watchcache"
	"example.com/netop/internal/names"
)

const sourceApp = "network-check-source"

// source is a pod that dials.
type source struct {
	pod  string
	node metav1.OwnerReference
}

// findSources returns one pod for each node, since checks are named by node.
func findSources(ctx context.Context, reader client.Reader) (sources []source, err error) {
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(names.DiagnosticsNamespace), client.MatchingLabels{"app": sourceApp}, placement()); err != nil {
		return nil, err
	}
	slices.SortStableFunc(pods.Items, likeliestToStay)
	for _, pod := range pods.Items {
		if pod.Spec.NodeName == "" || slices.ContainsFunc(sources, func(s source) bool { return s.node.Name == pod.Spec.NodeName }) {
			continue
		}
		node := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Node"), "", pod.Spec.NodeName)
		err := reader.Get(ctx, client.ObjectKeyFromObject(node), node, watchcache.LabelsOnly(), watchcache.Existence())
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil {
			sources = append(sources, source{pod: pod.Name, node: metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}})
		}
	}
	return sources, nil
}

func likeliestToStay(a, b corev1.Pod) int {
	switch aLeaves, bLeaves := a.DeletionTimestamp != nil, b.DeletionTimestamp != nil; {
	case aLeaves == bLeaves:
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	case aLeaves:
		return 1
	default:
		return -1
	}
}

func placement() watchcache.View {
	return watchcache.View{Name: "placement", Trim: func(object client.Object) {
		if pod, ok := object.(*corev1.Pod); ok {
			pod.Annotations, pod.Spec, pod.Status = nil, corev1.PodSpec{NodeName: pod.Spec.NodeName}, corev1.PodStatus{}
		}
	}}
}
