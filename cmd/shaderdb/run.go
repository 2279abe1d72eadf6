package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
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
		work                workloadFlags
		options             optionFlags
		identity            identityFlags
		output, emit, shard string
		configPath          string
		noDB                bool
		queued              int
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
	options.add(flags)
	flags.StringVar(&configPath, "config", "", "read the drivers' definitions from this `file` in place of "+config.Name)
	flags.StringVarP(&output, "output", "o", "", "also save the run in this `file`")
	identity.add(cmd, "record this `revision` in place of the commit that this program was built from")
	flags.BoolVar(&noDB, "no-db", false, "do not store the run")
	flags.StringVar(&emit, "emit", "", "write each shader's code under this `folder`")
	flags.StringVar(&shard, "shard", "", "compile only shard `I/N` of the corpus, counting from 1")
	flags.IntVar(&queued, "queue", 0, "cut the corpus into `N` shards, and wait for shaderdb workers to compile them")
	format := addFormatFlag(flags, "table", "shader-db", "json")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx, write := cmd.Context(), runFormats[format.String()]
		if err := exclusive(cmd, "queue", "shard", "no-db", "emit"); err != nil {
			return err
		}
		if _, notOurs := harness.Targets(slices.DeleteFunc(slices.Clone(work.targets), isAll)...); notOurs != nil {
			c, err := config.Load(configPath)
			if err != nil {
				return err
			}
			work.drivers = c.Drivers
		}
		w, err := work.workload(cmd, paths)
		kept := !noDB || output != "" || format.String() == "json" // and so worth identifying
		if err == nil && shard != "" {
			if kept {
				w.Corpus.Whole = w.Digest()
			}
			err = w.Shard(shard)
		}
		build, buildErr := harness.ThisBuild()
		if err := cmp.Or(err, buildErr, identity.resolve(ctx), harness.CheckOutput(output)); err != nil {
			return err
		}
		build.Options = options.options()
		identity.apply(&build.Label, &build.Commit, &build.Dirty)
		defer archive.Close()
		if !noDB {
			go archive.Store(ctx) //nolint:errcheck // saving meets the error again
		}

		// A reader such as head may leave at any time, which must not end this process until the run is kept.
		closedPipe := make(chan os.Signal, 1)
		signal.Notify(closedPipe, syscall.SIGPIPE)
		start := time.Now()
		var run *result.Run
		if queued != 0 {
			run, err = queue.Run(ctx, archive, build, w, queued)
		} else {
			run, err = harness.Run(ctx, build, w, harness.RunOptions{Emit: emit, Identify: kept})
		}
		if err != nil {
			return err
		}
		run.Commit = cmp.Or(identity.commit, run.Commit) // even if a driver names another
		run.WriteProblems(cmd.ErrOrStderr())
		describeDrivers(w.Console, run)
		compiled := reports.Count(len(run.Programs), "program")
		if len(paths) == 0 {
			compiled += " of the starter corpus"
		}
		w.Console.Printf("%s in %v", compiled, time.Since(start).Round(time.Millisecond))

		var fileErr, storeErr error
		if output != "" {
			fileErr = run.WriteFile(output)
		}
		if queued != 0 {
			w.Console.Printf("%s", harness.Receipt{Run: run.ID})
		} else if !noDB {
			storeErr = save(ctx, archive, run, output != "" && fileErr == nil)
		}
		if err := errors.Join(fileErr, storeErr); err != nil {
			return errors.Join(err, write(run, cmd.OutOrStdout()))
		}
		signal.Stop(closedPipe)
		if err := write(run, cmd.OutOrStdout()); err != nil {
			return err
		}
		if run.Failures() > 0 {
			return statusFailed
		}
		return nil
	}
	return cmd
}

// save stores a run, and says so. If that is optional, a machine without PostgreSQL does without.
func save(ctx context.Context, archive *harness.Archive, run *result.Run, optional bool) error {
	if _, err := archive.Store(ctx); optional && errors.Is(err, cluster.ErrNotInstalled) {
		archive.Console.Printf("PostgreSQL is not installed, so the run is not stored in a database")
		return nil
	}
	receipt, err := archive.Save(ctx, run)
	if err == nil {
		archive.Console.Printf("%s", receipt)
	}
	return err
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
