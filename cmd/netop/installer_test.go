package main_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// problem matches by field, and by a part of the message.
func problem(field, says string) OmegaMatcher {
	return And(HaveField("Field", field), HaveField("Message", ContainSubstring(says)))
}

// installing is the sample install-config after merge patches in YAML.
func installing(patches ...string) verdict {
	GinkgoHelper()
	document := []byte(jsonOf(installConfigYAML))
	for _, patch := range patches {
		var err error
		document, err = jsonpatch.MergePatch(document, []byte(jsonOf("{"+patch+"}")))
		Expect(err).NotTo(HaveOccurred())
	}
	return validated(string(document))
}

const (
	onAWS      = `platform: {none: null, aws: {}}`
	onMetal    = `platform: {none: null, baremetal: {apiVIPs: [192.168.1.5], ingressVIPs: [192.168.1.6]}}`
	onVSphere  = `platform: {none: null, vsphere: {}}`
	dualRanges = `networking: {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}],
		serviceNetwork: [172.30.0.0/16, "fd02::/112"], machineNetwork: [{cidr: 192.168.1.0/24}, {cidr: "fd00::/64"}]}`
	ipv6Ranges = `networking: {clusterNetwork: [{cidr: "fd01::/48", hostPrefix: 64}], serviceNetwork: ["fd02::/112"], machineNetwork: [{cidr: "fd00::/64"}]}`
)

var _ = Describe("The installer's rule", func() {
	// Each entry has a patch with a ? in it, and a good and a bad value to put there.
	judge := func(list string) func(base, patch, good, bad, field, says string) {
		return func(base, patch, good, bad, field, says string) {
			Expect(installing(base, strings.ReplaceAll(patch, "?", good))).To(And(HaveField("Errors", BeEmpty()), HaveField("Warnings", BeEmpty())))
			v := installing(base, strings.ReplaceAll(patch, "?", bad))
			Expect(v).To(HaveField(list, ContainElement(problem(field, says))))
			Expect(v.Verdict).To(BeEquivalentTo(map[string]string{"Errors": "invalid", "Warnings": "ok"}[list]))
			Expect(v.Errors).NotTo(ContainElement(HaveField("Message", ContainSubstring("hunter2"))))
		}
	}
	describe := func(_, patch, _, bad, _, _ string) string { return strings.ReplaceAll(patch, "?", bad) }
	const (
		machines, machine = `networking: {machineNetwork: [{cidr: "?"}]}`, "networking.machineNetwork[0].cidr"
		pods, pod         = `networking: {clusterNetwork: [{cidr: "?", hostPrefix: 23}]}`, "networking.clusterNetwork[0].cidr"
		services, service = `networking: {serviceNetwork: ["?"]}`, "networking.serviceNetwork[0]"
		joins, join       = `networking: {ovnKubernetesConfig: {ipv4: {internalJoinSubnet: "?"}}}`, "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet"
		mtus, mtu         = `networking: {clusterNetworkMTU: ?}`, "networking.clusterNetworkMTU"
		apis, api         = `platform: {baremetal: {apiVIPs: [?]}}`, "platform.baremetal.apiVIPs"
	)

	DescribeTable("refuses", judge("Errors"), describe,
		Entry(nil, "", `apiVersion: ?`, "v1", "v1beta4", "apiVersion", "use v1"),
		Entry(nil, "", `networking: {networkType: ?}`, "Calico", "Kuryr", "networking.networkType", "cannot be installed"),
		Entry(nil, "", `networking: {networkType: ?}`, "OVNKubernetes", "OpenShiftSDN", "networking.networkType", "cannot be installed"),
		Entry(nil, "", `networking: {networkType: ?, ovnKubernetesConfig: {}}`, "OVNKubernetes", "Calico", "networking.ovnKubernetesConfig", "only for"),
		Entry(nil, "", `controlPlane: {replicas: ?}`, "1", "0", "controlPlane.replicas", "zero"),
		Entry(nil, "", `compute: [{name: edge}], platform: {none: null, ?: {}}`, "aws", "gcp", "compute", "only AWS"),

		Entry(nil, "", machines, "10.132.8.0/24", "10.129.8.0/24", pod, "overlaps 10.129.8.0/24 ("+machine),
		Entry(nil, "", machines, "172.31.0.0/24", "172.30.9.0/24", service, "overlaps"),
		Entry(nil, "", machines, "10.0.0.0/24", "10.0.0.0", machine, "not a CIDR"),
		Entry(nil, "", machines, "1.0.0.0/8", "0.0.0.0/8", machine, "no address"),
		Entry(nil, "", machines, "192.168.1.0/24", "192.168.1.10/24", machine, "write 192.168.1.0/24"),
		Entry(nil, "", machines, "100.65.0.0/24", "100.64.0.0/24", machine, "join subnet"),
		Entry(nil, "", machines, "100.89.0.0/24", "100.88.0.0/24", machine, "transit subnet"),
		Entry(nil, "", machines, "169.253.0.0/24", "169.254.0.0/24", machine, "masquerade subnet"),
		Entry(nil, "", `networking: {machineNetwork: null, machineCIDR: ?}`, "10.132.8.0/24", "10.129.8.0/24", pod, "overlaps"),
		Entry(nil, "", `networking: {machineNetwork: [{cidr: 10.0.0.0/16}, {cidr: ?}]}`, "10.1.0.0/24", "10.0.9.0/24", "networking.machineNetwork[1].cidr", machine),
		Entry(nil, "networking: {machineNetwork: null}", pods, "10.4.0.0/14", "10.0.0.0/14", pod, "the default networking.machineNetwork"),
		Entry(nil, "", pods, "10.200.0.0/14", "10.201.0.0/14", pod, "write 10.200.0.0/14"),
		Entry(nil, "", pods, "100.92.0.0/14", "100.88.0.0/14", pod, "transit subnet"),
		Entry(nil, "compute: [{name: worker, replicas: 3}]", pods, "10.128.0.0/20", "10.128.0.0/22", "networking.clusterNetwork", "subnets for 2 nodes, but there are 6 machines"),
		Entry(nil, "", `networking: {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 10.132.0.0/14, hostPrefix: ?}]}`, "23", "24",
			"networking.clusterNetwork[1].hostPrefix", "use 23"),
		Entry(nil, ipv6Ranges, `networking: {networkType: Calico, clusterNetwork: [{cidr: "fd01::/48", hostPrefix: ?}]}`, "64", "80", "networking.clusterNetwork[0].hostPrefix", "64 for IPv6"),
		Entry(nil, "", services, "172.30.0.0/16", "172.30.0.1/16", service, "network's address"),
		Entry(nil, "", services, "10.96.0.0/12", "10.96.0.0/11", service, "/12 or smaller"),
		Entry(nil, ipv6Ranges, services, "fd02::/108", "fd02::/107", service, "/108 or smaller"),
		Entry(nil, "", joins, "100.70.0.0/16", "100.70.1.0/16", join, "network's address"),
		Entry(nil, "", joins, "192.169.0.0/16", "192.168.0.0/16", join, machine),

		Entry(nil, dualRanges, `networking: {machineNetwork: [{cidr: 192.168.1.0/24}?]}`, `, {cidr: "fd00::/64"}`, "", "networking.machineNetwork", "IPv4 and an IPv6"),
		Entry(nil, dualRanges, `networking: {serviceNetwork: ["fd02::/112", 172.30.0.0/16]}, platform: {none: null, ?: {}}`, "vsphere", "nutanix", service, "before IPv4"),
		Entry(nil, ipv6Ranges, `platform: {none: null, ?: {}}`, "vsphere", "gcp", "networking.serviceNetwork", "IPv6 alone"),

		Entry(nil, "", `networking: {clusterNetworkMTU: 1300}, platform: {none: null, ?: {}}`, "aws", "gcp", mtu, "only for AWS"),
		Entry(nil, onAWS, `networking: {clusterNetworkMTU: 1300, networkType: ?}`, "OVNKubernetes", "Calico", mtu, "only for the networkType"),
		Entry(nil, onAWS, mtus, "1000", "999", mtu, "1000 to 8901"),
		Entry(nil, onAWS, mtus, "8901", "8902", mtu, "1000 to 8901"),

		Entry(nil, onMetal, apis, "192.168.1.7", "api.example.test", api, "not an IP address"),
		Entry(nil, onMetal, apis, "192.168.1.7", "192.168.2.7", api, "outside"),
		Entry(nil, onMetal, apis, "192.168.1.7", "192.168.1.6", api, "ingress VIP too"),
		Entry(nil, onMetal, `platform: {baremetal: {apiVIPs: [10.9.9.9], ingressVIPs: [10.9.9.9], loadBalancer: {type: ?}}}`, "UserManaged", "OpenShiftManagedDefault", api, "outside"),
		Entry(nil, onMetal, `platform: {baremetal: {ingressVIPs: null, ingressVIP: ?}}`, "192.168.1.9", "192.168.2.9", "platform.baremetal.ingressVIPs", "outside"),
		Entry(nil, onMetal+","+dualRanges, apis, `192.168.1.7, "fd00::7"`, "192.168.1.7, 192.168.1.8", api, "one IP family"),
		Entry(nil, onMetal+","+dualRanges, apis, `192.168.1.7, "fd00::7"`, `192.168.1.7, "fd00::7", "fd00::8"`, api, "3 addresses"),
		Entry(nil, onMetal+","+dualRanges, apis, "192.168.1.7", `"fd00::7"`, api, "comes first"),
		Entry(nil, onVSphere, `platform: {vsphere: {apiVIPs: [192.168.1.5], ingressVIPs: [?]}}`, "192.168.1.6", "", "platform.vsphere", "give both"),

		Entry(nil, "", `proxy: {?: "http://proxy.example.test"}`, "httpsProxy", "other", "proxy", "neither"),
		Entry(nil, "", `proxy: {httpProxy: "?://me:hunter2@proxy.example.test"}`, "http", "https", "proxy.httpProxy", "starts with http://"),
		Entry(nil, "", `proxy: {httpsProxy: "?proxy.example.test:3128"}`, "https://", "", "proxy.httpsProxy", "or https://"),
		Entry(nil, "", `proxy: {httpProxy: "http://me:hunter2@?:3128"}`, "10.127.0.9", "10.128.0.9", "proxy.httpProxy", pod),
		Entry(nil, "", `proxy: {httpProxy: "http://p.example.test", noProxy: "?"}`, ".example.test,10.0.0.0/8", "*.example.test", "proxy.noProxy", "wildcard"),
		Entry(nil, "", `proxy: {httpProxy: "http://p.example.test", noProxy: "a.test,?"}`, "10.0.0.1", " 10.0.0.1", "proxy.noProxy", "no spaces"),
	)

	DescribeTable("warns of", judge("Warnings"), describe,
		Entry(nil, "", services, "172.18.0.0/16", "172.17.0.0/16", service, "Docker"),
		Entry(nil, onAWS+", compute: [{name: edge}]", mtus, "1200", "1201", mtu, "Wavelength"),
		Entry(nil, ipv6Ranges, machines, "fd00::/64", "192.168.1.0/24", "networking.machineNetwork", "IP family"),
		Entry(nil, dualRanges, `networking: {serviceNetwork: [?]}`, `172.30.0.0/16, "fd02::/112"`, `"fd02::/112", 172.30.0.0/16`, service, "some installers"),
	)

	It("is named as the installer's, and stops render too", func() {
		text := edited(installConfigYAML, "192.168.1.0/24", "10.129.8.0/24")
		Expect(invocation{stdin: text}.run("validate", "-f", "-").Stdout).To(HavePrefix("invalid: the installer would refuse"))
		Expect(rendering(text, "")).To(And(HaveField("Status", 1), HaveField("Stdout", "")))
	})
})

var _ = Describe("An installer's manifests", func() {
	const infrastructure = "apiVersion: config.openshift.io/v1\nkind: Infrastructure\nmetadata: {creationTimestamp: null, name: cluster}\n" +
		"spec: {platformSpec: {type: AWS}}\nstatus: {platform: AWS, platformStatus: {type: AWS, aws: {region: eu-west-1}}}\n"
	const gates = "apiVersion: config.openshift.io/v1\nkind: FeatureGate\nmetadata: {name: cluster}\n" +
		"status: {featureGates: [{version: 4.22.0, enabled: [{name: AWSDualStackInstall}]}]}\n"
	validating := func(files map[string]string, below string, status int) verdict {
		GinkgoHelper()
		return decoded[verdict](run("validate", "-o", "json", "-f", filepath.Join(folderWith(files), below)), status)
	}

	It("give the platform and the feature gates", func() {
		files := map[string]string{
			"manifests/cluster-network-02-config.yml": dualStackYAML, "manifests/cluster-infrastructure-02-config.yml": infrastructure,
			"openshift/99_feature-gate.yaml": gates, "manifests/cilium-crds.yaml": "kind: NetworkPolicy\n" + strings.Repeat("# filler\n", 1<<18),
		}
		Expect(validating(files, "manifests", 1)).To(And(HaveField("Platform", "AWS"), HaveField("Errors", ConsistOf(problem("spec.serviceNetwork", "dual stack")))))
		Expect(validating(files, ".", 0).Platform).To(Equal("AWS"))
		expectFailure(invocation{stdin: bothYAML + "---\n" + edited(infrastructure, "Infrastructure", "infrastructure")}.run("validate", "-f", "-"), "would be ignored")
		expectFailure(invocation{stdin: installConfigYAML + "---\n" + infrastructure}.run("validate", "-f", "-"), "AWS conflicts with the install-config's None")
	})

	It("are held to the machine network of the install-config that they came from", func() {
		files := map[string]string{"cluster-network-02-config.yml": clusterYAML, "cluster-config.yaml": "apiVersion: v1\nkind: ConfigMap\n" +
			"metadata: {name: cluster-config-v1, namespace: kube-system}\ndata:\n  install-config: |\n    " + strings.ReplaceAll(installConfigYAML, "\n", "\n    ")}
		Expect(validating(files, ".", 0).Errors).To(BeEmpty())
		files["cluster-network-02-config.yml"] = edited(clusterYAML, "10.128.0.0/14", "192.168.0.0/16")
		Expect(validating(files, ".", 1).Errors).To(ConsistOf(problem("networking.clusterNetwork[0].cidr", "192.168.1.0/24")))
	})
})
