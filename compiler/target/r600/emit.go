package r600

import (
	"encoding/binary"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// An emitter encodes allocated code. It keeps its memory between functions.
type emitter struct {
	*code
	program []isa.CF
	clauses []uint32 // the words of all, whose addresses count from 0 until the end
	head    []uint32
	bytes   []byte
	stats   [numStats]int64

	// The open clause, and the open group of an ALU clause.
	clause   isa.CF
	locks    smallSet
	slots    [isa.NumSlots]isa.ALU
	used     uint8
	literals smallSet

	open         []openRegion
	loops        int
	breaks       []int // and continues, of the open loops
	index        uint8 // the register for the next write to memory
	acknowledged bool  // whether the shader has writes that a fetch must wait for
	unsettled    bool  // whether one may be under way
}

type openRegion struct {
	start  int // the loop's start, or the jump or the else that skips the current arm
	breaks int
}

func (e *emitter) run(c *code, stage ir.Stage) []byte {
	e.code, e.program, e.clauses, e.stats, e.unsettled = c, e.program[:0], e.clauses[:0], [numStats]int64{}, false
	e.clauses = slices.Grow(e.clauses, 3*len(c.Insts))
	e.acknowledged = slices.ContainsFunc(c.controls, func(cf isa.CF) bool { return cf.Mark })
	if stage == ir.Vertex {
		e.append(isa.CF{Op: isa.CallFetch})
		e.stats[statStack] = 1
	}
	for i := range c.Insts {
		in := &c.Insts[i]
		switch d := &c.details[in.Detail]; {
		case d.role == inALU:
			e.arithmetic(in, d)
		case d.role == inFetch:
			e.fetch(i, d)
		case d.role == controlIndex:
			e.index = e.register(in.Src, nil)
		case d.role == inControl:
			e.control(in, e.controls[d.extra])
		case in.Kind.IsMarker():
			e.marker(i)
		}
	}
	return e.link()
}

func (e *emitter) place(r mach.Ref) (reg, channel uint8) {
	unit := e.Unit(r)
	return uint8(unit / 4), uint8(unit % 4)
}

// register returns the one that holds some cells, and notes the channel of each.
func (e *emitter) register(cells [4]mach.Ref, selects *[4]isa.Select) (reg uint8) {
	for i, cell := range cells {
		if cell == 0 {
			continue
		}
		var channel uint8
		if reg, channel = e.place(cell); selects != nil {
			selects[i] = isa.Select(channel)
		}
	}
	return reg
}

func (e *emitter) append(cf isa.CF) {
	e.closeClause()
	cf.Barrier = true
	e.program = append(reuse.Roomy(e.program), cf)
}

func (e *emitter) openClause(op isa.CFOp) {
	if e.closeClause(); op.IsFetch() && len(e.clauses)%4 != 0 {
		e.clauses = append(e.clauses, 0, 0)
	}
	e.clause, e.locks = isa.CF{Op: op, Address: uint32(len(e.clauses) / 2), Barrier: true}, smallSet{}
}

func (e *emitter) closeClause() {
	if e.clause.Op == isa.Nop {
		return
	}
	size := len(e.clauses)/2 - int(e.clause.Address)
	e.clause.Count = uint8(pick.If(e.clause.Op.IsFetch(), size/2, size) - 1)
	if e.locks.n > 2 {
		e.program = append(e.program, isa.CF{Op: isa.ALUExtended, Locks: e.clause.Locks, Barrier: true})
	}
	e.program, e.clause.Op = append(reuse.Roomy(e.program), e.clause), isa.Nop
}

func (e *emitter) arithmetic(in *mach.Inst, d *detail) {
	if d.opensClause {
		e.openClause(isa.ALUClause)
	}
	out := &e.slots[d.slot]
	*out = isa.ALU{Op: d.op, Chan: d.slot % isa.Trans, Dst: sink, Clamp: d.clamp, Swizzle: d.swizzle, Offset: uint8(d.extra)}
	if in.Dst != 0 {
		out.Dst, out.Chan = e.place(in.Dst)
		out.Write = true
	}
	if d.op.Is(isa.Predicates) {
		out.UpdateMask, e.clause.Op = true, isa.ALUPushBefore
	}
	for i := range d.src {
		if d.src[i].kind != absent {
			e.source(&out.Src[i], &d.src[i], in.Src[i])
		}
	}
	if e.used |= 1 << d.slot; d.closesGroup {
		e.closeGroup()
	}
}

func (e *emitter) source(src *isa.Source, o *operand, cell mach.Ref) {
	src.Sel, src.Chan, src.Neg, src.Abs = isa.Sel(o.value), o.channel, o.neg, o.abs
	switch o.kind {
	case inCell:
		reg, channel := e.place(cell)
		src.Sel, src.Chan = isa.Sel(reg), channel
	case forwarded:
		src.Sel, src.Chan = pick.If(o.channel == isa.Trans, isa.SelPS, isa.SelPV), o.channel%isa.Trans
	case literal:
		if src.Sel = isa.Inline(o.value); src.Sel == isa.SelLiteral {
			i, _ := e.literals.add(o.value, isa.MaxLiterals)
			src.Chan = uint8(i)
		}
	case uniform:
		i, _ := e.locks.add(o.value/lockSpan, isa.NumLocks)
		lock, index := &e.clause.Locks[i], o.value%lockSpan
		lock.Bank, lock.First, lock.Lines = uint8(o.value>>bankShift), uint8((o.value-index)/isa.LineSize), max(lock.Lines, uint8(index/isa.LineSize)+1)
		src.Sel = isa.Locked(i, int(index))
	}
}

func (e *emitter) closeGroup() {
	for slot := range e.slots {
		if e.used>>slot&1 != 0 {
			e.slots[slot].Last = e.used>>slot == 1
			e.clauses = e.slots[slot].Append(e.clauses)
			e.stats[statInsts]++
		}
	}
	e.clauses = append(e.clauses, e.literals.items[:(e.literals.n+1)&^1]...)
	e.used, e.literals = 0, smallSet{}
	e.stats[statGroups]++
}

// readsWritten reports whether the fetch clause that starts at an instruction reads memory that can change.
func (e *emitter) readsWritten(first int) bool {
	for i, in := range e.Insts[first:] {
		if d := &e.details[in.Detail]; d.role != inFetch && d.role != fetchResult || d.opensClause && i > 0 {
			break
		}
		if in.Traits&(mach.Reads|mach.Writes) != 0 {
			return true
		}
	}
	return false
}

func (e *emitter) fetch(i int, d *detail) {
	f := e.fetches[d.extra]
	if d.opensClause {
		if e.unsettled && e.readsWritten(i) {
			e.append(isa.CF{Op: isa.WaitAck})
			e.unsettled = false
		}
		e.openClause(f.Op.Clause())
		e.clause.ValidPixels = e.clause.Op == isa.GDSClause && e.isPixel
	}
	f.Src, f.DstSel = e.register(e.Insts[i].Src, &f.SrcSel), [4]isa.Select{isa.Masked, isa.Masked, isa.Masked, isa.Masked}
	for i++; i < len(e.Insts) && e.details[e.Insts[i].Detail].role == fetchResult; i++ {
		var channel uint8
		f.Dst, channel = e.place(e.Insts[i].Dst)
		f.DstSel[channel] = isa.Select(e.details[e.Insts[i].Detail].extra)
	}
	e.clauses = f.Append(e.clauses)
	e.stats[statInsts]++
}

func (e *emitter) control(in *mach.Inst, cf isa.CF) {
	if cf.Reg = e.register(in.Src, &cf.Swizzle); cf.Op.IsWrite() && cf.Type&isa.Indexed != 0 {
		cf.IndexReg = e.index
	}
	e.unsettled = cf.Mark || e.unsettled && cf.Op != isa.WaitAck
	e.closeClause()
	if n := len(e.program) - 1; n >= 0 && continuesBurst(&e.program[n], &cf) {
		e.program[n].Op = cf.Op
		e.program[n].Burst++
		return
	}
	e.append(cf)
}

func continuesBurst(last, next *isa.CF) bool {
	const maxBurst = 15
	n := last.Burst + 1
	return last.Op == isa.Export && next.Op.IsExport() && last.Type == next.Type && last.Swizzle == next.Swizzle &&
		n <= maxBurst && last.Reg+n == next.Reg && last.Base+uint16(n) == next.Base
}

func (e *emitter) enter(cf isa.CF) {
	e.append(cf)
	e.open = append(e.open, openRegion{len(e.program) - 1, len(e.breaks)})
	e.stats[statStack] = max(e.stats[statStack], int64(isa.StackEntries(e.loops, len(e.open)-e.loops)))
}

func (e *emitter) marker(i int) {
	e.closeClause()
	e.unsettled = e.acknowledged
	switch in := &e.Insts[i]; in.Kind {
	case mach.If:
		e.enter(isa.CF{Op: isa.Jump})
	case mach.Else:
		for i++; e.Insts[i].Kind == mach.Copy; {
			i++
		}
		if region := &e.open[len(e.open)-1]; e.Insts[i].Kind != mach.EndIf {
			e.program[region.start].Address, region.start = uint32(len(e.program)), len(e.program)
			e.append(isa.CF{Op: isa.Else})
		}
	case mach.EndIf:
		e.endIf()
	case mach.Loop:
		e.loops++
		e.stats[statLoops]++
		e.enter(isa.CF{Op: isa.LoopStart, ValidPixels: in.Traits&mach.Writes != 0})
	case mach.EndLoop:
		e.endLoop()
	default:
		e.breaks = append(e.breaks, len(e.program))
		e.append(isa.CF{Op: pick.If(in.Kind == mach.Break, isa.LoopBreak, isa.LoopContinue)})
	}
}

func (e *emitter) leave() (region openRegion) {
	region, e.open = e.open[len(e.open)-1], e.open[:len(e.open)-1]
	return region
}

func (e *emitter) endIf() {
	if last := &e.program[len(e.program)-1]; last.Op == isa.ALUClause {
		last.Op = isa.ALUPopAfter
	} else {
		e.append(isa.CF{Op: isa.Pop, Pops: 1, Address: uint32(len(e.program) + 1)})
	}
	skip := &e.program[e.leave().start]
	skip.Address, skip.Pops = uint32(len(e.program)), 1
}

func (e *emitter) endLoop() {
	region, end := e.leave(), uint32(len(e.program))
	for _, jump := range e.breaks[region.breaks:] {
		e.program[jump].Address = end
	}
	e.program[region.start].Address, e.breaks, e.loops = end+1, e.breaks[:region.breaks], e.loops-1
	e.append(isa.CF{Op: isa.LoopEnd, Address: uint32(region.start + 1)})
}

// link ends the program, and returns it with its clauses after it.
func (e *emitter) link() []byte {
	e.closeClause()
	if n := len(e.program) - 1; n < 0 || !e.program[n].Op.IsExport() && !e.program[n].Op.IsWrite() {
		e.append(isa.CF{Op: isa.Nop}) // the others cannot end a program, or may be jumped over
	}
	e.program[len(e.program)-1].End = true
	start := len(e.program)
	if len(e.fetches) > 0 {
		start += start % 2
	}
	e.head = e.head[:0]
	for i := range e.program {
		if cf := &e.program[i]; cf.Op.IsALU() || cf.Op.IsFetch() {
			cf.Address += uint32(start)
		}
		e.head = e.program[i].Append(e.head)
	}
	e.head = append(e.head, 0, 0)[:2*start]
	e.bytes = make([]byte, 0, 4*(len(e.head)+len(e.clauses)))
	for _, words := range [...][]uint32{e.head, e.clauses} {
		for _, word := range words {
			e.bytes = binary.LittleEndian.AppendUint32(e.bytes, word)
		}
	}
	e.stats[statDwords], e.stats[statCF] = int64(len(e.bytes)/4), int64(len(e.program))
	e.stats[statInsts] += e.stats[statCF]
	return e.bytes
}

func (e *emitter) String() string {
	text, err := isa.Disassemble(e.bytes)
	if err != nil {
		return text + err.Error()
	}
	return text
}
