package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestPrintsTheKubeconfigOfAClusterWithANetwork(t *testing.T) {
	suite.SkipIfShort(t)
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "kubeconfig")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	command, ended := newCommand(), make(chan error, 1)
	command.SetArgs([]string{"--kubeconfig", path, "--control-plane-nodes=1", "--workers=1"})
	command.SetOut(stdout)
	command.SetErr(io.Discard)
	go func() {
		err := command.ExecuteContext(ctx)
		_ = stdout.CloseWithError(err)
		ended <- err
	}()

	kubeconfig, err := io.ReadAll(printed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(path)).To(Equal(kubeconfig))
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kubernetes.NewForConfigOrDie(config).AppsV1().DaemonSets("openshift-ovn-kubernetes").Get(ctx, "ovnkube-node", metav1.GetOptions{})).
		To(HaveField("Status.NumberAvailable", BeEquivalentTo(2)))

	interrupt()
	g.Expect(<-ended).To(Succeed())
	g.Expect(os.ReadDir(filepath.Dir(path))).To(BeEmpty())
}

func TestRunsACommandWithTheKubeconfig(t *testing.T) {
	g, command, out := NewWithT(t), newCommand(), &strings.Builder{}
	command.SetOut(out)
	err := serve(t.Context(), command, []byte("content"), "", []string{"sh", "-c", `cat "$KUBECONFIG"; exit 3`})
	g.Expect(err).To(And(BeAssignableToTypeOf(&exec.ExitError{}), MatchError("exit status 3")))
	g.Expect(out.String()).To(Equal("content"))
}

func TestRefusesBadArguments(t *testing.T) {
	for arguments, complaint := range map[string]string{
		"--kubeconfig=main.go": "main.go exists", "oc get": "goes after --", "--openshift-version=four": "OpenShiftVersion", "-f absent.yaml": "absent.yaml",
	} {
		command := newCommand()
		command.SetArgs(strings.Fields(arguments))
		command.SetErr(io.Discard)
		NewWithT(t).Expect(command.ExecuteContext(t.Context())).To(MatchError(ContainSubstring(complaint)))
	}
}
