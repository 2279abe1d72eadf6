package interp

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Inputs and outputs are addressed in words, four to a slot.
const numWords = 4 * int(ir.NumSlots)

func wordOf(slot ir.Slot, component uint8) uint32 { return 4*uint32(slot) + uint32(component) }

func component(s *gpu.Slots, word uint32) *uint32 { return &s[word/4][word%4] }

// wordsOf returns how many words a lane takes.
func wordsOf(t ir.Type) uint32 { return uint32(t.Bytes()+3) / 4 }

func (g *group) fragment(i int) *gpu.Fragment { return &g.quads[i/4].Out[i%4] }

// inSlot runs the lowered ops on inputs and outputs.
func (g *group) inSlot(v ir.Value, in *ir.Inst, active []int) {
	io, t := in.Imm.IO(), in.Type
	first := place{mode: ir.Output, offset: wordOf(io.Slot, io.Component), interp: io.Interp, sampling: io.Sampling}
	switch in.Op {
	case ir.OpLoadInput:
		first.mode, first.samplingArg = ir.Input, in.Arg(2)
	case ir.OpStoreOutput:
		t = g.f.Type(in.Arg(2))
	}
	first.stride = wordsOf(t)
	offsets, vertices := g.read(in.Arg(0), 0), g.read(in.Arg(1), 0)
	for _, i := range active {
		at, offset, vertex := first, offsets.at(i), vertices.at(i)
		at.outer, at.bound = uint32(vertex.bits), max(offset.bound, vertex.bound)
		if last := uint64(max(io.Slots, 1) - 1); offset.bits > last {
			offset.bits, at.bound = last, Undefined
		}
		at.offset += 4 * uint32(offset.bits)
		if in.Op == ir.OpStoreOutput {
			g.storeValue(in.Arg(2), i, &at, allLanes)
		} else {
			g.loadValue(v, i, &at)
		}
	}
}

// slotWord returns word k of a place in an invocation's inputs or outputs, or nil if there is none.
func (g *group) slotWord(i int, at *place, k uint32, storing bool) *uint32 {
	index, inv, stage := at.offset+k, &g.invocations[i], g.shader.Stage
	if index >= uint32(numWords) {
		return nil
	}
	slot, slots := ir.Slot(index/4), inv.out
	switch {
	case at.mode == ir.Input && (inv.vertices == nil || slot.IsPerPatch()):
		slots = inv.in
	case at.mode == ir.Input && int(at.outer) < len(inv.vertices):
		slots = inv.vertices[at.outer]
	case at.mode == ir.Input:
		slots = nil
	case stage == ir.Fragment && slot >= ir.SlotDepth && slot < ir.SlotGeneric+gpu.MaxColorTargets:
		if _, written := g.fragment(i).Written(slot); written || storing {
			return &g.fragment(i).Output(slot)[index%4]
		}
	case stage == ir.TessControl && slot.IsPerPatch():
		slots = &g.patch.PerPatch
	case stage == ir.TessControl && int(at.outer) < len(g.patch.Out):
		slots = &g.patch.Out[at.outer]
	case stage == ir.TessControl:
		slots = nil
	}
	if slots == nil {
		return nil
	}
	return component(slots, index)
}

func (g *group) loadSlot(i int, at *place, scalar ir.Type) (c cell) {
	if scalar == ir.F16 {
		return g.resized(g.loadSlot(i, at, ir.F32), ir.F32, scalar)
	}
	stage := g.shader.Stage
	if stage == ir.Fragment && at.mode == ir.Input && at.interp != ir.Flat && scalar == ir.F32 && at.offset < uint32(numWords) {
		return g.interpolate(i, at)
	}
	for k := range wordsOf(scalar) {
		w := g.slotWord(i, at, k, false)
		if w == nil {
			return cell{bound: Undefined}
		}
		c.bits |= uint64(*w) << (32 * k)
		switch {
		case g.tracker == nil || stage == ir.Vertex && at.mode == ir.Input:
		case stage == ir.TessControl && at.mode == ir.Output:
			c.bound = max(c.bound, g.tracker.read(wordAt(g.tracker.slots, w, unwritten), i).as(partOf(scalar, k)))
		default:
			c.bound = max(c.bound, g.tracker.Slot(w).as(partOf(scalar, k)))
		}
	}
	if scalar != ir.Bool {
		c.bits &= scalar.Mask()
	}
	return c
}

// resized converts a float to or from the 32 bits in which a slot holds a half.
func (g *group) resized(c cell, from, to ir.Type) cell {
	x := ir.DecodeFloat(c.bits, from.Bits())
	bits := ir.EncodeFloat(x, to.Bits())
	if g.tracker != nil && to == ir.F16 && (c.bound != 0 || ir.DecodeFloat(bits, 16) != x) {
		c.bound += math.Abs(x)*0x1p-10 + 0x1p-14
	}
	return cell{bits, c.bound}
}

func (g *group) storeSlot(i int, at *place, scalar ir.Type, c cell) {
	switch scalar {
	case ir.F16:
		scalar, c = ir.F32, g.resized(c, scalar, ir.F32)
	case ir.I16:
		if scalar = ir.I32; at.signed {
			c.bits = uint64(uint32(int16(c.bits)))
		}
	}
	for k := range wordsOf(scalar) {
		w, bits := g.slotWord(i, at, k, true), uint32(c.bits>>(32*k))
		if w == nil {
			g.invocations[i].lost = true
			return
		}
		if g.tracker != nil {
			g.tracker.inUse[at.offset+k] = true
			g.tracker.write(wordAt(g.tracker.slots, w, unwritten), i, Tolerance{c.bound, partOf(scalar, k)}, ir.AtomicNone, *w != bits)
		}
		*w = bits
	}
}

func (g *group) interpolate(i int, at *place) cell {
	s, slot, part := g.setup, ir.Slot(at.offset/4), int(at.offset%4)
	var b1, b2 float32
	var doubt Bound
	if first := s.Vertices[0][slot][part]; s.Vertices[1][slot][part] != first || s.Vertices[2][slot][part] != first || g.tracker != nil {
		var where gpu.Point
		where, doubt = g.samplingPoint(i, at)
		b1, b2 = s.Barycentric(where, at.interp)
	}
	c := cell{bits: uint64(s.Interpolate(slot, part, b1, b2))}
	if g.tracker == nil {
		return c
	}
	unit, _ := precision(32)
	first := float64(s.Vertices[0][slot].Float(part))
	for k, weight := range [3]float32{1 - b1 - b2, b1, b2} {
		bound, value := g.tracker.Slot(&s.Vertices[k][slot][part]).as(ir.F32), float64(s.Vertices[k][slot].Float(part))
		if bound == Undefined || !isFinite(value) {
			return c.under(Undefined)
		}
		c.bound += math.Abs(float64(weight)) * bound
		if value != first || bound >= leastBound || g.tracker.UndoesPerspective && at.interp == ir.NoPerspective {
			c.bound += unit * (1 + math.Abs(float64(weight))) * (math.Abs(first) + math.Abs(value) + bound)
		}
	}
	if g.hasOnlyHalves() && at.interp == ir.NoPerspective { // It may be a product of halves, one of them a reciprocal.
		c.bound += 2 * halfError(math.Abs(ir.DecodeFloat(c.bits, 32)))
	}
	return c.under(doubt)
}

// samplingPoint returns where a fragment input is evaluated, and whether that is in doubt.
func (g *group) samplingPoint(i int, at *place) (gpu.Point, Bound) {
	quad, pixel := &g.quads[i/4], i%4
	switch at.sampling {
	case ir.AtSample:
		sample := g.read(at.samplingArg, 0).at(i)
		if int(sample.bits) >= g.setup.Samples {
			sample.bound = Undefined
		}
		return g.setup.LocateSample(quad, pixel, int(sample.bits)), sample.bound
	case ir.AtOffset:
		// Hardware keeps sixteenths of a pixel, and reaches half a pixel.
		var offset [2]float32
		var doubt Bound
		for axis := range offset {
			c := g.read(at.samplingArg, axis).at(i)
			x := ir.DecodeFloat(c.bits, 32)
			if offset[axis] = float32(x); c.bound >= leastBound || x*16 != math.Floor(x*16) || x < -0.5 || x >= 0.5 {
				doubt = Undefined
			}
		}
		center := quad.Center(pixel)
		return gpu.Point{X: center.X + offset[0], Y: center.Y + offset[1]}, doubt
	}
	return g.setup.Locate(quad, pixel, at.sampling), 0
}

// emit runs the ops that make a geometry shader's primitives.
func (g *group) emit(in *ir.Inst, active []int) {
	for _, i := range active {
		p, inv := &g.primitives[i], &g.invocations[i]
		switch {
		case in.Op == ir.OpEndPrimitive:
			p.EndStrip(uint8(in.Imm))
		case len(p.Emitted) >= int(g.shader.OutputVertices):
			inv.lost = true
		default:
			if g.tracker != nil {
				g.tracker.emit(i, len(p.Emitted), inv.out)
			}
			p.Emit(uint8(in.Imm), inv.out)
		}
	}
}
