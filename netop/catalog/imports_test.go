package catalog_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCompanionsAreLinkedOnlyWhenAskedFor(t *testing.T) {
	const (
		operator, catalog, policies = "example.com/netop", "example.com/netop/catalog", "example.com/netop/nspolicy"
		gRPC                        = "google.golang.org/grpc"
	)
	g := NewWithT(t)
	for importer, unwanted := range map[string][]any{operator: {catalog, policies, gRPC}, policies: {operator, catalog, gRPC}, catalog: {operator, policies}} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", importer).Output()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Fields(string(out))).To(And(ContainElement(importer), Not(ContainElement(BeElementOf(unwanted...)))))
	}
}
