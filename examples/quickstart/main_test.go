package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
)

func TestQuickstart(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out, done := gbytes.NewBuffer(), make(chan error, 1)
	go func() {
		err := run(ctx, out, true)
		fmt.Fprintln(out, err)
		done <- errors.Join(err, out.Close()) // which ends the wait for a line
	}()

	for _, line := range []string{"Available=True", "It is back", "InvalidOperatorConfig: .*genevePort", "Degraded=False", " 0 requests", "kubectl get"} {
		g.Eventually(out, 3*time.Minute).Should(gbytes.Say(line))
	}
	kubeconfig := string(regexp.MustCompile(`KUBECONFIG=(.*)`).FindSubmatch(out.Contents())[1])
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(discovery.NewDiscoveryClientForConfigOrDie(config).ServerResourcesForGroupVersion("k8s.ovn.org/v1")).NotTo(BeNil())

	interrupt()
	g.Expect(<-done).To(Succeed())
	g.Expect(kubeconfig).NotTo(BeAnExistingFile())
}
