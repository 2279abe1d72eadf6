package adreno

import (
	"encoding/binary"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// The constants are laid out as: the preamble's results, the uploads, the driver's values. These are in dwords.
const (
	uploadDwords = abi.UploadBytes / 4
	maxPreamble  = 256 // as far as stc reaches by itself
	// reservedValues is what uploads leave for the rest, and driverValues what literals leave.
	reservedValues, driverValues = 128, 24
	maxRelative                  = 512 // as far as a relative operand reaches
	maxUploadGap                 = 4
)

// An indexing is the loads of one block from a buffer at offsets that are not known.
type indexing struct {
	block, base ir.Value // None for a base if they have several
}

// splitOffset returns an offset as a value, which may be None, plus a constant.
func (s *selector) splitOffset(offset ir.Value) (base ir.Value, bytes int) {
	if s.place != 0 && s.f.Op(offset) == ir.OpIAdd && s.made(offset, ir.OpIAdd) == nil {
		return offset, 0
	}
	return isel.SplitSum(s.f, offset)
}

// uniformBuffer returns the descriptor and the size of the buffer that a load reads, if it is known and read-only.
func (s *selector) uniformBuffer(load *ir.Inst) (descriptor uint32, size int, ok bool) {
	mode := load.Imm.Access().Mode
	if mode == ir.Constant {
		return uint32(s.state.ConstantDescriptor()), len(s.shader.ConstantData), true
	}
	index, known := s.f.Const(load.Arg(0))
	if !known || mode != ir.Uniform || index >= uint64(len(s.program.Resources)) {
		return 0, 0, false
	}
	return uint32(index), int(s.program.Resources[index].Size), true
}

// layOutConstants chooses the uploads, and then what the preamble stores in the room that they leave.
func (s *selector) layOutConstants(vec4s int) {
	s.place, s.indexings = 0, s.indexings[:0]
	s.uniforms.Reset()
	s.surveyUniforms(4*vec4s - reservedValues)
	next := 0
	for _, r := range s.uniforms.Choose(abi.MaxUploads, (4*vec4s-reservedValues)/uploadDwords, maxUploadGap) {
		s.state.Uploads = append(s.state.Uploads, abi.Upload{Descriptor: r.Buffer, Offset: r.Start * abi.UploadBytes, Bytes: r.Count * abi.UploadBytes, Const: next})
		next += r.Count * uploadDwords
	}
	room := 0
	if s.preamble {
		room = min(maxPreamble, (4*vec4s-next)/2&^(uploadDwords-1))
	}
	s.plan.Plan(s.f, s, room)
	first := int(ir.AlignUp(uint32(len(s.plan.Stored)), uploadDwords))
	for i := range s.state.Uploads {
		s.state.Uploads[i].Const += first
	}
	s.state.FirstValue = first + next
	s.maxLiterals = 4*vec4s - s.state.FirstValue - driverValues
}

func (s *selector) surveyUniforms(room int) {
	block := ir.None
	for v := ir.Value(1); v < s.f.End() && s.f.Has(ir.OpLoadMem); v++ {
		in := s.f.Inst(v)
		if in.Op.Is(ir.Structural) {
			block = v
		}
		if in.Op != ir.OpLoadMem || !s.uses.Live(v) {
			continue
		}
		buffer, size, ok := s.uniformBuffer(in)
		base, offset := s.splitOffset(in.Arg(1))
		switch last := len(s.indexings) - 1; {
		case !ok:
		case base == ir.None:
			if in.Imm.Access().Mode == ir.Uniform && offset >= 0 {
				s.uniforms.Want(buffer, offset/abi.UploadBytes, (offset+4*in.Type.Lanes()-1)/abi.UploadBytes)
			}
		default:
			if last < 0 || s.indexings[last].block != block {
				s.indexings = append(s.indexings, indexing{block, base})
			} else if s.indexings[last].base != base {
				s.indexings[last].base = ir.None
			}
			if 0 < size && size <= 4*min(room, maxRelative) {
				s.uniforms.Want(buffer, 0, (size-1)/abi.UploadBytes)
			}
		}
	}
}

// uploaded returns the constant at which some bytes of a buffer start, if all were uploaded.
func (s *selector) uploaded(buffer uint32, offset, bytes int) (first int, ok bool) {
	for _, u := range s.state.Uploads {
		if u.Descriptor == buffer && u.Offset <= offset && offset+bytes <= u.Offset+u.Bytes {
			return u.Const + (offset-u.Offset)/4, true
		}
	}
	return 0, false
}

// atHand returns the operand of a lane of a load that needs no instruction.
func (s *selector) atHand(load *ir.Inst, lane int) (operand, bool) {
	buffer, size, ok := s.uniformBuffer(load)
	at, known := s.f.Const(load.Arg(1))
	offset := int(at) + 4*lane
	switch {
	case !ok || !known || load.Imm.Access().Bytes != 0:
		return operand{}, false
	case load.Imm.Access().Mode == ir.Constant:
		var word [4]byte
		copy(word[:], s.shader.ConstantData[min(offset, size):])
		return immediate(load.Type, uint64(binary.LittleEndian.Uint32(word[:]))), true
	}
	first, ok := s.uploaded(buffer, offset, 4)
	return constant(first), ok
}

// loadUniform defines a load as constants, and reports whether it could.
func (s *selector) loadUniform(v ir.Value, in *ir.Inst) bool {
	_, hasFirst := s.atHand(in, 0)
	if _, hasLast := s.atHand(in, in.Type.Lanes()-1); hasFirst && hasLast {
		s.defineLanes(v, func(i int) operand { o, _ := s.atHand(in, i); return o })
		return true
	}
	buffer, size, ok := s.uniformBuffer(in)
	first, whole := s.uploaded(buffer, 0, size)
	base, offset := s.splitOffset(in.Arg(1))
	if first += offset >> 2; !ok || !whole || base == ir.None || first < -maxRelative || first+4 > maxRelative {
		return false
	}
	// Loading a0.x is slow. Where a block has one index it is loaded once, and the constants stay operands.
	i, _ := slices.BinarySearchFunc(s.indexings, v, func(x indexing, v ir.Value) int { return int(x.block) - int(v) })
	alone := s.indexings[i-1].base != ir.None && s.place == opt.InBody && !s.options.thrifty
	if !alone && s.isMultiple(base, 4) {
		return false
	}
	dwords := s.scaledDown(base, 2)
	index := s.shared(recentKey{purpose: forIndex, x: dwords}, func() operand { return s.convert(isa.S16, isa.U32, dwords) })
	s.defineLanes(v, func(i int) operand {
		o := operand{Operand: isa.Operand{Kind: isa.RelConst, Value: int32(first + i)}, ref: index.ref}
		if !alone {
			return s.copied(o)
		}
		return o
	})
	return true
}

// Cost implements [opt.PreambleTarget].
func (s *selector) Cost(in *ir.Inst) int {
	switch in.Op {
	case ir.OpFNeg, ir.OpFAbs, ir.OpINeg, ir.OpBitcast, ir.OpSwizzle, ir.OpVec, ir.OpB2I:
		return 0
	case ir.OpNot:
		return in.Type.Bits() / 16
	case ir.OpF2F:
		return in.Type.Bits() / 32
	case ir.OpLoadMem:
		if _, ok := s.atHand(in, 0); ok {
			return 0
		}
		return 4
	case ir.OpFRcp, ir.OpFRsq, ir.OpFSqrt, ir.OpFExp2, ir.OpFLog2, ir.OpFSin, ir.OpFCos, ir.OpIMul, ir.OpIMulHigh, ir.OpUMulHigh:
		return 4
	}
	return pick.If(in.Op.Is(ir.PerLane), 1, 8)
}

// selectPreamble selects what one fiber runs before the first wave of a draw, while the others skip it.
func (s *selector) selectPreamble() {
	stored := s.plan.Stored
	if len(stored) == 0 {
		return
	}
	s.place = opt.InPreamble
	for _, op := range [...]isa.Opcode{isa.OpShps, isa.OpGetone} {
		s.append(op, operand{})
		s.ordered(mach.Pinned)
	}
	group := make([]operand, 0, 4)
	for v, done := ir.Value(1), 0; done < len(stored); v++ {
		if s.plan.Place(v)&opt.InPreamble == 0 {
			continue
		}
		if s.instruction(v); v != stored[done] {
			continue
		}
		o := s.value(v)
		if s.writers[v] = 0; o.isHalf() { // which may be a texel that is only ever narrowed
			o = s.convert(isa.F32, isa.F16, o)
		}
		if group, done = append(group, o), done+1; len(group) == cap(group) || done == len(stored) {
			d := s.append(isa.OpStc, operand{}, operand{}, s.tuple(group...))
			d.Type, d.Size, d.Offset, group = isa.U32, uint8(len(group)), int32(done-len(group)), group[:0]
		}
	}
	s.append(isa.OpShpe, operand{}).Flags = isa.SS | isa.SY
	s.ordered(mach.Pinned)
	for i, v := range stored {
		if s.values[v] = constant(i); s.f.Type(v) == ir.F16 {
			s.values[v].Mods, s.values[v].reading = isa.Half, demoted
		}
	}
	s.recent, s.indexInA0 = s.recent[:0], 0
}
