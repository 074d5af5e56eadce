// Package invalid gives every constructor one error for options that it refuses.
package invalid

import (
	"errors"
	"fmt"
)

// ErrOptions is each public package's ErrInvalidOptions.
var ErrOptions = errors.New("invalid options")

// Options marks *err, unless it is nil, as package pkg's refusal. A constructor
// whose every error is about its options defers it.
func Options(pkg string, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%s: %w: %w", pkg, ErrOptions, *err)
	}
}
