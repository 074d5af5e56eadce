package e2e

import (
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("the packets example shows a ping crossing the nodes", Label("example"), func(ctx SpecContext) {
	output, err := exec.CommandContext(ctx, "go", "run", "example.com/examples/packets").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	Expect(string(output)).To(And(ContainSubstring("The network is Available"), ContainSubstring("64 bytes from 10.1")))
	GinkgoWriter.Printf("%s", output)
})
