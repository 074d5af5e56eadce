package machine

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/vishvananda/netns"
)

//go:embed scripts/*.sh
var scripts embed.FS

// searchPath replaces the user's, which means nothing on a machine.
const searchPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func script(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(text)
}

// holder is a script that keeps namespaces alive until its standard input ends,
// which it does at the latest when this process dies.
type holder struct {
	pid      int
	lifeline io.WriteCloser
	ended    chan struct{}
}

// hold runs a script in new namespaces, and waits for its line on descriptor 3. Further files follow that.
func hold(ctx context.Context, folder, name string, namespaces, env []string, files ...*os.File) (*holder, error) {
	logPath := filepath.Join(folder, name+".log")
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ready, readyWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ready.Close()

	command := exec.Command("unshare", append(namespaces, "/bin/sh", "-c", script(name))...) //nolint:gosec // our own script
	command.Dir, command.Stdout, command.Stderr = folder, log, log
	command.Env, command.ExtraFiles = append([]string{searchPath}, env...), append([]*os.File{readyWriter}, files...)
	h := &holder{ended: make(chan struct{})}
	if h.lifeline, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	if err = errors.Join(err, readyWriter.Close()); err != nil {
		return nil, err
	}
	h.pid = command.Process.Pid
	go func() {
		defer close(h.ended)
		_ = command.Wait() // the end of the lifeline makes it fail
	}()
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	if !bufio.NewScanner(ready).Scan() {
		h.release()
		output, err := os.ReadFile(logPath)
		return nil, errors.Join(ctx.Err(), err, fmt.Errorf("it did not come up:\n%s", strings.TrimSpace(string(output))))
	}
	return h, nil
}

func (h *holder) release() {
	_ = h.lifeline.Close() // it may have ended already
	<-h.ended
}

func (h *holder) path(elements ...string) string {
	return filepath.Join(append([]string{"/proc", fmt.Sprint(h.pid)}, elements...)...)
}

func (h *holder) network() string { return h.path("ns", "net") }

// inNetwork calls open in a network namespace. A socket stays in the one where it was made.
func inNetwork[T any](namespace string, open func() (T, error)) (opened T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and if the way back fails, the thread ends with this goroutine
		var own, target netns.NsHandle
		if own, err = netns.Get(); err != nil {
			return
		}
		defer own.Close()
		if target, err = netns.GetFromPath(namespace); err != nil {
			return
		}
		defer target.Close()
		if err = netns.Set(target); err == nil {
			opened, err = open()
		}
		if netns.Set(own) == nil {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return opened, err
}

// run returns a command's standard output. Its error has the rest.
func run(ctx context.Context, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...) //nolint:gosec // the test's own command
	command.Env = []string{searchPath}
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	return string(output), err
}
