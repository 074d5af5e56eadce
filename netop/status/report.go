package status

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/internal/redact"
)

const (
	// gracePeriod is how long a transient failure stays hidden.
	gracePeriod = 2 * time.Minute
	// maxMessage is in bytes, and well within what any condition's schema allows.
	maxMessage = 8 << 10

	// sourceOperatorConfig fails while the operator's object cannot be read. It comes
	// first, since nothing else can be published there either.
	sourceOperatorConfig Source = "OperatorConfig"
	// sourceStatus fails while the status itself cannot be worked out or written in full.
	sourceStatus Source = "Status"
)

// validReason is what a HostedControlPlane accepts.
var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]{0,254}[A-Za-z0-9_])?$`)

// Failure is the current failure of one source.
type Failure struct {
	Source Source
	// Err has the message that Degraded would show, and unwraps to what was reported.
	Err *Error
	// Since is when the source first failed after its last success.
	Since time.Time
	// Shown is false while a transient failure is in its first two minutes.
	// Degraded has the reason and message of the first failure that is shown.
	Shown bool
}

// Report records the latest outcome of a source; nil clears its failure. An
// error that holds no [*Error] shows at once, with the reason InternalError.
// Report makes no request.
func (m *Manager) Report(source Source, err error) {
	if m.record(source, err) {
		m.options.OnChange()
	}
}

func (m *Manager) record(source Source, err error) (changed bool) {
	var failure *Error
	if err != nil {
		failure = publishable(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if source == SourceMainPass && !m.plan.reported {
		m.plan.reported, changed = true, true
	}
	old, wasFailing := m.failures[source]
	if failure == nil {
		delete(m.failures, source)
		m.succeeded[source] = true
		return changed || wasFailing
	}
	if !wasFailing {
		m.failures[source] = Failure{Source: source, Err: failure, Since: m.options.Clock.Now()}
		return true
	}
	m.failures[source] = Failure{Source: source, Err: failure, Since: old.Since}
	return changed || old.Err.Transient != failure.Transient || old.Err.Error() != failure.Error()
}

// Failures returns the failure of every failing source, hidden ones too, in
// the order in which Degraded prefers them.
func (m *Manager) Failures() []Failure {
	return m.failuresAt(m.options.Clock.Now())
}

func (m *Manager) failuresAt(now time.Time) []Failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	var failures []Failure
	for source, failure := range m.failures {
		// A failure that outlasts a restart has had its two minutes.
		outlasted := failure.Err.Reason == m.inherited && !m.succeeded[source]
		failure.Shown = !failure.Err.Transient || outlasted || now.Sub(failure.Since) >= gracePeriod
		failure.Err = new(*failure.Err)
		failures = append(failures, failure)
	}
	slices.SortFunc(failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(rank(a.Source), rank(b.Source)), cmp.Compare(a.Source, b.Source))
	})
	return failures
}

// BuiltIn tells whether the source is one that this package names.
func (s Source) BuiltIn() bool { return rank(s) < rank("") }

func rank(source Source) int {
	order := []Source{
		sourceOperatorConfig, SourcePanic, SourceClusterConfig, SourceMainPass, SourceProxy, SourceCAInjector,
		SourceMachineConfig, SourcePKI, SourceEgressRouter, SourceRolloutHung, SourceCrashingPods,
		SourceAbsentPods, SourceCSRSigner, SourceInfrastructure, SourceDashboards, sourceStatus,
	}
	if i := slices.Index(order, source); i >= 0 {
		return i
	}
	return len(order)
}

// publishable returns err with a reason and a message that are fit for a condition.
func publishable(err error) *Error {
	failure, text := &Error{Reason: ReasonInternalError}, err.Error()
	if given, ok := errors.AsType[*Error](err); ok {
		failure.Transient = given.Transient
		if validReason.MatchString(string(given.Reason)) {
			failure.Reason = given.Reason
			text = strings.Replace(text, string(given.Reason)+": ", "", 1)
		}
	}
	failure.Err = redact.Reworded(err, clean(text))
	return failure
}

// clean returns text as the API server will store it, so that it compares equal later.
func clean(text string) string { return redact.Message(text, maxMessage) }

// failureOf is nil if there are no lines.
func failureOf(reason Reason, transient bool, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return &Error{Reason: reason, Err: errors.New(strings.Join(lines, "\n")), Transient: transient}
}
