package input

import (
	"encoding/json"
	"errors"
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

// Edits has at least one of the two objects.
type Edits struct{ Operator, Cluster *Edit }

// Edits reads the Network objects as [Reader.Networks] does.
func (r *Reader) Edits(paths ...string) (Edits, error) {
	var c collector
	switch err := r.walk(paths, c.visit); {
	case err != nil:
		return Edits{}, err
	case c.install.value != nil:
		return Edits{}, within(c.install.file, errors.New("an install-config.yaml cannot change a running cluster: give its Network objects"))
	case c.edits == Edits{}:
		return Edits{}, within(displayNames(paths), errors.New("found no Network object"))
	}
	return c.edits, nil
}
