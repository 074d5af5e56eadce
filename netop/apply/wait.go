package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"example.com/internal/redact"
	"example.com/internal/retry"
)

// Wait looks again after a pause that doubles.
const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second

// Wait returns once each object has been seen ready, by the rules of cli-utils' kstatus: a workload has rolled
// out, a CRD is established, a Job has started, a custom resource is Ready for its generation, and so on.
// It gives up at once on an object that has failed or may not be read, and otherwise when ctx ends; the
// error says what each pending object lacks. It passes over create-wait and ignore-errors objects.
func (a *Applier) Wait(ctx context.Context, objects []*unstructured.Unstructured) error {
	pending := slices.DeleteFunc(a.resolve(objects), func(i *item) bool { return i.ignored || i.has(CreateWaitAnnotation) })
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		forEach(a.options.Concurrency, pending, func(i *item) { i.checkReady(ctx) })
		if pending = slices.DeleteFunc(pending, func(i *item) bool { return i.Err == nil }); len(pending) == 0 {
			return nil
		}
		if slices.ContainsFunc(pending, func(i *item) bool { return i.Action == Failed }) || !retry.Pause(ctx, pause) {
			err := ctx.Err()
			for _, i := range pending {
				err = errors.Join(err, i.Err)
			}
			return err
		}
	}
}

// checkReady leaves Err nil if the object is ready.
func (i *item) checkReady(ctx context.Context) {
	if i.Action == Failed {
		return
	}
	live := i.empty()
	err := i.cluster.Live.Get(ctx, i.key(), live)
	var result *status.Result
	if err == nil {
		result, err = status.Compute(live)
	}
	switch {
	case apierrors.IsForbidden(err):
		i.fail(err)
	case err != nil && ctx.Err() != nil && i.Err != nil: // the last answer says more
	case err != nil:
		i.Err = fmt.Errorf("%s: %w", i.Object(), err)
	case result.Status == status.FailedStatus:
		i.fail(errors.New(result.Message))
	case result.Status != status.CurrentStatus:
		i.Err = fmt.Errorf("%s is not ready: %s", i.Object(), redact.Text(result.Message))
	default:
		i.Err = nil
	}
}
