package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
	"github.com/shaderdb/shaderdb/reports/render"
)

const aboutRunNames = `BEFORE and AFTER are each a run file, a log of Mesa's shader-db, a CSV of fossilize-replay, a run's
number, a label or a git revision that has a stored run. Files may be compressed.`

func reportCommand() *cobra.Command {
	var (
		output  reportFlags
		options reports.Options
	)
	cmd := &cobra.Command{
		Use:   "report BEFORE AFTER",
		Short: "Show what changed between two runs",
		Long:  "Show what changed between two runs, and whether it is significant.\n\n" + aboutRunNames,
		Args:  arguments(2, 2),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	output.add(flags)
	flags.StringSliceVarP(&options.Metrics, "measurements", "m", nil, "report only these `metrics`")
	flags.StringVarP(&options.Stage, "stage", "S", "", "report only this `stage`, such as FS or \"FS SIMD16\"")
	flags.BoolVar(&options.KeepLoopChanges, "ignore-loops", false, "judge shaders whose number of loops changed like any other")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		debug.SetGCPercent(30) // nearly all that a report allocates stays, so the default would double its memory
		sides, err := archive.FindPair(cmd.Context(), [2]string(names))
		archive.Close()
		if err != nil {
			return err
		}
		before, after := sides[0].Outline(), sides[1].Outline()
		if err := options.CheckMetrics(before, after); err != nil {
			return err
		}
		// With one build there is no commit to blame, so its options are plainly the experiment.
		options.OptionsMayDiffer = reports.SameBuild(before, after)
		return output.write(cmd.OutOrStdout(), reports.Compare(sides[0], sides[1], options), nil)
	}
	return cmd
}

// reportFlags say how a report is written.
type reportFlags struct {
	format render.Format
	rows   int
	folder string

	summaryOnly, changesOnly bool
}

const defaultRows = 10

func (f *reportFlags) add(flags *pflag.FlagSet) {
	f.format = render.Formats[0]
	flags.Func("format", "print in this `format`: "+render.FormatNames()+" (default text)", func(name string) (err error) {
		f.format, err = render.FindFormat(name)
		return err
	})
	flags.IntVar(&f.rows, "rows", defaultRows, "show at most `N` rows of each list, or all if 0")
	flags.BoolVarP(&f.summaryOnly, "summary-only", "s", false, "do not list the shaders that were helped and hurt")
	flags.BoolVarP(&f.changesOnly, "changes-only", "c", false, "leave out the metrics that did not change")
	flags.StringVarP(&f.folder, "output", "o", "", "also write the report in every format to this `folder`")
}

// write prints a comparison, with the gate's decision if there is one, and returns the exit status that they call for.
func (f *reportFlags) write(stdout io.Writer, c *reports.Comparison, decision *gate.Decision) error {
	report := render.Report{Comparison: c, Gate: decision, Rows: max(f.rows, 0), SummaryOnly: f.summaryOnly, ChangesOnly: f.changesOnly, Now: time.Now()}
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
