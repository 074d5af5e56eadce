// Package upgradeable finds what stands in the way of an update to the next minor version.
package upgradeable

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/release/internal/condition"
	"example.com/netop/release/internal/target"
)

// OverridesSet is the reason when an object is unmanaged.
const OverridesSet = "ClusterVersionOverridesSet"

const multipleReasons = "MultipleReasons"

var gateName = regexp.MustCompile(`^ack-(\d+[.]\d+)-[^-]`)

// Checker reads the cluster's ClusterOperators and admin gates.
type Checker struct {
	Reader                            client.Reader
	ConfigNamespace, ManagedNamespace string
	NoAdminGates                      bool
}

// blocker is a reason with its message. The zero value blocks nothing.
type blocker struct{ reason, message string }

// Check returns every Upgradeable condition that the ClusterVersion should have.
// deleting names unfinished deletions. While it is nil the status is believed, so that a restart lifts no block.
func (c Checker) Check(ctx context.Context, cv *configv1.ClusterVersion, deleting *[]string) (conditions []condition.Condition) {
	var blockers []blocker
	add := func(check condition.Type, b blocker) {
		if b != (blocker{}) {
			blockers, conditions = append(blockers, b), append(conditions, condition.False(configv1.OperatorUpgradeable+check, b.reason, b.message))
		}
	}
	if target.HasUnmanaged(cv.Spec) {
		add("ClusterVersionOverrides", blocker{OverridesSet, "spec.overrides makes an object unmanaged; remove that before any update"})
	}
	if !c.NoAdminGates && len(cv.Status.History) > 0 {
		add("AdminAckRequired", c.adminGates(ctx, target.Minor(target.CurrentVersion(cv.Status.History))))
	}
	add("ClusterOperators", c.operators(ctx))
	add("DeletesInProgress", deletions(cv.Status.Conditions, deleting))
	if len(blockers) == 0 {
		return nil
	}
	all := merge(blockers, multipleReasons)
	overall := condition.False(configv1.OperatorUpgradeable, all.reason, all.message)
	if len(blockers) == 1 {
		return []condition.Condition{overall}
	}
	return append(conditions, overall)
}

func deletions(stored []condition.Condition, deleting *[]string) blocker {
	const reason = "ResourceDeletesInProgress"
	if deleting == nil {
		if n := slices.IndexFunc(stored, func(c condition.Condition) bool { return c.Reason == reason }); n >= 0 {
			return blocker{reason, stored[n].Message}
		}
	} else if len(*deleting) > 0 {
		return blocker{reason, "these are still being deleted: " + strings.Join(*deleting, ", ")}
	}
	return blocker{}
}

func merge(blockers []blocker, reasonOfSeveral string) blocker {
	switch len(blockers) {
	case 0:
		return blocker{}
	case 1:
		return blockers[0]
	}
	messages := make([]string, len(blockers))
	for n, b := range blockers {
		messages[n] = "* " + b.message
	}
	slices.Sort(messages)
	return blocker{reasonOfSeveral, strings.Join(messages, "\n")}
}

func (c Checker) operators(ctx context.Context) blocker {
	var list configv1.ClusterOperatorList
	if err := c.Reader.List(ctx, &list); err != nil {
		return blocker{"FailedToListClusterOperators", err.Error()}
	}
	var blockers []blocker
	for _, operator := range list.Items {
		if found := condition.Find(operator.Status.Conditions, configv1.OperatorUpgradeable); found.Status == configv1.ConditionFalse {
			blockers = append(blockers, blocker{found.Reason, fmt.Sprintf("cluster operator %s is not ready for a minor update: %s", operator.Name, found.Message)})
		}
	}
	return merge(blockers, "ClusterOperatorsNotUpgradeable")
}

func (c Checker) adminGates(ctx context.Context, minor string) blocker {
	var gates, acks corev1.ConfigMap
	if err := c.Reader.Get(ctx, client.ObjectKey{Namespace: c.ManagedNamespace, Name: "admin-gates"}, &gates); err != nil {
		return blocker{"UnableToAccessAdminGatesConfigMap", fmt.Sprintf("cannot read ConfigMap %s/admin-gates: %v", c.ManagedNamespace, err)}
	}
	if err := c.Reader.Get(ctx, client.ObjectKey{Namespace: c.ConfigNamespace, Name: "admin-acks"}, &acks); err != nil {
		return blocker{"UnableToAccessAdminAcksConfigMap", fmt.Sprintf("cannot read ConfigMap %s/admin-acks: %v", c.ConfigNamespace, err)}
	}
	var blockers []blocker
	for _, name := range slices.Sorted(maps.Keys(gates.Data)) {
		switch match := gateName.FindStringSubmatch(name); {
		case match == nil:
			blockers = append(blockers, blocker{"AdminAckConfigMapGateNameError", fmt.Sprintf("admin gate %s is not named ack-MAJOR.MINOR-TOPIC", name)})
		case match[1] != minor:
		case gates.Data[name] == "":
			blockers = append(blockers, blocker{"AdminAckConfigMapGateValueError", fmt.Sprintf("admin gate %s has no description", name)})
		case acks.Data[name] != "true":
			blockers = append(blockers, blocker{"AdminAckRequired", gates.Data[name]})
		}
	}
	if len(blockers) > 0 && !slices.ContainsFunc(blockers, func(b blocker) bool { return b.reason != blockers[0].reason }) {
		return merge(blockers, blockers[0].reason)
	}
	return merge(blockers, multipleReasons)
}
