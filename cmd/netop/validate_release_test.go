package main_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("validates for the release that is named", func() {
	file := fileWith("network.yaml", bothYAML+"  additionalRoutingCapabilities: {providers: [FRR]}\n")
	Expect(run("validate", "-f", file, "--release-version", "4.17").Stdout).To(HavePrefix("ok:"))
	Expect(run("validate", "-f", file, "--release-version", "4.16.3").Stdout).To(ContainSubstring("needs OpenShift 4.17 or later, and this is 4.16"))
	expectFailure(run("validate", "-f", file, "--release-version", "4.12"), `--release-version: unsupported release "4.12"`)
})

var _ = It("validates for the release that a gathered cluster runs", func() {
	running := fmt.Sprintf(gatheredOVN, "mtu: 1400")
	files := gatheredCluster(running, running, nil)
	files[networkFile] += "status: {version: 4.16.3}\n"
	args := []string{"validate", "--from", folderWith(files), "-p", `{"spec":{"additionalRoutingCapabilities":{"providers":["FRR"]}}}`}
	Expect(run(args...).Stdout).To(ContainSubstring("needs OpenShift 4.17 or later, and this is 4.16"))
	Expect(run(append(args, "--release-version", "4.22")...).Stdout).To(HavePrefix("ok:"))
})
