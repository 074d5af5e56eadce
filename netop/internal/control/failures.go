package control

import (
	"errors"
	"fmt"
	"slices"
)

const keptFailures = 20

// Failures joins the errors of a run over any number of objects. It keeps the first few, and counts the rest.
type Failures struct {
	kept []error
	more int
}

// Add ignores nil, and an error that it has already.
func (f *Failures) Add(err error) {
	switch {
	case err == nil, slices.ContainsFunc(f.kept, func(kept error) bool { return errors.Is(kept, err) }):
	case len(f.kept) < keptFailures:
		f.kept = append(f.kept, err)
	default:
		f.more++
	}
}

// Err is nil if nothing was added.
func (f *Failures) Err() error {
	if f.more == 0 {
		return errors.Join(f.kept...)
	}
	return fmt.Errorf("%w\nand %d more", errors.Join(f.kept...), f.more)
}
