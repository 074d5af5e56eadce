package release

import (
	"context"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/kube"
	"example.com/netop/release/internal/condition"
)

// recordEvent logs too. An event that cannot be written, as before its namespace is installed, fails nothing.
func (s *session) recordEvent(ctx context.Context, eventType, reason, message string) {
	log, cv, namespace := logr.FromContextOrDiscard(ctx), s.judged.Load(), s.options.Namespace
	message = condition.Presentable(message)
	log.Info(message, "reason", reason)
	about := corev1.ObjectReference{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterVersion", Namespace: namespace, Name: cv.Name, UID: cv.UID}
	if err := s.live.Create(ctx, kube.Event(namespace, about, eventType, reason, message, s.options.Clock.Now())); err != nil {
		log.V(1).Info("could not record an event", "error", err.Error())
	}
}
