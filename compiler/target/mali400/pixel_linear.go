package mali400

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// bundled is a fragment shader as the allocator sees it: the slots of its bundles, in the order of the
// pipeline. What stays in a pipeline register has no cell here, and each load of a varying has its own.
//
// An instruction's Op is its bundle and its unit, and its constants are lanes of pipeline registers.
// The copies that were deferred stand as they were, with the trait [vec4.Carries].
type bundled struct {
	vec4.Func
	origins []vec4.Cell // by cell: the one of the unscheduled code that it stands for

	from    *bundler
	renamed []vec4.Operand // by cell of the unscheduled code
}

// product stands for the pipeline register between a multiplier and its adder.
const product = pp.Const0 - 1

func pipeLane(reg pp.Reg, lane int) vec4.Operand { return vec4.Constant(int(reg)*vec4.Lanes + lane) }

func slotOf(in *vec4.Inst) (bundle int, u pp.Unit) { return int(in.Op >> 8), pp.Unit(in.Op) }

func (g *bundled) build(b *bundler) {
	g.Reset()
	g.from, g.origins, g.renamed = b, append(g.origins[:0], 0), reuse.Zeroed(g.renamed, b.NumCells())
	first, next := int32(0), int32(0)
	for _, block := range b.blocks {
		for ; next < block.bundles; next++ {
			for rest := b.bundles[next].units; rest != 0; rest &= rest - 1 {
				u := pp.Unit(bits.TrailingZeros16(uint16(rest)))
				if g.addSlot(int(next), u); u.IsScalar() && b.bundles[next].units.Has(u-1) {
					g.holdResults(len(g.Insts) - 2)
				}
			}
		}
		for i := first; i < block.end; i++ {
			if in := &b.Insts[i]; b.nodes[i].units == 0 {
				out := g.Append()
				*out = *in
				g.read(&out.Src[0])
				g.write(out, in)
			}
		}
		if first = block.end + 1; int(block.end) < len(b.Insts) {
			g.Append().Kind = b.Insts[block.end].Kind
		}
	}
	for i, c := range b.Outputs {
		if g.Outputs = append(g.Outputs, vec4.Cell(g.renamed[c])); i > 0 && b.Together(b.Outputs[i-1], c) {
			g.Join(g.Outputs[i-1], g.Outputs[i])
		}
	}
}

// holdResults keeps the lanes that a vector unit writes, even those that nothing reads,
// from the scalar unit that writes at the same moment.
func (g *bundled) holdResults(vector int) {
	hold := g.Append()
	hold.Kind = mach.Undef
	for lane, c := range g.Insts[vector].Dst {
		hold.Src[0].Lanes[lane] = vec4.Operand(c)
	}
}

func (g *bundled) newCell(origin vec4.Cell, carried bool, lane int) vec4.Cell {
	c := g.NewCell
	if carried {
		c = g.NewCarried
	}
	cell := c()
	if g.origins = append(g.origins, origin); lane != vec4.Anywhere {
		g.Fix(cell, vec4.Anywhere, lane)
	}
	if origin != 0 {
		g.renamed[origin] = vec4.Operand(cell)
	}
	return cell
}

// write gives cells to an instruction's results.
func (g *bundled) write(out, in *vec4.Inst) {
	var first vec4.Cell
	out.Width = in.Width
	for i, c := range in.Dst[:in.Width] {
		if c == 0 {
			continue
		}
		if carried := in.Traits&vec4.Carries != 0; !carried || g.renamed[c] == 0 {
			_, lane := g.from.Place(c)
			g.newCell(c, carried, lane)
		}
		if out.Dst[i] = vec4.Cell(g.renamed[c]); first == 0 {
			first = out.Dst[i]
		}
		g.Join(first, out.Dst[i])
	}
}

// pipe notes that an instruction's results are in a pipeline register.
func (g *bundled) pipe(in *vec4.Inst, reg pp.Reg) {
	for lane, c := range in.Dst {
		g.renamed[c] = pipeLane(reg, lane)
	}
}

// read renames the cells of a source.
func (g *bundled) read(source *vec4.Source) {
	var first vec4.Cell
	for i, o := range source.Lanes {
		if !o.IsCell() {
			continue
		}
		if source.Lanes[i] = g.renamed[o]; source.Lanes[i].IsCell() {
			if first == 0 {
				first = vec4.Cell(source.Lanes[i])
			}
			g.Join(first, vec4.Cell(source.Lanes[i]))
		}
	}
}

func (g *bundled) addSlot(index int, u pp.Unit) {
	b := &g.from.bundles[index]
	s := &b.slots[u]
	if u == pp.UnitVarying && s.role == pipes {
		return
	}
	in, out := &g.from.Insts[s.inst], g.Append()
	out.Op = uint64(index)<<8 | uint64(u)
	switch {
	case u == pp.UnitVarying:
		g.loadVarying(out, in, s.mask)
		return
	case s.role == condition:
		out.Src[0].Lanes[0] = g.renamed[in.Src[2].Lanes[0]]
		return
	case s.role == keeps:
		for lane, c := range in.Dst {
			if c != 0 {
				out.Src[0].Lanes[lane] = g.renamed[c]
			}
		}
		g.write(out, in)
		return
	}
	for i, from := range s.from {
		if out.Src[i] = in.Src[i]; from == 0 {
			g.read(&out.Src[i])
			continue
		}
		for lane, o := range in.Src[i].Lanes {
			if o != 0 {
				out.Src[i].Lanes[lane] = pipeLane(from, b.at(from).add(g.from.wordOf(o)))
			}
		}
	}
	switch {
	case u == pp.UnitSampler:
		g.pipe(in, pp.Texel)
	case u == pp.UnitLoad:
		g.pipe(in, pp.Loaded)
	case s.role == pipes:
		g.pipe(in, product)
	default:
		if g.write(out, in); in.Kind == mach.Copy && u != pp.ScalarMul { // which a select may need
			out.Kind = mach.Copy
		}
	}
}

func (w *words) at(reg pp.Reg) *row {
	if reg == pp.Loaded {
		return &w.uniforms
	}
	return &w.literals[reg-pp.Const0]
}

// alignedRun returns the least run of one, two or four components that holds some, and starts at a multiple of its length.
func alignedRun(mask pp.Mask) (first, length int) {
	first, last := bits.TrailingZeros8(uint8(mask)), bits.Len8(uint8(mask))-1
	length = 1 << bits.Len(uint(first^last))
	return first &^ (length - 1), length
}

// loadVarying gives cells to a run of components, which fills a register from its first lane.
func (g *bundled) loadVarying(out, in *vec4.Inst, mask pp.Mask) {
	first, _ := alignedRun(mask)
	if operationOf(in).index >= fragCoord {
		first = 0
	}
	for out.Width = 0; mask>>first>>out.Width != 0; out.Width++ {
		origin, lane := vec4.Cell(0), int(out.Width)
		if mask.Has(first + lane) {
			origin = in.Dst[first+lane]
		}
		out.Dst[lane] = g.newCell(origin, false, lane)
		g.Join(out.Dst[0], out.Dst[lane])
	}
}
