package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// companion is the flags of one controller, which its commands start and manifest share.
type companion interface {
	addFlags(*pflag.FlagSet)
	// controllers checks the flags, and makes no request.
	controllers(*rest.Config) ([]controller, error)
	// describe adds what the controller needs of a cluster. It follows controllers.
	describe(*installation) error
}

type controller interface{ Start(context.Context) error }

func newCompanionCommand(name, summary string, c companion) *cobra.Command {
	// Without a function of its own, a command takes a mistyped subcommand for a call for help.
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(newStartCommand(c), newManifestCommand(name, c))
	return cmd
}

// parseKey takes NAMESPACE/NAME.
func parseKey(flag, text string) (client.ObjectKey, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return client.ObjectKey{}, fmt.Errorf("--%s: %q is not NAMESPACE/NAME", flag, text)
	}
	return client.ObjectKey{Namespace: namespace, Name: name}, nil
}
