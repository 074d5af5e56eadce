package deliver

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/taskgraph"
)

const deleteAnnotation = "release.openshift.io/delete"

// Deleting names the objects whose deletion was unfinished after the last pass. It is nil until one has ended.
func (d *Deliverer) Deleting() *[]string { return d.deleting.Load() }

// remove deletes only in an update, and does not wait.
func (p *pass) remove(ctx context.Context, m payload.Manifest) error {
	if p.mode != taskgraph.Updating {
		return nil
	}
	live, err := p.metadata(ctx, m)
	if err != nil || live.DeletionTimestamp != nil {
		return err
	}
	return p.client.Delete(ctx, live, client.Preconditions{UID: &live.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
}

// surveyDeletions is apart from the tasks, which a failed one may have kept from running.
func (p *pass) surveyDeletions(ctx context.Context) {
	var names []string
	for _, m := range p.Manifests {
		if m.Annotations[deleteAnnotation] != "true" || !p.manages(m) {
			continue
		}
		switch live, err := p.metadata(ctx, m); {
		case kube.IsMissing(err):
		case err != nil:
			return // what was known stands
		case live.DeletionTimestamp != nil:
			names = append(names, m.String())
		}
	}
	slices.Sort(names)
	p.deleting.Store(&names)
}

func (p *pass) metadata(ctx context.Context, m payload.Manifest) (*metav1.PartialObjectMetadata, error) {
	live := kube.Metadata(m.Object.GroupVersionKind(), m.Namespace, m.Name)
	return live, p.client.Get(ctx, client.ObjectKeyFromObject(live), live)
}
