package controller_test

import (
	"context"
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
)

var _ = Describe("Infrastructure", func() {
	const (
		single = `apiServerInternalIP: 10.0.0.5, ingressIP: 10.0.0.7`
		lists  = `apiServerInternalIPs: [10.0.0.5], ingressIPs: [10.0.0.7]`
		dual   = `apiServerInternalIPs: [10.0.0.5, "fd00::5"], ingressIPs: [10.0.0.7, "fd00::7"], machineNetworks: [10.0.0.0/16, "fd00::/64"]`
	)
	var op *operator
	stored := func() *unstructured.Unstructured {
		return fromYAML(`{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}}`)
	}
	block := func(ctx context.Context, path ...string) []byte {
		fields, _, _ := unstructured.NestedMap(get(ctx, stored()).Object, path...)
		delete(fields, "loadBalancer") // a default
		return must(json.Marshal(fields))
	}
	be := func(fields string) OmegaMatcher { return MatchJSON(toJSON("{" + fields + "}")) }
	bareMetal := func(ctx context.Context, spec, status string) {
		setInfrastructure(ctx, `{type: BareMetal, baremetal: {`+spec+`}}`, `{type: BareMetal, baremetal: {`+status+`}}`)
	}
	BeforeEach(func() { op = newOperator(netop.ControllerInfrastructure) })

	DescribeTable("fills the lists from the single fields, and then follows the spec", func(ctx SpecContext, platform, key, spec string) {
		setInfrastructure(ctx, `{type: `+platform+spec+`}`, fmt.Sprintf(`{type: %s, %s: {%s}}`, platform, key, single))
		op.succeed(ctx)
		Expect(op.writesTo("infrastructures")).To(Equal([]string{"patch infrastructures cluster", "patch infrastructures/status cluster"}))
		Expect(block(ctx, "spec", "platformSpec", key)).To(be(lists + `, machineNetworks: []`))
		Expect(block(ctx, "status", "platformStatus", key)).To(be(single + ", " + lists + `, machineNetworks: []`))

		op.start()
		edit(ctx, stored(), fmt.Sprintf(`{spec: {platformSpec: {%s: {%s}}}}`, key, dual))
		Eventually(ctx, block).WithArguments("status", "platformStatus", key).Should(be(single + ", " + dual))
		op.expectIdle(ctx)
	}, Entry(nil, "BareMetal", "baremetal", ""), Entry(nil, "VSphere", "vsphere", ", vsphere: {}"), Entry(nil, "OpenStack", "openstack", ""))

	DescribeTable("only aligns the status where the spec has no addresses", func(ctx SpecContext, platform, key string) {
		setInfrastructure(ctx, `{type: `+platform+`}`,
			fmt.Sprintf(`{type: %s, %s: {apiServerInternalIP: 10.0.0.5, ingressIP: 10.0.0.9, ingressIPs: [10.0.0.7]}}`, platform, key))
		Expect(op.succeed(ctx).writesTo("infrastructures")).To(ConsistOf("patch infrastructures/status cluster"))
		Expect(block(ctx, "status", "platformStatus", key)).To(Or(be(single+", "+lists), be(single+", "+lists+", machineNetworks: []")))
	}, Entry(nil, "oVirt", "ovirt"), Entry("vSphere, whose block needs a vCenter", "VSphere", "vsphere"), Entry(nil, "Nutanix", "nutanix"))

	DescribeTable("does nothing without a platform status block", func(ctx SpecContext, status string) {
		setInfrastructure(ctx, `{}`, status)
		Expect(op.succeed(ctx).writesTo("infrastructures")).To(BeEmpty())
	}, Entry(nil, `null`), Entry(nil, `{type: BareMetal}`), Entry(nil, `{type: VSphere}`), Entry(nil, `{type: OpenStack}`),
		Entry(nil, `{type: oVirt}`), Entry(nil, `{type: Nutanix}`), Entry(nil, `{type: AWS, aws: {region: us-east-1}}`))

	It("writes empty lists for a cluster without VIPs", func(ctx SpecContext) {
		setInfrastructure(ctx, `{type: BareMetal}`, `{type: BareMetal, baremetal: {}}`)
		op.succeed(ctx)
		Expect(block(ctx, "spec", "platformSpec", "baremetal")).To(be(`apiServerInternalIPs: [], ingressIPs: [], machineNetworks: []`))
	})

	It("gives a status without VIPs those of the spec", func(ctx SpecContext) {
		bareMetal(ctx, lists, ``)
		op.succeed(ctx)
		Expect(block(ctx, "status", "platformStatus", "baremetal")).To(be(single + ", " + lists + `, machineNetworks: []`))
	})

	It("lets API and ingress share an address behind the user's load balancer", func(ctx SpecContext) {
		bareMetal(ctx, `apiServerInternalIPs: [10.0.0.5], ingressIPs: [10.0.0.5]`, `loadBalancer: {type: UserManaged}`)
		op.succeed(ctx)
		Expect(get(ctx, infrastructure()).Status.PlatformStatus.BareMetal.IngressIPs).To(ConsistOf("10.0.0.5"))
	})

	It("keeps what upstream applied under the same field manager", func(ctx SpecContext) {
		bareMetal(ctx, ``, single)
		upstreams := fromYAML(`{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, spec: {cloudConfig: {name: cloud}}}`)
		Expect(admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(upstreams), client.FieldOwner("cluster-network-operator/infrastructureconfig"))).To(Succeed())
		Expect(op.succeed(ctx).writesTo("infrastructures")).To(HaveLen(2))
		Expect(get(ctx, infrastructure()).Spec.CloudConfig.Name).To(Equal("cloud"))
	})

	DescribeTable("refuses a breach and writes nothing", func(ctx SpecContext, spec, status, message string) {
		bareMetal(ctx, spec, status)
		Expect(op.fail(ctx)).To(beFault("SyncInfrastructureSpecAndStatus", message))
		Expect(op.writesTo("infrastructures")).To(BeEmpty())
	},
		Entry(nil, lists, single+`, machineNetworks: [10.0.0.0/16]`, "machineNetworks is [], but must still begin with 10.0.0.0/16"),
		Entry(nil, `machineNetworks: [10.0.0.0/8]`, single+`, machineNetworks: [10.0.0.0/16]`, "must still begin with 10.0.0.0/16"),
		Entry(nil, `apiServerInternalIPs: [10.0.0.6], ingressIPs: [10.0.0.7]`, single, "apiServerInternalIPs is [10.0.0.6], but must still begin with 10.0.0.5"),
		Entry(nil, `apiServerInternalIPs: [10.0.0.5], ingressIPs: [10.0.0.8]`, single, "ingressIPs is [10.0.0.8], but must still begin with 10.0.0.7"),
		Entry(nil, `apiServerInternalIPs: [10.0.0.5, "fd00::5"], ingressIPs: [10.0.0.7]`, single, "must be equally many"),
		Entry(nil, `apiServerInternalIPs: [10.0.0.5, "fd00::5"], ingressIPs: [10.0.0.7, "fd00:0::5"]`, single, "share fd00::5"),
		Entry(nil, lists+`, machineNetworks: [192.0.2.0/24]`, single, "has 10.0.0.5, which is in none of machineNetworks"),
		Entry(nil, ``, `apiServerInternalIPs: [10.0.0.5, 10.0.0.6], ingressIPs: [10.0.0.7, 10.0.0.8]`, "only one address of each IP family"),
		Entry(nil, ``, `apiServerInternalIP: ten, ingressIP: 10.0.0.7`, `has "ten", which is not an IP address`))
})
