package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// numResources returns how many of an op's first arguments name resources.
func numResources(in *ir.Inst) int {
	switch {
	case in.Op >= ir.OpImageLoad || in.Op == ir.OpBufferSize:
		return 1
	case in.Op >= ir.OpTex:
		return 2
	}
	return pick.Bit[int](ir.Modes(ir.Uniform, ir.Storage).Has(in.Imm.Access().Mode))
}

// isBound reports whether a value that names a resource says which binding that is in.
func isBound(f *ir.Func, resource ir.Value) bool {
	op := f.Op(resource)
	return resource == ir.None || op == ir.OpConst || op == ir.OpUndef || op == ir.OpResourceAt && f.Op(f.Inst(resource).Arg(0)) == ir.OpConst
}

func isLegalAccess(f *ir.Func, in *ir.Inst, args []ir.Value) bool {
	for _, resource := range args[:numResources(in)] {
		if !isBound(f, resource) {
			return false
		}
	}
	switch in.Op {
	case ir.OpAtomicMem, ir.OpImageAtomic:
		return in.Op == ir.OpImageAtomic || f.Type(args[recompiled.ArgOffset]) == ir.I32
	case ir.OpLoadMem, ir.OpStoreMem:
		return f.Type(args[recompiled.ArgOffset]) == ir.I32 && recompiled.MovedType(f, in, args).Bits() == 32 && in.Imm.Access().Bytes == 0
	}
	return true
}

// access builds one in steps, each of which removes one thing that DXIL lacks.
func (l *legalizer) access(b *ir.Builder, a recompiled.Access) ir.Value {
	for i := range numResources(&a.Inst) {
		if !isBound(b.Func, a.Args[i]) {
			return l.tryEachBinding(b, a, i)
		}
	}
	if offset := a.Args[recompiled.ArgOffset]; a.Op < ir.OpBufferSize && b.Type(offset) == ir.I64 {
		a.Args[recompiled.ArgResource], a.Args[recompiled.ArgOffset] = b.Convert(ir.OpHighHalf, ir.I32, offset), b.Convert(ir.OpU2U, ir.I32, offset)
	}
	switch how, moved := a.Imm.Access(), recompiled.MovedType(b.Func, &a.Inst, a.Args[:]); {
	case a.Op == ir.OpTexLod && l.stage.Kernel:
		a.Args[ir.TexCoord] = a.Normalized(b, l.program)
	case a.Op != ir.OpLoadMem && a.Op != ir.OpStoreMem:
	case moved.Bits() == 64 && (how.Mode != ir.Shared || !l.wideShared):
		return a.InWords(b, moved)
	case how.Bytes != 0 && (how.Bytes != 2 || !l.stage.halves || how.Mode != ir.Storage && how.Mode != ir.Global):
		return a.WithinWord(b)
	}
	return a.Build(b)
}

// tryEachBinding serves a resource that was chosen among variables. A handle cannot be, so there
// is an access for each array of the right kind, of which one is carried out.
func (l *legalizer) tryEachBinding(b *ir.Builder, a recompiled.Access, arg int) ir.Value {
	chosen, result := a.Args[arg], b.Undef(a.Type)
	for _, array := range l.arrays.all {
		if !array.mayServe(l.program, &a.Inst, arg) {
			continue
		}
		first, one := b.Int(int(array.first)), a
		element := b.ISub(chosen, first)
		for i := range numResources(&a.Inst) {
			if one.Args[i] == chosen && array.count == 1 {
				one.Args[i] = first
			} else if one.Args[i] == chosen {
				one.Args[i] = b.Binary(ir.OpResourceAt, first, element)
			}
		}
		before := result
		result = b.Either(b.Binary(ir.OpULt, element, b.Int(int(array.count))), a.Type,
			func() ir.Value { return l.access(b, one) }, func() ir.Value { return before })
	}
	return result
}
