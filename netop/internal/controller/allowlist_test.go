package controller_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/netop"
)

var _ = Describe("Sysctl allowlist", func() {
	const defaults = "^net.ipv4.conf.IFNAME.arp_accept$"
	var op *operator
	list := configMap("openshift-multus", "cni-sysctl-allowlist")
	copier := &appsv1.DaemonSet{ObjectMeta: named("openshift-multus", "cni-sysctl-allowlist-ds")}
	installMultus := func(ctx context.Context) {
		create(ctx, &corev1.ConfigMap{ObjectMeta: named(list.Namespace, "default-"+list.Name), Data: map[string]string{"allowlist.conf": defaults}})
	}
	isCopying := func(ctx context.Context) bool { return exists(ctx, copier) }
	finishCopy := func(ctx context.Context) {
		Eventually(ctx, isCopying).Should(BeTrue())
		editStatus(ctx, copier.DeepCopy(), `{desiredNumberScheduled: 3, numberReady: 3}`)
		Eventually(ctx, isCopying).Should(BeFalse())
	}
	hold := func(text string) OmegaMatcher { return HaveField("Data", map[string]string{"allowlist.conf": text}) }
	BeforeEach(func() {
		op = newOperator(netop.ControllerAllowlist)
		DeferCleanup(remove, list, copier)
	})

	It("starts from the defaults, copies each change, and restores the defaults when deleted", func(ctx SpecContext) {
		op.start().settle(ctx)
		Expect(exists(ctx, list)).To(BeFalse())

		installMultus(ctx)
		finishCopy(ctx)
		Expect(get(ctx, list)).To(hold(defaults))

		edit(ctx, list.DeepCopy(), `{data: {allowlist.conf: mine}}`)
		finishCopy(ctx)
		op.settle(ctx)
		Expect(get(ctx, list)).To(hold("mine"))

		remove(ctx, list)
		finishCopy(ctx)
		Expect(get(ctx, list)).To(hold(defaults))
	})

	It("replaces a leftover at start, and a copier of an older list", func(ctx SpecContext) {
		installMultus(ctx)
		op.succeed(ctx)
		leftover := get(ctx, copier).UID
		successor := op.build().succeed(ctx)
		second := get(ctx, copier).UID
		Expect(second).NotTo(Equal(leftover))
		Expect(successor.writesTo("configmaps")).To(BeEmpty())

		edit(ctx, list.DeepCopy(), `{data: {allowlist.conf: mine}}`)
		successor.succeed(ctx)
		Expect(get(ctx, copier).UID).NotTo(Equal(second))
	})

	It("gives up on a slow node after a minute, without Degraded or a retry", func(ctx SpecContext) {
		installMultus(ctx)
		op.start().settle(ctx)
		editStatus(ctx, copier.DeepCopy(), `{desiredNumberScheduled: 3, numberReady: 2}`)
		op.clock.Step(59 * time.Second)
		op.settle(ctx)
		Expect(isCopying(ctx)).To(BeTrue())

		op.clock.Step(time.Second)
		Eventually(ctx, isCopying).Should(BeFalse())
		op.settle(ctx)
		Expect(isCopying(ctx)).To(BeFalse())
		Expect(op.log).To(gbytes.Say("did not reach every node"))
		Expect(op.failures()).To(BeEmpty())
	})

	It("has pods that put the file in /etc/cni/tuning before they turn ready", func(ctx SpecContext) {
		installMultus(ctx)
		op.succeed(ctx)
		pod := get(ctx, copier).Spec.Template.Spec
		container := pod.Containers[0]
		Expect(pod).To(And(HaveField("HostNetwork", true), HaveField("Tolerations", BeEmpty())))
		Expect(container).To(And(HaveField("Image", "example.invalid/multus"), HaveField("SecurityContext.Privileged", HaveValue(BeTrue()))))

		By("running the container's commands with a folder for each volume")
		var onHost string
		var paths []string
		for n, volume := range pod.Volumes {
			folder := GinkgoT().TempDir()
			Expect(container.VolumeMounts[n].Name).To(Equal(volume.Name))
			paths = append(paths, container.VolumeMounts[n].MountPath+"/", folder+"/")
			if volume.HostPath != nil && volume.HostPath.Path == "/etc/cni/tuning/" {
				onHost = folder
			} else if volume.ConfigMap != nil && volume.ConfigMap.Name == list.Name {
				Expect(os.WriteFile(filepath.Join(folder, "allowlist.conf"), []byte(defaults), 0o600)).To(Succeed())
			}
		}
		command := func(words []string) *exec.Cmd {
			words = strings.Split(strings.NewReplacer(paths...).Replace(strings.Join(words, "\n")), "\n")
			return exec.CommandContext(ctx, words[0], words[1:]...)
		}
		probe := func() error { return command(container.ReadinessProbe.Exec.Command).Run() }
		Expect(probe()).NotTo(Succeed())
		process := command(container.Command)
		Expect(process.Start()).To(Succeed())
		defer func() { _, _ = process.Process.Kill(), process.Wait() }()
		Eventually(ctx, probe).Should(Succeed())
		Expect(os.ReadFile(filepath.Join(onHost, "allowlist.conf"))).To(BeEquivalentTo(defaults))
	})
})
