package release

import (
	"context"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/release/internal/condition"
)

// recordEvent logs too. An event that cannot be written, as before its namespace is installed, fails nothing.
func (s *session) recordEvent(ctx context.Context, eventType, reason, message string) {
	log, cv, now := logr.FromContextOrDiscard(ctx), s.judged.Load(), metav1.NewTime(s.options.Clock.Now())
	message = condition.Presentable(message)
	log.Info(message, "reason", reason)
	if err := s.live.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.options.Namespace, GenerateName: cv.Name + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: configv1.GroupVersion.String(), Kind: "ClusterVersion", Namespace: s.options.Namespace, Name: cv.Name, UID: cv.UID,
		},
		Type: eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: s.options.Namespace}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}); err != nil {
		log.V(1).Info("could not record an event", "error", err.Error())
	}
}
