package spirv_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/spirv"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func program(stage ir.Stage, module string) *front.Program {
	return &front.Program{Sources: []front.Source{{Name: "m.spv", Stage: stage, Language: front.SPIRV, Text: module}}}
}

func translate(t *testing.T, p *front.Program) *ir.Program {
	t.Helper()
	out := new(ir.Program)
	if err := errors.Join(new(spirv.Frontend).Compile(p, out), out.Validate()); err != nil {
		t.Fatal(err)
	}
	return out
}

// simulate returns an executor for the last variant of a program's Xe code.
func simulate(t *testing.T, p *front.Program) gpu.Executor {
	t.Helper()
	result, err := compiler.Compile(t.Context(), p, compiler.Options{Targets: []string{"xe"}, Validate: true})
	if err != nil || result.Targets[0].Err != nil {
		t.Fatal(err, result)
	}
	binaries := result.Targets[0].Binaries
	executor, err := compiler.Simulate("xe", binaries[len(binaries)-1:])
	if err != nil {
		t.Fatal(err)
	}
	return executor
}

func checkKernel(t *testing.T, p *front.Program, want func(uint32) uint32) {
	t.Helper()
	for name, executor := range map[string]gpu.Executor{"the front end's IR": interp.New(translate(t, p)), "xe": simulate(t, p)} {
		buffer := make(gpu.Buffer, 256)
		for k := range uint32(16) {
			buffer.Store(4*(16+k), 4, uint64(10*k))
		}
		env := &gpu.Env{Resources: gpu.Resources{{Buffer: buffer}}, Budget: 1 << 20}
		if err := executor.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{invocations, 1, 1}}); err != nil {
			t.Fatal(name, err)
		}
		for i := range uint32(invocations) {
			if got := uint32(buffer.Load(4*i, 4)); got != want(i) {
				t.Errorf("%s: invocation %d gives %d, want %d", name, i, got, want(i))
			}
		}
	}
}

func TestKernels(t *testing.T) {
	for _, k := range kernels {
		t.Run(k.name, func(t *testing.T) { checkKernel(t, program(ir.Compute, assemble(t, k.text())), k.want) })
	}
}

func wordsOf(t testing.TB, module string) []uint32 {
	words, err := spv.AppendWords(nil, module)
	if err != nil {
		t.Fatal(err)
	}
	return words
}

func TestBigEndianModules(t *testing.T) {
	k := &kernels[0]
	checkKernel(t, program(ir.Compute, encode(binary.BigEndian, wordsOf(t, assemble(t, k.text())))), k.want)
}

func TestSpecialization(t *testing.T) {
	k := kernel{
		decorations: `Decorate %scale DecorationSpecID 7; Decorate %on DecorationSpecID 9`,
		globals: `%scale = SpecConstant %uint 2; %on = SpecConstantFalse %bool; %square = SpecConstantOp %uint OpIMul %scale %scale
			%factor = SpecConstantOp %uint OpSelect %on %square %scale`,
		code: `%x = IMul %uint %i %factor; ReturnValue %x`,
	}
	p := program(ir.Compute, assemble(t, k.text()))
	checkKernel(t, p, func(i uint32) uint32 { return 2 * i })
	p.Sources[0].Specializations = []front.Specialization{{ID: 7, Bits: 5}, {ID: 9, Bits: 1}}
	checkKernel(t, p, func(i uint32) uint32 { return 25 * i })
}

func TestARequiredSubgroupSizeIsTheWidth(t *testing.T) {
	p := program(ir.Compute, assemble(t, kernels[0].text()))
	for _, size := range []int{8, 32} {
		if p.Sources[0].SubgroupSize = uint32(size); simulate(t, p).SubgroupSize(ir.Compute) != size {
			t.Errorf("the kernel is not SIMD%d", size)
		}
	}
}

// textures is a fragment shader that picks one of n textures and one of n samplers for each pixel.
func textures(n int) string {
	return fmt.Sprintf(`Capability CapShader; MemoryModel 0 1; EntryPoint ModelFragment %%main "main" %%coord %%color
		Decorate %%coord DecorationLocation 3; Decorate %%color DecorationLocation 0; Decorate %%both DecorationNonUniform
		Decorate %%images DecorationDescriptorSet 1; Decorate %%images DecorationBinding 4; Decorate %%samplers DecorationBinding 5
		Decorate %%position DecorationBuiltIn BuiltInFragCoord
		%%void = TypeVoid; %%action = TypeFunction %%void; %%float = TypeFloat 32; %%vec4 = TypeVector %%float 4; %%uint = TypeInt 32 0
		%%n = Constant %%uint %d; %%zero = Constant %%float 0.0; %%image = TypeImage %%float Dim2D 0 0 0 1 0; %%sampler = TypeSampler
		%%sampled = TypeSampledImage %%image; %%imageArray = TypeArray %%image %%n; %%samplerArray = TypeArray %%sampler %%n
		%%imagesPtr = TypePointer 0 %%imageArray; %%samplersPtr = TypePointer 0 %%samplerArray; %%imagePtr = TypePointer 0 %%image
		%%samplerPtr = TypePointer 0 %%sampler; %%inPtr = TypePointer StorageInput %%vec4; %%outPtr = TypePointer StorageOutput %%vec4
		%%images = Variable %%imagesPtr 0; %%samplers = Variable %%samplersPtr 0; %%coord = Variable %%inPtr StorageInput
		%%position = Variable %%inPtr StorageInput; %%color = Variable %%outPtr StorageOutput
		%%main = Function %%void 0 %%action; %%start = Label; %%uv = Load %%vec4 %%coord; %%pixel = Load %%vec4 %%position
		%%x = CompositeExtract %%float %%pixel 0; %%column = ConvertFToU %%uint %%x; %%square = IMul %%uint %%column %%column; %%i = UMod %%uint %%square %%n
		%%p = AccessChain %%imagePtr %%images %%i; %%q = AccessChain %%samplerPtr %%samplers %%i; %%t = Load %%image %%p; %%s = Load %%sampler %%q
		%%both = SampledImage %%sampled %%t %%s; %%texel = ImageSampleExplicitLod %%vec4 %%both %%uv ImageLod %%zero
		Store %%color %%texel; Return; FunctionEnd`, n)
}

func TestDescriptorArraysInTheTableAndBindless(t *testing.T) {
	for _, n := range []int{3, 20, 300} {
		p := program(ir.Fragment, assemble(t, textures(n)))
		translated := translate(t, p)
		if r := translated.Resources[n-1]; r.Set != 1 || r.Binding != 4 || r.Element != uint32(n-1) || !r.Separate {
			t.Errorf("the last texture is %+v", r)
		}
		reference := trial.NewReference(translated)
		if err := errors.Join(reference.Check(trial.Candidate{Executor: simulate(t, p)}), reference.Inconclusive()); err != nil {
			t.Errorf("%d textures: %v", n, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	good := (&kernel{code: "ReturnValue %i"}).text()
	for _, c := range []struct{ old, replacement, want string }{
		{"ReturnValue %i", "%x = FAdd %uint %i %i; ReturnValue %x", "m.spv: word 329: OpFAdd cannot take"},
		{"ReturnValue %i", "%x = FunctionCall %uint %body %i; ReturnValue %x", "makes a function call itself"},
		{"ReturnValue %i", "Branch %a; %a = Label; Branch %b; %b = Label; Branch %a", "branches where no construct around it allows"},
		{"ReturnValue %i", "ReturnValue %me", "no value that dominates it"},
		{"ReturnValue %i", "BeginInvocationInterlockEXT; ReturnValue %i", "needs a mode that says which fragments take turns"},
		{"ModelGLCompute", "ModelFragment", "has no compute entry point"},
		{"ModelGLCompute", "ModelClosestHitKHR", "unsupported: ray tracing"},
		{"ModelGLCompute", "ModelMeshEXT", "unsupported: mesh shading"},
	} {
		err := new(spirv.Frontend).Compile(program(ir.Compute, assemble(t, strings.Replace(good, c.old, c.replacement, 1))), new(ir.Program))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.replacement, err, c.want)
		}
	}
}

// damage changes a few words of a module, mostly to other ids or to words from elsewhere in it.
func damage(r *rand.Rand, words []uint32) []uint32 {
	words = slices.Clone(words)
	for range 1 + r.IntN(2) {
		switch w := &words[spv.HeaderWords+r.IntN(len(words)-spv.HeaderWords)]; r.IntN(8) {
		case 0:
			*w ^= 1 << r.IntN(32)
		case 1:
			*w = *w&^0xffff | r.Uint32N(uint32(spv.OpPtrDiff))
		case 2:
			*w += r.Uint32N(5) - 2
		case 3:
			*w = words[r.IntN(len(words))]
		default:
			*w = *w&^0xffff | r.Uint32N(min(words[spv.HeaderBound], 0xffff))
		}
	}
	if r.IntN(50) == 0 {
		return words[:r.IntN(len(words))]
	}
	return words
}

// survive compiles damaged copies of a module. Each must give valid code or an error of the front end's.
func survive(t *testing.T, name, module string, rounds int) {
	entries, err := spirv.EntryPoints(name, module)
	if err != nil || len(entries) == 0 {
		return
	}
	var c compiler.Compiler
	words := wordsOf(t, module)
	for seed := range uint64(rounds) {
		func() {
			defer func() {
				if r := recover(); r != nil {
					c = compiler.Compiler{}
					t.Errorf("%s, seed %d: panic: %v", name, seed, r)
				}
			}()
			entry := entries[seed%uint64(len(entries))]
			p := program(entry.Stage, encode(binary.LittleEndian, damage(rand.New(rand.NewPCG(seed, uint64(len(words)))), words)))
			p.Sources[0].Entry = entry.Name
			result, err := c.Compile(t.Context(), p, compiler.Options{Targets: []string{"xe"}, Validate: true})
			if err == nil {
				err = result.Targets[0].Err
			}
			_, located := errors.AsType[*front.Error](err)
			if _, refused := errors.AsType[*ir.UnsupportedError](err); err != nil && !located && !refused {
				t.Errorf("%s, seed %d: %v", name, seed, err)
			}
		}()
	}
}

func TestDamagedModules(t *testing.T) {
	for _, k := range kernels {
		survive(t, k.name, assemble(t, k.text()), 300)
	}
	survive(t, "textures", assemble(t, textures(3)), 1000)
}

func corpusModules(t testing.TB, pattern string) map[string]string {
	const folder = "../../../../shared/corpus/vulkan"
	files, _ := filepath.Glob(filepath.Join(folder, pattern))
	if len(files) == 0 {
		t.Skip("no modules in " + folder)
	}
	modules := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		modules[file] = string(data)
	}
	return modules
}

func TestDamagedModulesOfRealCompilers(t *testing.T) {
	for _, pattern := range []string{"naga/*.spv", "willems-*/tessellation/*.spv", "willems-*/geometryshader/*.spv"} {
		for name, module := range corpusModules(t, pattern) {
			survive(t, name, module, 20)
		}
	}
}

func BenchmarkFrontEnd(b *testing.B) {
	var programs []*front.Program
	var bytes int64
	for _, module := range corpusModules(b, "ggml/*.spv") {
		programs, bytes = append(programs, program(ir.Compute, module)), bytes+int64(len(module))
	}
	b.SetBytes(bytes)
	b.ReportAllocs()
	var f spirv.Frontend
	var out ir.Program
	for b.Loop() {
		for _, p := range programs {
			_ = f.Compile(p, &out) // a few need cooperative matrices
		}
	}
	b.ReportMetric(float64(len(programs)), "modules")
}
