package xe

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A selector turns a shader into code, in one forward walk. Constants, pushed uniforms, flat
// inputs, modifiers and bitcasts become operands and make no instruction.
type selector struct {
	builder
	*survey
	program      *ir.Program
	state        abi.State
	constantData []byte
	options      selection
	isel.Refusal

	values  []operand // by scalar value
	vectors isel.Vectors[operand]
	writers []int32 // by value: the instruction that finished it, if it may saturate

	// What has been computed under control flow is forgotten when its region ends.
	replaced []replacement
	recent   []recentRead

	residencies []residency

	arrays  []surfaceArray
	regions isel.Regions
	test    condition               // for the next if
	outputs [ir.NumSlots][4]operand // stored, and not yet sent
	entry   []operand               // of the vertex that is being sent
	urb     urbState
	halts   bool
}

// A selection says how to trade registers for instructions.
type selection struct {
	// thrifty keeps tuples short-lived and uses only the lane file, so that anything can be spilled.
	thrifty bool
	// pinned keeps the scheduler from stretching the life of a response, which cannot be spilled.
	pinned bool
	// scalars allows uniform arithmetic to be done once a thread.
	scalars bool
	simd    int
}

type replacement struct {
	value ir.Value
	was   operand
}

func (s *selector) run(p *pipeline, stage ir.Stage, options selection) error {
	s.code.reset()
	s.survey, s.program, s.options, s.Err, s.halts = &p.surveys[stage], p.program, options, nil, false
	old := s.state
	s.state = p.states[stage]
	s.crowded = len(s.state.Elements) > maxRoomyElements
	s.state.Push = append(old.Push[:0], s.state.Push...)
	s.state.Surfaces, s.state.Samplers, s.state.Params = old.Surfaces[:0], old.Samplers[:0], old.Params[:0]
	s.values, s.writers = reuse.Resized(s.values, int(s.f.End())), reuse.Zeroed(s.writers, int(s.f.End()))
	s.replaced, s.recent, s.residencies = s.replaced[:0], s.recent[:0], s.residencies[:0]
	s.startBlock()
	s.scalars = false
	s.clearOutputs()

	s.vectors.Reset(s.f)
	s.regions.Start(s, s.f, &s.Func)
	s.bindResources()
	s.begin()
	s.span(s.f.Body())
	s.end()
	s.Finish()
	s.pushExtras()
	return s.Err
}

// span selects the live code in a span, but for the exit that ends it.
func (s *selector) span(span ir.Span) {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		in := s.f.Inst(v)
		if !s.uses.Live(v) || s.notes[v].fused || in.Op.Is(ir.Floating|ir.Exit) {
			continue
		}
		s.scalars = s.options.scalars && !s.notes[v].wantsLanes
		if in.Op.Is(ir.PerLane) {
			s.values[v] = s.arithmetic(v, in)
		} else {
			s.other(v, in)
		}
	}
}

func (s *selector) other(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpVec: // its users take its arguments
	case ir.OpSwizzle:
		s.values[v] = s.lane(in.Arg(0), int(in.Imm))
	case ir.OpIf:
		s.flushPatchOutputs()
		s.regions.If(s.f.If(v))
	case ir.OpLoop:
		s.flushPatchOutputs()
		s.regions.Loop(s.f.Loop(v))
	case ir.OpSystemValue:
		s.defineLanes(v, func(lane int) operand { return s.systemValue(ir.SystemValue(in.Imm), lane) })
	case ir.OpLoadInput:
		s.values[v] = s.loadInput(v, in).as(typeOf(in.Type))
	case ir.OpLoadOutput:
		s.values[v] = s.loadPatchOutput(in).as(typeOf(in.Type))
	case ir.OpStoreOutput:
		s.storeOutput(in)
	case ir.OpEmitVertex:
		s.emitVertex(int(in.Imm))
	case ir.OpEndPrimitive:
		s.endPrimitive()
	case ir.OpDdx, ir.OpDdy:
		s.values[v] = s.saturable(v, s.derivative(in))
	case ir.OpDiscard, ir.OpDemote:
		s.discard(v, in)
	case ir.OpLoadTarget:
		s.loadTarget(v)
	case ir.OpIsHelper:
		s.values[v] = s.isHelper()
	case ir.OpLoadMem:
		s.loadMemory(v, in)
	case ir.OpStoreMem:
		s.storeMemory(in)
	case ir.OpAtomicMem:
		s.atomicMemory(v, in)
	case ir.OpBufferSize:
		s.values[v] = s.bufferSize(in)
	case ir.OpBufferAddress:
		s.bufferAddress(v, in)
	case ir.OpIsResident:
		s.values[v] = s.isResident(in.Arg(0))
	case ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		s.image(v, in)
	case ir.OpTexSize, ir.OpTexLevels, ir.OpTexSamples:
		s.queryTexture(v, in)
	case ir.OpTex, ir.OpTexLod, ir.OpTexGrad, ir.OpTexFetch, ir.OpTexGather, ir.OpTexQueryLod:
		s.texture(v, in)
	case ir.OpBarrier:
		s.barrier(in.Imm.Barrier())
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle, ir.OpReduce:
		s.values[v] = s.subgroup(in)
	default:
		panic("xe: " + in.Op.String() + " should have been lowered")
	}
}

// maybe returns the operand of a scalar, which may be undefined.
func (s *selector) maybe(v ir.Value) operand {
	switch in := s.f.Inst(v); {
	case in.Op == ir.OpUndef:
		return undefined
	case in.Op != ir.OpConst:
		return s.values[v]
	case in.Type == ir.Bool:
		return number(-int(in.Imm))
	default:
		return fixed(isa.Imm(typeOf(in.Type), uint32(in.Imm)))
	}
}

// value returns the operand of a scalar, with any modifiers. Where that is undefined, it is zero.
func (s *selector) value(v ir.Value) operand { return orZero(s.maybe(v), typeOf(s.f.Type(v))) }

func orZero(o operand, t isa.Type) operand {
	if o.isUndefined() {
		return fixed(isa.Imm(t, 0))
	}
	return o
}

// plain returns the operand of a scalar, without modifiers.
func (s *selector) plain(v ir.Value) operand {
	o := s.value(v)
	if o.hasModifiers() {
		s.replaced = append(s.replaced, replacement{v, o})
		o = s.unmodified(o)
		s.values[v] = o
	}
	return o
}

// lane returns one lane of a vector or a scalar, which may be undefined.
func (s *selector) lane(v ir.Value, i int) operand { return s.vectors.Lane(v, i, s.maybe) }

// defineLanes gives a scalar or a vector its operands, asking only for the lanes that are used.
func (s *selector) defineLanes(v ir.Value, lane func(i int) operand) {
	t := typeOf(s.f.Type(v))
	s.values[v] = s.vectors.Define(v, s.used.Of(v), undefined, func(i int) operand { return lane(i).as(t) })
}

// Scoped implements [isel.Selector].
func (s *selector) Scoped(span ir.Span) {
	replaced, recent := len(s.replaced), len(s.recent)
	s.span(span)
	s.flushPatchOutputs()
	for i := len(s.replaced) - 1; i >= replaced; i-- {
		s.values[s.replaced[i].value] = s.replaced[i].was
	}
	s.replaced, s.recent = s.replaced[:replaced], s.recent[:recent]
}

// A recentRead is the response to a message that later loads may share.
type recentRead struct {
	what     readKey
	response mach.Ref
}

type readKey struct {
	buffer         abi.Surface
	place          int
	offset, vertex ir.Value
}

// sharedReads bounds how many responses are kept in registers for the sake of sharing.
const sharedReads = 6

// readOnce returns the response of an equal read that is still at hand, or else makes the read.
func (s *selector) readOnce(key readKey, read func() mach.Ref) mach.Ref {
	for _, r := range s.recent[max(0, len(s.recent)-sharedReads):] {
		if r.what == key && !s.options.thrifty {
			return r.response
		}
	}
	response := read()
	s.recent = append(s.recent, recentRead{key, response})
	return response
}
