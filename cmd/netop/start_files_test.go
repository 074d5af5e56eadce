package main

import (
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestStartFindsTheKubeletsKubeconfig(t *testing.T) {
	for files, want := range map[string]string{
		"":                                  "",
		"var/lib/kubelet/kubeconfig":        "",
		"etc/kubernetes/kubelet-kubeconfig": "/etc/kubernetes/kubelet-kubeconfig",
		"etc/kubernetes/kubelet-kubeconfig var/lib/kubelet/kubeconfig": "",
	} {
		g, root := NewWithT(t), fstest.MapFS{}
		for file := range strings.FieldsSeq(files) {
			root[file] = &fstest.MapFile{}
		}
		env, err := startEnvironment(func(name string) string { return map[string]string{"RELEASE_VERSION": "4.22.0"}[name] }, root)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(startOptions(env, map[string]*rest.Config{guestClusterName: {Host: "https://api-int.example.test:6443"}})).
			To(HaveField("Release.Tuning.KubeletKubeconfig", want), files)
	}
}
