package nspolicy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/redact"
)

// A policy has no status, and an API server keeps events for an hour, so a lasting warning is repeated.
const repeatAfter = 50 * time.Minute

// warnings writes an event when what is wrong with an object changes.
type warnings struct {
	live  client.Client
	clock clock.Clock

	mu   sync.Mutex
	sent map[client.ObjectKey][]warning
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

// problem is none if err is nil.
type problem struct {
	reason string
	err    error
}

// report takes all that is wrong with an object. An event that cannot be written fails nothing, and is left to the next pass.
func (w *warnings) report(ctx context.Context, kind schema.GroupVersionKind, object client.Object, problems ...problem) {
	key := client.ObjectKeyFromObject(object)
	w.mu.Lock()
	earlier := w.sent[key]
	w.mu.Unlock()
	var sent []warning
	for _, p := range problems {
		if p.err == nil {
			continue
		}
		next := warning{uid: object.GetUID(), reason: p.reason, at: w.clock.Now()}
		next.message = fmt.Sprintf("%.1000s", strings.ReplaceAll(redact.Text(p.err.Error()), "\n", "; "))
		if n := slices.IndexFunc(earlier, next.repeats); n >= 0 {
			sent = append(sent, earlier[n])
		} else if err := w.send(ctx, kind, key, next); err != nil {
			logr.FromContextOrDiscard(ctx).Error(redact.Error(err), "could not record an event")
		} else {
			sent = append(sent, next)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sent[key] = sent; sent == nil {
		delete(w.sent, key)
	}
}

func (w warning) repeats(last warning) bool {
	return last.uid == w.uid && last.reason == w.reason && last.message == w.message && w.at.Sub(last.at) < repeatAfter
}

func (w *warnings) send(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey, next warning) error {
	logr.FromContextOrDiscard(ctx).Info(next.message, "reason", next.reason)
	namespace := cmp.Or(key.Namespace, key.Name) // a Namespace's events go where its users can see them
	about := corev1.ObjectReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace, Name: key.Name, UID: next.uid}
	return w.live.Create(ctx, kube.Event(controllerName, about, corev1.EventTypeWarning, next.reason, next.message, next.at))
}
