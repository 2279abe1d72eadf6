package xe

import (
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// An emitter turns allocated code into the instructions of one SIMD width. Their dependencies and
// the targets of their branches are still to be filled in.
type emitter struct {
	c     *code
	state *abi.State
	regs  *registers
	out   []isa.Inst
	open  []int // where each open if, else or loop stands in out

	spills, fills int
	// header is what the sampler's header is known to hold.
	header samplerHeader
}

// loopHead marks the start of a loop, which is no instruction on this hardware.
const loopHead = isa.OpNop

func (e *emitter) run(c *code, state *abi.State, regs *registers) []isa.Inst {
	*e = emitter{c: c, state: state, regs: regs, out: e.out[:0], open: e.open[:0]}
	e.prologue()
	for i := range c.Insts {
		switch in := &c.Insts[i]; in.Kind {
		case mach.Plain:
			e.plain(in, &c.details[in.Detail])
		case mach.Copy:
			if c.Unit(in.Dst) != c.Unit(in.Src[0]) {
				e.eachGroup(in, &copyDetail, 16)
			}
		case mach.Spill, mach.Fill:
			e.spillOrFill(in)
		case mach.Undef, mach.Erased:
		default:
			e.marker(in.Kind, &c.details[in.Detail])
		}
	}
	return e.out
}

var copyDetail = detail{
	Inst: isa.Inst{Op: isa.OpMov, Dst: isa.GRF(0, isa.UD), Src: [3]isa.Operand{isa.GRF(0, isa.UD)}},
	dst:  inLanes, src: [3]base{inLanes},
}

func (e *emitter) plain(in *mach.Inst, d *detail) {
	switch d.form {
	case perHalf:
		e.eachGroup(in, d, 16)
	case perEight:
		e.eachGroup(in, d, 8)
	case perQuad:
		e.eachGroup(in, d, 4)
	case wholeThread:
		e.eachGroup(in, d, 32)
	case once:
		e.place(in, d, 0, int(d.ExecSize))
	default:
		e.sequence(in, d)
	}
}

// eachGroup emits an instruction for each group of at most so many channels.
func (e *emitter) eachGroup(in *mach.Inst, d *detail, most int) {
	size := min(most, e.regs.simd)
	for channel := 0; channel < e.regs.simd; channel += size {
		e.place(in, d, channel, size)
	}
}

// place emits an instruction for some channels, and returns it.
func (e *emitter) place(in *mach.Inst, d *detail, channel, size int) *isa.Inst {
	e.out = append(e.out, d.Inst)
	out := &e.out[len(e.out)-1]
	out.ExecSize, out.ChanOffset = uint8(size), uint8(channel)
	if d.dst != absolute {
		out.Dst = e.locate(out.Dst, d.dst, in.Dst, channel)
	}
	for i, b := range d.src {
		if b != absolute {
			out.Src[i] = e.locate(out.Src[i], b, in.Src[i], channel)
		}
	}
	return out
}

func (e *emitter) locate(o isa.Operand, b base, r mach.Ref, channel int) isa.Operand {
	if b == timesWidth {
		return isa.Imm(o.Type(), uint32(int16(o.Bits()))*uint32(e.regs.simd/8))
	}
	return o.Plus(e.regs.address(b, e.c.Unit(r), channel))
}

// dst and src return an instruction's operands for the channels from a given one on.
func (e *emitter) dst(in *mach.Inst, d *detail, channel int) isa.Operand {
	return e.locate(d.Dst, d.dst, in.Dst, channel)
}

func (e *emitter) src(in *mach.Inst, d *detail, i, channel int) isa.Operand {
	return e.locate(d.Src[i], d.src[i], in.Src[i], channel)
}

func (e *emitter) lanes(r mach.Ref, channel int) isa.Operand {
	return e.locate(isa.GRF(0, isa.UD), inLanes, r, channel)
}

func (e *emitter) fixture(b base) isa.Operand { return e.locate(isa.GRF(0, isa.UD), b, 0, 0) }

// masked emits an instruction for some of the enabled channels.
func (e *emitter) masked(op isa.Opcode, channel, size int, dst isa.Operand, srcs ...isa.Operand) *isa.Inst {
	e.out = append(e.out, isa.Inst{Op: op, ExecSize: uint8(size), ChanOffset: uint8(channel), Dst: dst})
	in := &e.out[len(e.out)-1]
	copy(in.Src[:], srcs)
	return in
}

// unmasked emits an instruction that runs whichever channels are enabled.
func (e *emitter) unmasked(op isa.Opcode, size int, dst isa.Operand, srcs ...isa.Operand) *isa.Inst {
	in := e.masked(op, 0, size, dst, srcs...)
	in.NoMask = true
	return in
}

var threadHeader = isa.GRF(0, isa.UD)

// prologue fills the fixtures and the flag of live pixels, and rearranges the barycentrics.
func (e *emitter) prologue() {
	c, regs := e.c, e.regs
	if modes := abi.FloatModes(&e.state.Execution); modes != 0 {
		control := isa.ARF(isa.RegControl, isa.UD)
		e.unmasked(isa.OpOr, 1, control, control.Element(0), isa.ImmUD(modes))
	}
	for half := range regs.halves() {
		if c.tracksPixels {
			e.unmasked(isa.OpMov, 1, (livePixels + isa.Flag(half)).Operand(isa.UW), regs.payload.Halves[half].PixelMask())
		}
		for _, in := range c.inputs {
			if in.kind == inputBarycentrics && regs.simd > 8 {
				e.separateBarycentrics(e.lanes(in.ref, 16*half), half)
			}
		}
	}
	if c.fixtures[inLaneIDs] > 0 {
		ids := e.fixture(inLaneIDs).Retype(isa.UW)
		e.unmasked(isa.OpMov, 8, ids, isa.Imm(isa.UV, 0x76543210))
		for n := 8; n < regs.simd; n *= 2 {
			e.unmasked(isa.OpAdd, n, ids.Plus(2*n), ids, isa.ImmUW(uint16(n)))
		}
	}
	if c.fixtures[inSamplerHeader] > 0 {
		header := e.fixture(inSamplerHeader)
		e.unmasked(isa.OpMov, 8, header, threadHeader)
		e.unmasked(isa.OpAnd, 1, header.Element(3), threadHeader.Element(3), isa.ImmUD(samplerAddressMask))
	}
	if c.fixtures[inScratchHeader] > 0 {
		header := e.fixture(inScratchHeader)
		e.unmasked(isa.OpMov, 8, header, isa.ImmUD(0))
		e.unmasked(isa.OpAnd, 1, header.Element(3), threadHeader.Element(3), isa.ImmUD(15))
		e.unmasked(isa.OpAnd, 1, header.Element(5), threadHeader.Element(5), isa.ImmUD(^uint32(scratchAlign-1)))
		if spills := spillBytes(c, regs.simd); spills > 0 {
			e.unmasked(isa.OpAdd, 1, header.Element(5), header.Element(5), isa.ImmUD(uint32(spills)))
		}
	}
}

// separateBarycentrics turns b1 b2 b1 b2, eight channels at a time, into b1 b1 b2 b2. Nothing
// is live yet in the last units of the lane file, so one of their registers holds the odd one out.
func (e *emitter) separateBarycentrics(first isa.Operand, half int) {
	spare := isa.GRF(isa.NumRegs-1-half, isa.UD)
	second, third := first.Plus(isa.RegBytes), first.Plus(2*isa.RegBytes)
	e.unmasked(isa.OpMov, 8, spare, second)
	e.unmasked(isa.OpMov, 8, second, third)
	e.unmasked(isa.OpMov, 8, third, spare)
}

// scratchAlign is the alignment of the address in a scratch header.
const scratchAlign = 1024

// spillBytes returns the room for spills at the start of a thread's scratch.
func spillBytes(c *code, simd int) int {
	return (c.SpillSlots*4*simd + scratchAlign - 1) &^ (scratchAlign - 1)
}

func (e *emitter) spillOrFill(in *mach.Inst) {
	simd := e.regs.simd
	size := min(simd, 16)
	for channel := 0; channel < simd; channel += size {
		m := abi.Message{Bytes: uint16(4 * size), Offset: uint16((int(in.Detail)*simd + channel) / 8)}
		var send isa.Inst
		if in.Kind == mach.Spill {
			m.Kind, e.spills = abi.ScratchWrite, e.spills+1
			send = m.Send(0, threadHeader, e.lanes(in.Src[0], channel), isa.Lengths{Src0: 1, Src1: size / 8})
		} else {
			m.Kind, e.fills = abi.ScratchRead, e.fills+1
			send = m.Send(e.lanes(in.Dst, channel), threadHeader, 0, isa.Lengths{Src0: 1, Dst: size / 8})
		}
		send.ExecSize, send.ChanOffset = uint8(size), uint8(channel)
		e.out = append(e.out, send)
	}
}

var branchOps = [...]isa.Opcode{
	mach.If: isa.OpIf, mach.Else: isa.OpElse, mach.EndIf: isa.OpEndif,
	mach.Loop: loopHead, mach.EndLoop: isa.OpWhile, mach.Break: isa.OpBreak, mach.Continue: isa.OpCont,
}

// marker emits control flow. Only now is it known which copies have vanished, and so which arms are empty.
func (e *emitter) marker(kind mach.Kind, d *detail) {
	e.header = samplerHeader{}
	branch := isa.Inst{Op: branchOps[kind], ExecSize: uint8(e.regs.simd), Pred: d.Pred, Flag: d.Flag}
	last := len(e.out) - 1
	switch kind {
	case mach.If, mach.Loop:
		e.open = append(e.open, len(e.out))
	case mach.Else:
		if e.out[last].Op == isa.OpIf {
			e.out[last].Pred ^= isa.PredInvert
			return
		}
	case mach.EndIf:
		start := e.open[len(e.open)-1]
		e.open = e.open[:len(e.open)-1]
		if e.out[last].Op == isa.OpElse {
			e.out, last = e.out[:last], last-1
		}
		if last == start {
			e.out = e.out[:start]
			return
		}
		if jump := e.out[last]; last == start+1 && (jump.Op == isa.OpBreak || jump.Op == isa.OpCont) && jump.Pred == isa.PredNone {
			e.out[start].Op, e.out = jump.Op, e.out[:last]
			return
		}
	case mach.EndLoop:
		start := e.open[len(e.open)-1]
		e.open = e.open[:len(e.open)-1]
		if jump := e.out[last]; jump.Op == isa.OpBreak && jump.Pred != isa.PredNone && last > start+1 && !continues(e.out[start:]) {
			branch.Pred, branch.Flag, e.out = jump.Pred^isa.PredInvert, jump.Flag, e.out[:last]
		} else if last == start {
			e.masked(isa.OpMov, 0, 8, isa.Null(isa.UD), isa.ImmUD(0)) // a while cannot jump to itself
		}
	}
	e.out = append(e.out, branch)
}

// continues reports whether code holds a cont, whose channels would meet a while's predicate unprepared.
func continues(insts []isa.Inst) bool {
	for i := range insts {
		if insts[i].Op == isa.OpCont {
			return true
		}
	}
	return false
}
