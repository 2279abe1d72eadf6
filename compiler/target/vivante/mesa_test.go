package vivante_test

import (
	"encoding/binary"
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

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// mesaBodies compute o from the varyings a and b, the uniform array u and the sampler s. Each is
// tried as a fragment shader, and those without derivatives as a vertex shader too.
var mesaBodies = []string{
	"o = a * b + u[0];",
	"o = a.wzyx - abs(b) * -u[1].x;",
	"o = mat4(u[0], u[1], u[2], u[3]) * a;",
	"o = vec4(dot(a, b), dot(a.xyz, u[0].xyz), dot(a.xy, b.zw), 1.5);",
	"o = clamp(a + b, 0.0, 1.0) + min(a, u[0]) * max(b, 0.25);",
	"o = floor(a * 3.0) + ceil(b * 3.0) + fract(u[0]) + sign(a);",
	"o = vec4(sin(a.x), cos(a.y), sin(b.x * 2.0), cos(b.w));",
	"o = vec4(exp2(a.x), log2(abs(a.y) + 1.0), pow(abs(b.x) + 0.5, 1.7), exp(b.y));",
	"o = vec4(1.0 / (abs(a.x) + 1.0), sqrt(abs(a.y)), inversesqrt(abs(a.z) + 1.0), length(b));",
	"o = vec4(normalize(cross(a.xyz, b.xyz) + 3.0), 0.1);",
	"o = step(a, b) + vec4(lessThan(a, u[0])) * 2.0;",
	"o = a.x < b.x ? a : b.y >= 0.5 ? u[0] : -b;",
	"o = smoothstep(0.0, 2.0, mix(a, b, u[0].x));",
	"o = vec4(ivec4(a * 9.0) * ivec4(b * 9.0) + 3);",
	"int i = int(a.x * 50.0); o = vec4(i / 7, -i, i / 4, i == 3);",
	"o = u[int(min(abs(a.x) * 4.0, 3.0))];",
	"o = a; for (int i = 0; i < int(min(abs(b.x) * 8.0, 9.0)); i++) o = o.yzwx * 0.5 + u[0];",
	"o = a; for (int i = 0; i < 100; i++) { if (o.x > 3.0) break; o += 0.75; if (o.y < 1.0) continue; o.z -= 1.0; }",
	"o = vec4(any(greaterThan(a, b)), all(lessThanEqual(a.xy, b.xy)), a.x > 0.5 ^^ b.x > 0.5, !(a.z < b.z));",
	"o = texture2DLod(s, a.xy, abs(b.x)).bgra;",
	"/* fragment */ o = texture2D(s, a.zw) * b;",
	"/* fragment */ o = texture2D(s, a.xy, 1.0).gggr + texture2DProj(s, vec3(b.xy, 2.0));",
	"/* fragment */ o = dFdx(a) + fwidth(b);",
	"/* fragment */ if (a.x < b.y) discard; o = a; gl_FragDepth = b.z;",
}

// TestMesaPrograms checks the simulator from outside: it runs the code and the state that Mesa's
// etnaviv makes, and the interpreter has the answers.
func TestMesaPrograms(t *testing.T) {
	mesaStats := os.Getenv("SHADERDB_MESA_STATS_ARM")
	if mesaStats == "" {
		t.Skip("SHADERDB_MESA_STATS_ARM does not name the script that runs Mesa")
	}
	const common = "#extension GL_ARB_shader_texture_lod : enable\nuniform vec4 u[4]; uniform sampler2D s;"
	folder := t.TempDir()
	for i, body := range mesaBodies {
		write(t, filepath.Join(folder, fmt.Sprintf("fragment%02d.shader_test", i)), "120",
			"attribute vec4 p, q; varying vec4 a, b; void main() { gl_Position = p + q; a = p; b = q; }",
			common+"varying vec4 a, b; void main() { vec4 o;"+body+"gl_FragColor = o; }")
		if !strings.HasPrefix(body, "/*") {
			write(t, filepath.Join(folder, fmt.Sprintf("vertex%02d.shader_test", i)), "120",
				common+"attribute vec4 a, b; void main() { vec4 o;"+body+"gl_Position = o + a * b; }",
				"void main() { gl_FragColor = vec4(0.25); }")
		}
	}
	log, err := exec.CommandContext(t.Context(), mesaStats, "--disasm", "etnaviv", folder).Output()
	if err != nil {
		t.Fatal(err)
	}
	programs := regexp.MustCompile(`(?ms)^VERT$(.*?)^FRAG$(.*?)^(\S+) - VERT`).FindAllStringSubmatch(string(log), -1)
	if files, _ := os.ReadDir(folder); len(programs) != len(files) {
		t.Errorf("Mesa compiled %d of %d programs", len(programs), len(files))
	}
	for _, p := range programs {
		t.Run(filepath.Base(p[3]), func(t *testing.T) {
			_, source := load(t, p[3])
			check(t, source, []compiler.Binary{readDump(t, source, ir.Vertex, p[1]), readDump(t, source, ir.Fragment, p[2])})
		})
	}
}

// readDump turns Mesa's listing of a shader into a binary.
func readDump(t *testing.T, source *ir.Program, stage ir.Stage, dump string) compiler.Binary {
	t.Helper()
	all := func(pattern string) [][]string { return regexp.MustCompile(pattern).FindAllStringSubmatch(dump, -1) }
	number := func(text string, base int) uint32 {
		n, err := strconv.ParseUint(text, base, 32)
		if err != nil {
			t.Fatal(err)
		}
		return uint32(n)
	}
	resource := func(kind ir.ResourceKind) int {
		return slices.IndexFunc(source.Resources, func(r ir.Resource) bool { return r.Kind == kind })
	}
	texture, block := uint32(resource(ir.SampledTexture)), uint16(resource(ir.DefaultBlock))
	state := &abi.State{Stage: stage, Samplers: []abi.Sampler{{Texture: texture, Sampler: texture}}}
	state.Temps = max(int(number(all(`num temps: (\d+)`)[0][1], 10)), 1)
	var code []byte
	for _, m := range all(`(?m)^\d+ \[(\w+) (\w+) (\w+) (\w+)\] [\w.]+ `) { // not the labels, which repeat an instruction
		for _, word := range m[1:] {
			code = binary.LittleEndian.AppendUint32(code, number(word, 16))
		}
	}
	for i, m := range all(`\(0x(\w+)\) \((\d+)\)`) {
		if i%4 == 0 {
			state.Uniforms = append(state.Uniforms, [4]abi.Word{})
		}
		value := number(m[1], 16)
		state.Uniforms[i/4][i%4] = map[string]abi.Word{
			"1": {Kind: abi.Literal, Value: value},
			"2": {Kind: abi.UniformWord, Resource: block, Value: 4 * value},
			"8": {Kind: abi.BufferAddress, Resource: block},
		}[m[2]]
		if m[2] == "2" && strings.Contains(dump, " dsy ") { // Mesa's own uniform, which says whether y is flipped
			state.Uniforms[i/4][i%4] = abi.Word{Kind: abi.Literal, Value: math.Float32bits(1)}
		}
	}
	for _, m := range all(`\[(\d+)\] name=(VERT_ATTRIB_GENERIC|VARYING_SLOT_VAR)(\d+) comps=(\d)`) {
		port := abi.Port{Slot: ir.SlotGeneric + ir.Slot(number(m[3], 10)), Reg: uint8(number(m[1], 10)), Mask: isa.Mask(1<<number(m[4], 10) - 1)}
		if stage == ir.Vertex && m[2] == "VARYING_SLOT_VAR" {
			state.Outputs = append(state.Outputs, port)
		} else {
			state.Inputs, state.Temps = append(state.Inputs, port), max(state.Temps, int(port.Reg)+1)
		}
	}
	for name, slot := range map[string]ir.Slot{
		"vs_pos_out_reg": ir.SlotPosition, `ps_color_out_reg\[0\]`: ir.SlotBroadcastColor, "ps_depth_out_reg": ir.SlotDepth,
	} {
		for _, m := range all(name + `=(\d+)`) {
			state.Outputs = append(state.Outputs, abi.Port{Slot: slot, Reg: uint8(number(m[1], 10)), Mask: 15})
		}
	}
	return compiler.Binary{Stage: stage, Code: code, State: state}
}
