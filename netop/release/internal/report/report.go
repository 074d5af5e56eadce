// Package report works out a ClusterVersion's status. It makes no request.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/signature"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/updates"
)

const invalidReason = "InvalidClusterVersion"

// Accepted is the release that is being applied.
type Accepted struct {
	Release  configv1.Release
	Verified bool
	// Risks are the refusals that force overrode.
	Risks        string
	Hash         string
	Capabilities target.Capabilities
	Progress     deliver.Progress
}

// State is all that a status is made from.
type State struct {
	Generation int64
	// Problems are those of the spec.
	Problems []string
	// Acceptance is the ReleaseAccepted condition. Zero: there is no image to accept.
	Acceptance condition.Condition
	// Accepted is nil until a payload is loaded, and Updates until the service has answered.
	Accepted *Accepted
	Updates  *updates.Result
	Patience Patience
	Now      time.Time
}

type editor struct {
	*configv1.ClusterVersionStatus
	State
}

func (e editor) set(c condition.Condition) { condition.Set(&e.Conditions, c, e.Now) }

func (e editor) find(t condition.Type) condition.Condition { return condition.Find(e.Conditions, t) }

// Update brings a status in line with the state. What the state does not know yet is left as it is.
func Update(status *configv1.ClusterVersionStatus, state State) {
	e := editor{status, state}
	status.ObservedGeneration = state.Generation
	for _, t := range []condition.Type{configv1.OperatorAvailable, condition.Failing, configv1.OperatorProgressing, configv1.RetrievedUpdates} {
		if e.find(t).Status == "" {
			e.set(condition.False(t, "", ""))
		}
	}
	e.validity()
	e.updates()
	if state.Acceptance.Type == "" {
		e.set(condition.True(condition.Failing, "NoDesiredImage", "No release image is configured, and spec.desiredUpdate names none"))
		return
	}
	e.set(state.Acceptance)
	if state.Accepted == nil {
		return
	}
	added := record(&status.History, state.Accepted, state.Accepted.Progress.Completed, metav1.NewTime(state.Now))
	status.VersionHash = state.Accepted.Hash
	e.desired()
	e.capabilities()
	if completed, found := target.Completed(status.History); found {
		e.set(condition.True(configv1.OperatorAvailable, "", "Done applying "+cmp.Or(completed.Version, completed.Image, "<unknown>")))
	}
	e.progress(added)
}

func (e editor) validity() {
	if len(e.Problems) == 0 {
		e.Conditions = slices.DeleteFunc(e.Conditions, func(c condition.Condition) bool { return c.Type == condition.Invalid })
		return
	}
	e.set(condition.True(condition.Invalid, invalidReason, strings.Join(e.Problems, "\n")))
}

func (e editor) updates() {
	if e.Updates == nil {
		return
	}
	e.set(e.Updates.Retrieved)
	before := map[string][]metav1.Condition{}
	for _, update := range e.ConditionalUpdates {
		before[update.Release.Version] = update.Conditions
	}
	e.AvailableUpdates, e.ConditionalUpdates = e.Updates.Available, nil
	for _, update := range e.Updates.Conditional {
		verdict := update.Conditions[0]
		verdict.LastTransitionTime, update.Conditions = metav1.NewTime(e.Now), before[update.Release.Version]
		meta.SetStatusCondition(&update.Conditions, verdict)
		e.ConditionalUpdates = append(e.ConditionalUpdates, update)
	}
}

// desired takes from the graph what the payload does not say.
func (e editor) desired() {
	desired := e.Accepted.Release
	nodes := []configv1.Release{e.Desired} // until the service answers, what it said before
	if e.Updates != nil {
		nodes = append([]configv1.Release{e.Updates.Current}, e.Updates.Available...)
	}
	digest := signature.Digest(desired.Image)
	if n := slices.IndexFunc(nodes, func(node configv1.Release) bool {
		return node.Image == desired.Image || digest != "" && signature.Digest(node.Image) == digest
	}); n >= 0 {
		if desired.URL = cmp.Or(desired.URL, nodes[n].URL); len(desired.Channels) == 0 {
			desired.Channels = nodes[n].Channels
		}
	}
	desired.DeepCopyInto(&e.Desired)
}

func (e editor) capabilities() {
	capabilities := e.Accepted.Capabilities
	e.Capabilities.KnownCapabilities = target.Convert[configv1.ClusterVersionCapability](capabilities.Known)
	e.Capabilities.EnabledCapabilities = target.Convert[configv1.ClusterVersionCapability](capabilities.Enabled)
	if len(capabilities.Implicit) == 0 {
		e.set(condition.False(condition.ImplicitlyEnabledCapabilities, "AsExpected", "The enabled capabilities are those of the spec"))
		return
	}
	e.set(condition.True(condition.ImplicitlyEnabledCapabilities, "CapabilitiesImplicitlyEnabled",
		"Capabilities in use cannot be turned off: "+strings.Join(capabilities.Implicit, ", ")))
}

// SetUpgradeable replaces the conditions whose type starts with Upgradeable.
func SetUpgradeable(status *configv1.ClusterVersionStatus, wanted []condition.Condition, now time.Time) {
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c condition.Condition) bool {
		return strings.HasPrefix(string(c.Type), string(configv1.OperatorUpgradeable)) && condition.Find(wanted, c.Type).Type == ""
	})
	for _, c := range wanted {
		condition.Set(&status.Conditions, c, now)
	}
}

// GiveUp says that the status can no longer be worked out.
func GiveUp(status *configv1.ClusterVersionStatus, cause error, now time.Time) {
	progressing := cmp.Or(condition.Find(status.Conditions, configv1.OperatorProgressing), condition.False(configv1.OperatorProgressing, "", ""))
	progressing.Message = cause.Error()
	for _, c := range []condition.Condition{condition.True(condition.Failing, "", cause.Error()), condition.False(configv1.OperatorAvailable, "", ""), progressing} {
		condition.Set(&status.Conditions, c, now)
	}
}
