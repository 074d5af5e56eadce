// Command netop runs OpenShift's cluster network operator, and checks and renders its configuration.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses other than success.
const (
	exitRefused = 1 // the command ran, and the answer is no
	exitFailed  = 2 // the command could not run
)

// exitError makes the program end with a status of the command's choosing. Any other error is exitFailed.
type exitError struct {
	status int
	err    error // nil: the command has said all there is to say
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// untilSignal returns a context that ends at SIGINT or SIGTERM, for commands that shut down in good order.
// Other commands leave signals alone, so that they can be interrupted while they read a terminal.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	return ctx, stop
}

// invoke lets links to this program stand in for upstream's three, and for a plugin of oc or kubectl with its
// completion. Upstream's third, cluster-network-operator, has subcommands of the same names as ours.
func invoke(root *cobra.Command, commandLine []string) {
	arguments := commandLine[1:]
	switch name := strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe"); name {
	case "cluster-network-check-endpoints", "cluster-network-check-target":
		arguments = append([]string{strings.TrimPrefix(name, "cluster-network-")}, arguments...)
	case "oc_complete-netop", "kubectl_complete-netop":
		arguments = append([]string{cobra.ShellCompRequestCmd}, arguments...)
	case "oc-netop", "kubectl-netop":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: strings.Replace(name, "-", " ", 1)}
	}
	root.SetArgs(arguments)
}

func main() {
	root := newRootCommand()
	invoke(root, os.Args)
	err := root.ExecuteContext(context.Background())
	if err == nil {
		return
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{status: exitFailed, err: err}
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "netop:", err)
	}
	os.Exit(exit.status)
}
