package r600_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// The tests here take Mesa's code. scripts/check-r600 runs them.

// A mesaShader is what Mesa lists of one.
type mesaShader struct {
	code        []byte
	regs, stack int
	listing     string
}

var (
	mesaListing = regexp.MustCompile(`(?s)bytecode (\d+) dw -- (\d+) gprs -- (\d+) nstack -+\n.*?\n-{30}`)
	mesaWords   = regexp.MustCompile(`(?m)^ ?(\d{4,})((?: [0-9A-F]{8}\b)+)`)
)

func runMesa(t *testing.T, paths ...string) (shaders []mesaShader) {
	t.Helper()
	log, err := exec.CommandContext(t.Context(), os.Getenv("SHADERDB_MESA_STATS"), append([]string{"--disasm", "r600"}, paths...)...).CombinedOutput()
	must(t, err)
	number := func(text string, base int) int {
		n, err := strconv.ParseUint(text, base, 32)
		must(t, err)
		return int(n)
	}
	for _, match := range mesaListing.FindAllStringSubmatch(string(log), -1) {
		s := mesaShader{make([]byte, 4*number(match[1], 10)), number(match[2], 10), number(match[3], 10), match[0]}
		for _, line := range mesaWords.FindAllStringSubmatch(s.listing, -1) {
			for i, word := range strings.Fields(line[2]) {
				binary.LittleEndian.PutUint32(s.code[4*(number(line[1], 10)+i):], uint32(number(word, 16)))
			}
		}
		shaders = append(shaders, s)
	}
	return shaders
}

func needsMesa(t *testing.T) {
	t.Helper()
	if os.Getenv("SHADERDB_MESA_STATS") == "" {
		t.Skip("run by scripts/check-r600")
	}
}

// Where Mesa binds things.
const firstTexture, firstReturns, firstTarget = 18, 160, 168

func TestMesaShadersAreAccepted(t *testing.T) {
	needsMesa(t)
	shaders, tallies := runMesa(t, filepath.SplitList(os.Getenv("SHADERDB_MESA_CORPUS"))...), map[string]tally{}
	for _, s := range shaders {
		isReturns := func(resource uint8) bool { return firstReturns <= resource && resource < firstTarget }
		checkWithFaults(t, s.code, isa.Allotment{Regs: s.regs, Stack: s.stack, IsReturnBuffer: isReturns}, tallies)
	}
	t.Logf("accepted %d shaders", len(shaders))
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		n := tallies[name]
		if t.Logf("refused %d of %d with %s", n.planted-n.missed, n.planted, name); n.missed > 0 {
			t.Fail()
		}
	}
}

// In a fragment shader, v is the place of the invocation in a window of 16 by 8.
var (
	fragmentCases = []peertest.Case{
		{Source: "r = uint(texture(tex, v / vec2(16, 8)).x);", Want: func(i, _ uint32) uint32 { return peertest.Texel(i, i>>4) }},
		{Source: "r = uint(texture(tex, v / vec2(8, 4)).x);", Want: func(i, _ uint32) uint32 { return 2 * peertest.Texel(i&7, i>>4&3) }},
		{Source: "r = uint(dFdx(v.x * v.x) + 0.5);", Want: func(i, _ uint32) uint32 { return 2*(i&14) + 2 }},
		{Source: "if ((x & 256u) != 0u) discard; r = 1u;", Want: func(_, x uint32) uint32 { return peertest.Choose(x&256 != 0, x, 1) }},
	}
	computeCases = append([]peertest.Case{
		{Source: "r = uint(dot(vec3(f, 2, 3), vec3(8, f, x & 7u)) + dot(vec2(f, i), vec2(16, i)));", Want: func(i, x uint32) uint32 { return i + i/4 + 3*(x&7) + 2*i + i*i }},
		{Source: "r = uint(dot(vec4(f, i, 3, x & 3u), vec4(8, i, i, 5)));", Want: func(i, x uint32) uint32 { return i + i*i + 3*i + 5*(x&3) }},
		{Source: "r = uint(100.0 * cos(f) + 200.5);", Want: func(i, _ uint32) uint32 { return uint32(100*math.Cos(float64(i)/8) + 200.5) }},
		{Source: "s[i] = x; r = s[i ^ 1u];", Want: func(i, _ uint32) uint32 { return (i ^ 1 + 1) * 2654435761 }},
		{Source: "r = atomicCompSwap(a[i], x, i); r += atomicAdd(a[i], 5u);", Want: func(i, x uint32) uint32 { return x + i }},
	}, slices.DeleteFunc(slices.Clone(peertest.ComputeCases), isMiscompiled)...)
)

// isMiscompiled tells the cases that Mesa 25.0.7 gets wrong on this GPU. It moves the barrier above the
// write that comes before it, and the last load above the atomics.
func isMiscompiled(c peertest.Case) bool {
	return strings.Contains(c.Source, " barrier();") || strings.Contains(c.Source, "r += a[i];")
}

const declarations = `#version 310 es
precision highp float; precision highp int;
layout(std430, binding = 0) buffer B { uint a[128]; };
layout(r32ui, binding = 0) uniform highp uimage2D image;
uniform highp sampler2D tex;
uniform uvec4 u[16];
`

func TestMesaShadersRun(t *testing.T) {
	needsMesa(t)
	cases, folder := slices.Concat(computeCases, fragmentCases), t.TempDir()
	for n, c := range cases {
		head := "[compute shader]\n" + declarations +
			"layout(local_size_x = 128) in; shared uint s[128];\nvoid main() { uint i = gl_LocalInvocationID.x;"
		if n >= len(computeCases) {
			head = "[vertex shader]\n#version 310 es\nin vec4 p; out vec2 v; void main() { gl_Position = p; v = p.zw; }\n" +
				"[fragment shader]\n" + declarations + "in vec2 v;\nvoid main() { uint i = uint(v.x) + 16u * uint(v.y);"
		}
		text := "[require]\nGLSL ES >= 3.10\n" + head + " uint x = a[i], r; float f = float(i) / 8.0;\n" + c.Source + "\na[i] = r; }\n"
		must(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.shader_test", n)), []byte(text), 0o600))
	}
	shaders := slices.DeleteFunc(runMesa(t, folder), func(s mesaShader) bool { return !strings.Contains(s.listing, "MEM_RAT") })
	if len(shaders) != len(cases) {
		t.Fatalf("%d listings for %d programs", len(shaders), len(cases))
	}
	for n, c := range cases {
		t.Run(fmt.Sprint("program", n), func(t *testing.T) {
			s, stage := shaders[n], ir.Compute
			change(n >= len(computeCases), &stage, ir.Fragment)
			c.Check(t, s.run(t, s.state(stage, strings.Contains(c.Source, "image"))), s.listing)
		})
	}
}

// The resources of a case.
const storage, uniforms, texture, image = 0, 1, 2, 3

// state returns what Mesa's driver would program.
func (s *mesaShader) state(stage ir.Stage, hasImage bool) *abi.State {
	state := &abi.State{
		Stage: stage, Role: abi.CS, Regs: s.regs, Stack: s.stack, Scratch: 300, SharedBytes: 4 * peertest.Invocations,
		Inputs:    []abi.Input{{Kind: abi.LocalID}},
		Banks:     []abi.Binding{{Resource: uniforms}},
		Samplers:  []abi.Binding{{View: abi.Sampler, Resource: texture}},
		Targets:   []abi.Binding{{Resource: storage, Stride: 4}},
		Resources: make([]abi.Binding, abi.MaxResources),
	}
	if hasImage {
		state.Targets = slices.Insert(state.Targets, 0, abi.Binding{View: abi.Image, Resource: image})
	}
	state.Resources[0], state.Resources[firstTexture] = abi.Binding{Resource: uniforms, Stride: 16}, abi.Binding{View: abi.Texture, Resource: texture}
	for i, b := range state.Targets {
		state.Resources[firstReturns+i], state.Resources[firstTarget+i] = abi.Binding{View: abi.Returns, Resource: b.Resource}, b
	}
	if center := abi.BarycentricsOf(ir.Smooth, ir.AtCenter); stage == ir.Fragment {
		state.Role, state.FirstTarget, state.Params = abi.PS, 1, []ir.Slot{ir.SlotGeneric}
		state.Inputs = []abi.Input{{Kind: center}, {Kind: center, Lane: 1, Chan: 1}}
	}
	return state
}

func (s *mesaShader) run(t *testing.T, state *abi.State) gpu.Buffer {
	t.Helper()
	machine, err := compiler.Simulate("r600", []compiler.Binary{{Stage: state.Stage, Code: s.code, State: state}})
	must(t, err)
	r := make(gpu.Resources, image+1)
	r[storage], r[uniforms], r[texture], r[image] = peertest.Resources()
	env := &gpu.Env{Resources: r, Budget: 1 << 24}
	if state.Stage == ir.Compute {
		must(t, machine.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{peertest.Invocations, 1, 1}}))
		return r[storage].Buffer
	}
	corners := [3][4]float64{{0, 0, 0, 1}, {64, 0, 0, 1}, {0, 64, 0, 1}}
	setup, quads := gpu.NewSetup(corners), make([]gpu.Quad, peertest.Invocations/4)
	for i, corner := range corners {
		setup.Vertices[i] = &gpu.Slots{ir.SlotGeneric: gpu.Floats([4]float32{float32(corner[0]), float32(corner[1])})}
	}
	for i := range quads {
		quads[i] = gpu.Quad{X: int32(2 * i % peertest.Width), Y: int32(2 * i / peertest.Width * 2), Coverage: [4]uint32{1, 1, 1, 1}}
	}
	must(t, machine.ShadeQuads(env, setup, quads))
	return r[storage].Buffer
}
