package main

import (
	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/queue"
)

func workerCommand() *cobra.Command {
	var w queue.Worker
	var buildCommits bool
	cmd := &cobra.Command{
		Use:   "worker [PATH...]",
		Short: "Compile the shards that run --queue and nightly --queue put in the database",
		Long: `Take shards from the queue in the database, and compile them. The corpus is under each PATH, or else
where the run found it. A run whose build or corpus is not exactly this worker's is left to others.`,
		Example: "  shaderdb worker shaders --idle 10m",
	}
	flags, archive := cmd.Flags(), archiveFlag(cmd)
	flags.StringVar(&w.Root, "root", "", "name programs from this `folder`")
	flags.IntVarP(&w.Workers, "jobs", "j", 0, "use `N` processes (default: one for each core)")
	flags.DurationVar(&w.Idle, "idle", 0, "exit after this long without work (default: never)")
	flags.BoolVar(&buildCommits, "build-commits", false, "build each run's commit from the repository here, as "+config.Name+" says")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		w.Paths, w.Console = paths, console(cmd)
		if err := new(harness.Workload).Find(w.Root, paths); err != nil { // a mistyped path would refuse every run
			return err
		}
		if w.Build, err = harness.ThisBuild(); err != nil {
			return err
		}
		if buildCommits {
			c, err := config.Load("")
			if err != nil {
				return err
			}
			w.Builder = new(builderFor(cmd, c))
		}
		defer archive.Close()
		if w.Store, err = archive.Store(cmd.Context()); err != nil {
			return err
		}
		return w.Serve(cmd.Context())
	}
	return cmd
}
