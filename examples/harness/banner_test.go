package main

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"example.com/envtest"
	"example.com/envtest/campaign"
	"example.com/envtest/match"
	"example.com/netop/apply"
)

var cluster *envtest.Cluster

func TestBanner(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	log.SetLogger(GinkgoLogr)
	scheme := runtime.NewScheme()
	addBanners(scheme)
	cluster = envtest.StartForTest(t, envtest.Options{
		CRDDirectoryPaths:     []string{"config/crd"},
		WebhookInstallOptions: &envtest.WebhookInstallOptions{Paths: []string{"config/webhook"}},
		Scheme:                scheme,
		Objects:               []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}},
		Nodes:                 &envtest.Nodes{ControlPlane: 1, Workers: 1},
		UseExistingCluster:    new(false), // the specs need faults
	})
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RegisterFailHandler(Fail)
	RunSpecs(t, "banner")
}

var _ = JustAfterEach(func() { cluster.DumpIfFailed(GinkgoTB()) })

var _ = Describe("the banner operator", func() {
	It("refuses a bad text, and is Available once every node has a good one", func(ctx SpecContext) {
		Expect(cluster.Reset(ctx)).To(Succeed())
		rollout, published := cluster.DaemonSet(namespace, "banner"), match.ClusterOperator(cluster.Client, "banner")
		Expect(rollout.Step(ctx)).To(Succeed())
		running, stop := context.WithCancel(ctx)
		ended := make(chan error)
		go func() { ended <- sound().run(running, cluster.Config) }()
		defer func() {
			stop()
			Expect(<-ended).To(Succeed())
		}()

		Eventually(show("\x1b[2J")).WithContext(ctx).Should(MatchError(ContainSubstring("has a control character")))
		Expect(show("Hello")(ctx)).To(Succeed())
		Eventually(ctx, published).Should(And(match.HaveCondition("Progressing", "True", "Deploying"), match.HaveCondition("Available", "False")))

		Expect(rollout.Step(ctx)).To(Succeed())
		Eventually(ctx, published).Should(And(match.BeSettled(), match.MeetClusterOperatorContract()))
	}, SpecTimeout(3*time.Minute))

	It("outlasts crashes, lost responses and stale caches, and uses all of its role", func(ctx SpecContext) {
		report, err := campaign.Run(ctx, cluster, scenario(func(ctx context.Context, config *rest.Config) error { return sound().run(ctx, config) }))
		Expect(err).NotTo(HaveOccurred())
		Expect(report.Faults).To(BeNumerically(">", report.Plays))
		// It looks at pods only if it happens to see some down.
		Expect(report.UnusedRules).To(Or(BeEmpty(), ConsistOf(HaveField("Resources", ConsistOf("pods")))))
		AddReportEntry("campaign", fmt.Sprintf("%d plays, %d faults", report.Plays, report.Faults))
	})

	It("would be caught if it kept its inventory in memory", func(ctx SpecContext) {
		_, err := campaign.Run(ctx, cluster, scenario(func(ctx context.Context, config *rest.Config) error { return forgetful().run(ctx, config) }))
		failure, found := errors.AsType[*campaign.Failure](err)
		Expect(found).To(BeTrue(), "the campaign said: %v", err)
		Expect(failure.Err).To(MatchError(ContainSubstring("there are 2 texts")))
		Expect(failure.Faults).To(HaveExactElements(And(HaveField("Kind", campaign.Crash), HaveField("Step", 1))))
		AddReportEntry("found", failure.Faults[0].String())
	})
})

func sound() operator {
	serving := cluster.WebhookInstallOptions
	return operator{
		webhook: webhook.Options{Host: serving.LocalServingHost, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir},
		sync:    (*apply.Applier).Sync,
	}
}

// forgetful has the planted fault. No test without a crash could tell it from the sound one.
func forgetful() operator {
	var previous []apply.Ref
	o := sound()
	o.sync = func(applier *apply.Applier, ctx context.Context, objects []*unstructured.Unstructured) ([]apply.Change, error) {
		current, err := applier.Inventory(objects)
		if _, applyErr := applier.Apply(ctx, objects); err != nil || applyErr != nil {
			return nil, errors.Join(err, applyErr)
		}
		changes, err := applier.Prune(ctx, previous, current, apply.PruneOptions{})
		if err == nil {
			previous = current
		}
		return changes, err
	}
	return o
}

func scenario(run func(context.Context, *rest.Config) error) campaign.Scenario {
	GinkgoHelper()
	files, err := apply.LoadFiles("config/rbac/role.yaml")
	Expect(err).NotTo(HaveOccurred())
	var role rbacv1.ClusterRole
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(files[0].Object, &role)).To(Succeed())
	return campaign.Scenario{
		Operator: run,
		Rules:    role.Rules,
		Steps: []campaign.Step{
			{Name: "install", Do: show("Hello"), Settled: shown},
			{Name: "new text", Do: show("Goodbye"), Settled: shown},
		},
		Invariants: []func(context.Context, envtest.Request) error{oneText},
	}
}

func show(text string) func(context.Context) error {
	return func(ctx context.Context) error {
		banner := &Banner{ObjectMeta: metav1.ObjectMeta{Name: theBanner.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, cluster.Client, banner, func() error {
			banner.Spec.Text = text
			return nil
		})
		return err
	}
}

func observed(ctx context.Context) bool {
	banner := &Banner{}
	return cluster.Client.Get(ctx, theBanner, banner) == nil && banner.Status.ObservedGeneration == banner.Generation
}

func shown(ctx context.Context) error {
	if !observed(ctx) {
		return errors.New("the Banner has not been observed")
	}
	state, err := match.ClusterOperator(cluster.Client, "banner")(ctx)
	if done, _ := And(match.BeSettled(), match.BeRolledOut()).Match(state); err == nil && !done {
		return errors.New(state.String())
	}
	return err
}

// oneText is the invariant: the operator does not claim to be done while an old text is left.
func oneText(ctx context.Context, _ envtest.Request) error {
	if !observed(ctx) {
		return nil
	}
	var texts corev1.ConfigMapList
	if err := cluster.Client.List(ctx, &texts, client.MatchingLabels{"app": "banner"}); err != nil || len(texts.Items) == 1 {
		return err
	}
	return fmt.Errorf("the Banner has been observed, and there are %d texts", len(texts.Items))
}
