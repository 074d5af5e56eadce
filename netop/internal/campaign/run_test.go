package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/campaign"
	"example.com/internal/testing/suite"
	"example.com/netop"
)

const (
	never      = 10000 * time.Hour
	stuckAfter = 4 * time.Minute
	// copier is a DaemonSet that every new process makes and removes again, by design.
	copier = "cni-sysctl-allowlist-ds"

	ovnConfig = "ovnkube-config"
)

// run is one story on a cluster of its own.
type run struct {
	story
	*campaign.Player

	cluster    *envtest.Cluster
	management *envtest.Management // nil unless hosted
	hosted     *envtest.Guest

	version string
	users   []*unstructured.Unstructured
	running atomic.Pointer[netop.Operator]

	blows int
	// changes counts the operator's. begun is set once one of the current step has touched the operands.
	changes atomic.Int64
	begun   atomic.Bool

	// looking is held for a look, and while a slow rollout moves.
	looking sync.Mutex
	seen    *world
	ledger  ledger
}

type outcome = campaign.Outcome

func newRun(t *testing.T, s story) *run {
	t.Helper()
	suite.SkipIfShort(t)
	g, ctx := NewWithT(t), t.Context()
	r := &run{story: s, seen: &world{}, ledger: ledger{last: network{}}}
	s.cluster.Versions = append(slices.Clip(s.cluster.Versions), "4.22.0", "4.22.1", "4.22.2", "4.22.3")
	// Two pods each are enough to see a rollout half done.
	if s.hosted {
		var err error
		r.management, err = envtest.StartManagement(ctx, envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1}})
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { g.Expect(r.management.Stop()).To(Succeed()) })
		s.cluster.Nodes = &envtest.Nodes{Workers: 2}
		r.hosted, err = r.management.StartGuest(ctx, "guest", s.cluster)
		g.Expect(err).NotTo(HaveOccurred())
		r.cluster = r.hosted.Cluster
	} else {
		s.cluster.Nodes, s.cluster.Topology = &envtest.Nodes{ControlPlane: 1, Workers: 1}, configv1.HighlyAvailableTopologyMode
		r.cluster = envtest.StartForTest(t, s.cluster)
		r.slow = append(slices.Clip(r.slow), workers)
	}
	r.slow = append(slices.Clip(r.slow), ovnNode, ovnControlPlane, prePuller, multus)
	if s.cluster.RealControllers {
		r.slow = nil
	}
	for _, key := range r.slow {
		g.Expect(r.rolloutOf(key).Hold(ctx)).To(Succeed())
	}
	scenario := campaign.Scenario{
		Operator: r.live, Invariants: []func(context.Context, envtest.Request) error{r.afterChange},
		Ignore: func(write envtest.Request) bool { return write.Name == copier }, Normalize: dropBookkeeping, Timeout: stuckAfter,
	}
	if *verbose {
		scenario.Logf = func(format string, values ...any) { fmt.Println(t.Name(), fmt.Sprintf(format, values...)) }
	}
	var err error
	r.Player, err = campaign.NewPlayer(ctx, scenario, r.cluster, r.clusters()[1:]...)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if r.Close(); t.Failed() {
			t.Logf("the last events:\n%s", r.Log())
		}
	})
	return r
}

func (r *run) clusters() []*envtest.Cluster {
	if r.management == nil {
		return []*envtest.Cluster{r.cluster}
	}
	return []*envtest.Cluster{r.cluster, r.management.Cluster}
}

// play takes one step. It must end as the reference did; with none, when the operator has nothing left to do.
func (r *run) play(ctx context.Context, s step, reference *outcome, d disturbance, seed uint64) (outcome, error) {
	for _, object := range s.users {
		if err := r.createForUser(ctx, object); err != nil {
			return outcome{}, err
		}
	}
	if s.release != "" {
		r.Crash()
		r.version = s.release
	}
	r.looking.Lock()
	r.ledger.asked, r.ledger.moved = s.changes, sets.New[reading]()
	r.looking.Unlock()
	r.begun.Store(false)
	played := campaign.Step{Name: s.name, Restart: s.release != "", Settled: r.settled(rand.New(rand.NewPCG(seed, 1)), reference == nil)}
	if s.act != nil {
		played.Do = func(ctx context.Context) error { return s.act(ctx, r.cluster) }
	}
	result, err := r.Play(ctx, played, reference, d.of(r), seed)
	if r.blows += result.Faults; err != nil {
		return outcome{}, err
	}
	return result, r.checkDeletions(ctx, result.State)
}

// afterChange leaves it to judge to report a broken rule.
func (r *run) afterChange(ctx context.Context, write envtest.Request) error {
	if write.Verb == "" { // a lull, at which the step looks anyway
		return nil
	}
	r.changes.Add(1)
	if write.Group == "apps" || write.Name == ovnConfig {
		r.begun.Store(true)
	}
	if concernsTheRules(write) || r.settings != nil && concernsSettings(write) {
		r.looking.Lock()
		defer r.looking.Unlock()
		_, _ = r.judge(ctx) // if the API server is down, the next look covers this one
	}
	return nil
}

// judge needs r.looking.
func (r *run) judge(ctx context.Context) (*world, error) {
	now, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	for _, check := range slices.Concat(usualRules(), r.rules, []rule{r.ledger.onlyAskedChanges}) {
		r.Fail(check(r.seen, now))
	}
	r.seen = now
	return now, nil
}

// checkDeletions counts an attempt too, and an object that was made again.
func (r *run) checkDeletions(ctx context.Context, wanted campaign.State) (err error) {
	for n, cluster := range r.clusters() {
		for _, write := range r.Connection(cluster).Writes() {
			key := campaign.Object{Cluster: n, Resource: schema.GroupResource{Group: write.Group, Resource: write.Resource}, Namespace: write.Namespace, Name: write.Name}
			followsPods := write.Resource == "podnetworkconnectivitychecks" && r.story.cluster.RealControllers
			if write.Verb == "deletecollection" || write.Verb == "delete" && wanted[key] != nil && !followsPods {
				err = errors.Join(err, fmt.Errorf("a wanted object was deleted: %s", key))
			}
		}
	}
	return errors.Join(err, r.checkUsers(ctx))
}

func (r *run) createForUser(ctx context.Context, object *unstructured.Unstructured) error {
	object = object.DeepCopy()
	r.users = append(r.users, object)
	return r.cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("user"))
}

func (r *run) checkUsers(ctx context.Context) (err error) {
	for _, object := range r.users {
		live := object.DeepCopy()
		if getErr := r.cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), live); getErr != nil || live.GetUID() != object.GetUID() || live.GetDeletionTimestamp() != nil {
			err = errors.Join(err, fmt.Errorf("a user's %s was deleted", object.GetKind()), getErr)
		}
	}
	return err
}

// close frees the servers before the test ends.
func (r *run) close() {
	r.Crash()
	for _, cluster := range r.clusters() {
		_ = cluster.Stop() // the test's clean-up gets the same error
	}
}
