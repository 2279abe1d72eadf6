package vivante

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// An emitter turns allocated code into the hardware's instructions.
type emitter struct {
	*code
	program []isa.Inst
	open    []openRegion
	breaks  []int // of the open loops
	reached []bool
	moved   []uint16
}

type openRegion struct {
	start  int // a loop's first instruction, or the branch that an if has yet to aim
	loop   bool
	breaks int
}

func (e *emitter) run(c *code) (program []isa.Inst, loops int) {
	e.code, e.program = c, e.program[:0]
	for i := range c.Insts {
		switch in := &c.Insts[i]; {
		case in.Kind.IsMarker():
			if e.marker(in); in.Kind == mach.Loop {
				loops++
			}
		case in.Kind == mach.Copy:
			e.copy(*in)
		case in.Kind == mach.Plain:
			e.instruction(in)
		}
	}
	for shorter := len(e.program) <= abi.MaxInstructions; shorter; {
		shorter = e.simplifyBranches()
	}
	if len(e.program) == 0 {
		e.program = append(e.program, isa.Inst{})
	}
	return e.program, loops
}

// copy moves the lanes that are not in place already.
func (e *emitter) copy(in vec4.Inst) {
	mov := vec4.Inst{Op: operation{op: isa.Mov}.key(), Traits: vec4.PerLane}
	for i, from := range in.Src[0].Lanes[:in.Width] {
		if reg, lane := e.Place(in.Dst[i]); from.IsCell() {
			if fromReg, fromLane := e.Place(vec4.Cell(from)); fromReg == reg && fromLane == lane {
				continue
			}
		}
		mov.Dst[mov.Width], mov.Src[2].Lanes[mov.Width] = in.Dst[i], from
		mov.Width++
	}
	if mov.Width > 0 {
		e.instruction(&mov)
	}
}

func (e *emitter) instruction(in *vec4.Inst) {
	o, out := operationOf(in), reuse.Push(&e.program)
	out.Op, out.Cond, out.Type, out.Saturate, out.Access = o.op, o.cond, o.typ, o.saturate, o.access
	shape, readBy := o.op.Info().Shape, [vec4.Lanes]int{0, 1, 2, 3}
	for i, c := range in.Dst[:in.Width] {
		if c == 0 {
			continue
		}
		reg, lane := e.Place(c)
		out.Dst = isa.Dst{Used: true, Reg: uint8(reg), Mask: out.Dst.Mask | 1<<lane}
		switch shape {
		case isa.PerLane:
			readBy[i] = lane
		case isa.Texture:
			out.Sampler, out.Texel = o.place, out.Texel.With(lane, i)
		}
	}
	for i := range in.Src {
		if in.Src[i].Lanes[0] != 0 {
			out.Src[i] = e.source(&in.Src[i], &readBy)
		}
	}
	switch {
	case shape == isa.Paired:
		out.Round = isa.TowardZero
	case o.op.Stores():
		for i := 0; i < vec4.Lanes && in.Src[2].Lanes[i] != 0; i++ {
			out.Dst.Mask |= 1 << i
		}
	case o.op == isa.MovAddress:
		out.Dst.Mask = 1
	case o.op == isa.Mad:
		simplifyMad(out)
	case o.array != 0:
		e.reachArray(out, o)
	}
}

// source builds a source, given the lane of the instruction that reads each of its operands.
func (e *emitter) source(s *vec4.Source, readBy *[vec4.Lanes]int) isa.Src {
	if immediate, ok := e.immediate(s); ok {
		return immediate
	}
	out := isa.Src{Used: true, Neg: s.Neg, Abs: s.Abs}
	for i := 0; i < vec4.Lanes && s.Lanes[i] != 0; i++ {
		var reg, lane int
		if o := s.Lanes[i]; o.IsCell() {
			reg, lane = e.Place(vec4.Cell(o))
		} else {
			k := &e.constants[o.Number()]
			out.File, reg, lane = k.file, int(k.reg), int(k.lane)
		}
		if i == 0 {
			out.Reg, out.Swizzle = uint16(reg), isa.Broadcast(lane)
		}
		out.Swizzle = out.Swizzle.With(readBy[i], lane)
	}
	return out
}

// simplifyMad drops a factor of one and a term of nothing.
func simplifyMad(in *isa.Inst) {
	x, y, z := in.Src[0], in.Src[1], in.Src[2]
	noTerm := z.File == isa.Immediate && z.Word() == negativeZero
	noFactor := y.File == isa.Immediate && y.Word()&^signBit == floatOne && x.File != isa.Immediate
	if noFactor {
		x.Neg = x.Neg != (y.Word() != floatOne)
	}
	switch {
	case noFactor && noTerm:
		in.Op, in.Src = isa.Mov, [3]isa.Src{2: x}
	case noFactor:
		in.Op, in.Src = isa.Add, [3]isa.Src{0: x, 2: z}
	case noTerm:
		in.Op, in.Src = isa.Mul, [3]isa.Src{x, y}
	}
}

func (e *emitter) reachArray(mov *isa.Inst, o operation) {
	reg, lane, index := e.arrayBase+int(o.place/vec4.Lanes), int(o.place%vec4.Lanes), isa.Direct
	if o.array&indexed != 0 {
		index = isa.PlusX
	}
	if o.array&readsArray != 0 {
		mov.Src[2] = isa.Src{Used: true, Reg: uint16(reg), Swizzle: isa.Broadcast(lane), Index: index}
	} else {
		mov.Dst = isa.Dst{Used: true, Reg: uint8(reg), Mask: 1 << lane, Index: index}
	}
}

func (e *emitter) jump(to int) {
	e.program = append(e.program, isa.Inst{Op: isa.Branch, Target: uint16(to)})
}

// land aims a branch at the next instruction.
func (e *emitter) land(branch int) { e.program[branch].Target = uint16(len(e.program)) }

func (e *emitter) marker(in *vec4.Inst) {
	here, top := len(e.program), len(e.open)-1
	switch in.Kind {
	case mach.If:
		e.instruction(in)
		e.open = append(e.open, openRegion{start: here})
	case mach.Else:
		e.jump(0)
		e.land(e.open[top].start)
		e.open[top].start = here
	case mach.EndIf:
		e.land(e.open[top].start)
		e.open = e.open[:top]
	case mach.Loop:
		e.open = append(e.open, openRegion{here, true, len(e.breaks)})
	case mach.Break:
		e.jump(0)
		e.breaks = append(e.breaks, here)
	case mach.Continue:
		for !e.open[top].loop {
			top--
		}
		e.jump(e.open[top].start)
	case mach.EndLoop: // The body ends in a jump of its own.
		for _, branch := range e.breaks[e.open[top].breaks:] {
			e.land(branch)
		}
		e.breaks, e.open = e.breaks[:e.open[top].breaks], e.open[:top]
	}
}

func isJump(in *isa.Inst) bool { return in.Op == isa.Branch && in.Cond == isa.Always }

// simplifyBranches follows jumps to jumps, turns a branch over a jump into its opposite, and drops
// what is unreachable or goes nowhere. It reports whether the program got shorter.
func (e *emitter) simplifyBranches() bool {
	p := e.program
	e.reached, e.moved = reuse.Zeroed(e.reached, len(p)+1), reuse.Resized(e.moved, len(p)+1)
	for i := range slices.Backward(p) {
		if to := int(p[i].Target); p[i].Op == isa.Branch && to > i && to < len(p) && isJump(&p[to]) && int(p[to].Target) > to {
			p[i].Target = p[to].Target
		}
	}
	// Loops are entered at their heads, so forward branches alone tell what is reached.
	kept, flows := 0, true
	for i := range p {
		in := p[i]
		if e.moved[i] = uint16(kept); !flows && !e.reached[i] {
			continue
		}
		if in.Op == isa.Branch {
			if int(in.Target) == i+1 {
				flows = true
				continue
			}
			if int(in.Target) == i+2 && in.Cond.HasOpposite(in.Type) && isJump(&p[i+1]) && !e.reached[i+1] && int(p[i+1].Target) != i+1 {
				in.Cond, in.Target, p[i+1].Target = in.Cond.Opposite(), p[i+1].Target, in.Target
			}
			e.reached[in.Target] = true
		}
		p[kept], flows = in, !isJump(&in)
		kept++
	}
	e.moved[len(p)], e.program = uint16(kept), p[:kept]
	for i := range e.program {
		if p[i].Op == isa.Branch {
			p[i].Target = e.moved[p[i].Target]
		}
	}
	return kept < len(p)
}
