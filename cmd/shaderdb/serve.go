package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/dashboard"
)

func serveCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a read-only dashboard of the database",
		Long: `Serve a read-only dashboard: what changed lately, trends, any two runs compared, and each shader's history.
It has no login, so by default only this machine can reach it.`,
		Example: `  shaderdb serve
  shaderdb serve --listen 127.0.0.1:8080`,
		Args: arguments(0, 0),
	}
	archive := archiveFlag(cmd)
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:7425", "listen at this `host:port`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("%w (see --listen)", err)
		}
		defer listener.Close()
		defer archive.Close()
		s, err := archive.Store(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "http://%s/\n", listener.Addr())
		return dashboard.Serve(cmd.Context(), listener, s)
	}
	return cmd
}
