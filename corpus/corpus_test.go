package corpus

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const sample = `A comment before any section.
[require]
GLSL ES >= 3.00 # why
SSO ENABLED

[vertex shader passthrough]
[fragment shader]
// #version 100 is only mentioned here
int x = a
[i]
;
[Fragment Shader]
/* own */ # version 310 es
[fragment shader spirv]
OpNop
[fragment program]
!!ARBfp1.0
[test]
# a comment
draw rect 0 0 1 1
`

func program(path, text string) (*compiler.Program, error) {
	s, err := Parse(path, text)
	if err != nil {
		return nil, err
	}
	p, err := s.Program()
	if err == nil {
		p.Include = nil // which cannot be compared
	}
	return p, err
}

func TestProgram(t *testing.T) {
	const name = "a.shader_test"
	got, err := program(name, sample)
	want := &compiler.Program{Separable: true, Pipeline: true, Sources: []compiler.Source{
		{Name: name, Line: 5, Stage: ir.Vertex, Text: "#version 300 es\n" + passthrough},
		{Name: name, Line: 6, Stage: ir.Fragment, Text: "#version 300 es\n// #version 100 is only mentioned here\nint x = a\n[i]\n;\n"},
		{Name: name, Line: 12, Stage: ir.Fragment, Text: "/* own */ # version 310 es\n"},
		{Name: name, Line: 16, Stage: ir.Fragment, Language: front.ARBAssembly, Text: "!!ARBfp1.0\n"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}

	got, err = program("a.COMP", "[test]\n")
	want = &compiler.Program{Sources: []compiler.Source{{Name: "a.COMP", Stage: ir.Compute, Text: "[test]\n"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestSectionLines(t *testing.T) {
	s, err := Parse("a.shader_test", sample)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"GLSL ES >= 3.00", "SSO ENABLED"}; !slices.Equal(s.Require, want) {
		t.Errorf("requirements %q, want %q", s.Require, want)
	}
	test, _ := s.Section("test")
	got := maps.Collect(test.Lines())
	if want := map[int]string{20: "draw rect 0 0 1 1"}; !reflect.DeepEqual(got, want) {
		t.Errorf("test lines %v, want %v", got, want)
	}
}

func TestBadScripts(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no shader section",
		"[vertex shader]\n\n[fragmnet shader]\n": "a.shader_test:3:1: unknown section [fragmnet shader]",
		"[require]\nGLSL >= new\n[vertex shader]\n": "cannot read the requirement",
		"[require]\nSPIRV ONLY\n[vertex shader]\n":  "unsupported: SPIR-V",
		"[shader include]\n/a\n[fragment shader]\n": "unsupported: GL_ARB_shading_language_include",
	} {
		if _, err := program("a.shader_test", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestReadUndoesEditors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.frag")
	for _, saved := range []string{"a\nb\n", "\xef\xbb\xbfa\r\nb\r\n", "a\rb\r", "\xff\xfea\x00\n\x00b\x00\n\x00"} {
		write(t, path, saved)
		if got, err := Read(path); got != "a\nb\n" {
			t.Errorf("%q reads as %q, %v", saved, got, err)
		}
	}
	if err := os.Truncate(path, MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a huge file gives %v", err)
	}
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"gl/a/1.shader_test", "gl/a/README", "gl/b b/deep/2.frag", "gl/.git/3.frag", "private/caf\xe9.vert"} {
		write(t, name, "x")
	}
	if err := errors.Join(os.Symlink("../private", "gl/c"), os.Symlink("..", "gl/a/cycle"), os.Symlink("self", "gl/self"),
		os.Symlink("../b b", "gl/a/sibling"), os.Symlink("../private", "private/back"), os.Symlink("nowhere", "gl/dangling")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		root        string
		paths, want []string
	}{
		{"", []string{"gl/"}, []string{"a/1.shader_test=gl/a/1.shader_test", "b b/deep/2.frag=gl/b b/deep/2.frag", "c/caf\\xe9.vert=gl/c/caf\xe9.vert"}},
		{"", []string{"./private"}, []string{"private/caf\\xe9.vert=./private/caf\xe9.vert"}},
		{"", []string{"gl/a/1.shader_test", "gl/a/1.shader_test"}, []string{"a/1.shader_test=gl/a/1.shader_test"}},
		{"", []string{"gl/a"}, []string{"1.shader_test=gl/a/1.shader_test", "sibling/deep/2.frag=gl/a/sibling/deep/2.frag"}},
		{"gl", []string{"gl/b b"}, []string{"b b/deep/2.frag=gl/b b/deep/2.frag"}},
		{"", []string{"starter:ui/solid.shader_test"}, []string{"ui/solid.shader_test=starter:ui/solid.shader_test"}},
	} {
		files, err := FindIn(c.root, c.paths...)
		var got []string
		for _, f := range files {
			got = append(got, f.Name+"="+f.Path)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.paths, got, err, c.want)
		}
	}
	for _, path := range []string{"missing", "gl/a/README", "starter:missing", t.TempDir()} {
		if _, err := Find(path); err == nil {
			t.Errorf("%s: no error", path)
		}
	}
}
