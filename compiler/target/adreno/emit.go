package adreno

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// An emitter turns allocated code into instructions, and its regions into branches. The hardware
// keeps track of the fibers that branch apart, and lets them join at an instruction with (jp).
type emitter struct {
	*code
	state *abi.State
	insts []isa.Inst
	loops int

	open      []region
	ending    label     // of the branches to the end, and before that to the end of the preamble
	carried   isa.Flags // for the next instruction
	topRegs   int       // one past the highest full register
	relative  int       // one past the last instruction that read a0.x
	varying   int       // one past the last instruction that read a varying, if all fibers get there
	firstSlot int       // where the spills start in private memory
	page      int       // one more than what the spills' base register is known to hold
}

// A label is one past the last branch to a place that is yet to come. Until then each branch holds the one before.
type label int32

type region struct {
	loop        bool
	head        int
	next, after label // for an if, the other arm and the end; for a loop, the jump back and the end
}

var firstRegs = [mach.MaxFiles]int32{predicateFile: isa.P0, addressFile: isa.A0}

func (e *emitter) run(c *code, state *abi.State) []isa.Inst {
	*e = emitter{code: c, state: state, insts: e.insts[:0], open: e.open[:0], firstSlot: state.PrivateBytes, topRegs: c.fixedRegs}
	state.PrivateBytes += 4 * c.SpillSlots
	if state.Stage == ir.TessControl || state.Stage == ir.Geometry { // the stage before may still be writing
		e.carried = isa.SS | isa.SY
	}
	for i := 0; i < len(c.Insts); i++ {
		in := &c.Insts[i]
		switch in.Kind {
		case mach.Plain:
			e.plain(in)
		case mach.Copy:
			if dst, src := e.register(in.Dst), e.register(in.Src[0]); dst != src {
				e.move(dst, src)
			}
		case mach.Undef:
			e.register(in.Dst)
		case mach.Spill, mach.Fill:
			e.spill(in)
		default:
			i = e.marker(i)
		}
	}
	if e.varying > 0 {
		e.insts[e.varying-1].Flags |= isa.EI
	}
	state.Regs = (e.topRegs + 3) / 4
	state.DoubleWave = state.DoubleWave && state.Regs <= state.RegsFor(2)
	return e.insts
}

func (e *emitter) register(r mach.Ref) isa.Operand {
	file, unit := e.File(r), int(e.Unit(r))
	o := isa.R(unit + int(firstRegs[file]))
	switch file {
	case fullFile:
		e.topRegs = max(e.topRegs, unit+r.Len())
	case halfFile:
		o.Mods, e.topRegs = isa.Half, max(e.topRegs, (unit+r.Len()+1)/2)
	}
	return o
}

func (e *emitter) append(in *isa.Inst) *isa.Inst {
	added := reuse.Push(&e.insts)
	*added = *in
	added.Flags, e.carried = added.Flags|e.carried, 0
	return added
}

func (e *emitter) move(dst, src isa.Operand) {
	t := bitsType(dst.Has(isa.Half))
	e.append(&isa.Inst{Op: isa.OpMov, Type: t, SrcType: t, Dst: dst, Src: [3]isa.Operand{src}})
}

func (e *emitter) plain(in *mach.Inst) {
	d := &e.details[in.Detail]
	if d.exchange != noExchange {
		e.exchange(in, d)
		return
	}
	if d.Op == isa.OpEnd || d.Op == isa.OpChmask {
		e.finish()
	}
	out := e.append(&d.Inst)
	if in.Dst != 0 {
		if out.Dst.Value = e.register(in.Dst).Value; d.Mask != 0 {
			out.Dst.Value -= int32(skippedLanes(in.Dst, d.Mask))
		}
	}
	for i, src := range in.Src[:mach.Predicate] {
		if src != 0 {
			out.Src[i].Value = e.register(src).Value
		}
	}
	if cond := in.Src[mach.Predicate]; cond != 0 && e.File(cond) == addressFile {
		e.relative = len(e.insts)
	} else if cond != 0 {
		out.Src[0].Value = e.register(cond).Value
	}
	if !d.Op.IsALU() || d.Op.Is(isa.Varying) || out.Dst.Value == isa.A0 {
		e.complete(out, d.leaves)
	}
}

// complete adds what goes with the last instruction.
func (e *emitter) complete(in *isa.Inst, leaves bool) {
	switch op := in.Op; {
	case op == isa.OpMov:
		e.releaseA0()
	case op.Is(isa.Varying):
		e.varying = pick.If(len(e.open) == 0 && e.ending == 0, len(e.insts), -1)
	case op == isa.OpShps || op == isa.OpGetone:
		e.aim(&e.ending)
	case op == isa.OpShpe:
		e.releaseA0()
		e.place(&e.ending)
	case leaves:
		e.append(&isa.Inst{Op: isa.OpBr, Src: in.Src})
		e.aim(&e.ending)
	case op == isa.OpDsxpp || op == isa.OpDsypp:
		second := *in
		second.Flags = isa.Projected
		e.append(&second)
	case op == isa.OpSamgq && e.state.Stage < ir.Fragment: // which must be done for each fiber of a quad in turn
		in.Op = isa.OpSamgp0
		next := *in
		for next.Flags &^= isa.JP | isa.SS | isa.SY; next.Op < isa.OpSamgp3; next.Flags |= isa.SY {
			next.Op++
			e.append(&next)
		}
	case op == isa.OpResinfo:
		e.carried = isa.SS
	case op == isa.OpBar || op == isa.OpFence:
		e.carried = isa.SS | isa.SY
	case op.Is(isa.Atomic) && in.Has(isa.Bindless):
		in.Src[1] = in.Dst
	}
}

func (e *emitter) finish() {
	e.releaseA0()
	if e.varying == 0 && len(e.state.Prefetches) > 0 { // the prefetches hold the varyings until one is read
		e.append(&isa.Inst{Op: isa.OpBary, Flags: isa.EI, Dst: isa.R(isa.Nowhere), Src: [3]isa.Operand{isa.Number(0), isa.R(0)}})
	}
	e.place(&e.ending)
}

func (e *emitter) releaseA0() {
	if e.relative > 0 {
		e.insts[e.relative-1].Flags |= isa.UL
		e.relative = 0
	}
}

// spill moves a register to or from private memory, whose addresses must be in a register.
func (e *emitter) spill(in *mach.Inst) {
	offset := e.firstSlot + 4*int(in.Detail)
	if page := offset &^ (maxOffset - 1); page+1 != e.page {
		e.move(e.spillBase, isa.Number(page))
		e.page, e.topRegs = page+1, max(e.topRegs, int(e.spillBase.Value)+1)
	}
	access := isa.Inst{Op: isa.OpLdp, Type: isa.U32, Size: 1, Offset: int32(offset % maxOffset), Src: [3]isa.Operand{e.spillBase}}
	if in.Kind == mach.Spill {
		access.Op, access.Src[1] = isa.OpStp, e.register(in.Src[0])
	} else {
		access.Dst = e.register(in.Dst)
	}
	e.append(&access)
}

// aim points the last instruction at a label.
func (e *emitter) aim(l *label) { e.insts[len(e.insts)-1].Offset, *l = int32(*l), label(len(e.insts)) }

// place puts a label at the next instruction.
func (e *emitter) place(l *label) {
	for *l != 0 {
		branch := &e.insts[*l-1]
		*l, branch.Offset, e.carried = label(branch.Offset), int32(len(e.insts))-int32(*l-1), e.carried|isa.JP
	}
	e.page = 0
}

func (e *emitter) jump(l *label) {
	e.append(&isa.Inst{Op: isa.OpJump})
	e.aim(l)
}

// nextWork returns the first instruction after i that is a marker or becomes code.
func (e *emitter) nextWork(i int) int {
	for i++; ; i++ {
		if in := &e.Insts[i]; in.Kind != mach.Undef && (in.Kind != mach.Copy || e.Unit(in.Dst) != e.Unit(in.Src[0])) {
			return i
		}
	}
}

// exit returns the label of a break or a continue.
func (e *emitter) exit(kind mach.Kind) *label {
	top := len(e.open) - 1
	for !e.open[top].loop {
		top--
	}
	return pick.If(kind == mach.Break, &e.open[top].after, &e.open[top].next)
}

// marker emits the marker at i, and returns the last instruction that it dealt with.
func (e *emitter) marker(i int) int {
	e.releaseA0()
	top := len(e.open) - 1
	switch kind := e.Insts[i].Kind; kind {
	case mach.If:
		return e.branch(i)
	case mach.Loop:
		e.open, e.loops, e.page = append(e.open, region{loop: true, head: len(e.insts)}), e.loops+1, 0
	case mach.Break, mach.Continue:
		if next := e.nextWork(i); kind == mach.Break && e.Insts[next].Kind == mach.EndLoop && e.open[top].next == 0 {
			e.close() // a loop that runs once
			return next
		}
		e.jump(e.exit(kind))
	case mach.Else:
		if e.Insts[e.nextWork(i)].Kind != mach.EndIf && !e.hasJumped() {
			e.jump(&e.open[top].after)
		}
		e.place(&e.open[top].next)
	case mach.EndLoop:
		e.place(&e.open[top].next)
		e.append(&isa.Inst{Op: isa.OpJump, Offset: int32(e.open[top].head - len(e.insts))})
		e.insts[e.open[top].head].Flags |= isa.JP
		fallthrough
	case mach.EndIf:
		e.close()
	}
	return i
}

func (e *emitter) hasJumped() bool {
	return e.insts[len(e.insts)-1].Op == isa.OpJump && e.carried&isa.JP == 0
}

func (e *emitter) close() {
	e.place(&e.open[len(e.open)-1].after)
	e.open = e.open[:len(e.open)-1]
}

// branch emits an if. Where its first arm only jumps, or does nothing, the branch goes straight there.
func (e *emitter) branch(i int) int {
	in := &e.Insts[i]
	cond := e.register(in.Src[mach.Predicate])
	cond.Mods = e.details[in.Detail].Src[0].Mods
	e.open = append(e.open, region{})
	opened, next := &e.open[len(e.open)-1], e.nextWork(i)
	var target *label
	switch kind := e.Insts[next].Kind; kind {
	case mach.Break, mach.Continue:
		target, i = e.exit(kind), next+1
	case mach.Else:
		target, i = &opened.after, next
	default:
		target, cond.Mods = &opened.next, cond.Mods^isa.Neg
	}
	e.append(&isa.Inst{Op: isa.OpBr, Src: [3]isa.Operand{cond}})
	e.aim(target)
	return i
}
