package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
)

func newCheckTargetCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "check-target",
		Short: "Answer connectivity checks (run by the network-check-target pods)",
		Long: `Answer any HTTP request with the two addresses that it had, and $K8S_NODE_NAME:

  10.128.2.5 reached 10.129.0.4 on node worker-1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return fmt.Errorf("--listen %s: %w", address, err)
			}
			const patience = 30 * time.Second
			server := &http.Server{Handler: greeting(os.Getenv("K8S_NODE_NAME")), ReadTimeout: patience, WriteTimeout: patience}
			context.AfterFunc(ctx, func() { _ = server.Close() })
			fmt.Fprintln(cmd.OutOrStdout(), "listening on", listener.Addr())
			if err := server.Serve(listener); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&address, "listen", ":8080", "`host:port` to serve HTTP on")
	return cmd
}

// greeting shows a person who repeats a check which addresses the two ends saw.
func greeting(node string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		remote, _, _ := net.SplitHostPort(r.RemoteAddr)
		local, _, _ := net.SplitHostPort(fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)))
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "%s reached %s on node %s\n", remote, local, node) //nolint:gosec // plain text, and nothing that a client wrote
	}
}
