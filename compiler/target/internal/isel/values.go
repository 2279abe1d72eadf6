package isel

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// LaneOf looks through the ops that only arrange lanes. It returns the scalar that a lane of a value is,
// and -1; or else the vector that an instruction computes it in, and its place there.
func LaneOf(f *ir.Func, v ir.Value, lane int) (ir.Value, int) {
	switch in := f.Inst(v); {
	case in.Type.Lanes() == 1 || in.Op == ir.OpUndef:
		return v, -1
	case in.Op == ir.OpVec:
		return f.Args(v)[lane], -1
	case in.Op == ir.OpSwizzle:
		return LaneOf(f, in.Arg(0), ir.Swizzle(in.Imm).Lane(lane))
	}
	return v, lane
}

// SplitSum returns an offset or a resource index as a value, which may be None, plus a constant.
func SplitSum(f *ir.Func, sum ir.Value) (base ir.Value, constant int) {
	in := f.Inst(sum)
	if in.Op == ir.OpConst {
		return ir.None, int(int32(in.Imm))
	}
	if n, ok := f.Const(in.Arg(1)); in.Op == ir.OpIAdd && ok {
		return in.Arg(0), int(int32(n))
	}
	return sum, 0
}

// Recent holds what selection has built that later code may share, such as a constant in a register.
// Sharing is bounded, since it keeps a register busy.
type Recent[Key comparable, Result any] []recent[Key, Result]

type recent[Key comparable, Result any] struct {
	key    Key
	result Result
	at     int
}

const maxRecent, maxRecentAge = 12, 64

// Share returns what was lately built for a key, or else builds it at the end of some code.
func (r *Recent[Key, Result]) Share(key Key, code *mach.Func, build func() Result) Result {
	for i, list := len(*r)-1, *r; i >= max(0, len(list)-maxRecent) && len(code.Insts)-list[i].at < maxRecentAge; i-- {
		if list[i].key == key {
			return list[i].result
		}
	}
	result := build()
	*r = append(*r, recent[Key, Result]{key, result, len(code.Insts)})
	return result
}
