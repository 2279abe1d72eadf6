package sim

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A request is a message on its way through a shared function, which takes the payload and gives
// the response in order, a part at a time.
type request struct {
	abi.Message
	*thread
	step    *step
	enabled mask

	payload   [16 * 8]uint32
	unwritten [17]uint8 // by register of the payload
	taken     int       // registers of the payload
	given     int       // registers of the response
}

// send executes a send.
func (t *thread) send(s *step) {
	r := &t.request
	r.Message, r.thread, r.step, r.enabled, r.taken, r.given = s.message, t, s, t.enabled(s), 0, 0
	if s.DescInA0 || s.ExDescInA0 {
		if r.enabled == 0 {
			return
		}
		r.Message = t.decodeFromA0(s)
	}
	at := 0
	for i, length := range [...]int{s.lengths.Src0, s.lengths.Src1} {
		first := s.Src[i].Reg()
		for reg := first; reg < first+length; reg++ {
			copy(r.payload[8*at:], t.dwords[8*reg:][:8])
			r.unwritten[at] = ^t.written[reg]
			at++
		}
	}

	if r.enabled != 0 && t.Err == nil {
		r.serve()
		if r.left() != 0 || r.given != s.lengths.Dst {
			t.Failf("%s has a payload of %d and a response of %d registers here", &r.Message, r.taken, r.given)
		}
	}
	if r.Returns && t.Stage == ir.Fragment {
		// Predication keeps helper pixels from an atomic, and they may go on with any result.
		helpers := t.unmasked(s) &^ t.enabled(s)
		if r.Wide {
			helpers = helpers.doubled()
		}
		for c := range helpers.all() {
			r.result[c] = junk(c)
		}
		t.storeDwords(8*s.Dst.Reg(), &r.result, helpers, 0)
	}
	if s.EOT {
		if last := lastMessages[t.Stage]; r.Kind != last && (last != abi.TargetWrite || r.Kind != abi.DualWrite) {
			t.Failf("a %s thread must end with %s", t.Stage, last)
		}
		t.end()
	}
}

var lastMessages = [ir.NumStages]abi.Kind{
	ir.Vertex: abi.URBWrite, ir.TessControl: abi.URBWrite, ir.TessEval: abi.URBWrite, ir.Geometry: abi.URBWrite,
	ir.Fragment: abi.TargetWrite, ir.Compute: abi.EndThread,
}

func (t *thread) decodeFromA0(s *step) abi.Message {
	a0 := func(dword int) uint32 {
		if !t.isWritten(8*addressReg + dword) {
			t.Failf("the descriptor in a0.%d is unwritten", dword)
		}
		return t.dwords[8*addressReg+dword]
	}
	desc, exDesc := s.Desc, s.ExDesc
	if s.DescInA0 {
		desc = a0(0)
	}
	if s.ExDescInA0 {
		exDesc = a0(int(s.ExDesc)) &^ 0x3f
	}
	if n := isa.LengthsOf(desc, exDesc); n != s.lengths {
		t.Failf("the descriptor in a0 has lengths %v, where hazards were checked for %v", n, s.lengths)
	}
	m, err := abi.Decode(s.Func, desc, exDesc)
	t.Fail(err)
	return m
}

func (r *request) serve() {
	switch r.Kind {
	case abi.Sample:
		r.sample()
	case abi.URBRead, abi.URBWrite:
		r.accessURB()
	case abi.TargetWrite, abi.DualWrite:
		r.writeTarget()
	case abi.TargetRead:
		r.readTarget()
	case abi.AtOffset, abi.AtSample, abi.AtCentroid, abi.AtOffsets:
		r.interpolate()
	case abi.ConstantRead, abi.BlockRead, abi.AlignedRead, abi.AlignedWrite, abi.ScratchRead, abi.ScratchWrite:
		r.accessBlock()
	case abi.UntypedRead, abi.UntypedWrite, abi.ByteRead, abi.ByteWrite, abi.DwordRead, abi.DwordWrite,
		abi.A64Read, abi.A64Write, abi.A64ByteRead, abi.A64ByteWrite:
		r.accessScattered()
	case abi.UntypedAtomic, abi.FloatAtomic, abi.A64Atomic, abi.A64FloatAtomic:
		r.bufferAtomic()
	case abi.TypedRead, abi.TypedWrite, abi.TypedAtomic:
		r.accessImage()
	case abi.Fence:
		r.take(1)
		r.give(1, new(lanes), 0xff, 0)
	case abi.Barrier:
		r.barrier()
	case abi.EndThread:
		if header := r.header(0xff); [8]uint32(header) != [8]uint32(r.start.dwords[:]) {
			r.Failf("the payload is not g0")
		}
	default:
		r.Failf("%s is not simulated", r.Kind)
	}
}

func (r *request) barrier() {
	want := uint32(barrierID)
	if r.Stage == ir.TessControl {
		want |= abi.BarrierCount(int(r.OutputVertices))
	}
	if header := r.header(0xff); [8]uint32(header) != [8]uint32{2: want} {
		r.Failf("the payload is %#x, and should be only %#x in dword 2", header, want)
	}
	r.atBarrier = true
}

// left returns how many registers of the payload have not been taken.
func (r *request) left() int { return r.step.lengths.Src0 + r.step.lengths.Src1 - r.taken }

// vectorRegs returns the size of a vector.
func (r *request) vectorRegs() int {
	if r.step.ExecSize != r.SIMD {
		r.Failf("%s is sent for %d channels", &r.Message, r.step.ExecSize)
		r.enabled &= firstChannels(int(r.SIMD))
	}
	return int(r.SIMD) / 8
}

// take returns the next one or two registers of the payload, and which of their dwords are unwritten.
func (r *request) take(regs int) (v []uint32, unwritten mask) {
	if regs > r.left() {
		r.Failf("the payload of %s is too short", &r.Message)
		return r.payload[:8*regs], 0
	}
	at := r.taken
	r.taken += regs
	return r.payload[8*at:][:8*regs], (mask(r.unwritten[at]) | mask(r.unwritten[at+1])<<8) & firstChannels(8*regs)
}

// takeWritten is take, where some of the dwords must be written.
func (r *request) takeWritten(regs int, needed mask) []uint32 {
	v, unwritten := r.take(regs)
	if unwritten &= needed; unwritten != 0 {
		r.Failf("dword %d of register %d of the payload is unwritten", unwritten.first()%8, r.taken-regs+unwritten.first()/8)
	}
	return v
}

// header takes a register, of which the given dwords matter.
func (r *request) header(dwords mask) []uint32 { return r.takeWritten(1, dwords) }

// vector takes a value for each channel.
func (r *request) vector() []uint32 { return r.takeWritten(r.vectorRegs(), r.enabled) }

// give writes some dwords of the next one or two registers of the response.
func (r *request) give(regs int, v *lanes, dwords, unwritten mask) {
	if r.given+regs <= r.step.lengths.Dst {
		r.storeDwords(8*(r.step.Dst.Reg()+r.given), v, dwords, unwritten)
	}
	r.given += regs
}

// respond gives a value for each channel.
func (r *request) respond(v *lanes) { r.give(r.vectorRegs(), v, r.enabled, 0) }

// surface returns the message's entry of the binding table. An index that was computed may lie
// outside the table, as a shader's own index may lie outside its array, and then nothing is bound.
func (r *request) surface() (s abi.Surface, ok bool) {
	if r.Surface == abi.SurfaceBindless && r.Bindless {
		switch s.Index = r.Handle / 2; {
		case r.Handle%2 == 1:
			s.Kind = abi.RawImage
		case r.Kind >= abi.TypedRead && r.Kind <= abi.TypedAtomic:
			s.Kind = abi.Image
		}
		return s, true
	}
	if int(r.Surface) < len(r.Surfaces) {
		return r.Surfaces[r.Surface], true
	}
	if !r.step.DescInA0 {
		r.Failf("the binding table has no surface %d", r.Surface)
	}
	return abi.Surface{Kind: abi.NullTarget}, false
}
