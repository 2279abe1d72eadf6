package dxil

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An access is an op on memory, a texture or an image, with its arguments in the new function.
type access struct {
	ir.Inst
	args [ir.NumTexArgs]ir.Value
	n    int
}

// The arguments of an op on memory.
const (
	argResource = iota
	argOffset
	argData
)

func (a *access) build(b *ir.Builder) ir.Value { return b.Emit(a.Op, a.Type, a.Imm, a.args[:a.n]...) }

// numResources returns how many of an op's first arguments name resources.
func numResources(in *ir.Inst) int {
	switch {
	case in.Op >= ir.OpImageLoad || in.Op == ir.OpBufferSize:
		return 1
	case in.Op >= ir.OpTex:
		return 2
	}
	return int(truth(ir.Modes(ir.Uniform, ir.Storage).Has(in.Imm.Access().Mode)))
}

// isBound reports whether a value that names a resource says which binding that is in.
func isBound(f *ir.Func, resource ir.Value) bool {
	op := f.Op(resource)
	return resource == ir.None || op == ir.OpConst || op == ir.OpUndef || op == ir.OpResourceAt && f.Op(f.Inst(resource).Arg(0)) == ir.OpConst
}

// movedType returns the type of what a load, a store or an atomic moves.
func movedType(f *ir.Func, in *ir.Inst, args []ir.Value) ir.Type {
	if in.Op == ir.OpStoreMem {
		return f.Type(args[argData])
	}
	return in.Type
}

func isLegalAccess(f *ir.Func, in *ir.Inst, args []ir.Value) bool {
	for _, resource := range args[:numResources(in)] {
		if !isBound(f, resource) {
			return false
		}
	}
	switch in.Op {
	case ir.OpAtomicMem, ir.OpImageAtomic:
		return in.Type.IsInt() && (in.Op == ir.OpImageAtomic || f.Type(args[argOffset]) == ir.I32)
	case ir.OpLoadMem, ir.OpStoreMem:
		return f.Type(args[argOffset]) == ir.I32 && movedType(f, in, args).Bits() == 32 && in.Imm.Access().Bytes == 0
	}
	return true
}

// access builds one in steps, each of which removes one thing that DXIL lacks.
func (l *legalizer) access(b *ir.Builder, a access) ir.Value {
	for i := range numResources(&a.Inst) {
		if !isBound(b.Func, a.args[i]) {
			return l.tryEachBinding(b, a, i)
		}
	}
	if offset := a.args[argOffset]; a.Op < ir.OpBufferSize && b.Type(offset) == ir.I64 {
		a.args[argResource], a.args[argOffset] = b.Convert(ir.OpHighHalf, ir.I32, offset), b.Convert(ir.OpU2U, ir.I32, offset)
	}
	switch how, moved := a.Imm.Access(), movedType(b.Func, &a.Inst, a.args[:]); {
	case (a.Op == ir.OpAtomicMem || a.Op == ir.OpImageAtomic) && moved.IsFloat():
		return floatAtomic(b, a)
	case a.Op == ir.OpTexLod && l.stage.Kernel:
		a.args[ir.TexCoord] = l.normalized(b, &a)
	case a.Op != ir.OpLoadMem && a.Op != ir.OpStoreMem:
	case moved.Bits() == 64 && (how.Mode != ir.Shared || !l.wideShared):
		return inWords(b, a, moved)
	case how.Bytes != 0 && (how.Bytes != 2 || !l.stage.halves || how.Mode != ir.Storage && how.Mode != ir.Global):
		return withinWord(b, a)
	}
	return a.build(b)
}

// tryEachBinding serves a resource that was chosen among variables. A handle cannot be, so there
// is an access for each array of the right kind, of which one is carried out.
func (l *legalizer) tryEachBinding(b *ir.Builder, a access, arg int) ir.Value {
	chosen, result := a.args[arg], b.Undef(a.Type)
	for _, array := range l.arrays.all {
		if !array.mayServe(l.program, &a.Inst, arg) {
			continue
		}
		first, one := b.Int(int(array.first)), a
		element := b.ISub(chosen, first)
		for i := range numResources(&a.Inst) {
			if one.args[i] == chosen && array.count == 1 {
				one.args[i] = first
			} else if one.args[i] == chosen {
				one.args[i] = b.Binary(ir.OpResourceAt, first, element)
			}
		}
		before := result
		result = b.Either(b.Binary(ir.OpULt, element, b.Int(int(array.count))), a.Type,
			func() ir.Value { return l.access(b, one) }, func() ir.Value { return before })
	}
	return result
}

// normalized returns a kernel's coordinates as fractions of the image, which is all that Direct3D's samplers take.
// Those of the nearest texel go to its centre first, since rounding could take them over its edge.
func (l *legalizer) normalized(b *ir.Builder, a *access) ir.Value {
	sampler, coord := firstOf(b.Func, a.args[ir.TexSampler]), a.args[ir.TexCoord]
	state := b.Int(int(l.program.Resources[sampler].Sampler.Bits()))
	for _, argument := range l.program.Arguments {
		if argument.Kind == ir.SamplerArgument && argument.Resource == sampler {
			state = b.LoadArgument(ir.I32, argument.Offset)
		}
	}
	const normalizedBit, linearBit = 0x1, 0x20
	has := func(bit int) ir.Value { return b.Binary(ir.OpINe, b.Binary(ir.OpAnd, state, b.Int(bit)), b.Int(0)) }
	image := a.Imm.Image().Image
	axes := image.Dim.Coords()
	size := b.Tex(ir.OpTexSize, ir.I32.WithLanes(axes), ir.ImageAccess{Image: image}, [ir.NumTexArgs]ir.Value{ir.TexTexture: a.args[ir.TexTexture], ir.TexLod: b.Int(0)})
	place := b.Slice(coord, 0, axes)
	center := b.Binary(ir.OpFAdd, b.Unary(ir.OpFFloor, place), b.Float(b.Type(place), 0.5))
	fraction := b.Binary(ir.OpFDiv, b.Select(has(linearBit), place, center), b.Convert(ir.OpU2F, ir.F32, size))
	return b.Blend(coord, b.Select(has(normalizedBit), place, fraction), 1<<axes-1)
}

// inWords moves 64-bit values as pairs of words, which every device can.
func inWords(b *ir.Builder, a access, t ir.Type) ir.Value {
	var parts [ir.MaxLanes]ir.Value
	if a.Op == ir.OpStoreMem {
		for i := range t.Lanes() {
			lane := b.Bitcast(ir.ClassInt, b.Extract(a.args[argData], i))
			parts[2*i], parts[2*i+1] = b.Convert(ir.OpU2U, ir.I32, lane), b.Convert(ir.OpHighHalf, ir.I32, lane)
		}
		a.args[argData] = b.Vec(parts[:2*t.Lanes()]...)
		return a.build(b)
	}
	a.Type = ir.I32.WithLanes(2 * t.Lanes())
	words := a.build(b)
	for i := range t.Lanes() {
		parts[i] = b.Bitcast(t.Class(), b.Emit(ir.OpPack, ir.I64, 0, b.Extract(words, 2*i), b.Extract(words, 2*i+1)))
	}
	return b.Vec(parts[:t.Lanes()]...)
}

// withinWord moves a byte or two. Others may be writing the rest of the word, so a store is two atomics.
func withinWord(b *ir.Builder, a access) ir.Value {
	how, offset := a.Imm.Access(), a.args[argOffset]
	mask, shift := b.Int(1<<(8*how.Bytes)-1), b.Binary(ir.OpShl, b.Binary(ir.OpAnd, offset, b.Int(3)), b.Int(3))
	how.Bytes, how.AlignLog2 = 0, 2
	a.Imm, a.args[argOffset] = ir.ImmOf(how), b.Binary(ir.OpAnd, offset, b.Int(^3))
	if a.Op == ir.OpLoadMem {
		return b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, a.build(b), shift), mask)
	}
	combine := func(op ir.AtomicOp, data ir.Value) {
		how.Atomic = op
		b.Emit(ir.OpAtomicMem, ir.I32, ir.ImmOf(how), a.args[argResource], a.args[argOffset], data, ir.None)
	}
	combine(ir.AtomicAnd, b.Unary(ir.OpNot, b.Binary(ir.OpShl, mask, shift)))
	combine(ir.AtomicOr, b.Binary(ir.OpShl, b.Binary(ir.OpAnd, a.args[argData], mask), shift))
	return ir.None
}

// floatAtomic guesses what memory holds, and swaps in what that would become, until it has guessed right.
func floatAtomic(b *ir.Builder, a access) ir.Value {
	data, comparand, op := a.args[a.n-2], a.args[a.n-1], a.Imm.Access().Atomic
	if a.Op == ir.OpImageAtomic {
		op = a.Imm.Image().Atomic
	}
	a.Type = a.Type.WithClass(ir.ClassInt)
	onBits := func(op ir.AtomicOp, data, comparand ir.Value) ir.Value {
		image, memory := a.Imm.Image(), a.Imm.Access()
		image.Atomic, memory.Atomic = op, op
		if a.Imm = ir.ImmOf(memory); a.Op == ir.OpImageAtomic {
			a.Imm = ir.ImmOf(image)
		}
		a.args[a.n-2], a.args[a.n-1] = b.Bitcast(ir.ClassInt, data), comparand
		return a.build(b)
	}
	switch op {
	case ir.AtomicSwap:
		return b.Bitcast(ir.ClassFloat, onBits(op, data, ir.None))
	case ir.AtomicCompareSwap:
		return b.Bitcast(ir.ClassFloat, onBits(op, data, b.Bitcast(ir.ClassInt, comparand)))
	}
	b.Flags |= ir.Exact
	guess := b.Loop(b.Const(a.Type, 0))[0]
	next := b.Bitcast(ir.ClassFloat, guess)
	if op == ir.AtomicFCompareSwap {
		next = b.Select(b.Binary(ir.OpFEq, next, comparand), data, next)
	} else {
		old := next
		next = b.Binary([...]ir.Op{ir.AtomicFAdd: ir.OpFAdd, ir.AtomicFMin: ir.OpFMin, ir.AtomicFMax: ir.OpFMax}[op], old, data)
		if op != ir.AtomicFAdd {
			next = b.Select(isSignaling(b, old), old, b.Select(isSignaling(b, data), data, next))
		}
	}
	found := onBits(ir.AtomicCompareSwap, next, guess)
	done := b.Binary(ir.OpIEq, found, guess)
	if b.Shader.Stage == ir.Fragment { // a helper's atomics give nothing defined
		done = b.Binary(ir.OpOr, done, b.Emit(ir.OpIsHelper, ir.Bool, 0))
	}
	b.BreakIf(done, found)
	b.Continue(found)
	return b.Bitcast(ir.ClassFloat, b.EndLoop(a.Type)[0])
}

// isSignaling reports whether a float is a NaN of the kind that an atomic minimum or maximum keeps.
func isSignaling(b *ir.Builder, x ir.Value) ir.Value {
	t := b.Type(x).WithClass(ir.ClassInt)
	infinity := ir.EncodeFloat(math.Inf(1), t.Bits())
	quietBit := infinity & -infinity >> 1
	magnitude := b.Binary(ir.OpAnd, b.Bitcast(ir.ClassInt, x), b.Const(t, t.Mask()>>1))
	return b.Binary(ir.OpULt, b.ISub(magnitude, b.Const(t, infinity+1)), b.Const(t, quietBit-1))
}
