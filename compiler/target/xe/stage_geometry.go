package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A geometry shader writes its vertices, how many there are, and a few bits about each: where
// strips end, or which stream it belongs to. Under control flow, the count and the current
// dword of those bits are kept in fixtures.

const (
	maxGeometryVertices = 1024
	maxControlDwords    = maxGeometryVertices * 2 / 32
)

var (
	vertexCount = inVertexCount.vector(isa.D)
	controlBits = inControlBits.vector(isa.D)
)

func (s *selector) beginGeometry() {
	g := &s.state.Geometry
	switch {
	case s.state.OutputVertices > maxGeometryVertices:
		s.Lacks("more than 1024 vertices from a geometry shader")
		s.state.OutputVertices = 0
	case s.streams:
		g.ControlBits = 2
	case s.f.Has(ir.OpEndPrimitive) && s.state.OutputPrimitive != ir.Points:
		g.ControlBits = 1
	}
	s.urb.handles = s.field(s.outputHandles(), 0, 16)
	if g.StaticCount = !s.dynamicEmits; !g.StaticCount {
		s.need(inVertexCount, 1)
		s.update(vertexCount, number(0))
		if g.ControlBits != 0 {
			s.need(inControlBits, 1)
			s.update(controlBits, number(0))
		}
	}
}

// current copies a fixture to a cell, which later updates leave alone.
func (s *selector) current(fixture operand) operand {
	o := s.inCell(fixture)
	s.ordered(mach.Reads)
	return o
}

func (s *selector) update(fixture, value operand) {
	s.append(isa.OpMov, fixture, value)
	s.ordered(mach.Writes)
}

func (s *selector) emitVertex(stream int) {
	defer s.clearOutputs()
	u, perVertex, limit := &s.urb, s.state.Geometry.ControlBits, int(s.state.OutputVertices)
	if s.state.Geometry.StaticCount {
		if u.vertices < limit {
			s.writeVertex(urbPlace{handles: u.handles, slot: s.state.VertexSlot(u.vertices)}, condition{}, false)
			u.controlBits[u.vertices*2/32] |= uint32(stream) << (u.vertices * 2 % 32)
			u.vertices++
		}
		return
	}
	count := s.current(vertexCount)
	hasRoom := s.conditionOf(s.compare(isa.CondLT, count, number(limit)))
	first := s.state.VertexSlot(0)
	s.writeVertex(urbPlace{u.handles, first, s.op2(isa.OpMul, isa.D, count, word(s.state.VertexSlot(1)-first))}, hasRoom, false)
	s.update(vertexCount, s.extreme(isa.CondLT, s.op2(isa.OpAdd, isa.D, count, number(1)), number(limit)))
	if perVertex == 0 || stream == 0 && limit*perVertex <= 32 {
		return
	}
	bit := s.op2(isa.OpMul, isa.D, count, word(perVertex))
	before := s.current(controlBits)
	dword := s.conditionalSelect(isa.CondEQ, s.field(bit, 0, 5), number(0), before)
	if stream != 0 {
		dword = s.op2(isa.OpOr, isa.D, dword, s.op2(isa.OpShl, isa.D, number(stream), bit))
	}
	s.setControlBits(s.choose(hasRoom, dword, before), bit, hasRoom)
}

func (s *selector) endPrimitive() {
	switch u := &s.urb; {
	case s.state.Geometry.ControlBits != 1:
	case !s.state.Geometry.StaticCount:
		// Before any vertex this sets bit 31: that is cleared again, or marks the last vertex of all.
		last := s.op2(isa.OpAdd, isa.D, s.current(vertexCount), number(-1))
		dword := s.op2(isa.OpOr, isa.D, s.current(controlBits), s.op2(isa.OpShl, isa.D, number(1), last))
		s.setControlBits(dword, s.extreme(isa.CondGE, last, number(0)), condition{})
	case u.vertices > 0:
		u.controlBits[(u.vertices-1)/32] |= 1 << ((u.vertices - 1) % 32)
	}
}

// setControlBits replaces the dword that holds a given bit. If there can be several, it is written at once.
func (s *selector) setControlBits(dword, bit operand, when condition) {
	if s.update(controlBits, dword); int(s.state.OutputVertices)*s.state.Geometry.ControlBits > 32 {
		p := urbPlace{s.urb.handles, s.state.ControlSlot(), s.field(bit, 7, 25)}
		mask := s.op2(isa.OpShl, isa.D, number(1<<16), s.field(bit, 5, 2))
		s.writeURB(p, mask, []operand{dword, dword, dword, dword}, when, false)
	}
}

func (s *selector) endGeometry() {
	u, g := &s.urb, &s.state.Geometry
	control := urbPlace{handles: u.handles, slot: s.state.ControlSlot()}
	if !g.StaticCount {
		if n := int(s.state.OutputVertices) * g.ControlBits; n > 0 && n <= 32 {
			s.writeDwords(control, [4]operand{s.current(controlBits), undefined, undefined, undefined}, condition{}, false)
		}
		s.writeDwords(urbPlace{handles: u.handles}, [4]operand{s.current(vertexCount), undefined, undefined, undefined}, condition{}, true)
		return
	}
	g.Vertices = u.vertices
	for dwords := u.controlBits[:(u.vertices*g.ControlBits+31)/32]; len(dwords) > 0; control.slot++ {
		data := noDwords
		for i := range min(len(dwords), 4) {
			data[i] = number(int(dwords[i]))
		}
		dwords = dwords[min(len(dwords), 4):]
		s.writeDwords(control, data, condition{}, false)
	}
	s.writeURB(urbPlace{handles: u.handles}, operand{}, nil, condition{}, true)
}
