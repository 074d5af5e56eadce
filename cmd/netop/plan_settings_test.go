package main_test

import (
	"context"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/cmd/internal/environ"
	"example.com/envtest"
	"example.com/netop"
	"example.com/netop/fleet"
	"example.com/netop/render"
)

// planUnderAFleet has a fleet take over a guest, with other settings than its operator's Deployment has.
func planUnderAFleet(ctx context.Context, hub *envtest.Management, lab *envtest.Guest, command func(args string) outcome) {
	env, err := environ.Read(func(name string) string { return operatorEnvironment()[name] })
	Expect(err).NotTo(HaveOccurred())
	env.Release.Version, env.Release.Image = "4.22.1", "example.test/release"
	clusters, err := fleet.New(fleet.Options{Logger: GinkgoLogr})
	Expect(err).NotTo(HaveOccurred())
	Expect(clusters.Set("lab", "1", netop.Options{
		Config: lab.Config, Release: env.Release, APIServer: render.Endpoint{Host: "other.example.test"}, ProxyInternalAPI: true,
		Hosted: &netop.Hosted{Config: hub.Config, Namespace: lab.Namespace, Name: lab.Name, Settings: render.HostedSettings{
			TokenAudience: "https://other.example.test", CAConfigMap: "root-ca", CAConfigMapKey: "ca.crt", RunAsUser: new(int64(1001)),
		}},
	})).To(Succeed())
	running, stop := context.WithCancel(ctx)
	var done sync.WaitGroup
	defer done.Wait()
	defer stop()
	done.Go(func() { _ = clusters.Start(running) })
	Eventually(ctx, command, 3*time.Minute, time.Second).WithArguments("plan --context lab").Should(And(HaveField("Status", 0), HaveField("Stdout", And(
		ContainSubstring("ok: nothing would change at release 4.22.1"), ContainSubstring("A fleet runs this cluster")))))

	By("going by the Deployment again once its pod has the Lease")
	stop()
	done.Wait()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-network-operator", Name: "network-operator-lock"}}
	managedCluster{Cluster: lab.Cluster}.patch(ctx, lease, `{"spec": {"holderIdentity": "cluster-network-operator-abc"}}`)
	Expect(command("plan --summary --context lab")).To(And(HaveField("Status", 1), HaveField("Stdout", ContainSubstring("at release 4.22.0"))))
}
