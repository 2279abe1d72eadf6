package opt

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	// maxMergeDistance is how far apart two equal computations may be and still become one. The
	// result occupies a register all the way between them.
	maxMergeDistance = 400
	// maxHoisted is how many values may leave a loop, and so stay in registers throughout it.
	maxHoisted = 12
	// maxClimb bounds the search through nested scopes for each value.
	maxClimb = 16
)

// A CodeMover chooses the arm or the body in which each pure value is computed, after Click,
// "Global Code Motion, Global Value Numbering", 1995.
//
// Equal computations in different arms become one. Each value goes in the innermost scope that
// holds all of its uses, so that a path which does not need it does not pay for it; but never
// into a loop, and out of one if it does not change there. Order within a block is the scheduler's affair.
type CodeMover struct {
	f      *ir.Func
	nodes  []motionNode
	scopes []motionScope
	table  []ir.Value // of the values that stand for their equals, by hash
}

type motionNode struct {
	scope int32
	// same is the first equal computation, and nextSame chains the others from it.
	same, nextSame ir.Value
	// floor is the last instruction that the value depends on and that cannot be moved up.
	floor               ir.Value
	firstUse, lastUse   ir.Value
	moved               bool
	arrivals, following ir.Value // what is to be computed just before this instruction, in a chain
}

type motionScope struct {
	ir.Span
	region  ir.Value
	parent  int32
	isLoop  bool
	hoisted int
}

// Run moves code.
func (p *CodeMover) Run(r *ir.Rewriter, s *ir.Shader) {
	if f := s.Entry(); f.Has(ir.OpIf) || f.Has(ir.OpLoop) {
		c := r.Begin(s, f)
		p.f = c.Src
		p.nodes, p.scopes = reuse.Zeroed(p.nodes, int(p.f.End())), append(p.scopes[:0], motionScope{Span: p.f.Body()})
		p.table = reuse.Zeroed(p.table, 2<<bits.Len(uint(p.f.End())))
		p.survey(c, 0)
		if !p.place(c) {
			r.Cancel()
			return
		}
		c.Intercept(ir.OpRange(ir.OpNop, ir.NumOps-1), p)
		c.CopySpan(p.f.Body())
	}
}

func (p *CodeMover) surveyInner(c *ir.Copier, s motionScope) {
	p.scopes = append(p.scopes, s)
	p.survey(c, int32(len(p.scopes)-1))
}

// survey gives each value in a scope its equals and its floor.
func (p *CodeMover) survey(c *ir.Copier, scope int32) {
	f, s := p.f, p.scopes[scope].Span
	for v := s.First; v < s.End; v++ {
		in, n := f.Inst(v), &p.nodes[v]
		n.scope, n.same, n.floor = scope, v, v
		switch {
		case in.Op == ir.OpIf:
			p.surveyInner(c, motionScope{Span: f.If(v).Then(), region: v, parent: scope})
			p.surveyInner(c, motionScope{Span: f.If(v).Else(), region: v, parent: scope})
			v = f.Region(v).EndMarker()
		case in.Op == ir.OpLoop:
			end := f.Region(v).EndMarker()
			p.surveyInner(c, motionScope{Span: ir.Span{First: v + 1, End: end}, region: v, parent: scope, isLoop: true})
			v = end
		case c.Uses.Live(v) && isMovable(c, in) && speculationCost(c.Shader, f, in) < never:
			n.floor = ir.None
			for _, arg := range f.Args(v) {
				if !f.Op(arg).Is(ir.Floating) {
					n.floor = max(n.floor, p.nodes[arg].floor)
				}
			}
			p.merge(v, in)
		}
	}
}

func isMovable(c *ir.Copier, in *ir.Inst) bool {
	return in.IsPure() && !in.Op.Is(ir.Convergent|ir.Floating) && !needsItsGuard(c, in)
}

// standIn returns the value that is computed in the place of v.
func (p *CodeMover) standIn(v ir.Value) ir.Value {
	if same := p.nodes[v].same; same != ir.None {
		return same
	}
	return v
}

// merge finds an earlier computation that is equal to v, and near enough to serve for it.
func (p *CodeMover) merge(v ir.Value, in *ir.Inst) {
	if len(p.f.Args(v)) > 4 {
		return
	}
	operands := p.operands(in)
	hash := uint64(in.Op) ^ uint64(in.Imm)<<8
	for _, arg := range operands {
		hash = (hash ^ uint64(arg)) * 0x9e3779b97f4a7c15
	}
	for i := int(hash >> 40); ; i++ {
		entry := &p.table[i&(len(p.table)-1)]
		old := p.f.Inst(*entry)
		if *entry != ir.None && (old.Op != in.Op || old.Type != in.Type || old.Imm != in.Imm || old.Flags != in.Flags || p.operands(old) != operands) {
			continue
		}
		if *entry == ir.None || v-*entry > maxMergeDistance {
			*entry = v
			return
		}
		first := &p.nodes[*entry]
		p.nodes[v].same, p.nodes[v].moved = *entry, true
		p.nodes[v].nextSame, first.nextSame = first.nextSame, v
		return
	}
}

func (p *CodeMover) operands(in *ir.Inst) (args [4]ir.Value) {
	for i := range args {
		args[i] = p.standIn(in.Arg(i))
	}
	if in.Op.Is(ir.Commutative) && args[0] > args[1] {
		args[0], args[1] = args[1], args[0]
	}
	return args
}

// place walks backwards, so that all the users of a value have their places before it does.
// It reports whether anything that takes an instruction is to move.
func (p *CodeMover) place(c *ir.Copier) (worthwhile bool) {
	f := p.f
	for v := f.End() - 1; v > ir.None; v-- {
		in, n := f.Inst(v), &p.nodes[v]
		if n.moved || !c.Uses.Live(v) && in.Op != ir.OpYield {
			continue
		}
		at := v
		if isMovable(c, in) {
			at = p.choose(v, n)
		}
		if (at != v || n.nextSame != ir.None) && !worthwhile {
			worthwhile = speculationCost(c.Shader, f, in) > 0
		}
		if at != v {
			n.moved, n.following, p.nodes[at].arrivals = true, p.nodes[at].arrivals, v
		}
		for i, arg := range f.Args(v) {
			if in.Op.Is(ir.Structural) && !isWanted(c, v, i) {
				continue
			}
			p.use(arg, at)
			if in.Op.Is(ir.Convergent) {
				p.keepForNeighbours(arg)
			}
		}
	}
	return worthwhile
}

// isWanted reports whether an argument of a marker or an exit is used.
func isWanted(c *ir.Copier, v ir.Value, i int) bool {
	switch f := c.Src; f.Op(v) {
	case ir.OpYield, ir.OpBreak:
		return c.Uses.Live(f.RegionOf(v).Results().At(i))
	case ir.OpLoop, ir.OpContinue:
		return c.Uses.Live(ir.Loop{Region: f.RegionOf(v)}.Params().At(i))
	}
	return true
}

func (p *CodeMover) use(v, at ir.Value) {
	n := &p.nodes[p.standIn(v)]
	if n.firstUse == ir.None || at < n.firstUse {
		n.firstUse = at
	}
	n.lastUse = max(n.lastUse, at)
}

// keepForNeighbours keeps a value out of arms that fewer invocations enter, since a derivative
// reads it from those that stay out too.
func (p *CodeMover) keepForNeighbours(v ir.Value) {
	if p.f.Op(v) != ir.OpVec {
		p.use(v, v)
		return
	}
	for _, lane := range p.f.Args(v) {
		p.use(lane, lane)
	}
}

// choose returns the instruction before which v is to be computed.
func (p *CodeMover) choose(v ir.Value, n *motionNode) ir.Value {
	if n.firstUse == ir.None {
		return v
	}
	// Climb from the first use to the scope that holds the last as well, and on out of any
	// loop that v is not in. If v's own scope is among them, it need go no further.
	at, scope := n.firstUse, p.nodes[n.firstUse].scope
	for i, climbed := scope, 0; ; i, climbed = p.scopes[i].parent, climbed+1 {
		s := &p.scopes[i]
		if s.Contains(v) && s.Contains(n.lastUse) {
			break
		}
		if !s.Contains(n.lastUse) || s.isLoop || climbed >= maxClimb {
			at, scope = s.region, s.parent
		}
		if climbed >= maxClimb && n.nextSame == ir.None && n.firstUse > v {
			return v
		}
	}
	if scope == n.scope {
		at = min(at, v)
	}
	if s := &p.scopes[scope]; s.isLoop && n.floor < s.region && s.hoisted < maxHoisted && p.f.Op(v).Is(ir.PerLane) && !isModifier(p.f.Inst(v)) {
		s.hoisted++
		return s.region
	}
	return at
}

// isModifier reports whether an instruction is one that its users or its operand's maker do in passing.
func isModifier(in *ir.Inst) bool {
	return in.Op == ir.OpFNeg || in.Op == ir.OpFAbs || in.Op == ir.OpINeg || in.Op == ir.OpBitcast || in.Type.IsBool()
}

// Visit implements [ir.Visitor].
func (p *CodeMover) Visit(c *ir.Copier, v ir.Value) bool {
	p.receive(c, v)
	switch {
	case p.nodes[v].moved:
	case p.f.Op(v) == ir.OpIf:
		n := p.f.If(v)
		c.If(c.Mapped(n.Cond()))
		c.Else(p.copyArm(c, n, n.Then())...)
		c.MapLive(n.Results(), c.EndIf(p.copyArm(c, n, n.Else())...))
	default:
		p.compute(c, v)
	}
	return true
}

func (p *CodeMover) copyArm(c *ir.Copier, n ir.If, arm ir.Span) []ir.Value {
	exit := p.f.Exit(arm)
	c.CopySpan(ir.Span{First: arm.First, End: exit})
	p.receive(c, exit)
	return c.CopyArm(n, ir.Span{First: exit, End: arm.End})
}

func (p *CodeMover) receive(c *ir.Copier, at ir.Value) {
	for v := p.nodes[at].arrivals; v != ir.None; v = p.nodes[v].following {
		p.compute(c, v)
	}
	p.nodes[at].arrivals = ir.None
}

func (p *CodeMover) compute(c *ir.Copier, v ir.Value) {
	c.Copy(v)
	for same := p.nodes[v].nextSame; same != ir.None; same = p.nodes[same].nextSame {
		c.Map(same, c.Mapped(v))
	}
}
