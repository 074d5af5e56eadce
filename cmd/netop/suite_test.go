package main_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestCommand(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	RunSpecs(t, "netop command")
}

// binary is the path of the built command.
var binary string

var _ = BeforeSuite(func(ctx SpecContext) {
	binary = filepath.Join(GinkgoT().TempDir(), "netop")
	output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
})

// invocation is how the command is run. It inherits no environment.
type invocation struct {
	stdin string
	env   []string
}

// outcome is what a finished command left.
type outcome struct {
	Status         int
	Stdout, Stderr string
}

// run runs the command to its end.
func run(args ...string) outcome {
	GinkgoHelper()
	return invocation{}.run(args...)
}

func (i invocation) run(args ...string) outcome {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append([]string{}, i.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(i.stdin), &stdout, &stderr
	err := cmd.Run()
	Expect(cmd.ProcessState.ExitCode()).To(BeNumerically(">=", 0), "the command did not exit: %v\n%s", err, &stderr)
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// folderWith makes a folder of the files, given by name, that lasts for the spec.
func folderWith(files map[string]string) string {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
	}
	return folder
}

// fileWith makes one file, and returns its path.
func fileWith(name, content string) string {
	GinkgoHelper()
	return filepath.Join(folderWith(map[string]string{name: content}), name)
}
