package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/stage"
	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestE2E(t *testing.T) {
	suite.SkipIfShort(t)
	if os.Getenv(roleVariable) != "" {
		playUser(t)
		return
	}
	if os.Getenv("NETOP_E2E") != "1" {
		t.Skip("real nodes need root and some minutes: set NETOP_E2E=1")
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(6 * time.Minute)
	SetDefaultEventuallyPollingInterval(time.Second)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "e2e")
}

var kit stage.Kit

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	kit, err = stage.Build(ctx, GinkgoT().TempDir(), os.Getenv(stage.OperandsVariable))
	Expect(err).NotTo(HaveOccurred())
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// world is a cluster, with what the stories do to one.
type world struct{ *envtest.Cluster }

func start(ctx context.Context, options envtest.Options) world {
	GinkgoHelper()
	w := world{must(envtest.Start(ctx, options))}
	DeferCleanup(w.Stop)
	return w
}

// server answers HTTP on port 8080 with its name.
func (w world) server(ctx context.Context, name, node string, edits ...func(*corev1.Pod)) envtest.Pod {
	GinkgoHelper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{NodeName: node, TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{
			Name: "server", Image: envtest.ToolsImage,
			Command: []string{"sh", "-c", "hostname >/srv/index.html; exec busybox httpd -f -p 8080 -h /srv"},
		}}},
	}
	for _, edit := range edits {
		edit(pod)
	}
	return must(w.StartPod(ctx, pod))
}

// service has the server's name, port 80, and a node port.
func (w world) service(ctx context.Context, server envtest.Pod) *corev1.Service {
	GinkgoHelper()
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: server.Namespace, Name: server.Name}}
	Expect(yaml.Unmarshal([]byte(`{type: NodePort, ipFamilyPolicy: PreferDualStack, ports: [{port: 80, targetPort: 8080}]}`), &service.Spec)).To(Succeed())
	service.Spec.Selector = server.Labels
	Expect(w.Client.Create(ctx, service)).To(Succeed())
	return service
}

// create makes an object from its manifest, and returns it.
func (w world) create(ctx context.Context, manifest string) client.Object {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	Expect(w.Client.Create(ctx, object)).To(Succeed())
	return object
}

// patch merges YAML into the object called cluster.
func (w world) patch(ctx context.Context, object client.Object, format string, values ...any) {
	GinkgoHelper()
	object.SetName("cluster")
	Expect(w.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON(fmt.Appendf(nil, format, values...)))))).To(Succeed())
}

// runner is a pod or a node.
type runner interface {
	Run(context.Context, ...string) (string, error)
}

// fetch is for Eventually. It returns the name of the server that answers, or else curl's complaint.
func fetch(from runner, address string) func(context.Context) string {
	return func(ctx context.Context) string {
		output, err := from.Run(ctx, "curl", "--silent", "--show-error", "--max-time", "2", "http://"+address)
		if err != nil {
			return err.Error()
		}
		return strings.TrimSpace(output)
	}
}

// timeOut matches what fetch returns when packets are dropped.
func timeOut() OmegaMatcher { return ContainSubstring("curl: (28)") }

// ping is for Eventually: whether one packet of a size, with its IPv4 header, passes unfragmented.
func ping(from runner, address string, size int) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := from.Run(ctx, "ping", "-c1", "-W2", "-Mdo", fmt.Sprint("-s", size-28), address)
		return err
	}
}

func linkMTU(from runner, link string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		output, err := from.Run(ctx, "cat", "/sys/class/net/"+link+"/mtu")
		return strings.TrimSpace(output), err
	}
}

func (w world) pods(ctx context.Context, options ...client.ListOption) []corev1.Pod {
	GinkgoHelper()
	list := &corev1.PodList{}
	Expect(w.Client.List(ctx, list, options...)).To(Succeed())
	return list.Items
}

// explainFailure adds the pods' state, and the logs of those in trouble, to a failed spec's report.
func (w world) explainFailure(ctx context.Context) {
	if !CurrentSpecReport().Failed() || w.Cluster == nil {
		return
	}
	for _, listed := range w.pods(ctx) {
		GinkgoWriter.Printf("%s/%s on %s: %s\n", listed.Namespace, listed.Name, listed.Spec.NodeName, listed.Status.Phase)
		for _, container := range append(listed.Status.InitContainerStatuses, listed.Status.ContainerStatuses...) {
			if pod, err := w.Pod(ctx, listed.Namespace, listed.Name); err == nil && (!container.Ready || container.RestartCount > 0) {
				pod.Container = container.Name
				logs, err := pod.Logs(ctx)
				GinkgoWriter.Printf("  %s, %d restarts, last %+v: %v\n%s\n", container.Name, container.RestartCount, container.LastTerminationState.Terminated, err, logs[max(0, len(logs)-1500):])
			}
		}
	}
}
