package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

func gateCommand() *cobra.Command {
	var (
		output    reportFlags
		settings  projectFlags
		compilers [2]string
		options   reports.Options
	)
	cmd := &cobra.Command{
		Use:   "gate BEFORE AFTER",
		Short: "Hold two runs against a policy, and fail on a regression",
		Long: `Hold two runs against the policy in ` + config.Name + `. Code that changed is executed, unless
the second run has that on record already. The exit status is 0 for a pass, 1 for a regression,
and 3 if the runs are incomplete or cannot be compared.

` + aboutRunNames + `
If they are revisions that have no stored runs, or drivers, they are built and measured as by ab, without timing.`,
		Example: `  shaderdb gate before after
  shaderdb gate base.run head.run --policy strict.toml -o report`,
		Args: arguments(2, 2),
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	settings.add(flags)
	output.add(flags)
	settings.addPolicy(flags)
	flags.StringVar(&compilers[1], "head", "", "the `build` that made AFTER, to execute its code (default: this program)")
	flags.StringVar(&compilers[0], "base", "", "the `build` that made BEFORE, to tell an old wrong answer from a new one")
	flags.BoolVar(&options.OptionsMayDiffer, "options-may-differ", false, "judge runs that were made with different options")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		c, err := settings.load()
		if err != nil {
			return err
		}
		builder := builderFor(cmd, c)
		sides, found, err := archive.FindUnlessBuilds(ctx, builder, [2]string(names))
		archive.Close()
		if err == nil && !found {
			sides, err = measure(cmd, &settings, [2]string(names))
		} else if err == nil {
			options.Targets = targetNames(settings.targets)
			err = options.Check(sides[0].Outline(), sides[1].Outline())
		}
		if err != nil {
			return err
		}
		comparison, decision, err := c.Policy.Judge(sides[0], sides[1], options, time.Now())
		if err != nil {
			return err
		}
		if c.Policy.Applies(gate.WrongAnswer) && comparison.Blocked() == "" && comparison.NotExecuted() > 0 {
			w, err := settings.means(cmd)
			if err == nil {
				w.Targets = options.Targets
				err = builder.ExecuteStored(ctx, w, compilers, settings.corpora, sides[0].Whole(), sides[1].Whole())
			}
			if err == nil {
				comparison, decision, err = c.Policy.Judge(sides[0], sides[1], options, time.Now())
			}
			if err != nil {
				return err
			}
			if comparison.NotExecuted() > 0 {
				console(cmd).Printf("executing AFTER's code takes its shaders and the build that made it; name them with --corpus and --head")
			}
		}
		return output.write(cmd.OutOrStdout(), comparison, decision)
	}
	return cmd
}

// measure makes the runs of two builds, without timing.
func measure(cmd *cobra.Command, settings *projectFlags, names [2]string) (sides [2]result.Source, err error) {
	p, err := settings.open(cmd)
	if err != nil {
		return sides, err
	}
	builds, err := p.builder.ResolvePair(cmd.Context(), names)
	if err != nil {
		return sides, err
	}
	sides[0], sides[1], err = p.experiment(builds).Run(cmd.Context())
	return sides, err
}
