package operand_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/testing/rendertest"
)

func TestConsolePluginFollowsTheCluster(t *testing.T) {
	g := NewWithT(t)
	g.Expect(rendertest.Object(renderVariant(t, "minimal"), "Deployment", names.ConsolePlugin)).To(BeNil())

	spread := rendertest.Find[appsv1.Deployment](t, renderVariant(t, "default"), names.ConsolePlugin).Spec
	g.Expect(spread.Replicas).To(HaveValue(BeEquivalentTo(2)))
	g.Expect(spread.Template.Spec.Affinity.PodAntiAffinity).NotTo(BeNil())

	single := rendertest.Find[appsv1.Deployment](t, renderVariant(t, "single-node"), names.ConsolePlugin).Spec
	g.Expect(single.Replicas).To(HaveValue(BeEquivalentTo(1)))
	g.Expect(single.Strategy).To(BeZero(), "the only pod must outlast the start of its successor")
}
