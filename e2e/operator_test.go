package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
	"example.com/envtest/match"
)

const first, second, third = "4.22.0", "4.22.1", "4.22.2"

// settle waits until the operator has nothing left to do at a release, and every pod is up.
func (w world) settle(ctx context.Context, version string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		operator := &configv1.ClusterOperator{}
		g.Expect(w.Client.Get(ctx, client.ObjectKey{Name: "network"}, operator)).To(Succeed())
		g.Expect(match.ClusterOperator(w.Client, "network")(ctx)).To(match.BeSettled())
		g.Expect(operator.Status.Versions).To(ContainElement(configv1.OperandVersion{Name: "operator", Version: version}))
		g.Expect(match.Workloads(w.Client)(ctx)).To(match.BeRolledOut())
	}).Should(Succeed())
}

// restarts names the containers that have ended and been started again.
func (w world) restarts(ctx context.Context) (containers []string) {
	GinkgoHelper()
	for _, pod := range w.pods(ctx) {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if container.RestartCount > 0 {
				containers = append(containers, pod.Name+"/"+container.Name)
			}
		}
	}
	return containers
}

// refusals are those of the operator and its operands. A kubelet is refused a pod's secrets until the API server has linked the two.
func (w world) refusals() (refused []string) {
	GinkgoHelper()
	for _, refusal := range must(w.Refusals()) {
		if !isKubernetesItself(refusal) {
			refused = append(refused, fmt.Sprintf("%s: %s", refusal.User, refusal.Message))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(refused)))
}

func isKubernetesItself(refusal envtest.Refusal) bool {
	return strings.HasPrefix(refusal.User, "system:node:") && !strings.Contains(refusal.URL, "certificatesigningrequests")
}
