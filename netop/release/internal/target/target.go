// Package target works out what a ClusterVersion asks for.
package target

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/google/uuid"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Target is a release that is asked for. Version may be empty.
type Target struct {
	Image, Version string
	Force          bool
}

// Validate returns the spec without its invalid fields, and what is wrong with
// them. A desiredUpdate that is left has an image.
func Validate(cv *configv1.ClusterVersion) (spec configv1.ClusterVersionSpec, problems []string) {
	spec = *cv.Spec.DeepCopy()
	if len(validation.IsDNS1035Label(cv.Name)) > 0 {
		problems = append(problems, "metadata.name is not a DNS-1035 label")
	}
	if _, err := url.Parse(string(spec.Upstream)); err != nil {
		spec.Upstream, problems = "", append(problems, "spec.upstream is not a URL")
	}
	if id, err := uuid.Parse(string(spec.ClusterID)); spec.ClusterID != "" && (err != nil || id.Variant() != uuid.RFC4122 || id.Version() != 4) {
		spec.ClusterID, problems = "", append(problems, "spec.clusterID is not an RFC 4122 version 4 UUID")
	}
	if spec.DesiredUpdate != nil {
		if problem := resolve(spec.DesiredUpdate, cv.Status); problem != "" {
			spec.DesiredUpdate, problems = nil, append(problems, "spec.desiredUpdate"+problem)
		}
	}
	return spec, problems
}

func resolve(update *configv1.Update, status configv1.ClusterVersionStatus) (problem string) {
	switch _, err := semver.Parse(update.Version); {
	case update.Mode != "": // a mere check must never turn into an update
		return fmt.Sprintf(".mode %s is not supported", update.Mode)
	case update.Architecture != "" && update.Architecture != status.Desired.Architecture:
		return fmt.Sprintf(".architecture %s is not supported on a cluster that does not have it yet", update.Architecture)
	case update.Version == "" && update.Image == "":
		return " needs a version or an image"
	case update.Version != "" && err != nil:
		return fmt.Sprintf(".version %q is not a semantic version, such as 4.22.1", update.Version)
	case update.Image != "":
		return ""
	}
	offered := slices.DeleteFunc(slices.Clone(status.AvailableUpdates), func(r configv1.Release) bool { return r.Version != update.Version || r.Image == "" })
	earlier := slices.IndexFunc(status.History, func(h configv1.UpdateHistory) bool { return h.Version == update.Version && h.Image != "" })
	switch {
	case len(offered) == 1:
		update.Image = offered[0].Image
	case len(offered) > 1:
		return fmt.Sprintf(".version %s is offered with several images: set image too", update.Version)
	case earlier >= 0:
		update.Image = status.History[earlier].Image
	default:
		return fmt.Sprintf(".version %s is neither an available update nor in the history: set image too", update.Version)
	}
	return ""
}

// Choose returns the release to move to, given a desiredUpdate from [Validate]. Its image is empty if there is none.
func Choose(desired *configv1.Update, history []configv1.UpdateHistory, localImage string) Target {
	standing := Latest(history)
	if localImage != "" && !slices.ContainsFunc(history, func(h configv1.UpdateHistory) bool { return h.Image == localImage }) {
		standing = Target{Image: localImage}
	}
	_, installed := Completed(history)
	if desired == nil || !installed && standing.Image != "" && standing.Image != desired.Image {
		return standing
	}
	return Target{Image: desired.Image, Version: desired.Version, Force: desired.Force}
}

// Latest is the release that was accepted last.
func Latest(history []configv1.UpdateHistory) Target {
	if len(history) == 0 {
		return Target{}
	}
	return Target{Image: history[0].Image}
}

// Completed returns the newest entry that was applied in full.
func Completed(history []configv1.UpdateHistory) (_ configv1.UpdateHistory, found bool) {
	n := slices.IndexFunc(history, func(h configv1.UpdateHistory) bool { return h.State == configv1.CompletedUpdate })
	if n < 0 {
		return configv1.UpdateHistory{}, false
	}
	return history[n], true
}

// CurrentVersion is the newest completed version, else the oldest in the history.
func CurrentVersion(history []configv1.UpdateHistory) string {
	if entry, found := Completed(history); found || len(history) == 0 {
		return entry.Version
	}
	return history[len(history)-1].Version
}

// Minor is such as 4.22 for 4.22.1.
func Minor(version string) string {
	parts := strings.SplitN(version, ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// HasUnmanaged tells whether an override takes an object out of the release's hands.
func HasUnmanaged(spec configv1.ClusterVersionSpec) bool {
	return slices.ContainsFunc(spec.Overrides, func(override configv1.ComponentOverride) bool { return override.Unmanaged })
}
