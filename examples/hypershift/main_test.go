package main

import (
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestNodesEndpoint(t *testing.T) {
	const balanced = "services: [{service: APIServer, servicePublishingStrategy: {type: LoadBalancer}}]"
	for spec, want := range map[string]string{
		"platform: {type: AWS, aws: {endpointAccess: Public}}":                                          "https://public.test:7443",
		"platform: {type: AWS, aws: {endpointAccess: PublicAndPrivate}}":                                "https://api.red.hypershift.local:443",
		"platform: {type: GCP, gcp: {endpointAccess: Private}}, " + balanced:                            "https://api.red.hypershift.local:6443",
		"platform: {type: IBMCloud}":                                                                    "https://172.20.0.1:6443",
		"platform: {type: IBMCloud}, networking: {apiServer: {advertiseAddress: 10.0.0.1, port: 2040}}": "https://10.0.0.1:2040",
	} {
		g, plane := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte("{kind: HostedControlPlane, spec: {"+spec+"}, status: {controlPlaneEndpoint: {host: public.test, port: 7443}}}"), plane)).To(Succeed())
		values, err := valuesOf(plane)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(values.nodesEndpoint("red").URL()).To(Equal(want), spec)
	}
}

func TestHyperShift(t *testing.T) {
	suite.SkipIfShort(t)
	g := NewWithT(t)
	log.SetLogger(logr.Discard())
	out := gbytes.NewBuffer()
	g.Expect(run(t.Context(), out)).To(Succeed())
	for _, line := range []string{
		"red is available at 4.22.0", "cloud-network-config-controller",
		"nodes reach the API at https://api.red.example.invalid:443, and those pods at https://kube-apiserver:6443",
		`tokens are for \[https://issuer.example.invalid/red\], and the cluster trusts [1-9]`,
		"blue is available at 4.22.2", "ovnkube-control-plane",
		"red is available at 4.22.1", `Still running: \[clusters-red/red\]`,
	} {
		g.Expect(out).To(gbytes.Say(line))
	}
}
