package commit

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/internal/retry"
	"example.com/netop/apply"
	"example.com/netop/internal/names"
)

const (
	additionReason = "ForeignPodFields"
	additionAdvice = "the operator leaves that in place, also through upgrades"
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
			if err := c.recordAddition(ctx, change, message); err != nil {
				log.Error(err, "could not record an event")
				if !apierrors.IsForbidden(err) { // a role in the management cluster need not allow events
					c.again = retry.Sooner(c.again, ignoredRetry)
					continue
				}
			}
		}
		announced[change.Ref] = message
	}
	c.announced = announced
}

func (c *Committer) recordAddition(ctx context.Context, workload apply.Change, message string) error {
	cluster := c.cluster(workload.Cluster)
	// "oc describe" finds an object's events by its UID.
	live := kube.Metadata(appsv1.SchemeGroupVersion.WithKind(workload.Kind), workload.Namespace, workload.Name)
	if err := cluster.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return err
	}
	return c.warn(ctx, cluster, additionReason, message, corev1.ObjectReference{
		APIVersion: appsv1.SchemeGroupVersion.String(), Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name, UID: live.UID,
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
