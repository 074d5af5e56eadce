package ovn_test

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/internal/testing/suite"
	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

func realOVNKube(t *testing.T) string {
	path := os.Getenv("OVNKUBE")
	if path == "" {
		t.Skip("set OVNKUBE to the absolute path of an ovnkube binary")
	}
	return path
}

func TestMain(m *testing.M) { suite.Main(m) }

func TestRealOVNKubeAcceptsEveryFlagAndSetting(t *testing.T) {
	g := NewWithT(t)
	binary, err := os.ReadFile(realOVNKube(t))
	g.Expect(err).NotTo(HaveOccurred())
	shared := filepath.Join(t.TempDir(), "ovnkube")
	g.Expect(os.WriteFile(shared, binary, 0o755)).To(Succeed())
	run := func(c *standin.Container) string {
		g.Expect(os.Remove(c.Path("/usr/bin/ovnkube"))).To(Succeed())
		g.Expect(os.Link(shared, c.Path("/usr/bin/ovnkube"))).To(Succeed())
		for _, file := range []string{"/var/lib/kubelet/kubeconfig", "/hosted-ca/ca.crt"} {
			c.Write(file, "")
		}
		return c.Run().Output
	}
	// Looking for Open vSwitch's tools is the first thing it does with a valid configuration.
	accepted := And(ContainSubstring("failed to initialize exec helper"), Not(ContainSubstring("Warning on parsing")))

	for _, variant := range rendertest.Variants() {
		if spec(&variant.Input) == nil {
			continue
		}
		t.Run(variant.Name, func(t *testing.T) {
			g, out := NewWithT(t), rendertest.Render(t, variant.Input, component)
			g.Expect(run(managerContainer(t, out, variant.Input.Hosted != nil))).To(accepted)
			for _, workload := range []string{node, node + "-smart-nic", node + "-dpu-host"} {
				if rendertest.Object(out, "DaemonSet", workload) != nil {
					g.Expect(run(nodeContainer(t, out, workload))).To(accepted, workload)
				}
			}
		})
	}

	const file = "/run/ovnkube-config/ovnkube.conf"
	badFlag, badKey := nodeContainer(t, rendered(t, "default"), node), nodeContainer(t, rendered(t, "default"), node)
	badFlag.Spec.Args = append(badFlag.Spec.Args, "--no-such-flag")
	badKey.Write(file, badKey.Read(file)+"no-such-key=1\n")
	g.Expect(run(badFlag)).NotTo(accepted)
	g.Expect(run(badKey)).NotTo(accepted)

	// Rendering refuses this combination on the strength of ovnkube's verdict.
	mixed := nodeContainer(t, rendered(t, "dual-stack"), node)
	mixed.Write(file, mixed.Read(file)+"[hybridoverlay]\nenabled=true\ncluster-subnets=10.132.0.0/14\n")
	g.Expect(run(mixed)).To(ContainSubstring("IPv4 hybrid overlay subnet"))
}

// isolate runs the calling test again in namespaces of its own, with an empty
// /run and /var/log, and tells whether this is that run.
func isolate(t *testing.T) bool {
	const marker = "NETOP_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		return true
	}
	standin.RequireNamespaces(t)
	cmd := standin.Isolated(t.Context(), "sh", "-ec",
		`mount -t proc proc /proc; mount -t tmpfs run /run; mount -t tmpfs log /var/log; ip link set lo up; PATH=$1; shift; "$@"`,
		"isolate", os.Getenv("PATH"), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), cmd.Env...), marker+"=1")
	output, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
	return false
}

var fatalLine = regexp.MustCompile(`(?m)^F\d{4} `)

func TestRealClusterManagerAllocatesNodeSubnets(t *testing.T) {
	suite.SkipIfShort(t)
	binary := realOVNKube(t)
	if !isolate(t) {
		return
	}
	g := NewWithT(t)
	cluster, err := envtest.Start(t.Context(), envtest.Options{NoSimulator: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	server, err := url.Parse(cluster.Config.Host)
	g.Expect(err).NotTo(HaveOccurred())

	// The second and third are changes to the running cluster.
	for _, step := range []struct{ variant, subnets string }{
		{"default", `^{"default":\["10\.1(2[89]|3[01])\.\d+\.0/23"\]}$`},
		{"dual-stack", `^{"default":\["10\.[\d.]+/23","fd01:[\da-f:]+/64"\]}$`},
		{"default", `^{"default":\["10\.[\d.]+/23"\]}$`},
	} {
		t.Run(step.variant, func(t *testing.T) {
			g, in := NewWithT(t), rendertest.Named(t, step.variant)
			in.Cluster.APIServer = render.Endpoint{Host: server.Hostname(), Port: server.Port()}
			out := rendertest.Render(t, in, component, render.Component{Render: crd.Multus})
			applyAccessAndCRDs(t, cluster, out)
			log := startManager(t, cluster, binary, managerContainer(t, out, false))

			g.Eventually(func(g Gomega) {
				if text := log(); fatalLine.MatchString(text) {
					StopTrying("ovnkube has exited:\n" + text).Now()
				}
				var nodes corev1.NodeList
				g.Expect(cluster.Client.List(t.Context(), &nodes)).To(Succeed())
				subnets := map[string]bool{}
				for _, n := range nodes.Items {
					g.Expect(n.Annotations).To(HaveKeyWithValue("k8s.ovn.org/node-subnets", MatchRegexp(step.subnets)))
					subnets[n.Annotations["k8s.ovn.org/node-subnets"]] = true
				}
				g.Expect(subnets).To(HaveLen(6))
			}, 2*time.Minute, time.Second/4).Should(Succeed(), log)
			g.Expect(log()).NotTo(ContainSubstring("forbidden"))
		})
	}
}

func applyAccessAndCRDs(t *testing.T, cluster *envtest.Cluster, out render.Output) {
	for _, object := range out.Objects {
		switch object.GetKind() {
		case "Namespace", "CustomResourceDefinition", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
			NewWithT(t).Expect(cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("test"))).To(Succeed())
		}
	}
}

// startManager runs ovnkube until the test ends, with the files, variables and
// arguments that the container would give it. It returns a reader of the log.
func startManager(t *testing.T, cluster *envtest.Cluster, binary string, c *standin.Container) func() string {
	g := NewWithT(t)
	account, token := &corev1.ServiceAccount{}, &authenticationv1.TokenRequest{}
	account.Name, account.Namespace = "ovn-kubernetes-control-plane", names.OVNNamespace
	g.Expect(cluster.Client.SubResource("token").Create(t.Context(), account, token)).To(Succeed())
	g.Expect(cluster.Client.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(names.OVNNamespace))).To(Succeed())

	const config, secrets = "/run/ovnkube-config/ovnkube.conf", "/run/secrets/kubernetes.io/serviceaccount/"
	files := map[string]string{config: c.Read(config), secrets + "token": token.Status.Token, secrets + "ca.crt": string(cluster.Config.CAData)}
	// It looks for these, though a cluster manager has no use for any.
	for tool := range strings.FieldsSeq("ip sysctl ovs-ofctl ovs-vsctl ovs-appctl ovn-appctl ovn-nbctl ovn-sbctl ovsdb-client ovsdb-tool") {
		files["/run/tools/"+tool] = "#!/bin/sh\nexit 1\n"
	}
	for path, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(path, []byte(content), 0o755)).To(Succeed())
	}

	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	g.Expect(err).NotTo(HaveOccurred())
	call := c.Run().Last("ovnkube")
	ctx, stop := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, binary, call.Args...)
	for name, value := range call.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, "PATH=/run/tools")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	g.Expect(cmd.Start()).To(Succeed())
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // reports the cancellation
		g.Expect(log.Close()).To(Succeed())
	})
	return func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
}
