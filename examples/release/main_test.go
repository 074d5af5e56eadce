package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRelease(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(run(t.Context(), &out)).To(Succeed())
	t.Log(out.String())
	g.Expect(out.String()).To(MatchRegexp(`(?s)Progressing=True: Working towards 4.22.0: 10 of 11 .*Available=True: Done applying 4.22.0.*ReleaseAccepted=False.*ImageVerificationFailed`))
}
