package xe

import "github.com/shaderdb/shaderdb/compiler/target/xe/isa"

// favorCompaction rewrites instructions into equivalent forms that the hardware's compaction
// tables hold, and so halves their size.
func favorCompaction(insts []isa.Inst) {
	for i := range insts {
		in := &insts[i]
		dst, src := in.Dst.Type(), &in.Src
		switch in.Op {
		case isa.OpMov:
			// Only floats have entries. A plain move keeps every bit, NaNs and denormals too.
			if isDword(dst) && isDword(src[0].Type()) && in.Cond == isa.CondNone && !in.Saturate && isPlain(src[0]) && in.Dst.File() == isa.FileGRF {
				in.Dst, src[0] = in.Dst.Retype(isa.F), src[0].Retype(isa.F)
			}
		case isa.OpMad:
			// The tables expect a scalar factor to come last.
			if dst.IsFloat() && src[1].IsScalar() && !src[2].IsScalar() {
				src[1], src[2] = src[2], src[1]
			}
		case isa.OpCmp, isa.OpShr, isa.OpShl, isa.OpAnd, isa.OpOr, isa.OpAdd, isa.OpSel:
			if src[1].IsImm() && src[1].Type() == isa.D {
				src[1] = retypedImmediate(src[1], in.Dst)
			}
		}
	}
}

func isDword(t isa.Type) bool { return t == isa.D || t == isa.UD }

func isPlain(o isa.Operand) bool {
	return o.IsImm() || o.File() == isa.FileGRF && !o.HasNeg() && !o.HasAbs()
}

// retypedImmediate gives a :d immediate the type that the tables pair with a destination, if it keeps its value.
func retypedImmediate(imm, dst isa.Operand) isa.Operand {
	switch x := int32(imm.Bits()); {
	case dst.Type() == isa.UD && x >= 0:
		return imm.Retype(isa.UD)
	case dst.IsNull() && x == int32(int16(x)):
		return isa.ImmW(int16(x))
	}
	return imm
}
