package main

import (
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports/render"
)

func runsCommand() *cobra.Command {
	var limit uint16
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the stored runs",
		Example: `  shaderdb runs
  shaderdb runs -n 0 --format json`,
		Args: arguments(0, 0),
	}
	archive := archiveFlag(cmd)
	cmd.Flags().Uint16VarP(&limit, "last", "n", 30, "list the last `N` runs, or all if 0")
	format := addFormatFlag(cmd.Flags(), "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		defer archive.Close()
		s, err := archive.Store(cmd.Context())
		if err != nil {
			return err
		}
		runs, err := s.List(cmd.Context(), int(limit))
		if err != nil {
			return err
		}
		waiting, err := s.WaitingShards(cmd.Context())
		if err != nil {
			return err
		}
		for _, set := range waiting {
			console(cmd).Printf("%s is %s", plain.Line(set.Title), set.Waiting())
		}
		if format.String() == "json" {
			return render.JSON(cmd.OutOrStdout(), struct {
				Format  string          `json:"format"`
				Version int             `json:"version"`
				Runs    []store.Summary `json:"runs"`
			}{"shaderdb-runs", 1, runs})
		}
		return writeRuns(cmd.OutOrStdout(), runs)
	}
	return cmd
}

func writeRuns(w io.Writer, runs []store.Summary) error {
	table := render.NewTable(render.Figures("run"), render.Words("started"), render.Names("label"), render.Names("commit"),
		render.Names("targets"), render.Figures("programs"), render.Figures("failures"), render.Names("options"))
	for _, run := range runs {
		notes := run.Options.Flags()
		if !run.Complete {
			notes = append(notes, "(incomplete)")
		}
		table.Add(strconv.Itoa(run.ID), run.Started.Local().Format("2006-01-02 15:04"), run.Label, run.Revision(),
			strings.Join(run.Targets, ","), strconv.Itoa(run.Programs), strconv.Itoa(run.Failures), strings.Join(notes, " "))
	}
	return table.WriteText(w)
}
