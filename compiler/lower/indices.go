package lower

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The limits on a private variable that is kept in registers although it is indexed dynamically.
// Past them, selects cost more than scratch memory does.
const (
	maxSelectedSlots = 16
	maxSelectedBytes = 128
)

// An IndexExpander removes the dynamic indices that registers cannot serve, by trying each value:
//
//	x = a[i]  =>  x = i == 2 ? a[2] : i == 1 ? a[1] : a[0]
//
// It does so for small private variables, which can then be promoted, and for the inputs and
// outputs that are not in memory. It runs after unrolling has made what indices it can constant.
type IndexExpander struct {
	choices []ir.Value // by index op: the constant that stands in for its index
}

var accessOps = ir.Ops(ir.OpLoad, ir.OpStore, ir.OpInterpolate)

// Run expands the indices.
func (p *IndexExpander) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpIndex) {
		return
	}
	for v := range f.End() {
		if f.Op(v) == ir.OpIndex && mustExpand(s, f, v) {
			p.choices = reuse.Zeroed(p.choices, int(f.End()))
			r.Rewrite(s, f, accessOps, p)
			return
		}
	}
}

func mustExpand(s *ir.Shader, f *ir.Func, index ir.Value) bool {
	in := f.Inst(index)
	if f.Op(in.Arg(1)) == ir.OpConst {
		return false
	}
	v := &s.Vars[f.Inst(f.Root(index)).Imm]
	switch {
	case v.Mode == ir.Private:
		return v.Type.Resources > 0 || v.Type.Slots <= maxSelectedSlots && v.Type.Size <= maxSelectedBytes
	case v.Mode != ir.Input && v.Mode != ir.Output:
		return false
	case v.Flags&ir.PerVertex != 0 && f.Op(in.Arg(0)) == ir.OpVar:
		return false
	case v.Flags&ir.Compact != 0 || s.Pointee(f, in.Arg(0)).Kind == ir.Vector:
		return true
	case v.Mode == ir.Input:
		return s.Stage == ir.Vertex || s.Stage == ir.Fragment
	}
	return s.Stage != ir.TessControl
}

// Visit implements [ir.Visitor].
func (p *IndexExpander) Visit(c *ir.Copier, v ir.Value) bool {
	if p.nextIndex(c, c.Src.Inst(v).Arg(0)) == ir.None {
		return false
	}
	c.Map(v, p.expand(c, v, c.Bool(true)))
	return true
}

// nextIndex finds an index in a pointer's chain that is still to be expanded.
func (p *IndexExpander) nextIndex(c *ir.Copier, pointer ir.Value) ir.Value {
	for f := c.Src; f.Op(pointer) != ir.OpVar; pointer = f.Inst(pointer).Arg(0) {
		if f.Op(pointer) == ir.OpIndex && p.choices[pointer] == ir.None && mustExpand(c.Shader, f, pointer) {
			return pointer
		}
	}
	return ir.None
}

// expand makes an access for each value of the indices that are left. The guard says
// whether the choices so far are the right ones.
func (p *IndexExpander) expand(c *ir.Copier, access, guard ir.Value) (result ir.Value) {
	in := c.Src.Inst(access)
	index := p.nextIndex(c, in.Arg(0))
	if index == ir.None {
		return p.access(c, in, guard)
	}
	for i := range int(c.Shader.Pointee(c.Src, c.Src.Inst(index).Arg(0)).Len) {
		p.choices[index] = c.Int(i)
		chosen := c.Binary(ir.OpIEq, c.MappedArg(index, 1), c.Int(i))
		if in.Op == ir.OpStore {
			p.expand(c, access, c.Binary(ir.OpAnd, guard, chosen))
		} else if element := p.expand(c, access, guard); i == 0 {
			result = element
		} else {
			result = c.Select(chosen, element, result)
		}
	}
	p.choices[index] = ir.None
	return result
}

func (p *IndexExpander) access(c *ir.Copier, in *ir.Inst, guard ir.Value) ir.Value {
	pointer, operand := p.rebuild(c, in.Arg(0)), c.Mapped(in.Arg(1))
	switch {
	case in.Op == ir.OpLoad:
		return c.Load(in.Type, pointer)
	case in.Op == ir.OpInterpolate:
		return c.Emit(in.Op, in.Type, in.Imm, pointer, operand)
	case c.Shader.Stage == ir.TessControl && c.Type(pointer).Mode() == ir.Output:
		// Other invocations may be writing the other elements.
		c.If(guard)
		c.StoreLanes(pointer, operand, uint(in.Imm))
		c.Else()
		c.EndIf()
	default:
		c.StoreLanes(pointer, c.Select(guard, operand, c.Load(c.Type(operand), pointer)), uint(in.Imm))
	}
	return ir.None
}

// rebuild copies a pointer's chain with the chosen indices.
func (p *IndexExpander) rebuild(c *ir.Copier, pointer ir.Value) ir.Value {
	switch in := c.Src.Inst(pointer); {
	case in.Op == ir.OpVar:
		return c.Mapped(pointer)
	case in.Op == ir.OpMember:
		return c.Member(p.rebuild(c, in.Arg(0)), int(in.Imm))
	case p.choices[pointer] != ir.None:
		return c.Index(p.rebuild(c, in.Arg(0)), p.choices[pointer])
	default:
		return c.Index(p.rebuild(c, in.Arg(0)), c.Mapped(in.Arg(1)))
	}
}
