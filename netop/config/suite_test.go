package config_test

import (
	"errors"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/config"
)

func TestConfig(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "config")
}

// Specs are written as edits, in YAML, to a plain IPv4 OVN-Kubernetes cluster.
const (
	plain = `{clusterNetwork: [{cidr: 10.8.0.0/16, hostPrefix: 24}], serviceNetwork: [10.96.0.0/16], defaultNetwork: {type: OVNKubernetes}}`
	dual  = `{clusterNetwork: [{cidr: 10.8.0.0/16, hostPrefix: 24}, {cidr: "fd10::/56", hostPrefix: 64}], serviceNetwork: [10.96.0.0/16, "fd20::/112"]}`
	only6 = `{clusterNetwork: [{cidr: "fd10::/56", hostPrefix: 64}], serviceNetwork: ["fd20::/112"]}`

	calico = `{defaultNetwork: {type: Calico}}`

	ovnField = "spec.defaultNetwork.ovnKubernetesConfig."
)

func ovn(fields string) string      { return `{defaultNetwork: {ovnKubernetesConfig: {` + fields + `}}}` }
func pods(ranges string) string     { return `{clusterNetwork: [` + ranges + `]}` }
func services(ranges string) string { return `{serviceNetwork: [` + ranges + `]}` }
func networks(list string) string   { return `{additionalNetworks: [` + list + `]}` }
func proxy(fields string) string    { return `{kubeProxyConfig: {` + fields + `}}` }
func migrate(fields string) string  { return `{migration: {mtu: {` + fields + `}}}` }

// spec applies the edits in order. A list replaces the one before it.
func spec(edits ...string) *operv1.NetworkSpec {
	result := &operv1.NetworkSpec{}
	for _, edit := range append([]string{plain}, edits...) {
		var alone operv1.NetworkSpec
		if err := yaml.UnmarshalStrict([]byte(edit), &alone); err != nil {
			panic(err)
		}
		if alone.ClusterNetwork != nil {
			result.ClusterNetwork = nil // decoding would keep the fields of old entries
		}
		if err := yaml.Unmarshal([]byte(edit), result); err != nil {
			panic(err)
		}
	}
	return result
}

// clusterSpec is the Network.config spec with the same ranges and plugin.
func clusterSpec(edits ...string) *configv1.NetworkSpec {
	from := spec(edits...)
	cluster := &configv1.NetworkSpec{NetworkType: string(from.DefaultNetwork.Type), ServiceNetwork: from.ServiceNetwork}
	for _, entry := range from.ClusterNetwork {
		cluster.ClusterNetwork = append(cluster.ClusterNetwork, configv1.ClusterNetworkEntry(entry))
	}
	return cluster
}

func ethernet() config.Environment { return config.Environment{HostMTU: 1500} }

func install(s *operv1.NetworkSpec) config.Input {
	return config.Input{Spec: s, Environment: ethernet()}
}

func accepted(in config.Input) config.Result {
	GinkgoHelper()
	result, err := config.Resolve(in)
	Expect(err).NotTo(HaveOccurred())
	return result
}

func refused(in config.Input, verdict config.Verdict) []config.Problem {
	GinkgoHelper()
	result, err := config.Resolve(in)
	Expect(result.Spec).To(BeNil())
	return problems(err, verdict)
}

func problems(err error, verdict config.Verdict) []config.Problem {
	GinkgoHelper()
	refusal, ok := errors.AsType[*config.Error](err)
	Expect(ok).To(BeTrue(), "got %v", err)
	Expect(refusal.Verdict).To(Equal(verdict), "%v", err)
	return refusal.Problems
}

// problem matches by field, and by a part of the message.
func problem(field, says string) OmegaMatcher {
	return And(HaveField("Field", field), HaveField("Message", ContainSubstring(says)))
}

func mtuOf(result config.Result) int { return int(*result.Spec.DefaultNetwork.OVNKubernetesConfig.MTU) }
