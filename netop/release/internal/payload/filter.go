package payload

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

const (
	includePrefix          = "include.release.openshift.io/"
	excludePrefix          = "exclude.release.openshift.io/"
	featureSetAnnotation   = "release.openshift.io/feature-set"
	featureGateAnnotation  = "release.openshift.io/feature-gate"
	majorVersionAnnotation = "release.openshift.io/major-version"
	capabilityAnnotation   = "capability.openshift.io/name"

	techPreview = "TechPreviewNoUpgrade"
)

// Filter describes a cluster.
type Filter struct {
	Profile, ExcludeID string
	// FeatureSet is Default when empty.
	FeatureSet   string
	EnabledGates []string
}

// Selection is the part of a payload that is meant for one cluster.
type Selection struct {
	Manifests []Manifest
	// Hash is the versionHash of ClusterVersion's status.
	Hash string
}

// Select keeps the manifests whose annotations suit the cluster.
func (p *Payload) Select(f Filter) Selection {
	var kept []Manifest
	hash := fnv.New64()
	for _, m := range p.Manifests {
		excluded := f.ExcludeID != "" && m.Annotations[excludePrefix+f.ExcludeID] == "true"
		if m.Annotations[includePrefix+f.Profile] == "true" && !excluded && f.hasFeatures(m) && m.suitsMajor(p.Version.Major) {
			kept = append(kept, m)
			_, _ = hash.Write(m.raw) // a hash never fails
		}
	}
	return Selection{Manifests: kept, Hash: base64.URLEncoding.EncodeToString(hash.Sum(nil))}
}

// OwnGates are those that the release turns on for a profile and a feature set, if it has a FeatureGate that says so.
func (p *Payload) OwnGates(f Filter) (enabled []string) {
	for _, m := range p.Manifests {
		var gate configv1.FeatureGate
		// Its annotation is not "true", since another operator applies it.
		if _, forProfile := m.Annotations[includePrefix+f.Profile]; !forProfile || m.Group != configv1.GroupName || m.Kind != "FeatureGate" ||
			!m.suitsMajor(p.Version.Major) || json.Unmarshal(m.raw, &gate) != nil || cmp.Or(string(gate.Spec.FeatureSet), "Default") != cmp.Or(f.FeatureSet, "Default") {
			continue
		}
		for _, details := range gate.Status.FeatureGates {
			for _, on := range details.Enabled {
				enabled = append(enabled, string(on.Name))
			}
		}
	}
	return enabled
}

// FeatureSets are those that a cluster can have.
func FeatureSets() []string {
	return []string{"Default", techPreview, "DevPreviewNoUpgrade", "CustomNoUpgrade", "OKD"}
}

func (f Filter) hasFeatures(m Manifest) bool {
	sets, bySet := m.Annotations[featureSetAnnotation]
	gates, byGate := m.Annotations[featureGateAnnotation]
	if bySet {
		names := split(sets, ",")
		return !byGate && slices.Contains(names, cmp.Or(f.FeatureSet, "Default")) && containsAll(FeatureSets(), names)
	}
	for _, term := range split(gates, ",") {
		gate, negated := strings.CutPrefix(term, "-")
		enabled := slices.Contains(f.EnabledGates, gate) || gate == techPreview && f.FeatureSet == techPreview
		if enabled == negated {
			return false
		}
	}
	return true
}

func (m Manifest) suitsMajor(major uint64) bool {
	list, limited := m.Annotations[majorVersionAnnotation]
	if !limited {
		return true
	}
	if kind := m.Kind + "." + m.Group; kind != "CustomResourceDefinition.apiextensions.k8s.io" && kind != "FeatureGate.config.openshift.io" {
		return false
	}
	var wanted []uint64
	for _, term := range split(list, ",") {
		digits, negated := strings.CutPrefix(term, "-")
		number, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || negated && number == major {
			return false
		}
		if !negated {
			wanted = append(wanted, number)
		}
	}
	return len(wanted) == 0 || slices.Contains(wanted, major)
}

// Capabilities are those that must all be enabled for the manifest to be applied.
func (m Manifest) Capabilities() []string { return split(m.Annotations[capabilityAnnotation], "+") }

// EnabledBy tells whether the manifest needs no capability beyond those given.
func (m Manifest) EnabledBy(capabilities []string) bool {
	return containsAll(capabilities, m.Capabilities())
}

// ImpliedCapabilities are those that next needs for the objects that previous
// had applied. Without them an update would abandon those objects.
func ImpliedCapabilities(previous, next []Manifest, enabled []string) (implied []string) {
	applied := map[ID]bool{}
	for _, m := range previous {
		applied[m.ID] = applied[m.ID] || m.EnabledBy(enabled)
	}
	for _, m := range next {
		if applied[m.ID] {
			implied = append(implied, m.Capabilities()...)
		}
	}
	slices.Sort(implied)
	return slices.Compact(implied)
}

func split(list, separator string) (items []string) {
	for item := range strings.SplitSeq(list, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func containsAll(set, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(set, item) })
}
