package status

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/internal/marks"
	"example.com/internal/uncached"
)

// WorkloadsOf picks the workloads out of the objects that a pass has applied. Each is
// critical unless it has the annotation networkoperator.openshift.io/non-critical.
func WorkloadsOf(objects []*unstructured.Unstructured) (workloads []Workload) {
	for _, object := range objects {
		if !marks.IsWorkload(object.GroupVersionKind()) {
			continue
		}
		annotations := object.GetAnnotations()
		_, nonCritical := annotations[marks.NonCriticalAnnotation]
		w := Workload{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Critical: !nonCritical}
		if cluster := annotations[marks.ClusterNameAnnotation]; cluster != marks.GuestCluster {
			w.Cluster = cluster
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// readBy returns the clients with which to read for an operator.
func (c Clusters) readBy(o Operator) Clusters {
	if !o.byName() {
		return c
	}
	if c.Guest = (uncached.Client{Client: c.Guest}); c.Management != nil {
		c.Management = uncached.Client{Client: c.Management}
	}
	return c
}

func (m *Manager) tracked(ctx context.Context, clusters Clusters, plan plan) (tracked []liveWorkload, _ error) {
	if !m.options.Operator.byName() {
		return listTracked(ctx, clusters, m.options, plan.Workloads)
	}
	for _, w := range plan.Workloads {
		live, err := findWorkload(ctx, clusters, w)
		if err != nil {
			return nil, err
		} else if live != nil {
			live.Critical, live.mayBeEmpty, live.version = w.Critical, true, cmp.Or(live.version, m.options.Version)
			tracked = append(tracked, *live)
		}
	}
	return tracked, nil
}
