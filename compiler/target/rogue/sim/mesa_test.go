package sim

import (
	"encoding/hex"
	"fmt"
	"math"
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
	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// scripts/check-rogue runs the tests here.

const head = `#version 450
layout(local_size_x = 128) in;
layout(std430, binding = 0) buffer B { uint a[128]; uint counter; };
layout(std140, binding = 1) uniform U { uvec4 u[16]; };
layout(binding = 2) uniform sampler2D tex;
layout(r32ui, binding = 3) uniform uimage2D image;
shared uint s[128];
void main() { uint i = gl_LocalInvocationID.x, x = a[i], r; float f = float(i) / 8.0;
`

// ownCases reach what the back end relies on, beyond those that the targets share.
var ownCases = []peertest.Case{
	{Source: "r = uint(bitfieldExtract(int(x), int(i & 15u), int(i >> 3))) ^ bitfieldInsert(x, i, int(i & 7u), int(i >> 3));", Want: func(i, x uint32) uint32 {
		width, mask := i>>3, uint32(1<<(i>>3)-1)<<(i&7)
		return peertest.Choose(width == 0, 0, uint32(int32(x>>(i&15)<<(32-width))>>(32-width))) ^ (x&^mask | i<<(i&7)&mask)
	}},
	{Source: "r = packUnorm4x8(unpackUnorm4x8(x).wzyx) + uint(4.0 * unpackHalf2x16(0x3c004000u + (i << 16)).y);", Want: func(i, x uint32) uint32 {
		return (x<<24 | x<<8&0xff0000 | x>>8&0xff00 | x>>24) + 4 + i/256
	}},
	{Source: "r = uint(dot(textureGather(tex, (vec2(i & 7u, i >> 5) + 1.0) / vec2(16, 8)), vec4(1, 7, 50, 400)));", Want: func(i, _ uint32) uint32 {
		x, y := i&7, i>>5
		return peertest.Texel(x, y+1) + 7*peertest.Texel(x+1, y+1) + 50*peertest.Texel(x+1, y) + 400*peertest.Texel(x, y)
	}},
	{Source: "s[i] = x; r = atomicAdd(s[i], i) + atomicXor(s[i], 85u) + atomicExchange(s[i], 3u) + s[i];", Want: func(i, x uint32) uint32 {
		return x + (x + i) + (x + i ^ 85) + 3
	}},
	{Source: "r = uint(50.0 * cos(f * 3.0) + 60.37);", Want: func(i, _ uint32) uint32 { return uint32(50*math.Cos(float64(i)*3/8) + 60.37) }},
}

func TestMesa(t *testing.T) {
	mesaStats, folder := os.Getenv("SHADERDB_MESA_STATS"), t.TempDir()
	if mesaStats == "" {
		t.Skip("run by scripts/check-rogue")
	}
	cases := slices.Concat(peertest.ComputeCases, ownCases)
	for n, c := range cases {
		glslang := exec.CommandContext(t.Context(), "glslang", "-V", "--stdin", "-S", "comp", "-o", filepath.Join(folder, fmt.Sprintf("%02d.spv", n)))
		glslang.Stdin = strings.NewReader(head + c.Source + "\na[i] = r; }\n")
		if output, err := glslang.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", c.Source, err, output)
		}
	}
	log, err := exec.CommandContext(t.Context(), mesaStats, "--disasm", "rogue", folder).CombinedOutput()
	listings := listingsIn(string(log))
	if err != nil || len(listings) != len(cases) {
		t.Fatalf("%v: %d listings for %d programs:\n%s", err, len(listings), len(cases), log)
	}
	for n, c := range cases {
		t.Run(fmt.Sprint("program", n), func(t *testing.T) {
			storage, uniforms, texture, image := peertest.Resources()
			m, err := New([]target.Binary{{Stage: ir.Compute, Code: codeIn(listings[n]), State: stateFor(listings[n])}})
			if err == nil {
				env := &gpu.Env{Resources: gpu.Resources{storage, uniforms, texture, image}, Budget: 1 << 24}
				err = m.RunWorkgroup(env, &gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{peertest.Invocations, 1, 1}})
			}
			if err != nil {
				t.Fatalf("%s: %v\n%s", c.Source, err, listings[n])
			}
			c.Check(t, storage.Buffer, listings[n])
		})
	}
}

func listingsIn(log string) []string { return strings.Split(log, "func ENTRY ")[1:] }

var groupBytes = regexp.MustCompile(`(?m)^\d{4,} \[([0-9a-f ]+)\]`)

func codeIn(listing string) (code []byte) {
	for _, match := range groupBytes.FindAllStringSubmatch(listing, -1) {
		code, _ = hex.AppendDecode(code, []byte(strings.ReplaceAll(match[1], " ", "")))
	}
	return code
}

// stateFor returns what Mesa's driver would program: the descriptors in order of their bindings, and
// then what the shader alone needs.
func stateFor(listing string) *abi.State {
	stat := func(name string) int {
		n, _ := strconv.Atoi(regexp.MustCompile(`(\d+) ` + name).FindStringSubmatch(listing)[1])
		return n
	}
	s := &abi.State{
		Stage: ir.Compute, Temps: stat("temp count"), ScratchBytes: stat("scratch size"), CommonWords: 2 * peertest.Invocations, Barriers: true,
		VertexIn: []abi.Input{{IsSystem: true, System: ir.SysLocalIndex}},
	}
	s.WorkgroupSize = [3]uint16{peertest.Invocations, 1, 1}
	add := func(resource uint32, kinds ...abi.Kind) {
		for _, kind := range kinds {
			s.Shared = append(s.Shared, abi.Block{Kind: kind, Count: 1, Resource: resource})
		}
	}
	unused := []abi.Kind{abi.Literal, abi.Literal, abi.Literal, abi.Literal}
	add(0, abi.BufferAddress, abi.BufferSize, abi.Literal)
	add(1, abi.BufferAddress, abi.BufferSize, abi.Literal)
	add(2, slices.Concat([]abi.Kind{abi.TextureState}, unused, []abi.Kind{abi.SamplerState}, unused, []abi.Kind{abi.GatherSampler})...)
	add(3, append([]abi.Kind{abi.ImageState}, unused...)...)
	if s.ScratchBytes == 0 {
		add(0, abi.PointSampler)
		return s
	}
	first, _ := strconv.Atoi(regexp.MustCompile(`s1 = sr112, s2 = sh(\d+)`).FindStringSubmatch(listing)[1])
	const descriptorWords = 36
	add(0, append(slices.Repeat(unused[:1], first-descriptorWords), abi.Scratch)...)
	return s
}

// TestMesaHazards takes a listing of `mesa-stats --disasm rogue`.
func TestMesaHazards(t *testing.T) {
	log, err := os.ReadFile(os.Getenv("SHADERDB_MESA_LISTING"))
	if err != nil {
		t.Skip("run by scripts/check-rogue")
	}
	var programs, fences, caught int
	for _, listing := range listingsIn(string(log)) {
		groups, err := isa.DecodeAll(codeIn(listing))
		if err == nil {
			if err = isa.Validate(groups); err == nil {
				err = isa.CheckHazards(groups)
			}
		}
		if programs++; err != nil {
			t.Errorf("%s: %v", regexp.MustCompile(`\S+\.spv`).FindString(listing), err)
			continue
		}
		for i, g := range groups[:min(len(groups), 300)] {
			if g.Ops[isa.Phase0].Code() == isa.Fence {
				groups[i].Ops[isa.Phase0] = isa.Nop.Op()
				if fences++; isa.CheckHazards(groups) != nil {
					caught++
				}
				groups[i] = g
			}
		}
	}
	t.Logf("accepted %d programs, and caught %d of %d fences once they were removed", programs, caught, fences)
	if programs == 0 || caught < fences*3/4 {
		t.Error("most of Mesa's fences are needed")
	}
}
