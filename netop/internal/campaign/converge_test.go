package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/envtest"
	"example.com/envtest/campaign"
)

// settled moves one slow rollout by one pod at each call, until there is none left and the operator reports the step as done.
func (r *run) settled(dice *rand.Rand, audit bool) func(context.Context) error {
	audited := int64(-1) // the count of changes at the last audit that passed
	return func(ctx context.Context) error {
		changes := r.changes.Load()
		if err := r.moveOn(ctx, dice); err != nil || !audit || audited == changes {
			return err
		}
		if err := r.audit(ctx); err != nil {
			return err
		}
		audited = changes
		return nil
	}
}

// moveOn returns no error only if the cluster looks settled.
func (r *run) moveOn(ctx context.Context, dice *rand.Rand) error {
	r.looking.Lock()
	defer r.looking.Unlock()
	w, err := r.judge(ctx)
	if err != nil {
		return err
	}
	if waiting := slices.DeleteFunc(slices.Clone(r.slow), func(key workloadKey) bool { return !w.workloads[key].observed || w.workloads[key].ready }); len(waiting) > 0 {
		key := waiting[dice.IntN(len(waiting))]
		r.Logf("one more of %s rolls out", key.name)
		// Hold takes back a step that could not be shown, because the API server was down.
		return errors.Join(campaign.ErrMoved, r.rolloutOf(key).Step(ctx), r.rolloutOf(key).Hold(ctx))
	}
	if r.running.Load() == nil {
		return errors.New("the operator has yet to start")
	}
	// A failure that is never cleared would turn into Degraded.
	if failures := r.running.Load().StatusManager().Failures(); len(failures) > 0 {
		return fmt.Errorf("%s fails: %w", failures[0].Source, failures[0].Err)
	}
	r.cluster.Clock.Step(5 * time.Second) // for writes and retries that were put off
	if !w.isSettledAt(r.version) {
		return fmt.Errorf("the version is %q, and the conditions are %v", w.version, w.conditions)
	}
	for key := range w.workloads {
		if key.name == copier {
			return errors.New(copier + " has yet to go")
		}
	}
	return nil
}

// audit asks whether a new operator, which has no cache that could lag, would write anything.
func (r *run) audit(ctx context.Context) error {
	var connections []*envtest.Connection
	auditor, err := r.newOperator(func(cluster *envtest.Cluster) *rest.Config {
		connection := cluster.Connect()
		connection.Inject(envtest.Fault{Match: envtest.Request.IsWrite, Effects: []envtest.Effect{{Status: http.StatusForbidden}}})
		connections = append(connections, connection)
		return connection.Config
	}, logr.Discard())
	if err != nil {
		return err
	}
	_, _ = auditor.Reconcile(ctx, reconcile.Request{}) // it is refused the copier
	for _, connection := range connections {
		if writes := slices.DeleteFunc(connection.Writes(), func(write envtest.Request) bool { return write.Name == copier }); len(writes) > 0 {
			return fmt.Errorf("a new operator would write: %v", writes)
		}
	}
	return nil
}

// dropBookkeeping removes the fingerprints, the UID in the record's notes, and a list that may as well be absent as empty.
func dropBookkeeping(object *unstructured.Unstructured) bool {
	if notes, found, _ := unstructured.NestedString(object.Object, "data", "notes"); found {
		_ = unstructured.SetNestedField(object.Object, uid.ReplaceAllString(notes, "UID"), "data", "notes") // data is a map, as just seen
	}
	const machineConfigs = "network.operator.openshift.io/rendered-machineconfig-state"
	if strings.HasSuffix(object.GetAnnotations()[machineConfigs], ":[]}") {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", machineConfigs)
	}
	// The history has times, and depends on which edits one pass saw together.
	return object.GetName() != "applied-fingerprints" && object.GetName() != "applied-history"
}

var uid = regexp.MustCompile(`[0-9a-f-]{36}`)
