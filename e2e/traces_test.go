package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest"
)

// roleVariable makes the test binary a user's test, which runs a pod until its standard input ends.
const roleVariable = "NETOP_E2E_ROLE"

func playUser(t *testing.T) {
	cluster := envtest.StartForTest(t, envtest.Options{RealNodes: &envtest.RealNodes{}, Nodes: &envtest.Nodes{ControlPlane: 1}})
	if _, err := cluster.StartPod(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "idle"}}); err != nil {
		t.Fatal(err)
	}
	fmt.Println("running")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// machineSettings are those that a kubelet, kube-proxy or a CNI plugin would change, given the chance.
func machineSettings() []string {
	GinkgoHelper()
	var settings []string
	for _, path := range []string{
		"self/mountinfo", "net/route", "sys/vm/overcommit_memory", "sys/vm/panic_on_oom", "sys/kernel/panic", "sys/kernel/panic_on_oops",
		"sys/kernel/hostname", "sys/kernel/keys/root_maxkeys", "sys/net/ipv4/ip_forward", "sys/net/ipv6/conf/all/forwarding", "sys/net/ipv4/conf/all/route_localnet",
	} {
		settings = append(settings, string(must(os.ReadFile("/proc/"+path))))
	}
	for _, link := range must(net.Interfaces()) {
		settings = append(settings, link.Name)
	}
	return settings
}

// traces are what is in a folder, the cgroups of a site, and the processes that are in either.
func traces(folder, site string) (found []string) {
	found = must(filepath.Glob(folder + "/*"))
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Name() == site {
			found = append(found, path)
		}
		return nil
	})
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		cgroups, _ := os.ReadFile(process + "/cgroup") // it may have just ended
		home, _ := os.Readlink(process + "/cwd")
		if strings.Contains(string(cgroups), site) || strings.HasPrefix(home, folder) {
			found = append(found, process)
		}
	}
	return found
}

var _ = DescribeTable("a test with real nodes changes nothing on the machine, and leaves nothing", Label("harness"),
	func(ctx context.Context, end func(test *exec.Cmd, input io.Closer)) {
		folder, before := must(os.MkdirTemp("", "")), machineSettings()
		DeferCleanup(os.RemoveAll, folder)
		test := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestE2E$")
		test.Env, test.Stderr = append(os.Environ(), roleVariable+"=user", "TMPDIR="+folder), GinkgoWriter
		test.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		input, output := must(test.StdinPipe()), must(test.StdoutPipe())
		Expect(test.Start()).To(Succeed())
		Expect(bufio.NewReader(output).ReadString('\n')).To(Equal("running\n"))

		site := filepath.Base(must(filepath.Glob(folder + "/envtest-nodes-*"))[0])
		Expect(traces(folder, site)).To(ContainElements(HavePrefix(folder), HavePrefix("/sys/fs/cgroup"), HavePrefix("/proc")))
		Expect(machineSettings()).To(Equal(before))
		end(test, input)
		Eventually(ctx, traces).WithArguments(folder, site).Should(BeEmpty())
		Expect(machineSettings()).To(Equal(before))
	},
	Entry("when it ends", func(test *exec.Cmd, input io.Closer) {
		Expect(input.Close()).To(Succeed())
		Expect(test.Wait()).To(Succeed())
	}),
	Entry("when it is killed", func(test *exec.Cmd, _ io.Closer) {
		Expect(syscall.Kill(-test.Process.Pid, syscall.SIGKILL)).To(Succeed())
		Expect(test.Wait()).To(MatchError(ContainSubstring("killed")))
	}),
)
