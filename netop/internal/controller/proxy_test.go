package controller_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop"
	"example.com/netop/status"
)

const (
	proxyURL = "http://user:s3cret@proxy.example.invalid:3128"
	// basicNoProxy is what the test cluster gets when nothing is added.
	basicNoProxy = ".cluster.local,.svc,10.0.0.0/16,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.test.example.invalid,localhost"
)

func publishNetworks(ctx context.Context) {
	GinkgoHelper()
	edit(ctx, networkConfig(), `{status: {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16]}}`)
}

func proxyStatus(ctx context.Context) configv1.ProxyStatus { return get(ctx, proxyConfig()).Status }

// setInfrastructure replaces the object, since much of it may not change.
func setInfrastructure(ctx context.Context, spec, status string) {
	GinkgoHelper()
	replace(ctx, fromYAML(`{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, spec: {platformSpec: `+spec+`},
		status: {apiServerInternalURI: "https://api-int.test.example.invalid:6443", platformStatus: `+status+`}}`))
}

var _ = Describe("Proxy status", func() {
	var op *operator
	BeforeEach(func(ctx SpecContext) {
		DeferCleanup(remove, trustedBundle())
		op = newOperator(netop.ControllerProxy)
		publishNetworks(ctx)
		edit(ctx, proxyConfig(), `{spec: {httpProxy: "`+proxyURL+`"}}`)
	})
	// changes returns what noProxy has beyond the basic entries, and what it lacks with a minus sign.
	changes := func(ctx context.Context) (found []string) {
		basic, have := ","+basicNoProxy+",", ","+proxyStatus(ctx).NoProxy+","
		for entry := range strings.SplitSeq(strings.Trim(have, ","), ",") {
			if !strings.Contains(basic, ","+entry+",") {
				found = append(found, entry)
			}
		}
		for entry := range strings.SplitSeq(basicNoProxy, ",") {
			if !strings.Contains(have, ","+entry+",") {
				found = append(found, "-"+entry)
			}
		}
		return found
	}

	It("follows the spec and every other input, and never writes a spec", func(ctx SpecContext) {
		op.start()
		Eventually(ctx, proxyStatus).Should(Equal(configv1.ProxyStatus{HTTPProxy: proxyURL, NoProxy: basicNoProxy}))

		edit(ctx, networkConfig(), `{status: {clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]}}`)
		Eventually(ctx, changes).Should(ConsistOf("10.128.0.0/13", "-10.128.0.0/14"))
		editStatus(ctx, infrastructure(), `{apiServerInternalURI: "https://[fd00::5]:6443"}`)
		Eventually(ctx, changes).Should(ContainElement("fd00::5"))
		edit(ctx, installConfig(), `{data: {install-config: "networking: {machineCIDR: 192.0.2.0/24}"}}`)
		Eventually(ctx, changes).Should(ContainElement("192.0.2.0/24"))
		Expect(op.writesTo("proxies")).To(HaveEach("patch proxies/status cluster"))
		op.expectIdle(ctx)

		edit(ctx, proxyConfig(), `{spec: {httpProxy: null}}`)
		Eventually(ctx, proxyStatus).Should(BeZero())
	})

	DescribeTable("merges the user's noProxy exactly as upstream does", func(ctx SpecContext, users, want string) {
		edit(ctx, proxyConfig(), fmt.Sprintf(`{spec: {httpsProxy: "https://[fd00::1]", noProxy: %q}}`, users))
		op.succeed(ctx)
		Expect(proxyStatus(ctx)).To(Equal(configv1.ProxyStatus{HTTPProxy: proxyURL, HTTPSProxy: "https://[fd00::1]", NoProxy: want}))
	},
		Entry("a star alone", "*", "*"),
		Entry("sorted, without repeats", "zz.test.,localhost,.a.test,zz.test.", ".a.test,"+basicNoProxy+",zz.test."),
		Entry("untrimmed", "zz.test, b.test", " b.test,"+basicNoProxy+",zz.test"),
		Entry("IPv6", "fd00::1,fd01::/48", strings.Replace(basicNoProxy, "localhost", "fd00::1,fd01::/48,localhost", 1)))

	DescribeTable("adds the platform's entries", func(ctx SpecContext, platform string, want ...string) {
		setInfrastructure(ctx, `{}`, platform)
		op.succeed(ctx)
		Expect(changes(ctx)).To(ConsistOf(want))
	},
		Entry(nil, `null`),
		Entry(nil, `{type: BareMetal}`),
		Entry(nil, `{type: OpenStack}`, "169.254.169.254"),
		Entry(nil, `{type: AWS}`, "169.254.169.254"),
		Entry(nil, `{type: AWS, aws: {region: us-east-1}}`, "169.254.169.254", ".ec2.internal"),
		Entry(nil, `{type: AWS, aws: {region: eu-west-3}}`, "169.254.169.254", ".eu-west-3.compute.internal"),
		Entry(nil, `{type: Azure}`, "169.254.169.254"),
		Entry(nil, `{type: Azure, azure: {cloudName: AzurePublicCloud}}`, "169.254.169.254"),
		Entry(nil, `{type: Azure, azure: {cloudName: AzureChinaCloud}}`, "169.254.169.254", "168.63.129.16"),
		Entry(nil, `{type: Azure, azure: {cloudName: AzureStackCloud, armEndpoint: "https://arm.test"}}`, "169.254.169.254", "168.63.129.16", "https://arm.test"),
		Entry(nil, `{type: GCP}`, "169.254.169.254", "metadata", "metadata.google.internal", "metadata.google.internal."))

	DescribeTable("adds the machine networks", func(ctx SpecContext, networking string, want ...string) {
		edit(ctx, installConfig(), `{data: {install-config: "networking: `+networking+`"}}`)
		op.succeed(ctx)
		Expect(changes(ctx)).To(ConsistOf(append(want, "-10.0.0.0/16")))
	},
		Entry(nil, `{}`),
		Entry(nil, `{machineCIDR: 0.0.0.0/0, machineNetwork: [{cidr: 0.0.0.0/0}, {}]}`),
		Entry(nil, `{machineCIDR: 192.0.2.0/24, machineNetwork: [{cidr: 198.51.100.0/24}, {cidr: '::/0'}]}`, "192.0.2.0/24", "198.51.100.0/24", "::/0"))

	It("suits a hosted cluster whose internal API goes through the proxy", func(ctx SpecContext) {
		newOperator(netop.ControllerProxy, hosted, func(o *netop.Options) { o.ProxyInternalAPI = true }).succeed(ctx)
		Expect(changes(ctx)).To(ConsistOf(".hypershift.local", "-api-int.test.example.invalid"))
	})

	DescribeTable("keeps the old status for an invalid spec, and shows no password", func(ctx SpecContext, spec, message string) {
		op.succeed(ctx)
		old := proxyStatus(ctx)
		edit(ctx, proxyConfig(), `{spec: `+spec+`}`)
		Expect(op.fail(ctx)).To(beFault("InvalidProxyConfig", message))
		Expect(proxyStatus(ctx)).To(Equal(old))
		conditions := fmt.Sprint(get(ctx, operatorConfig()).Status.Conditions)
		Expect(conditions).To(ContainSubstring(message))
		Expect(conditions + string(op.log.Contents())).NotTo(Or(ContainSubstring("s3c"), ContainSubstring("4711")))
	},
		Entry(nil, `{httpProxy: null, noProxy: a.test}`, "spec.noProxy needs spec.httpProxy or spec.httpsProxy"),
		Entry(nil, `{httpProxy: "https://user:s3cret@proxy.test"}`, "spec.httpProxy must begin with http://"),
		Entry(nil, `{httpProxy: "user:s3cret@proxy.test:3128"}`, "spec.httpProxy must begin with http://"),
		Entry(nil, `{httpsProxy: "socks5://user:s3cret@proxy.test"}`, "spec.httpsProxy must begin with http:// or https://"),
		Entry(nil, `{httpProxy: "http://user:s3c/ret@proxy.test"}`, "spec.httpProxy is not a URL"),
		Entry(nil, `{httpProxy: "http://user:s3c ret%@proxy.test"}`, "spec.httpProxy is not a URL"),
		Entry(nil, `{httpProxy: "http://user:4711/ret@proxy.test"}`, "spec.httpProxy has an @ after its host"),
		Entry(nil, `{httpProxy: "http://user:s3cret@"}`, "spec.httpProxy has no host"),
		Entry(nil, `{httpProxy: "http://proxy.test:0"}`, "port outside 1-65535"),
		Entry(nil, `{httpsProxy: "http://proxy.test:65536"}`, "port outside 1-65535"),
		Entry(nil, `{noProxy: "a.test,*"}`, `spec.noProxy has "*"`),
		Entry(nil, `{noProxy: "A.test"}`, "not a lower-case domain"),
		Entry(nil, `{noProxy: "a.test,"}`, "remove the extra comma"),
		Entry(nil, `{readinessEndpoints: [a.test]}`, "spec.readinessEndpoints[0] is not a URL"),
		Entry(nil, `{httpProxy: null, httpsProxy: "http://proxy.test", readinessEndpoints: ["http://a.test"]}`, "spec.readinessEndpoints[0] needs spec.httpProxy"))

	DescribeTable("writes no partial noProxy", func(ctx SpecContext, object client.Object, patch, reason, message string) {
		if patch == "" {
			remove(ctx, object)
		} else {
			edit(ctx, object, patch)
		}
		Expect(op.fail(ctx)).To(beTransient(status.Reason(reason), message))
		Expect(proxyStatus(ctx)).To(BeZero())
	},
		Entry("without Infrastructure", infrastructure(), "", "InfraConfigError", "not found"),
		Entry("without Network.config", networkConfig(), "", "NetworkConfigError", "not found"),
		Entry("without cluster-config-v1", installConfig(), "", "ClusterConfigError", "not found"),
		Entry("without a service network", networkConfig(), `{status: {serviceNetwork: null}}`, "StatusError", "status.serviceNetwork"),
		Entry("without a cluster network", networkConfig(), `{status: {clusterNetwork: null}}`, "StatusError", "status.clusterNetwork"),
		Entry("without an install-config", installConfig(), `{data: null}`, "StatusError", "no such key"),
		Entry("with a bad machine network", installConfig(), `{data: {install-config: "networking: {machineCIDR: ten}"}}`, "StatusError", "invalid CIDR address: ten"))

	It("needs the internal API's host", func(ctx SpecContext) {
		editStatus(ctx, infrastructure(), `{apiServerInternalURI: ""}`)
		Expect(op.fail(ctx)).To(beTransient("StatusError", "status.apiServerInternalURI"))
	})
})
