package envtest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

// asVictim makes the test binary start a cluster and a clone, and wait to be killed.
const asVictim = "ENVTEST_TEST_VICTIM"

func beVictim() {
	original, err := envtest.Start(context.Background(), envtest.Options{})
	if err == nil {
		_, err = original.Clone(context.Background())
	}
	fmt.Println(err)
	_, _ = os.Stdin.Read(make([]byte, 1))
}

// processesIn names the processes whose working folder is, or was, under a folder.
func processesIn(folder string) (names []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil && strings.HasPrefix(target, folder+"/") {
			name, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "comm"))
			names = append(names, strings.TrimSpace(string(name)))
		}
	}
	return names
}

func writeFile(folder, name, content string) string {
	GinkgoHelper()
	path := filepath.Join(folder, name)
	Expect(os.WriteFile(path, []byte(content), 0o700)).To(Succeed())
	return path
}

var _ = Describe("a start that goes wrong", func() {
	var inputs, temporary string
	BeforeEach(func() {
		inputs, temporary = GinkgoT().TempDir(), GinkgoT().TempDir()
		GinkgoT().Setenv("TMPDIR", temporary)
	})
	AfterEach(func() {
		Eventually(processesIn).WithArguments(temporary).Should(BeEmpty())
		Eventually(os.ReadDir).WithArguments(temporary).Should(BeEmpty())
	})
	useAPIServer := func(ctx context.Context, script string) {
		etcd, err := envtest.Binary(ctx, "etcd")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Symlink(etcd, filepath.Join(inputs, "etcd"))).To(Succeed())
		writeFile(inputs, "kube-apiserver", "#!/bin/sh\n"+script)
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", inputs)
	}

	It("shows the last lines of a server that ended", func(ctx SpecContext) {
		useAPIServer(ctx, "echo first words; seq 100; echo last words >&2; exit 3")
		Expect(envtest.Start(ctx, envtest.Options{})).Error().To(MatchError(And(
			ContainSubstring("kube-apiserver ended (exit status 3)"), HaveSuffix("100\nlast words"), Not(ContainSubstring("first words")))))
	})

	It("gives up with its context on a server that never answers", func(ctx SpecContext) {
		useAPIServer(ctx, "echo pondering; exec sleep 600")
		waiting, cancel := context.WithCancel(ctx)
		go func() {
			defer GinkgoRecover()
			defer cancel()
			Eventually(func() ([]byte, error) {
				logs, _ := filepath.Glob(filepath.Join(temporary, "*", "kube-apiserver.log"))
				return os.ReadFile(strings.Join(logs, ""))
			}).ShouldNot(BeEmpty())
		}()
		Expect(envtest.Start(waiting, envtest.Options{})).Error().To(And(MatchError(context.Canceled), MatchError(HaveSuffix("pondering"))))
	})

	It("leaves nothing behind when the test is killed", func() {
		if _, err := os.Stat("/proc/self/cwd"); err != nil {
			Skip("this system has no /proc to find processes in")
		}
		victim := exec.Command(os.Args[0], "-test.run=TestEnvtest")
		victim.Env = append(os.Environ(), asVictim+"=1")
		Expect(victim.StdinPipe()).Error().NotTo(HaveOccurred())
		Expect(victim.Start()).To(Succeed())
		DeferCleanup(func() {
			_ = victim.Process.Kill()
			_ = victim.Wait()
		})
		Eventually(processesIn).WithArguments(temporary).Should(ConsistOf("etcd", "kube-apiserver", "etcd", "kube-apiserver"))
		Expect(victim.Process.Kill()).To(Succeed())
	})

	It("says how to get a server that is missing", func(ctx SpecContext) {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", inputs)
		Expect(envtest.Start(ctx, envtest.Options{})).Error().To(And(MatchError(envtest.ErrNoBinary), MatchError(ContainSubstring("micromamba create"))))
	})

	It("needs the go command only if no folder of openshift/api is named", func(ctx SpecContext) {
		module, err := exec.Command("go", "list", "-f", "{{.Dir}}/../..", "github.com/openshift/api/config/v1").Output()
		Expect(err).NotTo(HaveOccurred())
		useAPIServer(ctx, "exec /bin/sleep 600")
		GinkgoT().Setenv("PATH", inputs)
		Expect(envtest.Start(ctx, envtest.Options{})).Error().To(MatchError(ContainSubstring("set Options.OpenShiftAPI")))
		// The built-in CRDs are read first, so reaching this one shows that they were found.
		Expect(envtest.Start(ctx, envtest.Options{OpenShiftAPI: strings.TrimSpace(string(module)), OpenShiftCRDs: []string{"none.config.openshift.io"}})).
			Error().To(MatchError(HavePrefix(`no CRD "none.config.openshift.io"`)))
	})

	DescribeTable("names the option at fault", func(ctx SpecContext, options envtest.Options, message string) {
		Expect(envtest.Start(ctx, options)).Error().To(And(MatchError(envtest.ErrInvalidOptions), MatchError(ContainSubstring(message))))
	},
		Entry(nil, envtest.Options{Nodes: &envtest.Nodes{Workers: -1}}, "Nodes is"),
		Entry(nil, envtest.Options{Nodes: &envtest.Nodes{Workers: 1 << 30}}, "want 0 to 5000"),
		Entry(nil, envtest.Options{IPFamilies: []corev1.IPFamily{"IPv4", "IPv4"}}, "IPFamilies[1]"),
		Entry(nil, envtest.Options{FeatureSet: "TechPreview"}, "TechPreviewNoUpgrade"),
		Entry(nil, envtest.Options{Objects: []client.Object{nil}}, "Objects[0] is nil"),
		Entry(nil, envtest.Options{Files: []string{"absent.yaml"}}, "absent.yaml"),
		Entry(nil, envtest.Options{RealNodes: &envtest.RealNodes{}, Nodes: &envtest.Nodes{}}, "with RealNodes, want 1 to 250"),
		Entry(nil, envtest.Options{RealNodes: &envtest.RealNodes{}, HostMTU: 576}, "HostMTU is 576"),
		Entry(nil, envtest.Options{RealNodes: &envtest.RealNodes{Images: []envtest.Image{{Archive: "a.tar"}}}}, "Images[0].Name"),
		Entry(nil, envtest.Options{RealNodes: &envtest.RealNodes{Images: []envtest.Image{{Name: "mine"}, {Pull: "mine:latest"}}}}, "Images[1].Name is docker.io/library/mine:latest"),
		Entry(nil, envtest.Options{RealNodes: &envtest.RealNodes{Images: []envtest.Image{{Archive: "a.tar", Pull: "mine"}}}}, "both Archive and Pull"),
	)

	DescribeTable("names the file and document at fault", func(ctx SpecContext, content, message string) {
		file := writeFile(inputs, "bad.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: fine}}\n---\n"+content)
		Expect(envtest.Start(ctx, envtest.Options{Files: []string{file}})).Error().To(MatchError(And(
			ContainSubstring("bad.yaml: document 2"), ContainSubstring(message), Not(ContainSubstring("hunter2")))))
	},
		Entry(nil, "stringData: {password: hunter2}", "needs apiVersion, kind"),
		Entry(nil, "apiVersion: v1\nkind: Secret", "metadata.name"),
		Entry(nil, "kind: [", "yaml"),
	)
})
