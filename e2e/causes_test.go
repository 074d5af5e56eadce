package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/envtest"
	"example.com/internal/testing/inspect"
)

// status goes by labels and pods, whichever operator made them, so one node needs no operator to show it.
var _ = It("status names why a rollout is stuck, on real nodes and from a gathered folder", Label("harness", "status"), func(ctx SpecContext) {
	const namespace = "openshift-network-operator"
	operator := &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: namespace}}}}
	operator.Name = "network"
	w := start(ctx, envtest.Options{Nodes: &envtest.Nodes{ControlPlane: 1}, RealNodes: &envtest.RealNodes{PodNetwork: envtest.BridgeOnly}, Objects: []client.Object{operator}})
	DeferCleanup(w.explainFailure)
	folder := GinkgoT().TempDir()
	kubeconfig, gathered := filepath.Join(folder, "kubeconfig"), filepath.Join(folder, "inspect.local.1")
	Expect(os.WriteFile(kubeconfig, w.Kubeconfig(), 0o600)).To(Succeed())
	status := func(ctx context.Context, flags ...string) string {
		output, err := exec.CommandContext(ctx, kit.Command(), append([]string{"status"}, flags...)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		return string(output)
	}

	for name, broken := range map[string]string{
		"crashing":      `command: [sh, -c, "echo no route to the database; exit 3"]`,
		"unpullable":    `image: example.invalid/absent:1`,
		"unschedulable": `resources: {requests: {cpu: "4000"}}`,
	} {
		daemons := w.create(ctx, fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet,
  metadata: {name: %[1]s, namespace: %[2]s, labels: {networkoperator.openshift.io/generates-operator-status: stand-alone}},
  spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {
    hostNetwork: true, terminationGracePeriodSeconds: 0, tolerations: [{operator: Exists}],
    containers: [{name: agent, image: %[3]q, command: [sleep, infinity], terminationMessagePolicy: FallbackToLogsOnError, readinessProbe: {exec: {command: [sleep, "0.5"]}, timeoutSeconds: 30}}]}}}}`,
			name, namespace, envtest.ToolsImage))
		Eventually(ctx, func(ctx context.Context) string { return status(ctx, "--kubeconfig", kubeconfig) }).Should(MatchRegexp(`daemonset/%s +1 +1 +1 `, name))
		update := must(yaml.YAMLToJSON([]byte("{spec: {template: {spec: {containers: [{name: agent, " + broken + "}]}}}}")))
		Expect(w.Client.Patch(ctx, daemons, client.RawPatch(types.StrategicMergePatchType, update))).To(Succeed())
	}

	named := And(
		MatchRegexp(`/crashing: CrashLoopBackOff of container agent in 1 pod\n +pod crashing-\w+ on node node-0.*\n +last ended with exit code 3 \(Error\)\n`+
			` +\| no route to the database\n +next: oc -n %s logs crashing-\w+ -c agent`, namespace),
		MatchRegexp(`/unpullable: ImagePullBackOff of container agent in 1 pod\n +pod unpullable-\w+ on node node-0\n +\| .*example.invalid/absent:1.*\n +next: oc .* describe pod`),
		MatchRegexp(`/unschedulable: Unschedulable in 1 pod\n +pod unschedulable-\w+ on node node-0\n +\| .*Insufficient cpu.*\n +next: oc .* describe pod`))
	Eventually(ctx, func(ctx context.Context) string { return status(ctx, "--kubeconfig", kubeconfig) }).Should(named)
	Eventually(ctx, func(ctx context.Context) string { // the crashing container may be caught while it runs
		Expect(os.RemoveAll(gathered)).To(Succeed())
		Expect(inspect.Network(ctx, w.Client, kubeconfig, gathered)).To(Succeed())
		return status(ctx, "--from", gathered)
	}).Should(named)
	AddReportEntry("status", ReportEntryVisibilityFailureOrVerbose, status(ctx, "--from", gathered))
})
