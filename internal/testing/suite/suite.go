// Package suite runs a package's tests cheaply, and keeps `go test -short` free of servers.
//
// A package whose tests start one calls [Main] from its TestMain, and [SkipIfShort] before each start.
package suite

import (
	"flag"
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

// T is a *testing.T or a GinkgoT().
type T interface {
	Helper()
	Skipf(format string, args ...any)
}

// SkipIfShort leaves out a test that needs a server or is slow. In a BeforeAll it leaves out the whole container.
func SkipIfShort(t T) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short leaves out what needs a server or is slow")
	}
}

// noServers is no folder, so that a start fails with this text in its error.
const noServers = "/no server starts under -short: call suite.SkipIfShort first"

// Main runs a package's tests. Under -short, a cluster fails to start, and the
// named examples, which have no way to skip themselves, are left out.
func Main(m *testing.M, examples ...string) {
	flag.Parse()
	must(os.Unsetenv("USE_EXISTING_CLUSTER")) // these tests would replace that cluster's network
	// A test's heap is small, so collecting it takes a third of the CPU. A benchmark should pay what users pay.
	if flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(400)
	}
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
