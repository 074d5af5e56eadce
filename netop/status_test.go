package netop_test

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/status"
)

func TestAnEmbedderCannotReportAsABuiltInSource(t *testing.T) {
	g := NewWithT(t)
	operator, err := netop.New(netop.Options{Config: &rest.Config{Host: "https://never-asked.invalid"}, Release: rendertest.Release(rendertest.Version)})
	g.Expect(err).NotTo(HaveOccurred())
	manager := operator.StatusManager()
	manager.Report("Proxy", errors.New("ours is down"))
	manager.Report("Billing", errors.New("unpaid"))
	g.Expect(manager.Failures()).To(HaveExactElements(
		HaveField("Source", status.Source("Billing")),
		And(HaveField("Source", status.Source("Embedder/Proxy")), HaveField("Err.Reason", status.ReasonInternalError))))
	manager.Report("Proxy", nil)
	g.Expect(manager.Failures()).To(HaveExactElements(HaveField("Source", status.Source("Billing"))))
}

func TestEachReasonOfAControllerHasAConstant(t *testing.T) {
	g := NewWithT(t)
	read := func(path string) string {
		content, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		return string(content)
	}
	declared := read("status.go") + read("status/failure.go")
	given := regexp.MustCompile(`(?:Fault\(|Transient\(|Source: [\w.]+, Reason: )"(\w+)"`)
	var reasons []string
	g.Expect(fs.WalkDir(os.DirFS("."), "internal", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			for _, match := range given.FindAllStringSubmatch(read(path), -1) {
				reasons = append(reasons, match[1])
			}
		}
		return err
	})).To(Succeed())
	g.Expect(reasons).NotTo(BeEmpty())
	for _, reason := range reasons {
		g.Expect(regexp.MustCompile(`Reason`+reason+` .*= "`+reason+`"`).MatchString(declared)).To(BeTrue(), "Reason"+reason)
	}
}
