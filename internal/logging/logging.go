// Package logging gives each instance a verbosity of its own.
package logging

import (
	"context"
	"sync/atomic"

	"github.com/go-logr/logr"
)

// Or returns the logger of an instance's options, or if that is zero the context's.
func Or(ctx context.Context, log logr.Logger) logr.Logger {
	if log.GetSink() == nil {
		return logr.FromContextOrDiscard(ctx)
	}
	return log
}

// Into returns a context whose logger is that of [Or], at the verbosity [Normal] and with the values.
func Into(ctx context.Context, log logr.Logger, keysAndValues ...any) context.Context {
	return logr.NewContext(ctx, new(Verbosity).Limit(Or(ctx, log)).WithValues(keysAndValues...))
}

// Normal is the verbosity of operatorLogLevel Normal.
const Normal = 2

// Verbosity is the highest level that is logged. The zero value is [Normal].
type Verbosity struct{ aboveNormal atomic.Int64 }

// Set takes effect at once in every logger from [Verbosity.Limit].
func (v *Verbosity) Set(level int) { v.aboveNormal.Store(int64(level - Normal)) }

// Limit returns a logger that passes on to log what the verbosity allows.
func (v *Verbosity) Limit(log logr.Logger) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(sink{LogSink: log.WithCallDepth(1).GetSink(), verbosity: v})
}

type sink struct {
	logr.LogSink

	verbosity *Verbosity
}

func (s sink) Enabled(level int) bool {
	return int64(level-Normal) <= s.verbosity.aboveNormal.Load() && s.LogSink.Enabled(level)
}

func (s sink) Info(level int, message string, keysAndValues ...any) {
	// At level 8 client-go logs bodies to the context's logger, those of Secrets too.
	if message != "Request Body" && message != "Response Body" {
		s.LogSink.Info(level, message, keysAndValues...)
	}
}

func (s sink) Error(err error, message string, keysAndValues ...any) {
	s.LogSink.Error(err, message, keysAndValues...) // keeps the call depth of Info
}

func (s sink) WithValues(keysAndValues ...any) logr.LogSink {
	return sink{LogSink: s.LogSink.WithValues(keysAndValues...), verbosity: s.verbosity}
}

func (s sink) WithName(name string) logr.LogSink {
	return sink{LogSink: s.LogSink.WithName(name), verbosity: s.verbosity}
}
