// Package invalid gives every constructor one error for options that it refuses.
package invalid

import (
	"cmp"
	"errors"
	"fmt"
	"time"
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

// Problems collects all that is wrong, for [errors.Join].
type Problems []error

// Require adds a problem unless ok.
func (p *Problems) Require(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

// Duration refuses a field that is negative, and fills in one that is zero.
func (p *Problems) Duration(field string, value *time.Duration, fallback time.Duration) {
	p.Require(*value >= 0, "%s is negative", field)
	*value = cmp.Or(*value, fallback)
}

// Valid takes the findings of one of apimachinery's validation functions.
func (p *Problems) Valid(field, value string, validate func(string) []string) {
	if findings := validate(value); len(findings) > 0 {
		p.Require(false, "%s %q: %s", field, value, findings[0])
	}
}
