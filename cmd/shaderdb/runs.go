package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports/render"
)

func runsCommand() *cobra.Command {
	var limit uint16
	var format string
	cmd := &cobra.Command{Use: "runs", Short: "List the stored runs", Args: arguments(0, 0)}
	archive := archiveFlag(cmd)
	cmd.Flags().Uint16VarP(&limit, "last", "n", 30, "list the last `N` runs, or all if 0")
	cmd.Flags().StringVar(&format, "format", "table", "table or json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if format != "table" && format != "json" {
			return fmt.Errorf("unknown format %q; the formats are table, json", format)
		}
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
			console(cmd).Printf("%s is %s", result.Printable(set.Title), set.Waiting())
		}
		if format == "json" {
			return render.JSON(cmd.OutOrStdout(), runs)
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
