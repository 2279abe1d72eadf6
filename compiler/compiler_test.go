package compiler_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

func loadPrograms(tb testing.TB, paths ...string) (programs []*compiler.Program) {
	tb.Helper()
	files, err := corpus.Find(paths...)
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range files {
		script, err := corpus.Load(file.Path)
		if err != nil {
			tb.Fatal(err)
		}
		program, err := script.Program()
		if err != nil {
			tb.Fatal(err)
		}
		programs = append(programs, program)
	}
	return programs
}

// mustCompile fails on any error but a feature that a target lacks.
func mustCompile(tb testing.TB, c *compiler.Compiler, p *compiler.Program, opts compiler.Options) *compiler.Result {
	tb.Helper()
	result, err := c.Compile(tb.Context(), p, opts)
	if err != nil {
		tb.Fatalf("%s: %v", p.Sources[0].Name, err)
	}
	for _, r := range result.Targets {
		if _, lacking := errors.AsType[*compiler.UnsupportedError](r.Err); r.Err != nil && !lacking {
			tb.Fatalf("%s for %s: %v", p.Sources[0].Name, r.Target, r.Err)
		}
	}
	return result
}

func TestResultsDependOnNothingButTheProgram(t *testing.T) {
	programs := loadPrograms(t)
	want := make([]*compiler.Result, len(programs))
	for i, p := range programs {
		want[i] = mustCompile(t, new(compiler.Compiler), p, compiler.Options{})
	}
	var group sync.WaitGroup
	for start := range 4 {
		group.Go(func() {
			for n := range programs {
				i := (len(programs) - 1 - n + 7*start) % len(programs)
				if got, err := compiler.Compile(t.Context(), programs[i], compiler.Options{}); err != nil || !reflect.DeepEqual(got, want[i]) {
					t.Errorf("%s: a shared, warm compiler gives another result (error %v)", programs[i].Sources[0].Name, err)
				}
			}
		})
	}
	group.Wait()
}

// One indexed access leaves a choice between index registers half made.
func TestCompilingAgainGivesTheSame(t *testing.T) {
	program := &compiler.Program{Sources: []compiler.Source{{
		Name: "indexed", Stage: ir.Vertex,
		Text: "#version 130\nin int i; uniform float u[8]; void main() { gl_Position = vec4(u[i]); }",
	}}}
	var c compiler.Compiler
	first, second := mustCompile(t, &c, program, compiler.Options{}), mustCompile(t, &c, program, compiler.Options{})
	for i := range first.Targets {
		if !reflect.DeepEqual(first.Targets[i], second.Targets[i]) {
			t.Errorf("%s gives another result the second time", first.Targets[i].Target)
		}
	}
}

func TestEveryOptionalPassCanBeSwitchedOff(t *testing.T) {
	programs := loadPrograms(t)
	var c compiler.Compiler
	var all []string
	for _, pass := range compiler.Passes() {
		if pass.Optional {
			all = append(all, pass.Name)
			for _, p := range programs {
				mustCompile(t, &c, p, compiler.Options{Disable: []string{pass.Name}, Validate: true})
			}
		}
	}
	for _, p := range programs {
		mustCompile(t, &c, p, compiler.Options{Disable: all, Validate: true})
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	p := loadPrograms(t)[0]
	for name, opts := range map[string]compiler.Options{"voodoo": {Targets: []string{"voodoo"}}, "allocate": {Disable: []string{"allocate"}}} {
		if _, err := compiler.Compile(t.Context(), p, opts); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("options %+v give the error %v", opts, err)
		}
	}
}

func TestCancellationStopsAfterThePass(t *testing.T) {
	p := loadPrograms(t)[0]
	var c compiler.Compiler
	want := mustCompile(t, &c, p, compiler.Options{})
	for _, pass := range []string{"frontend", "lower", "schedule"} {
		ctx, cancel := context.WithCancel(t.Context())
		var seen []string
		_, err := c.Compile(ctx, p, compiler.Options{Observe: func(s compiler.Snapshot) {
			if seen = append(seen, s.Pass); s.Pass == pass {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) || seen[len(seen)-1] != pass {
			t.Errorf("cancelled in %s: error %v after passes %v", pass, err, seen)
		}
		if !reflect.DeepEqual(mustCompile(t, &c, p, compiler.Options{}), want) {
			t.Errorf("a compiler cancelled in %s gives another result afterwards", pass)
		}
	}
}

func TestPassesAreDumpedAndTimed(t *testing.T) {
	var dumped []string
	result := mustCompile(t, new(compiler.Compiler), loadPrograms(t)[0], compiler.Options{TimePasses: true, Observe: func(s compiler.Snapshot) {
		if dumped = append(dumped, s.Pass); s.Text() == "" {
			t.Errorf("the dump after %s is empty", s.Pass)
		}
	}})
	for _, timed := range result.PassTimes {
		listed := slices.ContainsFunc(compiler.Passes(), func(p compiler.PassInfo) bool { return p.Name == timed.Pass })
		if !listed || !slices.Contains(dumped, timed.Pass) {
			t.Errorf("%s is timed, but not listed or not dumped", timed.Pass)
		}
	}
	if len(result.PassTimes) < 10 {
		t.Errorf("only %v were timed", result.PassTimes)
	}
}

// BenchmarkCorpus compiles the starter corpus, or the folder that SHADERDB_BENCH_CORPUS names, for each target.
func BenchmarkCorpus(b *testing.B) {
	programs := loadPrograms(b, strings.Fields(os.Getenv("SHADERDB_BENCH_CORPUS"))...)
	for _, target := range compiler.Targets() {
		b.Run(target.Name, func(b *testing.B) {
			var c compiler.Compiler
			opts := compiler.Options{Targets: []string{target.Name}}
			b.ReportAllocs()
			for b.Loop() {
				for _, p := range programs {
					mustCompile(b, &c, p, opts)
				}
			}
			b.ReportMetric(float64(len(programs)), "programs/op")
		})
	}
}

func TestVariantsStartFromSerializedIR(t *testing.T) {
	var c compiler.Compiler
	for _, p := range loadPrograms(t) {
		optimized, err := c.Optimize(t.Context(), p, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		want := optimized.String()
		data, err := optimized.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		var read ir.Program
		if err := read.UnmarshalBinary(data); err != nil || read.String() != want {
			t.Errorf("%s does not survive serializing (error %v)", p.Sources[0].Name, err)
		}
		if read.UnmarshalBinary(data[:len(data)-5]) == nil {
			t.Errorf("%s is read though it is cut short", p.Sources[0].Name)
		}
		stored := &compiler.Program{Sources: []compiler.Source{{Name: p.Sources[0].Name, Language: front.SerializedIR, Text: string(data)}}}
		mustCompile(t, &c, stored, compiler.Options{Targets: []string{"xe"}, Variant: []string{"clamp", "clip-planes", "saturate-s", "srgb-astc"}, Validate: true})
	}
}
