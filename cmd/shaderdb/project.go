package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/repo"
)

const aboutBuildNames = `A build is a git revision, "." for the working tree with its uncommitted changes, or an executable.
Revisions are built in a checkout under SHADERDB_HOME, and cached.`

// projectFlags serve the commands that build revisions. They override shaderdb.toml.
type projectFlags struct {
	workloadFlags
	configPath string
	corpora    []string
	build      string
}

func (f *projectFlags) add(flags *pflag.FlagSet) {
	f.workloadFlags.add(flags)
	flags.StringVar(&f.configPath, "config", "", "read this `file` in place of "+config.Name)
	flags.StringArrayVar(&f.corpora, "corpus", nil, "compile the shaders under this `path`; may be repeated")
	flags.StringVar(&f.build, "build", "", "build with this shell `command`, which writes the file $OUT")
}

// A project is a repository's settings, ready for use.
type project struct {
	*config.Config
	workload harness.Workload
	builder  harness.Builder
}

func (f *projectFlags) open(cmd *cobra.Command) (*project, error) {
	c, err := config.Load(f.configPath)
	if err != nil {
		return nil, err
	}
	if len(f.corpora) > 0 {
		c.Corpora = f.corpora
	}
	if len(f.targets) == 0 {
		f.targets = c.Targets
	}
	w, err := f.workload(cmd, c.Corpora)
	return &project{c, w, harness.Builder{Command: cmp.Or(f.build, c.Build), Console: w.Console}}, err
}

// buildNames fills in the defaults for BASE and HEAD: this program for both, or else the working tree for HEAD.
func buildNames(args []string) (names [2]string) {
	if len(args) > 0 {
		names[1] = repo.WorkingTree
	}
	copy(names[:], args)
	return names
}

// sideFlags select the options of each of two builds.
type sideFlags [2]optionFlags

func (f *sideFlags) add(flags *pflag.FlagSet) {
	f[0].add(flags, "base-")
	f[1].add(flags, "head-")
}

func (f *sideFlags) resolve(ctx context.Context, builder harness.Builder, names [2]string) (builds [2]harness.Build, err error) {
	for side, name := range names {
		if builds[side], err = builder.Resolve(ctx, name); err != nil {
			break
		}
		builds[side].Options = f[side].options()
	}
	return builds, err
}
