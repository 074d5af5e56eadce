package main_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

var _ = DescribeTable("On a terminal, the verdict",
	func(ctx SpecContext, env []string, want string) {
		screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
		Expect(err).NotTo(HaveOccurred())
		defer screen.Close()
		Expect(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
		number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
		Expect(err).NotTo(HaveOccurred())
		terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
		Expect(err).NotTo(HaveOccurred())
		defer terminal.Close()

		cmd := exec.CommandContext(ctx, binary, "validate", "-f", fileWith("network.yaml", clusterYAML))
		cmd.Env, cmd.Stdout = env, terminal
		Expect(cmd.Run()).To(Succeed())
		Expect(bufio.NewReader(screen).ReadString(':')).To(Equal(want))
	},
	Entry("is coloured", []string{"TERM=xterm"}, "\x1b[32mok\x1b[0m:"),
	Entry("is plain under NO_COLOR", []string{"TERM=xterm", "NO_COLOR=1"}, "ok:"),
	Entry("is plain if the terminal is dumb", []string{"TERM=dumb"}, "ok:"),
)
