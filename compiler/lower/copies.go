package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// maxSplitSlots is the size of the longest array that is copied without a loop.
const maxSplitSlots = 256

// SplitCopies turns each copy of an aggregate into loads and stores of its vectors.
func SplitCopies(r *ir.Rewriter, s *ir.Shader) {
	if f := s.Entry(); f.Has(ir.OpCopy) {
		r.Rewrite(s, f, ir.Ops(ir.OpCopy), copySplitter{})
	}
}

type copySplitter struct{}

func (copySplitter) Visit(c *ir.Copier, v ir.Value) bool {
	to, from := c.MappedArg(v, 0), c.MappedArg(v, 1)
	splitCopy(c.Builder, to, from, c.Shader.Pointee(c.Func, to))
	return true
}

func splitCopy(b *ir.Builder, to, from ir.Value, t *ir.DataType) {
	switch {
	case t.Value != ir.Void:
		b.Store(to, b.Load(t.Value, from))
	case t.Kind == ir.Struct:
		for i, field := range t.Fields {
			splitCopy(b, b.Member(to, i), b.Member(from, i), field.Type)
		}
	case t.Slots <= maxSplitSlots:
		for i := range int(t.Len) {
			splitCopy(b, b.Index(to, b.Int(i)), b.Index(from, b.Int(i)), t.Elem)
		}
	default:
		i := b.Loop(b.Int(0))[0]
		b.If(b.Binary(ir.OpUGe, i, b.Int(int(t.Len))))
		b.Break()
		b.Else()
		b.EndIf()
		splitCopy(b, b.Index(to, i), b.Index(from, i), t.Elem)
		b.Continue(b.Binary(ir.OpIAdd, i, b.Int(1)))
		b.EndLoop()
	}
}
