package nspolicy

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/internal/redact"
)

// A policy has no status, and an API server keeps events for an hour, so a lasting warning is repeated.
const repeatAfter = 50 * time.Minute

// warnings writes an event when what is wrong with an object changes.
type warnings struct {
	live  client.Client
	clock clock.Clock

	mu   sync.Mutex
	sent map[client.ObjectKey]warning
}

type warning struct {
	uid             types.UID
	reason, message string
	at              time.Time
}

func (w *warnings) clear(key client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.sent, key)
}

// report takes nil to mean that all is well. An event that cannot be written fails nothing, and is left to the next pass.
func (w *warnings) report(ctx context.Context, kind schema.GroupVersionKind, object client.Object, reason string, problem error) {
	key := client.ObjectKeyFromObject(object)
	if problem == nil {
		w.clear(key)
		return
	}
	message := fmt.Sprintf("%.1000s", strings.ReplaceAll(redact.Text(problem.Error()), "\n", "; "))
	w.mu.Lock()
	last := w.sent[key]
	w.mu.Unlock()
	if last.uid == object.GetUID() && last.reason == reason && last.message == message && w.clock.Since(last.at) < repeatAfter {
		return
	}
	log, now := logr.FromContextOrDiscard(ctx), metav1.NewTime(w.clock.Now())
	log.Info(message, "reason", reason)
	namespace := cmp.Or(key.Namespace, key.Name) // a Namespace's events go where its users can see them
	if err := w.live.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: controllerName + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace, Name: key.Name, UID: object.GetUID(),
		},
		Type: corev1.EventTypeWarning, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: controllerName}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}); err != nil {
		log.Error(redact.Error(err), "could not record an event")
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent[key] = warning{uid: object.GetUID(), reason: reason, message: message, at: now.Time}
}
