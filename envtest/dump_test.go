package envtest_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

type outcome struct {
	failed bool
	logged string
}

func (*outcome) Name() string                      { return "Test/a b" }
func (o *outcome) Failed() bool                    { return o.failed }
func (o *outcome) Logf(format string, args ...any) { o.logged += fmt.Sprintf(format, args...) }

var _ = It("leaves the trail, the events and the state of a failed test, without secrets", func(ctx SpecContext) {
	artifacts := GinkgoT().TempDir()
	GinkgoT().Setenv("ARTIFACT_DIR", artifacts)
	create(ctx, &corev1.Secret{ObjectMeta: named("default", "dumped"), StringData: map[string]string{"password": "hunter2"}})
	create(ctx, &corev1.Event{ObjectMeta: named("default", "dumped"), Reason: "Tripped", Message: "over a wire", InvolvedObject: corev1.ObjectReference{Kind: "Secret", Namespace: "default", Name: "dumped"}})
	test := &outcome{}
	cluster.DumpIfFailed(test)
	Expect(os.ReadDir(artifacts)).To(BeEmpty())

	test.failed = true
	cluster.DumpIfFailed(test)
	folders, _ := filepath.Glob(filepath.Join(artifacts, "failed-Test-a-b-*"))
	Expect(folders).To(HaveLen(1))
	Expect(test.logged).To(HaveSuffix(folders[0]))
	Expect(os.ReadFile(filepath.Join(folders[0], "audit.log"))).To(MatchRegexp(`admin .* create /api/v1/namespaces/default/secrets dumped: 201`))
	Expect(os.ReadFile(filepath.Join(folders[0], "events.log"))).To(ContainSubstring("Tripped Secret default/dumped: over a wire"))
	Expect(os.ReadFile(filepath.Join(folders[0], "objects.yaml"))).To(And(ContainSubstring("password: '***'"), ContainSubstring("kind: Infrastructure"), Not(ContainSubstring("aHVudGVyMg"))))
})
