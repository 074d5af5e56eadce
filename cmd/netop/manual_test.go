package main_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// The test of docs/ runs the manual's other commands, but has no must-gather.
var _ = Describe("The manual", func() {
	// upstreams is a cluster that upstream's operator runs.
	upstreams := func(version, spec string, more map[string]string) map[string]string {
		variables := operatorEnvironment()
		variables["RELEASE_VERSION"] = version
		deployment, err := yaml.Marshal(operatorDeployment("openshift-network-operator", "network-operator", variables))
		Expect(err).NotTo(HaveOccurred())
		singleton := func(kind, rest string) string {
			return gatheredList("config.openshift.io/v1", kind, "metadata: {name: cluster}\n"+rest)
		}
		files := gatheredCluster(spec, spec, map[string]string{
			inCluster + "config.openshift.io/infrastructures.yaml": singleton("Infrastructure", `status: {platformStatus: {type: None}, apiServerInternalURI: "https://api-int.example.test:6443"}`),
			inCluster + "config.openshift.io/proxies.yaml":         singleton("Proxy", "spec: {}"),
			inCluster + "config.openshift.io/featuregates.yaml":    singleton("FeatureGate", "status: {featureGates: [{version: "+version+"}]}"),
			inOperator + "apps/deployments.yaml":                   gatheredList("apps/v1", "Deployment", string(deployment)),
		})
		maps.Copy(files, more)
		return files
	}
	expectShown := func(page, command string, gathered map[string]string) {
		GinkgoHelper()
		text, err := os.ReadFile("../../docs/" + page)
		Expect(err).NotTo(HaveOccurred())
		_, shown, found := strings.Cut(string(text), "$ "+command+"\n")
		Expect(found).To(BeTrue(), "%s lacks %s", page, command)
		shown, _, _ = strings.Cut(shown, "```")

		paths := strings.NewReplacer("gathered", folderWith(gathered), "gateway.yaml", fileWith("gateway.yaml", localGateway))
		arguments := strings.Fields(command)[1:]
		for n := range arguments {
			arguments[n] = paths.Replace(arguments[n])
		}
		out := run(arguments...)
		Expect(out.Stdout).To(MatchRegexp("(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(shown), "\\.\\.\\.\n", ".*")+"$"), "%s%s", out.Stdout, out.Stderr)
	}

	It("shows a gathered cluster whose pods crash", func() {
		pod := func(name, node string) string {
			return fmt.Sprintf(`metadata: {name: ovnkube-node-%s, namespace: openshift-ovn-kubernetes, labels: {app: ovnkube-node}}
spec: {nodeName: %s}
status: {containerStatuses: [{name: ovnkube-controller, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated:
  {exitCode: 1, reason: Error, message: "MTU (1500) of network interface br-ex is too small for specified overlay MTU (1558)"}}}]}`, name, node)
		}
		files := upstreams("4.22.0", fmt.Sprintf(gatheredOVN, "mtu: 1500"), map[string]string{
			inCluster + "config.openshift.io/networks/cluster.yaml": clusterYAML,
			inOVN + "apps/daemonsets.yaml":                          gatheredDaemons(map[string]int{"ovnkube-node": 1}),
			inOVN + "core/pods.yaml":                                gatheredList("v1", "Pod", pod("4xk2p", "worker-1"), pod("q8d7w", "worker-2")),
		})
		expectShown("network.md", "netop status --from gathered", files)
		expectShown("network.md", "netop plan --from gathered -f gateway.yaml --summary", files)
	})

	It("shows what blocks a migration", func() {
		const spec = "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16], disableMultiNetwork: false, " +
			"defaultNetwork: {type: OpenShiftSDN, openshiftSDNConfig: {mtu: 1450, mode: NetworkPolicy}}"
		expectShown("migration.md", "netop plan --from gathered --summary", upstreams("4.16.0", spec, map[string]string{
			inCluster + "config.openshift.io/networks/cluster.yaml": edited(clusterYAML, "OVNKubernetes", "OpenShiftSDN"),
			inCluster + "core/nodes.yaml":                           gatheredList("v1", "Node", "metadata: {name: a}", "metadata: {name: b}", "metadata: {name: c}"),
			inOVN + "apps/daemonsets.yaml":                          gatheredList("apps/v1", "DaemonSet"),
			"namespaces/shop/core/pods.yaml":                        gatheredList("v1", "Pod", `metadata: {name: router, namespace: shop, annotations: {pod.network.openshift.io/assign-macvlan: "true"}}`),
			poolsFile:                                               gatheredList("machineconfiguration.openshift.io/v1", "MachineConfigPool", "metadata: {name: worker}\nspec: {paused: true}\nstatus: {machineCount: 3}"),
		}))
	})
})
