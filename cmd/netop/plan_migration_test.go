package main_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
)

var _ = Describe("A gathered cluster of 4.16", func() {
	const (
		ranges    = "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16], disableMultiNetwork: false, "
		nodesFile = inCluster + "core/nodes.yaml"
	)
	singleton := func(kind, rest string) string {
		return gatheredList("config.openshift.io/v1", kind, "metadata: {name: cluster}\n"+rest)
	}
	node := func(name, labels, address string) string {
		return fmt.Sprintf("metadata: {name: %s, labels: {%s}}\nstatus: {addresses: [{type: InternalIP, address: %s}]}", name, labels, address)
	}
	// cluster has a record without notes, as upstream's operator leaves it.
	cluster := func(mode, address string) map[string]string {
		spec := ranges + "defaultNetwork: {type: OpenShiftSDN, openshiftSDNConfig: {mtu: 1450, mode: " + mode + "}}"
		return gatheredCluster(spec, spec, map[string]string{
			inCluster + "config.openshift.io/networks/cluster.yaml": edited(clusterYAML, "OVNKubernetes", "OpenShiftSDN"),
			inCluster + "config.openshift.io/infrastructures.yaml":  singleton("Infrastructure", "status: {platformStatus: {type: None}, apiServerInternalURI: \"https://api-int.example.test:6443\"}"),
			inCluster + "config.openshift.io/proxies.yaml":          singleton("Proxy", "spec: {}"),
			inCluster + "config.openshift.io/featuregates.yaml":     singleton("FeatureGate", "status: {featureGates: [{version: 4.16.0}]}"),
			inOVN + "apps/daemonsets.yaml":                          gatheredList("apps/v1", "DaemonSet"),
			nodesFile:                                               gatheredList("v1", "Node", node("a", "", "192.0.2.1"), node("b", "", address)),
		})
	}
	plan := func(files map[string]string, args ...string) string {
		env := []string{"APISERVER_OVERRIDE_HOST=api-int.example.test", "APISERVER_OVERRIDE_PORT=6443"}
		variables := operatorEnvironment()
		variables["RELEASE_VERSION"] = "4.16.0"
		for name, value := range variables {
			env = append(env, name+"="+value)
		}
		out := invocation{env: env}.run(append([]string{"plan", "--summary", "--from", folderWith(files)}, args...)...)
		Expect(out.Stderr).To(BeEmpty())
		return out.Stdout
	}

	It("is told how to begin, and that command can be planned", func() {
		files := cluster("NetworkPolicy", "192.0.2.2")
		text := plan(files)
		Expect(text).To(And(ContainSubstring("Migration to OVNKubernetes: possible, live or offline"), ContainSubstring("2 times, which is 4 reboots in all")))
		_, command, _ := strings.Cut(text, "To begin live: ")
		Expect(plan(files, "-p", patchIn(strings.TrimSpace(command)))).To(And(
			ContainSubstring("+ DaemonSet openshift-ovn-kubernetes/ovnkube-node"), ContainSubstring("reboots every node twice")))
	})

	It("is told of every blocker at once", func() {
		files := cluster("Multitenant", "100.88.0.9")
		Expect(plan(cluster("Multitenant", "192.0.2.2"))).To(ContainSubstring("possible offline only"))
		files["namespaces/shop/core/pods.yaml"] = gatheredList("v1", "Pod", `metadata: {name: router, namespace: shop, annotations: {pod.network.openshift.io/assign-macvlan: "true"}}`)
		files["namespaces/shop/network.openshift.io/egressnetworkpolicies.yaml"] = gatheredList("network.openshift.io/v1", "EgressNetworkPolicy",
			"metadata: {name: one, namespace: shop}", "metadata: {name: two, namespace: shop}")
		files[poolsFile] = gatheredList("machineconfiguration.openshift.io/v1", "MachineConfigPool", "metadata: {name: worker}\nspec: {paused: true}\nstatus: {machineCount: 2}")
		text := plan(files, "-p", ovnPatch("ipv4: {internalJoinSubnet: 10.130.0.0/16}"))
		for _, line := range []string{
			"Migration to OVNKubernetes: blocked", "Blocks a live one: spec.defaultNetwork.openshiftSDNConfig.mode", "10.130.0.0/16 overlaps",
			"100.88.0.0/16 overlaps the addresses of node b", "MachineConfigPool worker: is paused",
			"Cannot be converted: Pod shop/router", "Cannot be converted: EgressNetworkPolicy shop/two", "only in what was gathered",
		} {
			Expect(text).To(ContainSubstring(line))
		}
	})

	const lowered = ", mtu: {network: {from: 1450, to: 1400}, machine: {to: 1500}}"
	DescribeTable("shows a live migration's step, and the nodes on each plugin", func(running, target, mtu string, step int, withSDN, withOVN []string) {
		spec := ranges + fmt.Sprintf("defaultNetwork: {type: %s}, migration: {mode: Live, networkType: %s%s}", running, target, mtu)
		files := gatheredCluster(spec, spec, map[string]string{
			nodesFile: gatheredList("v1", "Node", node("a", `migration.network.openshift.io/plugin: ""`, "192.0.2.1"), node("b", "", "192.0.2.2")),
			poolsFile: gatheredList("machineconfiguration.openshift.io/v1", "MachineConfigPool", "metadata: {name: worker}\nstatus: {machineCount: 2, updatedMachineCount: 1}"),
		})
		Expect(explain(files).Migrations).To(ConsistOf(And(HaveField("Step", step), HaveField("WaitingFor", ContainElement(ContainSubstring("1 of 2 nodes"))),
			HaveField("Nodes", map[operv1.NetworkType][]string{"OpenShiftSDN": withSDN, "OVNKubernetes": withOVN}))))
		Expect(run("status", "--from", folderWith(files)).Stdout).To(And(
			ContainSubstring(fmt.Sprintf("Plugin migration to %s, live, step %d of 4", target, step)), ContainSubstring("On OpenShiftSDN: "+fmt.Sprint(len(withSDN)))))
	},
		Entry(nil, "OpenShiftSDN", "OVNKubernetes", "", 1, []string{"a", "b"}, []string{}),
		Entry(nil, "OpenShiftSDN", "OVNKubernetes", lowered, 2, []string{"a", "b"}, []string{}),
		Entry(nil, "OVNKubernetes", "OVNKubernetes", "", 3, []string{"a"}, []string{"b"}),
		Entry(nil, "OpenShiftSDN", "OpenShiftSDN", lowered, 2, []string{"a"}, []string{"b"}),
	)
})
