package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
)

// A legalizer rewrites what has no instruction in Vulkan's SPIR-V.
type legalizer struct {
	rewriter   ir.Rewriter
	kernel     kernelLegalizer
	views      []view
	sourceVars int // how many variables are not views
}

var (
	anything   ir.Capabilities
	bitOps     = ir.OpRange(ir.OpBitCount, ir.OpBitInsert).Union(ir.Ops(ir.OpPack))
	suspectOps = bitOps.Union(ir.OpRange(ir.OpTex, ir.OpImageAtomic)).Union(ir.OpRange(ir.OpLoadMem, ir.OpBufferSize))
)

func (l *legalizer) run(p *ir.Program, s *ir.Shader) {
	if s.Kernel {
		l.kernel.run(&l.rewriter, p, s)
	} else {
		lower.Configure(&l.rewriter.Builder, &anything)
		releaseShared(s)
		settleShared(s)
	}
	f := s.Entry()
	l.views, l.sourceVars = l.views[:0], len(s.Vars)
	if !f.HasAny(suspectOps) {
		return
	}
	for v := range f.End() {
		if suspectOps.Has(f.Op(v)) && !isLegal(f, v) {
			l.rewriter.Rewrite(s, f, suspectOps, l)
			return
		}
	}
}

// handles returns the arguments of a texture op or an image op that are resources.
func handles(op ir.Op, args []ir.Value) []ir.Value {
	if op >= ir.OpImageLoad {
		return args[:1]
	}
	return args[:ir.TexSampler+1]
}

func isLegal(f *ir.Func, v ir.Value) bool {
	op, args := f.Op(v), f.Args(v)
	switch op {
	case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem, ir.OpBufferSize:
		return !isRaw(f.Inst(v))
	case ir.OpPack:
		return f.Type(v).Lanes() == 1
	case ir.OpIBitExtract, ir.OpUBitExtract, ir.OpBitInsert:
		if scalarOf(f, args[len(args)-2]) == ir.None || scalarOf(f, args[len(args)-1]) == ir.None {
			return false
		}
	}
	if bitOps.Has(op) {
		return f.Type(args[0]).Bits() == 32
	}
	for _, handle := range handles(op, args) {
		if f.Op(handle) == ir.OpSelect {
			return false
		}
	}
	return true
}

// Visit implements [ir.Visitor].
func (l *legalizer) Visit(c *ir.Copier, v ir.Value) bool {
	if isLegal(c.Src, v) {
		return false
	}
	in := c.Src.Inst(v)
	var buffer [ir.NumTexArgs]ir.Value
	args := buffer[:copy(buffer[:], c.MappedArgs(v))]
	if isRaw(in) {
		c.Map(v, l.accessRaw(c.Builder, in, args))
		return true
	}
	if !bitOps.Has(in.Op) {
		c.Map(v, branchOnHandles(c.Builder, in, args))
		return true
	}
	var lanes [ir.MaxLanes]ir.Value
	for i := range in.Type.Lanes() {
		var scalars [4]ir.Value
		for j, arg := range args {
			scalars[j] = c.Extract(arg, i)
		}
		lanes[i] = lower.BitOp(c.Builder, in.Op, in.Type.Scalar(), scalars[:len(args)])
	}
	c.Map(v, c.Vec(lanes[:in.Type.Lanes()]...))
	return true
}

// branchOnHandles makes an access for each resource that selects may have chosen.
func branchOnHandles(b *ir.Builder, in *ir.Inst, args []ir.Value) ir.Value {
	for _, handle := range handles(in.Op, args) {
		choice := *b.Func.Inst(handle)
		if choice.Op != ir.OpSelect {
			continue
		}
		arm := func(chosen ir.Value) func() ir.Value {
			replaced := slices.Clone(args)
			for i, h := range handles(in.Op, args) {
				if h == handle {
					replaced[i] = chosen
				}
			}
			return func() ir.Value { return branchOnHandles(b, in, replaced) }
		}
		return b.Either(choice.Arg(0), in.Type, arm(choice.Arg(1)), arm(choice.Arg(2)))
	}
	return b.Emit(in.Op, in.Type, in.Imm, args...)
}
