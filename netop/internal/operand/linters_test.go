package operand_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/internal/testing/suite"
	"example.com/netop/internal/testing/standin"
)

func lintWith(t *testing.T, program string, args, files []string) {
	g := NewWithT(t)
	g.Expect(files).NotTo(BeEmpty())
	if _, err := exec.LookPath(program); err != nil {
		standin.Missing(t, program+" on PATH")
	}
	output, err := exec.CommandContext(t.Context(), program, append(args, files...)...).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
}

func TestPromtoolAcceptsEveryRule(t *testing.T) {
	suite.SkipIfShort(t)
	g := NewWithT(t)
	dir := t.TempDir()
	var files []string
	for i, object := range distinctObjects(t) {
		if object.GetKind() != "PrometheusRule" {
			continue
		}
		rules, err := json.Marshal(object.Object["spec"])
		g.Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(dir, fmt.Sprintf("%s-%d.yaml", object.GetName(), i))
		g.Expect(os.WriteFile(file, rules, 0o600)).To(Succeed())
		files = append(files, file)
	}
	lintWith(t, "promtool", []string{"check", "rules"}, files)
}

func TestShellcheckAcceptsEveryScript(t *testing.T) {
	suite.SkipIfShort(t)
	var scripts []string
	NewWithT(t).Expect(filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "vendor") {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".sh" {
			scripts = append(scripts, path)
		}
		return err
	})).To(Succeed())
	lintWith(t, "shellcheck", []string{"--external-sources", "--source-path=SCRIPTDIR"}, scripts)
}
