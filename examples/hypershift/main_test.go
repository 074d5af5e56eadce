package main

import (
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func TestHyperShift(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	g := NewWithT(t)
	log.SetLogger(logr.Discard())
	out := gbytes.NewBuffer()
	g.Expect(run(t.Context(), out)).To(Succeed())
	for _, line := range []string{
		"red is available at 4.22.0", "cloud-network-config-controller",
		"blue is available at 4.22.2", "ovnkube-control-plane",
		"red is available at 4.22.1", `Still running: \[clusters-red/red\]`,
	} {
		g.Expect(out).To(gbytes.Say(line))
	}
}
