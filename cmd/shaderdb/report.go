package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
	"github.com/shaderdb/shaderdb/reports/render"
)

const aboutRunNames = "BEFORE and AFTER are each a run file, a run's number, a label or a git revision that has a stored run."

func reportCommand() *cobra.Command {
	var output reportFlags
	cmd := &cobra.Command{
		Use:   "report BEFORE AFTER",
		Short: "Show what changed between two runs",
		Long:  "Show what changed between two runs, and whether it is significant.\n" + aboutRunNames,
		Args:  arguments(2, 2),
	}
	archive := archiveFlag(cmd)
	output.add(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		before, after, err := findRuns(cmd.Context(), archive, names)
		if err != nil {
			return err
		}
		// With one build there is no commit to blame, so its options are plainly the experiment.
		c := reports.Compare(before, after, reports.Options{OptionsMayDiffer: reports.SameBuild(before, after)})
		return output.write(cmd.OutOrStdout(), c, nil)
	}
	return cmd
}

func findRuns(ctx context.Context, archive *harness.Archive, names []string) (before, after *result.Run, err error) {
	defer archive.Close()
	if before, err = archive.Find(ctx, names[0]); err == nil {
		after, err = archive.Find(ctx, names[1])
	}
	return before, after, err
}

// reportFlags say how a report is written.
type reportFlags struct {
	format render.Format
	rows   int
	folder string
}

const defaultRows = 10

func (f *reportFlags) add(flags *pflag.FlagSet) {
	f.format = render.Formats[0]
	flags.Func("format", "print in this `format`: "+render.FormatNames()+" (default text)", func(name string) (err error) {
		f.format, err = render.FindFormat(name)
		return err
	})
	flags.IntVar(&f.rows, "rows", defaultRows, "show at most `N` rows of each list, or all if 0")
	flags.StringVarP(&f.folder, "output", "o", "", "also write the report in every format to this `folder`")
}

// write prints a comparison, with the gate's decision if there is one, and returns the exit status that they call for.
func (f *reportFlags) write(stdout io.Writer, c *reports.Comparison, decision *gate.Decision) error {
	report := render.Report{Comparison: c, Gate: decision, Rows: max(f.rows, 0), Now: time.Now()}
	if f.folder != "" {
		for _, format := range render.Formats {
			if err := writeReportFile(f.folder, format, report); err != nil {
				return fmt.Errorf("writing the report: %w", err)
			}
		}
	}
	switch err := f.format.Write(stdout, report); {
	case err != nil:
		return err
	case decision != nil && decision.Status == gate.Regression:
		return statusFailed
	case decision != nil && decision.Status != gate.Pass, c.Blocked() != "":
		return statusIncomplete
	}
	return nil
}

func writeReportFile(folder string, format render.Format, report render.Report) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(folder, "report."+format.Extension))
	if err != nil {
		return err
	}
	return errors.Join(format.Write(file, report), file.Close())
}
