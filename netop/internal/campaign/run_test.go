package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
)

const (
	never = 10000 * time.Hour
	// copier is a DaemonSet that every new process makes and removes again, by design.
	copier = "cni-sysctl-allowlist-ds"

	ovnConfig = "ovnkube-config"
)

// run is one story on a cluster of its own.
type run struct {
	story

	test       string
	cluster    *envtest.Cluster
	management *envtest.Management // nil unless hosted
	hosted     *envtest.Guest
	// connections and cameras have the guest's first, then the management cluster's.
	connections []*envtest.Connection
	cameras     []*camera
	balancers   map[*envtest.Connection]*balancer // nil until a disturbance needs them
	log         logr.Logger

	version string
	users   []*unstructured.Unstructured
	process atomic.Pointer[process]

	oneByOne atomic.Bool
	writing  sync.Mutex // held for a write while oneByOne; guards echoes
	echoes   echoes

	requests, blows atomic.Int64

	// looking is held for a look, and while a slow rollout moves.
	looking sync.Mutex
	seen    *world
	ledger  ledger

	mu         sync.Mutex
	trouble    *trouble
	changes    []envtest.Request // of the current step
	violations error
	logged     []string
}

// outcome is what a step left.
type outcome struct {
	cluster snapshot
	// changes were made in all, to so many different objects.
	changes, objects int
}

func newRun(t *testing.T, s story) *run {
	t.Helper()
	suite.SkipIfShort(t)
	g, ctx := NewWithT(t), t.Context()
	r := &run{story: s, test: t.Name(), echoes: echoes{}, seen: &world{}, ledger: ledger{last: network{}}}
	r.log = funcr.New(func(_, line string) { r.note("%s", line) }, funcr.Options{})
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
	for n, cluster := range r.clusters() {
		connection := cluster.Connect()
		connection.AfterChange(func(write envtest.Request) { r.afterChange(ctx, write) })
		r.connections, r.cameras = append(r.connections, connection), append(r.cameras, newCamera([]string{"guest", "management"}[n], cluster))
	}
	t.Cleanup(func() {
		r.stopProcess()
		for _, b := range r.balancers {
			b.close()
		}
		if t.Failed() {
			t.Logf("the last events:\n%s", strings.Join(r.logged[max(0, len(r.logged)-60):], "\n"))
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
func (r *run) play(ctx context.Context, s step, reference *outcome, d disturbance, dice *rand.Rand) (outcome, error) {
	r.note("step %q with %q", s.name, d.name)
	for _, object := range s.users {
		if err := r.createForUser(ctx, object); err != nil {
			return outcome{}, err
		}
	}
	if s.release != "" {
		r.stopProcess()
	}
	r.looking.Lock()
	r.ledger.asked, r.ledger.moved = s.changes, sets.New[reading]()
	r.looking.Unlock()
	calm := r.disturb(ctx, d, dice, reference)
	err := r.begin(ctx, s)
	var result outcome
	if err == nil {
		result.cluster, err = r.converge(ctx, reference, rand.New(rand.NewPCG(r.trouble.seed, 0)))
	}
	calm()
	if err == nil {
		err = r.checkDeletions(ctx, result.cluster)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := errors.Join(r.violations, err); err != nil {
		return outcome{}, err
	}
	objects := sets.New[string]()
	for _, change := range r.changes {
		// Any run must write these, but may find that a status needs no writing.
		if !concernsTheRules(change) || change.Group == "apps" || change.Name == ovnConfig {
			objects.Insert(change.Resource + "/" + change.Namespace + "/" + change.Name)
		}
	}
	result.changes, result.objects = len(r.changes), objects.Len()
	return result, nil
}

func (r *run) disturb(ctx context.Context, d disturbance, dice *rand.Rand, reference *outcome) (calm func()) {
	for _, connection := range r.connections {
		connection.Reset()
	}
	ctx, cancel := context.WithCancel(ctx)
	t := &trouble{run: r, dice: dice, seed: dice.Uint64()}
	if d.begin != nil {
		d.begin(ctx, t, max(1, reference.objects))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble, r.changes, r.violations = t, nil, nil
	return func() {
		r.mu.Lock()
		t.afterChange = nil
		r.mu.Unlock()
		cancel()
		t.background.Wait()
		r.oneByOne.Store(false)
	}
}

func (r *run) begin(ctx context.Context, s step) error {
	if s.release != "" {
		r.version = s.release
		if err := r.replaceProcess(ctx); err != nil {
			return err
		}
	}
	if s.act == nil {
		return nil
	}
	var failure error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, stuckAfter, true, func(ctx context.Context) (bool, error) {
		failure = s.act(ctx, r.cluster)
		return failure == nil, nil
	})
	return errors.Join(err, failure)
}

// afterChange runs before the operator learns that its write succeeded.
func (r *run) afterChange(ctx context.Context, write envtest.Request) {
	if write.Name == copier {
		return
	}
	r.note("changed: %s", write)
	if concernsTheRules(write) || r.settings != nil && concernsSettings(write) {
		r.looking.Lock()
		_, _ = r.judge(ctx) // if the API server is down, the next look covers this one
		r.looking.Unlock()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes = append(r.changes, write)
	if r.trouble.afterChange != nil {
		r.trouble.afterChange(len(r.changes))
	}
}

// judge needs r.looking.
func (r *run) judge(ctx context.Context) (*world, error) {
	now, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	for _, check := range slices.Concat(usualRules(), r.rules, []rule{r.ledger.onlyAskedChanges}) {
		r.violate(check(r.seen, now))
	}
	r.seen = now
	return now, nil
}

// checkDeletions counts an attempt too, and an object that was made again.
func (r *run) checkDeletions(ctx context.Context, wanted snapshot) (err error) {
	for n, connection := range r.connections {
		for _, write := range connection.Writes() {
			key := objectKey{r.cameras[n].name, schema.GroupResource{Group: write.Group, Resource: write.Resource}, write.Namespace, write.Name}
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

func (r *run) violate(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && (r.violations == nil || !strings.Contains(r.violations.Error(), err.Error())) {
		r.violations = errors.Join(r.violations, err)
	}
}

func (r *run) note(format string, values ...any) {
	line := fmt.Sprintf("%s %.2000s", time.Now().Format("04:05.000"), fmt.Sprintf(format, values...))
	if *verbose {
		fmt.Println(r.test, line)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logged = append(r.logged, line)
}

// close frees the servers before the test ends.
func (r *run) close() {
	r.stopProcess()
	for _, cluster := range r.clusters() {
		_ = cluster.Stop() // the test's clean-up gets the same error
	}
}
