package main_test

import (
	"encoding/json"
	"reflect"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"example.com/cmd/internal/environ"
	"example.com/netop/render"
)

var _ = Describe("netop start, given bad input,", func() {
	// Every case is refused before the first request.
	const unusedKubeconfig = `{"apiVersion":"v1","kind":"Config","current-context":"c",
		"contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":"https://127.0.0.1:1"}}]}`
	const hosted = "HYPERSHIFT=true HOSTED_CLUSTER_NAME=guest HOSTED_CLUSTER_NAMESPACE=clusters-guest TOKEN_AUDIENCE=issuer APISERVER_OVERRIDE_HOST=api.test "
	start := func(env string, args ...string) outcome {
		kubeconfig := fileWith("kubeconfig", unusedKubeconfig)
		all := []string{"start", "--listen=127.0.0.1:0", "--kubeconfig", kubeconfig}
		for _, arg := range args {
			all = append(all, strings.ReplaceAll(arg, "FILE", kubeconfig))
		}
		return invocation{env: strings.Fields("RELEASE_VERSION=4.22.0 " + env)}.run(all...)
	}

	DescribeTable("names every wrong variable", func(env string, mentions ...string) {
		expectFailure(start(env), mentions...)
	},
		Entry(nil, "RELEASE_VERSION= OVN_NB_INACTIVITY_PROBE=60s", "RELEASE_VERSION", "OVN_NB_INACTIVITY_PROBE", `"60s"`),
		Entry(nil, "HYPERSHIFT=True", "HYPERSHIFT", `"true" or "false"`),
		Entry(nil, "HYPERSHIFT=true", "HOSTED_CLUSTER_NAME ", "HOSTED_CLUSTER_NAMESPACE", "TOKEN_AUDIENCE", "APISERVER_OVERRIDE_HOST"),
		Entry(nil, "RELEASE_VERSION=4.12.5", "RELEASE_VERSION", `unsupported release "4.12.5"`, "4.22"),
		Entry(nil, "RELEASE_VERSION=5.22.0", "unsupported release"),
		Entry(nil, "RELEASE_VERSION=0.0.1-snapshot", "unsupported release"),
		Entry(nil, hosted+"RUN_AS_USER=-1 GCP_CNCC_CREDENTIALS_FILE=a/b", "RUN_AS_USER", "GCP_CNCC_CREDENTIALS_FILE"),
		Entry(nil, "APISERVER_OVERRIDE_HOST=https://api.test APISERVER_OVERRIDE_PORT=65536", "APISERVER_OVERRIDE_HOST", "APISERVER_OVERRIDE_PORT"),
		Entry(nil, hosted, "--extra-clusters management="),
	)

	DescribeTable("names the wrong flag", func(args string, mentions ...string) {
		expectFailure(start("", strings.Fields(args)...), mentions...)
	},
		Entry(nil, "--lisen=x", "--lisen"),
		Entry(nil, "--listen=127.0.0.1", "--listen", "missing port"),
		Entry(nil, "--log-format=xml", "--log-format"),
		Entry(nil, "--namespace=Not_One", "--namespace"),
		Entry(nil, "--kubeconfig=", "--kubeconfig is required"),
		Entry(nil, "--kubeconfig=FILE.absent", "--kubeconfig", "no such file"),
		Entry(nil, "--kubeconfig=/dev/null", "--kubeconfig", "no current context"),
		Entry(nil, "--config=FILE.absent", "--config", "no such file"),
		Entry(nil, "--extra-clusters=management", "--extra-clusters"),
		Entry(nil, "--extra-clusters=managment=FILE", "--extra-clusters", `"managment"`), //nolint:misspell // the mistake
		Entry(nil, "--extra-clusters=management=FILE.absent", "--extra-clusters", "no such file"),
		Entry(nil, "--extra-clusters=management=FILE", "HYPERSHIFT=true"),
		Entry(nil, "--extra-clusters=default=FILE", "--in-cluster-client-name"),
		Entry(nil, "--in-cluster-client-name=management", "--extra-clusters default="),
		Entry(nil, "--in-cluster-client-name=other", "--in-cluster-client-name"),
	)

	DescribeTable("names the wrong field of --config", func(config, mention string) {
		expectFailure(start("", "--config", fileWith("config.yaml", config)), "config.yaml", mention)
	},
		Entry(nil, "authorization: {disabled: true}", `unknown field "authorization"`),
		Entry(nil, "leaderElection: {leaseDuration: 15s}", "renewDeadline (1m47s) < leaseDuration (15s)"),
		Entry(nil, "servingInfo: {certFile: tls.crt}", "keyFile"),
		Entry(nil, "servingInfo: {minTLSVersion: VersionTLS10}", "minTLSVersion"),
		Entry(nil, "servingInfo: {cipherSuites: [TLS_RSA_WITH_RC4_128_SHA]}", "cipherSuites"),
	)
})

var _ = Describe("The operator's environment", func() {
	read := func(variables map[string]string) environ.Environment {
		env, err := environ.Read(func(name string) string { return variables[name] })
		Expect(err).NotTo(HaveOccurred())
		return env
	}

	It("has a variable for every image", func() {
		variables := map[string]string{}
		for name := range environ.ImageVariables(&render.Images{}) {
			variables[name] = name
		}
		for field, value := range reflect.ValueOf(read(variables).Release.Images).Fields() {
			Expect(value.String()).To(HaveSuffix("_IMAGE"), field.Name)
		}
	})

	It("is standalone when empty", func() {
		Expect(read(nil)).To(BeZero())
	})

	It("carries HyperShift's settings", func() {
		Expect(read(map[string]string{
			"HYPERSHIFT": "true", "HOSTED_CLUSTER_NAME": "guest", "HOSTED_CLUSTER_NAMESPACE": "clusters-guest",
			"RELEASE_VERSION": "4.22.0", "OPENSHIFT_RELEASE_IMAGE": "example.test/release", "SSL_CERT_FILE": "bundle.pem",
			"APISERVER_OVERRIDE_HOST": "[fd00::1]", "PROXY_INTERNAL_APISERVER_ADDRESS": "true",
			"OVN_CONTROLLER_INACTIVITY_PROBE": "1", "OVN_NB_INACTIVITY_PROBE": "2", "OVN_NORTHD_PROBE_INTERVAL": "3", "OVN_EGRESSIP_HEALTHCHECK_PORT": "0",
			"CA_CONFIG_MAP": "root-ca", "CA_CONFIG_MAP_KEY": "ca.crt", "TOKEN_AUDIENCE": "issuer", "RUN_AS_USER": "1001", "RHOBS_MONITORING": "1",
			"MGMT_HTTP_PROXY": "plain", "MGMT_HTTPS_PROXY": "secure", "MGMT_NO_PROXY": "direct",
			"ARO_HCP_SECRET_PROVIDER_CLASS": "class", "MANAGED_AZURE_HCP_CREDENTIALS_FILE_PATH": "azure.json", "GCP_CNCC_CREDENTIALS_FILE": "gcp.json",
		})).To(Equal(environ.Environment{
			Release: render.Release{Version: "4.22.0", Image: "example.test/release", Tuning: render.Tuning{
				ControllerInactivityProbe: new(uint32(1)), NorthboundInactivityProbe: new(uint32(2)),
				NorthdProbeInterval: new(uint32(3)), EgressIPHealthCheckPort: new(uint32(0)),
			}},
			APIServer: render.Endpoint{Host: "fd00::1", Port: "443"}, ProxyInternalAPI: true, TrustBundleFile: "bundle.pem",
			Hosted: &environ.Hosted{Namespace: "clusters-guest", Name: "guest", Settings: render.HostedSettings{
				CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", TokenAudience: "issuer", RunAsUser: new(int64(1001)), RHOBSMonitoring: true,
				HTTPProxy: "plain", HTTPSProxy: "secure", NoProxy: "direct",
				AzureSecretProviderClass: "class", AzureCredentialsFile: "azure.json", GCPCredentialsFile: "gcp.json",
			}},
		}))
	})
})

var _ = Describe("netop version", func() {
	It("describes the build, as text or JSON", func() {
		var info struct{ Version, GoVersion string }
		Expect(json.Unmarshal([]byte(run("version", "-o", "json").Stdout), &info)).To(Succeed())
		Expect(info.GoVersion).To(Equal(runtime.Version()))
		Expect(info.Version).NotTo(BeEmpty())
		Expect(run("version").Stdout).To(HavePrefix("netop " + info.Version + " ("))
		expectFailure(run("version", "-o", "xml"), "--output")
	})
})
