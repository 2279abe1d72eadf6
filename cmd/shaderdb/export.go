package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
)

func exportCommand() *cobra.Command {
	var output string
	var all bool
	cmd := &cobra.Command{
		Use:   "export -o PATH RUN... | --all",
		Short: "Write stored runs to run files",
		Long: `Write stored runs to run files, which shaderdb import reads. A RUN is a number, a label or a git revision.
PATH is a file if it ends in .run or .json, and otherwise a folder, which gets NUMBER.run for each.`,
		Example: `  shaderdb export before -o before.run
  shaderdb export --all -o runs`,
	}
	archive := archiveFlag(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", ".", "write to this `path`")
	cmd.Flags().BoolVar(&all, "all", false, "export every run")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx, oneFile := cmd.Context(), filepath.Ext(output) == ".run" || filepath.Ext(output) == ".json"
		if all == (len(names) > 0) {
			return errors.New("name some runs, or give --all")
		}
		if oneFile && len(names) != 1 {
			return fmt.Errorf("the file %s can hold only one run; give -o a folder", output)
		}
		defer archive.Close()
		s, err := archive.Store(ctx)
		if err != nil {
			return err
		}
		if all {
			runs, err := s.List(ctx, 0)
			if err != nil {
				return err
			}
			for _, run := range runs {
				names = append(names, strconv.Itoa(run.ID))
			}
		}
		for _, name := range names {
			run, err := archive.FindStored(ctx, name)
			if err != nil {
				return err
			}
			path := output
			if !oneFile {
				path = filepath.Join(output, fmt.Sprintf("%06d.run", run.ID))
			}
			if err := run.WriteFile(path); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), path)
		}
		return nil
	}
	return cmd
}
