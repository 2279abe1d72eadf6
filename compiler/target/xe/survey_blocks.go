package xe

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// sharedPlace takes apart a load from an array in a uniform buffer, which is read as a block if all channels share
// the index. The base is a multiple of 16 bytes, which is the unit in which a block is checked against the buffer's end.
func (s *survey) sharedPlace(load *ir.Inst) (buffer abi.Surface, base ir.Value, offset int, ok bool) {
	resource, known := s.f.Const(load.Arg(0))
	if base = load.Arg(1); !known || load.Imm.Access().Mode != ir.Uniform || load.Imm.Access().Bytes != 0 {
		return buffer, ir.None, 0, false
	}
	if sum := s.f.Inst(base); sum.Op == ir.OpIAdd && s.f.Op(sum.Arg(1)) == ir.OpConst {
		base, offset = sum.Arg(0), int(int32(s.f.Inst(sum.Arg(1)).Imm))
	}
	stride, scaled := s.shortFactor(base)
	if !scaled || stride%16 != 0 || offset < 0 {
		return buffer, ir.None, 0, false
	}
	return abi.Surface{Kind: abi.Resource, Index: uint32(resource)}, base, offset, true
}

// isShared reports whether the load v, which has such a base, is read as a block. A base that is no
// scalar is taken from the first channel, which is enabled wherever the thread has not parted ways.
func (s *survey) isShared(v, base ir.Value) bool {
	index := s.f.Inst(s.f.Inst(base).Arg(0))
	if s.f.IsUniformLoad(index) || index.Op == ir.OpSystemValue && ir.SystemValue(index.Imm).IsUniform() {
		return true
	}
	if !s.pairedLoads && s.uses.Count(base) > 1 {
		s.pairedLoads = true
		s.divergence.Compute(s.f)
		s.pairLoads(s.f.Body(), make([]blockLoad, 0, sharedReads))
	}
	return s.notes[v].paired
}

// A blockLoad is the first load from a block.
type blockLoad struct {
	v   ir.Value
	key readKey
}

// pairLoads marks the loads that share a block with another, in a span that all channels enter.
// A lone one is shorter as it is. It reports whether all channels leave the span, with none halted.
func (s *survey) pairLoads(span ir.Span, earlier []blockLoad) bool {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		switch in := s.f.Inst(v); {
		case in.Op == ir.OpIf && s.divergence.HasUniformControl(v):
			first, second := s.pairLoads(s.f.If(v).Then(), earlier), s.pairLoads(s.f.If(v).Else(), earlier)
			if !first || !second {
				return false
			}
		case s.mayHalt(v):
			return false
		case in.Op == ir.OpLoop && s.divergence.HasUniformControl(v):
			s.pairLoads(s.f.Loop(v).Body(), earlier)
		case in.Op == ir.OpLoadMem && s.uses.Live(v):
			buffer, base, offset, ok := s.sharedPlace(in)
			if !ok || !s.divergence.IsUniform(base) {
				continue
			}
			key := readKey{buffer: buffer, place: offset &^ (blockBytes - 1), offset: base}
			recent := earlier[max(0, len(earlier)-sharedReads):]
			if i := slices.IndexFunc(recent, func(l blockLoad) bool { return l.key == key }); i >= 0 {
				s.notes[recent[i].v].paired, s.notes[v].paired = true, true
			} else {
				earlier = append(earlier, blockLoad{v, key})
			}
		}
	}
	return true
}

// mayHalt reports whether an instruction is a discard, or a region that holds one.
func (s *survey) mayHalt(v ir.Value) bool {
	for inner := v; inner < s.f.Next(v) && s.f.HasAny(discardOps); inner++ {
		if discardOps.Has(s.f.Op(inner)) {
			return true
		}
	}
	return false
}

var discardOps = ir.Ops(ir.OpDiscard, ir.OpDemote)
