package e2e

import (
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("the packets example's own plugin carries pings between the nodes, both ways", Label("example"), func(ctx SpecContext) {
	example := exec.CommandContext(ctx, "go", "run", ".")
	example.Dir = "../examples/packets"
	output, err := example.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	Expect(string(output)).To(And(ContainSubstring("64 bytes from 10.128.2."), ContainSubstring("64 bytes from 10.128.0.")))
	GinkgoWriter.Printf("%s", output)
})
