package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
	"example.com/envtest/match"
)

// helloImage has one static program, which prints the image's variable GREETING.
func helloImage(ctx context.Context, folder string) v1.Image {
	GinkgoHelper()
	source := filepath.Join(folder, "hello.go")
	Expect(os.WriteFile(source, []byte(`package main; import "os"; func main() { os.Stdout.WriteString(os.Getenv("GREETING")) }`), 0o600)).To(Succeed())
	Expect(exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(folder, "hello"), source).CombinedOutput()).To(BeEmpty())
	Expect(exec.CommandContext(ctx, "tar", "-C", folder, "-cf", filepath.Join(folder, "layer.tar"), "hello").CombinedOutput()).To(BeEmpty())
	image := must(mutate.AppendLayers(empty.Image, must(tarball.LayerFromFile(filepath.Join(folder, "layer.tar")))))
	return must(mutate.Config(image, v1.Config{Entrypoint: []string{"/hello"}, Env: []string{"GREETING=hello"}}))
}

func helloImages(ctx context.Context) []envtest.Image {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	image := helloImage(ctx, folder)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	DeferCleanup(server.Close)
	pushed := server.Listener.Addr().String() + "/hello:1"
	Expect(crane.Push(image, pushed)).To(Succeed())
	Expect(crane.Save(image, "hello:1", in("docker.tar"))).To(Succeed())
	Expect(crane.SaveOCI(image, in("oci"))).To(Succeed())
	Expect(exec.CommandContext(ctx, "tar", "-C", in("oci"), "-czf", in("oci.tar.gz"), ".").CombinedOutput()).To(BeEmpty())
	return []envtest.Image{
		{Name: "pulled", Pull: pushed},
		{Name: "example.invalid/docker:1", Archive: in("docker.tar")},
		{Name: "example.invalid/oci@" + must(image.Digest()).String(), Archive: in("oci.tar.gz")},
		{Name: "laid-over:1", Files: map[string]string{"/bin/hello": in("hello")}, Entrypoint: []string{"/bin/sh", "-c", "GREETING=hello hello"}},
	}
}

var _ = Describe("real nodes", Ordered, Label("harness"), func() {
	var w world
	var images []envtest.Image
	var near, far envtest.Pod

	BeforeAll(func(ctx SpecContext) {
		images = helloImages(ctx)
		started := time.Now()
		w = start(ctx, envtest.Options{RealNodes: &envtest.RealNodes{Images: images}, IPFamilies: []corev1.IPFamily{"IPv4", "IPv6"}})
		near = w.server(ctx, "near", "node-0")
		AddReportEntry("from the start to a running pod", time.Since(started).Round(100*time.Millisecond))
		far = w.server(ctx, "far", "node-1")
	})
	JustAfterEach(func(ctx SpecContext) { w.explainFailure(ctx) })

	It("run each kind of image, as a user that is not root if the pod asks", func(ctx SpecContext) {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "hello"},
			Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true)}},
		}
		for i, image := range images {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("image-", i), Image: image.Name})
		}
		hello := must(w.StartPod(ctx, pod))
		for _, container := range pod.Spec.Containers {
			hello.Container = container.Name
			Eventually(ctx, hello.Logs).Should(Equal("hello"), container.Image)
		}
	})

	It("name an image that they lack, and a command's failure", func(ctx SpecContext) {
		Expect(w.StartPod(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "lacking"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "example.invalid/lacking:1"}}},
		})).Error().To(MatchError(ContainSubstring("example.invalid/lacking:1 is not in RealNodes.Images")))
		for _, place := range []runner{near, w.Node("node-1")} {
			output, err := place.Run(ctx, "sh", "-c", "echo so far; echo no further >&2; exit 3")
			Expect(output).To(Equal("so far\n"))
			Expect(err).To(MatchError(MatchRegexp(`exit \w+ 3: no further$`)))
		}
		Expect(w.Node("node-9").Reboot(ctx)).To(MatchError(`there is no node "node-9", only node-0 to node-1`))
		Expect(w.Node("node-1").Logs(ctx, "kubelet")).To(ContainSubstring("Started kubelet"))
	})

	It("carry a Service by its name, and log what a pod may not do", func(ctx SpecContext) {
		w.service(ctx, far)
		Eventually(ctx, fetch(near, "far")).Should(Equal("far"))
		Expect(near.Run(ctx, "sh", "-c", `cd /var/run/secrets/kubernetes.io/serviceaccount
			curl -sS --cacert ca.crt -H "Authorization: Bearer $(cat token)" https://kubernetes.default.svc/api/v1/secrets`)).To(ContainSubstring("Forbidden"))
		Eventually(ctx, w.Refusals).Should(ContainElement(And(HaveField("User", "system:serviceaccount:default:default"), HaveField("URL", "/api/v1/secrets"))))
	})

	It("lose pings while a link is cut, and only then", func(ctx SpecContext) {
		for _, address := range far.Status.PodIPs {
			Eventually(ctx, ping(near, address.IP, 100)).Should(Succeed())
			Expect(near.PingDuring(ctx, address.IP, func() {})).To(And(HaveField("Sent", BeNumerically(">", 0)), HaveField("Lost", 0)))
		}
		Expect(near.PingDuring(ctx, far.Status.PodIP, func() {
			Expect(w.Node("node-1").CutLink(ctx)).To(Succeed())
			Expect(fetch(near, far.Status.PodIP+":8080")(ctx)).To(timeOut())
			Expect(w.Node("node-1").RestoreLink(ctx)).To(Succeed())
		})).To(HaveField("Lost", BeNumerically(">", 0)))
		Eventually(ctx, fetch(near, "far")).Should(Equal("far"))
	})

	It("take in a further node, which keeps its disk and not its memory through a reboot", func(ctx SpecContext) {
		node := must(w.AddNode(ctx))
		Eventually(ctx, ping(near, w.server(ctx, "late", node.Name).Status.PodIP, 1500)).Should(Succeed())
		must(node.Run(ctx, "touch", "/var/tmp/mark", "/run/mark"))
		Expect(node.Reboot(ctx)).To(Succeed())
		Expect(node.Run(ctx, "find", "/var/tmp", "/run", "-maxdepth", "1", "-name", "mark")).To(Equal("/var/tmp/mark\n"))
	})

	It("reboot, with the API server, for an MTU migration", func(ctx SpecContext) {
		w.patch(ctx, &configv1.Network{}, `status: {migration: {mtu: {machine: {to: 9000}}}}`)
		w.awaitReboots(ctx, "9000")
		Expect(w.Node("node-0").Run(ctx, "ip", "route", "show", "default")).To(ContainSubstring("mtu 1500"))
		Eventually(ctx, fetch(near, "far")).Should(Equal("far"))
	})
})

// awaitReboots waits for the machine config operator to reboot each node, and checks their MTU.
func (w world) awaitReboots(ctx context.Context, mtu string) {
	GinkgoHelper()
	w.awaitPool(ctx, "worker")
	nodes := &corev1.NodeList{}
	Expect(w.Client.List(ctx, nodes)).To(Succeed())
	for _, node := range nodes.Items {
		Expect(linkMTU(w.Node(node.Name), "eth0")(ctx)).To(Equal(mtu))
	}
}

func (w world) awaitPool(ctx context.Context, name string) {
	GinkgoHelper()
	pool := match.Of(w.Client, &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}})
	Eventually(ctx, pool).WithPolling(100 * time.Millisecond).Should(match.HaveCondition("Updated", metav1.ConditionFalse))
	Eventually(ctx, pool).Should(match.HaveCondition("Updated", metav1.ConditionTrue))
}
