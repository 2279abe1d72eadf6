package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/result"
)

func importCommand() *cobra.Command {
	var label string
	cmd := &cobra.Command{Use: "import FILE...", Short: "Store run files in the database", Args: arguments(1, math.MaxInt)}
	archive := archiveFlag(cmd)
	cmd.Flags().StringVar(&label, "label", "", "a `name` by which to find the runs, in place of their own")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		defer archive.Close()
		for _, path := range paths {
			run, err := result.ReadFile(path)
			if err != nil {
				return err
			}
			store, err := archive.Store(cmd.Context())
			if err != nil {
				return err
			}
			run.Label = cmp.Or(label, run.Label)
			if err := store.Save(cmd.Context(), run); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: stored as run %d\n", path, run.ID)
		}
		return nil
	}
	return cmd
}
