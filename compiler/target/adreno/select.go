package adreno

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// A selector turns a shader into code. Constants, uniforms, modifiers and bitcasts become operands
// and make no instruction. An instruction may take in the work of those that made its operands,
// and a sweep at the end erases any that are then unused.
type selector struct {
	builder
	*stage
	options
	program *ir.Program
	isel.Refusal

	regions  isel.Regions
	uniforms isel.Uniforms
	plan     opt.Preamble
	ranges   ir.Ranges
	place    opt.Place // the part that is being selected

	values  []operand // by scalar value
	vectors isel.Vectors[operand]
	writers []int32 // by value: the detail of the instruction that finished it
	read    []bool

	fiber     operand // its place in the wave, if that is needed
	test      condition
	depth     int
	indexings []indexing
	interfaces
}

type options struct{ thrifty, preamble, prefetch bool }

func (s *selector) run(p *pipeline, stage *stage, options options) error {
	s.reset()
	s.stage, s.program, s.options, s.builder.thrifty, s.Err = stage, p.program, options, options.thrifty, nil
	old := &s.state
	s.state = abi.State{
		Stage: stage.shader.Stage, Execution: stage.shader.Execution, Resources: len(p.program.Resources),
		SharedBytes: int(stage.shader.SharedSize), PrivateBytes: int(stage.shader.ScratchSize),
		In: stage.in, Out: stage.out, Patch: stage.patch, Chained: stage.chained, BranchStack: stage.branchStack,
		Uploads: old.Uploads[:0], Values: old.Values[:0], Inputs: old.Inputs[:0], Prefetches: old.Prefetches[:0],
		Varyings: old.Varyings[:0], Outputs: old.Outputs[:0],
	}
	s.state.InputPrimitive, s.state.DoubleWave = stage.domain, s.state.PrefersDoubleWave() && !stage.seesSubgroup
	s.values, s.writers = reuse.Zeroed(s.values, int(s.f.End())), reuse.Zeroed(s.writers, int(s.f.End()))
	s.recent, s.indexInA0 = s.recent[:0], 0
	s.ranges.Reset(s.f)
	s.vectors.Reset(s.f)
	s.regions.Start(s, s.f, &s.Func)
	s.forgetInterfaces()

	s.layOutConstants(p.constRoom())
	s.selectPreamble()
	s.place = opt.InBody
	s.begin()
	s.span(s.f.Body())
	s.end()
	s.prependInputs()
	s.Finish()
	s.read = s.Sweep(s.read)
	s.state.Consts = int(ir.AlignUp(uint32(s.state.FirstValue+len(s.state.Values)), abi.UploadBytes/4)) / 4
	return s.Err
}

// span selects the live code in a span, but for the exit that ends it.
func (s *selector) span(span ir.Span) {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		if s.depth == 0 && v <= s.firstKill && s.firstKill < s.f.Next(v) {
			s.readRemainingVaryings(v)
		}
		if s.plan.Place(v)&opt.InBody != 0 && s.uses.Live(v) {
			s.instruction(v)
		}
	}
}

func (s *selector) instruction(v ir.Value) {
	in := s.f.Inst(v)
	switch {
	case in.Op.Is(ir.PerLane):
		s.values[v] = s.arithmetic(v, in)
	case !in.Op.Is(ir.Floating | ir.Exit):
		s.other(v, in)
	}
}

func (s *selector) other(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpVec: // its users take its arguments
	case ir.OpSwizzle:
		s.values[v] = s.lane(in.Arg(0), int(in.Imm))
	case ir.OpIf:
		s.regions.If(s.f.If(v))
	case ir.OpLoop:
		s.regions.Loop(s.f.Loop(v))
	case ir.OpSystemValue:
		s.defineLanes(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadInput, ir.OpLoadOutput:
		s.values[v] = s.loadInterface(v, in)
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpLoadTarget:
		s.loadTarget(v)
	case ir.OpDdx, ir.OpDdy:
		s.values[v] = s.derivative(in.Op, in.Imm != 0, s.value(in.Arg(0)))
	case ir.OpDiscard, ir.OpDemote:
		s.kill(v, in)
	case ir.OpLoadMem:
		s.loadMemory(v, in)
	case ir.OpStoreMem:
		s.storeMemory(v, in)
	case ir.OpAtomicMem:
		s.values[v] = s.atomicMemory(v, in)
	case ir.OpBufferSize:
		s.values[v] = s.op2(isa.OpShlB, s.part(s.resourceSize(v, 1), 0), number(2))
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		s.image(v, in)
	case ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		s.queryTexture(v, in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch, ir.OpTexGather, ir.OpTexQueryLod:
		s.texture(v, in)
	case ir.OpBarrier:
		s.barrier(in.Imm.Barrier())
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle:
		s.acrossWave(v, in)
	default:
		panic("adreno: " + in.Op.String() + " should have been lowered")
	}
}

// maybe returns the operand of a scalar, which may be undefined.
func (s *selector) maybe(v ir.Value) operand {
	if in := s.f.Inst(v); in.Op == ir.OpConst {
		return immediate(in.Type, uint64(in.Imm))
	}
	return s.values[v]
}

// value returns the operand of a scalar, with any modifiers. Where that is undefined, it is zero.
func (s *selector) value(v ir.Value) operand {
	if o := s.maybe(v); o.Kind != isa.None {
		return o
	}
	return immediate(s.f.Type(v), 0)
}

// bits returns the operand of a scalar, without modifiers.
func (s *selector) bits(v ir.Value) operand { return s.plain(s.value(v)) }

// made returns the instruction of a value if it has a given op, and its operands are at hand.
func (s *selector) made(v ir.Value, op ir.Op) *ir.Inst {
	if in := s.f.Inst(v); in.Op == op && s.plan.Place(v)&s.place != 0 {
		return in
	}
	return nil
}

// lane returns one lane of a vector or a scalar, which is zero where it is undefined.
func (s *selector) lane(v ir.Value, i int) operand { return s.vectors.Lane(v, i, s.value) }

// appendLanes appends the lanes of a value, if there is one.
func (s *selector) appendLanes(parts []operand, v ir.Value) []operand {
	return s.vectors.AppendLanes(parts, v, s.value)
}

// vector returns the lanes of a value in neighbouring registers.
func (s *selector) vector(v ir.Value) operand {
	return s.tuple(s.appendLanes(make([]operand, 0, 4), v)...)
}

// defineLanes gives a scalar or a vector its operands, asking only for the lanes that are used.
func (s *selector) defineLanes(v ir.Value, lane func(i int) operand) {
	s.values[v] = s.vectors.Define(v, s.used.Of(v), operand{}, lane)
}

// defineResult gives a value the lanes of a result.
func (s *selector) defineResult(v ir.Value, result operand) {
	s.defineLanes(v, func(i int) operand { return s.part(result, i) })
}

// A condition is a predicate register, or its opposite.
type condition struct {
	ref      mach.Ref
	inverted bool
}

// predicate computes a boolean afresh into a predicate register.
func (s *selector) predicate(v ir.Value) condition {
	if not := s.made(v, ir.OpNot); not != nil {
		c := s.predicate(not.Arg(0))
		return condition{c.ref, !c.inverted}
	}
	dst := cellAt(s.NewTuple(predicateFile, 1), false)
	switch in := s.made(v, s.f.Op(v)); {
	case in != nil && ir.OpFEq <= in.Op && in.Op <= ir.OpUGe:
		s.compareInto(dst, in)
		return condition{ref: dst.ref}
	case in != nil && (in.Op == ir.OpAnd || in.Op == ir.OpOr):
		return condition{dst.ref, s.logicInto(dst, in)}
	}
	o := s.value(v)
	s.op2Into(dst, isa.OpCmpsS, o.bare(), number(0)).Cond = isa.NE
	return condition{dst.ref, o.reading == inverted}
}

// dependOn makes the last instruction read a condition.
func (s *selector) dependOn(c condition, lead int8) {
	in := s.last()
	in.Src[mach.Predicate], in.Lead[mach.Predicate] = c.ref, lead
	if src := &s.details[in.Detail].Src[0]; c.inverted {
		*src = isa.Operand{Kind: isa.Reg, Mods: isa.Neg}
	} else {
		*src = isa.Operand{Kind: isa.Reg}
	}
}

// Scoped implements [isel.Selector].
func (s *selector) Scoped(span ir.Span) {
	recent := len(s.recent)
	s.depth++
	s.span(span)
	s.depth--
	s.recent = s.recent[:recent]
}

// Carry implements [isel.Selector].
func (s *selector) Carry(v ir.Value) {
	half := s.f.Type(v).Bits() == 16
	s.values[v] = cellAt(s.NewCarried(fileOf(half)), half)
}

// Source implements [isel.Selector].
func (s *selector) Source(v ir.Value) (cell mach.Ref, computed bool) {
	o := s.maybe(v)
	return o.ref, !o.isCell() && o.Kind != isa.None
}

// Move implements [isel.Selector].
func (s *selector) Move(to mach.Ref, v ir.Value) {
	s.move(cellAt(to, s.File(to) == halfFile), s.maybe(v))
}

// Test implements [isel.Selector].
func (s *selector) Test(cond ir.Value) { s.test = s.predicate(cond) }

// Branch implements [isel.Selector].
func (s *selector) Branch(inverted bool) {
	s.marker(mach.If)
	s.dependOn(condition{s.test.ref, s.test.inverted != inverted}, otherLead-1)
}

// Mark implements [isel.Selector].
func (s *selector) Mark(kind mach.Kind) { s.marker(kind) }
