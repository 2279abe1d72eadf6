package lower

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

var resourceOps = ir.OpRange(ir.OpLoadMem, ir.OpBufferSize).Union(ir.OpRange(ir.OpTex, ir.OpImageAtomic))

// BranchOnResources suits a lowered shader to hardware whose instructions name their resources:
//
//	load_mem i, x  =>  if i == 3 { load_mem 3, x } else { load_mem 4, x }
//
// It tries each resource that would suit the instruction, and leaves alone one that more than limit do.
func BranchOnResources(r *ir.Rewriter, s *ir.Shader, resources []ir.Resource, limit int) {
	f := s.Entry()
	for v := range f.End() {
		if resourceOps.Has(f.Op(v)) && chosenResource(f, f.Op(v), f.Args(v)) >= 0 {
			r.Rewrite(s, f, resourceOps, resourceBrancher{resources, limit})
			return
		}
	}
}

// chosenResource returns the first argument that is a resource and no constant, or -1.
func chosenResource(f *ir.Func, op ir.Op, args []ir.Value) int {
	handles := args[:1]
	if ir.OpTex <= op && op <= ir.OpTexSamples {
		handles = args[:ir.TexSampler+1]
	}
	return slices.IndexFunc(handles, func(v ir.Value) bool { return v != ir.None && f.Op(v) != ir.OpConst })
}

type resourceBrancher struct {
	resources []ir.Resource
	limit     int
}

// Visit implements [ir.Visitor].
func (p resourceBrancher) Visit(c *ir.Copier, v ir.Value) bool {
	c.Map(v, p.build(c.Builder, c.Src.Inst(v), slices.Clone(c.MappedArgs(v))))
	return true
}

func (p resourceBrancher) build(b *ir.Builder, in *ir.Inst, args []ir.Value) ir.Value {
	var candidates []int
	arg := chosenResource(b.Func, in.Op, args)
	for i := 0; arg >= 0 && i < len(p.resources); i++ {
		if suits(&p.resources[i], in, arg) {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 0 || len(candidates) > p.limit {
		return b.Emit(in.Op, in.Type, in.Imm, args...)
	}
	return p.try(b, in, args, arg, candidates)
}

func (p resourceBrancher) try(b *ir.Builder, in *ir.Inst, args []ir.Value, arg int, candidates []int) ir.Value {
	first := func() ir.Value {
		named := slices.Clone(args)
		if named[arg] = b.Int(candidates[0]); ir.OpTex <= in.Op && in.Op <= ir.OpTexSamples && args[ir.TexSampler] == args[arg] {
			named[ir.TexSampler] = named[arg]
		}
		return p.build(b, in, named)
	}
	if len(candidates) == 1 {
		return first()
	}
	others := func() ir.Value { return p.try(b, in, args, arg, candidates[1:]) }
	return b.Either(b.Binary(ir.OpIEq, args[arg], b.Int(candidates[0])), in.Type, first, others)
}

// suits reports whether a resource can be an argument of an instruction.
func suits(r *ir.Resource, in *ir.Inst, arg int) bool {
	switch {
	case in.Op == ir.OpBufferSize:
		return r.Kind == ir.StorageBuffer
	case in.Op <= ir.OpAtomicMem:
		mode := in.Imm.Access().Mode
		return mode == ir.Uniform && r.Kind == ir.UniformBuffer || mode == ir.Storage && r.Kind >= ir.StorageBuffer && r.Kind <= ir.CounterBuffer
	case arg == ir.TexSampler:
		return r.Kind == ir.Sampler
	}
	image := in.Imm.Image().Image
	sameShape := r.Image.Dim.Coords() == image.Dim.Coords() && r.Image.Arrayed == image.Arrayed && r.Image.Texel == image.Texel
	return (r.Kind == ir.SampledTexture || r.Kind == ir.Image) && sameShape && (r.Image.Format == 0) == (image.Format == 0)
}
