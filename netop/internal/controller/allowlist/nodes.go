package allowlist

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/watchcache"
)

// arrivals names the nodes that have joined or come back since a copier last set out, and returns all that are up.
func (c *controller) arrivals(ctx context.Context) (arrived []string, up sets.Set[types.UID], err error) {
	var nodes corev1.NodeList
	if err := c.env.Guest.List(ctx, &nodes, healthOnly()); err != nil {
		return nil, nil, fmt.Errorf("listing the nodes: %w", err)
	}
	up = sets.New[types.UID]()
	for _, node := range nodes.Items {
		if slices.ContainsFunc(node.Spec.Taints, meansDown) {
			c.visited.Delete(node.UID)
			continue
		}
		if up.Insert(node.UID); !c.visited.Has(node.UID) {
			arrived = append(arrived, node.Name)
		}
	}
	return arrived, up, nil
}

func meansDown(taint corev1.Taint) bool {
	return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
}

func healthOnly() watchcache.View {
	return watchcache.View{Name: "health", Trim: func(object client.Object) {
		if node, ok := object.(*corev1.Node); ok {
			node.Annotations, node.Status = nil, corev1.NodeStatus{}
			node.Spec = corev1.NodeSpec{Taints: slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return !meansDown(taint) })}
		}
	}}
}
