package interp

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The bit of an invocation's number that tells it from its neighbour in a quad.
const (
	alongX = 1
	alongY = 2
)

func (g *group) derive(v ir.Value, in *ir.Inst, active []int) {
	axis := alongX
	if in.Op == ir.OpDdy {
		axis = alongY
	}
	subtract := g.subtraction(in.Type)
	for lane := range in.Type.Lanes() {
		out, x := g.write(v, lane), g.read(in.Arg(0), lane)
		for k, i := range active {
			out[i] = g.difference(&subtract, x, i, axis, in.Imm != 0)
			if g.tracker != nil && !g.hasWholeQuad(active, k) {
				out[i].bound = Undefined
			}
		}
	}
}

// difference returns a derivative: along the invocation's own row or column if it is fine, and the quad's first if not.
func (g *group) difference(add *operation, x row, i, axis int, fine bool) cell {
	first := i &^ 3
	if fine {
		first = i &^ axis
	}
	from := x.at(first)
	from.bits ^= 1 << (add.sizes.In - 1)
	return g.apply(add, x.at(first|axis), from)
}

// hasWholeQuad reports whether all of the quad of active[k] is sure to be active.
func (g *group) hasWholeQuad(active []int, k int) bool {
	first, start := active[k]&^3, k-active[k]&3
	return start >= 0 && start+3 < len(active) && active[start] == first && active[start+3] == first+3 &&
		!slices.ContainsFunc(g.invocations[first:first+4], isLost)
}

func isLost(inv invocation) bool { return inv.lost }

// partition cuts the active invocations where their numbers pass a multiple of size.
func partition(active []int, size int, visit func(members []int)) {
	for len(active) > 0 {
		n, _ := slices.BinarySearch(active, (active[0]/size+1)*size)
		visit(active[:n])
		active = active[n:]
	}
}

func (g *group) acrossSubgroups(v ir.Value, in *ir.Inst, active []int) {
	size := g.subgroupSize
	if in.Op == ir.OpReduce && in.Imm.Reduction().Cluster != 0 {
		size = min(size, int(in.Imm.Reduction().Cluster))
	}
	for lane := range in.Type.Lanes() {
		out, x := g.write(v, lane), g.read(in.Arg(0), 0)
		if in.Op != ir.OpBallot {
			x = g.read(in.Arg(0), lane)
		}
		partition(active, size, func(members []int) {
			switch in.Op {
			case ir.OpShuffle:
				g.shuffle(out, x, g.read(in.Arg(1), 0), members)
			case ir.OpReadFirst:
				copyRow(out, row{cells: []cell{x.at(members[0])}}, members)
			case ir.OpReduce:
				g.reduce(out, x, in, members)
			default:
				copyRow(out, row{cells: []cell{g.vote(in.Op, x, members, lane)}}, members)
			}
		})
	}
	if g.tracker != nil {
		g.tracker.sawSubgroupOp(g)
	}
}

// vote returns the outcome of a vote, or one word of a ballot.
func (g *group) vote(op ir.Op, cond row, members []int, word int) (result cell) {
	var ballot, ayes uint64
	for _, i := range members {
		if own := i % g.subgroupSize; own/32 == word {
			ballot |= cond.at(i).bits << (own % 32)
		}
		ayes, result.bound = ayes+cond.at(i).bits, max(result.bound, cond.at(i).bound)
	}
	switch result.bits = ballot; op {
	case ir.OpVoteAny:
		result.bits = pick.Bit[uint64](ayes != 0)
	case ir.OpVoteAll:
		result.bits = pick.Bit[uint64](ayes == uint64(len(members)))
	}
	return result
}

func (g *group) shuffle(out []cell, x, index row, members []int) {
	for _, i := range members {
		out[i] = cell{bound: Undefined}
		from := i - i%g.subgroupSize + int(index.at(i).bits)
		if slices.Contains(members, from) {
			out[i] = x.at(from).under(index.at(i).bound)
		}
	}
}

func (g *group) reduce(out []cell, x row, in *ir.Inst, members []int) {
	r := in.Imm.Reduction()
	op := newOperation(r.Op, in.Type, in.Type, 0)
	total := cell{bits: ir.Identity(r.Op, in.Type)}
	for k, i := range members {
		out[i] = total
		if k == 0 {
			total = x.at(i)
		} else {
			total = g.apply(&op, total, x.at(i))
		}
		if r.Scan == ir.ScanInclusive {
			out[i] = total
		}
	}
	if r.Scan == ir.ScanAll {
		copyRow(out, row{cells: []cell{total}}, members)
	}
}
