package controlplane

import (
	"context"
	_ "embed" // for the janitor's script
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed janitor.sh
var janitorScript string

const logLinesShown = 15

var errStopped = errors.New("the cluster has been stopped")

// group is some processes and their working folder, none of which outlives this process.
type group struct {
	folder   string
	janitor  *exec.Cmd
	lifeline io.Closer
	// failed is told why a process ended by itself.
	failed context.CancelCauseFunc

	mu      sync.Mutex
	running map[string]*process // nil once closed
}

type process struct {
	command *exec.Cmd
	exited  chan struct{}
	killed  chan struct{}
}

func newGroup(failed context.CancelCauseFunc) (*group, error) {
	folder, err := os.MkdirTemp("", "envtest-")
	if err != nil {
		return nil, err
	}
	g := &group{folder: folder, failed: failed, running: map[string]*process{}}
	g.janitor = exec.Command("/bin/sh", "-c", janitorScript, "envtest-janitor", folder)
	g.janitor.SysProcAttr = inProcessGroup(0)
	if g.lifeline, err = g.janitor.StdinPipe(); err == nil {
		err = g.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return g, nil
}

// start runs a program, unless it is running already.
func (g *group) start(path string, arguments ...string) error {
	return g.startThrough(nil, path, arguments...)
}

// startThrough has a launcher, such as nsenter, become the program.
func (g *group) startThrough(launcher []string, path string, arguments ...string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	name := filepath.Base(path)
	if g.running == nil {
		return errStopped
	} else if g.running[name] != nil {
		return nil
	}
	log, err := os.Create(g.logPath(name))
	if err != nil {
		return err
	}
	defer log.Close()
	line := slices.Concat(launcher, []string{path}, arguments)
	command := exec.Command(line[0], line[1:]...) //nolint:gosec // the servers that the test chose
	command.Dir, command.Stdout, command.Stderr = g.folder, log, log
	command.SysProcAttr = inProcessGroup(g.janitor.Process.Pid)
	// etcd takes ETCD_* variables for flags. Collecting garbage less often trades memory for CPU.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "ETCD_") })
	inherited = append(inherited, "GOGC=300")
	command.Env = inherited
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	p := &process{command: command, exited: make(chan struct{}), killed: make(chan struct{})}
	g.running[name] = p
	go func() {
		defer close(p.exited)
		_ = command.Wait() // ProcessState says the same
		select {
		case <-p.killed:
		default:
			g.failed(fmt.Errorf("%s ended (%s); %s", path, command.ProcessState, g.logTail(name)))
		}
	}()
	return nil
}

// kill does not ask: the data is thrown away, and a graceful stop waits for every client.
func (p *process) kill() {
	close(p.killed)
	_ = p.command.Process.Kill() // it may have ended already
	<-p.exited
}

func (g *group) stop(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if p := g.running[name]; p != nil {
		p.kill()
		delete(g.running, name)
	}
}

// whilePaused keeps a program from changing its files for the length of a call.
func (g *group) whilePaused(name string, call func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == nil {
		return errStopped
	}
	resume, err := pause(g.running[name].command.Process)
	if err != nil {
		return fmt.Errorf("pausing %s: %w", name, err)
	}
	return errors.Join(call(), resume())
}

func (g *group) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.running {
		p.kill()
	}
	g.running = nil
	err := errors.Join(os.RemoveAll(g.folder), g.lifeline.Close())
	_ = g.janitor.Wait() // it ends by killing itself
	return err
}

func (g *group) logPath(name string) string { return filepath.Join(g.folder, name+".log") }

func (g *group) logTail(name string) string {
	content, err := os.ReadFile(g.logPath(name))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return "the last lines of " + name + "'s log:\n" + strings.Join(lines[max(0, len(lines)-logLinesShown):], "\n")
}
