package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// MeetClusterOperatorContract matches a ClusterOperator that the cluster-version operator, the console and must-gather can work with:
//
//   - It has Available, Progressing and Degraded, and no condition twice.
//   - Each condition is True, False or Unknown, and has a transition time. A reason is in CamelCase.
//   - A condition that calls for attention has a reason and a message.
//   - Once it is Available it has a version named operator. No version is empty or named twice.
//   - It has related objects, each named by a resource in lower case and not by a kind.
func MeetClusterOperatorContract() types.GomegaMatcher { return contract{} }

type contract struct{}

func (contract) Match(actual any) (bool, error) {
	state, err := stateOf(actual)
	if err == nil && state.operator == nil {
		err = fmt.Errorf("%s is no ClusterOperator", state.subject)
	}
	return err == nil && len(breaches(state.operator)) == 0, err
}

func (contract) FailureMessage(actual any) string {
	state, _ := stateOf(actual) // Match has succeeded with it
	return fmt.Sprintf("Expected %s to meet the ClusterOperator contract, but\n  %s\n%s", state.subject, strings.Join(breaches(state.operator), "\n  "), state)
}

func (contract) NegatedFailureMessage(actual any) string {
	return matcher{wanted: "meet the ClusterOperator contract"}.explain(actual, "not to")
}

// camelCase admits the separators with which library-go joins reasons.
var camelCase = regexp.MustCompile(`^([A-Z][A-Za-z0-9_,:]*)?$`)

func breaches(status *configv1.ClusterOperatorStatus) (found []string) {
	require := func(ok bool, format string, values ...any) {
		if !ok {
			found = append(found, fmt.Sprintf(format, values...))
		}
	}
	calm := map[configv1.ClusterStatusConditionType]configv1.ConditionStatus{"Available": "True", "Progressing": "False", "Degraded": "False", "Upgradeable": "True"}
	seen := map[configv1.ClusterStatusConditionType]configv1.ConditionStatus{}
	for _, c := range status.Conditions {
		require(seen[c.Type] == "", "it has %s twice", c.Type)
		seen[c.Type] = c.Status
		require(slices.Contains([]configv1.ConditionStatus{"True", "False", "Unknown"}, c.Status), "%s is %q", c.Type, c.Status)
		require(!c.LastTransitionTime.IsZero(), "%s has no transition time", c.Type)
		require(camelCase.MatchString(c.Reason), "%s has the reason %q, which is not in CamelCase", c.Type, c.Reason)
		require(calm[c.Type] == "" || c.Status == calm[c.Type] || c.Reason != "" && c.Message != "", "%s=%s lacks a reason or a message", c.Type, c.Status)
	}
	for _, kind := range []configv1.ClusterStatusConditionType{configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded} {
		require(seen[kind] != "", "it has no %s condition", kind)
	}
	names := sets.New[string]()
	for _, version := range status.Versions {
		require(version.Name != "" && version.Version != "" && !names.Has(version.Name), "the version named %q is empty, or named twice", version.Name)
		names.Insert(version.Name)
	}
	require(seen[configv1.OperatorAvailable] != configv1.ConditionTrue || names.Has("operator"), "it is Available without a version named operator")
	require(len(status.RelatedObjects) > 0, "it has no related objects")
	for _, object := range status.RelatedObjects {
		require(object.Resource != "" && object.Resource == strings.ToLower(object.Resource), "related object %q has the resource %q; want such as deployments", object.Name, object.Resource)
	}
	return found
}
