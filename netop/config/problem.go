package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Verdict says why a configuration was refused.
type Verdict string

const (
	// Invalid is a configuration that no cluster could run.
	Invalid Verdict = "invalid"
	// Unsafe is a valid configuration that the running cluster cannot be changed to.
	Unsafe Verdict = "unsafe"
)

// Problem is one thing that is wrong or doubtful.
type Problem struct {
	// Field is the path in the Network object, such as spec.clusterNetwork[0].hostPrefix.
	Field string `json:"field"`
	// Message says what is wrong and how to put it right. Its wording may change.
	Message string `json:"message"`
}

// String returns the field and the message on one line.
func (p Problem) String() string { return p.Field + ": " + p.Message }

// Error is a refused configuration.
type Error struct {
	Verdict Verdict
	// Problems has every reason for the verdict, in a stable order.
	Problems []Problem
}

// Rejection returns nil unless err is an API server's answer that fields of a Network object are invalid.
func Rejection(err error) *Error {
	rejection, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || rejection.ErrStatus.Details == nil || len(rejection.ErrStatus.Details.Causes) == 0 {
		return nil
	}
	refusal := &Error{Verdict: Invalid}
	for _, cause := range rejection.ErrStatus.Details.Causes {
		if cause.Field == "" || cause.Field == "<nil>" { // a rule about the whole object
			cause.Field = "spec"
		}
		refusal.Problems = append(refusal.Problems, Problem{Field: cause.Field, Message: cause.Message})
	}
	return refusal
}

// maxSpelledOut keeps an error's text small enough for a status condition.
const maxSpelledOut = 25

// Error spells out the first 25 problems and counts the rest.
func (e *Error) Error() string {
	var parts []string
	for _, problem := range e.Problems[:min(len(e.Problems), maxSpelledOut)] {
		parts = append(parts, "["+problem.String()+"]")
	}
	if rest := len(e.Problems) - maxSpelledOut; rest > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", rest))
	}
	what := "invalid configuration"
	if e.Verdict == Unsafe {
		what = "unsafe configuration change"
	}
	return what + ": " + strings.Join(parts, ", ")
}

// report collects problems, each once. Users' text goes into a message as %.80q: quoted and cut short.
type report struct {
	errors, warnings []Problem
	seen             map[Problem]bool
}

// note is report.refuse or report.warn, for a check whose weight depends on the caller.
type note func(field, format string, args ...any)

func (r *report) refuse(field, format string, args ...any) {
	r.add(&r.errors, Problem{field, fmt.Sprintf(format, args...)})
}

func (r *report) warn(field, format string, args ...any) {
	r.add(&r.warnings, Problem{field, fmt.Sprintf(format, args...)})
}

func (r *report) add(list *[]Problem, problems ...Problem) {
	if r.seen == nil {
		r.seen = map[Problem]bool{}
	}
	for _, problem := range problems {
		if !r.seen[problem] {
			r.seen[problem], *list = true, append(*list, problem)
		}
	}
}

// escalate makes an error of a warning.
func (r *report) escalate(problem Problem) {
	r.warnings = slices.DeleteFunc(r.warnings, func(warning Problem) bool { return warning == problem })
	r.errors = append(r.errors, problem)
}

// err is nil if nothing was refused.
func (r *report) err(verdict Verdict) error {
	if len(r.errors) == 0 {
		return nil
	}
	return &Error{Verdict: verdict, Problems: r.errors}
}

func index(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }

// oneOf lists choices as "A, B or C".
func oneOf[S ~string](choices []S) string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
