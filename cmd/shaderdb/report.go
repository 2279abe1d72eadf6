package main

import (
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/internal/whole"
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
		Example: `  shaderdb report before after
  shaderdb report old.log new.log --format shader-db`,
		Args: arguments(2, 2),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	output.add(flags)
	flags.StringSliceVarP(&options.Targets, "target", "t", nil, "report only these `targets`")
	flags.StringSliceVarP(&options.Metrics, "metric", "m", nil, "report only these `metrics`")
	flags.StringVarP(&options.Stage, "stage", "S", "", "report only this `stage`, such as FS or \"FS SIMD16\"")
	flags.BoolVar(&options.KeepLoopChanges, "ignore-loops", false, "judge shaders whose number of loops changed like any other")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		sides, err := archive.FindPair(cmd.Context(), [2]string(names))
		archive.Close()
		if err != nil {
			return err
		}
		before, after := sides[0].Outline(), sides[1].Outline()
		options.Targets = targetNames(options.Targets)
		if err := options.Check(before, after); err != nil {
			return err
		}
		if before.Commit == after.Commit && !after.Started.IsZero() && before.Started.After(after.Started) {
			console(cmd).Printf("%s was measured later than %s; if they are swapped, gains will show as losses", names[0], names[1])
		}
		// With one build there is no commit to blame, so its options are plainly the experiment.
		options.OptionsMayDiffer = reports.SameBuild(before, after)
		return output.write(cmd.OutOrStdout(), reports.Compare(sides[0], sides[1], options), nil)
	}
	return cmd
}

// reportFlags say how a report is written.
type reportFlags struct {
	format *formatFlag
	rows   int
	folder string

	summaryOnly, changesOnly bool
}

const defaultRows = 10

func (f *reportFlags) add(flags *pflag.FlagSet) { section(flags, aboutReport, f.define) }

func (f *reportFlags) define(flags *pflag.FlagSet) {
	var names []string
	for _, format := range render.Formats {
		names = append(names, format.Name)
	}
	f.format = addFormatFlag(flags, names...)
	flags.IntVar(&f.rows, "rows", defaultRows, "show at most `N` rows of each list, or all if 0")
	flags.BoolVarP(&f.summaryOnly, "summary-only", "s", false, "do not list the shaders that were helped and hurt")
	flags.BoolVarP(&f.changesOnly, "changes-only", "c", false, "leave out the metrics that did not change")
	flags.StringVarP(&f.folder, "output", "o", "", "also write the report in every format to this `folder`")
}

// check finds out early whether the folder can be written.
func (f *reportFlags) check() error {
	if f.folder == "" {
		return nil
	}
	return whole.Check(filepath.Join(f.folder, "report.txt"))
}

// write prints a comparison, with the gate's decision if there is one, and returns the exit status that they call for.
func (f *reportFlags) write(stdout io.Writer, c *reports.Comparison, decision *gate.Decision) error {
	report := render.Report{Comparison: c, Gate: decision, Rows: max(f.rows, 0), SummaryOnly: f.summaryOnly, ChangesOnly: f.changesOnly, Now: time.Now()}
	var fileErr error // which must not cost the verdict
	for _, format := range render.Formats {
		if f.folder != "" && fileErr == nil {
			fileErr = whole.Write(filepath.Join(f.folder, "report."+format.Extension), func(w io.Writer) error { return format.Write(w, report) })
		}
	}
	switch err := errors.Join(fileErr, render.Formats[f.format.chosen].Write(stdout, report)); {
	case err != nil:
		return err
	case decision != nil && decision.Status == gate.Regression:
		return statusFailed
	case decision != nil && decision.Status != gate.Pass, c.Blocked() != "":
		return statusIncomplete
	}
	return nil
}
