package commit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/rollout"
	"example.com/netop/internal/snapshot"
	"example.com/netop/status"
)

// doubtRetry is when a workload whose dry run failed is tried again.
const doubtRetry = 10 * time.Second

// Gate holds back a change that would restart pods, and that the cluster did not ask for.
//
// A binary and its options are fixed, so only its first pass can meet such a change. Whatever
// renders differently after that does so because the cluster changed, and goes ahead.
type Gate struct {
	// Settings are stored for those who plan from outside the process.
	Settings string
	// Asked are the embedder's topics of [asked].
	Asked map[string]string

	// Open lets a held change go, and has its rollout followed.
	Open atomic.Bool
	// Last is the outcome of the last pass. It is nil if that came to no decision.
	Last atomic.Pointer[Restarts]
}

// Restarts is what a pass found at the gate.
type Restarts struct {
	Held      []string
	Change    string
	RolledOut bool
}

// gated is what a committer remembers of the gate.
type gated struct {
	// generation is that of Network.operator before this pass gave it defaults, which are no wish of the cluster's.
	generation      int64
	surveyed        bool
	settingsRefused bool
	hold            *hold
	outcome         *Restarts
}

// hold is the whole of a change, since old pods may not work with the new configuration, or without what is pruned.
type hold struct {
	Restarts

	objects map[objectKey]heldObject
	// stale are no longer rendered.
	stale []apply.Ref
}

type objectKey struct{ cluster, group, kind, namespace, name string }

func keyOf(object *unstructured.Unstructured) objectKey {
	kind := object.GroupVersionKind()
	return objectKey{decide.ClusterOf(object), kind.Group, kind.Kind, object.GetNamespace(), object.GetName()}
}

type heldObject struct {
	sum   [sha256.Size]byte
	isNew bool
}

// sumOf leaves out a workload's annotations, some of which follow its rollout.
func sumOf(object *unstructured.Unstructured) [sha256.Size]byte {
	var content any = object.Object
	if marks.IsWorkload(object.GroupVersionKind()) {
		content = []any{object.Object["spec"], object.GetAnnotations()[marks.VersionAnnotation]}
	}
	encoded, _ := json.Marshal(content) //nolint:errchkjson // the apply reports a malformed object
	return sha256.Sum256(encoded)
}

// spared are kept in the inventory, and so from being pruned.
func (g *gated) spared(rendered []apply.Ref) []apply.Ref {
	if g.hold == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.hold.stale), func(ref apply.Ref) bool { return slices.Contains(rendered, ref) })
}

func (c *Committer) reportRestarts() {
	if c.Gate != nil {
		c.Gate.Last.Store(c.gated.outcome)
		c.gated.outcome = nil
	}
}

// throughGate carries a decision out, less what the gate holds.
func (c *Committer) throughGate(ctx context.Context, s decide.Snapshot, d decide.Decision, open bool) error {
	if err := c.stopIfPaused(ctx); err != nil {
		return err
	}
	if c.Gate == nil {
		return c.carryOut(ctx, s, d)
	}
	g := &c.gated
	stored, err := c.readSettings(ctx)
	if err != nil {
		return err
	}
	switch {
	case open || !g.surveyed && (s.Record.Spec == nil || c.Gate.askedBy(&s.Input, g.generation).differs(stored)):
		g.hold, g.surveyed = nil, true
	case !g.surveyed:
		if err := c.findHold(ctx, d); err != nil {
			return err
		}
	}
	if err := c.writeSettings(ctx, stored, c.Gate.askedBy(&s.Input, s.Operator.Generation)); err != nil {
		return err
	}
	if g.hold != nil && g.hold.isAskedFor(d) {
		g.hold = nil
	}
	if g.outcome = (&Restarts{}); g.hold != nil {
		g.outcome = &g.hold.Restarts
		return c.carryOut(ctx, s, g.hold.keepBack(d))
	}
	if err = c.carryOut(ctx, s, d); err == nil && open && len(d.Summary.Steps) == 0 {
		g.outcome.RolledOut, err = c.hasRolledOut(ctx, d.Summary.Workloads)
	}
	return err
}

// stopIfPaused is for a pass that began before the operator knew, as one does while the management cluster is out of reach.
func (c *Committer) stopIfPaused(ctx context.Context) error {
	hosted := c.Snapshot.ControlPlane
	if hosted == nil || hosted.ControlPlane != nil {
		return nil
	}
	pause, err := snapshot.ReadPause(ctx, c.env.Management, client.ObjectKey{Namespace: hosted.Namespace, Name: hosted.Name})
	if paused, _ := pause.At(c.env.Clock.Now()); paused {
		return errUnmanaged
	}
	return err
}

// findHold sends dry runs for the objects whose fingerprints do not match, which are none unless something changed.
func (c *Committer) findHold(ctx context.Context, d decide.Decision) error {
	c.gated.hold = nil
	l, err := c.list(ctx, d)
	if err != nil {
		return err
	}
	changes, _ := l.applier.Diff(ctx, d.Objects) // each has its own error
	if ctx.Err() != nil {
		return ctx.Err()
	}
	h, touched, doubt := &hold{objects: map[objectKey]heldObject{}}, sha256.New(), false
	for n, change := range changes {
		object := d.Objects[n]
		isNew := change.Action == apply.Created && !slices.Contains(l.stored, change.Ref)
		// The dry run failed, or could not tell what would change.
		opaque := len(change.Fields) == 0 && !slices.Contains([]apply.Action{apply.Unchanged, apply.Held, apply.Created}, change.Action)
		if (isNew || opaque || len(change.Fields) > 0) && !decide.Has(object, apply.CopyFromAnnotation) { // certificates must stay current
			h.objects[keyOf(object)] = heldObject{sum: sumOf(object), isNew: isNew}
		}
		if !marks.IsWorkload(object.GroupVersionKind()) || !opaque && !changesField(change, "spec.template") {
			continue
		}
		if upgrades(change) {
			c.gated.surveyed = true
			return nil
		}
		h.Held, doubt = append(h.Held, change.Object()), doubt || change.Action == apply.Failed
		fmt.Fprintln(touched, change.Name)
		for _, field := range change.Fields {
			fmt.Fprintln(touched, field.Path)
		}
	}
	if c.gated.surveyed = !doubt; doubt {
		c.comeBackIn(doubtRetry)
	}
	if len(h.Held) > 0 {
		h.Change = fmt.Sprintf("%.8x", touched.Sum(nil))
		seen := sets.New(l.wanted...)
		for _, ref := range l.stored {
			if !seen.Has(ref) {
				h.stale = append(h.stale, ref)
				seen.Insert(ref)
			}
		}
		c.gated.hold = h
		logr.FromContextOrDiscard(ctx).Info("holding back restarts that the cluster did not ask for", "workloads", h.Held)
	}
	return nil
}

// upgrades is for a cluster whose last operator stored no settings.
func upgrades(change apply.Change) bool {
	return changesField(change, "metadata.annotations["+strconv.Quote(marks.VersionAnnotation)+"]")
}

// isAskedFor is true once the cluster wants a held workload changed: its pods then restart anyway.
func (h *hold) isAskedFor(d decide.Decision) bool {
	remaining := 0
	for _, object := range d.Objects {
		if held, found := h.objects[keyOf(object)]; found && marks.IsWorkload(object.GroupVersionKind()) {
			if remaining++; held.sum != sumOf(object) {
				return true
			}
		}
	}
	return remaining == 0
}

// keepBack leaves out what is new, and has the rest created only if it is lost.
func (h *hold) keepBack(d decide.Decision) decide.Decision {
	objects := make([]*unstructured.Unstructured, 0, len(d.Objects))
	for _, object := range d.Objects {
		key := keyOf(object)
		switch held, found := h.objects[key]; {
		case !found || held.sum != sumOf(object):
			delete(h.objects, key)
		case held.isNew:
			d.Summary.Workloads = slices.DeleteFunc(d.Summary.Workloads, func(w status.Workload) bool {
				return key == objectKey{w.Cluster, appsv1.GroupName, w.Kind, w.Namespace, w.Name}
			})
			continue
		default:
			object = object.DeepCopy()
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{apply.CreateOnlyAnnotation: "true"}))
		}
		objects = append(objects, object)
	}
	d.Objects = objects
	return d
}

// hasRolledOut does not go by Progressing, which lags behind the pass, and never ends in a cluster without nodes.
func (c *Committer) hasRolledOut(ctx context.Context, workloads []status.Workload) (bool, error) {
	var rolling, unscheduled, hasNodes bool
	for _, w := range workloads {
		switch w.Kind {
		case "DaemonSet":
			set, err := kube.Find[appsv1.DaemonSet](ctx, c.cluster(w.Cluster), w.Namespace, w.Name)
			if set == nil {
				return false, err
			}
			rolling, hasNodes = rolling || rollout.DaemonSetRolling(set), hasNodes || set.Status.DesiredNumberScheduled > 0
		case "Deployment":
			deployment, err := kube.Find[appsv1.Deployment](ctx, c.cluster(w.Cluster), w.Namespace, w.Name)
			if err != nil {
				return false, err
			}
			if rollout.DeploymentRolling(deployment) {
				rolling, unscheduled = rolling || w.Cluster != "" || !c.env.Hosted, true
			}
		}
		if rolling {
			return false, nil
		}
	}
	return !unscheduled || !hasNodes, nil
}
