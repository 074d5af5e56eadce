package release

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/egress"
	"example.com/netop/release/internal/jobs"
	"example.com/netop/release/internal/report"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/upgradeable"
)

// decision is what one look at the cluster leads to.
type decision struct {
	// stored is the ClusterVersion as read, and next the same with the new status.
	stored, next *configv1.ClusterVersion
	// spec lacks the invalid fields.
	spec   configv1.ClusterVersionSpec
	route  egress.Route
	target target.Target
	// olderCRD leaves out the capabilities that need a feature gate.
	olderCRD bool
	// accepted is nil while no payload is loaded. Otherwise work says how to apply it.
	accepted    *candidate
	work        work
	upgradeable []condition.Condition
}

// sync writes the status, and only then acts on it: a release is in the
// history before any of it is applied. It returns when to come back.
func (s *session) sync(ctx context.Context, group *jobs.Group) (time.Duration, error) {
	pause := s.options.Timing.Interval
	cv, err := s.readClusterVersion(ctx)
	if err != nil {
		return 0, err
	}
	s.hasRead = true
	if cv == nil {
		s.acceptance.Clear()
		s.resumption.Clear()
		s.passes.Clear()
		s.graph.Clear()
		return pause, s.createClusterVersion(ctx)
	}
	d, err := s.publish(ctx, cv, func(d *decision) bool {
		if report.OnlyProgress(&cv.Status, &d.next.Status) && !s.progressWrites.AllowN(s.options.Clock.Now(), 1) {
			pause = min(pause, s.options.Timing.ProgressWrites)
			return false
		}
		return true
	})
	if err != nil {
		return 0, err
	}
	s.accepted = d.accepted
	s.startAcceptance(ctx, group, d)
	s.startPasses(ctx, group, d)
	s.startGraph(ctx, group, d)
	return pause, nil
}

// lastSync starts nothing.
func (s *session) lastSync(ctx context.Context) error {
	cv, err := s.readClusterVersion(ctx)
	if cv == nil {
		return err
	}
	_, err = s.publish(ctx, cv, func(*decision) bool { return true })
	return err
}

// publish decides, and writes a changed status if that is due. A feature gate can
// be on before the CRD has its capability, and only a pass brings the new CRD: so a
// status that is refused is tried once more without such capabilities.
func (s *session) publish(ctx context.Context, cv *configv1.ClusterVersion, due func(*decision) bool) (d *decision, err error) {
	for _, olderCRD := range []bool{false, true} {
		if d, err = s.decide(ctx, cv, olderCRD); err == nil && !d.changesNothing() && due(d) {
			err = s.writeStatus(ctx, d.next)
		}
		if !apierrors.IsInvalid(err) {
			break
		}
	}
	return d, err
}

func (d *decision) changesNothing() bool {
	return equality.Semantic.DeepEqual(d.stored.Status, d.next.Status)
}

func (s *session) decide(ctx context.Context, cv *configv1.ClusterVersion, olderCRD bool) (*decision, error) {
	route, routeErr := egress.Read(ctx, s.cached, s.options.ManagedNamespace)
	gates, gatesErr := kube.Find[configv1.FeatureGate](ctx, s.cached, "", "cluster")
	if err := errors.Join(routeErr, gatesErr); err != nil {
		return nil, err
	}
	d := &decision{stored: cv, next: cv.DeepCopy(), route: route, olderCRD: olderCRD}
	state := report.State{
		Generation: cv.Generation, Now: s.options.Clock.Now(),
		Patience: report.Patience{Degraded: s.options.Timing.DegradedOperator, Updating: s.options.Timing.SlowOperator},
	}
	d.spec, state.Problems = target.Validate(cv)
	d.target = target.Choose(d.spec.DesiredUpdate, cv.Status.History, s.options.Image)
	d.accepted, state.Acceptance = s.chooseAccepted(d)
	if d.accepted != nil {
		d.work, state.Accepted = s.planWork(d, cmp.Or(gates, &configv1.FeatureGate{}))
	}
	state.Updates = s.graph.Result(s.graphQuery(d))
	report.Update(&d.next.Status, state)

	d.upgradeable = upgradeable.Checker{
		Reader: s.cached, ConfigNamespace: s.options.ConfigNamespace, ManagedNamespace: s.options.ManagedNamespace, NoAdminGates: s.options.NoAdminGates,
	}.Check(ctx, d.next, s.deliverer.Deleting())
	if len(state.Problems) == 0 {
		report.SetUpgradeable(&d.next.Status, d.upgradeable, state.Now)
	}
	return d, ctx.Err() // a read that was cut short says nothing about Upgradeable
}

func (s *session) readClusterVersion(ctx context.Context) (*configv1.ClusterVersion, error) {
	return kube.Find[configv1.ClusterVersion](ctx, s.cached, "", s.options.Name)
}

// writeStatus fails if the object has changed, or been replaced, since it was read.
func (s *session) writeStatus(ctx context.Context, cv *configv1.ClusterVersion) error {
	return s.cached.Status().Update(ctx, cv, client.FieldOwner(deliver.FieldManager))
}

func (s *session) createClusterVersion(ctx context.Context) error {
	if !s.options.CreateClusterVersion {
		return nil
	}
	return client.IgnoreAlreadyExists(s.cached.Create(ctx, &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: s.options.Name},
		Spec:       configv1.ClusterVersionSpec{Channel: "fast", ClusterID: configv1.ClusterID(uuid.NewString())},
	}, client.FieldOwner(deliver.FieldManager)))
}
