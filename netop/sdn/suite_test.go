package sdn_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/sdntest"
	"example.com/netop/plugin"
	"example.com/netop/render"
	"example.com/netop/sdn"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestSDN(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "sdn")
}

const (
	sdnType, ovnType = "OpenShiftSDN", "OVNKubernetes"

	toOVN, toSDN = `{migration: {networkType: OVNKubernetes}}`, `{migration: {networkType: OpenShiftSDN}}`
	live         = `{migration: {mode: Live}}`
	runsOVN      = `{defaultNetwork: {type: OVNKubernetes}}`
)

func settings(fields string) string {
	return `{defaultNetwork: {openshiftSDNConfig: {` + fields + `}}}`
}

// spec applies edits, in YAML, to a plain OpenShiftSDN cluster.
func spec(edits ...string) *operv1.NetworkSpec {
	result := &operv1.NetworkSpec{}
	for _, edit := range append([]string{`{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16], defaultNetwork: {type: OpenShiftSDN}}`}, edits...) {
		check(yaml.UnmarshalStrict([]byte(edit), result))
	}
	return result
}

func rendered(platform configv1.PlatformType, edits ...string) render.Output {
	GinkgoHelper()
	in := rendertest.Input()
	in.Spec = *spec(edits...)
	rendertest.OnPlatform(&in, platform)
	out, err := netop.RenderWith(in, netop.RenderOptions{Plugin: sdn.Plugin()})
	Expect(err).NotTo(HaveOccurred())
	return out
}

func create(ctx context.Context, cluster *envtest.Cluster, objects ...string) {
	GinkgoHelper()
	Expect(sdntest.Apply(ctx, cluster.Client, "user", objects...)).To(Succeed())
}

func playController(ctx context.Context, cluster *envtest.Cluster) {
	GinkgoHelper()
	Expect(sdntest.Apply(ctx, cluster.Client, "sdn-controller", sdntest.ControllersObjects()...)).To(Succeed())
}

func conversion(outcome plugin.Outcome, object, says string) OmegaMatcher {
	return And(HaveField("Outcome", outcome), HaveField("Object", object), HaveField("Detail", ContainSubstring(says)))
}
