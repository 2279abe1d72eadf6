package isel

import "github.com/shaderdb/shaderdb/compiler/ir"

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

// Find returns what was lately built for a key. Now is the length of the code.
func (r Recent[Key, Result]) Find(key Key, now int) (result Result, ok bool) {
	for i := len(r) - 1; i >= max(0, len(r)-maxRecent) && now-r[i].at < maxRecentAge; i-- {
		if r[i].key == key {
			return r[i].result, true
		}
	}
	return result, false
}

// Add notes what has just been built.
func (r *Recent[Key, Result]) Add(key Key, result Result, now int) {
	*r = append(*r, recent[Key, Result]{key, result, now})
}
