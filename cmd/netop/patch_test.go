package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	localGateway = `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"gatewayConfig":{"routingViaHost":true}}}}}`
	addIPv6      = "- op: add\n  path: /spec/clusterNetwork/-\n  value:\n    cidr: fd01::/48\n    hostPrefix: 64\n- op: add\n  path: /spec/serviceNetwork/-\n  value: fd02::/112\n"
)

var _ = Describe("A patch", func() {
	DescribeTable("gives the same result as the edited file",
		func(patch string) {
			want := validated(bothYAML + "      gatewayConfig: {routingViaHost: true}\n")
			Expect(validated(bothYAML, "-p", patch)).To(Equal(want))
			Expect(validated(bothYAML, "-f", fileWith("patch.json", "\ufeff"+patch+"\r\n"))).To(Equal(want))
		},
		Entry("to merge", localGateway),
		Entry("to merge, in YAML", "spec:\n  defaultNetwork: # ours\n    ovnKubernetesConfig: {gatewayConfig: {routingViaHost: true}}"),
		Entry("in JSON operations", `[{"op": "add", "path": "\/spec/defaultNetwork/ovnKubernetesConfig/gatewayConfig", "value": {"routingViaHost": true}}]`),
		Entry("that replaces what is not there, as the API server allows",
			`[{"op":"replace","path":"/spec/defaultNetwork/ovnKubernetesConfig/gatewayConfig","value":{"routingViaHost":true}}]`),
	)

	It("of the ranges is for Network.config, and may change what --previous has", func() {
		v := validated(addIPv6, "--previous", fileWith("before.yaml", bothYAML), "--type", "json")
		Expect(v.Defaulted.ServiceNetwork).To(Equal([]string{"172.30.0.0/16", "fd02::/112"}))
		Expect(v).To(And(HaveField("Warnings", BeEmpty()), HaveField("Notes", ContainElement(ContainSubstring("Network.config")))))
		Expect(validated(`{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":null}}}}`, "--previous", fileWith("before.yaml", bothYAML)).Verdict).To(Equal("unsafe"))
	})

	DescribeTable("is refused",
		func(mention string, args ...string) {
			expectFailure(invocation{stdin: bothYAML}.run(append([]string{"validate", "-f", "-", "-p"}, args...)...), mention)
		},
		Entry("for a misspelt field", `unknown field "spec.useMultinetworkPolicy"`, `{"spec":{"useMultinetworkPolicy":true}}`),
		Entry("for one that it removes", `unknown field "spec.migrations"`, `{"spec":{"migrations":null}}`),
		Entry("for a misspelt path", `unknown field "spec.loglevel"`, `[{"op":"add","path":"/spec/loglevel","value":"Debug"}]`),
		Entry("for a wrong type", "true or false", `[{"op":"add","path":"/spec/useMultiNetworkPolicy","value":"true"}]`),
		Entry("for a missing parent", "does not apply to Network.operator", `[{"op":"add","path":"/spec/migration/mode","value":"Offline"}]`),
		Entry("for an unknown operation", `"[0].op"`, `[{"op":"Add","path":"/spec/logLevel","value":"Debug"}]`),
		Entry("for no value", `"[0].value"`, `[{"op":"add","path":"/spec/logLevel"}]`),
		Entry("for copies without end", "copy operations", "["+strings.Repeat(`{op: copy, from: /spec, path: /spec/observedConfig},`, 40)+"]"),
		Entry("for a path outside the spec", "does not start with /spec", `[{"op":"remove","path":"spec/logLevel"}]`),
		Entry("for no content", "changes nothing", ""),
		Entry("for another type than stated", "--type is merge", addIPv6, "--type", "merge"),
		Entry("for a type that no custom resource takes", "merge and json", localGateway, "--type", "strategic"),
	)

	It("needs something to change", func() {
		expectFailure(run("validate", "-p", localGateway), "needs a configuration")
	})
})

var _ = It("warns of fields that were copied from the other Network, which --strict refuses", func() {
	guide := edited(clusterYAML, "config.openshift", "operator.openshift") + "  externalIP: {policy: {}}\n  defaultNetwork: {type: OVNKubernetes}\n"
	dropped := ConsistOf(problem("spec.externalIP", "drops"), problem("spec.networkType", "drops"))
	Expect(validated(guide)).To(And(HaveField("Verdict", "ok"), HaveField("Warnings", dropped)))
	Expect(validated(guide, "--strict")).To(And(HaveField("Verdict", "doubtful"), HaveField("Errors", dropped), HaveField("Warnings", BeEmpty())))
	Expect(validated(bothYAML, "--strict").Verdict).To(Equal("ok"))
	Expect(validated(bothYAML, "-p", `{"spec":{"logLevel":"Debug","networkType":"Calico","externalIP":{}}}`).Warnings).To(dropped)
	Expect(validated(clusterYAML + "  defaultNetwork: {}\n").Warnings).To(ConsistOf(problem("spec.defaultNetwork", "drops")))
})

var _ = It("works as a plugin of oc, with its completion", func() {
	as := func(name string, args ...string) string {
		link := filepath.Join(GinkgoT().TempDir(), name)
		Expect(os.Symlink(binary, link)).To(Succeed())
		output, err := exec.Command(link, args...).Output()
		Expect(err).NotTo(HaveOccurred())
		return string(output)
	}
	Expect(as("oc-netop", "plan", "--help")).To(ContainSubstring("Usage:\n  oc netop plan "))
	Expect(as("kubectl_complete-netop", "hist")).To(HavePrefix("history\t"))
})
