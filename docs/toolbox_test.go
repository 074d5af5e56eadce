package docs_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// toolbox has the programs that pages run. Each is built once, when a page first needs it.
type toolbox struct {
	checkout, folder string
	environment      []string
	ready            map[string]bool
}

var (
	program = regexp.MustCompile(`(?m)(?:^|[\s(])(netop|netop-companions|fake-openshift|oc|kubectl|go mod|go run)(?:$|[\s)])`)
	// Settings of whoever runs the tests, which would aim a page's commands at their cluster.
	ownSetting = regexp.MustCompile(`^(KUBECONFIG|KUBERNETES_\w+|NETOP_\w+)=`)
)

func newToolbox(t *testing.T) *toolbox {
	g := NewWithT(t)
	root, err := filepath.Abs("..")
	g.Expect(err).NotTo(HaveOccurred())
	goCommand, err := exec.LookPath("go")
	g.Expect(err).NotTo(HaveOccurred())
	tools := &toolbox{checkout: root, folder: t.TempDir(), ready: map[string]bool{}}
	for _, setting := range os.Environ() {
		if !ownSetting.MatchString(setting) {
			tools.environment = append(tools.environment, setting)
		}
	}
	tools.environment = append(tools.environment,
		"PATH="+strings.Join([]string{filepath.Join(root, "docs", "testdata", "bin"), tools.folder, os.Getenv("PATH")}, ":"),
		"GOFLAGS="+tools.goSays(t, "env", "GOFLAGS")+" -buildvcs=false -race=false -vet=off -ldflags=-s",
		"GOPROXY=off", "GOSUMDB=off", "GOWORK=off",
		"DOCS_GO="+goCommand, "DOCS_CHECKOUT="+root, "DOCS_BUILT="+tools.folder,
		"DOCS_OPENSHIFT_API="+tools.goSays(t, "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api"),
	)
	return tools
}

func (tools *toolbox) goSays(t *testing.T, arguments ...string) string {
	command := exec.CommandContext(t.Context(), "go", arguments...)
	command.Dir, command.Stderr = tools.checkout, t.Output()
	output, err := command.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "go %v: %s", arguments, output)
	return strings.TrimSpace(string(output))
}

// prepare returns a page's environment. It has a cluster of its own, if one of its commands could use it.
func (tools *toolbox) prepare(t *testing.T, p page) []string {
	own := t.TempDir()
	kubeconfig := filepath.Join(own, "kubeconfig")
	environment := append([]string{}, tools.environment...)
	environment = append(environment, "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+own, "GOBIN="+own, "GIT_CONFIG_GLOBAL="+own+"/gitconfig")
	needsCluster := false
	for _, b := range p.blocks {
		if !b.runsHere() {
			continue
		}
		for _, s := range b.steps() {
			for _, found := range program.FindAllStringSubmatch(s.command, -1) {
				tools.provide(t, found[1])
				needsCluster = needsCluster || found[1] != "go mod" && found[1] != "fake-openshift"
			}
		}
	}
	if needsCluster && strings.Join(p.cluster, " ") != "none" {
		tools.startCluster(t, environment, append([]string{"--kubeconfig", kubeconfig}, p.cluster...))
	}
	return environment
}

func (tools *toolbox) provide(t *testing.T, name string) {
	if tools.ready[name] {
		return
	}
	switch name {
	case "go run":
	case "go mod":
		// Pages run offline, and tidying a module reads more of the module cache than building it does.
		tools.goSays(t, "mod", "why", "-m", "example.com")
	case "oc", "kubectl":
		if _, err := exec.LookPath("kubectl"); err != nil && os.Getenv("CI") == "" {
			t.Skip("this page needs kubectl, which stands in for oc")
		}
	default:
		tools.goSays(t, "build", "-buildvcs=false", "-race=false", "-ldflags=-s", "-o", tools.folder, "./cmd/"+name)
	}
	tools.ready[name] = true
}

func (tools *toolbox) startCluster(t *testing.T, environment, flags []string) {
	g := NewWithT(t)
	tools.provide(t, "fake-openshift")
	cluster := exec.CommandContext(t.Context(), filepath.Join(tools.checkout, "docs", "testdata", "bin", "fake-openshift"), flags...)
	cluster.Dir, cluster.Env, cluster.Stderr = tools.checkout, environment, t.Output()
	cluster.Cancel = func() error { return cluster.Process.Signal(syscall.SIGTERM) }
	printed, err := cluster.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cluster.Start()).To(Succeed())
	t.Cleanup(func() { _ = cluster.Wait() }) // its error is that it was cancelled
	g.Expect(io.ReadAll(printed)).NotTo(BeEmpty(), "fake-openshift printed no kubeconfig")
}
