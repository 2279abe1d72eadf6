package xe

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A chunk is a run of registers of a buffer, and how many loads read it at constant offsets.
type chunk struct {
	abi.PushRange
	loads int
}

func (c *chunk) end() int { return c.Start + c.Regs }

// constantPlace returns the buffer and the offset of a load of constants, if both are known.
func (s *survey) constantPlace(load *ir.Inst) (buffer abi.Surface, offset int, ok bool) {
	lane, knownOffset := s.f.Const(load.Arg(1))
	resource, knownResource := s.f.Const(load.Arg(0))
	if load.Imm.Access().Mode == ir.Constant {
		return abi.Surface{Kind: abi.ConstantBuffer}, int(lane), knownOffset
	}
	return abi.Surface{Kind: abi.Resource, Index: uint32(resource)}, int(lane), knownOffset && knownResource && load.Imm.Access().Mode == ir.Uniform
}

// findConstants lists the runs of registers that could be pushed, in order.
func (s *survey) findConstants() {
	for v := ir.Value(1); v < s.f.End() && s.f.Has(ir.OpLoadMem); v++ {
		in := s.f.Inst(v)
		if in.Op != ir.OpLoadMem || !s.uses.Live(v) {
			continue
		}
		if buffer, offset, ok := s.constantPlace(in); ok {
			first, last := offset/isa.RegBytes, (offset+in.Type.Lanes()*in.Type.Bytes()-1)/isa.RegBytes
			s.chunks = append(s.chunks, chunk{abi.PushRange{Buffer: buffer, Start: first, Regs: last - first + 1}, 1})
		}
	}
	slices.SortFunc(s.chunks, func(x, y chunk) int {
		return cmp.Or(int(x.Buffer.Kind)-int(y.Buffer.Kind), int(x.Buffer.Index)-int(y.Buffer.Index), x.Start-y.Start)
	})
	s.chunks = mergeChunks(s.chunks, 0)
}

// mergeChunks joins the neighbours that have at most gap registers between them.
func mergeChunks(chunks []chunk, gap int) []chunk {
	merged := chunks[:0]
	for _, c := range chunks {
		if n := len(merged) - 1; n >= 0 && merged[n].Buffer == c.Buffer && c.Start <= merged[n].end()+gap {
			merged[n].Regs, merged[n].loads = max(merged[n].end(), c.end())-merged[n].Start, merged[n].loads+c.loads
		} else {
			merged = append(merged, c)
		}
	}
	return merged
}

// maxPushGap is the most unused registers worth pushing to save a range.
const maxPushGap = 8

// choosePushRanges picks the constants that a thread finds in its registers: the most used, in
// a limited number of ranges and registers. It uses up the chunks.
func choosePushRanges(chosen []abi.PushRange, chunks []chunk, ranges, regs int) []abi.PushRange {
	for gap := 1; len(chunks) > ranges && gap <= maxPushGap; gap++ {
		chunks = mergeChunks(chunks, gap)
	}
	slices.SortStableFunc(chunks, func(x, y chunk) int { return y.loads - x.loads })
	for _, c := range chunks[:min(len(chunks), ranges)] {
		if c.Regs = min(c.Regs, regs); c.Regs > 0 {
			chosen, regs = append(chosen, c.PushRange), regs-c.Regs
		}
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
