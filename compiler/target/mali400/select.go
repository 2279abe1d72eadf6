package mali400

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A selector turns scalar IR into scalar instructions for either processor. Everything is a float by
// now: a boolean is 1 or 0, and a conversion to or from an integer changes nothing.
type selector struct {
	code
	isel.Lanes
	program *ir.Program
	shader  *ir.Shader
	state   *abi.State
	vertex  bool

	writers []int32 // by value: one more than the instruction that computes it alone
	skip    test    // of the if that is about to begin
	demoted bool    // in an earlier block, or in a loop
	demotes bool    // in this block
	// The block's one discard: one more than its instruction, and its condition.
	discarder int
	discards  operand

	linear isel.LinearVaryings
	ports
	memory
}

func (s *selector) run(program *ir.Program, shader *ir.Shader, state *abi.State) error {
	s.Reset()
	s.Start(s, shader.Entry(), &s.Func)
	s.program, s.shader, s.state, s.vertex = program, shader, state, shader.Stage == ir.Vertex
	s.constants, s.writers = s.constants[:0], reuse.Zeroed(s.writers, int(s.F.End()))
	s.demotes, s.discarder, s.ports = false, 0, ports{}
	s.demoted = s.F.Has(ir.OpDemote) && s.F.Has(ir.OpLoop)
	switch {
	case shader.PerSample:
		s.Lacks("shading each sample")
	case (shader.KeepDenorms|shader.RoundToZero)&32 != 0:
		s.Lacks("floats that keep denormals or round towards zero")
	}
	s.layOutArrays()
	if s.Span(s.F.Body()); s.Err == nil {
		s.writeOutputs()
		s.Sweep()
	}
	return s.Err
}

// Instruction implements [isel.LaneSelector].
func (s *selector) Instruction(v ir.Value, in *ir.Inst) {
	before := len(s.Insts)
	switch in.Op {
	case ir.OpDiscard, ir.OpDemote:
		s.discard(in.Arg(0))
		s.demotes = s.demotes || in.Op == ir.OpDemote
	case ir.OpLoadInput:
		s.Set(v, s.input(in))
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpSystemValue:
		s.Define(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadMem:
		s.load(v, in)
	case ir.OpStoreMem:
		s.store(in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch:
		s.texture(v, in)
	case ir.OpTexSize:
		s.Define(v, func(axis int) operand { return s.textureWord(v, abi.TextureSize, axis) })
	case ir.OpTexLevels:
		s.Set(v, s.textureWord(v, abi.TextureLevels, 0))
	case ir.OpLoadTarget:
		s.loadTarget(v)
	default:
		result := s.arithmetic(v, in)
		s.Set(v, result)
		if n := len(s.Insts); n > before && result == isel.InCell(s.Insts[n-1].Dst[0]) && operationOf(&s.Insts[n-1]).op < pp.NumOps {
			s.writers[v] = int32(n)
		}
	}
}

// Constant implements [isel.LaneSelector].
func (s *selector) Constant(t ir.Type, bits uint64) operand {
	switch {
	case t == ir.F32:
		return s.word(abi.Word{Kind: abi.Literal, Value: uint32(bits)})
	case t.IsFloat():
		return s.literal(float32(ir.DecodeFloat(bits, t.Bits())))
	}
	return s.literal(float32(int32(bits)))
}

// SameConstant implements [isel.LaneSelector].
func (s *selector) SameConstant(a, b vec4.Operand) bool { return s.wordOf(a) == s.wordOf(b) }

// Plain implements [isel.LaneSelector].
func (s *selector) Plain(o operand) operand {
	switch {
	case !o.Neg && !o.Abs:
		return s.loaded(o)
	case s.vertex:
		return s.emit(pp.Mul, o, s.literal(1))
	}
	return s.emit(pp.Mov, o)
}

// EndBlock implements [isel.LaneSelector].
func (s *selector) EndBlock() {
	s.varyings, s.inverseW = [numOrigins][vec4.Lanes]vec4.Cell{}, operand{}
	s.demoted, s.discarder = s.demoted || s.demotes, 0
}

// append adds an instruction without a result.
func (s *selector) append(o operation, operands ...operand) *vec4.Inst {
	var sources [3]vec4.Source
	for i, x := range operands {
		sources[i] = s.loaded(x).Source()
	}
	in := s.Append()
	in.Op, in.Src = o.key(), sources
	return in
}

// result gives an instruction its one result.
func (s *selector) result(in *vec4.Inst, traits vec4.Traits) operand {
	in.Width, in.Traits, in.Dst[0] = 1, traits, s.NewCell()
	return isel.InCell(in.Dst[0])
}

// emit adds arithmetic.
func (s *selector) emit(op opcode, operands ...operand) operand {
	in := s.append(operation{op: op}, operands...)
	if op >= pp.Rcp { // which only a scalar unit has
		return s.result(in, 0)
	}
	return s.result(in, vec4.PerLane)
}

// results gives an instruction a group of results, one for each bit of a mask.
func (s *selector) results(in *vec4.Inst, mask uint8) [vec4.Lanes]vec4.Cell {
	var first vec4.Cell
	in.Width = vec4.Lanes
	for lane := range in.Dst {
		if mask>>lane&1 == 0 {
			continue
		}
		if in.Dst[lane] = s.NewCell(); first == 0 {
			first = in.Dst[lane]
		}
		s.Join(first, in.Dst[lane])
	}
	return in.Dst
}

// inRegister returns an operand that a unit without constants or modifiers can read.
func (s *selector) inRegister(o operand) operand {
	if o = s.Plain(o); o.IsConstant() && !s.vertex {
		return s.Copied(o)
	}
	return o
}

// sourceOf makes one source of some operands.
func (s *selector) sourceOf(operands []operand) vec4.Source {
	for i, o := range operands {
		operands[i] = s.loaded(o)
	}
	return s.SourceOf(operands)
}

// A test holds where two operands have one of some orders.
type test struct {
	cond pp.Cond
	x, y operand
}

// orders holds the test of each comparison.
var orders = [ir.NumOps]pp.Cond{ir.OpFEq: pp.Equal, ir.OpFNe: pp.Less | pp.Greater, ir.OpFLt: pp.Less, ir.OpFGe: pp.Greater | pp.Equal}

// test returns the cheapest way for a branch to find out a boolean. The branch unit has no modifiers.
func (s *selector) test(v ir.Value) test {
	switch in := s.F.Inst(v); {
	case in.Op == ir.OpNot:
		return s.test(in.Arg(0)).opposite()
	case orders[in.Op] != 0 && in.Flags&ir.Exact == 0:
		if x, y := s.Value(in.Arg(0)), s.Value(in.Arg(1)); s.vertex || !x.Neg && !x.Abs && !y.Neg && !y.Abs {
			return test{orders[in.Op], x, y}
		}
	}
	return test{pp.Less | pp.Greater, s.Value(v), s.literal(0)}
}

func (t test) opposite() test { return test{pp.Always &^ t.cond, t.x, t.y} }

// discard takes over the condition of any that the block has already. Since a discard must wait for the
// block's derivatives, each would otherwise keep a register.
func (s *selector) discard(cond ir.Value) {
	t, value := s.test(cond), s.Value(cond)
	if s.discarder > 0 {
		s.Insts[s.discarder-1] = vec4.Inst{Kind: mach.Erased}
		value = s.logic(ir.OpOr, s.discards, value)
		t = test{pp.Less | pp.Greater, value, s.literal(0)}
	}
	if s.is(s.Value(cond), 1) {
		t = test{cond: pp.Always}
	}
	s.append(operation{op: opDiscard, detail: uint32(t.cond)}, t.x, t.y).Traits = vec4.Ordered
	s.discarder, s.discards = len(s.Insts), value
}

// Test implements [isel.LaneSelector]. The vertex processor branches on a number that is not zero.
func (s *selector) Test(cond ir.Value) (swapped bool) {
	if s.skip = s.test(cond).opposite(); !s.vertex {
		return false
	}
	switch t := &s.skip; {
	case t.cond == pp.Less|pp.Greater && s.is(t.y, 0):
	case t.cond == pp.Equal && t.x == s.Value(cond):
		t.x = s.not(t.x)
	default:
		t.x = s.compare(t.cond, t.x, t.y)
	}
	s.skip.y = operand{}
	return false
}

// Branch implements [isel.LaneSelector].
func (s *selector) Branch() {
	s.append(operation{op: opBranch, detail: uint32(s.skip.cond)}, s.skip.x, s.skip.y).Kind = mach.If
}
