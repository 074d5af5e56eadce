package main_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/cmd/netop/internal/diagnose"
)

// patchIn is the body in an "oc patch" command.
func patchIn(command string) string {
	_, quoted, _ := strings.Cut(command, " --type merge -p ")
	return strings.Trim(quoted, "'")
}

var _ = Describe("status, in a migration", func() {
	ovn := func(fields string) string { return fmt.Sprintf(gatheredOVN, fields) }
	sdn := strings.NewReplacer("OVNKubernetes", "OpenShiftSDN", "ovnKubernetesConfig", "openshiftSDNConfig").Replace(ovn("mtu: 1450"))
	const jumbo, toOVN = "migration: {mtu: {network: {from: 1400, to: 8900}, machine: {to: 9000}}}", "migration: {networkType: OVNKubernetes}"
	const before, after = "2026-12-01T08:00:00Z", "2026-12-01T10:00:00Z"
	pool := func(spec string, updated int, since, source string) string {
		return gatheredList("machineconfiguration.openshift.io/v1", "MachineConfigPool", fmt.Sprintf(`metadata: {name: worker}
spec: {machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: worker}}, %s}
status: {machineCount: 3, updatedMachineCount: %d, conditions: [{type: Updated, lastTransitionTime: %q}], configuration: {source: [{name: %s}]}}`, spec, updated, since, source))
	}
	published := func(plugin, pools string) map[string]string {
		return map[string]string{poolsFile: pools, inCluster + "config.openshift.io/networks/cluster.yaml": edited(clusterYAML, "OVNKubernetes", plugin, "  name: cluster\n",
			"  name: cluster\n  managedFields: [{manager: operator, time: \"2026-12-01T09:00:00Z\", fieldsType: FieldsV1, fieldsV1: {\"f:status\": {\"f:migration\": {}}}}]\n") + "status: {migration: {}}\n"}
	}
	ipsec := func(pools string, daemons map[string]int) map[string]string {
		return map[string]string{poolsFile: pools, inOVN + "apps/daemonsets.yaml": gatheredDaemons(daemons),
			inCluster + "machineconfiguration.openshift.io/machineconfigs/80-ipsec-worker-extensions.yaml": "{apiVersion: machineconfiguration.openshift.io/v1, " +
				"kind: MachineConfig, metadata: {name: 80-ipsec-worker-extensions}}"}
	}
	full, off := ovn("mtu: 1354, ipsecConfig: {mode: Full, full: {encapsulation: Auto}}"), ovn("mtu: 1354, ipsecConfig: {mode: Disabled}")
	const libreswan = "80-ipsec-worker-extensions"

	DescribeTable("gives the step, the wait, and edits that the operator accepts",
		func(files map[string]string, kind string, step int, waitsFor, next, back string) {
			found := explain(files).Migrations
			Expect(found).To(ConsistOf(And(HaveField("Kind", kind), HaveField("Step", step))))
			if m := found[0]; waitsFor == "" {
				Expect(m.WaitingFor).To(BeEmpty())
			} else {
				Expect(m.WaitingFor).To(ContainElement(ContainSubstring(waitsFor)))
			}
			firstEdit := func(actions []diagnose.Action) string {
				for _, action := range actions {
					if patch := patchIn(action.Command); patch != "" {
						Expect(validated(patch, "--sdn", "--from", folderWith(files)).Errors).To(BeEmpty())
						return patch
					}
				}
				return ""
			}
			if next != "?" {
				Expect(firstEdit(found[0].Next)).To(Equal(next))
			}
			Expect(firstEdit(found[0].BackOut)).To(ContainSubstring(back))
		},
		Entry("of the MTU, not yet accepted", gatheredCluster(ovn("mtu: 1400")+jumbo, ovn("mtu: 1400"), nil), "MTU", 1, "accept", "?", `"migration":null`),
		Entry("of the MTU, before the pools have noticed", gatheredCluster(ovn("mtu: 1400")+jumbo, ovn("mtu: 8900")+jumbo, published("OVNKubernetes", pool("", 3, before, "a"))),
			"MTU", 2, "worker, which has not begun", "?", `"network":{"from":8900,"to":1400},"machine":{"from":9000,"to":1500}`),
		Entry("of the MTU, with a paused pool", gatheredCluster(ovn("mtu: 1400")+jumbo, ovn("mtu: 8900")+jumbo, published("OVNKubernetes", pool("paused: true", 1, after, "a"))),
			"MTU", 2, "1 of 3 nodes and is paused", "?", `"to":1400`),
		Entry("of the MTU, after the reboots", gatheredCluster(ovn("mtu: 1400")+jumbo, ovn("mtu: 8900")+jumbo, published("OVNKubernetes", pool("", 3, after, "a"))),
			"MTU", 3, "", `{"spec":{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":8900}}}}`, `"to":1400`),
		Entry("of the MTU, wrongly removed", gatheredCluster(ovn("mtu: 1400"), ovn("mtu: 8900")+jumbo, published("OVNKubernetes", pool("", 3, after, "a"))),
			"MTU", 3, "", `{"spec":{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":8900}}}}`, `"to":1400`),

		Entry("of the plugin, announced", gatheredCluster(sdn+toOVN, sdn+toOVN, published("OpenShiftSDN", pool("", 1, after, "a"))),
			"Plugin", 1, "1 of 3", `{"spec":{"networkType":"OVNKubernetes"}}`, `"migration":null`),
		Entry("of the plugin, with a switch that is not applied", gatheredCluster(sdn+toOVN, sdn+toOVN, published("OVNKubernetes", pool("", 3, after, "a"))),
			"Plugin", 1, "accept", "", `"networkType":"OpenShiftSDN"`),
		Entry("of the plugin, switched", gatheredCluster(ovn("mtu: 1400")+toOVN, ovn("mtu: 1400")+toOVN, ipsec(pool("", 3, after, "a"), map[string]int{"ovnkube-node": 1})),
			"Plugin", 2, "ovnkube-node", `{"spec":{"migration":null}}`, `"migration":null`),

		Entry("to IPsec, not yet accepted", gatheredCluster(full, off, nil), "IPsec", 1, "accept", "", `"mode":"Disabled"`),
		Entry("to IPsec, rolling out", gatheredCluster(full, full, ipsec(pool("", 0, after, "a"), map[string]int{"ovnkube-node": 2, "ovn-ipsec-containerized": 3})),
			"IPsec", 2, "ovnkube-node", "", `"mode":"Disabled"`),
		Entry("to IPsec, rebooting", gatheredCluster(full, full, ipsec(pool("", 2, after, "a"), map[string]int{"ovnkube-node": 3, "ovn-ipsec-containerized": 3})),
			"IPsec", 3, "2 of 3 nodes", "", `"mode":"Disabled"`),
		Entry("from IPsec, rolling out", gatheredCluster(off, off, ipsec(pool("", 3, after, libreswan), map[string]int{"ovnkube-node": 2, "ovn-ipsec-host": 3})),
			"IPsec", 2, "ovnkube-node", "", `"mode":"Full"`),
		Entry("from IPsec, rebooting", gatheredCluster(off, off, ipsec(pool("", 1, after, libreswan), map[string]int{"ovnkube-node": 3})),
			"IPsec", 3, "1 of 3 nodes", "", `"mode":"Full"`),
	)

	It("takes no other rollout or reboot for one", func() {
		Expect(explain(gatheredCluster(full, full, ipsec(pool("", 1, after, libreswan), map[string]int{"ovnkube-node": 2, "ovn-ipsec-host": 2}))).Migrations).To(BeEmpty())
	})
})
