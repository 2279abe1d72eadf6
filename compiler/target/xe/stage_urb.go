package xe

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// urbState is what the stages before the rasterizer remember during selection.
type urbState struct {
	elements mach.Ref // of a vertex shader

	// A control shader's stores to one slot are gathered into one message.
	pending      bool
	pendingKey   readKey
	pendingStore *ir.Inst
	pendingData  [4]operand

	// A geometry shader that emits under no control flow is followed at compile time.
	vertices    int
	controlBits [maxControlDwords]uint32
	handles     operand
}

// A urbPlace is a slot of an entry in the URB.
type urbPlace struct {
	handles operand
	slot    int
	perSlot operand // further slots for each channel, or the zero operand
}

func (p urbPlace) request(kind abi.Kind) (r request) {
	r.Kind, r.Offset, r.PerSlot = kind, uint16(p.slot), p.perSlot != operand{}
	if r.add(p.handles); r.PerSlot {
		r.add(p.perSlot)
	}
	return r
}

// advance moves a place by an index, if there is one, times some slots.
func (s *selector) advance(p *urbPlace, index ir.Value, slots int) {
	if index == ir.None {
		return
	}
	// An index that is out of range must stay within the message's reach.
	const maxIndex = abi.MaxPatchVertices - 1
	if n, ok := s.f.Const(index); ok {
		p.slot += int(min(n, maxIndex)) * slots
		return
	}
	switch o := s.plain(index); {
	case p.perSlot != operand{}:
		p.perSlot = s.mad(o, word(slots), p.perSlot)
	case slots != 1:
		p.perSlot = s.op2(isa.OpMul, isa.D, o, word(slots))
	default:
		p.perSlot = o
	}
}

func (s *selector) outputHandles() operand { return lanesAt(s.input(inputHandles, 0, 1), isa.UD) }

// vertexHandles returns the handles of an input vertex of a control or geometry shader.
func (s *selector) vertexHandles(vertex ir.Value) operand {
	count, stride := s.state.PatchVertices, isa.RegBytes
	if s.state.Stage == ir.Geometry {
		count = s.state.InputPrimitive.Vertices()
	}
	shared := s.state.Stage == ir.Geometry && s.state.Invocations > 1
	if n, ok := s.f.Const(vertex); ok && shared {
		return inVertexHandles.scalar(4*min(int(n), count-1), isa.UD)
	} else if ok {
		return inVertexHandles.vector(isa.UD).plus(stride * min(int(n), count-1))
	}
	index := s.extreme(isa.CondLT, s.plain(vertex).as(isa.UD), number(count-1).as(isa.UD)).as(isa.D)
	if !shared {
		index = s.op2(isa.OpAdd, isa.D, s.op2(isa.OpMul, isa.D, index, word(stride/4)), s.laneIDs())
	}
	offsets := s.op2(isa.OpShl, isa.D, index, number(2))
	dst := s.newLanes(isa.UD)
	s.append(isa.OpMov, dst, offsets.as(isa.UW), inVertexHandles.vector(isa.UD)).form = formGather
	return dst
}

// dwordOf returns the dword that an input or an output has in its vertex or its patch.
func (s *selector) dwordOf(io ir.IO, perVertex *abi.Layout) (dword int, ok bool) {
	switch {
	case io.Slot >= ir.SlotPatch:
		dword, ok = s.state.Patch.Dword(io.Slot, int(io.Component))
		return 4*abi.PatchHeaderSlots + dword, ok
	case io.Slot.IsPerPatch():
		return abi.LevelDword(s.state.InputPrimitive, io.Slot, int(io.Component))
	}
	return perVertex.Dword(io.Slot, int(io.Component))
}

// patchPlace returns the slot of a patch's entry that holds a dword of an input or an output.
func (s *selector) patchPlace(in *ir.Inst, dword int) urbPlace {
	p := urbPlace{handles: fixed(isa.Scalar(0, 0, isa.UD)), slot: dword / 4}
	if s.state.Stage == ir.TessControl {
		p.handles = s.outputHandles()
	}
	if s.advance(&p, in.Arg(0), 1); !in.Imm.IO().Slot.IsPerPatch() {
		p.slot += s.state.PatchSlot(0)
		s.advance(&p, in.Arg(1), s.state.PatchSlot(1)-s.state.PatchSlot(0))
	}
	return p
}

func (s *selector) loadFromURB(in *ir.Inst) operand {
	dword, ok := s.dwordOf(in.Imm.IO(), &s.state.In)
	if !ok {
		return number(0)
	}
	if o, ok := s.pushedInput(in, dword); ok {
		return o
	}
	key := readKey{place: dword / 4, offset: in.Arg(0), vertex: in.Arg(1)}
	response := s.readOnce(key, func() mach.Ref {
		var p urbPlace
		if s.state.Stage == ir.TessEval {
			p = s.patchPlace(in, dword)
		} else {
			p = urbPlace{handles: s.vertexHandles(in.Arg(1)), slot: dword / 4}
			s.advance(&p, in.Arg(0), 1)
		}
		r := p.request(abi.URBRead)
		r.responses = 4
		return s.send(&r)
	})
	return s.responded(response, dword%4, isa.UD)
}

// The most registers that the inputs of an evaluation and of a geometry shader take in the payload.
const (
	maxPushedPatchRegs  = 16
	maxPushedVertexRegs = 32
)

// pushedInput returns the payload's copy of an input at a known place, if it can have one.
func (s *selector) pushedInput(in *ir.Inst, dword int) (operand, bool) {
	state := &s.state
	vertex, known := s.f.Const(in.Arg(1))
	perPatch := in.Imm.IO().Slot.IsPerPatch()
	if in.Arg(0) != ir.None || !perPatch && (!known || vertex >= abi.MaxPatchVertices) {
		return operand{}, false
	}
	if state.Stage != ir.TessEval {
		perVertex := 8 * state.ReadLength
		return inInputs.vector(isa.UD).plus((perVertex*int(vertex) + dword) * isa.RegBytes),
			dword < perVertex && int(vertex) < state.InputPrimitive.Vertices()
	}
	if !perPatch {
		dword += 4 * state.PatchSlot(int(vertex))
	}
	if dword/8 >= maxPushedPatchRegs {
		return operand{}, false
	}
	state.ReadLength = max(state.ReadLength, dword/8+1)
	return inInputs.scalar(4*dword, isa.UD), true
}

func (s *selector) loadPatchOutput(in *ir.Inst) operand {
	s.flushPatchOutputs()
	dword, ok := s.dwordOf(in.Imm.IO(), &s.state.Out)
	if !ok {
		return number(0)
	}
	r := s.patchPlace(in, dword).request(abi.URBRead)
	r.responses, r.traits = dword%4+1, mach.Reads
	return s.responded(s.send(&r), dword%4, isa.UD)
}

func (s *selector) storePatchOutput(in *ir.Inst) {
	dword, ok := s.dwordOf(in.Imm.IO(), &s.state.Out)
	if !ok {
		return
	}
	u := &s.urb
	if key := (readKey{place: dword / 4, offset: in.Arg(0), vertex: in.Arg(1)}); !u.pending || key != u.pendingKey {
		s.flushPatchOutputs()
		u.pending, u.pendingKey, u.pendingStore, u.pendingData = true, key, in, noDwords
	}
	u.pendingData[dword%4] = s.value(in.Arg(2))
}

func (s *selector) flushPatchOutputs() {
	if u := &s.urb; u.pending {
		u.pending = false
		s.writeDwords(s.patchPlace(u.pendingStore, 4*u.pendingKey.place), u.pendingData, condition{}, false)
	}
}

// writeDwords writes those dwords of a slot that are defined.
func (s *selector) writeDwords(p urbPlace, data [4]operand, when condition, ends bool) {
	mask, count := 0, 0
	for i, o := range data {
		if !o.isUndefined() {
			mask, count = mask|1<<i, i+1
		}
	}
	if mask == 0xf {
		s.writeURB(p, operand{}, data[:], when, ends)
	} else {
		s.writeURB(p, number(mask<<16), data[:count], when, ends)
	}
}

// writeURB writes the data that a mask, if there is one, selects.
func (s *selector) writeURB(p urbPlace, mask operand, data []operand, when condition, ends bool) {
	r := p.request(abi.URBWrite)
	if r.Masked = (mask != operand{}); r.Masked {
		r.add(mask)
	}
	r.split, r.traits, r.when, r.ends = r.count, mach.Writes, when, ends
	r.add(data...)
	s.send(&r)
}

// writeVertex sends the outputs that have been stored, two slots at a time.
func (s *selector) writeVertex(p urbPlace, when condition, ends bool) {
	s.entry = s.entry[:0]
	for range s.state.Out.Slots {
		s.entry = append(s.entry, noDwords[:]...)
	}
	entry := s.entry
	if dword, ok := s.state.Out.Dword(ir.SlotPointSize, 0); ok && dword == 3 { // the header must be written whole
		entry[0], entry[1], entry[2], entry[3] = number(0), number(0), number(0), number(0)
	}
	for slot := range ir.NumSlots {
		for component, o := range s.outputs[slot] {
			if o.isUndefined() {
				continue
			}
			if dword, ok := s.state.Out.Dword(slot, component); ok {
				entry[dword] = o
			}
		}
	}
	// The last message needs its payload in particular registers, so it takes the first slots,
	// which are the least likely to be attributes that pass straight through.
	for start := (len(entry) - 1) &^ 7; start >= 0; start -= 8 {
		data := entry[start:min(start+8, len(entry))]
		if last := ends && start == 0; last || slices.ContainsFunc(data, func(o operand) bool { return !o.isUndefined() }) {
			s.writeURB(urbPlace{p.handles, p.slot + start/4, p.perSlot}, operand{}, data, when, last)
		}
	}
	if ends && len(entry) == 0 {
		s.writeURB(p, operand{}, nil, when, true)
	}
}
