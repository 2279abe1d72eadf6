package tgsi

import (
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

type translator struct {
	*parser
	program *ir.Program
	shader  *ir.Shader
	b       stdlib.Builder
	open    []string // the instruction that began each open region, or ELSE
	loops   int
}

func (t *translator) translate() {
	t.program.Separable = true
	t.shader = t.program.NewShader(t.stage)
	t.shader.Execution = t.Execution
	t.shader.ClipDistances, t.shader.CullDistances = 0, 0
	t.checkProperties()
	t.declareVariables()
	_, main := t.shader.NewFunc("main")
	t.b.Start(t.shader, main)
	for i := range t.instructions {
		in := &t.instructions[i]
		if in.name == "END" {
			break
		}
		if t.b.Flags = 0; in.precise {
			t.b.Flags = ir.Exact
		}
		if !t.arithmetic(in) && !t.control(in) && !t.texture(in) && !t.memory(in) && !t.special(in) {
			t.refuse(in)
		}
	}
	if len(t.open) > 0 {
		t.failAt(t.at, "%s is not closed", t.open[len(t.open)-1])
	}
	t.b.Return()
}

func (t *translator) checkProperties() {
	switch s := t.shader; {
	case t.stage == ir.Geometry && (s.InputPrimitive.Vertices() == 0 || s.OutputPrimitive == ir.NoPrimitive):
		t.failAt(0, "a geometry shader needs the properties GS_INPUT_PRIMITIVE and GS_OUTPUT_PRIMITIVE")
	case t.stage == ir.Geometry:
		s.Invocations = max(s.Invocations, 1)
	case t.stage == ir.TessControl && (s.OutputVertices == 0 || s.OutputVertices > maxPatchVertices):
		t.failAt(0, "a control shader needs the property TCS_VERTICES_OUT, from 1 to %d", maxPatchVertices)
	case t.stage == ir.TessEval && s.InputPrimitive == ir.NoPrimitive:
		t.failAt(0, "an evaluation shader needs the property TES_PRIM_MODE")
	}
}

// unread lists the opcodes that only Direct3D's state trackers and old versions of Mesa produce.
const unread = " CAL BGNSUB ENDSUB SWITCH CASE DEFAULT ENDSWITCH GATHER4 SVIEWINFO LOD CLOCK FBFETCH IMG2HND SAMP2HND ATOMINC_WRAP ATOMDEC_WRAP "

func (t *translator) refuse(in *instruction) {
	if strings.HasPrefix(in.name, "SAMPLE") || strings.Contains(unread, " "+in.name+" ") {
		panic(&ir.UnsupportedError{Feature: "the TGSI opcode " + in.name})
	}
	t.failAt(in.at, "unknown opcode %q", in.name)
}

// takes checks the number of an instruction's operands, and returns them.
func (t *translator) takes(in *instruction, n int) []operand {
	if len(in.operands) != n {
		t.failAt(in.at, "%s takes %d operands, not %d", in.name, n, len(in.operands))
	}
	return in.operands
}

func (t *translator) inStage(in *instruction, stages ...ir.Stage) {
	if !slices.Contains(stages, t.stage) {
		t.failAt(in.at, "%s is not allowed in a %s shader", in.name, t.stage)
	}
}

func (t *translator) control(in *instruction) bool {
	b := t.b
	switch in.name {
	case "IF":
		b.If(b.Binary(ir.OpFNe, t.source(&t.takes(in, 1)[0], 0, ir.F32), b.Float(ir.F32, 0)))
		t.begin(in, "IF")
	case "UIF":
		b.If(t.isSet(&t.takes(in, 1)[0]))
		t.begin(in, "IF")
	case "ELSE":
		t.end(in, "IF")
		b.Else()
		t.begin(in, "ELSE")
	case "ENDIF":
		if t.end(in, "IF", "ELSE") == "IF" {
			b.Else()
		}
		b.EndIf()
	case "BGNLOOP":
		b.Loop()
		t.begin(in, "BGNLOOP")
		t.loops++
	case "ENDLOOP":
		t.end(in, "BGNLOOP")
		t.loops--
		b.Continue()
		b.EndLoop()
	case "BRK", "CONT":
		if t.loops == 0 {
			t.failAt(in.at, "%s is outside a loop", in.name)
		}
		if in.name == "BRK" {
			b.Break()
		} else {
			b.Continue()
		}
	case "RET":
		b.Return()
	case "NOP":
	default:
		return false
	}
	return true
}

func (t *translator) isSet(o *operand) ir.Value {
	return t.b.Binary(ir.OpINe, t.source(o, 0, ir.I32), t.b.Int(0))
}

func (t *translator) begin(in *instruction, region string) {
	if t.open = append(t.open, region); len(t.open) > MaxNesting {
		t.failAt(in.at, "control flow nests deeper than the limit of %d", MaxNesting)
	}
}

// end closes the innermost region, which must be one of those given, and says which it was.
func (t *translator) end(in *instruction, regions ...string) string {
	for _, region := range regions {
		if top := len(t.open) - 1; top >= 0 && t.open[top] == region {
			t.open = t.open[:top]
			return region
		}
	}
	t.failAt(in.at, "%s has no %s", in.name, regions[0])
	return ""
}

// special translates the opcodes that concern a stage or the neighbouring invocations.
func (t *translator) special(in *instruction) bool {
	b := t.b
	switch in.name {
	case "KILL", "DEMOTE", "KILL_IF":
		t.inStage(in, ir.Fragment)
		op, cond := ir.OpDiscard, b.Bool(true)
		switch in.name {
		case "DEMOTE":
			op = ir.OpDemote
		case "KILL_IF":
			x := t.vector(&t.takes(in, 1)[0], 0, 4, ir.F32)
			cond = b.Combine(ir.OpOr, b.Less(x, b.Like(x, 0)))
		}
		b.Emit(op, ir.Void, 0, cond)
	case "READ_HELPER":
		t.inStage(in, ir.Fragment)
		t.takes(in, 1)
		t.writeVector(in, t.mask(b.Emit(ir.OpIsHelper, ir.Bool, 0)))
	case "DDX", "DDY", "DDX_FINE", "DDY_FINE":
		t.inStage(in, ir.Fragment)
		x, op, fine := &t.takes(in, 2)[1], ir.OpDdx+ir.Op(in.name[2]-'X'), ir.Imm(min(len(in.name)-3, 1))
		t.write(in, func(i int) ir.Value { return b.Emit(op, ir.F32, fine, t.source(x, i, ir.F32)) })
	case "INTERP_CENTROID", "INTERP_SAMPLE", "INTERP_OFFSET":
		t.interpolate(in)
	case "EMIT", "ENDPRIM":
		t.inStage(in, ir.Geometry)
		op := ir.OpEmitVertex
		if in.name == "ENDPRIM" {
			op = ir.OpEndPrimitive
		}
		b.Emit(op, ir.Void, ir.Imm(t.constant(&t.takes(in, 1)[0])&3))
	case "VOTE_ANY":
		t.writeVector(in, t.mask(b.Unary(ir.OpVoteAny, t.isSet(&t.takes(in, 2)[1]))))
	case "VOTE_ALL":
		t.writeVector(in, t.mask(b.Unary(ir.OpVoteAll, t.isSet(&t.takes(in, 2)[1]))))
	case "VOTE_EQ":
		t.writeVector(in, t.mask(b.AllEqual(t.isSet(&t.takes(in, 2)[1]))))
	case "BALLOT":
		t.writeVector(in, b.Slice(b.Ballot(t.isSet(&t.takes(in, 2)[1])), 0, 2))
	case "READ_FIRST":
		t.writeVector(in, b.Unary(ir.OpReadFirst, t.vector(&t.takes(in, 2)[1], 0, 4, ir.I32)))
	case "READ_INVOC":
		o := t.takes(in, 3)
		t.writeVector(in, b.Binary(ir.OpShuffle, t.vector(&o[1], 0, 4, ir.I32), t.source(&o[2], 0, ir.I32)))
	default:
		return false
	}
	return true
}

// constant returns the first lane of an operand that must be an immediate.
func (t *translator) constant(o *operand) int {
	if o.file != immediates || o.index.indirect {
		t.failAt(o.at, "expected an immediate")
	}
	return int(t.register(o).lanes[o.swizzle[0]])
}

func (t *translator) interpolate(in *instruction) {
	t.inStage(in, ir.Fragment)
	at, where := ir.AtCentroid, ir.None
	switch in.name {
	case "INTERP_SAMPLE":
		at, where = ir.AtSample, t.source(&t.takes(in, 3)[2], 0, ir.I32)
	case "INTERP_OFFSET":
		at, where = ir.AtOffset, t.vector(&t.takes(in, 3)[2], 0, 2, ir.F32)
	default:
		t.takes(in, 2)
	}
	o := &in.operands[1]
	if r := t.register(o); o.file != inputs || t.isSystemInput(inputs, r) || t.semanticOf(inputs, r).scalar != ir.Void {
		t.failAt(o.at, "only a varying can be interpolated")
	}
	v := t.b.Emit(ir.OpInterpolate, vec4.Value, ir.ImmOf(ir.IO{Sampling: at}), t.pointer(o), where)
	t.write(in, func(i int) ir.Value { return t.b.Extract(v, int(o.swizzle[i])) })
}
