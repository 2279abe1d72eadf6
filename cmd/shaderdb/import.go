package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/reports"
)

func importCommand() *cobra.Command {
	var label, commit, target string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Store run files, Mesa's logs and Fossilize's CSVs in the database",
		Example: `  shaderdb import before.run
  shaderdb import iris.log -t iris --label before --commit 4e4605b7`,
		Args: arguments(1, math.MaxInt),
	}
	archive := archiveFlag(cmd)
	cmd.Flags().StringVar(&label, "label", "", "a `name` by which to find the runs, in place of their own")
	cmd.Flags().StringVar(&commit, "commit", "", "the `hash` of the commit that they measured")
	cmd.Flags().StringVarP(&target, "target", "t", "", "a `name` for the target of a log or a CSV (default: log or csv)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		defer archive.Close()
		for _, path := range paths {
			run, err := readForImport(cmd, path, target)
			if err != nil {
				return err
			}
			run.Label, run.Commit = cmp.Or(label, run.Label), cmp.Or(commit, run.Commit)
			receipt, err := archive.Put(cmd.Context(), run)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", path, receipt)
		}
		return nil
	}
	return cmd
}

// readForImport reads a file, and gives a log what only a run file records.
func readForImport(cmd *cobra.Command, path, target string) (*result.Run, error) {
	source, err := statslog.Open(path)
	if err != nil {
		return nil, err
	}
	if _, isLog := source.(*statslog.Log); !isLog {
		return source.Whole(), nil
	}
	if source.Len() == 0 {
		return nil, fmt.Errorf("%s: the file has no rows of statistics", path)
	}
	run := source.Outline()
	run.Label, run.Targets[0].Name = filepath.Base(path), cmp.Or(target, run.Targets[0].Name)
	if info, err := os.Stat(path); err == nil {
		run.Started = info.ModTime().UTC().Truncate(time.Microsecond)
	}
	if file := run.Corpus.Import; file.Unreadable > 0 {
		console(cmd).Printf("%s: %s of statistics cannot be read, which every report on this run will say", path, reports.Count(file.Unreadable, "line"))
		for _, line := range file.Examples {
			console(cmd).Printf("%s:%d: %s: %s", path, line.Number, line.Cause, line.Text)
		}
	}
	return source.Whole(), nil
}
