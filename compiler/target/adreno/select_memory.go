package adreno

import (
	"math/bits"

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

func (s *selector) dwordAddress(in *ir.Inst, data ir.Type) operand {
	if data.Bits() != 32 {
		s.unsupported("16-bit storage")
	}
	if in.Imm.Access().Mode == ir.Global {
		s.unsupported("buffer device addresses")
	}
	base, bytes := s.splitOffset(in.Arg(1))
	return s.inCell(s.element(base, 2, bytes>>2))
}

func (s *selector) loadMemory(v ir.Value, in *ir.Inst) {
	mode := in.Imm.Access().Mode
	if mode.IsReadOnly() && (s.loadUniform(v, in) || s.loadVec4s(v, in)) {
		return
	}
	result := s.newResult(in.Type, bits.Len8(s.usedLanes(v)))
	if mode == ir.Shared || mode == ir.Private {
		address, offset := s.localAddress(in.Arg(1))
		s.access(pick(mode == ir.Shared, isa.OpLdl, isa.OpLdp), result, address, operand{}, operand{}).Offset = offset
	} else {
		s.byDescriptor(isa.OpLdib, v, result, s.dwordAddress(in, in.Type), operand{})
	}
	if !in.IsPure() && !mode.IsReadOnly() {
		s.ordered(mach.Reads)
	}
	s.defineResult(v, result)
}

func pick[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}

// loadVec4s reads through the cache of constants, which takes whole vec4s for addresses, and reports whether it could.
func (s *selector) loadVec4s(v ir.Value, in *ir.Inst) bool {
	base, bytes := s.splitOffset(in.Arg(1))
	if base != ir.None && !s.isMultiple(base, 4) || in.Type.Bits() != 32 {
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
	data := s.vector(in.Arg(2))
	if mode := in.Imm.Access().Mode; mode == ir.Shared || mode == ir.Private {
		address, offset := s.localAddress(in.Arg(1))
		s.access(pick(mode == ir.Shared, isa.OpStl, isa.OpStp), operand{}, address, data, operand{}).Offset = offset
	} else {
		s.byDescriptor(isa.OpStib, v, operand{}, s.dwordAddress(in, s.f.Type(in.Arg(2))), data)
	}
}

var atomics = [ir.AtomicFCompareSwap + 1]isa.Opcode{
	ir.AtomicAdd: isa.OpAtomicBAdd, ir.AtomicIMin: isa.OpAtomicBMin, ir.AtomicIMax: isa.OpAtomicBMax, ir.AtomicUMin: isa.OpAtomicBMin,
	ir.AtomicUMax: isa.OpAtomicBMax, ir.AtomicAnd: isa.OpAtomicBAnd, ir.AtomicOr: isa.OpAtomicBOr, ir.AtomicXor: isa.OpAtomicBXor,
	ir.AtomicSwap: isa.OpAtomicBXchg, ir.AtomicCompareSwap: isa.OpAtomicBCmpxchg,
}

func (s *selector) atomicMemory(v ir.Value, in *ir.Inst) operand {
	op := in.Imm.Access().Atomic
	if in.Imm.Access().Mode != ir.Shared {
		return s.atomic(v, op, s.dwordAddress(in, in.Type), in.Arg(2), in.Arg(3), 0)
	}
	address, dst := s.inCell(s.value(in.Arg(1))), s.newCell(false)
	data := s.tuple(s.appendLanes([]operand{s.value(in.Arg(2))}, in.Arg(3))...)
	d := s.access(s.atomicOpcode(op)+isa.OpAtomicAdd-isa.OpAtomicBAdd, dst, address, data, operand{})
	d.Type, d.Size, d.Dims = atomicType(op), 1, 1
	return dst
}

func (s *selector) atomicOpcode(op ir.AtomicOp) isa.Opcode {
	if atomics[op] == isa.OpNop {
		s.unsupported("atomic arithmetic on floats")
		return isa.OpAtomicBAdd
	}
	return atomics[op]
}

func atomicType(op ir.AtomicOp) isa.Type {
	return pick(op == ir.AtomicIMin || op == ir.AtomicIMax, isa.S32, isa.U32)
}

// atomic appends an atomic on a buffer or an image, whose result lands in the register before its operands.
func (s *selector) atomic(v ir.Value, op ir.AtomicOp, address operand, data, comparand ir.Value, flags isa.Flags) operand {
	parts := s.appendLanes([]operand{s.value(data)}, comparand)
	whole := s.NewTuple(fullFile, 1+len(parts))
	for i, part := range parts {
		s.move(cellAt(whole.At(1+i), false), part)
	}
	d := s.byDescriptor(s.atomicOpcode(op), v, cellAt(whole.At(0), false), address, cellAt((whole.First()+1).Ref(len(parts)), false))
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
		s.unsupported("multisampled images")
	}
	coords := s.vector(args[1])
	switch in.Op {
	case ir.OpImageAtomic:
		s.values[v] = s.atomic(v, access.Atomic, coords, args[3], args[4], isa.Typed)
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
		s.append(isa.OpFence, operand{}).Flags = isa.Loads | isa.Stores | pick(global, isa.Global|isa.Local, 0)
		s.ordered(mach.Writes)
	}
	if b.Wait && s.state.Stage == ir.Compute { // the fibers of a patch are in one wave, and so in step
		s.append(isa.OpBar, operand{}).Flags = isa.Global | isa.SS | isa.SY
		s.ordered(mach.Writes)
	}
}
