package snapshot

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
)

// Pause is a HostedControlPlane's spec.pausedUntil.
type Pause string

// ReadPause shares its watch with the main pass. Without the object there is no pause.
func ReadPause(ctx context.Context, management client.Reader, key client.ObjectKey) (Pause, error) {
	plane := kube.Unstructured(kube.ControlPlaneKind(), key.Namespace, key.Name)
	if err := management.Get(ctx, key, plane, settingsOnly()); kube.IgnoreMissing(err) != nil {
		return "", inManagement(fmt.Errorf("reading HostedControlPlane %s: %w", key, err))
	}
	until, _, _ := unstructured.NestedString(plane.Object, "spec", "pausedUntil")
	return Pause(until), nil
}

// At also returns when the pause ends, unless it has no end. What is neither a
// boolean nor a date pauses nothing, as in HyperShift.
func (p Pause) At(now time.Time) (paused bool, end time.Time) {
	if end, err := time.Parse(time.RFC3339, string(p)); err == nil && now.Before(end) {
		return true, end
	}
	paused, _ = strconv.ParseBool(string(p))
	return paused, time.Time{}
}
