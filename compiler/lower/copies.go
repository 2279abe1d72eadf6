package lower

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	// maxSplitSlots is the size of the longest array in memory that is copied without a loop.
	maxSplitSlots = 256

	// maxHeld is how many vectors are loaded before any is stored. Neighbouring accesses can then be
	// joined and overlapped, although the two sides may alias.
	maxHeld = 8
)

// A CopySplitter turns copies of aggregates into loads and stores of their vectors.
type CopySplitter struct {
	vars []copyUse
	all  bool
	held [][2]ir.Value // a pointer, and what is to be stored there
}

// A copyUse says how a variable is reached. One that is reached in parts, all of them known, can be promoted.
type copyUse struct{ inParts, dynamic bool }

// Run splits all copies, or else just those that stand in the way of promotion or that no target makes whole.
func (p *CopySplitter) Run(r *ir.Rewriter, s *ir.Shader, all bool) {
	if f := s.Entry(); f.Has(ir.OpCopy) {
		p.all = all
		if p.survey(s, f) {
			r.Rewrite(s, f, ir.Ops(ir.OpCopy), p)
		}
	}
}

func (p *CopySplitter) of(f *ir.Func, pointer ir.Value) *copyUse {
	return &p.vars[f.Inst(f.Root(pointer)).Imm]
}

// survey reports whether any copy is to be split. One that is reaches both of its sides in parts.
func (p *CopySplitter) survey(s *ir.Shader, f *ir.Func) (splits bool) {
	p.vars = reuse.Zeroed(p.vars, len(s.Vars))
	uses := f.Uses()
	for v := range f.End() {
		switch in := f.Inst(v); {
		case !uses.Live(v):
		case in.Op == ir.OpLoad || in.Op == ir.OpStore:
			p.of(f, in.Arg(0)).inParts = true
		case in.Op == ir.OpIndex && f.Op(in.Arg(1)) != ir.OpConst || in.Op == ir.OpAddress:
			p.of(f, in.Arg(0)).dynamic = true
		}
	}
	const maxSweeps = 4
	for range maxSweeps {
		changed := false
		for v := range f.End() {
			if in := f.Inst(v); in.Op == ir.OpCopy && p.splits(s, f, in) {
				to, from := p.of(f, in.Arg(0)), p.of(f, in.Arg(1))
				splits, changed = true, changed || !to.inParts || !from.inParts
				to.inParts, from.inParts = true, true
			}
		}
		if !changed {
			return splits
		}
	}
	p.all = true
	return true
}

func (p *CopySplitter) splits(s *ir.Shader, f *ir.Func, in *ir.Inst) bool {
	const ports = 1<<ir.Input | 1<<ir.Output
	modes := ir.Modes(f.Type(in.Arg(0)).Mode(), f.Type(in.Arg(1)).Mode())
	return p.all || modes&ports != 0 || p.promotes(s, f, in) || !isPlainData(s.Pointee(f, in.Arg(0)), s.Pointee(f, in.Arg(1)))
}

// promotes reports whether splitting a copy lets a side of it become values.
func (p *CopySplitter) promotes(s *ir.Shader, f *ir.Func, in *ir.Inst) bool {
	for i := range 2 {
		if id := f.Inst(f.Root(in.Arg(i))).Imm; p.vars[id] == (copyUse{inParts: true}) && s.Vars[id].FitsRegisters() {
			return true
		}
	}
	return false
}

// isPlainData reports whether two types differ only in layout, and hold what any memory can: numbers.
func isPlainData(a, b *ir.DataType) bool {
	switch {
	case a.Kind == ir.Opaque || a.Block || b.Block || a.Kind != b.Kind || a.OpenLen != b.OpenLen:
		return false
	case a.Kind == ir.Vector:
		return !a.Value.IsBool() && a.Unsigned == b.Unsigned
	}
	for i, field := range a.Fields {
		if !isPlainData(field.Type, b.Fields[i].Type) {
			return false
		}
	}
	return a.Elem == nil || isPlainData(a.Elem, b.Elem)
}

// Visit implements [ir.Visitor].
func (p *CopySplitter) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	if !p.splits(c.Shader, c.Src, in) {
		return false
	}
	p.split(c.Builder, c.Mapped(in.Arg(0)), c.Mapped(in.Arg(1)), c.Shader.Pointee(c.Src, in.Arg(0)), p.promotes(c.Shader, c.Src, in))
	p.flush(c.Builder)
	return true
}

func (p *CopySplitter) flush(b *ir.Builder) {
	for _, store := range p.held {
		b.Store(store[0], store[1])
	}
	p.held = p.held[:0]
}

// split copies a type. Straight forbids a loop.
func (p *CopySplitter) split(b *ir.Builder, to, from ir.Value, t *ir.DataType, straight bool) {
	switch {
	case t.Value != ir.Void:
		if p.held = append(p.held, [2]ir.Value{to, b.Load(t.Value, from)}); len(p.held) == maxHeld {
			p.flush(b)
		}
	case t.Kind == ir.Struct:
		for i, field := range t.Fields {
			p.split(b, b.Member(to, i), b.Member(from, i), field.Type, straight)
		}
	case t.OpenLen == nil && (straight || t.Slots <= maxSplitSlots):
		for i := range int(t.Len) {
			p.split(b, b.Index(to, b.Int(i)), b.Index(from, b.Int(i)), t.Elem, straight)
		}
	default:
		p.flush(b)
		length := b.NumParts(t)
		i := b.Loop(b.Int(0))[0]
		b.If(b.Binary(ir.OpUGe, i, length))
		b.Break()
		b.Else()
		b.EndIf()
		p.split(b, b.Index(to, i), b.Index(from, i), t.Elem, false)
		p.flush(b)
		b.Continue(b.Binary(ir.OpIAdd, i, b.Int(1)))
		b.EndLoop()
	}
}
