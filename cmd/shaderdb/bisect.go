package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/reports"
)

func bisectCommand() *cobra.Command {
	var (
		settings       projectFlags
		options        optionFlags
		metric, shader string
	)
	cmd := &cobra.Command{
		Use:   "bisect OLD [NEW]",
		Short: "Find the commit that moved a metric",
		Long: `Find the commit between two revisions that moved a metric, in the corpus or in one shader.
NEW is HEAD unless given. The search follows first parents, and skips commits that do not build.
The exit status is 3 if the metric did not move, or if skipped commits leave several candidates.`,
		Example: "  shaderdb bisect v1.0 --metric spills --shader baker/transfer.shader_test",
		Args:    arguments(1, 2),
	}
	flags := cmd.Flags()
	settings.add(flags)
	options.add(flags)
	flags.StringVarP(&metric, "metric", "m", "", "follow this `metric` (default: the count of instructions)")
	flags.StringVar(&shader, "shader", "", "follow one `program`: a file, or a name as a report gives it")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		p, err := settings.open(cmd)
		if err == nil && shader != "" {
			err = p.workload.Select(shader)
		}
		if err != nil {
			return err
		}
		r, err := repo.Open(ctx, ".")
		if err != nil {
			return err
		}
		commits, err := r.Line(ctx, args[0], append(args, "HEAD")[1])
		if err != nil {
			return err
		}
		b := harness.Bisection{Builder: p.builder, Workload: p.workload, Options: options.options(), Metric: metric}
		culprit, err := b.Run(ctx, commits)
		if err != nil {
			return err
		}
		if len(culprit.Commits) == 0 {
			fmt.Fprintf(out, "The total of %s did not move: it is %s at both ends.\n", culprit.Metric, reports.Number(culprit.Whole.Before))
			return statusIncomplete
		}
		descriptions := make([]string, len(culprit.Commits))
		for i, commit := range culprit.Commits {
			if descriptions[i], err = r.Describe(ctx, commit); err != nil {
				return err
			}
		}
		status := writeCulprits(out, culprit.Metric, descriptions)
		fmt.Fprintf(out, "It accounts for %+.15g, in %s, of the range's %s (%+.15g).\n",
			culprit.Step.Delta(), reports.Count(culprit.Shaders, "shader"), culprit.Whole, culprit.Whole.Delta())
		return status
	}
	return cmd
}

// writeCulprits prints the commits at which a bisection ended, and returns the exit status that they call for.
func writeCulprits(out io.Writer, metric string, commits []string) error {
	if len(commits) == 1 {
		fmt.Fprintf(out, "This commit moved %s:\n  %s\n", metric, commits[0])
		return nil
	}
	fmt.Fprintf(out, "One of these commits moved %s; only the last could be measured:\n  %s\n", metric, strings.Join(commits, "\n  "))
	return statusIncomplete
}
