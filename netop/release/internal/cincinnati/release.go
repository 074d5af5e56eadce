// Package cincinnati reads an update graph, as OpenShift's update service sends it.
package cincinnati

import (
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// Release is a node of the graph, and what a payload says of itself.
type Release struct {
	Version    semver.Version
	Image, URL string
	// Channels are sorted and distinct.
	Channels []string
}

// Metadata is the free-form part of a node, or of a payload's release-metadata.
type Metadata map[string]any

// URL is that of the release notes.
func (m Metadata) URL() string { return m.text("url") }

// Channels are sorted and distinct.
func (m Metadata) Channels() []string {
	channels := strings.FieldsFunc(m.text("io.openshift.upgrades.graph.release.channels"), func(r rune) bool { return r == ',' || r == ' ' })
	slices.Sort(channels)
	return slices.Compact(channels)
}

// Multi tells whether the release is for several architectures.
func (m Metadata) Multi() bool {
	return strings.EqualFold(m.text("release.openshift.io/architecture"), "multi")
}

func (m Metadata) text(key string) string {
	value, _ := m[key].(string)
	return value
}
