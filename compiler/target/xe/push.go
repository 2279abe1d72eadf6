package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// constantPlace returns the buffer and the offset of a load of constants, if both are known.
func (s *survey) constantPlace(load *ir.Inst) (buffer abi.Surface, offset int, ok bool) {
	lane, knownOffset := s.f.Const(load.Arg(1))
	resource, knownResource := s.f.Const(load.Arg(0))
	if load.Imm.Access().Mode == ir.Constant {
		return abi.Surface{Kind: abi.ConstantBuffer}, int(lane), knownOffset
	}
	return abi.Surface{Kind: abi.Resource, Index: uint32(resource)}, int(lane), knownOffset && knownResource && load.Imm.Access().Mode == ir.Uniform
}

// maxPushGap is the most unused registers worth pushing to save a range.
const maxPushGap = 8

// surfaceKindShift leaves room for a resource's index in the number of a buffer.
const surfaceKindShift = 24

// choosePushRanges picks the constants that a thread finds in its registers: the most used, in a
// limited number of ranges and registers. A compute shader can push no buffer but the default block.
func (s *survey) choosePushRanges(chosen []abi.PushRange, resources []ir.Resource, ranges, regs int) []abi.PushRange {
	for v := ir.Value(1); v < s.f.End() && s.f.Has(ir.OpLoadMem); v++ {
		in := s.f.Inst(v)
		if in.Op != ir.OpLoadMem || !s.uses.Live(v) {
			continue
		}
		buffer, offset, ok := s.constantPlace(in)
		if ok && (s.shader.Stage != ir.Compute || buffer.Kind != abi.Resource || resources[buffer.Index].Kind == ir.DefaultBlock) {
			end := offset + in.Type.Lanes()*in.Type.Bytes()
			s.uniforms.Want(uint32(buffer.Kind)<<surfaceKindShift|buffer.Index, offset/isa.RegBytes, (end-1)/isa.RegBytes)
		}
	}
	for _, r := range s.uniforms.Choose(ranges, regs, maxPushGap) {
		buffer := abi.Surface{Kind: abi.SurfaceKind(r.Buffer >> surfaceKindShift), Index: r.Buffer % (1 << surfaceKindShift)}
		chosen = append(chosen, abi.PushRange{Buffer: buffer, Start: r.Start, Regs: r.Count})
	}
	return chosen
}

// pushed returns the pushed copy of the value at an offset in a buffer, if there is one.
func pushed(ranges []abi.PushRange, buffer abi.Surface, offset int, t isa.Type) (operand, bool) {
	before := 0
	for _, r := range ranges {
		if within := offset - r.Start*isa.RegBytes; r.Buffer == buffer && within >= 0 && within < r.Regs*isa.RegBytes {
			return inPush.scalar(before+within, t), true
		}
		before += r.Regs * isa.RegBytes
	}
	return operand{}, false
}
