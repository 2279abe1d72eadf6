// Package config reads shaderdb.toml, in which a repository says how it is built, measured and gated.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/reports/gate"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// Name is the file that [Load] looks for.
const Name = "shaderdb.toml"

// Config is the content of the file.
type Config struct {
	// Corpora are folders or files. Those in the file are relative to it.
	Corpora []string `toml:"corpora"`
	Targets []string `toml:"targets"`
	// Drivers holds the targets that are drivers: gl, vulkan, and the [target.NAME] tables.
	Drivers map[string]driver.Target `toml:"target"`
	// Build is a shell command that writes to $OUT the compiler's executable, or a folder of a driver's libraries.
	Build   string      `toml:"build"`
	Timing  Timing      `toml:"timing"`
	Policy  gate.Policy `toml:"policy"`
	Nightly Nightly     `toml:"nightly"`
}

// Nightly says how a branch is tracked.
type Nightly struct {
	Branch string `toml:"branch"`
	Every  int    `toml:"every"`
	// Reference and Baseline are revisions: the build to time beside each commit, and where drift is measured from.
	Reference string       `toml:"reference"`
	Baseline  string       `toml:"baseline"`
	Alerts    trend.Limits `toml:"alerts"`
}

// Timing says for how long compile time is measured.
type Timing struct {
	// Precision is the margin of error, in percent, at which rounds stop.
	Precision float64  `toml:"precision"`
	Budget    Duration `toml:"budget"`
}

// A Duration is written like "30s" or "2m".
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	return err
}

// Default returns the settings that hold where the file is silent.
func Default() *Config {
	return &Config{
		Build:   `go build -trimpath -pgo=off -buildvcs=false -o "$OUT" ./cmd/shaderdb`,
		Drivers: driver.Builtin(),
		Timing:  Timing{Precision: 0.5, Budget: Duration{30 * time.Second}},
		Policy:  gate.DefaultPolicy(),
		Nightly: Nightly{Every: 1, Alerts: trend.DefaultLimits()},
	}
}

// Load reads the file at path. If path is empty it looks in the current folder and those above
// it, as far as the root of the repository, and does without if there is none.
func Load(path string) (*Config, error) {
	c := Default()
	if path == "" {
		if path = find(); path == "" {
			return c, nil
		}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = toml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return nil, fmt.Errorf("%s:%d: unknown setting %s; the choices there are %s", path, line, strings.Join(key, "."), strings.Join(settingsAt(reflect.TypeFor[Config](), key), ", "))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return nil, fmt.Errorf("%s:%d:%d: %w", path, line, column, err)
	}
	if err == nil {
		err = errors.Join(c.checkSigns(), c.Policy.Check(), c.settleDrivers(filepath.Dir(path)))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, dir := range c.Corpora {
		if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, corpus.Starter) {
			c.Corpora[i] = filepath.Join(filepath.Dir(path), dir)
		}
	}
	return c, nil
}

// settingsAt lists the settings of the last table that a key leads to from one of some type.
func settingsAt(table reflect.Type, key []string) (names []string) {
	switch kind := table.Kind(); {
	case kind == reflect.Slice:
		return settingsAt(table.Elem(), key)
	case kind == reflect.Map:
		return settingsAt(table.Elem(), key[1:])
	case kind != reflect.Struct:
		return nil
	}
	for field := range table.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if len(key) > 1 && strings.EqualFold(name, key[0]) {
			return settingsAt(field.Type, key[1:])
		}
		names = append(names, name)
	}
	return names
}

func (c *Config) checkSigns() error {
	limits := c.Nightly.Alerts
	if least := min(c.Timing.Precision, c.Timing.Budget.Seconds(), float64(c.Nightly.Every), limits.Step, limits.Drift, limits.TimeStep, limits.TimeDrift); !(least >= 0) {
		return errors.New("the numbers of [timing] and [nightly] must be zero or more")
	}
	return nil
}

var (
	targetName = regexp.MustCompile(`^[\w][\w.+-]*$`)
	variable   = regexp.MustCompile(`\$\{\w+\}`)
)

// settleDrivers checks the targets, and makes their paths and variables independent of the file's place.
func (c *Config) settleDrivers(dir string) error {
	dir, err := filepath.Abs(dir)
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "${HERE}" {
				return dir
			} else if value, set := os.LookupEnv(reference[2 : len(reference)-1]); set {
				return value
			}
			return reference // the dynamic linker has variables of its own
		})
	}
	for name, t := range c.Drivers {
		switch {
		case t.API != driver.GL && t.API != driver.Vulkan:
			return fmt.Errorf(`target.%s: api must be "gl" or "vulkan"`, name)
		case !targetName.MatchString(name) || name == "all" || slices.ContainsFunc(compiler.Targets(), func(own target.Info) bool { return own.Name == name }):
			return fmt.Errorf("target.%s: that name is taken, or is not one word; try mesa-%[1]s", name)
		}
		if t.Folder = expand(t.Folder); t.Folder != "" && !filepath.IsAbs(t.Folder) {
			t.Folder = filepath.Join(dir, t.Folder)
		}
		for key, value := range t.Env {
			t.Env[key] = expand(value)
		}
		c.Drivers[name] = t
	}
	return err
}

func find() string {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		if path := filepath.Join(dir, Name); exists(path) {
			return path
		}
		if abs, err := filepath.Abs(dir); err != nil || abs == filepath.Dir(abs) || exists(filepath.Join(dir, ".git")) {
			return ""
		}
	}
}
