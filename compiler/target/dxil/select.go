package dxil

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A value is what is known of one of the IR's.
type value struct {
	// ref is the LLVM value of a scalar, or the place of a vector's in the emitter's lanes.
	ref    llvm.Value
	needed uint16 // a bit for each lane
	form   form
	// x and y are what the form takes.
	x, y ir.Value
}

// A form is a way of writing an instruction that looks through its arguments.
type form uint8

const (
	plain      form = iota
	difference      // x - y, for a sum with a negation
	inverted        // the comparison x with the opposite predicate, for its negation
	fromWords       // the double whose halves are x and y
	ofDouble        // a half of the double x
)

// A selector finds which values of a function have to be written, and how.
type selector struct {
	f          *ir.Func
	uses       *ir.Uses
	ranges     ir.Ranges
	values     []value
	afterLoops ir.Value
}

func (s *selector) needLane(v ir.Value, lane int) { s.values[v].needed |= 1 << lane }
func (s *selector) need(v ir.Value)               { s.values[v].needed = 1<<s.f.Type(v).Lanes() - 1 }

// cover meets every user before what it uses. What a loop carries is live or dead as a whole.
func (s *selector) cover(f *ir.Func) {
	s.f, s.uses, s.values = f, f.Uses(), reuse.Zeroed(s.values, int(f.End()))
	s.ranges.Reset(f)
	s.afterLoops = ir.None
	for v := f.End() - 1; v > 0; v-- {
		in, value := f.Inst(v), &s.values[v]
		switch {
		case in.Op.Is(ir.Structural):
			s.coverStructural(v, in)
		case in.Op.Is(ir.Effect):
			value.needed = 1
			fallthrough
		case value.needed != 0:
			s.choose(v, in, value)
		}
	}
}

func (s *selector) coverStructural(v ir.Value, in *ir.Inst) {
	var to ir.Span
	switch in.Op {
	case ir.OpIf:
		if s.uses.Live(v) {
			s.values[v].needed = 1
			s.need(in.Arg(0))
		}
		return
	case ir.OpLoop:
		s.afterLoops = max(s.afterLoops, s.f.Next(v))
		s.values[v].needed = uint16(pick.Bit[uint32](s.uses.Live(v)))
		fallthrough
	case ir.OpContinue:
		to = ir.Loop{Region: s.f.RegionOf(v)}.Params()
	case ir.OpYield, ir.OpBreak:
		to = s.f.RegionOf(v).Results()
	default:
		return
	}
	for i, arg := range s.f.Args(v) {
		if s.uses.Live(to.At(i)) {
			s.need(arg)
		}
	}
}

func (s *selector) choose(v ir.Value, in *ir.Inst, value *value) {
	f, args := s.f, s.f.Args(v)
	switch in.Op {
	case ir.OpSwizzle:
		for i := range in.Type.Lanes() {
			s.needLane(args[0], ir.Swizzle(in.Imm).Lane(i))
		}
		return
	case ir.OpVec:
		for i, arg := range args {
			s.values[arg].needed |= value.needed >> i & 1
		}
		return
	case ir.OpFAdd, ir.OpIAdd:
		for i, arg := range args {
			if op := f.Op(arg); op == ir.OpFNeg || op == ir.OpINeg {
				value.form, value.x, value.y = difference, args[1-i], f.Inst(arg).Arg(0)
			}
		}
	case ir.OpNot:
		if test := f.Inst(args[0]); test.Op >= ir.OpFEq && test.Op <= ir.OpUGe {
			value.form, value.x, args = inverted, args[0], f.Args(args[0])
		}
	case ir.OpBitcast:
		if words := f.Inst(args[0]); in.Type == ir.F64 && words.Op == ir.OpPack {
			value.form, value.x, value.y = fromWords, words.Arg(0), words.Arg(1)
		}
	case ir.OpU2U, ir.OpHighHalf:
		if bits := f.Inst(args[0]); in.Type == ir.I32 && bits.Op == ir.OpBitcast && f.Type(bits.Arg(0)) == ir.F64 {
			value.form, value.x = ofDouble, bits.Arg(0)
		}
	case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
		s.need(args[recompiled.ArgResource])
		s.need(s.addressOf(in).base)
		args = args[recompiled.ArgData:]
	}
	if value.form != plain && value.form != inverted {
		s.need(value.x)
		s.need(value.y)
		return
	}
	for _, arg := range args {
		s.need(arg)
	}
}

// An address is a byte offset as base*scale + constant.
type address struct {
	base            ir.Value // or None
	scale, constant uint32
	// alignment is a power of two that base*scale is known to be a multiple of.
	alignment uint32
}

const rowBytes = 16

// addressOf takes apart the offset into memory that is indexed by words or by rows.
func (s *selector) addressOf(in *ir.Inst) address {
	f, how := s.f, in.Imm.Access()
	whole := address{base: in.Arg(recompiled.ArgOffset), scale: 1, alignment: 1 << how.AlignLog2}
	if how.Mode == ir.Storage || how.Mode == ir.Global {
		return whole
	}
	a := whole
	if n, known := f.Const(a.base); known {
		return address{constant: uint32(n), alignment: rowBytes}
	}
	if sum := f.Inst(a.base); sum.Op == ir.OpIAdd && f.Op(sum.Arg(1)) == ir.OpConst {
		a.base, a.constant = sum.Arg(0), uint32(f.Inst(sum.Arg(1)).Imm)
	}
	lowestBit := func(n uint32) uint32 { return 1 << bits.TrailingZeros32(n|rowBytes) }
	a.alignment = max(lowestBit(a.alignment|a.constant), lowestBit(uint32(s.ranges.Of(a.base).Bits)))
	unit := uint32(4)
	if how.Mode == ir.Uniform {
		unit = rowBytes
	} else if recompiled.MovedType(f, in, []ir.Value{recompiled.ArgData: in.Arg(recompiled.ArgData)}).Bits() == 64 {
		unit = 8
	}
	if a.alignment < unit {
		return whole
	}
	product := f.Inst(a.base)
	if factor, known := f.Const(product.Arg(1)); known && (product.Op == ir.OpShl || product.Op == ir.OpIMul) {
		if product.Op == ir.OpShl {
			factor = 1 << (factor & 31)
		}
		if factor%uint64(unit) == 0 {
			a.base, a.scale = product.Arg(0), uint32(factor)
		}
	}
	return a
}
