package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/internal/retry"
	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/jobs"
	"example.com/netop/release/internal/payload"
	"example.com/netop/release/internal/report"
	"example.com/netop/release/internal/signature"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/updates"
)

// The steps of accepting a release. Each is a reason of the ReleaseAccepted condition.
const (
	retrievePayload      = "RetrievePayload"
	loadPayload          = "LoadPayload"
	verifyPayloadVersion = "VerifyPayloadVersion"
	preconditionChecks   = "PreconditionChecks"
	payloadLoaded        = "PayloadLoaded"
)

// candidate is a loaded release.
type candidate struct {
	*payload.Payload

	verified bool
	risks    string // what force overrode, and what the update graph warns of

	// The status loop keeps its last selection here.
	filter   payload.Filter
	selected *payload.Selection
}

func (c *candidate) satisfies(t target.Target) bool {
	return c != nil && c.Image == t.Image && (t.Version == "" || t.Version == c.Version.String())
}

// verdict is how far a target has come. It has a candidate once all steps are passed.
type verdict struct {
	condition condition.Condition
	accepted  *candidate
}

// chooseAccepted returns the release to apply, if any, and the ReleaseAccepted condition.
func (s *session) chooseAccepted(d *decision) (*candidate, condition.Condition) {
	accepted, latest := s.accepted, target.Latest(d.stored.Status.History)
	if latest.Image != "" && !accepted.satisfies(latest) {
		accepted = nil // the history decides, even if a write that seemed to fail has moved it
	}
	if resumed := s.resumption.Result(latest); accepted == nil && resumed != nil {
		accepted = resumed.accepted
	}
	judged := s.acceptance.Result(d.target)
	if judged != nil && judged.accepted != nil {
		accepted = judged.accepted
	}
	switch stored := condition.Find(d.stored.Status.Conditions, condition.ReleaseAccepted); {
	case accepted.satisfies(d.target), d.target.Image == "" && accepted != nil:
		return accepted, condition.True(condition.ReleaseAccepted, payloadLoaded, fmt.Sprintf("Loaded %s from %s", accepted.Version, accepted.Image))
	case d.target.Image == "":
		return nil, condition.Condition{}
	case judged != nil:
		return accepted, judged.condition
	case stored.Status != "" && d.stored.Generation == d.stored.Status.ObservedGeneration:
		return accepted, stored
	default:
		return accepted, underWay(retrievePayload, d.target)
	}
}

func underWay(step string, t target.Target) condition.Condition {
	return condition.Unknown(condition.ReleaseAccepted, step, "Checking "+t.Image)
}

func (s *session) startAcceptance(ctx context.Context, group *jobs.Group, d *decision) {
	// Preconditions get today's Upgradeable, even while an invalid spec keeps it out of the status.
	judged := d.next.DeepCopy()
	report.SetUpgradeable(&judged.Status, d.upgradeable, s.options.Clock.Now())
	if before := s.judged.Swap(judged); before != nil && groundsOf(before) != groundsOf(judged) {
		s.acceptanceDue.Raise()
	}

	// Only the accepted payload can tell which disabled capabilities an update must turn on.
	capabilities := judged.Status.Capabilities
	heldBack := s.startResumption(ctx, group, d) && len(capabilities.EnabledCapabilities) < len(capabilities.KnownCapabilities)
	if heldBack || d.target.Image == "" || d.accepted.satisfies(d.target) {
		s.acceptance.Clear()
		return
	}
	s.acceptance.Ensure(ctx, group, d.target, func(ctx context.Context, publish func(verdict)) {
		(&acceptor{session: s, target: d.target, publish: publish}).run(ctx, s.acceptanceDue)
	})
}

// startResumption tells whether the first attempt to load the history's release is still under way.
func (s *session) startResumption(ctx context.Context, group *jobs.Group, d *decision) (underWay bool) {
	history := d.next.Status.History
	latest := target.Latest(history)
	if d.accepted != nil || latest.Image == "" || latest.Image == d.target.Image && (d.target.Version == "" || d.target.Version == history[0].Version) {
		s.resumption.Clear()
		return false
	}
	s.resumption.Ensure(ctx, group, latest, func(ctx context.Context, publish func(verdict)) {
		(&acceptor{session: s, target: latest, publish: publish}).run(ctx, nil)
	})
	resumed := s.resumption.Result(latest)
	return resumed == nil || resumed.condition.Status != configv1.ConditionFalse
}

// grounds are what may lift a refusal, so that a change is worth another try at once.
type grounds struct {
	Generation      int64
	Reason, Message string
}

func groundsOf(cv *configv1.ClusterVersion) grounds {
	blocker := condition.Find(cv.Status.Conditions, configv1.OperatorUpgradeable)
	return grounds{Generation: cv.Generation, Reason: blocker.Reason, Message: blocker.Message}
}

// acceptor takes one target through the steps.
type acceptor struct {
	*session

	target  target.Target
	publish func(verdict)

	loaded    *candidate // kept, so that a blocked update is fetched once
	overrode  []error
	refused   bool
	announced []string // the kinds of event so far
}

func (a *acceptor) run(ctx context.Context, wake retry.Signal) {
	for failures := 0; ; failures++ {
		step, err := a.attempt(ctx)
		if err == nil {
			a.announce(ctx, corev1.EventTypeNormal, payloadLoaded, "Loaded "+a.loaded.Version.String())
			a.publish(verdict{accepted: a.loaded})
			return
		}
		event := step + "Failed"
		if step == preconditionChecks {
			event = "PreconditionBlock"
		}
		a.announce(ctx, corev1.EventTypeWarning, event, err.Error())
		a.refused = true
		a.publish(verdict{condition: condition.False(condition.ReleaseAccepted, step, fmt.Sprintf("Refused %s: %v", a.target.Image, err))})
		if !retry.After(ctx, a.options.Clock, deliver.FailurePause(a.options.Timing.Interval, failures), wake) {
			return
		}
	}
}

// begin leaves a refusal standing while it is tried again.
func (a *acceptor) begin(step string) {
	if !a.refused {
		a.publish(verdict{condition: underWay(step, a.target)})
	}
}

func (a *acceptor) attempt(ctx context.Context) (failedStep string, err error) {
	if a.loaded == nil {
		if failedStep, err = a.load(ctx); err != nil {
			return failedStep, err
		}
	}
	if !a.loaded.satisfies(a.target) {
		return verifyPayloadVersion, fmt.Errorf("it is version %s, not %s", a.loaded.Version, a.target.Version)
	}
	var risks []string
	if cv := a.judged.Load(); a.needsPreconditions(cv.Status) {
		a.begin(preconditionChecks)
		err := checkAll(ctx, a.options.Preconditions, Proposal{ClusterVersion: cv, Release: updates.ToAPI(a.loaded.Release), Reader: a.live})
		switch {
		case err == nil:
			a.announce(ctx, corev1.EventTypeNormal, "PreconditionsPassed", "All preconditions are met")
		case a.target.Force:
			a.override(ctx, "PreconditionWarn", err)
		default:
			return preconditionChecks, fmt.Errorf("UpgradePreconditionCheckFailed: %w", err)
		}
		if warning := notRecommended(cv.Status, a.loaded.Version.String()); warning != "" {
			a.announce(ctx, corev1.EventTypeWarning, "PreconditionWarn", warning)
			risks = append(risks, warning)
		}
	}
	if len(a.overrode) > 0 {
		risks = append(risks, "Forced despite: "+errors.Join(a.overrode...).Error())
	}
	a.loaded.risks = condition.Presentable(strings.Join(risks, "\n"))
	return "", nil
}

// needsPreconditions exempts what was accepted before, and the local release unless it is a downgrade.
func (a *acceptor) needsPreconditions(status configv1.ClusterVersionStatus) bool {
	if a.target.Image == target.Latest(status.History).Image {
		return false
	}
	return a.target.Image != a.options.Image || isOlder(a.local.Version.String(), status.Desired.Version)
}

func (a *acceptor) load(ctx context.Context) (failedStep string, _ error) {
	if a.target.Image == a.options.Image {
		a.loaded = &candidate{Payload: a.local}
		return "", nil
	}
	a.begin(retrievePayload)
	a.announce(ctx, corev1.EventTypeNormal, retrievePayload, "Verifying and fetching")
	verified := false
	a.overrode = nil
	if !a.wasAcceptedUnverified() {
		err := a.verify(ctx, a.target)
		if verified = err == nil; !verified && !a.target.Force {
			return retrievePayload, fmt.Errorf("ImageVerificationFailed: %w", err)
		} else if !verified {
			a.override(ctx, retrievePayload, err)
		}
	}
	fetching, cancel := context.WithTimeout(ctx, a.options.Timing.FetchTimeout)
	defer cancel()
	tree, err := a.fetch(fetching, a.target.Image)
	if err != nil {
		return retrievePayload, fmt.Errorf("UpdatePayloadRetrievalFailed: %w", err)
	}
	a.begin(loadPayload)
	a.announce(ctx, corev1.EventTypeNormal, loadPayload, "Loading")
	loaded, err := payload.Load(tree, a.target.Image, a.options.Profile)
	if err != nil {
		return loadPayload, fmt.Errorf("UpdatePayloadIntegrity: %w", err)
	}
	a.loaded = &candidate{Payload: loaded, verified: verified}
	return "", nil
}

// wasAcceptedUnverified lets a release that was forced through be resumed after a restart. A tag may have moved since.
func (a *acceptor) wasAcceptedUnverified() bool {
	history := a.judged.Load().Status.History
	return len(history) > 0 && history[0].Image == a.target.Image && !history[0].Verified && signature.Digest(a.target.Image) != ""
}

func (a *acceptor) override(ctx context.Context, event string, refusal error) {
	a.overrode = append(a.overrode, refusal)
	a.announce(ctx, corev1.EventTypeWarning, event, "Forced despite: "+refusal.Error())
}

// announce makes one event of each kind for a target, however often it is tried.
func (a *acceptor) announce(ctx context.Context, eventType, reason, message string) {
	if kind := eventType + reason; !slices.Contains(a.announced, kind) && ctx.Err() == nil {
		a.announced = append(a.announced, kind)
		a.recordEvent(ctx, eventType, reason, a.target.Image+": "+message)
	}
}
