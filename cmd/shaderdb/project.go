package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/repo"
)

const aboutBuildNames = `A build is a git revision, "." for the working tree with its uncommitted changes, an executable,
a folder that holds a build of Mesa, or a driver that ` + config.Name + ` names.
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
	flags.StringVar(&f.build, "build", "", "build with this shell `command`, which writes the file or folder $OUT")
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
	f.drivers = c.Drivers
	w, err := f.workload(cmd, c.Corpora)
	return &project{c, w, harness.Builder{Command: cmp.Or(f.build, c.Build), Drivers: c.Drivers, Console: w.Console}}, err
}

// buildNames fills in the defaults for BASE and HEAD: this program for both, or else the working tree for HEAD.
func buildNames(args []string) (names [2]string) {
	if len(args) > 0 {
		names[1] = repo.WorkingTree
	}
	copy(names[:], args)
	return names
}

// sideFlags select the options and the environment of each of two builds.
type sideFlags [2]struct {
	optionFlags
	env []string
}

func (f *sideFlags) add(flags *pflag.FlagSet) {
	for side, prefix := range []string{"base-", "head-"} {
		f[side].add(flags, prefix)
		flags.Func(prefix+"env", "set a variable for a driver, as `NAME=VALUE`; may be repeated", func(setting string) error {
			if f[side].env = append(f[side].env, setting); strings.Index(setting, "=") < 1 {
				return errors.New("expected NAME=VALUE")
			}
			return nil
		})
	}
}

// differ reports whether the flags alone set the sides apart.
func (f *sideFlags) differ() bool {
	return f[0].options().String() != f[1].options().String() || !slices.Equal(f[0].env, f[1].env)
}

func (f *sideFlags) resolve(ctx context.Context, builder harness.Builder, names [2]string) (builds [2]harness.Build, err error) {
	for side, name := range names {
		if builds[side], err = builder.Resolve(ctx, name); err != nil {
			return builds, err
		}
		b := &builds[side]
		if b.Options, b.Env = f[side].options(), f[side].env; len(b.Env) > 0 {
			b.Label = strings.Join(append([]string{b.Label}, b.Env...), ", ")
		}
	}
	if base, head := builds[0].Driver, builds[1].Driver; (base == nil) != (head == nil) || base != nil && base.API != head.API {
		return builds, errors.New("a target can only be set against another of the same API")
	}
	return builds, err
}
