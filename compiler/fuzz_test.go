package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

// maxSeedBytes keeps the fuzzers on inputs that are quick to compile.
const maxSeedBytes = 4 << 10

// fuzz gives sources of one language to the whole compiler, for a target of the fuzzer's choice.
// It starts from the seeds, and from the files under the folders in SHADERDB_FUZZ_SEEDS.
func fuzz(f *testing.F, language front.Language, seeds ...compiler.Source) {
	if folders := strings.Fields(os.Getenv("SHADERDB_FUZZ_SEEDS")); len(folders) > 0 {
		seeds = append(seeds, sourcesIn(f, language, folders...)...)
	}
	for i, s := range seeds {
		if len(s.Text) <= maxSeedBytes {
			f.Add(uint8(i), uint8(s.Stage), []byte(s.Text))
		}
	}
	var c compiler.Compiler
	f.Fuzz(func(t *testing.T, target, stage uint8, text []byte) {
		source := compiler.Source{Name: "input", Stage: ir.Stage(stage) % ir.NumStages, Language: language, Text: string(text)}
		if err := finding(t.Context(), &c, target, source); err != nil {
			t.Fatal(err)
		}
	})
}

// finding returns the error of compiling a source for one of the targets, unless it is a proper refusal.
func finding(ctx context.Context, c *compiler.Compiler, target uint8, source compiler.Source) error {
	targets := compiler.Targets()
	options := compiler.Options{Targets: []string{targets[int(target)%len(targets)].Name}, Validate: true}
	result, err := c.Compile(ctx, &compiler.Program{Sources: []compiler.Source{source}, Separable: true}, options)
	if err == nil {
		err = result.Targets[0].Err
	} else if _, inSource := errors.AsType[*compiler.Error](err); inSource {
		return nil
	}
	if _, lacking := errors.AsType[*compiler.UnsupportedError](err); err == nil || lacking {
		return nil
	}
	return fmt.Errorf("%s: %w", options.Targets[0], err)
}

func sourcesIn(tb testing.TB, language front.Language, folders ...string) (sources []compiler.Source) {
	tb.Helper()
	files, err := corpus.Find(folders...)
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range files {
		script, err := corpus.Load(file.Path)
		if err != nil {
			continue
		}
		entries, _ := script.Entries() // a file that has none is no seed
		for _, entry := range entries {
			for _, s := range entry.Sources {
				if s.Language == language {
					sources = append(sources, s)
				}
			}
		}
	}
	return sources
}

// translated returns the starter corpus in another form.
func translated(f *testing.F, translate func(*compiler.Compiler, *compiler.Program) []compiler.Source) (sources []compiler.Source) {
	var c compiler.Compiler
	for _, p := range loadPrograms(f) {
		sources = append(sources, translate(&c, p)...)
	}
	return sources
}

func FuzzGLSL(f *testing.F) { fuzz(f, front.GLSL, sourcesIn(f, front.GLSL)...) }

func FuzzPreprocessor(f *testing.F) {
	var seeds []compiler.Source
	for _, directives := range []string{
		"#define A(x, y) x ## y\n#define P A(gl_, Position)\n",
		"#version 130\n#extension all : warn\n#if defined(X) || (3 << 2) % 5 > __LINE__\n#error no\n#elif !defined Y\n#define P gl_Position\n#else\n#endif\n",
		"#pragma optimize(off)\n#line 7 2\n#define F(a) G(a, a)\n#define G(a, b) a \\\n /* b */\n#undef P\n#ifndef P\n#define P F(gl_Position) // c\n#endif\n",
	} {
		seeds = append(seeds, compiler.Source{Text: directives + "void main() { P = vec4(1); }"})
	}
	fuzz(f, front.GLSL, seeds...)
}

func FuzzARB(f *testing.F) {
	fuzz(f, front.ARBAssembly,
		compiler.Source{Text: "!!ARBvp1.0\nPARAM a[] = {program.env[0..3], state.matrix.mvp}; ADDRESS A; TEMP t;\n" +
			"ARL A.x, vertex.attrib[1].y; LIT t, a[A.x + 1]; SWZ result.color, t, 1, -x, 0, w; MOV result.position, t; END"},
		compiler.Source{Stage: ir.Fragment, Text: "!!ARBfp1.0\nOPTION ARB_fog_exp2; TEMP t; ATTRIB c = fragment.texcoord[1];\n" +
			"TXP t, c, texture[0], 2D; KIL -t; LRP_SAT result.color.xyz, t.w, {1, 2.5}, state.fog.color; END"})
}

func FuzzTGSI(f *testing.F) {
	fuzz(f, front.TGSI, compiler.Source{Text: `FRAG
DCL IN[0], GENERIC[0], PERSPECTIVE
DCL OUT[0], COLOR
DCL SAMP[0]
DCL SVIEW[0], 2D, FLOAT
DCL CONST[0][0..3]
DCL TEMP[0..3], ARRAY(1)
DCL ADDR[0]
IMM[0] FLT32 {0.5, -2.0, 1.0, 8.0}
BGNLOOP
ARL ADDR[0].x, IN[0].zzzz
TEX TEMP[ADDR[0].x](1), IN[0], SAMP[0], 2D
IF TEMP[1].xxxx
BRK
ELSE
KILL_IF -|CONST[0][ADDR[0].x+1]|
ENDIF
ENDLOOP
MAD_SAT OUT[0], TEMP[2], IMM[0].wzyx, IN[0]
END`})
}

func FuzzSPIRV(f *testing.F) {
	fuzz(f, front.SPIRV, translated(f, func(c *compiler.Compiler, p *compiler.Program) (modules []compiler.Source) {
		for _, b := range mustCompile(f, c, p, compiler.Options{Targets: []string{"spirv"}}).Targets[0].Binaries {
			modules = append(modules, compiler.Source{Stage: b.Stage, Text: string(b.Code)})
		}
		return modules
	})...)
}

func optimized(f *testing.F, write func(*ir.Program) ([]byte, error)) []compiler.Source {
	return translated(f, func(c *compiler.Compiler, p *compiler.Program) []compiler.Source {
		program, err := c.Optimize(f.Context(), p, compiler.Options{})
		if err != nil {
			f.Fatal(err)
		}
		text, err := write(program)
		if err != nil {
			f.Fatal(err)
		}
		return []compiler.Source{{Text: string(text)}}
	})
}

func FuzzIRText(f *testing.F) {
	fuzz(f, front.IR, optimized(f, func(p *ir.Program) ([]byte, error) { return []byte(p.String()), nil })...)
}

func FuzzSerializedIR(f *testing.F) {
	fuzz(f, front.SerializedIR, optimized(f, (*ir.Program).MarshalBinary)...)
}

func TestAPanicBecomesAnError(t *testing.T) {
	var c compiler.Compiler
	p := loadPrograms(t)[0]
	result, err := c.Compile(t.Context(), p, compiler.Options{Targets: []string{"xe", "adreno"}, Observe: func(s compiler.Snapshot) {
		if s.Target == "xe" {
			panic("planted")
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	fault, ok := errors.AsType[*compiler.InternalError](result.Targets[0].Err)
	if !ok || fault.Message != "planted" || !strings.Contains(fault.Site, "fuzz_test.go") || result.Targets[1].Err != nil {
		t.Errorf("the targets end with %v and %v", result.Targets[0].Err, result.Targets[1].Err)
	}
	mustCompile(t, &c, p, compiler.Options{})
}
