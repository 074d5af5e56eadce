package campaign_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/campaign"
	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m, "Example") }

var cluster *envtest.Cluster

func TestCampaign(t *testing.T) {
	suite.SkipIfShort(t)
	cluster = envtest.StartForTest(t, envtest.Options{NoSimulator: true, Nodes: &envtest.Nodes{}})
	RegisterFailHandler(Fail)
	RunSpecs(t, "campaign")
}

// notes are the ConfigMaps that the operators here write.
type notes struct {
	corev1client.ConfigMapInterface
}

func (n notes) has(ctx context.Context, name string) bool {
	_, err := n.Get(ctx, name, metav1.GetOptions{})
	return err == nil
}

// add returns the error of a create, if the note was missing.
func (n notes) add(ctx context.Context, name string) (err error) {
	if !n.has(ctx, name) {
		_, err = n.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	}
	return err
}

// scenario is over once there is a note named done, and must never have one named bad.
func scenario(life func(context.Context, notes)) campaign.Scenario {
	find := func(ctx context.Context, name string) error {
		return cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: name}, &corev1.ConfigMap{})
	}
	return campaign.Scenario{
		Seed: 7,
		Operator: func(ctx context.Context, config *rest.Config) error {
			life(ctx, notes{kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default")})
			<-ctx.Done()
			return nil
		},
		Steps: []campaign.Step{{Name: "start", Settled: func(ctx context.Context) error { return find(ctx, "done") }}},
		Invariants: []func(context.Context, envtest.Request) error{func(ctx context.Context, _ envtest.Request) error {
			if find(ctx, "bad") == nil {
				return errors.New("there is a bad note")
			}
			return nil
		}},
	}
}

func at(kind campaign.Kind, name string) campaign.Fault {
	return campaign.Fault{Kind: kind, Write: "create configmaps default/" + name, Nth: 1}
}

func failureOf(_ campaign.Report, err error) *campaign.Failure {
	GinkgoHelper()
	failure, failed := errors.AsType[*campaign.Failure](err)
	Expect(failed).To(BeTrue(), "the campaign said: %v", err)
	return failure
}

var _ = Describe("Run", func() {
	It("finds a failure that takes two lost responses, and no more", func(ctx SpecContext) {
		failure := failureOf(campaign.Run(ctx, cluster, scenario(func(ctx context.Context, n notes) {
			if a, _, c := n.add(ctx, "a"), n.add(ctx, "b"), n.add(ctx, "c"); a != nil && c != nil {
				_ = n.add(ctx, "bad")
			}
			_ = n.add(ctx, "done")
		})))
		Expect(failure.Faults).To(HaveExactElements(at(campaign.LostResponse, "a"), at(campaign.LostResponse, "c")))
		Expect(failure).To(MatchError(And(ContainSubstring("seed 7"), ContainSubstring("there is a bad note"), ContainSubstring("changed: create configmaps default/bad"))))
	})

	It("goes on after writes that change nothing, and reports them unless they are allowed", func(ctx SpecContext) {
		busy := scenario(func(ctx context.Context, n notes) {
			_ = n.add(ctx, "done")
			_, _ = n.Update(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "done"}}, metav1.UpdateOptions{})
		})
		report, err := campaign.Run(ctx, cluster, busy)
		Expect(err).To(MatchError(ContainSubstring("writes that change nothing (see AllowIdleWrites): [update configmaps default/done]")))
		Expect(report.Plays).To(Equal(5))

		busy.AllowIdleWrites, busy.Exhaustive = true, true
		Expect(campaign.Run(ctx, cluster, busy)).To(HaveField("Plays", 8))
	})

	It("fails an operator that changes the cluster whenever it starts", func(ctx SpecContext) {
		lives := 0
		failure := failureOf(campaign.Run(ctx, cluster, scenario(func(ctx context.Context, n notes) {
			lives++
			_, _ = n.add(ctx, fmt.Sprint("life-", lives)), n.add(ctx, "done")
		})))
		Expect(failure).To(And(HaveField("Faults", BeEmpty()), MatchError(ContainSubstring("once restarted, changes the cluster"))))
	})

	It("refuses a scenario that could not fail", func(ctx SpecContext) {
		idle := scenario(func(context.Context, notes) {})
		idle.Steps[0].Settled = nil
		Expect(campaign.Run(ctx, cluster, idle)).Error().To(MatchError(campaign.ErrInvalidOptions))
		idle.Steps[0].Settled = func(context.Context) error { return nil }
		_, err := campaign.Run(ctx, cluster, idle)
		Expect(err).To(MatchError(ContainSubstring("changed nothing")))
	})
})

var _ = Describe("Replay", func() {
	It("keeps a lagging watch from seeing a write while the operator is at work", func(ctx SpecContext) {
		trusting := scenario(func(ctx context.Context, n notes) {
			if n.has(ctx, "done") {
				return
			}
			watch, err := n.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
			if err != nil {
				return
			}
			defer watch.Stop()
			_ = n.add(ctx, "a")
			for range 100 { // each request gives the event time, and keeps the lag from ending
				n.has(ctx, "a")
				select {
				case <-watch.ResultChan():
					_ = n.add(ctx, "done")
					return
				default:
				}
			}
			_ = n.add(ctx, "bad")
		})
		Expect(campaign.Replay(ctx, cluster, trusting, at(campaign.Lag, "a"))).To(And(HaveField("Faults", HaveLen(1)), MatchError(ContainSubstring("bad note"))))
	})

	It("compares the end with that of the undisturbed play", func(ctx SpecContext) {
		hasty := scenario(func(ctx context.Context, n notes) {
			if !n.has(ctx, "done") {
				_, _ = n.add(ctx, "done"), n.add(ctx, "rest")
			}
		})
		hasty.Timeout = 5 * time.Second
		Expect(campaign.Replay(ctx, cluster, hasty, at(campaign.Crash, "done"))).To(MatchError(ContainSubstring("configmaps default/rest is missing")))
	})
})
