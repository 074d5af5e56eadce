package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// One upgrade is enough here: the specs of package sdn go through them all.
func TestMigration(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(run(t.Context(), &out, "4.16.0", "4.17.0")).To(Succeed(), out.String())
	g.Expect(out.String()).To(MatchRegexp(`(?s)0 blockers.*becomes EgressFirewall.*The plugin is OVNKubernetes.*runs 4.17.0\n +Egress IPs \[192.0.2.101\], multicast true, firewall .*10.0.0.0/8`))
}
