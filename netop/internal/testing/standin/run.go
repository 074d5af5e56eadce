package standin

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/internal/testing/suite"
)

//go:embed enter.sh
var enter string

// Isolated is a command that runs as root of new user, mount, network and
// process namespaces, and takes all its children with it when it ends.
func Isolated(ctx context.Context, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "unshare", append([]string{"--map-root-user", "--mount", "--net", "--pid", "--kill-child", "--"}, command...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

var namespacesWork = sync.OnceValue(func() error {
	return Isolated(context.Background(), "mount", "-t", "proc", "proc", "/proc").Run()
})

// RequireNamespaces skips a test where [Isolated] does not work, or fails it if CI is set.
// Containers are slow to start, so -short skips it too.
func RequireNamespaces(t T) {
	t.Helper()
	suite.SkipIfShort(t)
	if err := namespacesWork(); err != nil {
		Missing(t, "unshare, and the right to create user namespaces: "+err.Error())
	}
}

// Missing skips a test for want of something, or fails it if CI is set.
func Missing(t T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Container is a container that is ready to run.
type Container struct {
	// Files are the container's, with its volumes mounted.
	Files
	Spec *corev1.Container
	// Entrypoint is the image's, for a container without a command.
	Entrypoint []string

	env map[string]string
}

// Setenv sets a variable that comes from the image or the kubelet.
func (c *Container) Setenv(name, value string) { c.env[name] = value }

// Run runs the container's command until it ends.
func (c *Container) Run() Result {
	c.t.Helper()
	command := c.Entrypoint
	if len(c.Spec.Command) > 0 {
		command = c.expand(c.Spec.Command)
	}
	if len(command) == 0 {
		c.t.Fatalf("container %s has no command: set Entrypoint", c.Spec.Name)
	}
	return c.Exec(slices.Concat(command, c.expand(c.Spec.Args))...)
}

// Probe runs an exec probe, such as Spec.ReadinessProbe.
func (c *Container) Probe(probe *corev1.Probe) Result {
	c.t.Helper()
	return c.Exec(c.expand(probe.Exec.Command)...)
}

// Hook runs an exec hook, such as Spec.Lifecycle.PreStop. The kubelet expands nothing in those.
func (c *Container) Hook(hook *corev1.LifecycleHandler) Result {
	c.t.Helper()
	return c.Exec(hook.Exec.Command...)
}

func (c *Container) expand(words []string) []string {
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = Expand(word, c.env)
	}
	return expanded
}

// Exec runs any command in the container. One that is still running after two minutes fails the test.
func (c *Container) Exec(command ...string) Result {
	c.t.Helper()
	c.must(os.RemoveAll(c.Path("/.standin/calls")))
	c.Mkdir("/.standin/calls")
	c.Write("/.standin/naps", "")
	env := map[string]string{"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOSTNAME": PodName, "HOME": "/"}
	maps.Copy(env, c.env)
	var variables strings.Builder
	for name, value := range env {
		variables.WriteString(name + "=" + value + "\x00")
	}
	c.Write("/.standin/env", variables.String())

	args := []string{"bash", "-c", enter, "enter", c.root}
	for _, m := range c.mounts {
		mode := "rw"
		if m.readOnly {
			mode = "ro"
		}
		args = append(args, m.source, m.target, mode)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := Isolated(ctx, slices.Concat(args, []string{"--"}, command)...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil || c.Exists("/.standin/broken") {
		c.t.Fatalf("running container %s: %v\n%s", c.Spec.Name, errors.Join(err, ctx.Err()), output)
	}
	return Result{ExitCode: cmd.ProcessState.ExitCode(), Output: string(output), Calls: c.calls(), t: c.t}
}

func (c *Container) calls() []Call {
	var calls []Call
	for _, name := range c.List("/.standin/calls") {
		fields := strings.Split(c.Read("/.standin/calls/"+name), "\x00")
		if len(fields) < 3 {
			continue // killed as it started
		}
		count, err := strconv.Atoi(fields[1])
		c.must(err)
		call := Call{Path: fields[0], Args: fields[2 : 2+count], Env: map[string]string{}}
		for _, variable := range fields[2+count:] {
			if key, value, ok := strings.Cut(variable, "="); ok {
				call.Env[key] = value
			}
		}
		calls = append(calls, call)
	}
	return calls
}

// Result is what one run did.
type Result struct {
	// ExitCode is 143 for a container that [Terminate] killed.
	ExitCode int
	// Output has standard output and standard error.
	Output string
	// Calls are those of stand-ins, in order.
	Calls []Call

	t T
}

// Call is one call of a stand-in.
type Call struct {
	Path string
	Args []string
	Env  map[string]string
}

// String is the program's base name and its arguments, separated by spaces.
func (c Call) String() string {
	return strings.Join(append([]string{filepath.Base(c.Path)}, c.Args...), " ")
}

// CallsOf returns the calls of the program with a base name.
func (r Result) CallsOf(program string) []Call {
	return slices.DeleteFunc(slices.Clone(r.Calls), func(c Call) bool { return filepath.Base(c.Path) != program })
}

// Last returns the last call of the program with a base name. There must be one.
func (r Result) Last(program string) Call {
	r.t.Helper()
	calls := r.CallsOf(program)
	if len(calls) == 0 {
		r.t.Fatalf("%s was never called; exit code %d, output:\n%s", program, r.ExitCode, r.Output)
	}
	return calls[len(calls)-1]
}

// Lines returns every call as [Call.String] has it.
func (r Result) Lines() []string {
	lines := make([]string, len(r.Calls))
	for i, call := range r.Calls {
		lines[i] = call.String()
	}
	return lines
}
