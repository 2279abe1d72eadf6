package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/reports/render"
	"github.com/shaderdb/shaderdb/reports/trend"
)

func historyCommand() *cobra.Command {
	var (
		targets, metrics []string
		rows             int
	)
	cmd := &cobra.Command{
		Use:   "history [APPLICATION | PROGRAM]",
		Short: "Show how a tracked branch has changed the corpus, an application or a program",
		Long: `Show the history that shaderdb nightly keeps: each metric's trend, the commits at which it moved,
and the alerts. The exit status is 1 if any of those is open.`,
		Example: "  shaderdb history -t xe\n  shaderdb history ui/blur.shader_test -m inst,cycles --format csv",
		Args:    arguments(0, 1),
	}
	flags, source := cmd.Flags(), addHistoryFlags(cmd)
	flags.StringSliceVarP(&targets, "target", "t", nil, "show only these `targets`")
	flags.StringSliceVarP(&metrics, "metric", "m", nil, "show only these `metrics`; "+trend.CompileTime+" is compile time")
	format := addFormatFlag(flags, "text", "json", "csv")
	flags.IntVar(&rows, "rows", defaultRows, "show at most `N` rows of each list, or all if 0")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		write := map[string]func(io.Writer, *trend.History) error{
			"text": func(w io.Writer, h *trend.History) error { return render.History(w, h, max(rows, 0), len(metrics) > 0) },
			"json": render.HistoryJSON, "csv": render.HistoryCSV,
		}[format.String()]
		defer source.archive.Close()
		source.scope = strings.Join(args, "")
		h, err := source.load(cmd.Context())
		if err != nil {
			return err
		}
		if err := h.Narrow(targetNames(targets), metrics); err != nil {
			return err
		}
		if err := write(cmd.OutOrStdout(), h); err != nil {
			return err
		}
		return alertStatus(h)
	}
	return cmd
}

func alertStatus(h *trend.History) error {
	if len(h.OpenAlerts()) > 0 {
		return statusFailed
	}
	return nil
}

// historyFlags say which history a command is about. The caller closes the archive.
type historyFlags struct {
	archive       *harness.Archive
	branch, scope string
}

func addHistoryFlags(cmd *cobra.Command) *historyFlags {
	f := &historyFlags{archive: archiveFlag(cmd)}
	cmd.Flags().StringVarP(&f.branch, "branch", "b", "", "the `name` of a tracked branch (default: the one with the longest history)")
	return f
}

func (f *historyFlags) load(ctx context.Context) (*trend.History, error) {
	s, err := f.archive.Store(ctx)
	if err != nil {
		return nil, err
	}
	branch, err := s.Branch(ctx, f.branch)
	if err != nil {
		return nil, err
	}
	scope, err := s.Scope(ctx, f.scope)
	if err != nil {
		return nil, err
	}
	return s.History(ctx, branch, scope)
}
