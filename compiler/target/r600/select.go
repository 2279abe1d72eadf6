package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A selector turns a shader into code. Constants, uniforms, modifiers and bitcasts become operands and
// make no instruction. A boolean is 0 or all ones, and a 16-bit value is in the low half of a cell.
type selector struct {
	builder
	*stage
	program *ir.Program
	state   abi.State
	isel.Refusal

	regions isel.Regions
	ranges  ir.Ranges

	values []operand // by value; for a vector or a pair, the place of its first lane in parts
	parts  []operand
	test   ir.Value
	loops  []int // the markers of those that are open

	spills, fills int64
	kindRun       []abi.Binding
	interfaces
}

func (s *selector) run(program *ir.Program, stage *stage) error {
	s.reset(int(stage.f.End()) * 3 / 2)
	s.stage, s.program, s.Err, s.spills, s.fills, s.isPixel = stage, program, nil, 0, 0, stage.role == abi.PS
	s.startState()
	s.values, s.parts = reuse.Zeroed(s.values, int(s.f.End())), s.parts[:0]
	s.ranges.Reset(s.f)
	s.regions.Start(s, s.f, &s.Func)
	s.begin()
	s.span(s.f.Body())
	s.end()
	s.sweep()
	s.placeInputs()
	s.checkLimits()
	return s.Err
}

// span selects the live code in a span, but for the exit that ends it.
func (s *selector) span(span ir.Span) {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		switch in := s.f.Inst(v); {
		case !s.uses.Live(v) || in.Op.Is(ir.Floating|ir.Exit):
		case in.Op.Is(ir.PerLane):
			s.values[v] = s.perLane(in)
		default:
			s.other(v, in)
		}
	}
}

func (s *selector) other(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpVec: // its users take its arguments
	case ir.OpSwizzle:
		s.values[v] = s.lane(in.Arg(0), int(in.Imm&15))
	case ir.OpIf:
		s.regions.If(s.f.If(v))
	case ir.OpLoop:
		s.regions.Loop(s.f.Loop(v))
	case ir.OpSystemValue:
		var lanes [4]operand
		for i := range in.Type.Lanes() {
			lanes[i] = s.systemValue(ir.SystemValue(in.Imm), i)
		}
		s.define(v, lanes)
	case ir.OpLoadInput, ir.OpLoadOutput:
		s.values[v] = s.loadInterface(in)
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpEmitVertex, ir.OpEndPrimitive:
		s.emitVertex(in)
	case ir.OpDiscard, ir.OpDemote:
		c := s.comparison(in.Arg(0), false)
		s.into(relations[c.relation].kill, operand{}, c.x, c.y, operand{})
		s.last().Traits = mach.Reads
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle, ir.OpReduce:
		s.Lacks("subgroup operations")
	case ir.OpBarrier:
		s.barrier(in.Imm.Barrier())
	default:
		s.define(v, s.access(v, in))
	}
}

// access selects what goes through a fetch, or to memory.
func (s *selector) access(v ir.Value, in *ir.Inst) (lanes [4]operand) {
	switch in.Op {
	case ir.OpLoadMem:
		return s.loadMemory(in)
	case ir.OpStoreMem:
		s.storeMemory(in)
	case ir.OpAtomicMem:
		lanes[0] = s.atomicMemory(in, in.Imm.Access().Atomic, s.value(in.Arg(1)), s.value(in.Arg(2)), s.value(in.Arg(3)), s.uses.Count(v) > 0)
	case ir.OpBufferSize:
		return s.bufferSize(s.resource(in.Arg(0), abi.Buffer, ir.StorageBuffer))
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		return s.image(v, in)
	case ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		return s.queryTexture(v, in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch, ir.OpTexGather, ir.OpTexQueryLod:
		return s.texture(v, in)
	case ir.OpLoadTarget:
		return s.loadTarget()
	case ir.OpDdx, ir.OpDdy:
		return s.derivatives(isa.FetchDdx+isa.FetchOp(in.Op-ir.OpDdx), uint8(in.Imm), [4]operand{s.value(in.Arg(0))})
	default:
		panic("r600: " + in.Op.String() + " should have been lowered")
	}
	return lanes
}

// value returns the operand of a scalar, with any modifiers. Where that is undefined or absent, it is zero.
func (s *selector) value(v ir.Value) operand {
	if o := s.values[v]; o.kind != absent {
		return o
	}
	switch in := s.f.Inst(v); {
	case in.Op != ir.OpConst:
		return number(0)
	case in.Type == ir.Bool:
		return number(-int(in.Imm))
	default:
		return number(int(in.Imm))
	}
}

// made returns the instruction of a value if it has a given op.
func (s *selector) made(v ir.Value, op ir.Op) *ir.Inst {
	if in := s.f.Inst(v); in.Op == op {
		return in
	}
	return nil
}

// lane returns one lane of a vector or a scalar.
func (s *selector) lane(v ir.Value, i int) operand {
	if v, i = isel.LaneOf(s.f, v, i); i < 0 {
		return s.value(v)
	}
	return s.parts[int(s.values[v].value)+i]
}

// lanes returns all those of a value, if there is one.
func (s *selector) lanes(v ir.Value) (lanes [4]operand) {
	for i := range s.f.Type(v).Lanes() {
		lanes[i] = s.lane(v, i)
	}
	return lanes
}

// define gives a scalar or a vector its operands.
func (s *selector) define(v ir.Value, lanes [4]operand) {
	if s.values[v] = lanes[0]; s.f.Type(v).Lanes() > 1 {
		s.values[v] = s.keep(lanes[:]...)
	}
}

// keep returns what stands for several operands.
func (s *selector) keep(parts ...operand) operand {
	s.parts = append(s.parts, parts...)
	return number(len(s.parts) - len(parts))
}

// Scoped implements [isel.Selector].
func (s *selector) Scoped(span ir.Span) {
	outer, recent := s.scope, len(s.recent)
	s.scope, s.closed = scope(len(s.closed)), append(s.closed, false)
	s.span(span)
	s.closed[s.scope], s.scope, s.recent = true, outer, s.recent[:recent]
}

// Carry implements [isel.Selector].
func (s *selector) Carry(v ir.Value) { s.values[v] = cellAt(s.NewCarried(mach.PerLane)) }

// Source implements [isel.Selector].
func (s *selector) Source(v ir.Value) (cell mach.Ref, computed bool) {
	o := s.value(v)
	return o.ref(), o != cellAt(o.ref())
}

// Move implements [isel.Selector].
func (s *selector) Move(to mach.Ref, v ir.Value) {
	if cell, computed := s.Source(v); computed {
		s.move(cellAt(to), s.value(v))
	} else {
		s.Insts, s.hasCopies = append(s.Insts, mach.Inst{Kind: mach.Copy, Dst: to, Src: [4]mach.Ref{cell}}), true
	}
}

// Test implements [isel.Selector].
func (s *selector) Test(cond ir.Value) { s.test = cond }

// Branch implements [isel.Selector].
func (s *selector) Branch(inverted bool) { s.branchOn(s.comparison(s.test, inverted)) }

func (s *selector) branchOn(c comparison) {
	s.into(relations[c.relation].branch, operand{}, c.x, c.y, operand{})
	s.Mark(mach.If)
}

// Mark implements [isel.Selector].
func (s *selector) Mark(kind mach.Kind) {
	switch kind {
	case mach.Loop:
		s.loops = append(s.loops, len(s.Insts))
	case mach.EndLoop:
		s.loops = s.loops[:len(s.loops)-1]
	}
	s.Insts = append(s.Insts, mach.Inst{Kind: kind})
}

// keepHelpersOut bars the open loops to helpers, which get no result from an atomic and could wait for one for ever.
func (s *selector) keepHelpersOut() {
	for _, marker := range s.loops {
		if s.isPixel {
			s.Insts[marker].Traits = mach.Writes
		}
	}
}
