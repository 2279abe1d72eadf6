package rogue

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
)

// A selector turns a shader into code. Constants, uniforms, attributes, flat inputs and modifiers become
// operands and make no instruction. A group may take in the work of those that made its operands, and a
// sweep at the end erases any that are then unused.
//
// A half float is held as the float that it equals, and a 16-bit integer with any bits above it.
type selector struct {
	builder
	survey
	isel.Refusal

	regions isel.Regions
	test    condition // for the next if
	values  []operand // by scalar value
	vectors isel.Vectors[operand]
	read    []bool
	interfaces
}

func (s *selector) run(thrifty bool) error {
	s.Reset()
	s.details, s.literals, s.recent = s.details[:0], s.literals[:0], s.recent[:0]
	s.thrifty, s.sharedWords, s.Err = thrifty, 0, nil
	old := &s.state
	s.state = abi.State{
		Stage: s.shader.Stage, Execution: s.shader.Execution, ScratchBytes: int(s.shader.ScratchSize), ConstantData: s.shader.ConstantData,
		Shared: old.Shared[:0], VertexIn: old.VertexIn[:0], Outputs: old.Outputs[:0], Planes: old.Planes[:0], Targets: old.Targets[:0],
	}
	s.values = reuse.Zeroed(s.values, int(s.f.End()))
	s.vectors.Reset(s.f)
	s.regions.Start(s, s.f, &s.Func)
	for _, r := range s.uploads {
		s.block(abi.Block{Kind: abi.Upload, Count: uint16(r.Count * uploadBytes / 4), Resource: r.Buffer, Detail: uint32(r.Start * uploadBytes)})
	}
	s.begin()
	s.span(s.f.Body())
	s.end()
	s.Finish()
	s.read = s.Sweep(s.read)
	return s.Err
}

// span selects the live code in a span, but for the exit that ends it.
func (s *selector) span(span ir.Span) {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		switch in := s.f.Inst(v); {
		case !s.uses.Live(v) || in.Op.Is(ir.Floating|ir.Exit):
		case in.Op.Is(ir.PerLane):
			s.values[v] = s.arithmetic(in)
		default:
			s.other(v, in)
		}
	}
}

func (s *selector) other(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpVec: // its users take its arguments
	case ir.OpSwizzle:
		s.values[v] = s.lane(in.Arg(0), ir.Swizzle(in.Imm).Lane(0))
	case ir.OpIf:
		s.regions.If(s.f.If(v))
	case ir.OpLoop:
		s.regions.Loop(s.f.Loop(v))
	case ir.OpSystemValue:
		s.defineLanes(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadInput:
		s.values[v] = s.input(in)
	case ir.OpStoreOutput:
		s.stored[in.Imm.IO().Slot][in.Imm.IO().Component] = in.Arg(2)
	case ir.OpLoadTarget:
		s.defineLanes(v, s.behind)
	case ir.OpDdx, ir.OpDdy:
		s.values[v] = s.derivative(in)
	case ir.OpDiscard:
		s.dropped = in.Arg(0)
	case ir.OpLoadMem:
		s.loadMemory(v, in)
	case ir.OpStoreMem:
		s.storeMemory(in)
	case ir.OpAtomicMem:
		s.values[v] = s.atomicMemory(in)
	case ir.OpBufferSize:
		s.values[v] = s.descriptor(abi.BufferSize, in.Arg(0), 0)
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		s.image(v, in)
	case ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		first := [...]abi.Property{abi.Extent, abi.Levels, abi.Samples}[in.Op-ir.OpTexSize]
		s.defineLanes(v, func(i int) operand { return s.property(s.f.Args(v)[ir.TexTexture], first+abi.Property(i)) })
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch, ir.OpTexGather, ir.OpTexQueryLod:
		s.texture(v, in)
	case ir.OpBarrier:
		s.barrier(in.Imm.Barrier())
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle:
		s.values[v] = s.exchange(in)
	default:
		panic("rogue: " + in.Op.String() + " should have been lowered")
	}
}

// maybe returns the operand of a scalar, which may be undefined.
func (s *selector) maybe(v ir.Value) operand {
	switch in := s.f.Inst(v); {
	case in.Op != ir.OpConst:
		return s.values[v]
	case in.Type == ir.Bool:
		return pick.If(in.Imm != 0, one, zero)
	case in.Type == ir.F16:
		return word(math.Float32bits(float32(ir.DecodeFloat(uint64(in.Imm), 16))))
	default:
		return word(uint32(in.Imm))
	}
}

// value returns the operand of a scalar, with any modifiers. Where that is undefined, it is zero.
func (s *selector) value(v ir.Value) operand {
	if o := s.maybe(v); o.isDefined() {
		return o
	}
	return zero
}

// lane returns one lane of a vector or a scalar, which is zero where it is undefined.
func (s *selector) lane(v ir.Value, i int) operand { return s.vectors.Lane(v, i, s.value) }

// appendLanes appends the lanes of a value, if there is one.
func (s *selector) appendLanes(parts []operand, v ir.Value) []operand {
	return s.vectors.AppendLanes(parts, v, s.value)
}

// defineLanes gives a scalar or a vector its operands, asking only for the lanes that are used.
func (s *selector) defineLanes(v ir.Value, lane func(i int) operand) {
	s.values[v] = s.vectors.Define(v, s.used.Of(v), zero, lane)
}

// defineResult gives a value the words of a result.
func (s *selector) defineResult(v ir.Value, result operand) {
	s.defineLanes(v, func(i int) operand { return s.part(result, i) })
}

// Scoped implements [isel.Selector].
func (s *selector) Scoped(span ir.Span) {
	recent := len(s.recent)
	s.span(span)
	s.recent = s.recent[:recent]
}

// Carry implements [isel.Selector].
func (s *selector) Carry(v ir.Value) { s.values[v] = cellAt(s.NewCarried(mach.PerLane)) }

// Source implements [isel.Selector].
func (s *selector) Source(v ir.Value) (cell mach.Ref, computed bool) {
	o := s.maybe(v)
	return o.ref, !o.isCell() && o.isDefined()
}

// Move implements [isel.Selector].
func (s *selector) Move(to mach.Ref, v ir.Value) { s.move(cellAt(to), s.maybe(v)) }

// Test implements [isel.Selector]. What the test needs is built here, since copies may follow.
func (s *selector) Test(cond ir.Value) {
	s.test = s.condition(cond)
	s.test.x, s.test.y = s.unfloored(s.test.x), s.unfloored(s.test.y)
}

// Branch implements [isel.Selector].
func (s *selector) Branch(inverted bool) { s.branch(pick.If(inverted, s.test.not(), s.test)) }

// Mark implements [isel.Selector].
func (s *selector) Mark(kind mach.Kind) { s.mark(kind) }
