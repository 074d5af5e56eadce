package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/setup"
	"example.com/cmd/netop/internal/mtu"
)

func newProbeMTUCommand() *cobra.Command {
	var (
		kubeconfig string
		result     client.ObjectKey
	)
	cmd := &cobra.Command{
		Use:   "probe-mtu --namespace NAMESPACE --name NAME",
		Short: "Write this node's MTU to a ConfigMap (run by the mtu-prober Job)",
		Long: `Find the smallest MTU among the links of the main table's default routes, in both IP families and over every
multipath hop, and write it to the key "mtu" of a ConfigMap. Blackhole and unreachable routes do not count.

It needs Linux, and fails at once without a default route, or if every MTU is above 65536. The write is tried 10
times, 10 seconds apart.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(validation.IsDNS1123Label(result.Namespace)) > 0 {
				return fmt.Errorf("--namespace is %q, but must be the name of a namespace", result.Namespace)
			}
			if len(validation.IsDNS1123Subdomain(result.Name)) > 0 {
				return fmt.Errorf("--name is %q, but must be the name of a ConfigMap", result.Name)
			}
			log, _, err := setup.Logging(cmd.ErrOrStderr(), "text")
			if err != nil {
				return err
			}
			c, err := newPodClient(cmp.Or(kubeconfig, os.Getenv("KUBECONFIG")))
			if err != nil {
				return err
			}
			found, err := mtu.Probe()
			if err != nil {
				return err
			}
			log.Info("found the node's MTU", "mtu", found)
			return mtu.Publish(cmd.Context(), c, result, found, log)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&result.Namespace, "namespace", "", "namespace of the ConfigMap (required)")
	flags.StringVar(&result.Name, "name", "", "name of the ConfigMap (required)")
	flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: $KUBECONFIG, else the pod's service account)")
	return cmd
}
