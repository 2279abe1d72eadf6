package spirv_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
)

// assembled returns a module of testdata, and what becomes of it on xe and as SPIR-V with default options.
func assembled(t *testing.T, name string) (s *corpus.Script, written compiler.Binary, onXe error) {
	t.Helper()
	module := filepath.Join(t.TempDir(), name+".spv")
	said, err := exec.CommandContext(t.Context(), "spirv-as", "--target-env", "spv1.6", "testdata/"+name+".spvasm", "-o", module).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) || strings.Contains(string(said), "Invalid capability") {
		t.Skip("spirv-as is not installed, or is too old")
	} else if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	if s, err = corpus.Load(module); err != nil {
		t.Fatal(err)
	}
	entries, err := s.Entries()
	if err != nil {
		t.Fatal(err)
	}
	result, err := compiler.Compile(t.Context(), entries[0].Program, compiler.Options{Targets: []string{"xe", "spirv"}, Validate: true})
	if err != nil || result.Targets[1].Err != nil {
		t.Fatal(err, result)
	}
	validate(t, result.Targets[1].Binaries)
	return s, result.Targets[1].Binaries[0], result.Targets[0].Err
}

func TestFeaturesThatHardwareLacksAreHandedOn(t *testing.T) {
	for name, c := range map[string]struct{ refusal, want string }{
		"portable": {"", `(?s)OpImageSparseSampleImplicitLod.*OpImageSparseTexelsResident`},
		"tensors": {"shader clocks", `OpLabel\n.*OpLoad.*\n.*OpTensorQuerySizeARM.*\n.*OpTensorReadARM %\d+ %\d+ %\d+ 2 %\d+\n` +
			`.*OpLoad.*\n.*OpCompositeConstruct.*\n.*OpTensorWriteARM.*\n.*OpReturn`},
		"graph": {"tensors", `"shift" %\d+ %\d+\n.*OpGraphARM.*\n.*OpGraphInputARM.*\n.*OpExtInst.*\n.*OpGraphSetOutputARM`},
		"fragments": {"64-bit texels", `(?s)OpExecutionMode %1 4446.*OpExecutionMode %1 5369.*OpDecorate %\d+ 11 4444.*` +
			`OpBeginInvocationInterlockEXT.*OpAtomicIAdd.*OpEndInvocationInterlockEXT.*OpImageSampleImplicitLod %\d+ %\d+ %\d+ 8 `},
		"locations": {"more locations", `OpDecorate %\d+ 30 77`},
	} {
		t.Run(name, func(t *testing.T) {
			_, written, onXe := assembled(t, name)
			if refusal, ok := errors.AsType[*compiler.UnsupportedError](onXe); !ok || !strings.Contains(refusal.Feature, c.refusal) {
				t.Errorf("xe gives %v", onXe)
			}
			if text := listing(t, written); !regexp.MustCompile(c.want).MatchString(text) {
				t.Errorf("got\n%s", text)
			}
		})
	}
}

// The check of the spirv target also gives the output's specialization constants other values.
func TestModulesKeepTheirMeaning(t *testing.T) {
	for _, name := range []string{"lengths", "heaps"} {
		t.Run(name, func(t *testing.T) {
			s, _, _ := assembled(t, name)
			for _, target := range []string{"spirv", "xe"} {
				c := verify.Checker{Target: target, Options: compiler.Options{Validate: true}}
				if v := c.Check(t.Context(), s); v.Status != verify.Passed {
					t.Error(v.Line(name, target))
				}
			}
		})
	}
}

func TestAggregatesAreCopiedWhole(t *testing.T) {
	binaries := compile(t, single(ir.Compute, front.GLSL, `#version 450
		struct Joint { mat4 pose; vec3 limits[2]; };
		layout(binding = 0) uniform In { Joint rest[40]; };
		layout(binding = 1) buffer Out { Joint posed[40]; vec3 limit; };
		void main() { posed = rest; Joint copy[40] = rest; limit = copy[gl_LocalInvocationIndex].limits[1]; }`), true)
	if text := listing(t, binaries[0]); strings.Join(work(text), " ") != "CopyLogical" || strings.Count(text, "OpStore") != 2 {
		t.Errorf("got\n%s", text)
	}
	validate(t, binaries)
}
