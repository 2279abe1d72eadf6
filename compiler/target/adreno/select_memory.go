package adreno

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// maxOffset bounds what a local or a private access adds to its address.
const maxOffset = 1 << 12

// access appends a memory instruction that moves the registers of its result or its data.
func (s *selector) access(op isa.Opcode, dst, address, data, index operand) *detail {
	d := s.append(op, dst, address, data, index)
	d.Type, d.Size = bitsType(dst.isHalf() || data.isHalf()), uint8(max(dst.ref.Len(), data.ref.Len()))
	if data.Kind != isa.None {
		s.ordered(mach.Writes)
	}
	return d
}

// byDescriptor appends an access to the buffer or the image that an instruction names.
func (s *selector) byDescriptor(op isa.Opcode, v ir.Value, dst, address, data operand) *detail {
	descriptor, mode := number(s.state.ConstantDescriptor()), isa.Immediate
	if resource := s.f.Args(v)[0]; resource != ir.None {
		descriptor = s.bits(resource)
	}
	if descriptor.Kind != isa.Imm || uint32(descriptor.Value) > 0xff || op.Is(isa.Atomic) {
		if descriptor, mode = s.inCell(descriptor), isa.Uniform; s.f.Inst(v).Flags&ir.NonUniform != 0 {
			mode = isa.NonUniform
		}
	}
	d := s.access(op, dst, address, data, descriptor)
	if d.Mode, d.Flags = mode, isa.Bindless; op != isa.OpLdc {
		d.Base, d.Dims = abi.StorageSet, uint8(max(address.ref.Len(), 1))
	}
	return d
}

// localAddress returns the register and the immediate for an offset into shared or private memory.
func (s *selector) localAddress(offset ir.Value) (operand, int32) {
	switch base, bytes := s.splitOffset(offset); {
	case bytes < 0 || bytes >= maxOffset:
		return s.inCell(s.value(offset)), 0
	case base == ir.None:
		return s.inCell(number(0)), int32(bytes)
	default:
		return s.inCell(s.value(base)), int32(bytes)
	}
}

// element returns an offset into a buffer in units of 1<<shift bytes, plus some more of those.
func (s *selector) element(base ir.Value, shift, more int) operand {
	if base == ir.None {
		return number(more)
	}
	o := s.scaledDown(base, shift)
	if more == 0 {
		return o
	}
	return s.shared(recentKey{purpose: forAddress, x: o, y: number(more)}, func() operand { return s.op2(isa.OpAddU, o, number(more)) })
}

func (s *selector) dwordAddress(in *ir.Inst) operand {
	base, bytes := s.splitOffset(in.Arg(1))
	return s.inCell(s.element(base, 2, bytes>>2))
}

func (s *selector) globalAddress(in *ir.Inst) operand {
	return s.tuple(s.value(in.Arg(1)), s.value(in.Arg(0)))
}

// transfers lists the instructions that load and store each kind of memory that has addresses.
var transfers = [ir.NumModes][2]isa.Opcode{
	ir.Shared: {isa.OpLdl, isa.OpStl}, ir.Private: {isa.OpLdp, isa.OpStp}, ir.Global: {isa.OpLdg, isa.OpStg},
}

// transfer appends a load or a store. A value of one or two bytes is in a half register.
func (s *selector) transfer(v ir.Value, in *ir.Inst, dst, data operand) {
	access, direction := in.Imm.Access(), in.Op-ir.OpLoadMem
	var d *detail
	switch op := transfers[access.Mode][direction]; {
	case op == isa.OpNop:
		d = s.byDescriptor(isa.OpLdib+isa.Opcode(direction), v, dst, s.dwordAddress(in), data)
	case op.IsGlobal():
		d = s.access(op, dst, s.globalAddress(in), data, s.inCell(number(0)))
	default:
		address, offset := s.localAddress(in.Arg(1))
		d = s.access(op, dst, address, data, operand{})
		d.Offset = offset
	}
	if access.Bytes == 1 {
		d.Type = isa.U8
	}
}

func (s *selector) loadMemory(v ir.Value, in *ir.Inst) {
	access := in.Imm.Access()
	if access.Bytes != 0 && transfers[access.Mode][0] == isa.OpNop {
		s.values[v] = s.loadFromDword(v, in)
		return
	}
	if access.Mode.IsReadOnly() && (s.loadUniform(v, in) || s.loadVec4s(v, in)) {
		return
	}
	result := s.newResult(pick.If(access.Bytes == 0, ir.I32, ir.I16), bits.Len8(s.usedLanes(v)))
	s.transfer(v, in, result, operand{})
	s.orderLoad(in)
	if s.defineResult(v, result); access.Bytes != 0 {
		s.values[v] = s.convert(isa.U32, isa.U16, result)
	}
}

func (s *selector) orderLoad(in *ir.Inst) {
	if !in.IsPure() && !in.Imm.Access().Mode.IsReadOnly() {
		s.ordered(mach.Reads)
	}
}

// loadFromDword reads one or two bytes of a buffer, which has only dwords.
func (s *selector) loadFromDword(v ir.Value, in *ir.Inst) operand {
	offset, dword := s.bits(in.Arg(1)), s.newCell(false)
	s.byDescriptor(isa.OpLdib, v, dword, s.inCell(s.shiftedRight(offset, 2)), operand{})
	s.orderLoad(in)
	return s.bitOp(isa.OpShrm, s.op2(isa.OpShlB, offset, number(3)), dword, number(1<<(8*in.Imm.Access().Bytes)-1))
}

// loadVec4s reads through the cache of constants, which takes whole vec4s for addresses, and reports whether it could.
func (s *selector) loadVec4s(v ir.Value, in *ir.Inst) bool {
	base, bytes := s.splitOffset(in.Arg(1))
	if base != ir.None && !s.isMultiple(base, 4) {
		return false
	}
	var result operand
	first, end := 0, 0 // the lanes that it holds
	s.defineLanes(v, func(i int) operand {
		if dword := bytes>>2 + i; i >= end {
			first, end = i, min(i+4-dword&3, bits.Len8(s.usedLanes(v)))
			address := s.element(base, 4, dword>>2)
			if address.Kind != isa.Imm || uint32(address.Value) > 0xff {
				address = s.inCell(address)
			}
			result = s.newResult(in.Type, end-first)
			s.byDescriptor(isa.OpLdc, v, result, address, operand{}).Offset = int32(dword & 3)
		}
		return s.part(result, i-first)
	})
	return true
}

func (s *selector) storeMemory(v ir.Value, in *ir.Inst) {
	access, data := in.Imm.Access(), s.vector(in.Arg(2))
	switch {
	case access.Bytes == 0:
		s.transfer(v, in, operand{}, data)
	case transfers[access.Mode][0] != isa.OpNop:
		s.transfer(v, in, operand{}, s.convert(isa.U16, isa.U32, data))
	default: // other fibers may be writing the rest of the dword
		offset, ones := s.bits(in.Arg(1)), number(1<<(8*access.Bytes)-1)
		address, shift := s.inCell(s.shiftedRight(offset, 2)), s.op2(isa.OpShlB, offset, number(3))
		mask := s.op2(isa.OpShlB, ones, shift)
		s.atomic(v, ir.AtomicAnd, address, 0, s.op1(isa.OpNotB, mask))
		s.atomic(v, ir.AtomicOr, address, 0, s.bitOp(isa.OpShlm, shift, data, mask))
	}
}

var atomics = [ir.AtomicFCompareSwap + 1]isa.Opcode{
	ir.AtomicAdd: isa.OpAtomicBAdd, ir.AtomicIMin: isa.OpAtomicBMin, ir.AtomicIMax: isa.OpAtomicBMax, ir.AtomicUMin: isa.OpAtomicBMin,
	ir.AtomicUMax: isa.OpAtomicBMax, ir.AtomicAnd: isa.OpAtomicBAnd, ir.AtomicOr: isa.OpAtomicBOr, ir.AtomicXor: isa.OpAtomicBXor,
	ir.AtomicSwap: isa.OpAtomicBXchg, ir.AtomicCompareSwap: isa.OpAtomicBCmpxchg,
}

func (s *selector) atomicMemory(v ir.Value, in *ir.Inst) operand {
	access, operands := in.Imm.Access(), s.appendLanes([]operand{s.value(in.Arg(2))}, in.Arg(3))
	var address operand
	op := atomics[access.Atomic] - isa.OpAtomicBAdd
	switch access.Mode {
	case ir.Shared:
		op, address = op+isa.OpAtomicAdd, s.inCell(s.value(in.Arg(1)))
	case ir.Global:
		op, address = op+isa.OpAtomicGAdd, s.globalAddress(in)
	default:
		return s.atomic(v, access.Atomic, s.dwordAddress(in), 0, operands...)
	}
	dst := s.newCell(false)
	d := s.access(op, dst, address, s.tuple(operands...), operand{})
	d.Type, d.Size, d.Dims = atomicType(access.Atomic), 1, 1
	return dst
}

func atomicType(op ir.AtomicOp) isa.Type {
	return pick.If(op == ir.AtomicIMin || op == ir.AtomicIMax, isa.S32, isa.U32)
}

// atomic appends an atomic on a buffer or an image, whose result lands in the register before its operands.
func (s *selector) atomic(v ir.Value, op ir.AtomicOp, address operand, flags isa.Flags, parts ...operand) operand {
	whole := s.NewTuple(fullFile, 1+len(parts))
	for i, part := range parts {
		s.move(cellAt(whole.At(1+i), false), part)
	}
	d := s.byDescriptor(atomics[op], v, cellAt(whole.At(0), false), address, cellAt((whole.First()+1).Ref(len(parts)), false))
	d.Type, d.Size, d.Flags = atomicType(op), 1, d.Flags|flags
	s.ordered(mach.EarlyClobber)
	return s.part(cellAt(whole, false), 0)
}

// resourceSize returns the three extents of an image, or the dwords of a buffer.
func (s *selector) resourceSize(v ir.Value, dims int) operand {
	result := s.newResult(ir.I32, 3)
	d := s.byDescriptor(isa.OpResinfo, v, result, operand{}, operand{})
	d.Size, d.Dims = 1, uint8(dims)
	return result
}

func texelType(t ir.Type, texel ir.TexelKind) isa.Type {
	return typeOf(t, [...]isa.Type{ir.TexelFloat: isa.F32, ir.TexelInt: isa.S32, ir.TexelUint: isa.U32}[texel])
}

func (s *selector) image(v ir.Value, in *ir.Inst) {
	args, access := s.f.Args(v), in.Imm.Image()
	if access.Image.Multisampled {
		s.Lacks("multisampled images")
	}
	coords := s.vector(args[1])
	switch in.Op {
	case ir.OpImageAtomic:
		s.values[v] = s.atomic(v, access.Atomic, coords, isa.Typed, s.appendLanes([]operand{s.value(args[3])}, args[4])...)
	case ir.OpImageLoad:
		result := s.newResult(in.Type, bits.Len8(s.usedLanes(v)))
		d := s.byDescriptor(isa.OpLdib, v, result, coords, operand{})
		d.Type, d.Flags = texelType(in.Type, access.Image.Texel), d.Flags|isa.Typed
		s.ordered(mach.Reads)
		s.defineResult(v, result)
	default:
		texel := s.appendLanes(nil, args[3])
		if format := access.Image.Format; format.ChannelBits() != 0 {
			texel = texel[:min(len(texel), format.Channels())]
		}
		d := s.byDescriptor(isa.OpStib, v, operand{}, coords, s.tuple(texel...))
		d.Type, d.Flags = texelType(s.f.Type(args[3]), access.Image.Texel), d.Flags|isa.Typed
	}
}

func (s *selector) barrier(b ir.Barrier) {
	global := b.Images || b.Modes.Has(ir.Storage) || b.Modes.Has(ir.Global)
	if global || b.Modes.Has(ir.Shared) {
		s.append(isa.OpFence, operand{}).Flags = isa.Loads | isa.Stores | pick.If(global, isa.Global|isa.Local, 0)
		s.ordered(mach.Writes)
	}
	if b.Wait && s.state.Stage == ir.Compute { // the fibers of a patch are in one wave, and so in step
		s.append(isa.OpBar, operand{}).Flags = isa.Global | isa.SS | isa.SY
		s.ordered(mach.Writes)
	}
}
