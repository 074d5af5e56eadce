package main_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/environ"
	"example.com/envtest"
	"example.com/netop/render"
)

const (
	labNetwork  = operatorYAML + "  additionalNetworks:\n  - {name: lab, type: SimpleMacvlan}\n"
	hostedFlags = "--hosted --hosted-namespace clusters-lab --cluster-name lab --api-server api.example.test:443 --token-audience https://issuer.example.test"
)

func imageReferences() string {
	text := "apiVersion: image.openshift.io/v1\nkind: ImageStream\nmetadata: {name: 4.22.7}\nspec:\n  tags:\n"
	for tag := range strings.FieldsSeq(`cli cloud-network-config-controller cluster-network-operator container-networking-plugins
		egress-router-cni hypershift kube-proxy kube-rbac-proxy metallb-frr multus-admission-controller multus-cni multus-networkpolicy
		multus-route-override-cni multus-whereabouts-ipam-cni network-interface-bond-cni network-metrics-daemon
		networking-console-plugin ovn-kubernetes`) {
		text += fmt.Sprintf("  - {name: %s, from: {kind: DockerImage, name: example.test/%[1]s}}\n", tag)
	}
	return text
}

// rendering gives the text to render on standard input, with a release's images.
func rendering(text, flags string) outcome {
	GinkgoHelper()
	args := []string{"render", "-f", "-", "--image-references", fileWith("image-references", imageReferences())}
	return invocation{stdin: text}.run(append(args, strings.Fields(flags)...)...)
}

func objectsIn(text string) []*unstructured.Unstructured {
	GinkgoHelper()
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		objects = append(objects, object)
	}
}

func rendered(text, flags string) []*unstructured.Unstructured {
	GinkgoHelper()
	out := rendering(text, flags)
	Expect(out.Status).To(BeZero(), out.Stderr)
	return objectsIn(out.Stdout)
}

// byName has each object as JSON, under "Kind name".
func byName(objects []*unstructured.Unstructured) map[string]string {
	GinkgoHelper()
	named := map[string]string{}
	for _, object := range objects {
		text, err := json.Marshal(object)
		Expect(err).NotTo(HaveOccurred())
		named[object.GetKind()+" "+object.GetName()] += string(text)
	}
	return named
}

var _ = Describe("render", func() {
	It("needs only an install-config and a release, and gives the same bytes every time", func() {
		out := rendering(installConfigYAML, "")
		Expect(rendering(installConfigYAML, "")).To(Equal(out))
		Expect(strings.Contains(out.Stdout, "hunter2")).To(BeFalse())
		Expect(byName(objectsIn(out.Stdout))["DaemonSet ovnkube-node"]).To(And(
			ContainSubstring(`"image":"example.test/ovn-kubernetes"`), ContainSubstring(`"4.22.7"`)))
		Expect(byName(objectsIn(out.Stdout))["ConfigMap ovnkube-config"]).To(ContainSubstring("https://api-int.lab.example.test:6443"))
		Expect(rendering(clusterYAML, "--api-server api-int.lab.example.test").Stdout).To(Equal(out.Stdout))
	})

	It("takes the release from the environment, which the file and flags outrank", func() {
		env := []string{"RELEASE_VERSION=4.22.1", "APISERVER_OVERRIDE_HOST=fd00::1"}
		for variable := range environ.ImageVariables(&render.Images{}) {
			env = append(env, variable+"=example.test/from-environment")
		}
		objects := func(args ...string) map[string]string {
			return byName(objectsIn(invocation{stdin: clusterYAML, env: env}.run(append([]string{"render", "-f", "-"}, args...)...).Stdout))
		}
		plain := objects()
		Expect(plain["DaemonSet multus"]).To(And(ContainSubstring("from-environment"), ContainSubstring(`"4.22.1"`)))
		Expect(plain["ConfigMap ovnkube-config"]).To(ContainSubstring("https://[fd00::1]:443"))
		Expect(objects("--image-references", fileWith("references", imageReferences()), "--release-version", "4.22.9")["DaemonSet multus"]).
			To(And(ContainSubstring("example.test/multus-cni"), ContainSubstring(`"4.22.9"`)))
	})

	It("follows the platform and the size of the cluster", func() {
		onAWS := byName(rendered(edited(installConfigYAML, "none: {}", "aws: {region: eu-north-1}"), ""))
		Expect(onAWS["Deployment cloud-network-config-controller"]).To(ContainSubstring("eu-north-1"))
		Expect(onAWS["Deployment ovnkube-control-plane"]).To(ContainSubstring(`"replicas":2`))
		Expect(byName(rendered(installConfigYAML, "--control-plane-nodes 1"))["Deployment ovnkube-control-plane"]).To(ContainSubstring(`"replicas":1`))
		Expect(rendering(installConfigYAML+"proxy: {httpProxy: http://proxy.example.test}\n", "--platform GCP").Stderr).
			To(And(ContainSubstring("--region"), ContainSubstring("proxy is left out")))
	})

	It("gives the same objects as a JSON List, and as a folder", func() {
		want := byName(rendered(installConfigYAML, ""))
		var list unstructured.UnstructuredList
		Expect(list.UnmarshalJSON([]byte(rendering(installConfigYAML, "-o json").Stdout))).To(Succeed())
		var fromList, fromFolder []*unstructured.Unstructured
		for i := range list.Items {
			fromList = append(fromList, &list.Items[i])
		}
		Expect(byName(fromList)).To(Equal(want))

		folder := filepath.Join(GinkgoT().TempDir(), "new", "rendered")
		for range 2 {
			Expect(rendered(installConfigYAML, "--output-dir "+folder)).To(BeEmpty())
		}
		entries, err := os.ReadDir(folder)
		Expect(err).NotTo(HaveOccurred())
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			Expect(err).NotTo(HaveOccurred())
			fromFolder = append(fromFolder, objectsIn(string(content))...)
		}
		Expect(fromFolder).To(HaveLen(len(fromList)))
		Expect(fromFolder[0].GetKind()).To(Equal("Namespace"))
		Expect(byName(fromFolder)["DaemonSet multus"]).To(Equal(want["DaemonSet multus"]))
	})

	It("finds a file name for the longest object name", func() {
		text := clusterYAML + "---\n" + edited(labNetwork, "name: lab", "name: "+strings.Repeat("n", 253))
		folder := GinkgoT().TempDir()
		rendered(text, "--api-server 10.0.0.1 --output-dir "+folder)
		Expect(filepath.Glob(filepath.Join(folder, "*_networkattachmentdefinition_default_nnn*"))).To(HaveLen(1))
	})

	It("leaves a folder with other files alone", func() {
		folder := folderWith(map[string]string{"mine.yaml": "precious"})
		expectFailure(rendering(installConfigYAML, "--output-dir "+folder), "mine.yaml is not part of this output")
		Expect(os.ReadDir(folder)).To(HaveLen(1))
	})

	It("leaves out a webhook that would keep nodes from starting, and says so", func() {
		const webhook = "ValidatingWebhookConfiguration network-node-identity.openshift.io"
		out := rendering(installConfigYAML, "")
		Expect(byName(objectsIn(out.Stdout))[webhook]).To(BeEmpty())
		Expect(out.Stderr).To(ContainSubstring(webhook + " is left out"))
	})

	It("splits a hosted cluster's objects between the two clusters", func() {
		ca, key, err := cert.GenerateSelfSignedCertKey("ca.example.test", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		flags := hostedFlags + " --hosted-ca " + fileWith("ca.pem", string(key)+string(ca))
		guest, management := rendering(clusterYAML, flags), rendering(clusterYAML, flags+" --cluster management")
		Expect(byName(objectsIn(guest.Stdout))["ValidatingWebhookConfiguration multus.openshift.io"]).
			To(ContainSubstring(`"caBundle":"%s"`, base64.StdEncoding.EncodeToString(ca)))
		Expect(guest.Stderr).To(ContainSubstring("--cluster management"))
		Expect(byName(objectsIn(guest.Stdout))["DaemonSet ovnkube-node"]).NotTo(BeEmpty())
		Expect(byName(objectsIn(guest.Stdout))["Deployment ovnkube-control-plane"]).To(BeEmpty())
		Expect(byName(objectsIn(management.Stdout))["Deployment ovnkube-control-plane"]).NotTo(BeEmpty())
		Expect(objectsIn(management.Stdout)).To(HaveEach(HaveField("GetNamespace()", "clusters-lab")))
		Expect(management.Stderr).To(ContainSubstring("the operator copies it from"))
	})

	It("points Multus at the kubelet's kubeconfig", func() {
		Expect(byName(rendered(installConfigYAML, "--kubelet-kubeconfig "+environ.IBMKubeletKubeconfig))["ConfigMap multus-daemon-config"]).
			To(ContainSubstring(environ.IBMKubeletKubeconfig))
	})

	It("prints nothing for a refused configuration", func() {
		out := rendering(edited(clusterYAML, "23", "31"), "")
		Expect(out).To(And(HaveField("Status", 1), HaveField("Stdout", ""), HaveField("Stderr", ContainSubstring("spec.clusterNetwork[0].hostPrefix"))))
	})

	It("names all that it lacks", func() {
		file := fileWith("network.yaml", clusterYAML)
		expectFailure(run("render", "-f", file), "--release-version", "--image-references", "--api-server")
		expectFailure(run("render", "-f", file, "--api-server", "10.0.0.1", "--image-references", file), "network.yaml: holds no ImageStream")
		expectFailure(run("render", "-f", file, "--api-server", "10.0.0.1", "--image-references",
			fileWith("references", edited(imageReferences(), "name: multus-cni,", "name: other,"))), "MULTUS_IMAGE (tag multus-cni)")
	})

	DescribeTable("reads the API server's address",
		func(address, want string) {
			Expect(byName(rendered(clusterYAML, "--api-server "+address))["ConfigMap ovnkube-config"]).To(ContainSubstring(want))
		},
		Entry("as a URL", "https://API.example.test/", "https://api.example.test:443"),
		Entry("as IPv6", "fd00::1", "https://[fd00::1]:6443"),
		Entry("as IPv6 with a port", "[fd00::1]:8443", "https://[fd00::1]:8443"),
	)

	DescribeTable("cannot run",
		func(flags, mention string) { expectFailure(rendering(installConfigYAML, flags), mention) },
		Entry("with plain HTTP", "--api-server http://api.example.test", "--api-server: not an address"),
		Entry("with a port out of range", "--api-server api.example.test:70000", "--api-server: not an address"),
		Entry("hosted nowhere", "--hosted", "--hosted-namespace"),
		Entry("hosted without an audience", "--hosted --hosted-namespace clusters-lab --cluster-name lab", "TOKEN_AUDIENCE is"),
		Entry("for a release that it has no operands for", "--release-version 4.12.5", `unsupported release "4.12.5"`),
		Entry("hosted without a CA", hostedFlags, "--hosted-ca"),
		Entry("with a CA that is none", hostedFlags+" --hosted-ca "+os.DevNull, "certificates"),
		Entry("with hosted flags alone", "--cluster-name lab", "need --hosted"),
		Entry("for a standalone cluster's management cluster", "--cluster management", "--hosted"),
		Entry("with fewer than no nodes", "--control-plane-nodes -1", "control-plane nodes"),
	)

	It("gives what an API server accepts, in that order", func(ctx SpecContext) {
		cluster, err := envtest.Start(ctx, envtest.Options{NoSimulator: true})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
		applyAll := func(objects []*unstructured.Unstructured) {
			GinkgoHelper()
			Expect(objects).NotTo(BeEmpty())
			for _, object := range objects {
				Expect(cluster.Client.Patch(ctx, object, client.Apply, client.FieldOwner("kubectl"), client.FieldValidation("Strict"))).To(Succeed()) //nolint:staticcheck // the only way to apply with field validation
			}
		}
		text := installConfigYAML + "---\n" + labNetwork
		Expect(rendering(text, "").Stderr).To(ContainSubstring("--crds-only first"))

		crds := rendered(text, "--crds-only")
		Expect(crds).To(HaveEach(HaveField("GetKind()", "CustomResourceDefinition")))
		applyAll(crds)
		attachments := &unstructured.UnstructuredList{}
		attachments.SetAPIVersion("k8s.cni.cncf.io/v1")
		attachments.SetKind("NetworkAttachmentDefinitionList")
		Eventually(ctx, func() error { return cluster.Client.List(ctx, attachments) }, time.Minute).Should(Succeed())

		applyAll(rendered(text, ""))
		Expect(cluster.Client.List(ctx, attachments)).To(Succeed())
		Expect(attachments.Items).To(HaveLen(1))
	})
})
