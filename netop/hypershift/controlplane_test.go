package hypershift

import (
	"context"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"example.com/netop/render"
)

func planeWith(g Gomega, spec string) *controlPlane {
	object := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte(`{kind: HostedControlPlane, metadata: {name: red, annotations: {hypershift.openshift.io/swift-pod-network-instance: a}},
		spec: {`+spec+`}, status: {controlPlaneEndpoint: {host: public.test, port: 7443}}}`), object)).To(Succeed())
	plane, err := planeOf(object)
	g.Expect(err).NotTo(HaveOccurred())
	return plane
}

func TestWhereTheNodesReachTheAPI(t *testing.T) {
	const balanced = "services: [{service: APIServer, servicePublishingStrategy: {type: LoadBalancer}}]"
	const public, private = "https://public.test:7443", "https://api.red.hypershift.local:443"
	g := NewWithT(t)
	for spec, want := range map[string]string{
		"platform: {type: AWS, aws: {endpointAccess: Public}}":                                          public,
		"platform: {type: AWS, aws: {endpointAccess: PublicAndPrivate}}":                                private,
		"platform: {type: None, aws: {endpointAccess: Private}}":                                        public,
		"platform: {type: GCP, gcp: {endpointAccess: Private}}, " + balanced:                            "https://api.red.hypershift.local:6443",
		"platform: {type: Azure}":                                                                       public,
		"platform: {type: Azure, azure: {topology: Private}}":                                           private,
		"platform: {type: Azure, azure: {private: {type: Swift}}}":                                      private,
		"platform: {type: Azure, azure: {topology: Public, private: {type: Swift}}}":                    public,
		"platform: {type: IBMCloud}":                                                                    "https://172.20.0.1:6443",
		"platform: {type: IBMCloud}, networking: {serviceNetwork: [{cidr: 'fd02::/112'}]}":              "https://[fd00::1]:6443",
		"platform: {type: IBMCloud}, networking: {apiServer: {advertiseAddress: 10.0.0.1, port: 2040}}": "https://10.0.0.1:2040",
	} {
		g.Expect(planeWith(g, spec).nodesEndpoint(environment{}).URL()).To(Equal(want), spec)
	}
	managed := environment{Variables: map[string]string{"MANAGED_SERVICE": "ARO-HCP"}}
	g.Expect(planeWith(g, "platform: {type: Azure}").nodesEndpoint(managed).URL()).To(Equal(private))
}

func TestSettingsComeFromTheControlPlaneAndItsOperator(t *testing.T) {
	g, operator := NewWithT(t), &appsv1.Deployment{}
	g.Expect(yaml.Unmarshal([]byte(`spec: {template: {spec: {securityContext: {runAsUser: 1007}, containers: [
		{name: control-plane-operator, env: [{name: HTTPS_PROXY, value: "http://out.test"}, {name: NO_PROXY, value: "z.test,a.test"}, {name: RHOBS_MONITORING, value: "1"}]},
		{name: sidecar, env: [{name: HTTP_PROXY, value: "http://other.test"}]}]}}}`), operator)).To(Succeed())
	plane := planeWith(g, `issuerURL: "https://issuer.test", platform: {type: Azure, azure: {azureAuthenticationConfig: {
		azureAuthenticationConfigType: ManagedIdentities, managedIdentities: {controlPlane: {network: {credentialsSecretName: network-creds}}}}}}`)
	g.Expect(plane.settings(environmentOf(operator))).To(Equal(render.HostedSettings{
		CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "https://issuer.test", RunAsUser: new(int64(1007)), RHOBSMonitoring: true,
		HTTPSProxy: "http://out.test", NoProxy: "a.test,kube-apiserver,z.test", AzureSecretProviderClass: "managed-azure-network", AzureCredentialsFile: "network-creds",
	}))
	g.Expect(planeWith(g, "platform: {type: GCP}").settings(environment{Variables: map[string]string{"NO_PROXY": "unused"}})).To(Equal(render.HostedSettings{
		CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", GCPCredentialsFile: "application_default_credentials.json",
	}))
}

func TestEachImageComesFromTheReleaseOfTheClusterThatRunsIt(t *testing.T) {
	payload := func(name string) Payload {
		p := Payload{Version: name, Images: map[string]string{}}
		for _, tag := range []string{
			"cli", "cloud-network-config-controller", "cluster-network-operator", "container-networking-plugins", "egress-router-cni", "hypershift",
			"kube-proxy", "kube-rbac-proxy", "metallb-frr", "multus-admission-controller", "multus-cni", "multus-networkpolicy", "multus-route-override-cni",
			"multus-whereabouts-ipam-cni", "network-interface-bond-cni", "network-metrics-daemon", "networking-console-plugin", "ovn-kubernetes", "sdn",
		} {
			p.Images[tag] = name
		}
		return p
	}
	g, release, from := NewWithT(t), releaseOf("image", payload("guest"), payload("plane")), map[string][]string{}
	for field, value := range reflect.ValueOf(release.Images).Fields() {
		from[value.String()] = append(from[value.String()], field.Name)
	}
	g.Expect(release.Version).To(Equal("guest"))
	g.Expect(from[""]).To(BeEmpty())
	g.Expect(from["plane"]).To(ConsistOf("CLIControlPlane", "CloudNetworkConfigController", "MultusAdmissionController", "OVNControlPlane", "Socks5Proxy", "TokenMinter"))
}

func TestPausedUntil(t *testing.T) {
	g, now := NewWithT(t), time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]bool{
		"true": true, "True": true, "false": false, "": false, "soon": false,
		"2027-01-01T12:00:01Z": true, "2027-01-01T12:00:00Z": false, "2027-01-01T13:00:00+02:00": false,
	} {
		paused, _ := planeWith(g, `pausedUntil: "`+text+`"`).Spec.PausedUntil.At(now)
		g.Expect(paused).To(Equal(want), text)
	}
}

func TestABadKubeconfigIsNamedAndNotQuoted(t *testing.T) {
	with := func(server, user string) string {
		return `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], clusters: [{name: a, cluster: {server: "` + server + `"}}], users: [{name: a, user: {` + user + `}}]}`
	}
	for kubeconfig, cause := range map[string]string{
		"":                                       "no current context",
		"users: hunter2":                         "no kubeconfig",
		with("http://a.test", "token: hunter2"):  "no https URL",
		with("https://a.test", "tokenFile: /no"): "neither client-key-data nor a token",
	} {
		_, _, err := (&host{config: &rest.Config{}}).guestConfig([]byte(kubeconfig), "red")
		NewWithT(t).Expect(err).To(MatchError(And(
			ContainSubstring("Secret red/service-network-admin-kubeconfig"), ContainSubstring(cause), Not(ContainSubstring("hunter2")))))
	}
}

func TestOptionsThatAreRefused(t *testing.T) {
	g := NewWithT(t)
	_, err := Forecast(t.Context(), &rest.Config{}, Options{}, "")
	g.Expect(err).To(MatchError(ErrInvalidOptions))
	g.Expect(err).To(MatchError(And(ContainSubstring("Options.Selector"), ContainSubstring("Options.Release"), ContainSubstring("Options.Namespace"))))

	options := Options{Namespace: "a", Selector: labels.Everything(), Release: func(context.Context, string, string) (Payload, error) { return Payload{}, nil }}
	options.Fleet.Waves.Size = -1
	g.Expect(Forecast(t.Context(), &rest.Config{}, options, "")).Error().To(MatchError(ContainSubstring("Waves.Size")))
}
