package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// optionFlags select the compiler's options.
type optionFlags result.Options

func (o *optionFlags) add(flags *pflag.FlagSet) {
	section(flags, aboutOptions, func(flags *pflag.FlagSet) { o.define(flags, "") })
}

// define defines the flags. A side, such as "head-", prefixes them for one build of two.
func (o *optionFlags) define(flags *pflag.FlagSet, side string) {
	flags.StringSliceVar(&o.Disable, side+"disable", nil, "switch off these `passes` (see shaderdb targets --passes)")
	flags.StringSliceVar(&o.Variant, side+"variant", nil, "build this fixed-function state into the shaders: `keys` such as flat,clip-planes=0x3")
	flags.BoolVar(&o.Vulkan, side+"vulkan", false, "read GLSL in Vulkan's dialect")
	flags.BoolVar(&o.FreezeConstants, side+"freeze-constants", false, "in SPIR-V output, keep the default of any specialization constant that cannot stay open")
	flags.BoolVar(&o.Validate, side+"validate", false, "check the IR after every pass, and every register allocation")
	flags.BoolVar(&o.ForceSpill, side+"force-spill", false, "leave the allocator so few registers that most shaders spill")
}

func (o *optionFlags) options() result.Options { return result.Options{}.With(result.Options(*o)) }

// workloadFlags say what to compile for, and with what means.
type workloadFlags struct {
	targets   []string
	drivers   map[string]driver.Target // set by the commands that take them
	root      string
	workers   int
	timeLimit time.Duration
	memoryMiB int64
}

func (f *workloadFlags) add(flags *pflag.FlagSet) { section(flags, aboutWork, f.define) }

func (f *workloadFlags) define(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&f.targets, "target", "t", nil, "compile for these `targets`, or for all")
	flags.StringVar(&f.root, "root", "", "name programs from this `folder` (default: the one that holds all the paths)")
	flags.IntVarP(&f.workers, "jobs", "j", 0, "use `N` worker processes (default: one for each core)")
	flags.DurationVar(&f.timeLimit, "time-limit", 0,
		fmt.Sprintf("CPU time allowed for one program on one target (default: %v, or %v for a driver)", worker.DefaultLimits.CPU, harness.DriverTimeLimit))
	flags.Int64Var(&f.memoryMiB, "memory-limit", worker.DefaultLimits.Memory>>20, "memory allowed for one worker, in `MiB`")
}

func (f *workloadFlags) workload(cmd *cobra.Command, paths []string) (harness.Workload, error) {
	w, err := f.means(cmd)
	if err == nil {
		err = w.Find(f.root, paths)
	}
	return w, err
}

// means returns a workload that has no files yet.
func (f *workloadFlags) means(cmd *cobra.Command) (harness.Workload, error) {
	const leastMiB, mostMiB = 32, 1 << 30
	w := harness.Workload{
		Targets: targetNames(f.targets), Workers: f.workers, Console: console(cmd),
		Limits: worker.Limits{CPU: f.timeLimit, Memory: f.memoryMiB << 20},
	}
	if w.Drivers = f.drivers; slices.ContainsFunc(f.targets, func(name string) bool { return f.drivers[name].API != "" }) {
		w.Targets = f.targets
	}
	if f.workers < 0 || f.timeLimit <= 0 && cmd.Flags().Changed("time-limit") || f.memoryMiB < leastMiB || f.memoryMiB > mostMiB {
		return w, fmt.Errorf("--jobs and --time-limit must be positive, and --memory-limit at least %d", leastMiB)
	}
	return w, nil
}

// targetNames turns "all" into no names, which means the same to the library.
func targetNames(names []string) []string {
	if slices.Contains(names, harness.AllTargets) {
		return nil
	}
	return names
}

func console(cmd *cobra.Command) harness.Console { return harness.Console{Out: cmd.ErrOrStderr()} }

// archiveFlag defines --db. The caller closes the archive.
func archiveFlag(cmd *cobra.Command) *harness.Archive {
	// The variable is not the flag's default, since the help would print its password.
	archive := &harness.Archive{URL: os.Getenv("SHADERDB_DB"), Console: console(cmd)}
	cmd.Flags().Func("db", "use the PostgreSQL server at this `URL` (default: $SHADERDB_DB, or else a private one)", func(url string) error {
		archive.URL = url
		return nil
	})
	return archive
}

// identityFlags give a run the names by which it is found.
type identityFlags struct{ label, commit string }

func (f *identityFlags) add(cmd *cobra.Command, aboutCommit string) {
	cmd.Flags().Func("label", "a `name` by which to find the run", func(label string) error {
		f.label = label
		return harness.CheckLabel(label)
	})
	cmd.Flags().StringVar(&f.commit, "commit", "", aboutCommit)
}

// resolve turns the revision into its hash.
func (f *identityFlags) resolve(ctx context.Context) (err error) {
	if f.commit != "" {
		f.commit, err = harness.CommitHash(ctx, f.commit)
	}
	return err
}

// apply overrides what the flags give.
func (f *identityFlags) apply(label, commit *string, dirty *bool) {
	*label, *commit, *dirty = cmp.Or(f.label, *label), cmp.Or(f.commit, *commit), *dirty && f.commit == ""
}

// A formatFlag holds one of some names.
type formatFlag struct {
	names  []string
	chosen int
}

// addFormatFlag defines --format, whose default is the first name.
func addFormatFlag(flags *pflag.FlagSet, names ...string) *formatFlag {
	f := &formatFlag{names: names}
	flags.Var(f, "format", "print in this `format`: "+strings.Join(names, ", "))
	return f
}

func (f *formatFlag) String() string { return f.names[f.chosen] }
func (f *formatFlag) Type() string   { return "format" }

func (f *formatFlag) Set(name string) error {
	if !slices.Contains(f.names, name) {
		return fmt.Errorf("the formats are %s", strings.Join(f.names, ", "))
	}
	f.chosen = slices.Index(f.names, name)
	return nil
}

// arguments accepts from least to most arguments, and otherwise shows the command's form.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError{fmt.Errorf("usage: %s", cmd.UseLine()), cmd}
		}
		return nil
	}
}

// exclusive returns an error if a flag was given together with any of some others.
func exclusive(cmd *cobra.Command, flag string, others ...string) error {
	if i := slices.IndexFunc(others, cmd.Flags().Changed); i >= 0 && cmd.Flags().Changed(flag) {
		return usageError{fmt.Errorf("--%s cannot be combined with --%s", flag, others[i]), cmd}
	}
	return nil
}

// otherSpellings accepts the plurals that people type, and report.py's name for -m.
func otherSpellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "measurements", "metrics":
		return "metric"
	case "targets":
		return "target"
	}
	return pflag.NormalizedName(name)
}
