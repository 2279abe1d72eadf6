package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A CopyForwarder does away with private copies of aggregates. One of read-only memory that is never
// changed is replaced by its original, and one that is never read is not made:
//
//	copy @t, @uniforms; x = load @t[i]  =>  x = load @uniforms[i]
//
// Shaders make such copies to pass an array, or to index one that is a value. It runs before copies are split.
type CopyForwarder struct {
	vars   []copiedVar
	scopes []ir.Value // where each open arm or body ends
}

type copiedVar struct {
	// copy is the variable's first mention, if that fills all of it from read-only memory. It holds until home.
	copy, home             ir.Value
	mentioned, read, stays bool
}

var forwardedOps = ir.Ops(ir.OpMember, ir.OpIndex, ir.OpLoad, ir.OpCopy)

// Run forwards what it can.
func (p *CopyForwarder) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpCopy) {
		return
	}
	p.survey(s, f)
	for v := range f.End() {
		if in := f.Inst(v); in.Op == ir.OpCopy && (p.of(f, in.Arg(0)).isForwarded() || p.isUnread(f, in.Arg(0))) {
			r.Rewrite(s, f, forwardedOps, p)
			return
		}
	}
}

func (p *CopyForwarder) of(f *ir.Func, pointer ir.Value) *copiedVar {
	return &p.vars[f.Inst(f.Root(pointer)).Imm]
}

func (v *copiedVar) isForwarded() bool { return v.copy != ir.None && !v.stays }

func (p *CopyForwarder) isUnread(f *ir.Func, pointer ir.Value) bool {
	return f.Type(pointer).Mode() == ir.Private && !p.of(f, pointer).read
}

func (p *CopyForwarder) survey(s *ir.Shader, f *ir.Func) {
	p.vars, p.scopes = reuse.Zeroed(p.vars, len(s.Vars)), append(p.scopes[:0], f.End())
	uses := f.Uses()
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Op == ir.OpIf:
			p.scopes = append(p.scopes, f.If(v).Then().End)
		case in.Op == ir.OpElse:
			p.scopes[len(p.scopes)-1] = f.RegionOf(v).EndMarker()
		case in.Op == ir.OpLoop:
			p.scopes = append(p.scopes, f.Region(v).EndMarker())
		case in.Op == ir.OpEndIf || in.Op == ir.OpEndLoop:
			p.scopes = p.scopes[:len(p.scopes)-1]
		case in.Op == ir.OpAddress:
			*p.of(f, in.Arg(0)) = copiedVar{mentioned: true, read: true, stays: true}
		case in.Op < ir.OpMember || in.Op > ir.OpInterpolate || !uses.Live(v):
		case in.Op == ir.OpCopy:
			p.mention(f, v, in.Arg(1)).read = true
			if to := p.of(f, in.Arg(0)); !to.mentioned && takesOriginal(s, f, in) {
				to.copy, to.home, to.mentioned = v, p.scopes[len(p.scopes)-1], true
			} else {
				to.stays = true
			}
		default:
			use := p.mention(f, v, in.Arg(0))
			use.read, use.stays = use.read || in.Op == ir.OpLoad, use.stays || in.Op > ir.OpLoad
		}
	}
}

func (p *CopyForwarder) mention(f *ir.Func, at, pointer ir.Value) *copiedVar {
	use := p.of(f, pointer)
	use.mentioned, use.stays = true, use.stays || at >= use.home
	return use
}

// takesOriginal reports whether a copy fills a whole private variable from memory that could stand for it.
func takesOriginal(s *ir.Shader, f *ir.Func, in *ir.Inst) bool {
	to, from := in.Arg(0), f.Type(in.Arg(1)).Mode()
	return f.Op(to) == ir.OpVar && f.Type(to).Mode() == ir.Private && (from == ir.Uniform || from == ir.Constant) &&
		s.Pointee(f, to).Resources == 0
}

// Visit implements [ir.Visitor].
func (p *CopyForwarder) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	switch forwarded := p.of(c.Src, in.Arg(0)).isForwarded(); {
	case !forwarded:
		return in.Op == ir.OpCopy && p.isUnread(c.Src, in.Arg(0))
	case in.Op == ir.OpCopy:
		c.Map(in.Arg(0), c.MappedArg(v, 1))
	case in.Op == ir.OpMember:
		c.Map(v, c.Member(c.MappedArg(v, 0), int(in.Imm)))
	case in.Op == ir.OpIndex:
		c.Map(v, c.Index(c.MappedArg(v, 0), c.MappedArg(v, 1)))
	default:
		c.Map(v, c.Load(in.Type, c.MappedArg(v, 0)))
	}
	return true
}
