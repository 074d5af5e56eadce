package pass

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
	"example.com/netop/internal/control"
	"example.com/netop/internal/kube"
	"example.com/netop/internal/names"
)

const (
	additionReason = "ForeignPodFields"
	additionAdvice = "the operator leaves that in place, also through upgrades"
)

// announceAdditions records an event whenever a workload's additions change, and
// once after each start. One that cannot be recorded fails nothing.
func (p *pass) announceAdditions(ctx context.Context, changes []apply.Change) {
	announced := map[apply.Ref]string{}
	for _, change := range changes {
		if change.Action == apply.Failed && p.announced[change.Ref] != "" {
			announced[change.Ref] = p.announced[change.Ref]
		}
		if len(change.Additions) == 0 {
			continue
		}
		lines := make([]string, len(change.Additions))
		for n, addition := range change.Additions {
			lines[n] = addition.String()
		}
		message := fmt.Sprintf("%s has %.900s; %s", change.Object(), strings.Join(lines, "; "), additionAdvice)
		if p.announced[change.Ref] != message {
			log := logr.FromContextOrDiscard(ctx)
			log.Info(message, "reason", additionReason)
			if err := p.recordAddition(ctx, change, message); err != nil {
				log.Error(err, "could not record an event")
				if !apierrors.IsForbidden(err) { // a role in the management cluster need not allow events
					p.again = control.Sooner(p.again, ignoredRetry)
					continue
				}
			}
		}
		announced[change.Ref] = message
	}
	p.announced = announced
}

func (p *pass) recordAddition(ctx context.Context, workload apply.Change, message string) error {
	cluster := p.env.Guest
	if workload.Cluster == names.ManagementCluster {
		cluster = p.env.Management
	}
	// "oc describe" finds an object's events by its UID.
	live := kube.Metadata(appsv1.SchemeGroupVersion.WithKind(workload.Kind), workload.Namespace, workload.Name)
	if err := cluster.Live.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return err
	}
	now := metav1.NewTime(p.env.Clock.Now())
	return cluster.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: workload.Namespace, GenerateName: workload.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: appsv1.SchemeGroupVersion.String(), Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name, UID: live.UID,
		},
		Type: corev1.EventTypeWarning, Reason: additionReason, Message: message,
		Source: corev1.EventSource{Component: names.Operator}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
}

func (f *forecast) warnOfAdditions(changes []apply.Change) {
	for _, change := range changes {
		for _, addition := range change.Additions {
			f.warn(change.Object(), fmt.Sprintf("has %s; %s", addition, additionAdvice))
		}
	}
}
