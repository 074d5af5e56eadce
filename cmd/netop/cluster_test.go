package main_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/cmd/internal/environ"
	"example.com/envtest"
	"example.com/netop"
)

// managedCluster has an operator, which runs only when it is told to.
type managedCluster struct {
	*envtest.Cluster
	operator *netop.Operator
}

// operatorEnvironment is that of an operator of release 4.22.0.
func operatorEnvironment() map[string]string {
	variables := map[string]string{"RELEASE_VERSION": "4.22.0", "OVN_NORTHD_PROBE_INTERVAL": "10000"}
	for variable := range environ.ImageVariables(&(&environ.Environment{}).Release.Images) {
		variables[variable] = "example.test/" + strings.ToLower(variable)
	}
	return variables
}

func operatorDeployment(namespace, name string, variables map[string]string) *appsv1.Deployment {
	labels := map[string]string{"name": name}
	operator := corev1.Container{Name: name, Image: "example.test/operator"}
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		operator.Env = append(operator.Env, corev1.EnvVar{Name: variable, Value: variables[variable]})
	}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar", Image: "example.test/sidecar"}, operator}},
		},
	}}
}

// installNetwork returns once an operator with these variables has nothing left to do.
func installNetwork(ctx context.Context, cluster *envtest.Cluster, variables map[string]string, adjust func(*netop.Options)) managedCluster {
	GinkgoHelper()
	env, err := environ.Read(func(name string) string { return variables[name] })
	Expect(err).NotTo(HaveOccurred())
	options := netop.Options{Config: cluster.Config, Release: env.Release, APIServer: env.APIServer, Clock: cluster.Clock, Logger: GinkgoLogr}
	adjust(&options)
	operator, err := netop.New(options)
	Expect(err).NotTo(HaveOccurred())
	managed := managedCluster{cluster, operator}
	managed.settle(ctx)
	return managed
}

func (c managedCluster) settle(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		g.Expect(c.operator.Reconcile(ctx, reconcile.Request{})).Error().NotTo(HaveOccurred())
		var conditions []string
		for _, condition := range c.operator.StatusManager().Conditions() {
			conditions = append(conditions, condition.Type+"="+string(condition.Status))
		}
		g.Expect(conditions).To(ContainElements("Available=True", "Progressing=False", "Degraded=False"))
		g.Expect(c.operator.Plan(ctx, netop.Proposal{})).To(HaveField("Changes", BeEmpty()))
	}, 3*time.Minute, 100*time.Millisecond).Should(Succeed())
}

// patch is an administrator's merge patch.
func (c managedCluster) patch(ctx context.Context, object client.Object, patch string) {
	GinkgoHelper()
	Expect(c.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func operatorNetwork() *operv1.Network {
	return &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
}

func clusterNetwork() *configv1.Network {
	return &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
}

// kubeconfigFor has a context for each cluster, and no current one.
func kubeconfigFor(clusters map[string]*envtest.Cluster) string {
	GinkgoHelper()
	merged := clientcmdapi.NewConfig()
	for name, cluster := range clusters {
		file, err := clientcmd.Load(cluster.Kubeconfig())
		Expect(err).NotTo(HaveOccurred())
		current := file.Contexts[file.CurrentContext]
		merged.Clusters[name], merged.AuthInfos[name] = file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
		merged.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	text, err := clientcmd.Write(*merged)
	Expect(err).NotTo(HaveOccurred())
	return fileWith("kubeconfig", string(text))
}

var _ = Describe("A command for a live cluster", func() {
	const contexts = "contexts:\n- {name: lab, context: {cluster: x}}\n- {name: hub, context: {cluster: x}}\n"

	DescribeTable("cannot run",
		func(args, mention string) {
			home := invocation{env: []string{"HOME=" + GinkgoT().TempDir()}}
			for _, command := range []string{"plan", "status"} {
				expectFailure(home.run(append([]string{command}, strings.Fields(args)...)...), mention)
			}
		},
		Entry("with no kubeconfig", "", "no cluster is configured"),
		Entry("with a kubeconfig that is not there", "--kubeconfig nowhere.yaml", "nowhere.yaml"),
		Entry("with an unknown context", "--kubeconfig "+os.DevNull+" --context prod", "prod"),
		Entry("with half of a hosted cluster's flags", "--hosted-namespace clusters-lab", "--management-context"),
		Entry("with a namespace that cannot be", "--hosted-namespace a/b --management-context hub", "--hosted-namespace"),
		Entry("with a time-out that is none", "--request-timeout soon", "--request-timeout"),
		Entry("with a file but no -f", "network.yaml", "network.yaml"),
	)

	It("completes contexts and formats in a shell", func() {
		shell := invocation{env: []string{"KUBECONFIG=" + fileWith("kubeconfig", contexts)}}
		Expect(shell.run("__complete", "plan", "--context", "").Stdout).To(HavePrefix("hub\nlab\n:"))
		Expect(shell.run("__complete", "status", "--management-context", "h").Stdout).To(HavePrefix("hub\n:"))
		Expect(shell.run("__complete", "status", "-o", "").Stdout).To(HavePrefix("text\njson\nyaml\n:"))
		Expect(run("completion", "bash").Stdout).To(ContainSubstring("__start_netop"))
	})
})
