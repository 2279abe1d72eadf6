package config

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "\ufeffcorpora = ['shaders', 'starter:']\r\n[timing]\r\nbudget = '2m'\r\n"
	if err := errors.Join(os.MkdirAll("sub/other/.git", 0o700), os.WriteFile(Name, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Chdir("sub")
	c, err := Load("")
	if err != nil || !slices.Equal(c.Corpora, []string{"../shaders", "starter:"}) || c.Timing != (Timing{0.5, Duration{2 * time.Minute}}) || c.Policy.SlowdownFloor != 1 {
		t.Errorf("got %+v, %v", c, err)
	}
	t.Chdir("other")
	if c, err := Load(""); err != nil || c.Corpora != nil {
		t.Errorf("another repository gets %+v, %v", c, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"[policy]\n\nslowdown_flor = 2":     "shaderdb.toml:3: unknown setting policy.slowdown_flor; the choices there are ignore, significant, slowdown_floor,",
		"[target.a]\nenviron = {}":          "the choices there are api, folder, env",
		"[[policy.budget]]\npercentage = 1": "the choices there are metric,",
		"[polcy]\nignore = []":              "the choices there are corpora,",
		"[nightly.alerts]\nstep = -1":       "must be zero or more",
		"[target.a]\napi = 'metal'":         `api must be "gl" or "vulkan"`,
		"[target.xe]\napi = 'gl'":           "try mesa-xe",
		"targets = 'xe'":                    "shaderdb.toml:1:",
		"[timing]\nbudget = 'soon'":         "invalid duration",
		"[timing]\nbudget = 30":             "missing unit",
		"[policy]\nignore = ['spill']":      `unknown rule "spill"`,
		"[[policy.budget]]\nper = 'stage'":  "budget 1: per is",
	} {
		if err := os.WriteFile(Name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
