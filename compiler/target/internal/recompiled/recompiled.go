// Package recompiled serves the targets that hand their code to a driver. Both turn regions into
// blocks, and both rewrite lowered code, since Direct3D and Vulkan lack much the same of what hardware
// has: narrow accesses to any memory, transcendental functions of doubles, and samplers that take
// any coordinates in texels.
package recompiled

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An Access is an op on memory, a texture or an image, with its arguments in the new function.
type Access struct {
	ir.Inst
	Args [ir.NumTexArgs]ir.Value
	n    int
}

// The arguments of an op on memory.
const (
	ArgResource = iota
	ArgOffset
	ArgData
)

// AccessOf returns an access that a copier has come to.
func AccessOf(c *ir.Copier, v ir.Value) Access {
	a := Access{Inst: *c.Src.Inst(v)}
	a.n = copy(a.Args[:], c.MappedArgs(v))
	return a
}

// Build builds the access as it stands.
func (a *Access) Build(b *ir.Builder) ir.Value { return b.Emit(a.Op, a.Type, a.Imm, a.Args[:a.n]...) }

// SingleOps are those that no driver has for doubles.
var SingleOps = ir.Ops(ir.OpFExp2, ir.OpFLog2, ir.OpFSin, ir.OpFCos, ir.OpDdx, ir.OpDdy)

// NeedsScaling reports whether an instruction is a division that a driver cannot be left. It may
// multiply by the reciprocal, which underflows too soon for OpenCL.
func NeedsScaling(s *ir.Shader, in *ir.Inst) bool {
	return in.Op == ir.OpFDiv && in.Type == ir.F32 && s.Kernel && in.Flags&ir.Exact != 0
}

// MovedType returns the type of what a load, a store or an atomic moves.
func MovedType(f *ir.Func, in *ir.Inst, args []ir.Value) ir.Type {
	if in.Op == ir.OpStoreMem {
		return f.Type(args[ArgData])
	}
	return in.Type
}

// Normalized returns a kernel's coordinates as fractions of the image, so that any sampler can take them.
// Those of the nearest texel go to its centre first, since rounding could take them over its edge.
func (a *Access) Normalized(b *ir.Builder, kernel *ir.Program) ir.Value {
	sampler, coord := uint32(b.Func.Inst(a.Args[ir.TexSampler]).Imm), a.Args[ir.TexCoord]
	state := b.Int(int(kernel.Resources[sampler].Sampler.Bits()))
	for _, argument := range kernel.Arguments {
		if argument.Kind == ir.SamplerArgument && argument.Resource == sampler {
			state = b.LoadArgument(ir.I32, argument.Offset)
		}
	}
	const normalizedBit, linearBit = 0x1, 0x20
	has := func(bit int) ir.Value { return b.Binary(ir.OpINe, b.Binary(ir.OpAnd, state, b.Int(bit)), b.Int(0)) }
	image := a.Imm.Image().Image
	axes := image.Dim.Coords()
	size := b.Tex(ir.OpTexSize, ir.I32.WithLanes(axes), ir.ImageAccess{Image: image}, [ir.NumTexArgs]ir.Value{ir.TexTexture: a.Args[ir.TexTexture], ir.TexLod: b.Int(0)})
	place := b.Slice(coord, 0, axes)
	center := b.Binary(ir.OpFAdd, b.Unary(ir.OpFFloor, place), b.Float(b.Type(place), 0.5))
	fraction := b.Binary(ir.OpFDiv, b.Select(has(linearBit), place, center), b.Convert(ir.OpU2F, ir.F32, size))
	return b.Blend(coord, b.Select(has(normalizedBit), place, fraction), 1<<axes-1)
}

// InWords moves 64-bit values as pairs of words, which every device can.
func (a Access) InWords(b *ir.Builder, t ir.Type) ir.Value {
	var parts [ir.MaxLanes]ir.Value
	if a.Op == ir.OpStoreMem {
		for i := range t.Lanes() {
			lane := b.Bitcast(ir.ClassInt, b.Extract(a.Args[ArgData], i))
			parts[2*i], parts[2*i+1] = b.Convert(ir.OpU2U, ir.I32, lane), b.Convert(ir.OpHighHalf, ir.I32, lane)
		}
		a.Args[ArgData] = b.Vec(parts[:2*t.Lanes()]...)
		return a.Build(b)
	}
	a.Type = ir.I32.WithLanes(2 * t.Lanes())
	words := a.Build(b)
	for i := range t.Lanes() {
		parts[i] = b.Bitcast(t.Class(), b.Emit(ir.OpPack, ir.I64, 0, b.Extract(words, 2*i), b.Extract(words, 2*i+1)))
	}
	return b.Vec(parts[:t.Lanes()]...)
}

// WithinWord moves a byte or two. Others may be writing the rest of the word, so a store is two atomics.
func (a Access) WithinWord(b *ir.Builder) ir.Value {
	how, offset := a.Imm.Access(), a.Args[ArgOffset]
	mask, shift := b.Int(1<<(8*how.Bytes)-1), b.Binary(ir.OpShl, b.Binary(ir.OpAnd, offset, b.Int(3)), b.Int(3))
	how.Bytes, how.AlignLog2 = 0, 2
	a.Imm, a.Args[ArgOffset] = ir.ImmOf(how), b.Binary(ir.OpAnd, offset, b.Int(^3))
	if a.Op == ir.OpLoadMem {
		return b.Binary(ir.OpAnd, b.Binary(ir.OpUShr, a.Build(b), shift), mask)
	}
	combine := func(op ir.AtomicOp, data ir.Value) {
		how.Atomic = op
		b.Emit(ir.OpAtomicMem, ir.I32, ir.ImmOf(how), a.Args[ArgResource], a.Args[ArgOffset], data, ir.None)
	}
	combine(ir.AtomicAnd, b.Unary(ir.OpNot, b.Binary(ir.OpShl, mask, shift)))
	combine(ir.AtomicOr, b.Binary(ir.OpShl, b.Binary(ir.OpAnd, a.Args[ArgData], mask), shift))
	return ir.None
}

// InSingle does an op on a double in single precision, which is all that any language asks of it.
func InSingle(b *ir.Builder, in *ir.Inst, x ir.Value) ir.Value {
	return b.Convert(ir.OpF2F, ir.F64, b.Emit(in.Op, ir.F32, in.Imm, b.Convert(ir.OpF2F, ir.F32, x)))
}
