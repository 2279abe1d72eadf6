package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports/gate"
)

const aboutBuildNames = `A build is a git revision, "." for the working tree with its uncommitted changes, an executable,
a folder that holds a build of Mesa, or a driver that ` + config.Name + ` names.
Revisions are built in a checkout under SHADERDB_HOME, and cached.`

// projectFlags serve the commands that build revisions. They override shaderdb.toml.
type projectFlags struct {
	workloadFlags
	configPath, policyPath string
	corpora                []string
	build                  string
}

func (f *projectFlags) add(flags *pflag.FlagSet) {
	section(flags, aboutWork, func(flags *pflag.FlagSet) {
		f.define(flags)
		flags.StringVar(&f.configPath, "config", "", "read this `file` in place of "+config.Name)
		flags.StringArrayVar(&f.corpora, "corpus", nil, "compile the shaders under this `path`; may be repeated")
		flags.StringVar(&f.build, "build", "", "build with this shell `command`, which writes the file or folder $OUT")
	})
}

func (f *projectFlags) addPolicy(flags *pflag.FlagSet) {
	flags.StringVar(&f.policyPath, "policy", "", "take the [policy] of this `file` in place of "+config.Name+"'s")
}

// load reads the settings, with the flags applied.
func (f *projectFlags) load() (*config.Config, error) {
	c, err := config.Load(f.configPath)
	if err != nil {
		return nil, err
	}
	if f.policyPath != "" {
		other, err := config.Load(f.policyPath)
		if err != nil {
			return nil, err
		}
		c.Policy = other.Policy
	}
	if len(f.corpora) > 0 {
		c.Corpora = f.corpora
	}
	if len(f.targets) > 0 {
		c.Targets = f.targets
	}
	c.Build = cmp.Or(f.build, c.Build)
	return c, nil
}

func builderFor(cmd *cobra.Command, c *config.Config) harness.Builder {
	return harness.Builder{Command: c.Build, Drivers: c.Drivers, Console: console(cmd)}
}

// A project is a repository's settings, ready for use.
type project struct {
	*config.Config
	workload harness.Workload
	builder  harness.Builder
}

func (f *projectFlags) open(cmd *cobra.Command) (*project, error) {
	c, err := f.load()
	if err != nil {
		return nil, err
	}
	f.targets, f.drivers = c.Targets, c.Drivers
	w, err := f.workload(cmd, c.Corpora)
	return &project{c, w, builderFor(cmd, c)}, err
}

// experiment sets two builds against each other, as the policy needs.
func (p *project) experiment(builds [2]harness.Build) *harness.Experiment {
	return &harness.Experiment{Base: builds[0], Head: builds[1], Workload: p.workload, Execute: p.Policy.Applies(gate.WrongAnswer)}
}

// buildNames fills in the defaults for BASE and HEAD: this program for both, or else the working tree for HEAD.
func buildNames(args []string) (names [2]string) {
	if len(args) > 0 {
		names[1] = repo.WorkingTree
	}
	copy(names[:], args)
	return names
}

const aboutSides = `The compiler's options hold for both sides. Each also has a form for one, as in --base-disable and --head-vulkan.`

// sideFlags select the options and the environment of each of two builds.
type sideFlags struct {
	both optionFlags
	own  [2]optionFlags
	env  [2][]string
}

var sidePrefixes = [2]string{"base-", "head-"}

func (f *sideFlags) addOptions(flags *pflag.FlagSet) {
	f.both.add(flags)
	for side, prefix := range sidePrefixes {
		section(flags, unlisted, func(flags *pflag.FlagSet) { f.own[side].define(flags, prefix) })
	}
}

func (f *sideFlags) addEnv(flags *pflag.FlagSet) {
	for side, prefix := range sidePrefixes {
		flags.Func(prefix+"env", "set a variable for that side's driver, as `NAME=VALUE`; may be repeated", func(setting string) error {
			if f.env[side] = append(f.env[side], setting); strings.Index(setting, "=") < 1 {
				return errors.New("expected NAME=VALUE")
			}
			return nil
		})
	}
}

func (f *sideFlags) options(side int) result.Options {
	return f.both.options().With(f.own[side].options())
}

// differ reports whether the flags alone set the sides apart.
func (f *sideFlags) differ() bool {
	return f.options(0).String() != f.options(1).String() || !slices.Equal(f.env[0], f.env[1])
}

func (f *sideFlags) apply(builds *[2]harness.Build) {
	for side := range builds {
		b := &builds[side]
		if b.Options, b.Env = f.options(side), f.env[side]; len(b.Env) > 0 {
			b.Label = plain.Line(strings.Join(append([]string{b.Label}, b.Env...), ", "))
		}
	}
}
