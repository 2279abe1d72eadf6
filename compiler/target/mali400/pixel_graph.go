package mali400

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// isDeferred reports whether an instruction waits until the registers are known. A copy to a carried cell does, since
// it usually vanishes, unless it copies constants and nothing in the block needs the old value. Before an if
// none can wait, since the branch ends the last bundle; but those copies are to results, which have no old value.
func (b *bundler) isDeferred(in *vec4.Inst) bool {
	return in.Traits&vec4.Carries != 0 && !b.branches() && (!in.Src[0].Lanes[0].IsConstant() ||
		slices.ContainsFunc(in.Dst[:in.Width], func(c vec4.Cell) bool { return b.cells[c].readIn == b.end+1 }))
}

func (b *bundler) follow(i, earlier int32) {
	if earlier >= b.first {
		b.edges = append(b.edges, edge{earlier, b.nodes[i].after})
		b.nodes[i].after, b.nodes[i].time = int32(len(b.edges)-1), max(b.nodes[i].time, b.nodes[earlier].time)
		b.nodes[earlier].users++
	}
}

// study builds the graph of the block.
func (b *bundler) study() {
	end := b.end
	if b.branches() {
		end++
	}
	for i := b.first; i < end; i++ {
		in, n := &b.Insts[i], &b.nodes[i]
		*n = node{op: operationOf(in).op, bundle: noBundle, pipe: noBundle}
		deferred := b.isDeferred(in)
		for c := range in.Reads() {
			b.cells[c].readIn = b.end + 1
			from := b.writerOf(c)
			switch {
			case deferred && from >= 0:
				b.nodes[from].pipe = noPipe
				fallthrough
			case deferred:
				b.revive(c)
			case from >= 0:
				b.nodes[from].users++
				n.time = max(n.time, b.nodes[from].time)
			}
		}
		if deferred {
			continue
		}
		n.units, n.writers = b.unitsFor(in), [3]int32{b.soleWriter(&in.Src[0]), b.soleWriter(&in.Src[1]), b.soleWriter(&in.Src[2])}
		b.orderMemory(i)
		n.time = nextTime(n.time, n)
		for _, c := range in.Dst {
			if c != 0 && in.Traits&vec4.Carries == 0 {
				if b.cells[c].writer = i + 1; b.isLive(c) {
					n.pipe = noPipe
				}
			}
		}
	}
	b.orderDiscard()
	for i := b.first; i < b.end; i++ {
		if n := &b.nodes[i]; n.users == 0 && n.units != 0 && n.op != opVarying {
			b.ready = append(b.ready, i)
		}
	}
}

// nextTime returns the first stage after a time at which an instruction could run.
func nextTime(after int32, n *node) int32 {
	units := n.units
	if n.op == opTexture {
		units = 1 << pp.UnitVarying
	}
	for rest := units; rest != 0; rest &= rest - 1 {
		if stage := int32(pp.Unit(bits.TrailingZeros16(uint16(rest))).Stage()); stage >= after%pp.NumStages {
			return after/pp.NumStages*pp.NumStages + stage + 1
		}
	}
	return nextTime((after/pp.NumStages+1)*pp.NumStages, n)
}

func (b *bundler) orderMemory(i int32) {
	in, op := &b.Insts[i], b.nodes[i].op
	place := &b.places[b.Slots]
	switch {
	case in.Kind == mach.Spill || in.Kind == mach.Fill:
		place = &b.places[in.Op]
	case op != opStore && (op != opLoad || in.Traits&vec4.Ordered == 0):
		return
	}
	if b.follow(i, place.store-1); op == opLoad {
		b.edges = append(b.edges, edge{i, place.loads})
		place.loads = int32(len(b.edges) - 1)
		return
	}
	for e := place.loads; e != 0; e = b.edges[e].next {
		b.follow(i, b.edges[e].to)
	}
	*place = memoryPlace{store: i + 1}
}

// orderDiscard keeps a pixel going until its neighbours have all the block's derivatives.
func (b *bundler) orderDiscard() {
	nodes := b.nodes[b.first:b.end]
	discard := slices.IndexFunc(nodes, func(n node) bool { return n.op == opDiscard })
	for i := 0; discard >= 0 && i < len(nodes); i++ {
		if op := nodes[i].op; op == opTexture || op == pp.Ddx || op == pp.Ddy {
			b.follow(b.first+int32(discard), b.first+int32(i))
		}
	}
}
