// Package config reads shaderdb.toml, in which a repository says how it is built, measured and gated.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/reports/gate"
)

// Name is the file that [Load] looks for.
const Name = "shaderdb.toml"

// Config is the content of the file.
type Config struct {
	// Corpora are folders or files. Those in the file are relative to it.
	Corpora []string `toml:"corpora"`
	Targets []string `toml:"targets"`
	// Build is a shell command that writes the compiler's executable to $OUT.
	Build  string      `toml:"build"`
	Timing Timing      `toml:"timing"`
	Policy gate.Policy `toml:"policy"`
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
		Build:  `go build -trimpath -buildvcs=false -o "$OUT" ./cmd/shaderdb`,
		Timing: Timing{Precision: 0.5, Budget: Duration{30 * time.Second}},
		Policy: gate.DefaultPolicy(),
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
	err = toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: unknown setting %s", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return nil, fmt.Errorf("%s:%d:%d: %w", path, line, column, err)
	}
	if err == nil {
		err = c.Policy.Check()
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
