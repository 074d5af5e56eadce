package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpproxy"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/netop/release"
)

const maxGraphSize = 16 << 20

func newVerifyCommand() *cobra.Command {
	var trusted string
	var keys, stores []string
	cmd := &cobra.Command{
		Use: "verify IMAGE@DIGEST", Short: "Check the signatures of a release image, without a cluster", Args: cobra.ExactArgs(1),
		Long: "Check the signatures of a release image, without a cluster. Each key must have signed.\nThe exit status is 1 if one has not.",
		RunE: func(cmd *cobra.Command, args []string) error {
			trust, err := readTrust(trusted, keys, stores)
			if err != nil {
				return err
			}
			if err := release.Verify(cmd.Context(), args[0], trust); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "verified", args[0])
			return err
		},
	}
	cmd.Flags().StringVar(&trusted, "trust", "", "`directory` of a release that you trust already, for its keys and stores")
	cmd.Flags().StringArrayVar(&keys, "key", nil, "`file` of OpenPGP public keys; may be repeated")
	cmd.Flags().StringArrayVar(&stores, "store", nil, "`URL` or directory that has sha256=HEX/signature-1; may be repeated")
	return cmd
}

func readTrust(trusted string, keys, stores []string) (trust release.Trust, err error) {
	if trusted == "" && (len(keys) == 0 || len(stores) == 0) {
		return trust, errors.New("give --trust, or --key and --store")
	}
	if trusted != "" {
		if trust.Payload, err = openFolder(trusted); err != nil {
			return trust, fmt.Errorf("--trust: %w", err)
		}
	}
	proxy := httpproxy.FromEnvironment()
	trust.Proxy, trust.Keyrings = configv1.ProxyStatus{HTTPProxy: proxy.HTTPProxy, HTTPSProxy: proxy.HTTPSProxy, NoProxy: proxy.NoProxy}, map[string][]byte{}
	for _, file := range keys {
		if trust.Keyrings[file], err = os.ReadFile(file); err != nil {
			return trust, fmt.Errorf("--key: %w", err)
		}
	}
	for _, store := range stores {
		if !strings.Contains(store, "://") {
			folder, absErr := filepath.Abs(store)
			_, openErr := openFolder(store)
			if err := errors.Join(absErr, openErr); err != nil {
				return trust, fmt.Errorf("--store: %w", err)
			}
			store = (&url.URL{Scheme: "file", Path: folder}).String()
		}
		trust.Stores = append(trust.Stores, store)
	}
	return trust, nil
}

func newTasksCommand() *cobra.Command {
	var options release.TaskOptions
	cmd := &cobra.Command{Use: "tasks DIRECTORY", Short: "List the order in which a payload is applied, without a cluster", Args: cobra.ExactArgs(1)}
	addProfileFlags(cmd.Flags(), &options.Profile, &options.ExcludeID)
	cmd.Flags().StringVar(&options.FeatureSet, "feature-set", "Default", "the cluster's feature `set`")
	cmd.Flags().BoolVar(&options.Install, "install", false, "list an install, not an update")
	withOutput(cmd, func(_ *cobra.Command, args []string) (release.TaskGraph, error) { return tasksOf(args[0], options) }, printTasks)
	return cmd
}

func printTasks(out io.Writer, graph release.TaskGraph) {
	count := 0
	fmt.Fprintln(out, "STAGE\tSERIES\tACTION\tKIND\tOBJECT\tFILE\tCAPABILITIES")
	for s, stage := range graph.Stages {
		for n, series := range stage {
			for _, task := range series {
				count++
				fmt.Fprintf(out, "%d\t%d\t%s\t%s\t%s\t%s\t%s\n", s+1, n+1, task.Action, printable(task.Kind),
					printable(strings.TrimPrefix(task.Namespace+"/"+task.Name, "/")), printable(task.File), printable(strings.Join(task.Capabilities, "+")))
			}
		}
	}
	fmt.Fprintf(out, "\n%s has %d tasks in %d stages. Stages follow each other, and the series of a stage run side by side.\n", graph.Version, count, len(graph.Stages))
	for _, skipped := range graph.Skipped {
		fmt.Fprintln(out, "Skipped:", printable(skipped))
	}
}

func newPathCommand() *cobra.Command {
	var source, channel, architecture string
	cmd := &cobra.Command{
		Use: "path FROM TO", Short: "Find the updates between two versions, with their risks, without a cluster", Args: cobra.ExactArgs(2),
		Long: "Find the updates between two versions, with their risks, without a cluster. The path has the fewest\n" +
			"risky steps, and then the fewest steps. The exit status is 1 if there is none.",
	}
	cmd.Flags().StringVar(&source, "graph", "", "`URL` of an update service, or a file with its answer (required)")
	cmd.Flags().StringVar(&channel, "channel", "", "`channel` to ask the service for, which must have both versions, such as eus-4.22")
	cmd.Flags().StringVar(&architecture, "arch", runtime.GOARCH, "`architecture` to ask it for, or multi")
	withOutput(cmd, func(cmd *cobra.Command, args []string) ([]configv1.ConditionalUpdate, error) {
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
		defer cancel()
		graph, err := readGraph(ctx, source, channel, architecture)
		if err != nil {
			return nil, fmt.Errorf("--graph: %w", err)
		}
		return release.UpdatePath(graph, args[0], args[1])
	}, printPath)
	return cmd
}

func printPath(out io.Writer, path []configv1.ConditionalUpdate) {
	if len(path) == 0 {
		fmt.Fprintln(out, "No update is needed.")
	}
	for n, step := range path {
		fmt.Fprintf(out, "%d. %s %s\n", n+1, step.Release.Version, printable(step.Release.Image))
		for _, risk := range step.Risks {
			fmt.Fprintf(out, "   Risk %s: %s %s\n", printable(risk.Name), printable(risk.Message), printable(risk.URL))
			for _, rule := range risk.MatchingRules {
				if rule.PromQL != nil {
					fmt.Fprintln(out, "     Applies where this is 1:", printable(rule.PromQL.PromQL))
				} else if rule.Type == "Always" {
					fmt.Fprintln(out, "     Applies to every cluster.")
				}
			}
		}
	}
}

func readGraph(ctx context.Context, source, channel, architecture string) ([]byte, error) {
	body, err := openGraph(ctx, source, channel, architecture)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	graph, err := io.ReadAll(io.LimitReader(transform.NewReader(body, textunicode.BOMOverride(transform.Nop)), maxGraphSize+1))
	if len(graph) > maxGraphSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxGraphSize>>20)
	}
	return graph, err
}

func openGraph(ctx context.Context, source, channel, architecture string) (io.ReadCloser, error) {
	switch {
	case source == "":
		return nil, errors.New("it is required")
	case !strings.Contains(source, "://"):
		return os.Open(source)
	case channel == "":
		return nil, errors.New("a URL needs --channel")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	query := request.URL.Query()
	query.Set("channel", channel)
	query.Set("arch", architecture)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // the URL's query may hold a token
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", request.URL.Host, response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// withOutput has the command print its result as JSON, or as text whose columns are set apart by tabs.
func withOutput[T any](cmd *cobra.Command, find func(*cobra.Command, []string) (T, error), asText func(io.Writer, T)) {
	format := cmd.Flags().StringP("output", "o", "text", "text or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format != "text" && *format != "json" {
			return fmt.Errorf("--output is %q, but must be text or json", *format)
		}
		result, err := find(cmd, args)
		if err != nil {
			return err
		}
		if *format == "json" {
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(result)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		asText(table, result)
		return table.Flush()
	}
}

// printable puts another's text on one line, without what would steer a terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
