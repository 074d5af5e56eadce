package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/environ"
)

// singleton is the name of the Network and Infrastructure objects.
const singleton = "cluster"

// clusterFlags lead an administrator's command to a live cluster, as kubectl's do.
type clusterFlags struct {
	guest, management kubeconfigFlags
	hostedNamespace   string
	requestTimeout    string
}

type kubeconfigFlags struct{ path, context string }

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.guest.path, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&f.guest.context, "context", "", "kubeconfig `CONTEXT` (default: the current one)")
	flags.StringVar(&f.hostedNamespace, "hosted-namespace", "", "for a hosted cluster, its control plane's `NAMESPACE` in the management cluster")
	flags.StringVar(&f.management.path, "management-kubeconfig", "", "for a hosted cluster, the management cluster's kubeconfig `FILE` (default: as --kubeconfig)")
	flags.StringVar(&f.management.context, "management-context", "", "for a hosted cluster, the management cluster's `CONTEXT`")
	flags.StringVar(&f.requestTimeout, "request-timeout", "1m", "`TIME` to wait for each request, such as 30s; 0 is for ever")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", f.guest.completeContext))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("management-context", func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.managementKubeconfig().completeContext(cmd, args, typed)
	}))
}

func (f *clusterFlags) managementKubeconfig() *kubeconfigFlags {
	if f.management.path == "" {
		return &kubeconfigFlags{f.guest.path, f.management.context}
	}
	return &f.management
}

func (f *kubeconfigFlags) loader(timeout string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = f.path, nil, false
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context, Timeout: timeout})
}

func (f *kubeconfigFlags) completeContext(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	file, _ := f.loader("").RawConfig() // a file that cannot be read has nothing to offer
	return slices.DeleteFunc(slices.Sorted(maps.Keys(file.Contexts)), func(name string) bool {
		return !strings.HasPrefix(name, typed)
	}), cobra.ShellCompDirectiveNoFileComp
}

// connection reads the few kinds that the commands look at themselves.
type connection struct {
	client.Client
	config *rest.Config
}

func (f *kubeconfigFlags) connect(timeout string) (*connection, error) {
	config, err := f.loader(timeout).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: log in with oc, set KUBECONFIG, or give --kubeconfig or --context")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	config.UserAgent, config.QPS, config.WarningHandler = "netop", -1, rest.NoWarnings{}

	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(appsv1.AddToScheme, configv1.Install, corev1.AddToScheme, operv1.Install)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// Discovery is slow on an OpenShift cluster, and fails in part while its network is down.
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []string{"ClusterOperator", "Infrastructure", "Network"} {
		mapper.Add(configv1.GroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	for _, kind := range []string{"DaemonSet", "Deployment", "StatefulSet"} {
		mapper.Add(appsv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	mapper.Add(operv1.GroupVersion.WithKind("Network"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Service"), meta.RESTScopeNamespace)
	c, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return &connection{c, config}, nil
}

// liveCluster is a cluster that has answered.
type liveCluster struct {
	guest *connection
	// management is nil unless the flags lead to a hosted cluster's control plane, which is in hostedNamespace.
	management      *connection
	hostedNamespace string
	infrastructure  configv1.InfrastructureStatus
}

const hostedAdvice = "give --hosted-namespace, and --management-kubeconfig or --management-context"

func (c *liveCluster) isHosted() bool {
	return c.infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode
}

// kubeletKubeconfig is what [environ.KubeletKubeconfig] found in the operator's pod, which shows in Multus's settings.
func (c *liveCluster) kubeletKubeconfig(ctx context.Context) (string, error) {
	var settings corev1.ConfigMap
	key := client.ObjectKey{Namespace: "openshift-multus", Name: "multus-daemon-config"}
	if err := c.guest.Get(ctx, key, &settings); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	if strings.Contains(settings.Data["daemon-config.json"], environ.IBMKubeletKubeconfig) {
		return environ.IBMKubeletKubeconfig, nil
	}
	return "", nil
}

func (f *clusterFlags) connect(ctx context.Context) (_ *liveCluster, err error) {
	hosted := f.hostedNamespace != ""
	if hosted != (f.management != kubeconfigFlags{}) {
		return nil, errors.New("for a hosted cluster, " + hostedAdvice)
	}
	if hosted && len(validation.IsDNS1123Label(f.hostedNamespace)) > 0 {
		return nil, fmt.Errorf("--hosted-namespace: %.80q is not a namespace name", f.hostedNamespace)
	}
	if _, err := clientcmd.ParseTimeout(f.requestTimeout); err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	c := &liveCluster{hostedNamespace: f.hostedNamespace}
	if c.guest, err = f.guest.connect(f.requestTimeout); err != nil {
		return nil, err
	}
	if hosted {
		if c.management, err = f.managementKubeconfig().connect(f.requestTimeout); err != nil {
			return nil, fmt.Errorf("the management cluster: %w", err)
		}
	}

	var infrastructure configv1.Infrastructure
	err = c.guest.Get(ctx, client.ObjectKey{Name: singleton}, &infrastructure)
	switch c.infrastructure = infrastructure.Status; {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%s has no Infrastructure/cluster, as an OpenShift cluster would: check --context", c.guest.config.Host)
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("%s refused the kubeconfig's credentials: log in again", c.guest.config.Host)
	case err != nil:
		return nil, fmt.Errorf("reading Infrastructure/cluster: %w", err)
	case hosted && !c.isHosted():
		return nil, fmt.Errorf("%s is not a hosted cluster: --kubeconfig and --context must lead to the guest", c.guest.config.Host)
	}
	return c, nil
}
