package main

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/envtest"
	"example.com/envtest/match"
)

var cluster *envtest.Cluster

func TestBanner(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	cluster = envtest.StartForTest(t, envtest.Options{Platform: "AWS", Nodes: &envtest.Nodes{ControlPlane: 1, Workers: 1}})
	log.SetLogger(GinkgoLogr)
	SetDefaultEventuallyTimeout(time.Minute)
	RegisterFailHandler(Fail)
	RunSpecs(t, "banner")
}

var _ = AfterEach(func(ctx SpecContext) { Expect(cluster.Reset(ctx)).To(Succeed()) })

var _ = Describe("the banner controller", func() {
	It("says that a banner is showing only once every node has it", func(ctx SpecContext) {
		connection, rollout := cluster.Connect(), cluster.DaemonSet("default", "welcome")
		Expect(rollout.Step(ctx)).To(Succeed())
		defer run(ctx, connection)()
		Eventually(state).WithArguments(ctx).Should(Equal("Pending"))

		Expect(rollout.Step(ctx)).To(Succeed())
		Eventually(state).WithArguments(ctx).Should(Equal("Showing"))
		set := &appsv1.DaemonSet{}
		Expect(cluster.Client.Get(ctx, welcome, set)).To(Succeed())
		Expect(set).To(match.BeRolledOut())
		Expect(set.Spec.Template.Spec.Containers[0].Args).To(ConsistOf("Hello on AWS"))
		Expect(connection.CheckWriteLoops(10)).To(Succeed())
	})

	It("gets there although writes fail and responses are lost", func(ctx SpecContext) {
		connection := cluster.Connect()
		connection.Inject(envtest.Fault{
			Match:   envtest.Request.IsWrite,
			Effects: []envtest.Effect{{Status: 409}, {Status: 500}, {Drop: true, Landed: true}},
			Times:   5,
		})
		defer run(ctx, connection)()
		Eventually(state).WithArguments(ctx).Should(Equal("Showing"))
	})

	It("needs no more than its role", func(ctx SpecContext) {
		connection, err := cluster.ConnectWithRules(ctx, "",
			rbacv1.PolicyRule{APIGroups: []string{"", "apps"}, Resources: []string{"configmaps", "daemonsets"}, Verbs: []string{"list", "watch", "create", "patch"}},
			rbacv1.PolicyRule{APIGroups: []string{"config.openshift.io"}, Resources: []string{"infrastructures"}, Verbs: []string{"list", "watch"}})
		Expect(err).NotTo(HaveOccurred())
		defer run(ctx, connection)()
		Eventually(state).WithArguments(ctx).Should(Equal("Showing"))
		Expect(connection.Requests()).NotTo(ContainElement(HaveField("Status", 403)))
	})
})

var welcome = client.ObjectKey{Namespace: "default", Name: "welcome"}

// run asks for a banner, and runs the controller until stop is called.
func run(ctx context.Context, connection *envtest.Connection) (stop func()) {
	Expect(cluster.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: welcome.Namespace, Name: welcome.Name},
		Data:       map[string]string{"banner": "Hello"},
	})).To(Succeed())
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- runController(ctx, connection.Config) }()
	return func() {
		cancel()
		Expect(<-ended).To(Succeed())
	}
}

func state(ctx context.Context) (string, error) {
	request := &corev1.ConfigMap{}
	err := cluster.Client.Get(ctx, welcome, request)
	return request.Annotations["banner.example.test/state"], err
}
