package input

import (
	"encoding/json"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"example.com/netop/config"
)

// Edit is a Network object that is meant for a running cluster.
type Edit struct {
	File string
	// Spec is as it was written: merging tells an absent field from a null or zero one.
	Spec json.RawMessage
	// Replaces is true of an object that came from a cluster, and so is whole.
	Replaces bool
	// Generation is the one that it had there, or zero.
	Generation int64
}

// Edits are whole objects, of which either may be nil, and the patches that come after them.
type Edits struct {
	Operator, Cluster *Edit
	Patches           []Patch
	// Warnings name the fields of the objects that the API server would drop. Their specs are without those.
	Warnings []config.Problem
}

// IsZero tells whether there is neither an object nor a patch.
func (e Edits) IsZero() bool { return e.Operator == nil && e.Cluster == nil && len(e.Patches) == 0 }

// Object returns the whole object of an API group, or nil.
func (e Edits) Object(group string) *Edit {
	if group == configv1.GroupName {
		return e.Cluster
	}
	return e.Operator
}

// Touches tells whether a patch is for the Network of an API group.
func (e Edits) Touches(group string) bool {
	return slices.ContainsFunc(e.Patches, func(patch Patch) bool { return patch.Group == group })
}

// Annotates tells whether a merge patch for the Network of an API group sets an annotation.
func (e Edits) Annotates(group, annotation string) bool {
	return slices.ContainsFunc(e.Patches, func(patch Patch) bool {
		var body struct {
			Metadata struct{ Annotations map[string]*string }
		}
		return patch.Group == group && json.Unmarshal(patch.body, &body) == nil && body.Metadata.Annotations[annotation] != nil
	})
}

// Patched returns what the patches for an API group leave of a spec.
func (e Edits) Patched(group string, spec json.RawMessage) (_ json.RawMessage, warnings []config.Problem, err error) {
	for _, patch := range e.Patches {
		if patch.Group != group {
			continue
		}
		var dropped []config.Problem
		if spec, dropped, err = patch.apply(spec); err != nil {
			return nil, nil, within(patch.File, err)
		}
		warnings = append(warnings, dropped...)
	}
	return spec, warnings, nil
}

// Sources are what a command line names.
type Sources struct {
	Paths []string
	// Patches are given as text, and come after those in files.
	Patches []string
}

func (r *Reader) collect(from Sources) (*collector, error) {
	c := &collector{}
	errs := []error{r.walk(from.Paths, c.visit)}
	for _, text := range from.Patches {
		inline, used := source{name: "--patch"}, false
		inline.visit = func(o object) (bool, error) {
			found, err := c.visit(o)
			used = used || found
			return found, err
		}
		err := inline.decode([]byte(text))
		if err == nil && !used {
			err = errNoSpec
		}
		errs = append(errs, within(inline.name, err))
	}
	return c, errors.Join(errs...)
}

// Edits reads the Network objects and patches as [Reader.Networks] does. With no sources, there are none.
func (r *Reader) Edits(from Sources) (Edits, error) {
	switch c, err := r.collect(from); {
	case err != nil:
		return Edits{}, err
	case c.install.value != nil:
		return Edits{}, within(c.install.file, errors.New("an install-config.yaml cannot change a running cluster: give its Network objects"))
	case c.edits.IsZero() && len(from.Paths) > 0:
		return Edits{}, within(displayNames(from.Paths), errors.New("found no Network object and no patch"))
	default:
		return c.edits, nil
	}
}
