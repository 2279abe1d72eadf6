package mali400_test

import (
	"encoding/binary"
	"errors"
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
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A mesaCase is code for [inStage]. Mesa lists no constants of a vertex shader, so they are given here, in its order.
type mesaCase struct {
	body      string
	constants []float32
}

// mesaCases are each tried in both stages, but for those that begin with a comment. They avoid two faults of
// Mesa 25.0: it inverts a plain comparison that guards a discard, and loses the level of a lookup at computed coordinates.
var mesaCases = []mesaCase{
	{body: "o = a * b + u[0];"},
	{body: "o = a.wzyx - abs(b) * -u[1].x;"},
	{body: "o = mat4(u[0], u[1], u[2], u[3]) * a;"},
	{body: "o = mat4(u[0], u[1], u[2], b) * (mat4(u[3], u[2], b, u[0]) * a);"},
	{body: "o = vec4(dot(a, b), dot(a.xyz, u[0].xyz), dot(a.xy, b.zw), a.x);"},
	{body: "o = min(a, u[0]) * max(b, u[1]);"},
	{body: "o = floor(a + b) + ceil(b + u[1]);"},
	{body: "o = fract(a) + sign(b);"},
	{body: "o = exp2(a);"},
	{body: "o = log2(abs(a) + abs(b));"},
	{body: "o = pow(abs(a), abs(b));"},
	{body: "o = a / (abs(b) + abs(u[0]));"},
	{body: "o = sqrt(abs(a)) + inversesqrt(abs(b));"},
	{body: "o = vec4(normalize(a.xyz), length(b));"},
	{body: "o = vec4(cross(a.xyz, b.xyz), a.w);"},
	{body: "o = step(a, b) + vec4(lessThan(a, u[0]));"},
	{body: "o = a.x < b.x ? a : u[0];"},
	{body: "o = vec4(ivec4(a + b + u[0]));"},
	{body: "o = vec4(a.x == u[0].x, a.y != b.y, a.z <= b.z, a.w > b.w);"},
	{body: "o = vec4(a.x < b.x && a.y < b.y, a.z < b.z || a.w < b.w, a.xy);"},
	{body: "o = a * 3.0 + 0.25;", constants: []float32{3, 3, 3, 3, 0.25, 0.25, 0.25, 0.25}},
	{body: "o = a; if (a.x < b.x) o = exp2(a * b + u[0]) * b + a;"},
	{body: "o = a; for (float x = a.x; x < u[0].x; x += max(u[1].x, 0.25)) o = o.yzwx * b;", constants: []float32{0, 0.25, 1}},
	{body: "/**/ o = vec4(sin(a.x), cos(a.y), sin(b.x * 2.0), cos(b.w));"},
	{body: "/**/ o = clamp(a + b, 0.0, 1.0) + max(a * b, 0.0);"},
	{body: "/**/ o = u[int(min(abs(a.x) * 4.0, 3.0))];"},
	{body: "/**/ o = texture2D(s, a.xy) * b;"},
	{body: "/**/ o = texture2D(s, a.xy, b.x).gggr;"},
	{body: "/**/ o = texture2DLod(s, b.xy, a.x);"},
	{body: "/**/ o = texture2D(s, a.zw * 0.125);"},
	{body: "/**/ o = texture2DProj(s, vec3(b.xy, a.x + 9.0));"},
	{body: "/**/ o = dFdx(a) - dFdy(b);"},
	{body: "/**/ if (abs(a.x) < b.y) discard; o = gl_FrontFacing ? a : b;"},
	{body: "/**/ o = gl_FragCoord;"},
	{body: "/**/" + crowded(9)},
}

// TestMesaPrograms checks the checkers and the simulator from outside: they get the code that Mesa's
// lima makes, and the interpreter has the answers.
func TestMesaPrograms(t *testing.T) {
	mesaStats := os.Getenv("SHADERDB_MESA_STATS_ARM")
	if mesaStats == "" {
		t.Skip("SHADERDB_MESA_STATS_ARM does not name the script that runs Mesa")
	}
	folder, programs := t.TempDir(), map[string]program{}
	for i, c := range mesaCases {
		for _, stage := range [...]ir.Stage{ir.Vertex, ir.Fragment} {
			if stage == ir.Vertex && strings.HasPrefix(c.body, "/*") {
				continue
			}
			// All of the interface is used, so that Mesa leaves it where it is.
			body := c.body + "o += a * b * u[3];"
			if stage == ir.Fragment {
				body += "o += 4.0;" // beside which the errors of halves are small
			}
			name, p := fmt.Sprintf("%s-%d", stage, i), inStage(stage, "120", body)
			programs[name] = p
			text := "[require]\nGLSL >= 1.20\n[vertex shader]\n" + p[0] + "\n[fragment shader]\n" + p[1] + "\n"
			if err := os.WriteFile(filepath.Join(folder, name+".shader_test"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	log, err := exec.CommandContext(t.Context(), mesaStats, "--disasm", "lima", folder).Output()
	if err != nil {
		t.Fatal(err)
	}
	dumps := regexp.MustCompile(`(?s)(.*?)=ppir codegen=(.*?)/(\w+-(\d+))\.shader_test - MESA_SHADER_VERTEX`).FindAllStringSubmatch(string(log), -1)
	if len(dumps) != len(programs) {
		t.Errorf("Mesa compiled %d of %d programs", len(dumps), len(programs))
	}
	for _, dump := range dumps {
		t.Run(dump[3], func(t *testing.T) {
			source, _ := programs[dump[3]].compile(t, false)
			number, _ := strconv.Atoi(dump[4])
			binaries := []compiler.Binary{{Stage: ir.Vertex, Code: wordsIn(dump[1])}, {Stage: ir.Fragment, Code: wordsIn(dump[2])}}
			giveMesaState(source, binaries, mesaCases[number].constants)
			executor, err := compiler.Simulate("mali400", binaries)
			if err != nil {
				t.Fatal(err)
			}
			reference := referenceOf(source).InHalves()
			if err := errors.Join(reference.Check(trial.Candidate{Executor: executor}), reference.Inconclusive()); err != nil {
				t.Error(err)
			}
			checkHazards(t, binaries)
		})
	}
}

func wordsIn(listing string) (code []byte) {
	for _, hex := range regexp.MustCompile(`\b[0-9a-f]{8} `).FindAllString(listing, -1) {
		word, _ := strconv.ParseUint(hex[:8], 16, 32)
		code = binary.LittleEndian.AppendUint32(code, uint32(word))
	}
	return code
}

// giveMesaState lays the uniforms out as lima does: the application's, then its own, then a vertex shader's constants.
func giveMesaState(source *ir.Program, binaries []compiler.Binary, constants []float32) {
	resource := func(kind ir.ResourceKind) uint32 {
		return uint32(slices.IndexFunc(source.Resources, func(r ir.Resource) bool { return r.Kind == kind }))
	}
	literal := func(x float32) abi.Word { return abi.Word{Kind: abi.Literal, Value: math.Float32bits(x)} }
	rows := func(words []abi.Word) (all [][4]abi.Word) {
		for row := range slices.Chunk(words, 4) {
			all = append(all, [4]abi.Word(append(row, make([]abi.Word, 4)...)))
		}
		return all
	}
	var own, vertexWords []abi.Word
	for i := range uint32(16) {
		own = append(own, abi.Word{Kind: abi.Float, Resource: uint16(resource(ir.DefaultBlock)), Value: 4 * i})
	}
	vertex := &abi.State{Stage: ir.Vertex, Attributes: []abi.Attribute{{Slot: ir.SlotGeneric}, {Slot: ir.SlotGeneric + 1}}}
	fragment := &abi.State{Stage: ir.Fragment, Varyings: []ir.Slot{ir.SlotGeneric, ir.SlotGeneric + 1}, StackRows: 16}
	vertex.Varyings = append([]ir.Slot{ir.SlotPosition}, fragment.Varyings...)
	if slices.ContainsFunc(source.Shader(ir.Vertex).Vars, func(v ir.Variable) bool { return v.Name == "u" }) {
		vertexWords = slices.Clone(own)
	} else {
		constants = nil
	}
	for _, kind := range [...]abi.WordKind{abi.ViewportScale, abi.ViewportOffset} {
		vertexWords = append(vertexWords, abi.Word{Kind: kind}, abi.Word{Kind: kind, Value: 1}, abi.Word{Kind: kind, Value: 2}, abi.Word{})
	}
	for _, x := range append(slices.Clip(constants), -abi.MaxInverseW, abi.MaxInverseW) {
		vertexWords = append(vertexWords, literal(x))
	}
	texture, unflipped := resource(ir.SampledTexture), []abi.Word{literal(1), literal(0), literal(1), literal(0)}
	vertex.Uniforms, fragment.Uniforms = rows(vertexWords), rows(append(own, unflipped...))
	fragment.Samplers = []abi.Sampler{{Texture: texture, Sampler: texture}}

	// The colour is what the last instruction computes.
	code, _ := pp.Decode(binaries[1].Code)
	color := abi.Output{Slot: ir.SlotBroadcastColor, Dst: pp.Dst{Mask: 15}}
	for _, in := range code {
		for _, unit := range in.ALU {
			if unit.Dst.Mask != 0 {
				color.Reg = unit.Dst.Reg
			}
		}
	}
	fragment.Outputs = []abi.Output{color}
	binaries[0].State, binaries[1].State = vertex, fragment
}
