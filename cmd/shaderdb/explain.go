package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
)

func explainCommand() *cobra.Command {
	var (
		settings    projectFlags
		sides       sideFlags
		explanation harness.Explanation
	)
	cmd := &cobra.Command{
		Use:   "explain SHADER BASE [HEAD]",
		Short: "Find the first pass at which two builds treat a shader differently",
		Long: `Find the first pass after which two builds hold different programs, and show the difference there
and in the assembly. SHADER is a file, or a program's name as a report gives it.
BASE and HEAD are builds, as for ab, or runs, which stand for their commit and options.
With only options to compare, BASE may be left out: both sides are then this program.

` + aboutBuildNames + "\n\n" + aboutSides,
		Example: "  shaderdb explain forward/pbr.shader_test HEAD~1 HEAD\n  shaderdb explain ui/blur.shader_test demo-before demo-after",
		Args:    arguments(1, 3),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	settings.add(flags)
	sides.addOptions(flags)
	flags.IntVarP(&explanation.Context, "context", "U", 2, "show `N` lines around each difference")
	flags.BoolVar(&explanation.Full, "full", false, "show the assembly of every variant, and the lines that only moved")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, names := cmd.Context(), buildNames(args[1:])
		if len(args) == 1 && !sides.differ() {
			return arguments(2, 3)(cmd, args)
		}
		p, err := settings.open(cmd)
		if err != nil {
			return err
		}
		defer archive.Close()
		// A mistyped shader should not wait for the builds, but a run brings a corpus of its own.
		if w := p.workload; p.builder.Knows(ctx, names[0]) && p.builder.Knows(ctx, names[1]) {
			if err := w.Select(args[0]); err != nil {
				return err
			}
		}
		var builds [2]harness.Build
		for side, name := range names {
			if builds[side], err = buildOrRun(ctx, p, archive, name, len(settings.corpora) == 0); err != nil {
				return err
			}
			builds[side].Options = builds[side].Options.With(sides.options(side))
		}
		if err := p.workload.Select(args[0]); err != nil {
			return err
		}
		before, beforeErr := harness.Follow(ctx, builds[0], p.workload)
		after, afterErr := harness.Follow(ctx, builds[1], p.workload)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return err
		}
		explanation.Before, explanation.After, explanation.Context = before, after, max(0, explanation.Context)
		_, err = explanation.WriteTo(cmd.OutOrStdout())
		return err
	}
	return cmd
}

// buildOrRun resolves a build, or else a run. A run also brings its corpus, if that is wanted and still there.
func buildOrRun(ctx context.Context, p *project, archive *harness.Archive, name string, takeCorpus bool) (harness.Build, error) {
	if p.builder.Knows(ctx, name) {
		return p.builder.Resolve(ctx, name)
	}
	run, err := archive.Find(ctx, name)
	if err != nil {
		return harness.Build{}, fmt.Errorf("%s is neither a build nor a run: %w", name, err)
	}
	if w := p.workload; takeCorpus && w.FindAgain(run, nil) == nil {
		p.workload = w
	}
	return p.builder.Rebuild(ctx, run)
}
