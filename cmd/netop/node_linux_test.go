package main_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/sys/unix"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
)

// podNode runs pods' command lines as a kubelet would, in network and mount
// namespaces of its own. Its only way out is a relay to the API server.
type podNode struct {
	cluster *envtest.Cluster
	api     *url.URL
	image   string // stands for the image's root
	thread  chan func()
	// cutOffAPI breaks the connections to the API server, until reachAPI.
	cutOffAPI func()
}

// newPodNode returns one that lasts for the spec.
func newPodNode(cluster *envtest.Cluster) *podNode {
	GinkgoHelper()
	api, err := url.Parse(cluster.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	n := &podNode{cluster: cluster, api: api, image: imageRoot(), thread: make(chan func())}
	go func() {
		runtime.LockOSThread() // for good, so that the namespaces end with the goroutine
		for work := range n.thread {
			work()
		}
	}()
	DeferCleanup(func() { close(n.thread) })

	_, noIP := exec.LookPath("ip")
	err = errors.Join(noIP, n.inside(func() error { return unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS) }))
	if err != nil && os.Getenv("CI") == "" {
		Skip("this spec needs ip, and root to create namespaces: " + err.Error())
	}
	Expect(err).NotTo(HaveOccurred())
	Expect(n.inside(func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") })).To(Succeed())
	Expect(n.inside(func() error { return unix.Mount("tmpfs", "/var/run", "tmpfs", 0, "") })).To(Succeed())
	n.ip("link set lo up")
	n.reachAPI()
	return n
}

// imageRoot has the program under the names that the Containerfile gives it.
func imageRoot() string {
	GinkgoHelper()
	recipe, err := os.ReadFile("../../Containerfile")
	Expect(err).NotTo(HaveOccurred())
	root := GinkgoT().TempDir()
	Expect(os.MkdirAll(filepath.Join(root, "usr/bin"), 0o700)).To(Succeed())
	for _, link := range regexp.MustCompile(`ln -s netop (\S+)`).FindAllStringSubmatch(string(recipe), -1) {
		Expect(os.Symlink(binary, filepath.Join(root, link[1]))).To(Succeed())
	}
	return root
}

// inside runs work in the namespaces. The sockets and processes that it makes stay there.
func (n *podNode) inside(work func() error) error {
	done := make(chan error)
	n.thread <- func() { done <- work() }
	return <-done
}

func (n *podNode) ip(commands ...string) {
	GinkgoHelper()
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(commands, "\n")+"\n"), GinkgoWriter
	Expect(n.inside(cmd.Run)).To(Succeed())
}

func (n *podNode) dial(ctx context.Context, network, address string) (connection net.Conn, err error) {
	err = n.inside(func() error {
		connection, err = (&net.Dialer{}).DialContext(ctx, network, address)
		return err
	})
	return connection, err
}

func (n *podNode) listen(address string) (listener net.Listener) {
	GinkgoHelper()
	Expect(n.inside(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	})).To(Succeed())
	DeferCleanup(func() { listener.Close() })
	return listener
}

func (n *podNode) reachAPI() {
	GinkgoHelper()
	listener := n.listen(n.api.Host)
	open, cut := context.WithCancel(context.Background())
	n.cutOffAPI = func() { listener.Close(); cut() }
	DeferCleanup(n.cutOffAPI)
	relay := func(to, from net.Conn) {
		context.AfterFunc(open, func() { to.Close() })
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			pod, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", n.api.Host)
			if err != nil {
				pod.Close()
				continue
			}
			go relay(server, pod)
			go relay(pod, server)
		}
	}()
}

// mountAccount gives the node's processes the credentials of a service account.
func (n *podNode) mountAccount(ctx context.Context, namespace, name string) {
	GinkgoHelper()
	const folder = "/var/run/secrets/kubernetes.io/serviceaccount/"
	request := &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	Expect(n.cluster.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
	Expect(n.inside(func() error {
		return errors.Join(os.MkdirAll(folder, 0o700),
			os.WriteFile(folder+"token", []byte(request.Status.Token), 0o600),
			os.WriteFile(folder+"namespace", []byte(namespace), 0o600),
			os.WriteFile(folder+"ca.crt", n.cluster.Config.CAData, 0o600))
	})).To(Succeed())
}

// start runs a pod's only container, with further arguments, until the spec ends.
func (n *podNode) start(pod *corev1.Pod, more ...string) *gexec.Session {
	GinkgoHelper()
	container := pod.Spec.Containers[0]
	fields := map[string]string{"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "spec.nodeName": pod.Spec.NodeName}
	env := []string{"KUBERNETES_SERVICE_HOST=" + n.api.Hostname(), "KUBERNETES_SERVICE_PORT=" + n.api.Port()}
	var references []string
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			variable.Value = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
		references = append(references, fmt.Sprintf("$(%s)", variable.Name), variable.Value)
	}
	var args []string
	for _, arg := range commandLine(pod)[1:] {
		args = append(args, strings.NewReplacer(references...).Replace(arg))
	}
	program := container.Command[0]
	if !filepath.IsAbs(program) {
		program = "/usr/bin/" + program
	}
	cmd := exec.Command(filepath.Join(n.image, program), append(args, more...)...)
	cmd.Args[0], cmd.Env = container.Command[0], env

	var session *gexec.Session
	Expect(n.inside(func() (err error) {
		session, err = gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		return err
	})).To(Succeed())
	DeferCleanup(func() { session.Kill().Wait(time.Minute) })
	return session
}

func commandLine(pod *corev1.Pod) []string {
	container := pod.Spec.Containers[0]
	return append(append([]string{}, container.Command...), container.Args...)
}
