package opt

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A term is a product within a sum.
type term struct {
	factors [maxLeaves]signed
	n       int
	negated bool
	product ir.Value // the tree that the factors came from, or None for a lone value
	built   ir.Value // a further factor, which is in the new function already
}

func (t *term) size() int {
	if t.built != ir.None {
		return t.n + 1
	}
	return t.n
}

func (t *term) index(factor ir.Value) int {
	return slices.IndexFunc(t.factors[:t.n], func(s signed) bool { return s.Value == factor })
}

func (t *term) remove(i int) {
	t.n = len(slices.Delete(t.factors[:t.n], i, i+1))
}

// termsOf returns the terms of a sum, in a slice that it reuses. Their factors have no signs.
func (p *Reassociator) termsOf(sum ir.Value) []term {
	p.terms = p.terms[:0]
	for _, leaf := range p.leavesOf(sum) {
		t := reuse.Push(&p.terms)
		t.factors[0], t.n = leaf, 1
		if isLoose(p.f.Inst(leaf.Value), ir.OpFMul) && p.isPartOf(leaf.Value, ir.OpFAdd) {
			t.product, t.n = leaf.Value, len(p.appendLeaves(t.factors[:0], leaf))
		}
		for i := 0; i < t.n && t.n < maxLeaves; i++ {
			if lane := t.factors[i]; p.trees[lane.Value].scaled {
				var buffer [2]signed
				parts := p.appendLeaves(buffer[:0], lane)
				t.factors[i], t.factors[t.n] = parts[0], parts[1]
				t.n++
			}
		}
		for i := range t.n {
			t.negated, t.factors[i].negated = t.negated != t.factors[i].negated, false
		}
	}
	return p.terms
}

// findScaledVectors finds the vectors, such as normalized ones, whose lanes are multiplied by one
// scale and then go only into two dot products. Scaling the two results is less work.
func (p *Reassociator) findScaledVectors() {
	var lanes [3]ir.Value
	var sums [3][2]ir.Value
	for _, v := range p.roots {
		use := &p.of[v]
		if p.f.Op(v) != ir.OpFMul || p.trees[v].leaves != 2 || use.all != 2 || use.products != 2 {
			continue
		}
		lanes = [...]ir.Value{lanes[1], lanes[2], v}
		sums = [...][2]ir.Value{sums[1], sums[2], {p.sumAround(use.previousUser), p.sumAround(use.user)}}
		if sums[0] == sums[1] && sums[1] == sums[2] && min(sums[0][0], sums[0][1]) != ir.None && p.shareOperand(lanes) {
			p.trees[sums[0][0]].long, p.trees[sums[0][1]].long = true, true
			for _, lane := range lanes {
				p.trees[lane].scaled, p.trees[lane].pinned = true, true
			}
		}
	}
}

// sumAround returns the sum that a product is a term of, or None.
func (p *Reassociator) sumAround(product ir.Value) ir.Value {
	if !p.isPartOf(product, ir.OpFAdd) {
		return ir.None
	}
	sum := p.of[product].user
	for p.trees[sum].inner {
		sum = p.of[sum].user
	}
	return sum
}

func (p *Reassociator) shareOperand(products [3]ir.Value) bool {
	has := func(product, operand ir.Value) bool { return slices.Contains(p.f.Args(product), operand) }
	return slices.ContainsFunc(p.f.Args(products[0]), func(x ir.Value) bool { return has(products[1], x) && has(products[2], x) })
}

func (p *Reassociator) dissolveProducts(terms []term) {
	for i := range terms {
		if product := terms[i].product; product != ir.None {
			p.trees[product].plan = dissolved
		}
	}
}

// sumCost counts the instructions of a sum, given how many factors each term has. The last
// multiply of each term fuses with its add, and the first term needs no add.
type sumCost struct{ total, plain int }

func (c *sumCost) add(factors int) {
	if c.total += max(factors-1, 1); factors <= 1 {
		c.plain = 1
	}
}

func (c *sumCost) instructions() int { return c.total - c.plain }

// bestFactor returns the factor that it saves most to take out, or None.
func (p *Reassociator) bestFactor(terms []term) (best ir.Value) {
	most := 0
	for i := range terms[:len(terms)-1] {
		for _, factor := range terms[i].factors[:terms[i].n] {
			if !p.mayRecur(factor) {
				continue
			}
			var before, inside, outside sumCost
			sharing := 0
			for j := range terms {
				t := &terms[j]
				if before.add(t.size()); t.size() > 1 && t.index(factor.Value) >= 0 {
					inside.add(t.size() - 1)
					sharing++
				} else {
					outside.add(t.size())
				}
			}
			outside.add(2)
			if saved := before.instructions() - inside.instructions() - outside.instructions(); sharing > 1 && saved > most {
				best, most = factor.Value, saved
			}
		}
	}
	return best
}

func (p *Reassociator) planFactoring(sum ir.Value) bool {
	terms := p.termsOf(sum)
	if p.bestFactor(terms) == ir.None {
		return false
	}
	p.dissolveProducts(terms)
	return true
}

// buildFactored builds a sum, taking out factors for as long as that pays.
func (p *Reassociator) buildFactored(c *ir.Copier, terms []term) ir.Value {
	for factor := p.bestFactor(terms); factor != ir.None; factor = p.bestFactor(terms) {
		others := 0
		for i := range terms {
			if t := &terms[i]; t.size() == 1 || t.index(factor) < 0 {
				terms[others], terms[i] = terms[i], terms[others]
				others++
			}
		}
		outer := takeCommonFactors(terms[others:], factor)
		outer.built = p.buildFactored(c, terms[others:])
		terms = append(terms[:others], outer)
	}
	total := p.buildTerm(c, &terms[0])
	for i := range terms[1:] {
		total = c.Binary(ir.OpFAdd, total, p.buildTerm(c, &terms[i+1]))
	}
	return total
}

// takeCommonFactors divides terms by a factor, and by any others that they share, and returns those.
func takeCommonFactors(terms []term, factor ir.Value) (common term) {
	take := func(factor ir.Value) {
		for i := range terms {
			if terms[i].size() == 1 || terms[i].index(factor) < 0 {
				return
			}
		}
		for i := range terms {
			terms[i].remove(terms[i].index(factor))
		}
		common.factors[common.n].Value = factor
		common.n++
	}
	take(factor)
	first := terms[0]
	for _, other := range first.factors[:first.n] {
		take(other.Value)
	}
	return common
}

func (p *Reassociator) buildTerm(c *ir.Copier, t *term) (product ir.Value) {
	if t.n > 2 {
		p.order(ir.OpFMul, t.factors[:t.n])
	}
	for _, factor := range t.factors[:t.n] {
		product = times(c.Builder, product, c.Mapped(factor.Value))
	}
	return negatedIf(c.Builder, times(c.Builder, product, t.built), t.negated)
}

// times multiplies two values, of which None stands for one.
func times(b *ir.Builder, x, y ir.Value) ir.Value {
	if x == ir.None || y == ir.None {
		return max(x, y)
	}
	return b.Binary(ir.OpFMul, x, y)
}

// splitProduct returns the operand of a two-leaf product that is worth multiplying out, and the other.
func (p *Reassociator) splitProduct(v ir.Value) (sum, scale signed, ok bool) {
	in := p.f.Inst(v)
	for i := range 2 {
		sum, scale = p.operand(in, i), p.operand(in, 1-i)
		if use := &p.of[sum.Value]; !isLoose(p.f.Inst(sum.Value), ir.OpFAdd) || use.products != use.all || sum.Value == scale.Value {
			continue
		}
		if p.isOneFrom(sum.Value) && p.of[v].sums < p.of[v].all || p.absorbs(sum.Value, scale.Value) {
			return sum, scale, true
		}
	}
	return sum, scale, false
}

// isOneFrom reports whether a sum is a lone value plus or minus one.
func (p *Reassociator) isOneFrom(sum ir.Value) bool {
	in := p.f.Inst(sum)
	return p.f.Op(in.Arg(1)) == ir.OpConst && math.Abs(p.constant(in.Arg(1))) == 1 &&
		p.trees[sum].leaves == 2 && !p.trees[sum].uniform && p.termsOf(sum)[0].n == 1
}

// absorbs reports whether a sum takes in a constant factor for less than a multiply.
func (p *Reassociator) absorbs(sum, scale ir.Value) bool {
	if p.f.Op(scale) != ir.OpConst || !p.isPartOf(sum, ir.OpFMul) {
		return false
	}
	var before, after sumCost
	exact, rounded := true, false // whether the new constants would be, and whether some term is already
	terms := p.termsOf(sum)
	for i := range terms {
		t := &terms[i]
		before.add(t.n)
		at := p.constantIn(t)
		if at < 0 {
			after.add(t.n + 1)
			rounded = rounded || t.n > 1
			continue
		}
		after.add(t.n)
		constant := p.constant(t.factors[at].Value)
		fraction, _ := math.Frexp(constant)
		rounded = rounded || t.n > 2 || t.n == 2 && math.Abs(fraction) != 0.5
		exact = exact && isExactProduct(constant, p.constant(scale), p.f.Type(sum).Bits())
	}
	// Terms that cancelled exactly must go on doing so.
	return after.instructions() <= before.instructions() && (exact || rounded)
}

func (p *Reassociator) constant(v ir.Value) float64 {
	return ir.DecodeFloat(uint64(p.f.Inst(v).Imm), p.f.Type(v).Bits())
}

func isExactProduct(x, y float64, size int) bool {
	return math.FMA(x, y, -ir.DecodeFloat(ir.EncodeFloat(x*y, size), size)) == 0
}

func (p *Reassociator) constantIn(t *term) int {
	return slices.IndexFunc(t.factors[:t.n], func(s signed) bool { return p.f.Op(s.Value) == ir.OpConst })
}

// planMultiplying leaves the sum as it is, since it may have other users, and will die if it has none.
func (p *Reassociator) planMultiplying(product ir.Value) bool {
	if p.trees[product].leaves != 2 {
		return false
	}
	sum, _, ok := p.splitProduct(product)
	if ok {
		p.trees[sum.Value].pinned = true
		for _, t := range p.termsOf(sum.Value) {
			p.trees[t.product].pinned = true
		}
	}
	return ok
}

func (p *Reassociator) buildMultiplied(c *ir.Copier, product ir.Value) (total ir.Value) {
	sum, scale, _ := p.splitProduct(product)
	terms := p.termsOf(sum.Value)
	for i := range terms {
		t := &terms[i]
		t.built = scale.times(sum.negated).mapped(c)
		if at := p.constantIn(t); at >= 0 {
			t.built = times(c.Builder, t.built, c.Mapped(t.factors[at].Value))
			t.remove(at)
		}
		if part := p.buildTerm(c, t); i == 0 {
			total = part
		} else {
			total = c.Binary(ir.OpFAdd, total, part)
		}
	}
	return total
}
