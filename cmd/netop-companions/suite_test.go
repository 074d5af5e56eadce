package main_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestCommand(t *testing.T) {
	suite.SkipIfShort(t)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "netop-companions")
}

var (
	binary  string
	cluster *envtest.Cluster
)

var _ = BeforeSuite(func(ctx SpecContext) {
	binary = filepath.Join(GinkgoT().TempDir(), "netop-companions")
	output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	cluster = envtest.StartForTest(GinkgoTB(), envtest.Options{Platform: "AWS", Versions: []string{"4.15.0", "4.22.0"}})
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func launch(args ...string) *gexec.Session {
	GinkgoHelper()
	cmd := exec.Command(binary, args...)
	cmd.Env = []string{}
	session := must(gexec.Start(cmd, nil, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	return session
}

type outcome struct {
	Status         int
	Stdout, Stderr string
}

func run(args ...string) outcome {
	GinkgoHelper()
	session := launch(args...).Wait(time.Minute)
	return outcome{session.ExitCode(), string(session.Out.Contents()), string(session.Err.Contents())}
}

func end(status int, complaint string) OmegaMatcher {
	return And(HaveField("Status", status), HaveField("Stderr", ContainSubstring(complaint)), HaveField("Stdout", BeEmpty()))
}

// folderWith has the files, given by path.
func folderWith(files map[string]string) string {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
	}
	return folder
}

func objectsOf(text string) (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		objects = append(objects, &unstructured.Unstructured{})
		Expect(yaml.Unmarshal(must(document, err), objects[len(objects)-1])).To(Succeed())
	}
}

func apply(ctx context.Context, text string) (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	objects = objectsOf(text)
	for _, object := range objects {
		// A CRD takes a moment to be served.
		Eventually(func() error {
			return cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)
		}).Should(Succeed())
	}
	return objects
}

// live is for Eventually. It returns an object, which is named as "apiVersion kind namespace/name", as YAML, or else the error.
func live(id string) func(context.Context) string {
	return func(ctx context.Context) string {
		object := named(id)
		if err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err.Error()
		}
		object.SetManagedFields(nil)
		return string(must(yaml.Marshal(object)))
	}
}

func named(id string) *unstructured.Unstructured {
	words := strings.Fields(id)
	namespace, name, _ := strings.Cut(words[2], "/")
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(words[0])
	object.SetKind(words[1])
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))))
}

func tokenOf(ctx context.Context, namespace, account string) string {
	GinkgoHelper()
	request := &authenticationv1.TokenRequest{}
	Expect(cluster.Client.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}, request)).To(Succeed())
	return request.Status.Token
}

// installation is what the Deployment of a printed manifest would run.
type installation struct {
	args  []string
	token string
}

func install(ctx context.Context, companion string, flags ...string) installation {
	GinkgoHelper()
	printed := run(append([]string{companion, "manifest", "--image=example.invalid/netop:1"}, flags...)...)
	Expect(printed).To(HaveField("Status", 0))
	objects, deployment := apply(ctx, printed.Stdout), &appsv1.Deployment{}
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(objects[len(objects)-1].Object, deployment)).To(Succeed())
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace, Name: "a"}, Spec: deployment.Spec.Template.Spec}
	Expect(cluster.Client.Create(ctx, pod, client.DryRunAll)).To(Succeed(), "its namespace enforces the restricted level")

	i := installation{token: tokenOf(ctx, deployment.Namespace, pod.Spec.ServiceAccountName)}
	kubeconfig, file := must(clientcmd.Load(cluster.Kubeconfig())), filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	kubeconfig.AuthInfos[kubeconfig.Contexts[kubeconfig.CurrentContext].AuthInfo] = &api.AuthInfo{Token: i.token}
	Expect(clientcmd.WriteToFile(*kubeconfig, file)).To(Succeed())
	i.args = slices.Concat(pod.Spec.Containers[0].Args, []string{"--kubeconfig=" + file, "--listen=127.0.0.1:0", "--cert-dir=" + GinkgoT().TempDir()})
	return i
}

type process struct {
	*gexec.Session

	address string
}

func (i installation) launch(ctx context.Context, flags ...string) process {
	GinkgoHelper()
	p, listening := process{Session: launch(slices.Concat(i.args, flags)...)}, regexp.MustCompile(`listen=(\S+)\n`)
	Eventually(ctx, p.log).Should(MatchRegexp(listening.String()))
	p.address = listening.FindStringSubmatch(p.log())[1]
	return p
}

// start returns once the process is ready.
func (i installation) start(ctx context.Context, flags ...string) process {
	GinkgoHelper()
	p := i.launch(ctx, flags...)
	Eventually(ctx, p.get).WithArguments("/readyz", "").Should(Equal("200 ok"))
	return p
}

func (p process) log() string { return string(p.Err.Contents()) }

func (p process) get(ctx context.Context, path, token string) (string, error) {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, "https://"+p.address+path, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

func (p process) metrics(ctx context.Context) (string, error) {
	apply(ctx, `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: scraper}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: scraper},
 roleRef: {kind: ClusterRole, name: "system:monitoring"}, subjects: [{kind: ServiceAccount, namespace: default, name: scraper}]}`)
	return p.get(ctx, "/metrics", tokenOf(ctx, "default", "scraper"))
}

// stop checks that the process leads, has lacked no right, and ends in good order.
func (p process) stop(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, p.metrics).Should(HavePrefix("200 "))
	Expect(p.metrics(ctx)).To(And(MatchRegexp(`leader_election_master_status\S+ 1`), ContainSubstring(`code="200"`), Not(ContainSubstring(`code="403"`))))
	Eventually(ctx, p.Terminate()).Should(gexec.Exit(0))
	Expect(p.log()).To(And(ContainSubstring("released the Lease"), Not(ContainSubstring("forbidden"))))
}
