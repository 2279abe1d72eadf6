package lower

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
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

// CountThroughResources suits a lowered shader to hardware that can choose a resource, but only one for
// the whole wave, and that cannot read one invocation's choice. A counter is the same in all of them:
//
//	load_mem i, x !non_uniform  =>  loop n = 3 { if n == i || n == 9 { break load_mem n, x }; continue n+1 }
func CountThroughResources(r *ir.Rewriter, s *ir.Shader, resources []ir.Resource) {
	f := s.Entry()
	for v := range f.End() {
		if resourceOps.Has(f.Op(v)) && f.Inst(v).Flags&ir.NonUniform != 0 {
			r.Rewrite(s, f, resourceOps, resourceCounter(resources))
			return
		}
	}
}

type resourceCounter []ir.Resource

// Visit implements [ir.Visitor].
func (p resourceCounter) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if in.Flags&ir.NonUniform == 0 {
		return false
	}
	c.Flags &^= ir.NonUniform
	c.Map(v, p.build(c.Builder, in, slices.Clone(c.MappedArgs(v)), 0))
	return true
}

// build puts an instruction in a loop for each of its handles, from one on, that is no constant.
func (p resourceCounter) build(b *ir.Builder, in *ir.Inst, args []ir.Value, arg int) ir.Value {
	all := handles(in.Op, args)
	if arg == len(all) {
		return b.Emit(in.Op, in.Type, in.Imm, args...)
	}
	choice, candidates := all[arg], candidatesFor(p, in, arg)
	if !isChosen(b.Func, choice) || len(candidates) == 0 || slices.Contains(all[:arg], choice) {
		return p.build(b, in, args, arg+1)
	}
	n := b.Loop(b.Int(candidates[0]))[0]
	b.If(b.Binary(ir.OpOr, b.Binary(ir.OpIEq, n, choice), b.Binary(ir.OpIEq, n, b.Int(candidates[len(candidates)-1]))))
	for i := range all {
		all[i] = pick.If(all[i] == choice, n, all[i])
	}
	result := p.build(b, in, args, arg+1)
	if in.Type == ir.Void {
		b.Break()
	} else {
		b.Break(result)
	}
	b.Else()
	b.EndIf()
	b.Continue(b.Binary(ir.OpIAdd, n, b.Int(1)))
	if in.Type == ir.Void {
		b.EndLoop()
		return ir.None
	}
	return b.EndLoop(in.Type)[0]
}

// handles returns the arguments that are resources.
func handles(op ir.Op, args []ir.Value) []ir.Value {
	if ir.OpTex <= op && op <= ir.OpTexSamples {
		return args[:ir.TexSampler+1]
	}
	return args[:1]
}

func isChosen(f *ir.Func, handle ir.Value) bool {
	return handle != ir.None && f.Op(handle) != ir.OpConst
}

// candidatesFor lists the resources that an argument of an instruction can be.
func candidatesFor(resources []ir.Resource, in *ir.Inst, arg int) (candidates []int) {
	for i := range resources {
		if suits(&resources[i], in, arg) {
			candidates = append(candidates, i)
		}
	}
	return candidates
}

// chosenResource returns the first argument that is a resource and no constant, or -1.
func chosenResource(f *ir.Func, op ir.Op, args []ir.Value) int {
	return slices.IndexFunc(handles(op, args), func(v ir.Value) bool { return isChosen(f, v) })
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
	if arg >= 0 {
		candidates = candidatesFor(p.resources, in, arg)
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
	return (r.Kind == ir.SampledTexture || r.Kind == ir.Image) && sameShape && r.Image.IsStorage() == image.IsStorage()
}
