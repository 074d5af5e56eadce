package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"example.com/cmd/netop/internal/input"
	"example.com/netop"
)

type renderCommand struct {
	configuration configurationFlags
	target        targetFlags
	selection     selection
	output        *outputFlag
	outputDir     string
}

func newRenderCommand() *cobra.Command {
	var r renderCommand
	cmd := &cobra.Command{
		Use:   "render -f FILE...",
		Short: "Print the objects that the operator would install, without a cluster",
		Long: `Print the objects that the operator would install, in an order that kubectl can apply. The same input always
gives the same bytes. Images come from --image-references, or from the variables that "netop start" reads.

It takes the input of validate; see "netop help input". The flags outrank the image-references file, which outranks
the variables.

The objects are those of a first install. Applying them to a running cluster skips the operator's rollout order.
With additional networks, apply the output of --crds-only first: kubectl cannot create a CRD and its objects in one
run. --output-dir refuses a folder that has other files.

What only a running operator can supply is left out, with a note on standard error: objects that wait for a running
pod, objects copied between clusters, and the proxy's settings.

Exit status: 0 rendered, 1 the configuration was refused, 2 could not run.`,
		Example: `  oc adm release extract --file=image-references "$RELEASE_IMAGE" > image-references

  netop render -f install-config.yaml --image-references image-references

  # One file for each object
  netop render -f manifests/ --image-references image-references \
    --api-server api-int.lab.example.com:6443 --output-dir rendered/

  # What a hosted cluster runs in its management cluster
  netop render -f network.yaml --image-references image-references --api-server api.lab.example.com:443 \
    --hosted --hosted-namespace clusters-lab --cluster-name lab --hosted-ca ca.crt \
    --token-audience https://issuer.example.com --cluster management`,
		RunE: r.run,
	}
	r.configuration.addTo(cmd)
	r.target.addTo(cmd)
	r.selection.addTo(cmd)
	r.output = addOutputFlag(cmd, formatYAML, formatJSON)
	cmd.Flags().StringVar(&r.outputDir, "output-dir", "", "write one file for each object to `FOLDER`, not to standard output")
	return cmd
}

func (r *renderCommand) run(cmd *cobra.Command, arguments []string) error {
	env, err := r.target.environment(os.Getenv, r.configuration.hosted)
	if err != nil {
		return err
	}
	r.configuration.hosted = env.Hosted != nil
	r.configuration.sdn = r.configuration.sdn || env.Release.Images.SDN != ""
	if err := r.selection.check(r.configuration.hosted); err != nil {
		return err
	}
	reader := &input.Reader{Stdin: cmd.InOrStdin()}
	configuration, err := r.configuration.load(cmd.Context(), reader, arguments)
	if err != nil {
		return err
	}

	stderr := cmd.ErrOrStderr()
	in, inputErr := r.target.input(reader, env, configuration) // a refusal comes first, and depends on the release
	configuration.Environment.Release = in.Release.Version
	verdict := judge(configuration)
	if verdict.Verdict != verdictOK {
		return &exitError{status: exitRefused, err: verdict.print(stderr)}
	}
	if inputErr != nil {
		return inputErr
	}
	in.Spec, in.Live.Applied = *verdict.Defaulted, configuration.Previous
	out, err := netop.RenderWith(in, netop.RenderOptions{Plugin: sdnIf(r.configuration.sdn)})
	if err != nil {
		return errors.Join(err, unsetImages(in.Release.Images))
	}

	objects, notes := r.selection.pick(out.Objects)
	verdict.Notes = slices.Concat(verdict.Notes, gaps(in, configuration.installation), notes)
	if r.outputDir == "" {
		err = writeStream(cmd.OutOrStdout(), objects, r.output)
	} else if err = writeFolder(r.outputDir, objects, r.output); err != nil {
		err = fmt.Errorf("--output-dir: %w", err)
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(stderr, verdict.remarks(paletteFor(stderr)))
	return err
}
