package commit

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

const (
	applyFailed  = "ApplyOperatorConfig"
	ignoredRetry = 5 * time.Second
)

// ApplyOptions are those of a standalone cluster's main pass.
func ApplyOptions() apply.Options {
	return apply.Options{
		FieldManager: manager,
		Set:          marks.Standalone,
		Fingerprints: client.ObjectKey{Namespace: names.OperatorNamespace, Name: "applied-fingerprints"},
		Supersedes:   []string{names.Operator},
		Concurrency:  16,
	}
}

// Applier returns the applier of the operands.
func (c *Committer) Applier() (*apply.Applier, error) {
	options := ApplyOptions()
	options.Set = c.set()
	return c.applierOf(options)
}

func (c *Committer) set() string {
	if c.env.Hosted {
		return "hosted" // or the management cluster's own operator would cache every tenant's objects
	}
	return marks.Standalone
}

func (c *Committer) applierOf(options apply.Options) (_ *apply.Applier, err error) {
	if applier := c.appliers[options.Set]; applier != nil {
		return applier, nil
	}
	options.FieldManager, options.Live, options.Clock, options.BeforeRemoval = manager, c.env.Guest.Live, c.env.Clock, c.announceRemoval
	if hosted := c.Snapshot.ControlPlane; hosted != nil {
		options.Clusters = map[string]apply.Cluster{
			marks.ManagementCluster: {Client: c.env.Management.Client, Live: c.env.Management.Live, Namespace: hosted.Namespace},
		}
	}
	c.appliers[options.Set], err = apply.New(c.env.Guest.Client, options)
	return c.appliers[options.Set], err
}

// apply returns the fights apart from the failures. A fight over one object must not
// hold up pruning or the published status, so it is reported last.
func (c *Committer) apply(ctx context.Context, s decide.Snapshot, d decide.Decision) (fights, failures error) {
	applier, err := c.Applier()
	if err != nil {
		return nil, err
	}
	objects := guardRequests(certificatesFirst(d.Objects), s.Input.Live)
	changes, err := applier.Apply(ctx, objects)
	for _, change := range changes {
		if change.Retry > 0 {
			fights = errors.Join(fights, change.Err)
			c.comeBackIn(change.Retry)
		} else if change.Err != nil && errors.Is(err, change.Err) {
			failures = errors.Join(failures, change.Err)
		}
	}
	if failures != nil && s.Record.Absent && awaitsCertificates(objects, changes) {
		failures = nil
		c.comeBackIn(time.Second)
	}
	c.report(ctx, changes)
	c.Status.SetPass(d.Summary)
	c.announceAdditions(ctx, changes)
	return fights, control.Transient(applyFailed, errors.Join(failures, ctx.Err()))
}

// certificatesFirst has the keys made while the other objects are sent.
func certificatesFirst(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	var requests, others []*unstructured.Unstructured
	for _, object := range objects {
		if object.GetKind() == "OperatorPKI" {
			requests = append(requests, object)
		} else {
			others = append(others, object)
		}
	}
	return append(requests, others...)
}

// guardRequests keeps the apply from undoing resource requests that were tuned after the pass read them.
func guardRequests(objects []*unstructured.Unstructured, live render.Live) []*unstructured.Unstructured {
	objects = slices.Clone(objects)
	for n, object := range objects {
		read := live.Deployments[object.GetName()]
		if read != nil && read.Name != names.NodeIdentity && object.GetKind() == "Deployment" && decide.ClusterOf(object) == marks.ManagementCluster {
			objects[n] = object.DeepCopy()
			objects[n].SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{marks.IfVersionAnnotation: read.ResourceVersion}))
		}
	}
	return objects
}

// awaitsCertificates is true if all that failed were copies of certificates, which a cluster's first pass has only just asked for.
func awaitsCertificates(objects []*unstructured.Unstructured, changes []apply.Change) bool {
	for n, change := range changes {
		if change.Action == apply.Failed && !decide.Has(objects[n], apply.IgnoreErrorsAnnotation) &&
			(!decide.Has(objects[n], apply.CopyFromAnnotation) || !apierrors.IsNotFound(change.Err)) {
			return false
		}
	}
	return true
}

// report logs what changed, and has an ignored failure tried again.
func (c *Committer) report(ctx context.Context, changes []apply.Change) {
	c.Metrics.Changes(changes)
	log := logr.FromContextOrDiscard(ctx)
	for _, change := range changes {
		if change.Action != apply.Unchanged && change.Action != apply.Held {
			c.witness.stir() // discovery or the status may have had a say, which it does not see
		}
		switch change.Action {
		case apply.Unchanged, apply.Held, apply.Kept, apply.Contested:
		case apply.Failed:
			log.V(1).Info("failed", "error", change.Err.Error())
			if !kube.IsMissing(change.Err) && !apierrors.IsForbidden(change.Err) {
				c.comeBackIn(ignoredRetry)
			}
		default:
			log.Info(strings.TrimSuffix(string(change.Action)+": "+change.Reason, ": "), "object", change.Object())
		}
	}
}

func (c *Committer) cluster(name string) kube.Cluster {
	if name == marks.ManagementCluster {
		return c.env.Management
	}
	return c.env.Guest
}
