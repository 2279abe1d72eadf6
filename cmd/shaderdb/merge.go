package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/result"
)

func mergeCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "merge -o FILE SHARD...",
		Short:   "Join the run files of all the shards of a run",
		Long:    "Join the run files of all the shards of a run, without a database. The exit status is 3 if one is missing.",
		Example: "  shaderdb merge -o whole.run shard-1.run shard-2.run",
		Args:    arguments(1, math.MaxInt),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "save the run in this `file`")
	_ = cmd.MarkFlagRequired("output") // it exists
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		shards := make([]*result.Run, len(paths))
		for i, path := range paths {
			if shards[i], err = result.ReadFile(path); err != nil {
				return err
			}
		}
		run, err := result.Merge(shards)
		if errors.Is(err, result.ErrMissingShard) {
			console(cmd).Printf("shaderdb: %v", err)
			return statusIncomplete
		}
		if err != nil {
			return err
		}
		return run.WriteFile(output)
	}
	return cmd
}
