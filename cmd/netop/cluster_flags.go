package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clusterFlags lead an administrator's command to a live cluster, as kubectl's do, or to a gathered one.
type clusterFlags struct {
	guest, management kubeconfigFlags
	hostedNamespace   string
	requestTimeout    string
	gathered          string
}

type kubeconfigFlags struct {
	path      string
	overrides clientcmd.ConfigOverrides
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.guest.path, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	kubectl := clientcmd.RecommendedConfigOverrideFlags("")
	kubectl.ClusterOverrideFlags.APIServer.ShortName = "s"
	kubectl.ContextOverrideFlags.Namespace, kubectl.Timeout = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(&f.guest.overrides, flags, kubectl)
	flags.StringVar(&f.hostedNamespace, "hosted-namespace", "", "for a hosted cluster, its control plane's `NAMESPACE` in the management cluster")
	flags.StringVar(&f.management.path, "management-kubeconfig", "", "for a hosted cluster, the management cluster's kubeconfig `FILE` (default: as --kubeconfig)")
	flags.StringVar(&f.management.overrides.CurrentContext, "management-context", "", "for a hosted cluster, the management cluster's `CONTEXT`")
	flags.StringVar(&f.requestTimeout, "request-timeout", "1m", "`TIME` to wait for each request, such as 30s; 0 is for ever")
	addGatheredFlag(cmd, &f.gathered)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", f.guest.completeContext))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("management-context", func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.managementKubeconfig().completeContext(cmd, args, typed)
	}))
}

func addGatheredFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "from", "", "read the cluster from the folder or archive at `PATH`, which oc adm must-gather or oc adm inspect wrote")
}

func (f *clusterFlags) managementKubeconfig() *kubeconfigFlags {
	if f.management.path == "" {
		return &kubeconfigFlags{f.guest.path, f.management.overrides}
	}
	return &f.management
}

func (f *kubeconfigFlags) loader(timeout string) clientcmd.ClientConfig {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), f.overrides
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing, overrides.Timeout = f.path, nil, false, timeout
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

func (f *kubeconfigFlags) completeContext(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	file, _ := f.loader("").RawConfig() // a file that cannot be read has nothing to offer
	return slices.DeleteFunc(slices.Sorted(maps.Keys(file.Contexts)), func(name string) bool {
		return !strings.HasPrefix(name, typed)
	}), cobra.ShellCompDirectiveNoFileComp
}

func (f *kubeconfigFlags) connect(timeout string) (*connection, error) {
	config, err := f.loader(timeout).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: log in with oc, set KUBECONFIG, or give --kubeconfig, --context or --from")
	}
	var c *connection
	if err == nil {
		config.WarningHandler = rest.NoWarnings{}
		c, err = newConnection(config)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return c, nil
}
