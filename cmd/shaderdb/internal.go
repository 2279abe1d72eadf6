package main

import (
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
)

// internalCommand holds the roles in which this program starts itself, or another build starts it.
func internalCommand() *cobra.Command {
	role := func(use string, play func(string) error) *cobra.Command {
		return &cobra.Command{Use: use, Args: arguments(1, 1), RunE: func(_ *cobra.Command, args []string) error {
			signal.Reset() // there is nothing to clean up
			return play(args[0])
		}}
	}
	cmd := &cobra.Command{Use: "internal", Hidden: true}
	cmd.AddCommand(role("worker SERVICE", harness.Serve), role("keeper HOME", cluster.Keep))
	return cmd
}
