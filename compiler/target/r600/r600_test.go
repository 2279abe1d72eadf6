package r600_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/backtest"
	"github.com/shaderdb/shaderdb/corpus"
)

// A feature shows in the listing of its statements.
type feature struct{ vertex, fragment, pattern string }

func repeated(n int, statement string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(statement, "#", fmt.Sprint(i)))
	}
	return text.String()
}

var features = map[string]feature{
	"five slots": {fragment: "color = v * v.yzwx + inversesqrt(abs(v.x) + 1.0) * u[0];", pattern: `w: .*\n +t: `},
	"forwarding": {fragment: "color = floor(v * 3.0) * sqrt(abs(v.w));", pattern: `(?s)PV\.[xyzw].*PS|PS.*PV\.[xyzw]`},
	"dot":        {fragment: "color = vec4(dot(v.xyz, v.zwx));", pattern: `DOT_IEEE .*\n.*DOT_IEEE .*\n.*MUL_IEEE`},
	"clamp":      {fragment: "color = clamp(v * u[1] - v, 0.0, 1.0);", pattern: `MULADD_IEEE_sat`},
	"sign test":  {fragment: "color = v.x < 0.0 ? v : -v.yzwx;", pattern: `CNDGT .*, -[RTP]`},
	"four locks": {fragment: "color = v * u[0] + v.yzwx * u[40] + v.zwxy * u[80] + v.wxyz * u[120] + v * v * u[160];", pattern: `ALU_EXT\n.*KC3`},
	"long clause": {
		fragment: repeated(50, "color = abs(color) * 0.#1 + color.yzwx * v * 0.0#3;"), pattern: `ALU 12\d (?s:.*)ALU `,
	},
	"indexed uniform": {vertex: "v = p * u[int(abs(p.x)) & 7];", pattern: `stride 16(?s:.*)VFETCH`},
	"indexed sampler": {fragment: "color = texture(textures[n & 1], v.xy);", pattern: `(?s)MOVA_INT.*SET_CF_IDX0.*RQ_CF_INDEX_0`},
	"cube":            {fragment: "color = textureLod(cube, v.xyz, 0.0);", pattern: `(?s)CUBE.*SAMPLE_LZ`},
	"spilled cube": {
		fragment: "vec4 a = v * v, b = a * a, c = b * v; color = textureLod(cube, vec3(a.x, b.y, a.x), 0.0) + textureLod(cube, c.xyz, 0.0) + a * b * c;", pattern: `CUBE`,
	},
	"gradients": {fragment: "color = textureGrad(textures[0], v.xy, v.zw, v.wz);", pattern: `SET_GRADIENTS_H.*\n.*SET_GRADIENTS_V.*\n.*SAMPLE_G`},
	"doubles": {
		vertex: "dvec2 d = dvec2(p.xy) * double(p.z) - abs(dvec2(p.zw)); v = vec4(d, d.x < d.y, min(d.x, d.y));", pattern: `(?s)FLT32_TO_FLT64.*FMA_64.*SETGT_64`,
	},
	"scratch": {
		vertex:  "float t[40]; for (int i = 0; i < 40; i++) t[i] = p.x + float(i); t[n & 31] = p.y; v = vec4(t[int(abs(p.z)) & 31]);",
		pattern: `(?s)MEM_SCRATCH WRITE_IND_ACK.*WAIT_ACK.*READ_SCRATCH`,
	},
	"fetches beside writes": {
		vertex: "float t[40]; for (int i = 0; i < 40; i++) t[i] = u[(n + i) & 63].x; v = vec4(t[n & 31]);", pattern: `VFETCH`,
	},
	"spilling": {
		vertex:  repeated(140, "vec4 s# = v = abs(v.yzwx) * 0.5 + p * 0.#1;") + repeated(140, "v = min(v.yzwx, s#) + 0.01;"),
		pattern: `(?s)MEM_SCRATCH WRITE_ACK.*READ_SCRATCH`,
	},
	"loop without copies": {
		fragment: "for (int i = 0; i < (n & 7); i++) color = color * v + u[0];", pattern: `POP:1\n\d+ ALU 5 .*\n(.*(MULADD_IEEE|ADD_INT).*\n){5}\d+ LOOP_END`,
	},
	"branch": {fragment: "if (v.x < 0.5) color = textureLod(textures[1], v.xy, 1.0) * v;", pattern: `(?s)PRED_SETGT.*JUMP @\d+ POP:1.*ALU_POP_AFTER`},
	"discard in a loop": {
		fragment: "while (color.x < 8.0) { if (color.y < 0.5) discard; color.x += color.y - 0.25; }", pattern: `(?s)LOOP_BREAK.*LOOP_BREAK.*KILL`,
	},
	"atomic": {fragment: "color = vec4(atomicMax(words[n & 3], 0u) & 255u);", pattern: `(?s)MBCNT.*MAX_UINT_RTN.*WAIT_ACK.*VFETCH`},
}

func (f feature) program(t *testing.T) *compiler.Program {
	t.Helper()
	const head = "#version 430\nuniform vec4 u[200]; uniform int n;\n"
	script, err := corpus.Parse("case.shader_test", "[require]\nGLSL >= 4.30\n"+
		"[vertex shader]\n"+head+"in vec4 p; out vec4 v; void main() { gl_Position = v = p; "+f.vertex+" }\n"+
		"[fragment shader]\n"+head+"uniform sampler2D textures[2]; uniform samplerCube cube; buffer B { uint words[4]; };\n"+
		"in vec4 v; out vec4 color; void main() { color = v; "+f.fragment+" }\n")
	must(t, err)
	program, err := script.Program()
	must(t, err)
	return program
}

func compile(t *testing.T, program *compiler.Program, spill bool) ([]compiler.Binary, error) {
	t.Helper()
	options := compiler.Options{Targets: []string{"r600"}, Validate: true, ForceSpill: spill, Disable: []string{"hoist", "pack"}}
	result, err := compiler.Compile(t.Context(), program, options)
	must(t, err)
	return result.Targets[0].Binaries, result.Targets[0].Err
}

func TestFeaturesBehaveLikeTheirIR(t *testing.T) {
	for name, f := range features {
		t.Run(name, func(t *testing.T) {
			program := f.program(t)
			optimized, err := new(compiler.Compiler).Optimize(t.Context(), program, compiler.Options{})
			must(t, err)
			reference := trial.NewReference(optimized)
			for _, spill := range [...]bool{false, true} {
				binaries, err := compile(t, program, spill)
				must(t, err)
				machine, err := compiler.Simulate("r600", binaries)
				must(t, err)
				must(t, errors.Join(reference.Check(trial.Candidate{Executor: machine}), reference.Inconclusive()))
				if text := listing(t, binaries); !spill && !regexp.MustCompile(f.pattern).MatchString(text) {
					t.Errorf("no match for %s in:\n%s", f.pattern, text)
				}
			}
		})
	}
}

func TestWritesBeforeTheRasterizerAreUnsupported(t *testing.T) {
	program := &compiler.Program{Sources: []compiler.Source{
		{Name: "vertex", Stage: ir.Vertex, Text: "#version 430\nbuffer B { int id; }; void main() { id = gl_VertexID; }"},
	}}
	if _, err := compile(t, program, false); !errors.As(err, new(*compiler.UnsupportedError)) {
		t.Errorf("got %v", err)
	}
}

func listing(t *testing.T, binaries []compiler.Binary) string {
	t.Helper()
	var all strings.Builder
	for _, b := range binaries {
		text, err := compiler.Disassemble("r600", b)
		must(t, err)
		all.WriteString(text)
	}
	return all.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnsizedCountersHaveRoom(t *testing.T) {
	script, err := corpus.Parse("count.comp.tgsi", `COMP
PROPERTY CS_FIXED_BLOCK_WIDTH 1
PROPERTY CS_FIXED_BLOCK_HEIGHT 1
PROPERTY CS_FIXED_BLOCK_DEPTH 1
DCL HWATOMIC[0][0]
DCL TEMP[0]
IMM[0] UINT32 {0, 1, 0, 0}
  0: ATOMUADD TEMP[0].x, HWATOMIC[0][0], IMM[0].xxxx, IMM[0].yyyy
  1: END
`)
	must(t, err)
	program, err := script.Program()
	must(t, err)
	binaries, err := compile(t, program, false)
	must(t, err)
	if text := listing(t, binaries); !regexp.MustCompile(`GDS 0 = buffer 0, [1-9]`).MatchString(text) {
		t.Errorf("the counter has no room:\n%s", text)
	}
}

func TestAChoiceThatIsNotUniformTakesALoop(t *testing.T) {
	shaders := backtest.Shaders{ir.Fragment: `#version 450
		#extension GL_EXT_nonuniform_qualifier : require
		layout(binding = 0) uniform texture2D textures[8];
		layout(binding = 1) uniform sampler samplers[2];
		layout(location = 0) in vec4 v;
		layout(location = 0) out vec4 color;
		void main() {
			int x = int(gl_FragCoord.x), y = int(gl_FragCoord.y);
			color = textureLod(nonuniformEXT(sampler2D(textures[x & 7], samplers[y & 1])), v.xy, 0.0);
		}`}
	options := compiler.Options{Targets: []string{"r600"}, Vulkan: true}
	backtest.Feature(t, shaders, options, trial.Leeway{}, `(?s)LOOP_START.*LOOP_START.*SET_CF_IDX1.*SAMPLE_LZ.*LOOP_END.*LOOP_END`)
}
