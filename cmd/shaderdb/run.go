package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/queue"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
)

var runFormats = map[string]func(*result.Run, io.Writer) error{
	"table":     func(run *result.Run, w io.Writer) error { return render.Run(w, run) },
	"shader-db": (*result.Run).WriteLog,
	"json":      func(run *result.Run, w io.Writer) error { return run.Reproducible().WriteJSON(w) },
}

func runCommand() *cobra.Command {
	var (
		work                               workloadFlags
		options                            optionFlags
		output, label, commit, emit, shard string
		configPath                         string
		noDB                               bool
		queued                             int
	)
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Compile a corpus and store its statistics",
		Long: `Compile the shaders under each PATH, or the starter corpus, and store the run in PostgreSQL.
A shader that fails, panics or hangs is recorded with its reason, and the run goes on.`,
		Example: `  shaderdb run shaders -t xe --label before
  shaderdb run shaders --no-db -o after.run --disable unroll
  shaderdb run shaders -t gl --no-db --format shader-db >new.log`,
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	work.add(flags)
	options.add(flags, "")
	flags.StringVar(&configPath, "config", "", "read the drivers' definitions from this `file` in place of "+config.Name)
	flags.StringVarP(&output, "output", "o", "", "also save the run in this `file`")
	flags.StringVar(&label, "label", "", "a `name` by which to find the run")
	flags.StringVar(&commit, "commit", "", "record this `hash` in place of the commit that this program was built from")
	flags.BoolVar(&noDB, "no-db", false, "do not store the run")
	flags.StringVar(&emit, "emit", "", "write each shader's code under this `folder`")
	flags.StringVar(&shard, "shard", "", "compile only shard `I/N` of the corpus, counting from 1")
	flags.IntVar(&queued, "queue", 0, "cut the corpus into `N` shards, and wait for shaderdb workers to compile them")
	format := addFormatFlag(flags, "table", "shader-db", "json")
	for _, other := range []string{"shard", "no-db", "emit"} {
		cmd.MarkFlagsMutuallyExclusive("queue", other)
	}

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx, write := cmd.Context(), runFormats[format.String()]
		if _, notOurs := harness.Targets(slices.DeleteFunc(slices.Clone(work.targets), isAll)...); notOurs != nil {
			c, err := config.Load(configPath)
			if err != nil {
				return err
			}
			work.drivers = c.Drivers
		}
		w, err := work.workload(cmd, paths)
		if err == nil && shard != "" {
			w.Corpus.Whole = w.Digest()
			err = w.Shard(shard)
		}
		build, buildErr := harness.ThisBuild()
		if err := cmp.Or(err, buildErr); err != nil {
			return err
		}
		build.Options, build.Label = options.options(), label
		if commit != "" {
			build.Commit, build.Dirty = commit, false
		}
		defer archive.Close()
		if !noDB {
			go archive.Store(ctx) //nolint:errcheck // saving meets the error again
		}

		start := time.Now()
		var run *result.Run
		if queued != 0 {
			run, err = queue.Run(ctx, archive, build, w, queued)
		} else {
			run, err = harness.Run(ctx, build, w, harness.RunOptions{Emit: emit, Identify: !noDB || output != "" || format.String() == "json"})
		}
		if err != nil {
			return err
		}
		run.Commit = cmp.Or(commit, run.Commit)
		run.WriteProblems(cmd.ErrOrStderr())
		describeDrivers(w.Console, run)
		w.Console.Printf("%s in %v", reports.Count(len(run.Programs), "program"), time.Since(start).Round(time.Millisecond))

		// The run is kept before it is printed, since a reader such as head may end this process.
		var fileErr, storeErr error
		if output != "" {
			fileErr = run.WriteFile(output)
		}
		if queued != 0 {
			w.Console.Printf("%s", harness.Receipt{Run: run.ID})
		} else if !noDB {
			if _, err := archive.Store(ctx); output != "" && errors.Is(err, cluster.ErrNotInstalled) {
				w.Console.Printf("there is no database, so the run is only in %s", output)
			} else if receipt, err := archive.Save(ctx, run); err != nil {
				storeErr = err
			} else {
				w.Console.Printf("%s", receipt)
			}
		}
		if err := errors.Join(fileErr, storeErr, write(run, cmd.OutOrStdout())); err != nil {
			return err
		}
		if run.Failures() > 0 {
			return statusFailed
		}
		return nil
	}
	return cmd
}

func isAll(target string) bool { return target == harness.AllTargets }

func describeDrivers(console harness.Console, run *result.Run) {
	for _, t := range run.Targets {
		if t.Driver == "" {
			continue
		}
		console.Printf("%s is %s, %s", t.Name, t.Hardware, t.Driver)
		if len(t.Metrics) == 0 {
			console.Printf("%s gave no statistics, so the run says only what it accepts", t.Name)
		}
	}
}
