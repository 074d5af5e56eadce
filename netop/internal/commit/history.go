package commit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/owners"
	"example.com/netop/history"
	"example.com/netop/internal/decide"
	"example.com/netop/internal/names"
)

// specSum is of a spec that the history is known to end with. It spares a watch, and a read in each pass.
type specSum [sha256.Size]byte

// keepHistory adds the recorded spec to the history. That fails no pass: the network comes first.
func (c *Committer) keepHistory(ctx context.Context, s decide.Snapshot, d decide.Decision) {
	encoded, _ := json.Marshal(d.Verdict.Spec) // API types always marshal
	sum := specSum(sha256.Sum256(encoded))
	if sum == c.inHistory {
		return
	}
	if err := c.addRevision(ctx, s.Record.Spec, d.Verdict.Spec); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "could not add the spec to the history")
		if !apierrors.IsForbidden(err) {
			c.comeBackIn(ignoredRetry)
			return
		}
	}
	c.inHistory = sum
}

func (c *Committer) addRevision(ctx context.Context, recorded, spec *operv1.NetworkSpec) error {
	stored, err := kube.Find[corev1.ConfigMap](ctx, c.env.Guest.Live, history.Namespace, history.Name)
	if err != nil {
		return err
	}
	if stored == nil {
		stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: history.Namespace, Name: history.Name}}
	}
	log, err := history.Decode(stored.Data)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "starting the history anew")
	}
	// The record shows the changes that the log cannot: to what is masked, and to a spec that it had no room for.
	unseen := recorded != nil && len(history.Changes(recorded, spec)) > 0
	latest := log.Latest()
	changes := history.Changes(latest.Spec, history.Mask(spec))
	switch {
	case latest.Spec == nil && latest.Number > 0 && !unseen:
		return nil
	case len(changes) == 0:
		if !unseen {
			return nil
		}
		changes = slices.DeleteFunc(history.Changes(recorded, spec), func(change history.Change) bool { return change.Path[0] != "additionalNetworks" })
		if len(changes) == 0 { // the record has what only a render adds
			return nil
		}
	}
	author, err := c.authorOf(ctx, changes)
	if err != nil {
		return err
	}
	stored.Data = log.With(history.Revision{Time: metav1.NewTime(c.env.Clock.Now()), Manager: author, Spec: spec}).Encode()
	if stored.ResourceVersion == "" {
		return c.env.Guest.Create(ctx, stored, client.FieldOwner(manager))
	}
	return c.env.Guest.Update(ctx, stored, client.FieldOwner(manager))
}

// authorOf returns the field manager, other than the operator's, that last wrote one of the changed fields.
func (c *Committer) authorOf(ctx context.Context, changes []history.Change) (string, error) {
	operator := kube.Metadata(operv1.GroupVersion.WithKind("Network"), "", marks.Singleton)
	cluster := kube.Metadata(configv1.GroupVersion.WithKind("Network"), "", marks.Singleton)
	key := client.ObjectKey{Name: marks.Singleton}
	if err := errors.Join(c.env.Guest.Live.Get(ctx, key, operator), client.IgnoreNotFound(c.env.Guest.Live.Get(ctx, key, cluster))); err != nil {
		return "", err
	}
	var last metav1.ManagedFieldsEntry
	for _, owner := range slices.Concat(owners.Of(operator), owners.Of(cluster)) {
		wrote := slices.ContainsFunc(changes, func(change history.Change) bool { return owners.Touches(owner.Fields, pathOf(change)) })
		if wrote && !strings.HasPrefix(owner.Manager, names.Operator) && !owner.Time.Before(last.Time) {
			last = owner.ManagedFieldsEntry
		}
	}
	return last.Manager, nil
}

// pathOf is where an administrator makes the change, in either Network object.
func pathOf(change history.Change) fieldpath.Path {
	if slices.Equal(change.Path, []string{"defaultNetwork", "type"}) {
		change.Path = []string{"networkType"}
	}
	path := fieldpath.MakePathOrDie("spec")
	for _, name := range change.Path {
		path = append(path, fieldpath.PathElement{FieldName: &name})
	}
	return path
}
