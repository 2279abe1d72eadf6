package dxil

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
)

// A signature lists a stage's inputs, its outputs, or its values for a whole patch.
type signature []Varying

// noSlot is that of an element which the IR knows as a system value.
const noSlot = ir.NumSlots

// isVertical reports whether an element has a row for each component of its slot.
func (v *Varying) isVertical() bool { return v.Semantic >= container.TessFactor }

// find returns the element that holds a component, if one does, and the row and the column within it.
func (s signature) find(slot ir.Slot, component uint8) (id int, row, column uint32) {
	for id := range s {
		v := &s[id]
		word := 4*uint32(slot) + uint32(component) - 4*uint32(v.Slot) - uint32(v.Component)
		if row, column = word/4, word%4; v.isVertical() {
			row, column = word, 0
		}
		if row < uint32(v.Rows) && column < uint32(v.Columns) {
			return id, row, column
		}
	}
	return -1, 0, 0
}

func (s signature) withSemantic(semantic container.Semantic) int {
	return slices.IndexFunc(s, func(v Varying) bool { return v.Semantic == semantic })
}

func systemElement(semantic container.Semantic, slot ir.Slot, t container.Component, how container.Interpolation) Varying {
	return Varying{Slot: slot, Element: container.Element{
		Name: semantic.String(), Semantic: semantic, Type: t, Interpolation: how, Row: container.Unpacked, Rows: 1, Columns: 1,
	}}
}

// plainElement returns one for a slot that only shaders give a meaning, and the register that it has unless stages are linked.
func plainElement(slot ir.Slot, columns uint8) (v Varying, home int) {
	v = systemElement(container.Arbitrary, slot, container.Float, container.Undefined)
	named := func(name string, first ir.Slot, firstHome int) {
		v.Name, v.Index, home = name, uint8(slot-first), firstHome+int(slot-first)
	}
	switch v.Columns = uint8(bits.Len8(columns)); {
	case slot >= ir.SlotPatch:
		named("PATCH", ir.SlotPatch, maxFactors)
	case slot >= ir.SlotGeneric:
		named("TEXCOORD", ir.SlotGeneric, 1)
	case slot >= ir.SlotTessOuter:
		named("TESSLEVEL", ir.SlotTessOuter, numRegisters-2)
	case slot >= ir.SlotTexCoord:
		named("FIXEDCOORD", ir.SlotTexCoord, 14)
	case slot == ir.SlotFogCoord:
		named("FOG", slot, 22)
	case slot >= ir.SlotColor:
		named("COLOR", ir.SlotColor, 23) // the back colours are 2 and 3
	case slot == ir.SlotClipVertex:
		named("CLIPVERTEX", slot, 27)
	default:
		named("PSIZE", slot, 28)
	}
	return v, home
}

const (
	numRegisters  = 32
	maxFactors    = 6
	distancesHome = 29 // two registers
	flagsHome     = 31 // the layer, the viewport, the primitive's ID and its face
)

// A boundary lays out what passes from one stage to the next. Direct3D matches them by register as well
// as by name, so a boundary is laid out from both sides, and gives the same answer whichever is asking.
// Where one side is unknown, each slot has a register that depends on nothing else.
type boundary struct {
	producer, consumer *stage // either may be absent
	written, read      *traffic
	captures           []ir.Capture
	asConsumer         bool // whose signatures are being made
	taken              [2]uint32
	vertex, patch      *signature
}

var noTraffic traffic

// layOut appends one side's elements, for each vertex and for the patch.
func (b *boundary) layOut(p *ir.Program, domain container.TessDomain) {
	if p.Separable && b.asConsumer {
		b.producer = nil
	} else if p.Separable {
		b.consumer = nil
	}
	b.written, b.read = &noTraffic, &noTraffic
	if b.consumer != nil {
		b.read = &b.consumer.inputs
	}
	if b.producer != nil {
		if b.written = &b.producer.outputs; b.consumer == nil || b.isRasterized() {
			b.captures = p.Captures
		}
	}
	if b.read[ir.SlotPointCoord].columns != 0 {
		lacks("the coordinates of point sprites")
	}
	if b.columns(ir.SlotPosition) != 0 {
		v := systemElement(container.Position, ir.SlotPosition, container.Float, container.NoPerspective)
		if v.Columns = 4; b.isRasterized() && b.consumer.isPerSample() {
			v.Interpolation = container.NoPerspectiveSample
		}
		b.add(v, b.take(v.Slot, 0, 1))
	}
	b.layOutFactors(domain)
	b.layOutPlain(ir.SlotGeneric, ir.NumSlots)
	b.layOutDistances()
	b.layOutFlags()
	b.layOutPlain(ir.SlotPointSize, ir.SlotPointSize+1)
	b.layOutPlain(ir.SlotClipVertex, ir.SlotPointCoord)
}

func (b *boundary) isRasterized() bool { return b.consumer != nil && b.consumer.Stage == ir.Fragment }

func (s *stage) isPerSample() bool {
	return s.PerSample || s.reads(ir.SysSampleID) || s.reads(ir.SysSamplePosition) ||
		slices.ContainsFunc(s.inputs[:ir.SlotPatch], func(use slotUse) bool { return use.samplings>>ir.AtOwnSample&1 != 0 })
}

// columns returns those of a slot that either side has a use for.
func (b *boundary) columns(slot ir.Slot) uint8 {
	w, r := &b.written[slot], &b.read[slot]
	columns := w.columns | w.declared | r.columns | r.declared
	for _, c := range b.captures {
		if c.Slot == slot {
			columns |= (1<<c.Count - 1) << c.Component
		}
	}
	return columns & 0xf
}

// take finds registers: the first that are free, or else those nearest below an element's home.
func (b *boundary) take(slot ir.Slot, home int, rows uint8) int8 {
	taken, wanted := &b.taken[pick.Bit[uint32](slot.IsPerPatch())], uint64(1)<<rows-1
	for i := range numRegisters {
		row := i
		if b.producer == nil || b.consumer == nil {
			row = (home + numRegisters - i) % numRegisters
		}
		if row+int(rows) <= numRegisters && uint64(*taken)>>row&wanted == 0 {
			*taken |= uint32(wanted << row)
			return int8(row)
		}
	}
	lacks("more than 32 registers between two stages")
	return 0
}

// add puts an element in the signature, unless that is of a stage which may leave it out.
func (b *boundary) add(v Varying, row int8) {
	if v.Row = row; b.asConsumer && b.consumer.Stage != ir.TessEval && v.Slot != noSlot {
		span := b.read[v.Slot:][:max(v.Rows, uint8(pick.Bit[uint32](v.Component+v.Columns > 4))+1)]
		if !slices.ContainsFunc(span, func(use slotUse) bool { return use.columns != 0 }) {
			return
		}
	}
	if !b.asConsumer && b.producer.Stage == ir.Geometry {
		v.Stream = b.streamOf(v.Slot)
	}
	if v.Slot != noSlot && v.Slot.IsPerPatch() {
		v.Interpolation = container.Undefined
		*b.patch = append(*b.patch, v)
	} else {
		*b.vertex = append(*b.vertex, v)
	}
}

// streamOf asks the captures first. They pin their slots, whereas other outputs may have left their variables.
func (b *boundary) streamOf(slot ir.Slot) uint8 {
	if i := slices.IndexFunc(b.captures, func(c ir.Capture) bool { return c.Slot == slot }); i >= 0 {
		return b.captures[i].Stream
	}
	if i := slices.IndexFunc(b.producer.Vars, func(v ir.Variable) bool { return v.Mode == ir.Output && v.Slot == slot }); i >= 0 && b.consumer == nil {
		return b.producer.Vars[i].Stream
	}
	return 0
}

// interpolation returns the mode that serves most reads of a slot. The others evaluate it where they need it.
func (b *boundary) interpolation(slot ir.Slot) container.Interpolation {
	use := &b.read[slot]
	switch {
	case b.isRasterized() && use.columns != 0 && use.interp != ir.Flat && !use.integers:
	case use.integers || b.written[slot].integers || use.interp == ir.Flat:
		return container.Constant
	}
	modes := [...]container.Interpolation{container.Linear, container.LinearCentroid, container.LinearSample}
	if use.interp == ir.NoPerspective {
		modes = [...]container.Interpolation{container.NoPerspective, container.NoPerspectiveCentroid, container.NoPerspectiveSample}
	}
	return modes[bits.TrailingZeros8(use.samplings|uint8(pick.Bit[uint32](use.samplings == 0)))]
}

// layOutPlain gives an element to each slot in a range, or to each run of them that is indexed.
func (b *boundary) layOutPlain(first, end ir.Slot) {
	for slot := first; slot < end; slot++ {
		columns := b.columns(slot)
		if columns == 0 {
			continue
		}
		start, integers := slot, b.read[slot].integers || b.written[slot].integers
		for ; slot+1 < end && (b.read[slot+1].joined || b.written[slot+1].joined); slot++ {
			columns, integers = columns|b.columns(slot+1), integers || b.read[slot+1].integers || b.written[slot+1].integers
		}
		v, home := plainElement(start, columns)
		if v.Rows, v.Interpolation = uint8(slot-start+1), b.interpolation(start); integers && v.Interpolation == container.Constant {
			v.Type = container.Uint
		}
		b.add(v, b.take(start, home, v.Rows))
	}
}

// layOutFactors stands the tessellation levels in a column. Those that the domain has no use for
// are plain elements, if the next stage reads them.
func (b *boundary) layOutFactors(domain container.TessDomain) {
	counts := [...][2]uint8{container.Isolines: {2, 0}, container.Triangles: {3, 1}, container.Quads: {4, 2}}[domain]
	for i, rows := range counts {
		v := systemElement(container.TessFactor+container.Semantic(i), ir.SlotTessOuter+ir.Slot(i), container.Float, container.Undefined)
		if v.Rows = rows; rows > 0 {
			b.add(v, b.take(v.Slot, 4*i, rows))
		}
	}
	for i, rows := range counts {
		if slot := ir.SlotTessOuter + ir.Slot(i); b.read[slot].columns>>rows != 0 {
			v, home := plainElement(slot, b.read[slot].columns)
			b.add(v, b.take(slot, home, 1))
		}
	}
}

// layOutDistances puts the clip distances, and then the cull distances, in two registers between them.
func (b *boundary) layOutDistances() {
	count := func(first ir.Slot, declared func(*stage) uint8) (n uint8) {
		for _, s := range [...]*stage{b.producer, b.consumer} {
			if s != nil && (s == b.producer || b.isRasterized()) {
				n = max(n, declared(s))
			}
		}
		return max(n, uint8(bits.Len8(b.columns(first)|b.columns(first+1)<<4)))
	}
	clips := count(ir.SlotClipDistance, func(s *stage) uint8 { return s.ClipDistances })
	total := clips + count(ir.SlotCullDistance, func(s *stage) uint8 { return s.CullDistances })
	switch {
	case total == 0:
		return
	case total > 8:
		lacks("more than 8 clip and cull distances")
	}
	row := b.take(ir.SlotClipDistance, distancesHome, (total+3)/4)
	for at := uint8(0); at < total; {
		semantic, slot, first, end := container.ClipDistance, ir.SlotClipDistance, uint8(0), clips
		if at >= clips {
			semantic, slot, first, end = container.CullDistance, ir.SlotCullDistance, clips, total
		}
		v := systemElement(semantic, slot+ir.Slot((at-first)/4), container.Float, container.Linear)
		v.Component, v.Index, v.Column, v.Columns = (at-first)%4, at/4-first/4, at%4, min(4-at%4, end-at)
		b.add(v, row+int8(at/4))
		at += v.Columns
	}
}

// layOutFlags fills the register of integers that the rasterizer reads or makes.
func (b *boundary) layOutFlags() {
	row := int8(container.Unpacked)
	for column, flag := range [...]struct {
		semantic container.Semantic
		slot     ir.Slot
	}{
		{container.Layer, ir.SlotLayer}, {container.Viewport, ir.SlotViewport}, {container.PrimitiveID, ir.SlotPrimitiveID}, {container.IsFrontFace, noSlot},
	} {
		if flag.slot == noSlot && (!b.isRasterized() || !b.consumer.reads(ir.SysFrontFacing)) || flag.slot != noSlot && b.columns(flag.slot) == 0 {
			continue
		}
		if row == container.Unpacked {
			row = b.take(ir.SlotLayer, flagsHome, 1)
		}
		isMade := flag.slot == noSlot || flag.slot == ir.SlotPrimitiveID && b.written[flag.slot].columns == 0
		if v := systemElement(flag.semantic, flag.slot, container.Uint, container.Constant); b.asConsumer || !isMade {
			v.Column = uint8(column)
			b.add(v, row)
		}
	}
}

// numbered returns the element for an attribute or a colour, whose format must agree with its type.
func (s *stage) numbered(mode ir.Mode, slot ir.Slot, use *slotUse) Varying {
	v, _ := plainElement(slot, use.columns)
	if use.integers {
		v.Type = container.Int + container.Component(pick.Bit[uint32](isUnsigned(s.Shader, mode, slot)))
	}
	return v
}

// attributes appends a vertex shader's inputs.
func (s *stage) attributes(inputs signature) signature {
	for slot := ir.SlotGeneric; slot < ir.SlotPatch; slot++ {
		if use := &s.inputs[slot]; use.columns != 0 {
			inputs = append(inputs, s.numbered(ir.Input, slot, use))
		}
	}
	for i, value := range [...]ir.SystemValue{ir.SysVertexID, ir.SysInstanceID} {
		if s.reads(value) {
			inputs = append(inputs, systemElement(container.VertexID+container.Semantic(i), noSlot, container.Uint, container.Undefined))
		}
	}
	if len(inputs) > numRegisters {
		lacks("more than 32 inputs of a vertex shader")
	}
	for i := range inputs {
		inputs[i].Row = int8(i)
	}
	return inputs
}

// targets appends a fragment shader's outputs.
func (s *stage) targets(outputs signature) signature {
	const maxTargets = 8
	for slot := ir.SlotDepth; slot < ir.SlotPatch; slot++ {
		switch use := &s.outputs[slot]; {
		case use.columns == 0, slot == ir.SlotDepth && s.EarlyTests:
		case slot == ir.SlotDepth:
			outputs = append(outputs, systemElement(s.depthSemantic(), slot, container.Float, container.Undefined))
		case slot == ir.SlotStencil:
			outputs = append(outputs, systemElement(container.StencilRef, slot, container.Uint, container.Undefined))
		case slot == ir.SlotSampleMask:
			outputs = append(outputs, systemElement(container.Coverage, slot, container.Uint, container.Undefined))
		default:
			v := s.numbered(ir.Output, slot, use)
			if slot < ir.SlotGeneric {
				v.Index = uint8(pick.Bit[uint32](slot == ir.SlotSecondColor))
			}
			if v.Index >= maxTargets || slices.ContainsFunc(outputs, func(o Varying) bool { return o.Row == int8(v.Index) }) {
				lacks("more than 8 render targets, or more than one with a second source of blending")
			}
			v.Name, v.Semantic, v.Row = container.Target.String(), container.Target, int8(v.Index)
			outputs = append(outputs, v)
		}
	}
	return outputs
}

// depthSemantic passes on a promise about the depth, unless that would move gl_FragCoord to the centroid.
func (s *stage) depthSemantic() container.Semantic {
	switch {
	case s.inputs[ir.SlotPosition].columns != 0 && !s.isPerSample():
	case s.DepthBound == ir.DepthGreater:
		return container.DepthGreaterEqual
	case s.DepthBound == ir.DepthLess:
		return container.DepthLessEqual
	}
	return container.Depth
}
