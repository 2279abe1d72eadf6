// Command piglit-front measures the front ends against piglit, or any folders of shaders.
//
//	go run ./scripts/piglit-front [FOLDER...]
//
// A parser test must get its expect_result, and a .shader_test must become valid IR or give the
// link error that it expects. Each disagreement is printed, and then the totals.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

const piglit = "/usr/lib/x86_64-linux-gnu/piglit"

var stages = map[string]ir.Stage{
	".vert": ir.Vertex, ".tesc": ir.TessControl, ".tese": ir.TessEval, ".geom": ir.Geometry, ".frag": ir.Fragment, ".comp": ir.Compute,
}

type sweep struct {
	frontend glsl.Frontend
	program  ir.Program
	totals   map[string]int
}

func main() {
	folders := os.Args[1:]
	if len(folders) == 0 {
		folders = []string{piglit + "/tests", piglit + "/generated_tests"}
	}
	s := &sweep{totals: map[string]int{}}
	for _, folder := range folders {
		if err := filepath.WalkDir(folder, s.visit); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(s.totals)) {
		fmt.Printf("%6d %s\n", s.totals[outcome], outcome)
	}
}

func (s *sweep) visit(path string, _ fs.DirEntry, err error) error {
	stage, single := stages[filepath.Ext(path)]
	switch {
	case err != nil:
		return err
	case filepath.Base(path) == "vs_in":
		return fs.SkipDir
	case single:
		return s.parserTest(path, stage)
	case strings.Contains(path, "asmparsertest") && filepath.Ext(path) == ".txt":
		return s.assemblyTest(path)
	case filepath.Ext(path) == ".shader_test":
		return s.shaderTest(path)
	}
	return nil
}

// judge counts one test, unless it needs an extension that is not claimed, or needs one not to be.
func (s *sweep) judge(kind, path string, extensions []string, wantError bool, run func() error) {
	for _, name := range extensions {
		if name, absent := strings.CutPrefix(name, "!"); absent && compiler.HasExtension(name) {
			s.totals[kind+" is for compilers without an extension that is claimed"]++
			return
		} else if !absent && !compiler.HasExtension(name) {
			s.totals[kind+" needs "+name]++
			return
		}
	}
	err := run()
	_, isFault := errors.AsType[*front.Error](err)
	_, isUnsupported := errors.AsType[*ir.UnsupportedError](err)
	switch {
	case isUnsupported:
		s.totals[kind+" "+err.Error()]++
	case wantError && isFault, !wantError && err == nil:
		s.totals[kind+" passed"]++
	case err == nil:
		s.totals[kind+" FAILED"]++
		fmt.Printf("%s: accepted\n", path)
	default:
		s.totals[kind+" FAILED"]++
		fmt.Printf("%s: %s\n", path, strings.TrimPrefix(err.Error(), path+":"))
	}
}

var setting = regexp.MustCompile(`(expect_result|glsl_version|require_extensions|check_link)\s*:(.*)`)

func (s *sweep) parserTest(path string, stage ir.Stage) error {
	text, err := corpus.Read(path)
	config := map[string]string{}
	for _, m := range setting.FindAllStringSubmatch(text, -1) {
		config[m[1]] = strings.TrimSpace(m[2])
	}
	if config["expect_result"] == "" {
		return err
	}
	p := &front.Program{Sources: []front.Source{{Name: path, Stage: stage, Text: text}}, Strict: true, Separable: true}
	s.judge("parser test", path, strings.Fields(config["require_extensions"]), config["expect_result"] == "fail", func() error {
		if config["check_link"] == "true" {
			return s.compile(p)
		}
		return s.frontend.Check(&p.Sources[0], true)
	})
	return nil
}

func (s *sweep) assemblyTest(path string) error {
	text, err := corpus.Read(path)
	source := front.Source{Name: path, Language: front.ARBAssembly, Text: text}
	if strings.Contains(path, "ARBfp") {
		source.Stage = ir.Fragment
	}
	var extensions []string
	if _, rest, ok := strings.Cut(text, "# REQUIRE GL_NV"); ok {
		extensions = strings.Fields("GL_NV" + rest)[:1]
	}
	s.judge("assembly test", path, extensions, strings.Contains(text, "# FAIL"), func() error {
		return s.compile(&front.Program{Sources: []front.Source{source}})
	})
	return err
}

func (s *sweep) shaderTest(path string) error {
	script, err := corpus.Load(path)
	if err != nil {
		s.totals["shader test cannot be read"]++
		return nil //nolint:nilerr // it is counted
	}
	var extensions []string
	for _, line := range script.Require {
		// Only extensions to the shading language concern a front end.
		if name := strings.TrimPrefix(line, "!"); strings.HasPrefix(name, "GL_") && (compiler.HasExtension(name) || usesExtension(script, name)) {
			extensions = append(extensions, line)
		}
	}
	test, _ := script.Section("test")
	s.judge("shader test", path, extensions, strings.Contains("\n"+test.Text, "\nlink error"), func() error {
		p, err := script.Program()
		if err != nil {
			return err
		}
		p.Strict = strings.HasPrefix(path, piglit)
		return s.compile(p)
	})
	return nil
}

func usesExtension(script *corpus.Script, name string) bool {
	return slices.ContainsFunc(script.Sections, func(s corpus.Section) bool { return strings.Contains(s.Text, "#extension "+name) })
}

func (s *sweep) compile(p *front.Program) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	if err := s.frontend.Compile(p, &s.program); err != nil {
		return err
	}
	return s.program.Validate()
}
