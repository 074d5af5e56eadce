// Package setup is what each command that runs in a pod does first.
package setup

import (
	"fmt"
	"io"
	"log/slog"
	"math"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Logging returns the process's own logger, which libraries are routed to
// as well, and one without a threshold: the operator sets its own.
func Logging(out io.Writer, format string) (process *slog.Logger, operator logr.Logger, err error) {
	if format != "text" && format != "json" {
		return nil, logr.Logger{}, fmt.Errorf("--log-format is %q, but must be text or json", format)
	}
	handler := func(level slog.Level) slog.Handler {
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: tidyLogAttribute}
		if format == "json" {
			return slog.NewJSONHandler(out, options)
		}
		return slog.NewTextHandler(out, options)
	}
	process = slog.New(handler(slog.LevelInfo))
	slog.SetDefault(process)
	klog.SetSlogLogger(process)
	ctrllog.SetLogger(logr.FromSlogHandler(process.Handler()))
	return process, logr.FromSlogHandler(handler(math.MinInt8)), nil
}

func tidyLogAttribute(_ []string, attribute slog.Attr) slog.Attr {
	switch attribute.Key {
	case slog.LevelKey: // logr's verbosity 1 would show as DEBUG+3
		if level, ok := attribute.Value.Any().(slog.Level); ok && level < slog.LevelInfo {
			return slog.Any(slog.LevelKey, slog.LevelDebug)
		}
	case "body": // at high verbosity client-go logs whole objects, Secrets among them
		return slog.Attr{}
	}
	return attribute
}
