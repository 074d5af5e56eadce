// Package short keeps `go test -short` free of servers.
//
// A package whose tests start one calls [Main] from its TestMain, and [Skip] before each start.
package short

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// T is a *testing.T or a GinkgoT().
type T interface {
	Helper()
	Skip(args ...any)
}

// Skip leaves out, under -short, a test that needs a server or is slow. In a BeforeAll it leaves out the whole container.
func Skip(t T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out what needs a server or is slow")
	}
}

// noServers is no folder, so that a start fails with this text in its error.
const noServers = "/no server starts under -short: call short.Skip first"

// Main runs a package's tests. Under -short, a cluster fails to start, and the
// named examples, which have no way to skip themselves, are left out.
func Main(m *testing.M, examples ...string) {
	flag.Parse()
	if testing.Short() {
		must(os.Setenv("KUBEBUILDER_ASSETS", noServers))
		if len(examples) > 0 {
			skipped := "^(" + strings.Join(examples, "|") + ")$"
			if given := flag.Lookup("test.skip").Value.String(); given != "" {
				skipped += "|" + given
			}
			must(flag.Set("test.skip", skipped))
		}
	}
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
