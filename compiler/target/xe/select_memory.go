package xe

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// blockBytes is how much of a buffer one read brings in for constants that were not pushed.
const blockBytes = 64

func (s *selector) loadMemory(v ir.Value, in *ir.Inst) {
	t := typeOf(in.Type)
	if buffer, offset, ok := s.constantPlace(in); ok && s.loadConstants(v, buffer, offset, t) {
		return
	}
	if buffer, base, offset, _ := s.sharedPlace(in); s.readsBlock(v, buffer, base) {
		s.defineLanes(v, func(i int) operand { return s.fromBlock(buffer, base, offset+i*t.Size(), t) })
		return
	}
	traits := mach.Reads
	if in.IsPure() {
		traits = 0
	}
	if in.Imm.Access().Mode == ir.Private {
		address := s.scratchAddress(in.Arg(1))
		s.defineLanes(v, func(i int) operand {
			r := s.scratchRequest(abi.DwordRead, address, i)
			r.responses, r.traits = 1, traits
			return s.responded(s.send(&r), 0, t)
		})
		return
	}
	if bytes := in.Imm.Access().Bytes; bytes != 0 {
		r := s.bufferRequest(abi.ByteRead, in)
		r.responses, r.traits = 1, traits
		// The rest of the response's dword is undefined.
		if s.values[v] = s.responded(s.send(&r), 0, isa.D); !s.notes[v].onlyLowBits {
			s.values[v] = s.field(s.values[v], 0, 8*int(bytes))
		}
		return
	}
	r := s.bufferRequest(abi.UntypedRead, in)
	r.Components = s.usedLanes(v)
	r.responses, r.traits = bits.OnesCount8(r.Components), traits
	s.defineComponents(v, s.send(&r))
}

func (s *selector) readsBlock(v ir.Value, buffer abi.Surface, base ir.Value) bool {
	return s.notes[v].inBlock && s.options.scalars && s.hasRoomFor(buffer) && (s.notes[v].paired || s.value(base).isUniform())
}

// defineComponents gives a value the lanes of a response that holds only those that are used.
func (s *selector) defineComponents(v ir.Value, response mach.Ref) {
	s.defineLanes(v, func(i int) operand {
		return s.responded(response, bits.OnesCount8(s.usedLanes(v)&(1<<i-1)), isa.UD)
	})
}

// loadConstants defines a load from a known place as scalars, and reports whether it could.
func (s *selector) loadConstants(v ir.Value, buffer abi.Surface, offset int, t isa.Type) bool {
	_, firstPushed := pushed(s.state.Push, buffer, offset, t)
	_, lastPushed := pushed(s.state.Push, buffer, offset+(s.f.Type(v).Lanes()-1)*t.Size(), t)
	if (s.options.thrifty || !s.hasRoomFor(buffer)) && (!firstPushed || !lastPushed) {
		return false
	}
	s.defineLanes(v, func(i int) operand {
		at := offset + i*t.Size()
		if o, ok := pushed(s.state.Push, buffer, at, t); ok {
			return o
		}
		return s.fromBlock(buffer, ir.None, at, t)
	})
	return true
}

// fromBlock returns a scalar of a buffer, at an offset from a base that all channels share. That is None for the buffer's start.
func (s *selector) fromBlock(buffer abi.Surface, base ir.Value, at int, t isa.Type) operand {
	start := at &^ (blockBytes - 1)
	block := s.readOnce(readKey{buffer: buffer, place: start, offset: base}, func() mach.Ref {
		offset := number(start)
		if base != ir.None {
			if offset = s.plain(base); !offset.isUniform() {
				offset = offset.region(0, 1, 0)
			}
			if start != 0 {
				sum := s.newScalar(isa.D)
				s.append(isa.OpAdd, sum, s.inRegister(offset), number(start))
				offset = sum
			}
		}
		dst := inBlocks.vector(isa.UD)
		dst.ref = s.NewTuple(blockFile, blockBytes/isa.RegBytes)
		d := s.append(isa.OpSend, dst, offset)
		d.form, d.operand, s.last().Latency = formBlockLoad, uint32(s.surfaceIndex(buffer)), memoryLatency
		return dst.ref
	})
	o := inBlocks.scalar(at%isa.RegBytes, t)
	o.ref = block.At((at - start) / isa.RegBytes)
	return o
}

// bufferRequest starts a message to the memory that an access names, with its offsets.
func (s *selector) bufferRequest(kind abi.Kind, in *ir.Inst) (r request) {
	r.Kind, r.Bytes = kind, uint16(in.Imm.Access().Bytes)
	switch in.Imm.Access().Mode {
	case ir.Global:
		r.Kind, r.narrow, r.split = addressed[kind], true, 2
		r.add(s.value(in.Arg(1)), s.value(in.Arg(0)))
		return r
	case ir.Shared:
		r.Surface = abi.SurfaceShared
	case ir.Constant:
		r.Surface = s.surfaceIndex(abi.Surface{Kind: abi.ConstantBuffer})
	default:
		s.address(&r, in, abi.Resource, in.Arg(0))
	}
	if sum := s.f.Inst(in.Arg(1)); s.notes[in.Arg(1)].fused { // in the hope of a block read
		r.add(s.sum(sum.Arg(0), sum.Arg(1), isa.D))
	} else {
		r.add(s.value(in.Arg(1)))
	}
	return r
}

// addressed gives the messages that take 64-bit addresses in place of a surface and offsets.
var addressed = [...]abi.Kind{
	abi.UntypedRead: abi.A64Read, abi.UntypedWrite: abi.A64Write, abi.UntypedAtomic: abi.A64Atomic,
	abi.FloatAtomic: abi.A64FloatAtomic, abi.ByteRead: abi.A64ByteRead, abi.ByteWrite: abi.A64ByteWrite,
}

// scratchAddress returns the dword of a thread's scratch at which each channel keeps a byte
// offset. The channels' dwords are interleaved.
func (s *selector) scratchAddress(offset ir.Value) operand {
	// An index that is out of range must not reach another thread's scratch.
	inRange := s.extreme(isa.CondLT, s.plain(offset).as(isa.UD), number(int(s.shader.ScratchSize)-4).as(isa.UD))
	return s.op2(isa.OpAdd, isa.D, s.op2(isa.OpMul, isa.D, inRange.as(isa.D), widthTimes(2)), s.laneIDs())
}

func (s *selector) scratchRequest(kind abi.Kind, address operand, dword int) (r request) {
	if dword > 0 {
		address = s.op2(isa.OpAdd, isa.D, address, widthTimes(8*dword))
	}
	r.Kind, r.Surface, r.Header, r.header = kind, abi.SurfaceStateless, true, inScratchHeader
	r.add(address)
	return r
}

func (s *selector) storeMemory(in *ir.Inst) {
	value := in.Arg(2)
	lanes := s.f.Type(value).Lanes()
	if in.Imm.Access().Mode == ir.Private {
		address := s.scratchAddress(in.Arg(1))
		for i := range lanes {
			r := s.scratchRequest(abi.DwordWrite, address, i)
			r.traits = mach.Writes
			r.add(orZero(s.lane(value, i), isa.UD))
			s.send(&r)
		}
		return
	}
	kind := abi.UntypedWrite
	if in.Imm.Access().Bytes != 0 {
		kind = abi.ByteWrite
	}
	r := s.bufferRequest(kind, in)
	r.Components, r.traits = 1<<lanes-1, mach.Writes
	s.addLanes(&r, value)
	s.send(&r)
}

func (s *selector) addLanes(r *request, v ir.Value) {
	for i := range s.f.Type(v).Lanes() {
		r.add(orZero(s.lane(v, i), isa.UD))
	}
}

func (s *selector) atomicMemory(v ir.Value, in *ir.Inst) {
	kind := abi.UntypedAtomic
	if atomics[in.Imm.Access().Atomic] >= abi.AtomicFMax {
		kind = abi.FloatAtomic
	}
	r := s.bufferRequest(kind, in)
	r.traits = mach.Writes
	s.addAtomic(&r, v, in.Imm.Access().Atomic, in.Arg(2), in.Arg(3))
	if response := s.send(&r); r.Returns {
		s.defineLanes(v, func(i int) operand { return s.responded(response, i, isa.UD) })
	}
}

func (s *selector) bufferAddress(v ir.Value, in *ir.Inst) {
	r := request{responses: 2}
	r.Kind, r.Components, r.Surface = abi.UntypedRead, 3, s.surfaceIndex(abi.Surface{Kind: abi.AddressTable})
	r.add(s.op2(isa.OpShl, isa.D, s.inRegister(s.plain(in.Arg(0))), number(3)))
	response := s.send(&r)
	s.defineLanes(v, func(i int) operand { return s.responded(response, i, isa.UD) })
}

var atomics = [...]abi.Atomic{
	ir.AtomicAdd: abi.AtomicAdd, ir.AtomicIMin: abi.AtomicIMin, ir.AtomicIMax: abi.AtomicIMax,
	ir.AtomicUMin: abi.AtomicUMin, ir.AtomicUMax: abi.AtomicUMax, ir.AtomicAnd: abi.AtomicAnd, ir.AtomicOr: abi.AtomicOr,
	ir.AtomicXor: abi.AtomicXor, ir.AtomicSwap: abi.AtomicSwap, ir.AtomicCompareSwap: abi.AtomicCompareSwap,
	ir.AtomicFMin: abi.AtomicFMin, ir.AtomicFMax: abi.AtomicFMax, ir.AtomicFCompareSwap: abi.AtomicFCompareSwap,
}

// addAtomic gives a request the operation and the operands of the atomic v.
func (s *selector) addAtomic(r *request, v ir.Value, op ir.AtomicOp, data, comparand ir.Value) {
	words := s.f.Type(v).Lanes()
	if r.Returns = s.uses.Count(v) > 0; r.Returns {
		r.responses = words
	}
	switch r.Atomic, r.Wide = atomics[op], words == 2; {
	case op == ir.AtomicAdd && !r.Wide && s.value(data) == number(1):
		r.Atomic = abi.AtomicInc
	case op == ir.AtomicAdd && !r.Wide && s.value(data) == number(-1):
		r.Atomic = abi.AtomicDec
	default:
		s.addLanes(r, comparand)
		s.addLanes(r, data)
	}
}

func (s *selector) barrier(b ir.Barrier) {
	s.flushPatchOutputs()
	sequence := func(f form, setting uint32) {
		d := s.append(isa.OpSend, operand{})
		d.form, d.operand = f, setting
		s.ordered(mach.Writes)
		s.need(inStaging, 1)
	}
	if b.Images || b.Modes.Has(ir.Storage) || b.Modes.Has(ir.Global) {
		sequence(pick.If(b.Enters, formInterlock, formFence), 0)
	}
	if b.Modes.Has(ir.Shared) && s.state.Stage == ir.Compute {
		sequence(formFence, abi.SurfaceShared)
	}
	if b.Wait {
		sequence(formBarrier, 0)
	}
}
