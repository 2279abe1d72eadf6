package lower

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

var atomicOps = ir.Ops(ir.OpAtomicMem, ir.OpImageAtomic)

// ExpandAtomics does the atomics on floats that a target lacks with ones on integers. It guesses
// what memory holds, and swaps in what that would become, until it has guessed right. It runs on
// lowered code, before doubles become pairs.
func ExpandAtomics(r *ir.Rewriter, s *ir.Shader, target *ir.Capabilities) {
	f := s.Entry()
	for v := ir.None; f.HasAny(atomicOps) && v < f.End(); v++ {
		if lacksAtomic(target, f.Inst(v)) {
			r.Rewrite(s, f, atomicOps, atomicExpander{target})
			return
		}
	}
}

func lacksAtomic(target *ir.Capabilities, in *ir.Inst) bool {
	switch {
	case !atomicOps.Has(in.Op) || !in.Type.IsFloat():
		return false
	case in.Type != ir.F32 || target.FloatAtomics == ir.NoFloatAtomics:
		return true
	}
	return target.FloatAtomics == ir.ComparingAtomics && (in.Op == ir.OpImageAtomic || in.Imm.Access().Atomic == ir.AtomicFAdd)
}

type atomicExpander struct{ target *ir.Capabilities }

// Visit implements [ir.Visitor].
func (p atomicExpander) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if !lacksAtomic(p.target, in) {
		return false
	}
	cell := floatCell{b: c.Builder, in: in}
	cell.n = copy(cell.args[:], c.MappedArgs(v))
	data, comparand, op := cell.args[cell.n-2], cell.args[cell.n-1], in.Imm.Access().Atomic
	if in.Op == ir.OpImageAtomic {
		op = in.Imm.Image().Atomic
	}
	if in.Type == ir.F16 {
		cell.widenToWord()
	} else if op == ir.AtomicSwap || op == ir.AtomicCompareSwap {
		c.Map(v, cell.float(cell.onBits(op, cell.bits(data), cell.bits(comparand))))
		return true
	}
	c.Map(v, cell.update(func(old ir.Value) ir.Value { return combined(c.Builder, op, old, data, comparand) }))
	return true
}

// A floatCell is the float that an atomic works on.
type floatCell struct {
	b     *ir.Builder
	in    *ir.Inst
	args  [5]ir.Value
	n     int
	shift ir.Value // of a half: where it starts in its word
}

func (c *floatCell) widenToWord() {
	b, offset := c.b, &c.args[1]
	c.shift = b.Binary(ir.OpShl, b.Binary(ir.OpAnd, b.Convert(ir.OpU2U, ir.I32, *offset), b.Int(2)), b.Int(3))
	*offset = b.Binary(ir.OpAnd, *offset, b.Const(b.Type(*offset), b.Type(*offset).Mask()&^3))
}

// word returns the type of the integer that holds the float.
func (c *floatCell) word() ir.Type { return ir.ScalarType(ir.ClassInt, max(c.in.Type.Bits(), 32)) }

func (c *floatCell) bits(x ir.Value) ir.Value {
	if x == ir.None {
		return x
	}
	return c.b.Convert(ir.OpU2U, c.word(), c.b.Bitcast(ir.ClassInt, x))
}

func (c *floatCell) float(word ir.Value) ir.Value {
	if c.shift != ir.None {
		word = c.b.Convert(ir.OpU2U, ir.I16, c.b.Binary(ir.OpUShr, word, c.shift))
	}
	return c.b.Bitcast(ir.ClassFloat, word)
}

func (c *floatCell) onBits(op ir.AtomicOp, data, comparand ir.Value) ir.Value {
	image, memory := c.in.Imm.Image(), c.in.Imm.Access()
	image.Atomic, memory.Atomic, memory.AlignLog2 = op, op, max(memory.AlignLog2, 2)
	imm := ir.ImmOf(memory)
	if c.in.Op == ir.OpImageAtomic {
		imm = ir.ImmOf(image)
	}
	c.args[c.n-2], c.args[c.n-1] = data, comparand
	return c.b.Emit(c.in.Op, c.word(), imm, c.args[:c.n]...)
}

// update builds the loop, and returns the float that was replaced.
func (c *floatCell) update(change func(old ir.Value) ir.Value) ir.Value {
	b := c.b
	b.Flags |= ir.Exact
	guess := b.Loop(b.Const(c.word(), 0))[0]
	next := c.bits(change(c.float(guess)))
	if c.shift != ir.None {
		next = b.Emit(ir.OpBitInsert, ir.I32, 0, guess, next, c.shift, b.Int(16))
	}
	found := c.onBits(ir.AtomicCompareSwap, next, guess)
	done := b.Binary(ir.OpIEq, found, guess)
	if b.Shader.Stage == ir.Fragment { // a helper's atomics give nothing defined
		done = b.Binary(ir.OpOr, done, b.Emit(ir.OpIsHelper, ir.Bool, 0))
	}
	b.BreakIf(done, found)
	b.Continue(found)
	return c.float(b.EndLoop(c.word())[0])
}

// combined returns what an atomic makes of a float.
func combined(b *ir.Builder, op ir.AtomicOp, old, data, comparand ir.Value) ir.Value {
	switch op {
	case ir.AtomicFAdd:
		return b.Binary(ir.OpFAdd, old, data)
	case ir.AtomicFMin:
		return extremeOf(b, ir.OpFMin, old, data)
	case ir.AtomicFMax:
		return extremeOf(b, ir.OpFMax, old, data)
	case ir.AtomicFCompareSwap:
		return b.Select(b.Binary(ir.OpFEq, old, comparand), data, old)
	case ir.AtomicCompareSwap:
		return b.Select(b.Binary(ir.OpIEq, b.Bitcast(ir.ClassInt, old), b.Bitcast(ir.ClassInt, comparand)), data, old)
	}
	return data
}

// extremeOf drops a quiet NaN, and keeps one that signals.
func extremeOf(b *ir.Builder, op ir.Op, old, data ir.Value) ir.Value {
	t := b.Type(old).WithClass(ir.ClassInt)
	infinity := ir.EncodeFloat(math.Inf(1), t.Bits())
	quietBit := infinity & -infinity >> 1
	result := b.Bitcast(ir.ClassInt, b.Binary(op, old, data))
	for _, x := range [...]ir.Value{data, old} {
		bits := b.Bitcast(ir.ClassInt, x)
		magnitude := b.Binary(ir.OpAnd, bits, b.Const(t, t.Mask()>>1))
		result = b.Select(b.Binary(ir.OpULt, b.ISub(magnitude, b.Const(t, infinity+1)), b.Const(t, quietBit-1)), bits, result)
	}
	return b.Bitcast(ir.ClassFloat, result)
}
