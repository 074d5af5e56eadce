package operand_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"example.com/netop/internal/operand/crd"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

func TestOVNDefinitionsFollowGatesAndRouting(t *testing.T) {
	const always = 10
	for _, c := range []struct {
		variant    string
		gate       configv1.FeatureGateName
		more       []string
		evpnFields bool
	}{
		{variant: "default"},
		{variant: "default", gate: "EVPN", evpnFields: true},
		{variant: "default", gate: "NetworkConnect", more: []string{"ClusterNetworkConnect"}},
		{variant: "frr", more: []string{"RouteAdvertisements"}},
		{variant: "frr", gate: "EVPN", more: []string{"RouteAdvertisements", "VTEP"}, evpnFields: true},
	} {
		g := NewWithT(t)
		in := rendertest.Named(t, c.variant)
		in.Cluster.FeatureGates = []configv1.FeatureGateName{c.gate}
		out := rendertest.Render(t, in, render.Component{Render: crd.OVN})
		var more []string
		for _, object := range out.Objects[always:] {
			more = append(more, rendertest.As[apiextensionsv1.CustomResourceDefinition](t, object).Spec.Names.Kind)
		}
		g.Expect(more).To(Equal(c.more), "%+v", c)

		networks := rendertest.Find[apiextensionsv1.CustomResourceDefinition](t, out, "clusteruserdefinednetworks.k8s.ovn.org")
		_, found := networks.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["network"].Properties["evpn"]
		g.Expect(found).To(Equal(c.evpnFields), "%+v", c)
	}
}
