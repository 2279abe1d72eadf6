package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/internal/plain"
)

func importCommand() *cobra.Command {
	var identity identityFlags
	var target string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store run files, Mesa's logs and Fossilize's CSVs in the database",
		Long:  "Store run files, Mesa's logs and Fossilize's CSVs in the database. A log's label is by default its name\nwithout the extensions.",
		Example: `  shaderdb import before.run
  shaderdb import iris.log -t iris --label before --commit 4e4605b7`,
		Args: arguments(1, math.MaxInt),
	}
	archive := archiveFlag(cmd)
	identity.add(cmd, "the `revision` that was measured")
	cmd.Flags().StringVarP(&target, "target", "t", "", "a `name` for the target of a log or a CSV (default: log or csv)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := identity.resolve(cmd.Context()); err != nil {
			return err
		}
		defer archive.Close()
		for _, path := range paths {
			run, err := archive.ReadToImport(path, target)
			if err != nil {
				return err
			}
			identity.apply(&run.Label, &run.Commit, &run.Dirty)
			receipt, err := archive.Put(cmd.Context(), run)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", plain.Line(path), receipt)
		}
		return nil
	}
	return cmd
}
