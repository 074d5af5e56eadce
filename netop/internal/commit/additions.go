package commit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/apply"
	"example.com/netop/internal/names"
)

const (
	additionReason = "ForeignPodFields"
	additionAdvice = "the operator leaves that in place, also through upgrades"

	removalReason = "RestoredFieldsRemoved"
	removalCause  = "was restored from a copy that does not say which fields were the operator's, and so loses"
	// pathsPerEvent keeps a message near the kilobyte that an event should have.
	pathsPerEvent = 8
)

// announceAdditions records an event whenever a workload's additions change, and
// once after each start. One that cannot be recorded fails nothing.
func (c *Committer) announceAdditions(ctx context.Context, changes []apply.Change) {
	announced := map[apply.Ref]string{}
	for _, change := range changes {
		if change.Action == apply.Failed && c.announced[change.Ref] != "" {
			announced[change.Ref] = c.announced[change.Ref]
		}
		if len(change.Additions) == 0 {
			continue
		}
		lines := make([]string, len(change.Additions))
		for n, addition := range change.Additions {
			lines[n] = addition.String()
		}
		message := fmt.Sprintf("%s has %.900s; %s", change.Object(), strings.Join(lines, "; "), additionAdvice)
		if c.announced[change.Ref] != message {
			log := logr.FromContextOrDiscard(ctx)
			log.Info(message, "reason", additionReason)
			if err := c.warnAbout(ctx, change, additionReason, message); err != nil {
				log.Error(err, "could not record an event")
				if !apierrors.IsForbidden(err) { // a role in the management cluster need not allow events
					c.comeBackIn(ignoredRetry)
					continue
				}
			}
		}
		announced[change.Ref] = message
	}
	c.announced = announced
}

// announceRemoval names all that is about to go from a restored object. Until it has, nothing does.
func (c *Committer) announceRemoval(ctx context.Context, change apply.Change) error {
	for some := range slices.Chunk(change.Removed, pathsPerEvent) {
		paths := make([]string, len(some))
		for n, removed := range some {
			paths[n] = removed.Path
		}
		message := fmt.Sprintf("%s %s %s", change.Object(), removalCause, strings.Join(paths, "; "))
		logr.FromContextOrDiscard(ctx).Info(message, "reason", removalReason)
		if err := c.warnAbout(ctx, change, removalReason, message); err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("recording an event about the fields that it loses: %w", err)
		}
	}
	return nil
}

// warnAbout is for a workload, a ConfigMap or a Secret.
func (c *Committer) warnAbout(ctx context.Context, object apply.Change, reason, message string) error {
	cluster, version := c.cluster(object.Cluster), schema.GroupVersion{Group: object.Group, Version: "v1"}
	// "oc describe" finds an object's events by its UID.
	live := kube.Metadata(version.WithKind(object.Kind), object.Namespace, object.Name)
	if err := cluster.Live.Get(ctx, client.ObjectKeyFromObject(live), live); kube.IgnoreMissing(err) != nil {
		return err
	}
	return c.warn(ctx, cluster, reason, message, corev1.ObjectReference{
		APIVersion: version.String(), Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, UID: live.UID,
	})
}

// announce logs a recovery, and puts an event on Network.operator. One that cannot be recorded fails nothing.
func (c *Committer) announce(ctx context.Context, operator types.UID, reason, message string) {
	log := logr.FromContextOrDiscard(ctx)
	log.Info(message, "reason", reason)
	about := corev1.ObjectReference{APIVersion: operv1.GroupVersion.String(), Kind: "Network", Name: marks.Singleton, UID: operator}
	if err := c.warn(ctx, c.env.Guest, reason, message, about); err != nil {
		log.Error(err, "could not record an event")
	}
}

func (c *Committer) warn(ctx context.Context, cluster client.Writer, reason, message string, about corev1.ObjectReference) error {
	return cluster.Create(ctx, kube.Event(names.Operator, about, corev1.EventTypeWarning, reason, message, c.env.Clock.Now()))
}
