package sim

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// The tests named Mesa check the simulator from outside: Mesa compiles their shaders, each states
// what iris would program, and the answers are worked out in Go. scripts/check-xe runs them.

// A mesaProgram is the source of each stage, without its #version.
type mesaProgram [ir.NumStages]string

var (
	sectionNames = mesaProgram{"vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment", "compute"}
	mesaKernel   = regexp.MustCompile(`Native code for \w+ ([a-z ]+) shader .*\(sha1 (\w+)\)\nSIMD(\d+)`)
)

// withMesa compiles a program, and calls check with an executor for each width of one of its stages.
// Debug holds further options for INTEL_DEBUG.
func withMesa(t *testing.T, p mesaProgram, debug string, state abi.State, check func(*testing.T, gpu.Executor)) {
	t.Helper()
	mesaStats := os.Getenv("SHADERDB_MESA_STATS")
	if mesaStats == "" {
		t.Skip("run by scripts/check-xe")
	}
	if p[ir.Compute] == "" && p[ir.Vertex] == "" {
		p[ir.Vertex] = "in vec4 p; void main() { gl_Position = p; }"
	}
	text := []byte("[require]\nGLSL >= 4.60\n")
	for stage, source := range p {
		if source != "" {
			text = fmt.Appendf(text, "[%s shader]\n#version 460\n%s\n", sectionNames[stage], source)
		}
	}
	folder := t.TempDir()
	path := filepath.Join(folder, "program.shader_test")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	mesa := exec.CommandContext(t.Context(), mesaStats, "--disasm", "iris", path)
	mesa.Env = append(os.Environ(), "INTEL_SHADER_BIN_DUMP_PATH="+folder, "INTEL_DEBUG=do32,"+debug)
	log, err := mesa.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, log)
	}

	found := false
	for _, match := range mesaKernel.FindAllStringSubmatch(string(log), -1) {
		if match[1] != sectionNames[state.Stage] {
			continue
		}
		found = true
		t.Run(state.Stage.Abbreviation()+match[3], func(t *testing.T) {
			code, err := os.ReadFile(filepath.Join(folder, match[2]+".bin"))
			if err != nil {
				t.Fatal(err)
			}
			if state.SIMD, err = strconv.Atoi(match[3]); err != nil {
				t.Fatal(err)
			}
			code = bytes.TrimSuffix(code, []byte{0x60, 0, 0, 0x20, 0, 0, 0, 0}) // a nop that pads to 16 bytes
			e, err := New([]target.Binary{{Stage: state.Stage, Code: code, State: &state}})
			t.Cleanup(func() {
				if listing, _ := isa.Disassemble(code, abi.Describe); t.Failed() {
					t.Log("\n" + listing)
				}
			})
			must(t, err)
			check(t, e)
		})
	}
	if !found {
		t.Fatalf("no kernel in:\n%s", log)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what any, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%v: got %v, want %v", what, got, want)
	}
}

func newEnv(resources ...gpu.Resource) *gpu.Env {
	return &gpu.Env{Resources: resources, Budget: 1 << 24}
}

func bufferOf(t *testing.T, data any) gpu.Resource {
	t.Helper()
	b, err := binary.Append(nil, binary.LittleEndian, data)
	must(t, err)
	return gpu.Resource{Buffer: b}
}

func vec4At(b gpu.Buffer, i int) (v gpu.Vec4) {
	for c := range v {
		v[c] = uint32(b.Load(uint32(16*i+4*c), 4))
	}
	return v
}

func resource(i uint32) abi.Surface { return abi.Surface{Kind: abi.Resource, Index: i} }

var firstTarget = abi.Surface{Kind: abi.RenderTarget, Index: uint32(ir.SlotGeneric)}

// generics returns a layout with n generic slots, after a header if asked.
func generics(header bool, n int) (l abi.Layout) {
	if header {
		l.AddHeader()
	}
	for i := range ir.Slot(n) {
		l.Add(ir.SlotGeneric + i)
	}
	return l
}

// rowOfQuads returns n covered quads side by side.
func rowOfQuads(n int) []gpu.Quad {
	quads := make([]gpu.Quad, n)
	for i := range quads {
		quads[i] = gpu.Quad{X: int32(2 * i), Coverage: [4]uint32{1, 1, 1, 1}}
	}
	return quads
}

func flatSetup() *gpu.Setup {
	return &gpu.Setup{Vertices: [3]*gpu.Slots{{}, {}, {}}, Flat: new(gpu.Slots), Samples: 1}
}
