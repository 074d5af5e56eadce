package main_test

import (
	"encoding/json"
	"math/big"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/config"
)

const clusterYAML = `apiVersion: config.openshift.io/v1
kind: Network
metadata:
  name: cluster
spec:
  networkType: OVNKubernetes
  clusterNetwork:
  - cidr: 10.128.0.0/14
    hostPrefix: 23
  serviceNetwork:
  - 172.30.0.0/16
`

const operatorYAML = `apiVersion: operator.openshift.io/v1
kind: Network
metadata:
  name: cluster
spec:
  defaultNetwork:
    ovnKubernetesConfig:
      genevePort: 6082
`

const bothYAML = clusterYAML + "---\n" + operatorYAML

// edited replaces each old text, which must be there, with the new one after it.
func edited(text string, oldAndNew ...string) string {
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(text, oldAndNew[i]) {
			panic("the sample has no " + oldAndNew[i])
		}
		text = strings.Replace(text, oldAndNew[i], oldAndNew[i+1], 1)
	}
	return text
}

var dualStackYAML = edited(clusterYAML,
	"  serviceNetwork:", "  - cidr: fd01::/56\n    hostPrefix: 64\n  serviceNetwork:",
	"172.30.0.0/16", "172.30.0.0/16\n  - fd02::/112")

type verdict struct {
	Verdict          string
	Errors, Warnings []config.Problem
	Notes            []string
	Platform         string
	Capacity         *struct{ Nodes, PodsPerNode *big.Int }
	Defaulted        *operv1.NetworkSpec
}

func (v verdict) ovn() *operv1.OVNKubernetesConfig {
	GinkgoHelper()
	Expect(v.Errors).To(BeEmpty())
	return v.Defaulted.DefaultNetwork.OVNKubernetesConfig
}

// validated gives the text to validate on standard input, and checks that the exit status matches the verdict.
func validated(text string, args ...string) verdict {
	GinkgoHelper()
	out := invocation{stdin: text}.run(append([]string{"validate", "-o", "json", "-f", "-"}, args...)...)
	Expect(out.Stderr).To(BeEmpty())
	var v verdict
	Expect(json.Unmarshal([]byte(out.Stdout), &v)).To(Succeed())
	Expect(map[string]int{"ok": 0, "invalid": 1, "unsafe": 1, "doubtful": 1}).To(HaveKeyWithValue(v.Verdict, out.Status))
	return v
}

// expectFailure is for a command that could not run.
func expectFailure(out outcome, mentions ...string) {
	GinkgoHelper()
	Expect(out.Status).To(Equal(2), "%+v", out)
	Expect(out.Stdout).To(BeEmpty())
	for _, mention := range mentions {
		Expect(out.Stderr).To(ContainSubstring(mention))
	}
}

var _ = Describe("validate", func() {
	It("tells a person the verdict, the room in the ranges, and what it assumed", func() {
		Expect(run("validate", "-f", fileWith("network.yaml", bothYAML))).To(Equal(outcome{Stdout: `ok: the operator would accept this configuration on platform None
The ranges allow 512 nodes and 508 pods per node:
  10.128.0.0/14, a /23 per node: 512 nodes, 508 pods each
note: The nodes' MTU is taken to be 1500; --host-mtu gives another.
`}))
	})

	It("merges both objects and fills in defaults", func() {
		v := validated(bothYAML, "--host-mtu", "9000")
		Expect(v.ovn().MTU).To(HaveValue(BeEquivalentTo(8900)))
		Expect(v.ovn().GenevePort).To(HaveValue(BeEquivalentTo(6082)))
		Expect(v.Defaulted.ServiceNetwork).To(Equal([]string{"172.30.0.0/16"}))
		Expect(v.Notes).To(BeEmpty())
	})

	It("does not pass over a misspelt plugin in silence", func() {
		Expect(validated(edited(clusterYAML, "OVNKubernetes", "OVNKubernetes.")).Notes).
			To(ConsistOf(HavePrefix(`"OVNKubernetes." is taken for a third party's plugin`)))
	})

	It("prints the same answer as JSON and as YAML, with empty lists rather than null", func() {
		file := fileWith("network.yaml", bothYAML)
		asJSON := run("validate", "-f", file, "-o", "json").Stdout
		Expect(asJSON).To(And(ContainSubstring(`"errors": []`), ContainSubstring(`"warnings": []`)))
		Expect(yaml.YAMLToJSON([]byte(run("validate", "-f", file, "-o", "yaml").Stdout))).To(MatchJSON(asJSON))
	})

	It("reports every problem of an invalid configuration", func() {
		broken := edited(bothYAML, "hostPrefix: 23", "hostPrefix: 12", "6082", "70000")
		v := validated(broken)
		Expect(v.Verdict).To(Equal("invalid"))
		Expect(v.Defaulted).To(BeNil())
		Expect(v.Errors).To(HaveExactElements(
			HaveField("Field", "spec.clusterNetwork[0].hostPrefix"),
			HaveField("Field", "spec.defaultNetwork.ovnKubernetesConfig.genevePort")))

		out := run("validate", "-f", fileWith("network.yaml", broken))
		Expect(out.Status).To(Equal(1))
		Expect(out.Stdout).To(And(HavePrefix("invalid: "), ContainSubstring("\nerror: spec.clusterNetwork[0].hostPrefix: ")))
	})

	It("refuses an unsafe change, and says how to undo it", func() {
		v := validated(bothYAML, "--previous", fileWith("before.yaml", clusterYAML))
		Expect(v.Verdict).To(Equal("unsafe"))
		Expect(v.Errors).To(ConsistOf(HaveField("Message", HaveSuffix("set it back to 6081"))))
	})

	It("warns of settings that the operator would not act on", func() {
		v := validated(bothYAML + "  serviceNetwork: [172.31.0.0/16]\n  managementState: Unmanaged\n")
		Expect(v.Verdict).To(Equal("ok"))
		Expect(v.Warnings).To(ConsistOf(HaveField("Field", "spec.serviceNetwork"), HaveField("Field", "spec.managementState")))
	})

	It("takes the platform, hosting and feature gates into account", func() {
		Expect(validated(clusterYAML, "--platform", "aws", "--hosted").ovn().MTU).To(HaveValue(BeEquivalentTo(8901)))
		Expect(validated(dualStackYAML, "--platform", "AWS").Verdict).To(Equal("invalid"))
		Expect(validated(dualStackYAML, "--platform", "AWS", "--feature-gates", "Other,AWSDualStackInstall").Verdict).To(Equal("ok"))
		Expect(validated(dualStackYAML, "--platform", "AWS", "--feature-gates", "AWSDualStackInstall=false").Verdict).To(Equal("invalid"))
	})

	DescribeTable("counts nodes and pods", func(text, nodes, pods string) {
		capacity := validated(text).Capacity
		Expect([]string{capacity.Nodes.String(), capacity.PodsPerNode.String()}).To(Equal([]string{nodes, pods}))
	},
		Entry("over all ranges", edited(clusterYAML, "  serviceNetwork:", "  - {cidr: 10.0.0.0/22, hostPrefix: 24}\n  serviceNetwork:"), "516", "252"),
		Entry("by the scarcer family", dualStackYAML, "256", "508"),
		Entry("in IPv6", edited(clusterYAML, "10.128.0.0/14", "fd01::/48", ": 23", ": 64", "172.30.0.0/16", "fd02::/112"), "65535", "65533"),
		Entry("under another plugin", edited(clusterYAML, "OVNKubernetes", "Calico"), "512", "510"),
	)

	It("gives no figures where the plugin divides the ranges", func() {
		v := validated(edited(clusterYAML, "OVNKubernetes", "Cilium", "    hostPrefix: 23\n", ""))
		Expect(v.Verdict).To(Equal("ok"))
		Expect(v.Capacity).To(BeNil())
	})

	DescribeTable("cannot run", func(args, mention string) {
		expectFailure(invocation{stdin: clusterYAML}.run(strings.Fields("validate "+args)...), mention)
	},
		Entry("without input", "", "-f"),
		Entry("with a missing file", "-f absent.yaml", "absent.yaml"),
		Entry("with an unknown platform", "-f - --platform Amazon", "use one of AlibabaCloud, AWS"),
		Entry("with an unknown format", "-f - -o xml", "text, json, yaml"),
		Entry("with an unknown flag", "-f - --mtu 1500", "netop validate --help"),
		Entry("with a negative MTU", "-f - --host-mtu -1", "--host-mtu"),
		Entry("with a malformed gate", "-f - --feature-gates A=maybe", "--feature-gates"),
		Entry("with standard input twice", "-f - --previous -", "only once"),
	)

	It("shows examples, and completes flag values", func() {
		Expect(run("validate", "--help").Stdout).To(ContainSubstring("netop validate -f install-config.yaml"))
		Expect(run("__complete", "validate", "--platform", "").Stdout).To(ContainSubstring("BareMetal\n"))
		Expect(run("completion", "bash").Stdout).To(ContainSubstring("__start_netop"))
	})
})
