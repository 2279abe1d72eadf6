package rogue

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// indexed returns the register that is index times a stride, and some more, past the first of a bank. There
// is room for a vector after it.
func (b *builder) indexed(bank isa.Bank, offset int, index operand, stride int32) operand {
	if index.known {
		return fixed(bank.At(offset + int(int32(index.bits)*stride)))
	}
	far := 0
	if offset < 0 || offset+isa.MaxBurst > isa.MaxOffset {
		far = offset &^ 127
	}
	if stride != 1 || far != 0 {
		index = b.shared(recentKey{purpose: forIndex, x: index, a: stride, b: int32(far)}, func() operand {
			return b.imad(index, number(int(stride)), number(far))
		})
	}
	return operand{Reg: isa.Reg{Bank: bank, Via: 1, Num: uint16(offset - far)}, ref: b.inCell(index).ref}
}

// dwordAt returns the register that holds the byte at an offset from another.
func (s *selector) dwordAt(first isa.Reg, offset ir.Value) operand {
	base, bytes := isel.SplitSum(s.f, offset)
	if at := int(first.Num) + bytes>>2; base == ir.None && 0 <= at && at+isa.MaxBurst <= isa.MaxNum && s.holds(first.Bank, at) {
		return fixed(first.Bank.At(at))
	}
	if base == ir.None || bytes%4 != 0 {
		base, bytes = offset, 0
	}
	index, stride := s.scaled(base)
	if stride%4 != 0 || index.known {
		o := s.value(base)
		index, stride = s.shared(recentKey{purpose: forDwords, x: o}, func() operand {
			if o.known {
				return s.copied(number(int(int32(o.bits) >> 2)))
			}
			return s.shift(isa.RightSigned, o, number(2))
		}), 4
	}
	return s.indexed(first.Bank, int(first.Num)+bytes>>2, index, stride/4)
}

// holds reports whether a register exists. An access beyond the end is undefined, but must be legal.
func (s *selector) holds(bank isa.Bank, n int) bool {
	return n < pick.If(bank == isa.Coeff, s.state.CommonWords, s.sharedWords)
}

// maxTableWords bounds a table of descriptors that spans more than one binding.
const maxTableWords = 128

// descriptor returns the first of the shared registers that describe a resource. If that is not known, they
// are in a table of all the buffers, or all the other resources; or if those are many, of one array.
func (s *selector) descriptor(kind abi.Kind, resource ir.Value, detail uint32) operand {
	base, n := isel.SplitSum(s.f, resource)
	if base == ir.None {
		return s.block(abi.Block{Kind: kind, Count: 1, Resource: uint32(n), Detail: detail})
	}
	all := s.program.Resources
	first, end := len(all), 0
	for i := range all {
		if all[i].Kind >= ir.DefaultBlock == (kind <= abi.BufferSize) {
			first, end = min(first, i), i+1
		}
	}
	if (end-first)*kind.Words() > maxTableWords && s.program.Vulkan && first <= n && n < end {
		inArray := func(i int) bool { return all[i].Set == all[n].Set && all[i].Binding == all[n].Binding }
		for first = n; first > 0 && inArray(first-1); {
			first--
		}
		for end = n + 1; end < len(all) && inArray(end); {
			end++
		}
	}
	table := s.block(abi.Block{Kind: kind, Count: uint16(min(max(end-first, 1), 2*abi.MaxShared)), Resource: uint32(first), Detail: detail})
	index, stride := s.scaled(base)
	return s.indexed(isa.Shared, int(table.Num)+(n-first)*kind.Words(), s.inCell(index), stride*int32(kind.Words()))
}

func (s *selector) property(resource ir.Value, p abi.Property) operand {
	return s.descriptor(abi.Describe, resource, uint32(p))
}

// An address is the two halves of a place in memory.
type address [2]operand

func pairAt(o operand) address { return address{o.plus(0), o.plus(1)} }

// advanced builds an address plus an index times a stride, either of which may be negative.
func (b *builder) advanced(a address, index, stride operand) address {
	if index == zero {
		return a
	}
	return pairAt(b.wideMad(b.newCells(2), stride, index, a[0], a[1], true))
}

func (b *builder) scratchBlock() operand { return b.block(abi.Block{Kind: abi.Scratch, Count: 1}) }

// displacedRoom is the shared registers up to which the driver is asked for addresses inside buffers.
const displacedRoom = 640

// An offset wraps at 32 bits, and an address does not. So only parts below maxReach are added to it one by one.
const maxReach = 1 << 30

// unwrapped returns an offset as an index and a stride whose product is sure not to wrap.
func (s *selector) unwrapped(offset ir.Value) (operand, int32) {
	index, stride := s.scaled(offset)
	if stride != 1 {
		if r := s.ranges.Of(s.f.Inst(offset).Arg(0)); max(-r.Least, r.Most)*math.Abs(float64(stride)) >= maxReach {
			return s.value(offset), 1
		}
	}
	return index, stride
}

// locate builds the address of an access. For less than a dword it may be rounded down to a whole one.
func (s *selector) locate(in *ir.Inst, whole bool) address {
	mode, offset := in.Imm.Access().Mode, in.Arg(1)
	index, stride, displacement := s.value(offset), int32(1), 0
	switch base, bytes := isel.SplitSum(s.f, offset); {
	case whole && in.Imm.Access().Bytes != 0:
		index = s.logical(isa.And, index, number(^3))
	case mode == ir.Global:
	case mode != ir.Private && s.sharedWords < displacedRoom && -maxReach < bytes && bytes < maxReach &&
		(mode == ir.Constant || s.f.Op(in.Arg(0)) == ir.OpConst):
		index, stride = s.unwrapped(base)
		displacement = bytes
	default:
		index, stride = s.unwrapped(offset)
	}
	var first operand
	switch mode {
	case ir.Global:
		return address{index, s.value(in.Arg(0))}
	case ir.Constant:
		first = s.block(abi.Block{Kind: abi.BufferAddress, Count: 1, Resource: abi.ConstantBuffer, Detail: uint32(displacement)})
	case ir.Private:
		first = s.shared(recentKey{purpose: forScratch}, func() operand {
			block := s.scratchBlock()
			return s.wideMad(s.newCells(2), block.plus(2), fixed(isa.Special.At(isa.LocalInstance)), block, block.plus(1), false)
		})
	default:
		first = s.descriptor(abi.BufferAddress, in.Arg(0), uint32(displacement))
	}
	return s.advanced(pairAt(first), index, number(int(stride)))
}

func (b *builder) load(a address, words int) operand {
	from, result := b.tuple(a[:]...), b.newCells(words)
	b.request(isa.Load.Op().With(isa.Burst, words), result, &places{from, isa.S3: result})
	return result
}

// store builds a write of values that have 1<<sizeLog2 bytes. The coverage is for a tile buffer alone.
func (b *builder) store(a address, sizeLog2 int, coverage operand, values ...operand) {
	all := b.tuple(append(append(make([]operand, 0, 2+isa.MaxBurst), a[:]...), values...)...)
	data, op := all, isa.Store.Op()
	if data.Num = 2; coverage.isDefined() {
		op = isa.StoreTiled.Op().With(isa.CoveragePort, isa.S4)
	}
	op = op.With(isa.AddressPort, isa.S3).With(isa.SizeLog2, sizeLog2).With(isa.Burst, len(values))
	if d := b.request(op, operand{}, &places{data, isa.S3: all, isa.S4: coverage}); coverage.isDefined() {
		d.Flags = isa.Overlap
	}
	b.ordered(mach.Writes)
}

// uploaded returns the shared register at which some bytes of a buffer start, if all were uploaded.
func (s *selector) uploaded(buffer uint32, offset, bytes int) (isa.Reg, bool) {
	at := 0
	for _, r := range s.uploads {
		if start := r.Start * uploadBytes; r.Buffer == buffer && start <= offset && offset+bytes <= r.End()*uploadBytes {
			return isa.Shared.At((at + offset - start) / 4), true
		}
		at += r.Count * uploadBytes
	}
	return isa.Reg{}, false
}

// uniform returns the first of the shared registers that a load reads, if they hold it.
func (s *selector) uniform(in *ir.Inst) (operand, bool) {
	buffer, size, ok := s.uniformBuffer(in)
	if !ok {
		return operand{}, false
	}
	if offset, known := s.f.Const(in.Arg(1)); known {
		first, ok := s.uploaded(buffer, int(offset&^3), 4*in.Type.Lanes())
		return fixed(first), ok
	}
	first, ok := s.uploaded(buffer, 0, size)
	if !ok || size == 0 {
		return operand{}, false
	}
	return s.dwordAt(first, in.Arg(1)), true
}

func (s *selector) loadMemory(v ir.Value, in *ir.Inst) {
	access := in.Imm.Access()
	if at, known := s.f.Const(in.Arg(1)); known && access.Mode == ir.Constant {
		s.defineLanes(v, func(i int) operand {
			var bytes [4]byte
			copy(bytes[:pick.If(access.Bytes == 0, 4, access.Bytes)], s.shader.ConstantData[min(int(at)+4*i, len(s.shader.ConstantData)):])
			return word(binary.LittleEndian.Uint32(bytes[:]))
		})
		return
	}
	switch first, atHand := s.uniform(in); {
	case atHand:
		s.defineLanes(v, first.plus)
	case access.Mode == ir.Shared:
		first = s.dwordAt(s.sharedMemory, in.Arg(1))
		s.defineLanes(v, func(i int) operand { return s.readCommon(first.plus(i)) })
	default:
		result := s.load(s.locate(in, true), bits.Len16(s.used.Of(v)))
		if !in.IsPure() && !access.Mode.IsReadOnly() {
			s.ordered(mach.Reads)
		}
		s.defineResult(v, result)
	}
	if access.Bytes != 0 {
		s.values[v] = s.extract(s.values[v], s.bitPosition(in.Arg(1)), number(8*int(access.Bytes)), false)
	}
}

// bitPosition returns how far into its dword the byte at an offset starts, with any bits above the five of a shift.
func (s *selector) bitPosition(offset ir.Value) operand {
	if o := s.value(offset); o.known {
		return word(o.bits & 3 * 8)
	}
	return s.bitwise(isa.Bypass, logic(isa.And), shifter(isa.Left), places{isa.S2: s.value(offset), isa.S3: number(3), isa.S4: number(3)})
}

func (s *selector) storeMemory(in *ir.Inst) {
	access, values := in.Imm.Access(), s.appendLanes(make([]operand, 0, ir.MaxLanes), in.Arg(2))
	if access.Mode != ir.Shared {
		s.store(s.locate(in, false), [...]int{2, 0, 1}[access.Bytes], operand{}, values...)
		return
	}
	first := s.dwordAt(s.sharedMemory, in.Arg(1))
	if access.Bytes == 0 {
		for i, value := range values {
			s.writeCommon(first.plus(i), value)
		}
		return
	}
	// Other instances may be writing the rest of the dword.
	p := places{number(8 * int(access.Bytes)), s.bitPosition(in.Arg(1)), s.direct(s.plain(values[0])), first, w0: first}
	p[isa.S0] = s.direct(p[isa.S0])
	d := s.issue(operand{}, &p)
	d.Ops[isa.Phase0], d.Ops[isa.Phase1], d.Flags = isa.MaskShift.Op(), blend(), isa.Atomic
	s.ordered(mach.Writes)
}
