package sim

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
)

// TestMesa checks the simulator from outside: Mesa compiles its shaders, the state comes from Mesa's
// listing, and the answers are worked out in Go. scripts/check-adreno runs it.

const (
	invocations, windowWidth = peertest.Invocations, peertest.Width
	uniformBlock, imageIndex = 1, 32
	declarations             = `#version 310 es
precision highp float; precision highp int;
layout(std430, binding = 0) buffer B { uint a[128]; uint counter; };
layout(r32ui, binding = 0) uniform highp uimage2D image;
uniform highp sampler2D tex;
uniform uvec4 u[16];
`
)

// A fragment shader also has v, its place in a window of the texture's size.
var fragmentCases = []peertest.Case{
	{Source: "r = uint(texture(tex, v / vec2(16, 8)).x);", Want: func(i, _ uint32) uint32 { return peertest.Texel(i, i>>4) }},
	{Source: "r = uint(texture(tex, v / vec2(8, 4)).x);", Want: func(i, _ uint32) uint32 { return 2 * peertest.Texel(i&7, i>>4&3) }},
	{Source: "r = uint(texture(tex, v).x);", Want: func(uint32, uint32) uint32 { return 2 * peertest.Texel(4, 2) }},
	{Source: "r = uint(dFdx(v.x * v.x) + 0.5);", Want: func(i, _ uint32) uint32 { return 2*(i&14) + 2 }},
	{Source: "if ((x & 256u) != 0u) discard; r = 1u;", Want: func(_, x uint32) uint32 { return peertest.Choose(x&256 != 0, x, 1) }},
}

func TestMesa(t *testing.T) {
	mesaStats, folder := os.Getenv("SHADERDB_MESA_STATS"), t.TempDir()
	if mesaStats == "" {
		t.Skip("run by scripts/check-adreno")
	}
	cases := slices.Concat(peertest.ComputeCases, fragmentCases)
	for n, c := range cases {
		head := "[compute shader]\n" + declarations + "layout(local_size_x = 128) in; shared uint s[128];\nvoid main() { uint i = gl_LocalInvocationID.x;"
		if n >= len(peertest.ComputeCases) {
			head = "[vertex shader]\n#version 310 es\nin vec4 p; out vec2 v; void main() { gl_Position = p; v = p.zw; }\n" +
				"[fragment shader]\n" + declarations + "in vec2 v;\nvoid main() { uint i = uint(v.x) + 16u * uint(v.y);"
		}
		text := "[require]\nGLSL ES >= 3.10\n" + head + " uint x = a[i], r; float f = float(i) / 8.0;\n" + c.Source + "\na[i] = r; }\n"
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.shader_test", n)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	log, err := exec.CommandContext(t.Context(), mesaStats, "--disasm", "a630", folder).CombinedOutput()
	listings := regexp.MustCompile(`(?s)Native code for unnamed (?:CL|FRAG) shader GLSL.*?\bend\n`).FindAllString(string(log), -1)
	if err != nil || len(listings) != len(cases) {
		t.Fatalf("%v: %d listings for %d programs:\n%s", err, len(listings), len(cases), log)
	}
	for n, c := range cases {
		t.Run(fmt.Sprint("program", n), func(t *testing.T) {
			results, err := runListing(listings[n], n >= len(peertest.ComputeCases))
			if err != nil {
				t.Fatalf("%v\n%s", err, listings[n])
			}
			c.Check(t, results, listings[n])
		})
	}
}

// matches yields the numbers in each match of a pattern. A component counts as a number.
func matches(pattern, text string) (all [][]int) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		var numbers []int
		for _, word := range match[1:] {
			n, err := strconv.ParseUint(word, 0, 64)
			if err != nil {
				n = uint64(strings.Index("xyzw", word))
			}
			numbers = append(numbers, int(n))
		}
		all = append(all, numbers)
	}
	return all
}

// fromListing returns the code that Mesa lists, with the state that its driver would program.
func fromListing(listing string, fragment bool) target.Binary {
	state := &abi.State{Stage: ir.Compute, Regs: 24, Consts: abi.ComputeConsts, Resources: 64, PrivateBytes: 2048, SharedBytes: 4 * invocations}
	state.WorkgroupSize = [3]uint16{invocations, 1, 1}
	input := abi.Input{Kind: abi.LocalID, Mask: 0b111}
	if fragment {
		state.Stage, state.Varyings, input = ir.Fragment, []abi.Varying{{Slot: ir.SlotGeneric, Count: 2}}, abi.Input{Kind: abi.Barycentrics, Mask: 0b11}
	}
	for _, m := range matches(`@in\(r(\d)\.(.)\)`, listing) {
		input.Reg = isa.R(4*m[0] + m[1])
		state.Inputs = append(state.Inputs, input)
	}
	for _, m := range matches(`offset: +c(\d+)\.x\n; +size: +\d+ vec4 \((\d+)b -> (\d+)b`, listing) {
		state.Uploads = append(state.Uploads, abi.Upload{Descriptor: uniformBlock, Const: 4 * m[0], Offset: m[1], Bytes: m[2] - m[1]})
	}
	for i, m := range matches(`@const\(c(\d+)\.x\)\s+(\w+), (\w+), (\w+), (\w+)`, listing) {
		if i == 0 {
			state.FirstValue = 4 * m[0]
		}
		for _, literal := range m[1:] {
			state.Values = append(state.Values, abi.Value{Bits: uint32(literal)})
		}
	}
	for _, m := range matches(`@tex\(r(\d+)\.(.)\)\s+src=(\d+).*wrmask=(\w+)`, listing) {
		state.Prefetches = append(state.Prefetches, abi.Prefetch{Dst: isa.R(4*m[0] + m[1]), Mask: uint8(m[3]), Type: isa.F32, Location: m[2]})
	}
	var code []byte
	for _, m := range matches(`(?m)^(0x\w{16})\]`, strings.ReplaceAll(listing, "\n[", "\n0x")) {
		code = binary.LittleEndian.AppendUint64(code, uint64(m[0]))
	}
	return target.Binary{Stage: state.Stage, Code: code, State: state}
}

func mesaResources() gpu.Resources {
	r := make(gpu.Resources, imageIndex+1)
	storage, uniforms, texture, image := peertest.Resources()
	r[0], r[uniformBlock], r[imageIndex] = texture, uniforms, image
	r[0].Buffer = storage.Buffer
	return r
}

func runListing(listing string, fragment bool) (gpu.Buffer, error) {
	m, err := New([]target.Binary{fromListing(listing, fragment)})
	if err != nil {
		return nil, err
	}
	env := &gpu.Env{Resources: mesaResources(), Budget: 1 << 24}
	if !fragment {
		return env.Resources[0].Buffer, m.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{invocations, 1, 1}})
	}
	corners := [3][4]float64{{0, 0, 0, 1}, {64, 0, 0, 1}, {0, 64, 0, 1}}
	setup := gpu.NewSetup(corners)
	for i, corner := range corners {
		setup.Vertices[i] = &gpu.Slots{ir.SlotGeneric: gpu.Floats([4]float32{float32(corner[0]), float32(corner[1])})}
	}
	quads := make([]gpu.Quad, invocations/4)
	for i := range quads {
		quads[i] = gpu.Quad{X: int32(2 * i % windowWidth), Y: int32(2 * i / windowWidth * 2), Coverage: [4]uint32{1, 1, 1, 1}}
	}
	return env.Resources[0].Buffer, m.ShadeQuads(env, setup, quads)
}
