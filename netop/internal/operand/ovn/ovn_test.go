package ovn_test

import (
	"testing"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"

	"example.com/netop/internal/operand/ovn"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

const (
	node  = "ovnkube-node"
	plane = "ovnkube-control-plane"
)

var component = render.Component{Name: "ovn", Render: ovn.Render}

type change = func(*render.Input)

func spec(in *render.Input) *operv1.OVNKubernetesConfig {
	return in.Spec.DefaultNetwork.OVNKubernetesConfig
}

func rendered(t *testing.T, variant string, changes ...change) render.Output {
	t.Helper()
	in := rendertest.Named(t, variant)
	for _, apply := range changes {
		apply(&in)
	}
	return rendertest.Render(t, in, component)
}

func TestAnInstallHoldsNothingBack(t *testing.T) {
	for _, variant := range rendertest.Variants() {
		t.Run(variant.Name, func(t *testing.T) {
			g := NewWithT(t)
			out := rendertest.Render(t, variant.Input, component)
			g.Expect(len(out.Objects) > 0).To(Equal(spec(&variant.Input) != nil))
			g.Expect(out.Steps).To(BeEmpty())
			for _, object := range out.Objects {
				g.Expect(object.GetAnnotations()).NotTo(HaveKey(ContainSubstring("/create-")), object.GetName())
			}
		})
	}
}
