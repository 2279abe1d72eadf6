package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The budgets of unrolling. Costs are in scalar instructions.
const (
	maxTrips        = 32
	maxUnrolledCost = 840
	// A loop that indexes a variable by its counter is worth more: the variable can then leave memory.
	maxIndexingTrips = 128
	maxIndexingCost  = 4 * maxUnrolledCost
	// maxUnrollRounds is how many levels of a nest are unrolled, from the inside out.
	maxUnrollRounds = 4
)

// An Unroller unrolls whole loops whose trips can be counted.
//
// It counts them by running the loop on what is constant in it, until a break is certain. So the
// counter may be a float, step by any rule, or be one of several ways out. The copies of the body
// go in a loop that runs once, for the sake of the breaks that stay uncertain.
type Unroller struct {
	f     *ir.Func
	uses  *ir.Uses
	trips []uint8 // by marker: the copies to make of its body, or 0
	costs []int32 // by value: of all the live code before it

	known    []knownLane // by value, for the trip being run
	next     []knownLane
	indexing bool
	mayLeave bool // some trip so far may break
	cost     int  // of what the trips so far leave unfolded

	jumps     jumpRemover
	flattener LoopFlattener
}

type knownLane struct {
	lane uint64
	ok   bool
}

// Run unrolls what the budgets allow.
func (p *Unroller) Run(r *ir.Rewriter, s *ir.Shader) {
	p.f = s.Entry()
	for range maxUnrollRounds {
		if !p.f.Has(ir.OpLoop) {
			return
		}
		p.trips, p.known = reuse.Zeroed(p.trips, int(p.f.End())), reuse.Zeroed(p.known, int(p.f.End()))
		p.uses, p.costs = p.f.Uses(), reuse.Zeroed(p.costs, int(p.f.End())+1)
		for v := range p.f.End() {
			if p.costs[v+1] = p.costs[v]; p.uses.Live(v) {
				p.costs[v+1] += int32(vectorCost(p.f, v))
			}
		}
		if !p.choose(p.f.Body()) {
			return
		}
		r.Rewrite(s, p.f, ir.Ops(ir.OpLoop), p)
		p.flattener.Run(r, s)
	}
}

// choose picks the innermost loops in a span that qualify, and reports whether there were any.
func (p *Unroller) choose(s ir.Span) (chosen bool) {
	for v := s.First; v < s.End; v++ {
		if p.f.Op(v) != ir.OpLoop {
			continue
		}
		n := p.f.Loop(v)
		inner := p.choose(n.Body())
		if !inner && n.Repeats() && p.uses.Live(v) {
			p.trips[v] = uint8(p.countTrips(n))
		}
		chosen, v = chosen || inner || p.trips[v] > 0, n.EndMarker()
	}
	return chosen
}

// vectorCost estimates the scalar instructions that an instruction of unlowered code becomes.
func vectorCost(f *ir.Func, v ir.Value) int {
	switch in := f.Inst(v); {
	case in.Op == ir.OpFDot:
		return 2*f.Type(in.Arg(0)).Lanes() - 1
	case in.Op == ir.OpFNeg || in.Op == ir.OpFAbs || in.Op == ir.OpBitcast:
		return 0
	case in.IsPure() && in.Op == ir.OpLoad:
		return 0
	case in.Op.Is(ir.PerLane):
		return in.Type.Lanes()
	case in.Op <= ir.OpSwizzle || in.Op == ir.OpMember || in.Op == ir.OpIndex || in.Op == ir.OpVar:
		return 0
	}
	return 1
}

// countTrips returns how many times a loop's body is entered, or 0 if that is unknown or too many.
func (p *Unroller) countTrips(n ir.Loop) int {
	p.indexing, p.mayLeave, p.cost = false, false, 0
	p.next = p.next[:0]
	for _, init := range n.Inits() {
		lane, ok := p.f.Const(init)
		p.next = append(p.next, knownLane{lane, ok})
	}
	for done := 0; ; done++ {
		tripLimit, costLimit := maxTrips, maxUnrolledCost
		if p.indexing {
			tripLimit, costLimit = maxIndexingTrips, maxIndexingCost
		}
		if p.mayLeave {
			// The count is only a bound, so the loops that read what this one filled cannot be counted.
			tripLimit = maxTrips
		}
		if done > tripLimit || done > 1 && p.cost > costLimit {
			return 0
		}
		copy(p.known[n.Params().First:], p.next)
		if p.next = p.next[:0]; !p.mayContinue(n.Body()) {
			return done + 1
		}
	}
}

func (p *Unroller) valueOf(v ir.Value) knownLane {
	if lane, ok := p.f.Const(v); ok {
		return knownLane{lane, true}
	}
	return p.known[v]
}

func (p *Unroller) mayContinue(body ir.Span) bool {
	_, continues := p.runArm(body, true)
	return continues
}

// runArm evaluates a span, and reports whether it may reach its yield, and a continue. First
// says that no other arm has given values to the if's results.
func (p *Unroller) runArm(s ir.Span, first bool) (yields, continues bool) {
	f := p.f
	for v := s.First; v < s.End; v = f.Next(v) {
		switch in := f.Inst(v); in.Op {
		case ir.OpIf:
			passes, again := p.runIf(f.If(v))
			if continues = continues || again; !passes {
				return false, continues
			}
		case ir.OpYield:
			results := f.RegionOf(v).Results()
			p.merge(p.known[results.First:results.End], f.Args(v), first)
			return true, continues
		case ir.OpContinue:
			first := len(p.next) == 0
			if first {
				p.next = reuse.Zeroed(p.next, len(f.Args(v)))
			}
			p.merge(p.next, f.Args(v), first)
			return false, true
		case ir.OpBreak:
			p.mayLeave = true
			p.charge(v)
		case ir.OpIndex:
			mode := in.Type.Mode()
			p.indexing = p.indexing || p.known[in.Arg(1)].ok && (mode == ir.Private || mode == ir.Input || mode == ir.Output)
		case ir.OpLoop:
			p.cost += int(p.costs[f.Next(v)] - p.costs[v])
		default:
			if p.known[v] = p.evaluate(v, in); !p.known[v].ok {
				p.charge(v)
			}
		}
	}
	return false, continues
}

func (p *Unroller) charge(v ir.Value) {
	p.cost += int(p.costs[v+1] - p.costs[v])
}

func (p *Unroller) runIf(n ir.If) (passes, continues bool) {
	cond := p.valueOf(n.Cond())
	if !cond.ok {
		p.cost += 2
	}
	if !cond.ok || cond.lane != 0 {
		passes, continues = p.runArm(n.Then(), true)
	}
	if !cond.ok || cond.lane == 0 {
		yields, again := p.runArm(n.Else(), !passes)
		passes, continues = passes || yields, continues || again
	}
	return passes, continues
}

// merge keeps known what is the same by every way of arriving.
func (p *Unroller) merge(into []knownLane, values []ir.Value, first bool) {
	for i, v := range values {
		if value := p.valueOf(v); first {
			into[i] = value
		} else if into[i] != value {
			into[i] = knownLane{}
		}
	}
}

// evaluate folds what the builder is sure to fold, when it copies the instruction.
func (p *Unroller) evaluate(v ir.Value, in *ir.Inst) knownLane {
	if !in.Op.Is(ir.PerLane) || in.Type.Lanes() > 1 {
		return knownLane{}
	}
	x, y := p.valueOf(in.Arg(0)), p.valueOf(in.Arg(1))
	switch decisive := (knownLane{0, true}); in.Op {
	case ir.OpSelect:
		if x.ok {
			return p.valueOf(in.Arg(2 - int(x.lane)))
		}
	case ir.OpOr:
		decisive.lane = in.Type.Mask()
		fallthrough
	case ir.OpAnd:
		if x == decisive || y == decisive {
			return decisive
		}
	}
	var lanes [4]uint64
	for i, arg := range p.f.Args(v) {
		value := p.valueOf(arg)
		if !value.ok {
			return knownLane{}
		}
		lanes[i] = value.lane
	}
	sizes := ir.Sizes{In: p.f.Type(in.Arg(0)).Bits(), Out: in.Type.Bits()}
	return knownLane{in.Op.Info().Eval(sizes, lanes[0], lanes[1], lanes[2], lanes[3]), true}
}

// Visit implements [ir.Visitor].
func (p *Unroller) Visit(c *ir.Copier, v ir.Value) bool {
	if p.trips[v] == 0 {
		return false
	}
	n := c.Src.Loop(v)
	c.MapLive(n.Params(), c.Carried(n.Inits(), n.Params()))
	c.Loop()
	for range p.trips[v] {
		c.MapLive(n.Params(), p.jumps.copyBody(c, n.Body(), ir.OpContinue, n.Params()))
	}
	c.Break(c.LiveUndefs(n.Results())...) // never reached, though the builder may not see it
	c.MapLive(n.Results(), c.EndLoop(c.LiveTypes(n.Results())...))
	return true
}
