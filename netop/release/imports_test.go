package release_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestNetopLinksNoneOfThis(t *testing.T) {
	g := NewWithT(t)
	linkedBy := func(path string) []string {
		listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", path).Output()
		g.Expect(err).NotTo(HaveOccurred())
		return strings.Fields(string(listed))
	}
	own, netop := linkedBy("example.com/netop/release"), linkedBy("example.com/netop")
	for _, part := range []string{"example.com/netop/release", "/openpgp", "/go-containerregistry/"} {
		g.Expect(own).To(ContainElement(ContainSubstring(part)))
		g.Expect(netop).NotTo(ContainElement(ContainSubstring(part)))
	}
}
