package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/internal/retry"
)

const (
	// minorDelay is how long a write waits that only brings counts up to date.
	// A rollout on a large cluster changes them many times a second.
	minorDelay = 10 * time.Second
	// maxAttempts bounds the tries of a Sync that keeps losing to other writers.
	maxAttempts = 4
	// Each step of a Sync has a limit of its own, so that a server which hangs cannot keep that from being reported.
	stepLimit, surveyLimit = 20 * time.Second, time.Minute
)

// Sync works out the status and writes whatever differs: on [Operator.Config],
// on the ClusterOperator and, when hosted, on the HostedControlPlane. What one
// failed request does not touch is still published, and no request may use up
// all of ctx's time. A failure that lasts is itself published as Degraded.
//
// Call it again after an error, after [Options.OnChange], when something that
// it read changes, and once again has passed, unless that is zero.
func (m *Manager) Sync(ctx context.Context, clusters Clusters) (again time.Duration, err error) {
	if err := clusters.check(m.options.Hosted); err != nil {
		return 0, err
	}
	var configKind schema.GroupVersionKind
	if config := m.options.Operator.Config; config != nil {
		if configKind, err = clusters.Guest.GroupVersionKindFor(config); err != nil {
			return 0, fmt.Errorf("status: Operator.Config: %w", err)
		}
	}
	clusters = clusters.readBy(m.options.Operator)
	m.syncing.Lock()
	defer m.syncing.Unlock()
	for attempt := 1; ; attempt++ {
		r := &run{Manager: m, clusters: clusters, configKind: configKind, now: m.options.Clock.Now(), plan: m.currentPlan()}
		err := r.sync(ctx)
		if attempt < maxAttempts && isRace(err) {
			continue
		}
		if errors.Is(ctx.Err(), context.Canceled) || !r.noteWrites() {
			return r.again, err
		}
	}
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// run is one attempt at a Sync.
type run struct {
	*Manager

	clusters Clusters
	now      time.Time
	plan     plan
	again    time.Duration

	configKind schema.GroupVersionKind
	config     *operatorConfig           // nil if missing or unreadable
	operator   *configv1.ClusterOperator // likewise
	conditions conditions
	installed  bool
	workloads  survey
	pools      poolSurvey
	surveyed   bool // enough could be read to judge progress

	noOperatorAPI bool
	configProblem string // why config is nil
	outOfReach    bool   // neither config nor operator could be read

	readErr, writeErr error // apart from what NoOperConfig stands for
}

func (r *run) sync(ctx context.Context) error {
	configErr := kube.Within(ctx, stepLimit, r.readConfig)
	operatorErr := kube.Within(ctx, stepLimit, r.readOperator)
	r.conditions, r.readErr = r.publishedConditions(), operatorErr
	if operatorErr != nil && r.conditions.find(available) == nil {
		// Conditions made up now would replace those that the ClusterOperator may remember.
		switch {
		case r.config == nil:
			r.decideOutOfReach()
		case r.isShown(sourceStatus):
			r.conditions = r.Conditions()
			r.decideDegraded()
		default:
			return operatorErr
		}
		r.keepConditions()
		return errors.Join(configErr, operatorErr, r.publishHosted(ctx))
	}
	r.inherit()

	if operatorErr == nil {
		r.readErr = kube.Within(ctx, surveyLimit, r.observe)
	}
	r.noteTrouble()
	r.decide()

	// The state goes first: without it, Available would be taken for the end of the installation.
	var storeErr error
	if r.surveyed {
		storeErr = kube.Within(ctx, stepLimit, r.storeState)
	}
	r.writeErr = kube.Within(ctx, stepLimit, r.publishConfig)
	if isRace(r.writeErr) && !r.isShown(sourceStatus) {
		return r.writeErr
	}
	r.keepConditions()
	if operatorErr == nil {
		r.writeErr = errors.Join(r.writeErr, kube.Within(ctx, stepLimit, r.publishOperator))
	}
	r.writeErr = errors.Join(storeErr, r.writeErr, r.publishHosted(ctx))
	return errors.Join(configErr, r.readErr, r.writeErr)
}

func (r *run) keepConditions() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Manager.conditions = r.conditions
}

func (r *run) configName() string {
	return r.configKind.GroupKind().String() + "/" + r.options.Operator.Config.GetName()
}

func (r *run) readConfig(ctx context.Context) (err error) {
	if r.options.Operator.Config == nil {
		return nil
	}
	r.config, err = r.options.Operator.findConfig(ctx, r.clusters.Guest)
	var lines []string
	if err != nil {
		err = fmt.Errorf("%s cannot be read: %w", r.configName(), err)
		lines = []string{err.Error()}
	} else if r.config == nil {
		lines = []string{r.configName() + " does not exist"}
		if origin := r.options.Operator.Origin; origin != "" {
			lines[0] += "; it is made from " + origin
		}
		for _, failure := range r.failuresAt(r.now) {
			if failure.Source == SourceClusterConfig {
				lines = append(lines, failure.Err.Error())
			}
		}
	}
	r.configProblem = strings.Join(lines, "\n")
	r.record(sourceOperatorConfig, failureOf(ReasonNoOperConfig, true, lines))
	return err
}

func (r *run) readOperator(ctx context.Context) error {
	operator := r.options.Operator.clusterOperator()
	err := r.clusters.Guest.Get(ctx, client.ObjectKeyFromObject(operator), operator)
	r.noOperatorAPI = meta.IsNoMatchError(err)
	if err == nil {
		r.operator = operator
	} else if !kube.IsMissing(err) {
		return fmt.Errorf("reading ClusterOperator/%s: %w", operator.Name, err)
	}
	return nil
}

func (r *run) observe(ctx context.Context) (err error) {
	r.installed = r.noteInstalled(readLastSeen(r.operator).installed(r.conditions))
	if r.options.Operator.byName() && r.installed && !r.plan.rendered && r.plan.Waiting == "" {
		return nil // until a pass names the workloads, what an earlier process said of them stands
	}
	if r.workloads, err = r.survey(ctx, r.clusters, r.plan, r.installed); err != nil {
		return err
	}
	r.installed = r.noteInstalled(r.workloads.reached && len(r.workloads.pending) == 0)
	poolErr := r.surveyPools(ctx)
	r.surveyed = poolErr == nil
	return errors.Join(poolErr, r.watchRollouts(ctx), r.findCrashingPods(ctx), r.findAbsentPods(ctx))
}

func (r *run) decide() {
	published := slices.Clone(r.conditions)
	r.decideDegraded()
	r.decideUpgradeable()
	if !r.surveyed {
		r.workloads.reached = false
		return
	}
	minor := r.decideProgressing()
	r.decideAvailable()
	if minor {
		minor = r.onlyMessageDiffers(published)
	}
	if !minor || r.isDue(&r.message) {
		r.message.reset()
		return
	}
	r.conditions = published
}

// onlyMessageDiffers is true if the Progressing message alone would cause a write.
func (r *run) onlyMessageDiffers(published conditions) bool {
	old, message := published.find(progressing).Message, r.conditions.find(progressing).Message
	without := slices.Clone(r.conditions)
	without.find(progressing).Message = old
	return old != message && equality.Semantic.DeepEqual(without, published)
}

func (r *run) wakeIn(delay time.Duration) { r.again = retry.Sooner(r.again, delay) }

// deferral is a write that is being put off.
type deferral struct{ since time.Time }

func (d *deferral) reset() { d.since = time.Time{} }

// isDue starts the deferral if need be, and asks for a Sync at its end.
func (r *run) isDue(d *deferral) bool {
	if d.since.IsZero() || d.since.After(r.now) {
		d.since = r.now
	}
	left := d.since.Add(minorDelay).Sub(r.now)
	if left > 0 {
		r.wakeIn(left)
	}
	return left <= 0
}
