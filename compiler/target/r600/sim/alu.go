package sim

import (
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// arithmetic is the state of the ALUs.
type arithmetic struct {
	operands [isa.NumSlots][3]lanes
	// results are those of the last group until the current one has read its operands.
	results [isa.NumSlots]lanes
	address lanes
	queue   []lanes
}

// aluClause runs a clause from where it stopped, and reports false if it stops at a barrier.
func (w *wave) aluClause(step *isa.Step) bool {
	if step.Op == isa.ALUPushBefore && w.nextGroup == 0 {
		w.stack = append(w.stack, frame{before: w.active})
	}
	for w.nextGroup < len(step.Groups) && w.active != 0 {
		g := &step.Groups[w.nextGroup]
		w.runGroup(step, g)
		if w.nextGroup++; g.Has(isa.X) && g.Slots[isa.X].Op == isa.OpGroupBarrier {
			return false
		}
	}
	if w.nextGroup = 0; step.Op == isa.ALUPopAfter {
		w.pop()
	}
	return true
}

func (w *wave) runGroup(step *isa.Step, g *isa.Group) {
	pops := false
	for slot, in := range g.Each {
		for i, src := range in.Operands() {
			w.load(&w.operands[slot][i], src, step, g)
			pops = pops || src.Sel == isa.SelQueuePop
		}
	}
	if pops {
		w.queue = w.queue[:copy(w.queue, w.queue[1:])]
	}
	for slot := isa.Trans; slot >= 0; slot-- { // since a dot product takes the result of the next slot
		if g.Has(slot) {
			w.execute(g, slot)
		}
	}
	active := w.active
	for slot, in := range g.Each {
		w.finish(in, &w.results[slot], active)
	}
}

// span returns how many lanes there are up to the last active one.
func (w *wave) span() int { return bits.Len64(uint64(w.active)) }

func (w *wave) load(to *lanes, src isa.Source, step *isa.Step, g *isa.Group) {
	values := to[:w.span()]
	switch {
	case src.Sel < isa.NumRegs && src.Relative:
		for lane := range values {
			values[lane] = w.regs[(uint32(src.Sel)+w.address[lane])%isa.NumRegs][src.Chan][lane]
		}
	case src.Sel < isa.NumRegs:
		copy(values, w.read(uint8(src.Sel), src.Chan)[:])
	case src.Sel == isa.SelPV:
		copy(values, w.results[src.Chan][:])
	case src.Sel == isa.SelPS:
		copy(values, w.results[isa.Trans][:])
	case src.Sel == isa.SelQueuePop:
		copy(values, w.queue[0][:])
	default:
		value := w.constant(src, step, g)
		for lane := range values {
			values[lane] = value
		}
	}
	for lane := 0; (src.Abs || src.Neg) && lane < len(values); lane++ {
		values[lane] = values[lane]&^(simt.SignBit&truth(src.Abs)) ^ simt.SignBit&truth(src.Neg)
	}
}

func (w *wave) constant(src isa.Source, step *isa.Step, g *isa.Group) uint32 {
	if i, index, ok := src.Sel.Lock(); ok {
		lock := step.Locks[i]
		offset := 16*(int(lock.First)*isa.LineSize+index) + 4*int(src.Chan)
		return uint32(w.buffer(w.bound(w.Banks, lock.Bank, lock.Index)).Load(uint32(offset), 4))
	}
	switch src.Sel {
	case isa.SelLiteral:
		return g.Literals[src.Chan]
	case isa.SelWaveID:
		return w.id
	case isa.SelEngineID:
		return 1
	}
	value, _ := src.Sel.Bits()
	return value
}

// finish applies the modifiers of a result, and sends it where it goes.
func (w *wave) finish(in *isa.ALU, result *lanes, active simt.Mask) {
	if !in.Clamp && in.Scale == 0 && !in.Relative && !in.Op.Is(isa.Predicates|isa.Kills) {
		if to := &w.regs[in.Dst][in.Chan]; in.Writes() {
			for m := active; m != 0; m &= m - 1 {
				to[m.First()] = result[m.First()]
			}
			w.written[in.Dst][in.Chan] |= active
		}
		return
	}
	for lane := range active.All() {
		if in.Scale != 0 {
			result[lane] = toBits(toFloat(result[lane]) * [...]float32{1, 2, 4, 0.5}[in.Scale])
		}
		if in.Clamp {
			result[lane] = toBits(minimum(maximum(toFloat(result[lane]), 0), 1))
		}
		switch {
		case in.Op.Is(isa.Kills) && result[lane] != 0:
			w.valid &^= 1 << lane
		case in.UpdateMask && result[lane] == 0:
			w.active &^= 1 << lane
		case in.Writes():
			reg := (uint32(in.Dst) + w.address[lane]&truth(in.Relative)) % isa.NumRegs
			w.regs[reg][in.Chan][lane] = result[lane]
			w.written[reg][in.Chan] |= 1 << lane
		}
	}
}

func (w *wave) execute(g *isa.Group, slot int) {
	in, args, result := &g.Slots[slot], &w.operands[slot], &w.results[slot]
	if op, ok := in.Op.Share(); ok {
		w.accessLocal(op, in.Offset, args)
		return
	}
	switch in.Op {
	case isa.OpGroupBarrier, isa.OpNop:
	case isa.OpMova:
		w.address = args[0]
	case isa.OpSetIndex0, isa.OpSetIndex1:
		index := isa.Index0 + isa.Index(in.Op-isa.OpSetIndex0)
		w.index[index], w.hasIndex[index] = w.address[w.active.First()], true
	default:
		if compute := scalarOps()[in.Op]; compute != nil {
			for m := w.active; m != 0; m &= m - 1 {
				lane := m.First()
				result[lane] = compute(args[0][lane], args[1][lane], args[2][lane])
			}
			return
		}
		for lane := range w.active.All() {
			result[lane] = w.acrossSlots(in, slot, lane)
		}
	}
}

// acrossSlots does the ops that look at other slots or lanes.
func (w *wave) acrossSlots(in *isa.ALU, slot, lane int) uint32 {
	arg := func(slot, i int) uint32 { return w.operands[slot][i][lane] }
	product := func(slot int, ieee bool) float32 { return multiply(toFloat(arg(slot, 0)), toFloat(arg(slot, 1)), ieee) }
	switch op := in.Op; op {
	case isa.OpDot, isa.OpDotIEEE:
		return toBits(product(slot, op == isa.OpDotIEEE) + toFloat(w.results[slot+1][lane]))
	case isa.OpDot4, isa.OpDot4IEEE:
		ieee := op == isa.OpDot4IEEE
		return toBits(product(isa.W, ieee) + product(isa.Z, ieee) + product(isa.Y, ieee) + product(isa.X, ieee))
	case isa.OpMax4:
		return toBits(max(toFloat(arg(isa.X, 0)), toFloat(arg(isa.Y, 0)), toFloat(arg(isa.Z, 0)), toFloat(arg(isa.W, 0))))
	case isa.OpCube:
		return cube(toFloat(arg(isa.Z, 0)), toFloat(arg(isa.W, 0)), toFloat(arg(isa.X, 0)))[slot]
	case isa.OpMbcntHigh:
		return uint32(bits.OnesCount64(uint64(arg(slot, 0)) << 32 & (1<<lane - 1)))
	case isa.OpMbcntLow:
		return uint32(bits.OnesCount64(uint64(arg(slot, 0))&(1<<lane-1))) + w.results[slot+1][lane]
	case isa.OpLoadP0:
		if param, ok := w.param(in.Src[0]); ok {
			return w.setup.Flat[param][in.Src[0].Chan]
		}
		return 0
	case isa.OpInterpXY, isa.OpInterpZW, isa.OpInterpX, isa.OpInterpZ:
		return w.interpolate(in, slot, lane)
	}
	first := slot &^ (in.Op.Width() - 1)
	var doubles [3]float64
	for i := range in.Op.Sources() {
		doubles[i] = math.Float64frombits(uint64(arg(first, i))<<32 | uint64(arg(first+in.Op.Width()-1, i)))
	}
	return uint32(doubleOp(in.Op, doubles[0], doubles[1], doubles[2]) >> (32 * (slot & 1)))
}

func (w *wave) param(src isa.Source) (ir.Slot, bool) {
	if i := int(src.Sel) - int(isa.SelParam); w.Role == abi.PS && 0 <= i && i < len(w.Params) {
		return w.Params[i], true
	}
	w.failf("there is no such parameter")
	return 0, false
}

// interpolated has a bit for each slot in which an op gives a component.
var interpolated = [...]uint8{0b0011, 0b1100, 0b0001, 0b0100}

func (w *wave) interpolate(in *isa.ALU, slot, lane int) uint32 {
	param, ok := w.param(in.Src[1])
	if !ok || interpolated[in.Op-isa.OpInterpXY]>>slot&1 == 0 {
		return junk
	}
	return w.setup.Interpolate(param, slot, toFloat(w.operands[slot|1][0][lane]), toFloat(w.operands[slot&^1][0][lane]))
}

// junk stands for a result that means nothing.
const junk = 0x7badf00d
