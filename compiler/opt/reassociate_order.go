package opt

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A pair is two operands that a tree could combine first. Sums tell x+y from x-y.
type pair struct {
	x, y     ir.Value
	op       ir.Op
	opposite bool
}

func pairOf(op ir.Op, x, y signed) pair {
	return pair{min(x.Value, y.Value), max(x.Value, y.Value), op, op == ir.OpFAdd && x.negated != y.negated}
}

// pairCounts counts the trees that each pair is in, by open addressing.
type pairCounts []pairCount

type pairCount struct {
	pair
	trees int32
}

// find returns a pair's entry, or the free one where it would go.
func (t pairCounts) find(key pair) *pairCount {
	for i := int((uint64(key.x)<<32 | uint64(key.y)) * 0x9e3779b97f4a7c15 >> 40); ; i++ {
		if e := &t[i&(len(t)-1)]; e.trees == 0 || e.pair == key {
			return e
		}
	}
}

// mayRecur reports whether a leaf is used outside its tree too.
func (p *Reassociator) mayRecur(leaf signed) bool { return p.of[leaf.Value].all > 1 }

func (p *Reassociator) countPairs() {
	room := 0
	for _, v := range p.roots {
		if n := int(p.trees[v].leaves); n > 2 {
			room += n * (n - 1)
		}
	}
	if room == 0 {
		return
	}
	p.pairs = reuse.Zeroed(p.pairs, 1<<bits.Len(uint(room)))
	// The trees of two leaves have no choice, and count only where a larger one could join them.
	for _, large := range [...]bool{true, false} {
		for _, v := range p.roots {
			if p.trees[v].leaves > 2 != large {
				continue
			}
			leaves := p.leavesOf(v)
			for i, x := range leaves {
				for _, y := range leaves[:i] {
					if !p.mayRecur(x) || !p.mayRecur(y) {
						continue
					}
					key := pairOf(p.f.Op(v), x, y)
					if e := p.pairs.find(key); large || e.trees > 0 {
						e.pair, e.trees = key, e.trees+1
					}
				}
			}
		}
	}
}

// merit says how much is gained by combining two leaves first.
func (p *Reassociator) merit(op ir.Op, x, y signed) (merit int32) {
	const folds = 1 << 20
	switch {
	case p.f.Op(x.Value) == ir.OpConst && p.f.Op(y.Value) == ir.OpConst, op == ir.OpFAdd && x.Value == y.Value && x.negated != y.negated:
		return folds
	case p.trees[x.Value].uniform && p.trees[y.Value].uniform:
		merit = 1
	}
	if p.mayRecur(x) && p.mayRecur(y) {
		merit += 2 * max(p.pairs.find(pairOf(op, x, y)).trees-1, 0)
	}
	return merit
}

// bestPair returns the two leaves with most merit.
func (p *Reassociator) bestPair(op ir.Op, leaves []signed) (first, second int, best int32) {
	for j, y := range leaves {
		for i, x := range leaves[:j] {
			if merit := p.merit(op, x, y); merit > best {
				first, second, best = i, j, merit
			}
		}
	}
	return first, second, best
}

// isOutOfOrder reports whether a tree has a pair worth combining, and does not combine it already.
func (p *Reassociator) isOutOfOrder(root ir.Value) bool {
	op := p.f.Op(root)
	_, _, best := p.bestPair(op, p.leavesOf(root))
	return best > 0 && (p.trees[root].leaves > 3 || p.meritAsItIs(root) < best)
}

// meritAsItIs returns the merit of the pair that a tree of three leaves combines first.
func (p *Reassociator) meritAsItIs(root ir.Value) int32 {
	in := p.f.Inst(root)
	inner := p.operand(in, 0).Value
	if !p.trees[inner].inner {
		inner = p.operand(in, 1).Value
	}
	return p.merit(in.Op, p.operand(p.f.Inst(inner), 0), p.operand(p.f.Inst(inner), 1))
}

// order sorts leaves for combining from the left: the best pair, and then each time the leaf
// that goes best with all of those before it.
func (p *Reassociator) order(op ir.Op, leaves []signed) {
	first, second, best := p.bestPair(op, leaves)
	if best == 0 {
		return
	}
	moveUp := func(from, to int) {
		slices.Reverse(leaves[to:from])
		slices.Reverse(leaves[to : from+1])
	}
	moveUp(first, 0)
	moveUp(second, 1)
	for placed := 2; placed < len(leaves)-1; placed++ {
		next, best := placed, int32(0)
		for i := placed; i < len(leaves); i++ {
			merit := p.merit(op, leaves[0], leaves[i])
			for _, earlier := range leaves[1:placed] {
				merit = min(merit, p.merit(op, earlier, leaves[i]))
			}
			if merit > best {
				next, best = i, merit
			}
		}
		moveUp(next, placed)
	}
}
