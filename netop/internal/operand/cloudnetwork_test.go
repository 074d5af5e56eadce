package operand_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/operand/cloudnetwork"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

const cloudController = "cloud-network-config-controller"

func cloudComponent() render.Component { return render.Component{Render: cloudnetwork.Render} }

func runCloudController(t *testing.T, in render.Input) standin.Call {
	c := standin.NewPod(t, rendertest.Render(t, in, cloudComponent()), cloudController).Container("controller")
	c.Programs(cloudController)
	c.Write("/var/run/secrets/hosted_cluster/token", "token")
	return c.Run().Last(cloudController)
}

func TestCloudControllerNeedsOVNOnACloud(t *testing.T) {
	for _, variant := range []string{"default", "baremetal", "vsphere", "hosted-ibmcloud", "hosted-third-party"} {
		NewWithT(t).Expect(rendertest.Render(t, rendertest.Named(t, variant), cloudComponent()).Objects).To(BeEmpty(), variant)
	}
}

func TestCloudControllerFlags(t *testing.T) {
	const ca = "/kube-cloud-config/ca-bundle.pem"
	for name, c := range map[string]struct {
		platform                 configv1.PlatformStatus
		region, url, ca, azureIn string
	}{
		"AWS": {platform: configv1.PlatformStatus{Type: "AWS", AWS: &configv1.AWSPlatformStatus{Region: "eu-west-1", ServiceEndpoints: []configv1.AWSServiceEndpoint{
			{Name: "ec2", URL: "https://ec2.example.test/$(RELEASE_VERSION) 'a'"}, {Name: "s3", URL: "https://s3.example.test"},
		}}}, region: "eu-west-1", url: "https://ec2.example.test/$(RELEASE_VERSION) 'a'", ca: ca},
		"AWS without details": {platform: configv1.PlatformStatus{Type: "AWS"}, ca: ca},
		"Azure": {platform: configv1.PlatformStatus{Type: "Azure", Azure: &configv1.AzurePlatformStatus{CloudName: configv1.AzureStackCloud, ARMEndpoint: "https://arm.example.test"}},
			url: "https://arm.example.test", azureIn: "AzureStackCloud"},
		"GCP":       {platform: configv1.PlatformStatus{Type: "GCP", GCP: &configv1.GCPPlatformStatus{Region: "europe-west4"}}, region: "europe-west4"},
		"OpenStack": {platform: configv1.PlatformStatus{Type: "OpenStack"}},
	} {
		t.Run(name, func(t *testing.T) {
			for variant, rest := range map[string]string{
				"default": "-secret-name cloud-credentials",
				"hosted":  "-secret-name cloud-network-config-controller-creds -kubeconfig /var/run/secrets/hosted_cluster/kubeconfig",
			} {
				in := rendertest.Named(t, variant)
				in.Cluster.Platform, in.Cluster.CloudConfig = c.platform, map[string]string{"ca-bundle.pem": rendertest.CA}
				call := runCloudController(t, in)
				NewWithT(t).Expect(call.Args).To(Equal(append([]string{
					"-platform-type", string(c.platform.Type), "-platform-region=" + c.region, "-platform-api-url=" + c.url,
					"-platform-aws-ca-override=" + c.ca, "-platform-azure-environment=" + c.azureIn,
				}, strings.Fields(rest)...)))
				NewWithT(t).Expect(call.Env).To(HaveKeyWithValue("CONTROLLER_NAMESPACE", "openshift-cloud-network-config-controller"))
			}
		})
	}
}

func TestCloudControllerUsesTheProxyOfTheClusterItRunsIn(t *testing.T) {
	g := NewWithT(t)
	in := rendertest.Named(t, "hosted-settings")
	g.Expect(runCloudController(t, in).Env).To(HaveKeyWithValue("HTTPS_PROXY", "https://management.example.test:3129"))
	in.Hosted = nil
	g.Expect(runCloudController(t, in).Env).To(HaveKeyWithValue("HTTPS_PROXY", "https://proxy.example.test:3129"))
}

func TestCloudControllerRunsOnTheControlPlaneIfThereIsOne(t *testing.T) {
	g := NewWithT(t)
	in := rendertest.Named(t, "aws")
	g.Expect(rendertest.Pod(t, rendertest.Render(t, in, cloudComponent()), cloudController).Spec.NodeSelector).To(HaveKey("node-role.kubernetes.io/master"))
	in.Cluster.ControlPlaneTopology = configv1.ExternalTopologyMode
	g.Expect(rendertest.Pod(t, rendertest.Render(t, in, cloudComponent()), cloudController).Spec.NodeSelector).To(BeEmpty())
}

func TestCloudControllerRestartsForANewCA(t *testing.T) {
	g := NewWithT(t)
	in := rendertest.Named(t, "openstack")
	before := rendertest.Render(t, in, cloudComponent())
	in.Cluster.CloudConfig = map[string]string{"ca-bundle.pem": rendertest.CA}
	after := rendertest.Render(t, in, cloudComponent())
	g.Expect(rendertest.Find[corev1.ConfigMap](t, after, "kube-cloud-config").Data).To(Equal(in.Cluster.CloudConfig))
	g.Expect(rendertest.Pod(t, after, cloudController).Annotations).NotTo(Equal(rendertest.Pod(t, before, cloudController).Annotations))
}

func TestCloudControllerCredentialsOfManagedServices(t *testing.T) {
	g := NewWithT(t)
	g.Expect(runCloudController(t, rendertest.Named(t, "hosted-azure")).Env).To(HaveKeyWithValue("ARO_HCP_CLIENT_CREDENTIALS_PATH", "/var/run/secrets/azure/network.json"))
	g.Expect(rendertest.Pod(t, renderVariant(t, "hosted-azure"), cloudController).Spec.Volumes).To(ContainElement(
		HaveField("CSI", HaveValue(HaveField("VolumeAttributes", HaveKeyWithValue("secretProviderClass", "managed-azure-network"))))))

	in := rendertest.Named(t, "hosted-gcp")
	g.Expect(runCloudController(t, in).Env).To(HaveKeyWithValue("GOOGLE_APPLICATION_CREDENTIALS", "/etc/secret/cloudprovider/credentials.json"))
	for _, in.Hosted.Settings.GCPCredentialsFile = range []string{"keys/credentials.json", "/credentials.json", ".."} {
		g.Expect(render.Render(rendertest.Prepared(in), cloudComponent())).Error().To(MatchError(ContainSubstring("GCPCredentialsFile")))
	}
}
