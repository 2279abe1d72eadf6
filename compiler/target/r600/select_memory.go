package r600

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// splitStride takes a constant factor off an offset, if that is a stride that a buffer can have.
func (s *selector) splitStride(offset ir.Value) (index ir.Value, stride int) {
	if in := s.f.Inst(offset); in.Op == ir.OpShl || in.Op == ir.OpIMul {
		n, ok := s.f.Const(in.Arg(1))
		if in.Op == ir.OpShl {
			n = 1 << (n & 31)
		}
		if ok && 0 < n && n <= abi.MaxStride && n%4 == 0 {
			return in.Arg(0), int(n)
		}
	}
	return offset, 1
}

// byteOffset returns where an access starts.
func (s *selector) byteOffset(in *ir.Inst) operand {
	if in.Imm.Access().Mode != ir.Global {
		return s.value(in.Arg(1))
	}
	key := recipe{op: isa.OpNop, src: [3]operand{s.value(in.Arg(0))}} // which no arithmetic has
	start := s.recent.Share(key, &s.Func, func() operand { return s.fetchWords(driverResource(abi.PoolOffsets, 4), key.src[0], 0, 1, 0)[0] })
	return s.shared(isa.OpAddInt, start, s.value(in.Arg(1)), operand{})
}

// dwordIndex returns the dword in which an access starts.
func (s *selector) dwordIndex(in *ir.Inst) operand {
	base, bytes := isel.SplitSum(s.f, in.Arg(1))
	index, stride := s.splitStride(base)
	switch {
	case in.Imm.Access().Mode == ir.Global:
	case base == ir.None:
		return number(bytes >> 2)
	case stride == 4:
		return s.plus(s.value(index), bytes>>2)
	}
	return s.shared(isa.OpLshr, s.byteOffset(in), number(2), operand{})
}

// bufferOf returns what an access to a buffer reaches.
func (s *selector) bufferOf(in *ir.Inst) resource {
	switch mode := in.Imm.Access().Mode; mode {
	case ir.Constant:
		return driverResource(abi.ConstantData, 0)
	case ir.Global:
		return driverResource(abi.Pool, 0)
	default:
		return s.resource(in.Arg(0), abi.Buffer, pick.If(mode == ir.Uniform, ir.UniformBuffer, ir.StorageBuffer))
	}
}

// fetchFrom appends a fetch of the vertex cache's kind.
func (s *selector) fetchFrom(f isa.Fetch, r resource, index operand, lanes int, traits mach.Traits) [4]operand {
	const megaBytes = 16
	if index.kind != inCell {
		index = s.shared(isa.OpMov, index, operand{}, operand{})
	}
	src := s.cell(index)
	f.Type, f.Mega, f.MegaCount = isa.NoIndexOffset, true, megaBytes-1
	if f.Resource, f.ResourceIndex = s.bind(&s.state.Resources, r, isa.Index0); f.ResourceIndex != isa.NoIndex {
		traits = mach.Writes
	}
	s.appendFetch(&f, [4]mach.Ref{src})
	s.last().Traits = traits
	return s.results(lanes)
}

func (s *selector) fetchWords(r resource, index operand, offset, words int, traits mach.Traits) [4]operand {
	return s.fetchFrom(isa.Fetch{Offset: uint16(offset), Format: isa.WordFormats[words-1], Number: isa.NumberInteger}, r, index, words, traits)
}

func (s *selector) bufferSize(r resource) [4]operand {
	r.stride = 1
	return s.fetchFrom(isa.Fetch{Op: isa.FetchBufferSize, Format: isa.WordFormats[3]}, r, number(0), 1, 0)
}

func (s *selector) loadMemory(in *ir.Inst) (lanes [4]operand) {
	access, offset, words := in.Imm.Access(), s.value(in.Arg(1)), in.Type.Lanes()
	switch {
	case access.Mode == ir.Shared && access.Bytes == 0:
		for i := range words {
			lanes[i] = s.local(isa.ShareRead, s.plus(offset, 4*i), operand{}, operand{})
		}
	case access.Mode == ir.Shared:
		lanes[0] = s.local(isa.ShareRead, s.dwordOf(offset), operand{}, operand{})
	case access.Mode == ir.Private:
		for i := range words {
			lanes[i] = s.readScratch(s.plus(s.dwordIndex(in), i))
		}
	default:
		lanes = s.loadBuffer(in, s.bufferOf(in))
	}
	if access.Bytes != 0 {
		lanes[0] = s.op3(isa.OpBfeUint, lanes[0], s.bitOf(offset), number(8*int(access.Bytes)))
	}
	return lanes
}

// dwordOf returns the offset of the dword that holds a byte, and bitOf where in that it starts.
func (s *selector) dwordOf(offset operand) operand {
	return s.shared(isa.OpAnd, offset, number(-4), operand{})
}

func (s *selector) bitOf(offset operand) operand {
	return s.shared(isa.OpLshl, offset, number(3), operand{})
}

func (s *selector) loadBuffer(in *ir.Inst, r resource) (lanes [4]operand) {
	access, words := in.Imm.Access(), in.Type.Lanes()
	base, bytes := isel.SplitSum(s.f, in.Arg(1))
	traits := pick.If(in.IsPure(), 0, mach.Reads)
	if r.kind == ir.CounterBuffer {
		for i := range words {
			lanes[i] = s.global(isa.ShareRead, r, s.plus(s.value(in.Arg(1)), 4*i), number(0), number(0))
		}
		return lanes
	}
	cached := access.Mode.IsReadOnly() && base == ir.None && r.which.kind == literal
	for i := 0; i < words && cached; i++ {
		lanes[i], cached = s.constant(abi.Binding{View: r.view, Resource: r.which.value}, uint32(bytes+4*i))
	}
	if r.stride = 1; cached {
		return lanes
	}
	switch {
	case access.Bytes != 0:
		return s.fetchWords(r, s.dwordOf(s.byteOffset(in)), 0, 1, traits)
	case access.Mode == ir.Global:
		return s.fetchWords(r, s.byteOffset(in), 0, words, traits)
	}
	index, stride := base, 1
	if r.which.kind == literal {
		index, stride = s.splitStride(base)
	}
	// The hardware's sum does not wrap, so an index that may be negative takes in the offset first.
	steps := 0
	if bytes < 0 || bytes > math.MaxUint16 || index != ir.None && s.ranges.Of(index).Least < 0 {
		steps = int(math.Floor(float64(bytes) / float64(stride)))
	}
	r.stride = uint16(stride)
	return s.fetchWords(r, s.plus(s.value(index), steps), bytes-steps*stride, words, traits)
}

func (s *selector) storeMemory(in *ir.Inst) {
	access, offset, data, words := in.Imm.Access(), s.value(in.Arg(1)), s.lanes(in.Arg(2)), s.f.Type(in.Arg(2)).Lanes()
	switch {
	case access.Bytes != 0:
		s.storeBytes(in, offset, data[0])
	case access.Mode == ir.Shared:
		s.storeLocal(offset, data)
	case access.Mode == ir.Private:
		for i := range words {
			s.writeScratch(s.plus(s.dwordIndex(in), i), data[i])
		}
	default:
		for i, r := 0, s.bufferOf(in); i < words; i++ {
			if r.kind == ir.CounterBuffer {
				s.global(isa.ShareWrite, r, s.plus(offset, 4*i), data[i], number(0))
			} else {
				s.accessTarget(isa.RATStore, r, [4]operand{s.plus(s.dwordIndex(in), i)}, [4]operand{data[i]})
			}
		}
	}
}

// storeBytes writes part of a dword, the rest of which other invocations may be writing.
func (s *selector) storeBytes(in *ir.Inst, offset, data operand) {
	access, shift := in.Imm.Access(), s.bitOf(offset)
	mask := s.op2(isa.OpBfm, number(8*int(access.Bytes)), shift)
	data = s.op2(isa.OpAnd, s.op2(isa.OpLshl, data, shift), mask)
	switch access.Mode {
	case ir.Shared:
		s.local(isa.ShareMaskOr, s.dwordOf(offset), mask, data)
	case ir.Private:
		element := s.dwordIndex(in)
		s.writeScratch(element, s.op3(isa.OpBfi, mask, data, s.readScratch(element)))
	default:
		s.atomicMemory(in, ir.AtomicAnd, offset, s.op1(isa.OpNot, mask), operand{}, false)
		s.atomicMemory(in, ir.AtomicOr, offset, data, operand{}, false)
	}
}

// local appends an operation on the local data share, and takes its result from the queue.
func (s *selector) local(op isa.ShareOp, address, x, y operand) (result operand) {
	if isa.LDS(op).Sources() < 3 {
		y = operand{}
	}
	if d := s.into(isa.LDS(op), operand{}, address, x, y); op == isa.ShareWritePair {
		d.extra = 1
	}
	if s.last().Traits = pick.If(op == isa.ShareRead, mach.Reads, mach.Writes); op&isa.Returns != 0 {
		result = s.newCell()
		s.thenNext(isa.OpMov, result, specialAt(isa.SelQueuePop, 0))
	}
	return result
}

// storeLocal writes those of four dwords that are present.
func (s *selector) storeLocal(address operand, data [4]operand) {
	for i := 0; i < len(data); i++ {
		switch {
		case data[i].kind == absent:
		case i+1 < len(data) && data[i+1].kind != absent:
			s.local(isa.ShareWritePair, s.plus(address, 4*i), data[i], data[i+1])
			i++
		default:
			s.local(isa.ShareWrite, s.plus(address, 4*i), data[i], operand{})
		}
	}
}

// global appends an operation on an atomic counter.
func (s *selector) global(op isa.ShareOp, r resource, offset, x, y operand) operand {
	f := isa.Fetch{Op: isa.GDS(op)}
	s.appendFetch(&f, s.swizzled([4]operand{s.plus(offset, s.counters(r.which.value)), x, y}, &f.SrcSel))
	if s.last().Traits = mach.Writes; op&isa.Returns == 0 {
		return operand{}
	}
	s.keepHelpersOut()
	return s.results(1)[0]
}

var atomics = [ir.AtomicCompareSwap + 1]struct {
	share  isa.ShareOp
	target isa.RATOp
}{
	ir.AtomicAdd: {isa.ShareAdd, isa.RATAdd}, ir.AtomicIMin: {isa.ShareMinInt, isa.RATMinInt}, ir.AtomicIMax: {isa.ShareMaxInt, isa.RATMaxInt},
	ir.AtomicUMin: {isa.ShareMinUint, isa.RATMinUint}, ir.AtomicUMax: {isa.ShareMaxUint, isa.RATMaxUint},
	ir.AtomicAnd: {isa.ShareAnd, isa.RATAnd}, ir.AtomicOr: {isa.ShareOr, isa.RATOr}, ir.AtomicXor: {isa.ShareXor, isa.RATXor},
	ir.AtomicSwap: {isa.ShareWrite, isa.RATSwap}, ir.AtomicCompareSwap: {isa.ShareCompareStore, isa.RATCompareSwap},
}

func (s *selector) atomicMemory(in *ir.Inst, op ir.AtomicOp, offset, data, comparand operand, used bool) operand {
	share, x, y := atomics[op].share|pick.If(used, isa.Returns, 0), data, number(0)
	if op == ir.AtomicCompareSwap {
		x, y = comparand, data
	}
	if in.Imm.Access().Mode == ir.Shared {
		return s.local(share, offset, x, y)
	}
	r := s.bufferOf(in)
	if r.kind == ir.CounterBuffer {
		return s.global(share, r, offset, x, y)
	}
	return s.atomicTarget(op, r, [4]operand{s.dwordIndex(in)}, data, comparand, used)
}

func (s *selector) atomicTarget(op ir.AtomicOp, r resource, coords [4]operand, data, comparand operand, used bool) operand {
	operands := [4]operand{data, isa.W: pick.If(op == ir.AtomicCompareSwap, comparand, operand{})}
	if used {
		s.keepHelpersOut()
	}
	return s.accessTarget(atomics[op].target|pick.If(used, isa.RATReturns, 0), r, coords, operands)[0]
}

// accessTarget appends an operation on a random access target, and the fetch of what it returns.
func (s *selector) accessTarget(op isa.RATOp, r resource, coords, data [4]operand) [4]operand {
	cf := isa.CF{Op: isa.WriteRAT, RATOp: op, Type: isa.Indexed | isa.Acknowledged, Mask: pick.If[uint8](op == isa.RATStore && r.view != abi.Image, 1, 0xf)}
	cf.Mark, cf.ValidPixels = true, s.isPixel && op != isa.RATLoad
	if op&isa.RATReturns != 0 {
		data[isa.Y] = s.returnIndex()
	}
	index, _ := s.aligned(coords)
	srcs, _ := s.aligned(data)
	cf.RAT, cf.RATIndex = s.bind(&s.state.Targets, r, isa.Index0)
	cf.RAT += uint8(s.state.FirstTarget)
	if s.appendControl(&cf, srcs, index); op&isa.RATReturns == 0 {
		return [4]operand{}
	}
	r.view = abi.Returns
	return s.fetchFrom(isa.Fetch{OwnFormat: true}, r, data[isa.Y], 4, mach.Reads)
}

// returnIndex returns the place of the invocation among all that the chip runs.
func (s *selector) returnIndex() operand {
	if s.closed[s.returnScope] {
		lane := s.newCell()
		for slot, op := range [...]isa.Op{isa.OpMbcntLow, isa.OpMbcntHigh} { // the first adds what the second counts
			d := s.slot(op, pick.If(slot == isa.X, lane, operand{}), number(-1), operand{}, operand{})
			d.pin, d.joined = uint8(slot+1), slot > 0
		}
		wave := s.op3(isa.OpMulAddUint24, specialAt(isa.SelEngineID, 0), number(abi.WavesPerEngine), specialAt(isa.SelWaveID, 0))
		s.returnAt, s.returnScope = s.op3(isa.OpMulAddUint24, wave, number(isa.WaveSize), lane), s.scope
	}
	return s.returnAt
}

func (s *selector) barrier(b ir.Barrier) {
	if b.Images || b.Modes.Has(ir.Storage) || b.Modes.Has(ir.Global) {
		s.appendControl(&isa.CF{Op: isa.WaitAck}, [4]mach.Ref{}, [4]mach.Ref{})
	}
	if b.Wait && s.role == abi.CS { // the invocations of a patch are in one wave, and so in step
		s.into(isa.OpGroupBarrier, operand{}, operand{}, operand{}, operand{})
		s.last().Traits = mach.Writes
	}
}
