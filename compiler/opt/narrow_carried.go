package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A CarryNarrower lets regions carry in 16 bits the floats that are halves wherever they come from:
//
//	x = if c { yield f2f a } else { yield f2f b }  =>  x = f2f (if c { yield a } else { yield b })
//
// No value changes. The conversion that is left usually meets its opposite. It runs on scalars.
type CarryNarrower struct {
	states []carryState // by parameter or result
	values []ir.Value
	types  []ir.Type
}

type carryState uint8

const (
	notCarried carryState = iota
	fitsHalf              // nothing but constants so far
	isHalf
	isWide
)

var carryOps = ir.Ops(ir.OpIf, ir.OpLoop, ir.OpBreak, ir.OpContinue)

// Run narrows what it can.
func (p *CarryNarrower) Run(r *ir.Rewriter, s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpF2F) || !f.HasAny(carryOps) {
		return
	}
	p.states = reuse.Zeroed(p.states, int(f.End()))
	// What a loop carries is taken to be a half until its continues are seen. If that was wrong, it is never taken so again.
	const maxSweeps = 4
	for range maxSweeps {
		if !p.sweep(f) {
			for v, state := range p.states {
				if state == isHalf && f.Uses().Live(ir.Value(v)) {
					r.Rewrite(s, f, carryOps, p)
					break
				}
			}
			return
		}
	}
}

// sweep reports whether the state of a loop's parameter changed after it was relied on.
func (p *CarryNarrower) sweep(f *ir.Func) (again bool) {
	for v := range f.End() {
		var to ir.Span
		switch f.Op(v) {
		case ir.OpLoop, ir.OpContinue:
			to = ir.Loop{Region: f.RegionOf(v)}.Params()
		case ir.OpYield, ir.OpBreak:
			to = f.RegionOf(v).Results()
		default:
			continue
		}
		for i, arg := range f.Args(v) {
			if state := p.stateOf(f, arg); state > p.states[to.At(i)] {
				p.states[to.At(i)], again = state, again || f.Op(v) == ir.OpContinue && f.Type(arg) == ir.F32
			}
		}
	}
	return again
}

func (p *CarryNarrower) stateOf(f *ir.Func, v ir.Value) carryState {
	switch in := f.Inst(v); {
	case in.Type != ir.F32:
	case in.Op == ir.OpF2F && f.Type(in.Arg(0)) == ir.F16:
		return isHalf
	case in.Op == ir.OpUndef || in.Op == ir.OpConst && isNormalHalf(ir.DecodeFloat(uint64(in.Imm), 32)):
		return fitsHalf
	case p.states[v] != notCarried:
		return p.states[v]
	}
	return isWide
}

func isNormalHalf(x float64) bool {
	return ir.DecodeFloat(ir.EncodeFloat(x, 16), 16) == x && (x == 0 || max(x, -x) >= 0x1p-14)
}

// Visit implements [ir.Visitor].
func (p *CarryNarrower) Visit(c *ir.Copier, v ir.Value) bool {
	switch f := c.Src; f.Op(v) {
	case ir.OpIf:
		n := f.If(v)
		c.If(c.Mapped(n.Cond()))
		c.Else(p.narrowed(c, c.CopyArm(n, n.Then()), n.Results())...)
		p.widen(c, n.Results(), c.EndIf(p.narrowed(c, c.CopyArm(n, n.Else()), n.Results())...))
	case ir.OpLoop:
		n := f.Loop(v)
		p.widen(c, n.Params(), c.Loop(p.narrowed(c, c.Carried(n.Inits(), n.Params()), n.Params())...))
		c.CopySpan(n.Body())
		p.types = p.types[:0]
		for _, result := range p.narrowed(c, c.LiveUndefs(n.Results()), n.Results()) {
			p.types = append(p.types, c.Type(result))
		}
		p.widen(c, n.Results(), c.EndLoop(p.types...))
	case ir.OpBreak:
		results := f.RegionOf(v).Results()
		c.Break(p.narrowed(c, c.Carried(f.Args(v), results), results)...)
	default:
		params := ir.Loop{Region: f.RegionOf(v)}.Params()
		c.Continue(p.narrowed(c, c.Carried(f.Args(v), params), params)...)
	}
	return true
}

// narrowed converts those of the values for the live part of a span that are carried as halves.
func (p *CarryNarrower) narrowed(c *ir.Copier, values []ir.Value, to ir.Span) []ir.Value {
	p.values = p.values[:0]
	for v := to.First; v < to.End; v++ {
		if !c.Uses.Live(v) {
			continue
		}
		value := values[len(p.values)]
		if in := c.Func.Inst(value); p.states[v] == isHalf && in.Op == ir.OpUndef {
			value = c.Undef(ir.F16)
		} else if p.states[v] == isHalf {
			value = c.Convert(ir.OpF2F, ir.F16, value)
		}
		p.values = append(p.values, value)
	}
	return p.values
}

func (p *CarryNarrower) widen(c *ir.Copier, carried ir.Span, values []ir.Value) {
	c.MapLive(carried, values)
	for v := carried.First; v < carried.End; v++ {
		if p.states[v] == isHalf && c.Uses.Live(v) {
			c.Map(v, c.Convert(ir.OpF2F, ir.F32, c.Mapped(v)))
		}
	}
}
