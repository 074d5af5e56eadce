package operand_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/internal/testing/standin"
	"example.com/netop/render"
)

// scriptPod is a pod whose one container, named main, runs the script with the arguments.
func scriptPod(t *testing.T, script string, args ...string) *standin.Pod {
	out := rendertest.Render(t, rendertest.Input(), render.Component{Render: func(_ *render.Input, out *render.Builder) error {
		out.Add(
			core.ConfigMap("settings", "test").WithData(build.Labels{"key": "value"}),
			apps.DaemonSet("test", "test").WithSpec(apps.DaemonSetSpec().WithTemplate(core.PodTemplateSpec().WithSpec(core.PodSpec().
				WithVolumes(build.HostPath("node", "/"), build.ConfigMapVolume("settings", "settings")).
				WithContainers(build.NewContainer("main", "image").
					WithCommand(build.Script("test", script)...).WithArgs(args...).
					WithEnv(build.FieldEnv("NODE", "spec.nodeName")).
					WithVolumeMounts(build.Mount("node", "/host"), build.Mount("settings", "/var/run/settings")))))))
		return nil
	}})
	return standin.NewPod(t, out, "test")
}

func TestScriptsAndLiteralsSurviveTheKubelet(t *testing.T) {
	g := NewWithT(t)
	c := scriptPod(t, `NODE() { echo own; }; /opt/tool "$(NODE)" '$$ $$$(' "$(cat /var/run/settings/key)" "$@"`,
		"$(NODE)", build.Literal("$(NODE) $$\n")).Container("main")
	c.Programs("/opt/tool")

	call := c.Run().Last("tool")
	g.Expect(call.Args).To(Equal([]string{"own", "$$ $$$(", "value", standin.NodeName, "$(NODE) $$\n"}))
	g.Expect(call.Env).To(HaveKeyWithValue("NODE", standin.NodeName))
}

func TestStandInContainersSeeOnlyScratchFiles(t *testing.T) {
	g := NewWithT(t)
	outside := t.TempDir()
	pod := scriptPod(t, `set -e
		[[ ! -e $1 && ! -w /.standin/usr/bin && ! -w /var/run/settings ]]
		mkdir -p "$1" && touch "$1/file" /host/var/run/file
		readlink /proc/self/ns/net`, outside)

	result := pod.Container("main").Run()
	g.Expect(result.ExitCode).To(BeZero(), result.Output)
	g.Expect(os.ReadDir(outside)).To(BeEmpty())
	g.Expect(pod.Node.List("/run")).To(ConsistOf("file"))
	network, err := os.Readlink("/proc/self/ns/net")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Output).To(And(HavePrefix("net:"), Not(HavePrefix(network))))
}

func TestStandInContainersAreStoppedWhenIdle(t *testing.T) {
	c := scriptPod(t, `trap 'tidy; exit 7' TERM; sleep infinity & wait; exit 1`).Container("main")
	c.Programs("tidy")

	result := c.Run()
	NewWithT(t).Expect(result.Lines()).To(Equal([]string{"sleep infinity", "tidy"}))
	NewWithT(t).Expect(result.ExitCode).To(Equal(7))
}
