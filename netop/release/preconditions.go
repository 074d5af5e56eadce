package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/target"
	"example.com/netop/release/internal/upgradeable"
)

// Precondition is asked before an update starts. Any error refuses it, unless
// force is set; a [*Refusal] adds a reason. A refused update is tried again.
type Precondition struct {
	Name  string
	Check func(context.Context, Proposal) error
}

// Proposal is an update that has been verified and loaded.
type Proposal struct {
	// ClusterVersion is the cluster before the update. It must not be modified.
	ClusterVersion *configv1.ClusterVersion
	Release        configv1.Release
	// Reader does not cache. It takes OpenShift's config types, core and apps types, and unstructured objects.
	Reader client.Reader
}

// Refusal is a [Precondition]'s objection.
type Refusal struct {
	// Reason is one word, such as LowDesiredVersion.
	Reason, Message string
}

// Error is the reason and the message.
func (r *Refusal) Error() string { return r.Reason + ": " + r.Message }

// DefaultPreconditions refuse a minor update while Upgradeable is False, any
// update while an object is unmanaged, a downgrade other than to the previous
// patch release, and an update that skips a minor version.
func DefaultPreconditions() []Precondition {
	return []Precondition{
		{Name: "ClusterVersionUpgradeable", Check: checkUpgradeable},
		{Name: "ClusterVersionRollback", Check: checkRollback},
		{Name: "ClusterVersionGiantHop", Check: checkHop},
	}
}

// EtcdRecentBackup refuses a minor update until the ClusterOperator etcd has RecentBackup=True.
func EtcdRecentBackup() Precondition {
	return Precondition{Name: "EtcdRecentBackup", Check: checkBackup}
}

func checkUpgradeable(_ context.Context, p Proposal) error {
	status, minor := p.ClusterVersion.Status, target.Minor(p.Release.Version)
	switch blocker := condition.Find(status.Conditions, configv1.OperatorUpgradeable); {
	case blocker.Status != configv1.ConditionFalse || len(status.History) == 0:
		return nil
	// A minor update that is under way may still be turned to another of its patch releases.
	case minor != target.Minor(target.CurrentVersion(status.History)) && minor != target.Minor(status.Desired.Version):
		return &Refusal{Reason: blocker.Reason, Message: blocker.Message}
	case target.HasUnmanaged(p.ClusterVersion.Spec):
		return &Refusal{Reason: upgradeable.OverridesSet, Message: "no update is safe while spec.overrides makes an object unmanaged"}
	}
	return nil
}

func checkRollback(_ context.Context, p Proposal) error {
	status := p.ClusterVersion.Status
	if !isOlder(p.Release.Version, status.Desired.Version) {
		return nil
	}
	previous := slices.IndexFunc(status.History, func(entry configv1.UpdateHistory) bool { return entry.Version != status.Desired.Version })
	if previous >= 0 && status.History[previous].Version == p.Release.Version && target.Minor(p.Release.Version) == target.Minor(status.Desired.Version) {
		return nil
	}
	return &Refusal{Reason: "LowDesiredVersion", Message: fmt.Sprintf(
		"%s is older than %s; a cluster can only go back to the patch release that it had last", p.Release.Version, status.Desired.Version)}
}

func checkHop(_ context.Context, p Proposal) error {
	from, to, known := parseBoth(p.ClusterVersion.Status.Desired.Version, p.Release.Version)
	switch {
	case !known || from.Major == 4 && to.Major == 5 && to.Minor == 0:
		return nil
	case to.Major > from.Major:
		return &Refusal{Reason: "MajorVersionUpdate", Message: fmt.Sprintf("%s is of a later major version than %s", to, from)}
	case to.Major == from.Major && to.Minor > from.Minor+1:
		return &Refusal{Reason: "MultipleMinorVersionsUpdate", Message: fmt.Sprintf("update to %d.%d before %s", from.Major, from.Minor+1, to)}
	}
	return nil
}

func checkBackup(ctx context.Context, p Proposal) error {
	current := target.CurrentVersion(p.ClusterVersion.Status.History)
	if !isOlder(current, p.Release.Version) || target.Minor(current) == target.Minor(p.Release.Version) {
		return nil
	}
	var etcd configv1.ClusterOperator
	if err := p.Reader.Get(ctx, client.ObjectKey{Name: "etcd"}, &etcd); err != nil {
		return &Refusal{Reason: "UnableToGetEtcdOperator", Message: err.Error()}
	}
	switch backup := condition.Find(etcd.Status.Conditions, "RecentBackup"); backup.Status {
	case configv1.ConditionTrue:
		return nil
	case "":
		return &Refusal{Reason: "EtcdRecentBackupNotSet", Message: "cluster operator etcd has no RecentBackup condition"}
	default:
		return &Refusal{Reason: backup.Reason, Message: backup.Message}
	}
}

// notRecommended is the warning for a conditional update whose risks may apply. It refuses nothing.
func notRecommended(status configv1.ClusterVersionStatus, version string) string {
	for _, update := range status.ConditionalUpdates {
		verdict := meta.FindStatusCondition(update.Conditions, "Recommended")
		if update.Release.Version == version && verdict != nil && verdict.Status != metav1.ConditionTrue {
			return fmt.Sprintf("Not recommended: %s: %s", verdict.Reason, verdict.Message)
		}
	}
	return ""
}

func parseBoth(a, b string) (_, _ semver.Version, ok bool) {
	first, firstErr := semver.Parse(a)
	second, secondErr := semver.Parse(b)
	return first, second, firstErr == nil && secondErr == nil
}

func isOlder(a, b string) bool {
	first, second, known := parseBoth(a, b)
	return known && first.LT(second)
}

// checkAll asks every precondition, so that an administrator learns of all objections at once.
func checkAll(ctx context.Context, preconditions []Precondition, p Proposal) error {
	var errs []error
	for _, precondition := range preconditions {
		if err := precondition.Check(ctx, p); err != nil {
			errs = append(errs, fmt.Errorf("precondition %s: %w", precondition.Name, err))
		}
	}
	return errors.Join(errs...)
}
