package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A slot can add its product to the result of the next slot, so a chain of multiply-adds can be one
// dot product, which takes one group:
//
//	a = MUL x, y                    x: b = DOT  z, w
//	b = MULADD z, w, a       =>     y:     MUL  x, y
//
// That takes as many slots or one more, none of them t, and all its constants at once. So it is done
// only with the slots that a group has to spare, when its length is set by its chains.

func isSum(d *detail) bool { return (d.op == isa.OpAdd || d.op == isa.OpMulAddIEEE) && !d.exact }

// noteTerms finds the nodes whose only use is to be added by a new one.
func (s *scheduler) noteTerms(n int32, d *detail) {
	if !isSum(d) {
		return
	}
	in := &s.old[s.nodes[n].first]
	for i := pick.If(d.op == isa.OpAdd, 0, 2); i < d.op.Sources(); i++ {
		web := s.ties.webOf(in.Src[i])
		if state := &s.webs[web]; web != 0 && state.reads == 1 && state.writer >= s.start && !d.src[i].abs && !s.ties.cells[web].rewritten {
			term := &s.nodes[state.writer]
			if t := &s.details[s.old[term.first].Detail]; term.role == inALU && !t.clamp && (isSum(t) || t.op == isa.OpMulIEEE && !t.exact) {
				term.adder = n
			}
		}
	}
}

// A product is a term of a sum.
type product [2]operand

// appendProducts appends the terms of an instruction, but for one that is a given cell.
func (s *scheduler) appendProducts(products []product, in *mach.Inst, except mach.Ref) (_ []product, negated bool) {
	d := &s.details[in.Detail]
	src := d.src
	for i := range src {
		if in.Src[i] != 0 {
			src[i].value = uint32(in.Src[i].First()) // which spilling may have replaced
		}
	}
	addends := src[:2]
	if d.op != isa.OpAdd {
		products, addends = append(products, product{src[0], src[1]}), src[2:d.op.Sources()]
	}
	for _, o := range addends {
		if o.kind == inCell && o.ref() == except {
			negated = o.neg
		} else {
			products = append(products, product{o, float(1)})
		}
	}
	return products, negated
}

// extendSum makes an entry of the group do the work of the node that adds to it too, if that fits.
func (s *scheduler) extendSum(i int) bool {
	b := &s.group
	e := b.entries[i]
	next := s.nodes[e.node].adder
	if next == 0 || s.nodes[next].waiting != 1 {
		return false
	}
	adder := s.old[s.nodes[next].first]
	products, negated := s.appendProducts(make([]product, 0, 2*isa.NumSlots), &adder, s.old[e.first].Dst)
	for j := range int32(e.width) {
		products, _ = s.appendProducts(products, &s.old[e.first+j], 0)
	}
	width := uint8(len(products))
	if width > isa.Trans || b.width-e.width+width > isa.NumSlots {
		return false
	}
	insts, details := len(s.old), len(s.details)
	s.appendDot(&adder, products, negated)
	dot, used := &b.entries[i], b.operands
	dot.node, dot.first, dot.width = next, int32(insts), width
	if !s.measure(dot, &used) || !s.reseat(b.entries[:b.n]) {
		b.entries[i], s.old, s.details = e, s.old[:insts], s.details[:details]
		return false
	}
	b.width, b.operands = b.width-e.width+width, used
	s.take(next)
	return true
}

// appendDot adds a sum to the instructions that are being scheduled. Negated applies to all but the first product.
func (s *scheduler) appendDot(adder *mach.Inst, products []product, negated bool) {
	clamp := s.details[adder.Detail].clamp
	s.Insts, s.old = s.old, s.Insts
	for i, p := range products {
		if i > 0 && negated {
			p[0].neg = !p[0].neg
		}
		op := pick.If(len(products) == isa.Trans, isa.OpDot4IEEE, pick.If(i == len(products)-1, isa.OpMulIEEE, isa.OpDotIEEE))
		d := s.slot(op, operand{}, p[0], p[1], operand{})
		if d.joined, d.clamp = i > 0, clamp && (i == 0 || op == isa.OpDot4IEEE); i == 0 {
			s.last().Dst = adder.Dst
		}
	}
	s.Insts, s.old = s.old, s.Insts
}
