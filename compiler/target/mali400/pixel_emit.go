package mali400

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A pixelEmitter turns allocated bundles into the hardware's instructions.
type pixelEmitter struct {
	*bundled
	flow
	file *uniformFile

	open       bool // whether the last instruction is of this block
	lastBundle int
	// The lanes that each stage of the last instruction reads and writes, a bit for each.
	reads, writes [pp.NumStages]uint32
}

// An emitted instruction has yet to learn where its uniforms and its target are.
type emitted struct {
	pp.Inst
	words
	target int
}

func (e *pixelEmitter) run(g *bundled, uniforms *uniformFile, state *abi.State) []pp.Inst {
	e.bundled, e.file, e.open, e.lastBundle = g, uniforms, false, -1
	e.insts = e.insts[:0]
	for i := range g.Insts {
		switch in := &g.Insts[i]; {
		case in.Kind.IsMarker():
			e.marker(in.Kind, e.open)
			e.open = false
		case in.Kind == mach.Undef:
		case in.Traits&vec4.Carries != 0:
			e.deferredCopy(*in)
		default:
			e.slot(*in)
		}
	}
	outputs := g.Outputs
	for i := range state.Outputs {
		o := &state.Outputs[i]
		reg, _ := g.Place(outputs[0])
		for mask := o.Mask; mask != 0; mask &= mask - 1 {
			o.Reg, outputs = pp.Reg(reg), outputs[1:]
		}
	}
	e.simplify()
	fields := 0
	for i := range e.insts {
		e.placeWords(&e.insts[i])
		fields += int(e.insts[i].Units>>pp.UnitConst0+1) / 2
	}
	state.Unrounded = make([][4]float32, 0, fields)
	for i := range e.insts {
		for k, r := range &e.insts[i].literals {
			if e.insts[i].Units.Has(pp.UnitConst0 + pp.Unit(k)) {
				state.Unrounded = append(state.Unrounded, r.floats())
			}
		}
	}
	return e.link()
}

func (r *row) floats() (x [4]float32) {
	for lane, w := range r {
		x[lane] = math.Float32frombits(w.Value)
	}
	return x
}

// placeWords fills an instruction's constant fields, and finds a row for its uniforms.
func (e *pixelEmitter) placeWords(in *emitted) {
	for k := range in.literals {
		if r := &in.literals[k]; r[0].Kind != abi.Unused {
			in.Units |= 1 << (pp.UnitConst0 + pp.Unit(k))
			for lane, x := range r.floats() {
				in.Const[k][lane] = abi.Half(x)
			}
		}
	}
	if in.uniforms[0].Kind == abi.Unused {
		return
	}
	index, lanes := e.file.place(&in.uniforms)
	in.Units, in.Load = in.Units|1<<pp.UnitLoad, pp.Access{LanesLog2: 2, Index: int32(index)}
	move := func(sources *[2]pp.Src) {
		for i, s := range sources {
			for position := 0; position < vec4.Lanes && s.Reg == pp.Loaded; position++ {
				sources[i].Swizzle = sources[i].Swizzle.With(position, lanes[s.Swizzle.Lane(position)])
			}
		}
	}
	for u := range in.ALU {
		move(&in.ALU[u].Src)
	}
	move(&in.Branch.Src)
}

func (e *pixelEmitter) begin(w *words) *emitted {
	in := reuse.Push(&e.insts)
	in.words, e.open, e.reads, e.writes = *w, true, [pp.NumStages]uint32{}, [pp.NumStages]uint32{}
	return in
}

// lanesOf returns a bit for the place of each cell that an instruction reads, and of each that it writes.
func (e *pixelEmitter) lanesOf(in *vec4.Inst) (reads, writes uint32) {
	bit := func(c vec4.Cell) uint32 { reg, lane := e.Place(c); return 1 << (vec4.Lanes*reg + lane) }
	for c := range in.Reads() {
		reads |= bit(c)
	}
	for _, c := range in.Dst[:in.Width] {
		if c != 0 {
			writes |= bit(c)
		}
	}
	return reads, writes
}

func (e *pixelEmitter) use(u pp.Unit, in *vec4.Inst) {
	reads, writes := e.lanesOf(in)
	e.reads[u.Stage()] |= reads
	e.writes[u.Stage()] |= writes
	e.last().Units |= 1 << u
}

// dropSettled takes from a copy the lanes that are in place already, and reports whether any are left.
func (e *pixelEmitter) dropSettled(in *vec4.Inst) bool {
	all := *in
	in.Width, in.Dst, in.Src[0].Lanes = 0, [vec4.Lanes]vec4.Cell{}, [vec4.Lanes]vec4.Operand{}
	for i, from := range all.Src[0].Lanes[:all.Width] {
		if reg, lane := e.Place(all.Dst[i]); from.IsCell() {
			if fromReg, fromLane := e.Place(vec4.Cell(from)); fromReg == reg && fromLane == lane {
				continue
			}
		}
		in.Dst[in.Width], in.Src[0].Lanes[in.Width] = all.Dst[i], from
		in.Width++
	}
	return in.Width > 0
}

// deferredCopy adds a copy to the block's last instruction if a unit there is free and late enough, or else to a new one.
func (e *pixelEmitter) deferredCopy(in vec4.Inst) {
	if !e.dropSettled(&in) {
		return
	}
	c := e.from.code
	u, ok := e.spareUnit(&in)
	if ok {
		trial := e.last().words
		_, ok = c.fitSource(&trial, &in.Src[0], !e.last().Units.Has(pp.UnitLoad))
	}
	if !ok {
		e.begin(new(words))
		u, _ = e.spareUnit(&in)
	}
	from, _ := c.fitSource(&e.last().words, &in.Src[0], true)
	for lane, o := range in.Src[0].Lanes {
		if o.IsConstant() {
			in.Src[0].Lanes[lane] = pipeLane(from, e.last().at(from).add(c.wordOf(o)))
		}
	}
	e.use(u, &in)
	e.arithmetic(u, operation{op: pp.Mov}, &in)
}

func (e *pixelEmitter) spareUnit(in *vec4.Inst) (pp.Unit, bool) {
	reads, writes := e.lanesOf(in)
	for _, u := range [...]pp.Unit{pp.ScalarMul, pp.VectorMul, pp.ScalarAdd, pp.VectorAdd} {
		free := e.open && !e.last().Units.Has(u) && (in.Width == 1 || !u.IsScalar())
		for stage := u.Stage(); free && stage < pp.NumStages; stage++ {
			free = e.writes[stage]&(reads|writes) == 0 && (stage == u.Stage() || e.reads[stage]&writes == 0)
		}
		if free {
			return u, true
		}
	}
	return 0, false
}

func (e *pixelEmitter) slot(in vec4.Inst) {
	index, u := slotOf(&in)
	if in.Kind == mach.Copy && !e.dropSettled(&in) {
		return
	}
	b := &e.from.bundles[index]
	if index != e.lastBundle {
		e.begin(&b.words)
	}
	e.lastBundle = index
	e.use(u, &in)
	s, out := &b.slots[u], e.last()
	original := &e.from.Insts[s.inst]
	switch o := operationOf(original); {
	case s.role == keeps || s.role == condition:
		e.arithmetic(u, operation{op: pp.Mov}, &in)
	case u == pp.UnitVarying:
		out.Varying = varyingField(int(o.index), s.mask)
		out.Varying.Dst = e.destination(&in)
	case u == pp.UnitSampler:
		e.sample(out, o, &in)
	case u == pp.UnitLoad:
		out.Load = e.access(original, &in.Src[0])
	case o.op == opTarget:
		out.Store = pp.Store{ReadsTarget: true, Target: e.destination(&in).Reg}
	case u == pp.UnitStore:
		e.store(&out.Store, original, &in)
	case o.op == opDiscard && pp.Cond(o.detail) == pp.Always:
		out.Branch.Discard, out.Stop = true, true
	case u == pp.UnitBranch:
		out.Branch = pp.Branch{Cond: pp.Cond(o.detail), Src: [2]pp.Src{e.source(&in.Src[0]), e.source(&in.Src[1])}}
		out.target = toDiscard
	default:
		if o.op == pp.Mul && u == pp.UnitCombine {
			if e.from.scalarFactor(original) == 1 {
				in.Src[0], in.Src[1] = in.Src[1], in.Src[0]
			}
			in.Src[0].Neg, in.Src[1].Neg = in.Src[0].Neg != in.Src[1].Neg, false
		}
		e.arithmetic(u, o, &in)
	}
}

func varyingField(index int, mask pp.Mask) pp.Varying {
	v := pp.Varying{Src: pp.Src{Reg: pp.Nowhere}}
	if index >= fragCoord {
		v.Origin = [...]pp.Origin{pp.FromFragCoord, pp.FromPoint, pp.FromFacing}[index-fragCoord]
		v.Lanes = [...]uint8{3, 1, 0}[index-fragCoord]
		return v
	}
	first, length := alignedRun(mask)
	v.Lanes, v.Index = uint8(length-1), uint8((vec4.Lanes*index+first)/length)
	return v
}

func (e *pixelEmitter) sample(out *emitted, o operation, in *vec4.Inst) {
	l := o.lookup()
	out.Units, out.Sync = out.Units|1<<pp.UnitVarying, true
	out.Varying = pp.Varying{Origin: l.origin, Lanes: l.lanes, Index: l.varying, Src: pp.Src{Reg: pp.Nowhere}, Dst: pp.Dst{Reg: pp.Nowhere}}
	if l.origin.ReadsRegister() {
		out.Varying.Src = e.source(&in.Src[0])
	} else {
		out.Varying.Dst.Mask = 1<<(l.lanes+1) - 1
	}
	out.Sampler = pp.Sampler{
		Index: uint16(o.index), Cube: l.origin&^1 == pp.CubeVarying,
		HasLod: in.Src[1].Lanes[0] != 0, Explicit: l.explicit, Lod: e.source(&in.Src[1]),
	}
}

// access returns the row that an instruction reaches. The spill slots lie below the arrays.
func (e *pixelEmitter) access(original *vec4.Inst, offset *vec4.Source) pp.Access {
	o := operationOf(original)
	a := pp.Access{Stack: o.op == opStore || o.detail == inArrays, LanesLog2: 2, Index: int32(o.index)}
	if original.Kind != mach.Plain {
		a.Stack, a.Index = true, int32(-1-e.from.arrayRows-int(original.Op))
	}
	a.HasOffset, a.Offset = offset.Lanes[0] != 0, e.source(offset)
	return a
}

func (e *pixelEmitter) store(out *pp.Store, original, in *vec4.Inst) {
	out.Access, out.Src = e.access(original, &in.Src[1]), e.source(&in.Src[0])
	if original.Kind == mach.Plain && in.Src[0].Lanes[1] == 0 {
		out.LanesLog2, out.Index = 0, vec4.Lanes*out.Index+int32(operationOf(original).detail)
	} else {
		out.Src.Swizzle = 0
	}
}

func (e *pixelEmitter) destination(in *vec4.Inst) (d pp.Dst) {
	for _, c := range in.Dst[:in.Width] {
		if c != 0 {
			reg, lane := e.Place(c)
			d = pp.Dst{Reg: pp.Reg(reg), Mask: d.Mask | 1<<lane}
		}
	}
	return d
}

// source builds a source whose positions are the indices of its operands.
func (e *pixelEmitter) source(s *vec4.Source) pp.Src { return e.sourceFor(s, &[...]int{0, 1, 2, 3}) }

// sourceFor builds a source, given the position that reads each of its operands.
func (e *pixelEmitter) sourceFor(s *vec4.Source, positions *[vec4.Lanes]int) pp.Src {
	out, first := pp.Src{Neg: s.Neg, Abs: s.Abs}, true
	for i, o := range s.Lanes {
		reg, lane := o.Number()/vec4.Lanes, o.Number()%vec4.Lanes
		if o == 0 {
			continue
		} else if o.IsCell() {
			reg, lane = e.Place(vec4.Cell(o))
		}
		if first {
			out.Reg, out.Swizzle, first = pp.Reg(reg), pp.Broadcast(lane), false
		}
		out.Swizzle = out.Swizzle.With(positions[i], lane)
	}
	return out
}

func (e *pixelEmitter) arithmetic(u pp.Unit, o operation, in *vec4.Inst) {
	out, positions := e.last(), [vec4.Lanes]int{0, 1, 2, 3}
	for i, c := range in.Dst[:in.Width] {
		if c != 0 && o.op != pp.Sum3 && o.op != pp.Sum4 {
			_, positions[i] = e.Place(c)
		}
	}
	a := out.At(u)
	*a = pp.ALU{Op: o.op, Modifier: o.modifier, Dst: e.destination(in)}
	if a.Src = [2]pp.Src{e.sourceFor(&in.Src[0], &positions), e.sourceFor(&in.Src[1], &positions)}; a.Src[1].Reg == product {
		slices.Reverse(a.Src[:])
	}
	if a.Src[0].Reg == product {
		a.Src[0].Reg, a.FromProduct = 0, true
	}
	out.Sync = out.Sync || o.op == pp.Ddx || o.op == pp.Ddy
}
