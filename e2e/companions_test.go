package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/envtest/match"
)

const companionsProgram = "/usr/bin/netop-companions"

// build returns the path of a program.
func build(ctx context.Context, source string) string {
	GinkgoHelper()
	program := filepath.Join(GinkgoT().TempDir(), filepath.Base(source))
	Expect(exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, source).CombinedOutput()).To(BeEmpty())
	return program
}

func companionsImage(ctx context.Context) envtest.Image {
	return envtest.Image{Name: "example.invalid/companions:1", Files: map[string]string{companionsProgram: build(ctx, "example.com/cmd/netop-companions")}}
}

// runCompanion creates what the command prints, and returns once its pod is ready.
func (w world) runCompanion(ctx context.Context, image envtest.Image, name string, flags ...string) {
	GinkgoHelper()
	manifest := must(exec.CommandContext(ctx, image.Files[companionsProgram], append([]string{name, "manifest", "--crd", "--image=" + image.Name}, flags...)...).Output())
	for _, document := range strings.Split("\n"+string(manifest), "\n---\n")[1:] {
		w.create(ctx, document)
	}
	Eventually(ctx, match.Workloads(w.Client)).Should(match.BeRolledOut())
}

// edit merges YAML into an object.
func (w world) edit(ctx context.Context, object client.Object, patch string) {
	GinkgoHelper()
	Expect(w.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch)))))).To(Succeed())
}
