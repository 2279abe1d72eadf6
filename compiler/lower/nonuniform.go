package lower

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// maxAccessGap is the most instructions between two accesses that share a loop. They run once for each
// resource, and so must cost no more than about a loop of its own would.
const maxAccessGap = 48

// An AccessGrouper serves hardware whose messages name one resource for all invocations. Accesses to a
// resource that may differ between them, and that follow one another, get one loop:
//
//	loop { first = read_first r; if r == first { ...accesses to first...; break } }
//
// An access that stands alone is left to the back end. It runs last, on scalars.
type AccessGrouper struct {
	ends    []ir.Value // by the first access of a group: what follows its last
	lastUse []ir.Value
	within  ir.Value // the resource of the group being copied
	first   ir.Value // what stands for that
	copied  ir.Value // the end of the last group
	results []ir.Value
	types   []ir.Type
}

var accessesResource = ir.OpRange(ir.OpLoadMem, ir.OpBufferSize).Union(ir.OpRange(ir.OpTex, ir.OpImageAtomic))

// varyingResource returns the resource of an access, if that is all that may differ of what it names; or else None.
func varyingResource(f *ir.Func, v ir.Value) ir.Value {
	in, args := f.Inst(v), f.Args(v)
	switch {
	case in.Flags&ir.NonUniform == 0 || !accessesResource.Has(in.Op) || in.Op.Is(ir.Convergent) || f.Op(args[0]).Is(ir.Floating):
	case in.Op >= ir.OpLoadMem && in.Op <= ir.OpAtomicMem && in.Imm.Access().Mode == ir.Global:
	case in.Op >= ir.OpTex && in.Op <= ir.OpTexSamples && args[ir.TexSampler] != args[0] && f.Op(args[ir.TexSampler]) > ir.OpConst:
	default:
		return args[0]
	}
	return ir.None
}

// Run makes the loops.
func (p *AccessGrouper) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !p.findGroups(f) {
		return
	}
	p.lastUse, p.copied = reuse.Zeroed(p.lastUse, int(f.End())), ir.None
	for v := range f.End() {
		for _, arg := range f.Args(v) {
			p.lastUse[arg] = v
		}
	}
	r.Rewrite(s, f, ir.OpRange(ir.OpNop, ir.NumOps-1), p)
}

func (p *AccessGrouper) findGroups(f *ir.Func) (found bool) {
	var first, last, resource ir.Value
	var uses *ir.Uses
	for v := range f.End() {
		in := f.Inst(v)
		if uses == nil && in.Flags&ir.NonUniform != 0 {
			uses, p.ends = f.Uses(), reuse.Zeroed(p.ends, int(f.End()))
		}
		switch {
		case uses == nil:
		case in.Op.Is(ir.Structural):
			resource = ir.None
		case !uses.Live(v):
		case varyingResource(f, v) == ir.None:
			if in.Op.Is(ir.Effect | ir.Convergent) {
				resource = ir.None
			}
		case varyingResource(f, v) == resource && v-last <= maxAccessGap:
			p.ends[first], last, found = v+1, v, true
		default:
			first, last, resource = v, v, varyingResource(f, v)
		}
	}
	return found
}

// Visit implements [ir.Visitor].
func (p *AccessGrouper) Visit(c *ir.Copier, v ir.Value) bool {
	switch in := c.Src.Inst(v); {
	case v < p.copied:
	case p.within != ir.None && varyingResource(c.Src, v) == p.within:
		args := c.MappedArgs(v)
		if args[0] = p.first; in.Op >= ir.OpTex && in.Op <= ir.OpTexSamples && c.Src.Args(v)[ir.TexSampler] == p.within {
			args[ir.TexSampler] = p.first
		}
		c.Flags = in.Flags &^ ir.NonUniform
		c.Map(v, c.Emit(in.Op, in.Type, in.Imm, args...))
	case p.ends[v] != ir.None:
		p.group(c, ir.Span{First: v, End: p.ends[v]})
	default:
		return false
	}
	return true
}

func (p *AccessGrouper) group(c *ir.Copier, span ir.Span) {
	f := c.Src
	p.within, c.Flags = varyingResource(f, span.First), 0
	resource := c.Mapped(p.within)
	c.Loop()
	p.first = c.Unary(ir.OpReadFirst, resource)
	c.If(c.Binary(ir.OpIEq, resource, p.first))
	c.CopySpan(span)

	outlives := func(v ir.Value) bool { return p.lastUse[v] >= span.End && c.Uses.Live(v) && !f.Op(v).Is(ir.Floating) }
	p.results, p.types = p.results[:0], p.types[:0]
	for v := span.First; v < span.End; v++ {
		if outlives(v) {
			p.results, p.types = append(p.results, c.Mapped(v)), append(p.types, f.Type(v))
		}
	}
	c.Break(p.results...)
	c.Else()
	c.EndIf()
	c.Continue()
	results := c.EndLoop(p.types...)
	for v := span.First; v < span.End; v++ {
		if outlives(v) {
			c.Map(v, results[0])
			results = results[1:]
		}
	}
	p.within, p.copied = ir.None, span.End
}
