package docs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
)

const pageTimeout = 8 * time.Minute

// TestCommands follows each page as a reader would: in one shell, from an empty folder beside the checkout, ../netop.
func TestCommands(t *testing.T) {
	suite.SkipIfShort(t)
	sources(t)
	tools := newToolbox(t)
	eachPage(t, func(p page) []block {
		if p.name == "CHANGELOG.md" || !slices.ContainsFunc(p.blocks, block.runsHere) {
			return nil
		}
		return p.blocks
	}, func(t *testing.T, p page, blocks []block) {
		folder := t.TempDir()
		NewWithT(t).Expect(os.Symlink(tools.checkout, filepath.Join(folder, "netop"))).To(Succeed())
		if err := follow(t.Context(), folder, tools.prepare(t, p), blocks); err != nil {
			t.Errorf("%s:%v", p.name, err)
		}
	})
}

// follow saves the blocks that are files and runs those that are commands, in a new folder within scratch.
func follow(ctx context.Context, scratch string, environment []string, blocks []block) error {
	var steps []step
	for _, b := range blocks {
		if name := b.fileName(); name != "" {
			save := fmt.Sprintf("mkdir -p %s\ncat >%s <<'END OF BLOCK'\n%sEND OF BLOCK\n", filepath.Dir(name), name, b.code)
			steps = append(steps, step{line: b.line, command: save})
		} else if b.runsHere() {
			steps = append(steps, b.steps()...)
		}
	}
	// Output goes to files, since a job in the background would keep a pipe open.
	script := `_scratch=$PWD; mkdir work && cd work || exit
_ended() { local status=$?; echo $status >"$_scratch/$1.status"; return $status; }
set -o pipefail
`
	for i, s := range steps {
		if s.console {
			script += fmt.Sprintf("{\n%s} >\"$_scratch/%d.out\" 2>&1\n_ended %[2]d\n", s.command, i)
		} else {
			script += fmt.Sprintf("set -e\n{\n%s} >\"$_scratch/%d.out\" 2>&1\n_ended %[2]d || :\nset +e\n", s.command, i)
		}
	}
	if err := os.WriteFile(filepath.Join(scratch, "script"), []byte(script), 0o600); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "script")
	shell.Dir, shell.Env, shell.SysProcAttr = scratch, environment, &syscall.SysProcAttr{Setpgid: true}
	complaint, ended := shell.CombinedOutput()
	if shell.Process != nil {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // what the page left in the background, if anything
	}

	var problems []error
	for i, s := range steps {
		prefix := filepath.Join(scratch, strconv.Itoa(i))
		output, _ := os.ReadFile(prefix + ".out") // missing if the step never began
		status, err := os.ReadFile(prefix + ".status")
		if err != nil {
			stopped := fmt.Errorf("%d: the shell stopped (%w) in:\n%s%s%s", s.line, errors.Join(ended, ctx.Err()), s.command, output, complaint)
			return errors.Join(append(problems, stopped)...)
		}
		if !s.accepts(string(output), string(status) == "0\n") {
			problems = append(problems, fmt.Errorf("%d: $ %sexits with %sand prints:\n%s\nbut the page shows:\n%s", s.line, s.command, status, output, s.output))
		}
	}
	return errors.Join(problems...)
}

var trailingSpace = regexp.MustCompile(`(?m)[ \t]+$`)

// accepts lets a command fail only if the page shows some of what it says.
func (s step) accepts(output string, succeeded bool) bool {
	if !succeeded && strings.Trim(s.output, ". \n") == "" {
		return false
	}
	tidy := func(text string) string {
		return strings.TrimRight(trailingSpace.ReplaceAllString(text, ""), "\n") + "\n"
	}
	pattern := ""
	for line := range strings.Lines(tidy(s.output)) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)?`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return !s.console || regexp.MustCompile(`(?s)^`+pattern+`$`).MatchString(tidy(output))
}
