package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
)

const waveSize = 64

type mask = simt.Mask

// lanes holds a value for each fiber.
type lanes [waveSize]uint32

// A path is some fibers, and the instruction that they are to run next.
type path struct {
	pc     int
	fibers mask
}

// A wave runs the path with the earliest instruction, so that the others wait for it to catch up.
type wave struct {
	*batch
	count int // of its fibers
	path
	waiting []path // latest first
	enabled mask   // those of the path that predication lets run
	ended   bool
	simt.Fault

	predicated, truth mask // under predt or predf: the fibers, and those whose condition held
	helpers, killed   mask
	releasedVaryings  bool
	quads             []gpu.Quad
	private           gpu.Buffer

	regs    [256]lanes
	written [256][2]mask // for each half of a register
	sources [3]lanes
	result  lanes
}

func (w *wave) reset(fibers int) {
	all := mask(1)<<fibers - 1
	w.count, w.path, w.waiting, w.enabled, w.ended, w.Err = fibers, path{0, all}, w.waiting[:0], all, false, nil
	w.predicated, w.helpers, w.killed, w.releasedVaryings = 0, 0, 0, false
	w.private = reuse.Zeroed(w.private, fibers*w.PrivateBytes)
	clear(w.written[:4*w.Regs])
	clear(w.written[isa.A0:])
	for reg := isa.FirstShared; reg < isa.FirstShared+isa.NumShared; reg++ { // reading an inactive fiber through one gives junk, and is no fault
		fill(w.regs[reg][:fibers], junk)
		w.written[reg] = [2]mask{all, all}
	}
}

// run executes instructions until the wave ends or meets a barrier.
func (w *wave) run() error {
	for steps := 1; !w.ended; steps++ {
		if w.pc >= len(w.insts) {
			return errors.New("the code has no end")
		}
		pc, in := w.pc, &w.insts[w.pc]
		if last := len(w.waiting) - 1; last >= 0 && w.waiting[last].pc == pc {
			if w.fibers, w.waiting = w.fibers|w.waiting[last].fibers, w.waiting[:last]; !in.Has(isa.JP) {
				w.Failf("fibers join without (jp)")
			}
		}
		if w.enabled = w.fibers; w.predicated != 0 {
			w.enabled &= w.truth
		}
		w.pc++
		if w.execute(in); w.Err != nil {
			return fmt.Errorf("instruction %d: %s: %w", pc, in, w.Err)
		}
		if w.pc <= pc || w.ended || in.Op == isa.OpBar {
			if err := w.env.Spend(steps); err != nil || in.Op == isa.OpBar {
				return err
			}
			steps = 0
		}
	}
	return nil
}

func (w *wave) execute(in *isa.Inst) {
	switch category := in.Op.Category(); {
	case category == 0:
		w.flow(in)
	case w.enabled == 0 || category == 7:
	case category == 5:
		w.texture(in)
	case category == 6:
		w.access(in)
	case in.Op == isa.OpMovmsk:
		for i := range int32(in.Repeat) + 1 {
			w.share(in.Dst.Value+i, uint32(w.enabled>>(32*i)))
		}
	case in.Repeat == 0:
		w.compute(in)
	default:
		for one, n := *in, 0; n <= int(in.Repeat); n++ {
			w.compute(&one)
			one.Dst.Value++
			for i := range one.Src {
				if one.Src[i].Has(isa.Step) {
					one.Src[i].Value++
				}
			}
		}
	}
	w.releasedVaryings = w.releasedVaryings || in.Has(isa.EI) && in.Op.Is(isa.Varying)
}

// share writes a shared register.
func (w *wave) share(reg int32, value uint32) { fill(w.regs[reg&255][:w.count], value) }

// holds returns the enabled fibers for which a predicate is true.
func (w *wave) holds(p isa.Operand) (m mask) {
	if p.Kind == isa.None {
		return 0
	}
	values := w.need(p.Value, false)
	for fiber := range w.enabled.All() {
		if (values[fiber] != 0) != p.Has(isa.Neg) {
			m |= 1 << fiber
		}
	}
	return m
}

func (w *wave) flow(in *isa.Inst) {
	first, second := w.holds(in.Src[0]), w.holds(in.Src[1])
	var taken mask
	switch in.Op {
	case isa.OpEnd, isa.OpChsh:
		if w.ended = true; len(w.waiting) > 0 || w.Chained != (in.Op == isa.OpChsh) {
			w.Failf("the wave ends too soon, or in the wrong way")
		}
	case isa.OpKill:
		w.killed |= first
	case isa.OpShpe:
		w.hasPreamble = true
	case isa.OpPredt, isa.OpPredf, isa.OpPrede:
		w.predicate(in.Op)
	case isa.OpBr, isa.OpBrao:
		taken = first | second
	case isa.OpBraa:
		taken = first & second
	case isa.OpGetone:
		taken = w.fibers & (w.fibers - 1)
	default:
		if in.Op == isa.OpJump || in.Op == isa.OpShps && w.hasPreamble || in.Op == isa.OpBany && first != 0 || in.Op == isa.OpBall && first == w.fibers {
			taken = w.fibers
		}
	}
	if in.Has(isa.EQuad) {
		w.fibers &^= w.helpers
	}
	if taken != 0 || w.fibers == 0 {
		w.park(path{w.pc, w.fibers &^ taken})
		w.park(path{w.pc - 1 + int(in.Offset), taken})
		if last := len(w.waiting) - 1; last >= 0 {
			w.path, w.waiting = w.waiting[last], w.waiting[:last]
		} else {
			w.ended = true
		}
	}
}

func (w *wave) park(p path) {
	i, found := slices.BinarySearchFunc(w.waiting, p.pc, func(q path, pc int) int { return pc - q.pc })
	switch {
	case p.fibers == 0:
	case !found:
		w.waiting = slices.Insert(w.waiting, i, p)
	case w.insts[p.pc].Has(isa.JP):
		w.waiting[i].fibers |= p.fibers
	default:
		w.Failf("fibers join at instruction %d without (jp)", p.pc)
	}
}

func (w *wave) predicate(op isa.Opcode) {
	switch {
	case op == isa.OpPrede:
		w.predicated = 0
	case w.predicated != 0:
		w.truth = ^w.truth
	default:
		if w.predicated, w.truth = w.fibers, w.holds(isa.R(isa.P0)); op == isa.OpPredf {
			w.truth = ^w.truth
		}
	}
}

// lasting returns the enabled fibers whose stores reach memory.
func (w *wave) lasting() mask { return w.enabled &^ w.helpers &^ w.killed }

// locate returns the full register that holds a register, and which of its halves that takes.
func (w *wave) locate(reg int32, half bool) (full int32, low, high bool) {
	own := uint32(reg) < isa.NumRegs
	if full, low, high = reg&255, true, true; half && own {
		full, low, high = reg/2, reg&1 == 0, reg&1 != 0
	}
	if own && full >= int32(4*w.Regs) {
		w.Failf("r%d is beyond the shader's %d registers", full/4, w.Regs)
	}
	return full, low, high
}

// read returns a register's values, which may be in the scratch given, and the fibers in which it is unwritten.
func (w *wave) read(reg int32, half bool, scratch *lanes) (*lanes, mask) {
	full, low, high := w.locate(reg, half)
	written := &w.written[full]
	if low && high {
		return &w.regs[full], ^(written[0] & written[1])
	}
	for i, x := range w.regs[full][:w.count] {
		scratch[i] = x >> (16 * (reg & 1)) & 0xffff
	}
	return scratch, ^written[reg&1]
}

func (w *wave) peek(reg int32, half bool, fiber int) (value uint32, written bool) {
	full, low, high := w.locate(reg, half)
	if low && high {
		return w.regs[full][fiber], (w.written[full][0] & w.written[full][1]).Has(fiber)
	}
	return w.regs[full][fiber] >> (16 * (reg & 1)) & 0xffff, w.written[full][reg&1].Has(fiber)
}

func (w *wave) require(unwritten mask, what isa.Operand) {
	if unwritten &= w.enabled; unwritten != 0 && !w.env.ReadsUndefined {
		w.Failf("fiber %d reads %v, which is unwritten", unwritten.First(), what)
	}
}

// need returns the values of a register that must be written.
func (w *wave) need(reg int32, half bool) *lanes {
	var scratch *lanes
	if half {
		scratch = new(lanes)
	}
	values, unwritten := w.read(reg, half, scratch)
	w.require(unwritten, isa.R(int(reg)))
	return values
}

// vector returns the values of n registers from an operand on, or an immediate in every fiber.
func (w *wave) vector(o isa.Operand, n int) []*lanes {
	parts := make([]*lanes, n)
	for i := range parts {
		if o.Kind == isa.Imm {
			parts[i] = new(lanes)
			fill(parts[i][:w.count], uint32(o.Value))
		} else {
			parts[i] = w.need(o.Value+int32(i), o.Has(isa.Half))
		}
	}
	return parts
}

func fill(values []uint32, x uint32) {
	for i := range values {
		values[i] = x
	}
}

// write gives a register new values in some fibers.
func (w *wave) write(reg int32, half bool, values *lanes, fibers, unwritten mask) {
	full, low, high := w.locate(reg, half)
	to, keep, shift := &w.regs[full], uint32(0), int32(0)
	if half {
		keep = 0xffff0000
	}
	if !low {
		keep, shift = 0xffff, 16
	}
	if !half && fibers == mask(1)<<w.count-1 {
		copy(to[:w.count], values[:w.count])
	} else {
		for fiber := range fibers.All() {
			to[fiber] = to[fiber]&keep | values[fiber]<<shift&^keep
		}
	}
	if low != high {
		w.written[full][reg&1] = w.written[full][reg&1]&^fibers | fibers&^unwritten
		return
	}
	for i := range w.written[full] {
		w.written[full][i] = w.written[full][i]&^fibers | fibers&^unwritten
	}
}

// storeVectors writes the components in a mask, of a vector for each enabled fiber.
func (w *wave) storeVectors(dst isa.Operand, components uint8, vector func(fiber int) gpu.Vec4) {
	var values [4]lanes
	for fiber := range w.enabled.All() {
		for i, x := range vector(fiber) {
			values[i][fiber] = x
		}
	}
	for i := range mask(components).All() {
		w.write(dst.Value+int32(i), dst.Has(isa.Half), &values[i], w.enabled, 0)
	}
}

func widen(half uint32) float32 { return float32(ir.DecodeFloat(uint64(uint16(half)), 16)) }
func narrow(x float32) uint32   { return uint32(ir.EncodeFloat(float64(x), 16)) }
