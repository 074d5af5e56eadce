package envtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/poll"
	"example.com/netop/render"
)

// operatorLimit leaves time for an install on real nodes.
const operatorLimit = 10 * time.Minute

// Release makes up a release for the network operator, with each image named example.invalid/TAG:VERSION.
// That suits simulated nodes, which pull nothing. [render.ReadRelease] reads a real one.
func Release(version string) render.Release {
	images := render.ImagesByTag(func(tag string) string { return "example.invalid/" + tag + ":" + version })
	return render.Release{Version: version, Image: releaseImage(version), Images: images}
}

// AwaitOperator waits until the ClusterOperator of a name, such as "network", reports
// the version and is Available, and neither Progressing nor Degraded.
// When ctx ends, or after ten minutes, it fails with what the operator last reported.
//
// It goes by what is published, so right after a change it may return before the operator has noticed that.
func (c *Cluster) AwaitOperator(ctx context.Context, name, version string) error {
	ctx, cancel := context.WithTimeout(ctx, operatorLimit)
	defer cancel()
	var last string
	if poll.Until(ctx, func(ctx context.Context) bool {
		var operator configv1.ClusterOperator
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &operator); err != nil {
			last = cmp.Or(last, err.Error())
			return false
		}
		last = describeOperator(operator.Status)
		return isSettled(operator.Status, version)
	}) != nil {
		return fmt.Errorf("waiting for ClusterOperator %s to settle at %s: %w: %s", name, version, context.Cause(ctx), last)
	}
	return nil
}

func isSettled(status configv1.ClusterOperatorStatus, version string) bool {
	is := func(kind configv1.ClusterStatusConditionType, wanted configv1.ConditionStatus) bool {
		return slices.ContainsFunc(status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == kind && c.Status == wanted })
	}
	return slices.Contains(status.Versions, configv1.OperandVersion{Name: "operator", Version: version}) &&
		is(configv1.OperatorAvailable, configv1.ConditionTrue) &&
		is(configv1.OperatorProgressing, configv1.ConditionFalse) && is(configv1.OperatorDegraded, configv1.ConditionFalse)
}

func describeOperator(status configv1.ClusterOperatorStatus) string {
	lines := []string{fmt.Sprint("its versions are ", status.Versions)}
	for _, c := range status.Conditions {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
	}
	return strings.Join(lines, "\n  ")
}
