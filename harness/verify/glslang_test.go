package verify

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/corpus"
)

// Our SPIR-V must do what glslang's does, with the defaults of its specialization constants and with other values.
func TestVulkanGLSLMeansWhatItDoesToGlslang(t *testing.T) {
	if _, err := exec.LookPath("glslangValidator"); err != nil {
		t.Skip("glslangValidator is not installed")
	}
	for _, name := range []string{"lengths", "small", "scopes", "references"} {
		t.Run(name, func(t *testing.T) {
			path, module := "../../compiler/target/spirv/testdata/vulkan_"+name+".comp", filepath.Join(t.TempDir(), "a.spv")
			if said, err := exec.CommandContext(t.Context(), "glslangValidator", "--target-env", "vulkan1.2", path, "-o", module).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, said)
			}
			ours, err := corpus.Link("", path)
			theirs, linkErr := corpus.Link("", module)
			if err := errors.Join(err, linkErr); err != nil {
				t.Fatal(err)
			}
			result, err := compiler.Compile(t.Context(), ours, compiler.Options{Targets: []string{"spirv"}, Vulkan: true, Validate: true})
			if err != nil || result.Targets[0].Err != nil {
				t.Fatal(err, result)
			}
			c := &Checker{Target: "spirv", Options: compiler.Options{Vulkan: true}}
			for _, c.late = range [][]compiler.Specialization{nil, c.otherValues(t.Context(), ours)} {
				if err := c.readUnoptimized(t.Context(), c.specialized(theirs)); err != nil {
					t.Fatal(err)
				}
				executor, err := c.readBack(t.Context(), result.Targets[0].Binaries, slices.Clone(c.unoptimized.Resources))
				if err != nil {
					t.Fatal(err)
				}
				reference := trial.NewReference(&c.unoptimized)
				if err := errors.Join(reference.Check(trial.Candidate{Executor: executor}), reference.Inconclusive()); err != nil {
					t.Errorf("with %v: %v", c.late, err)
				}
			}
		})
	}
}
