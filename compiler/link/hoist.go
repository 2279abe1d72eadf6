package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// What a further varying costs, counted in the instructions that must move to pay for it. Each takes
// setup, a register and a share of a message, and the producer still has to run what moves.
const (
	interpolatedCost = 5
	flatCost         = 2
	uniformCost      = 8 // uniform arithmetic is the cheapest that a fragment shader does
)

// maxHoistedWords keeps the interface within the sixteen slots that all hardware has.
const maxHoistedWords = 56

// A Hoister moves arithmetic out of the fragment shader, to be done once a vertex:
//
//	out = v          =>  out = v*u + 1
//	x = in*u + 1         x = in
//
// Interpolation commutes with adding varyings that are interpolated alike, and with adding or
// multiplying by a uniform. Anything may be done to flat inputs and uniforms. Values that are
// linked by such arithmetic move together, if their results cost less to pass than they did to compute.
type Hoister struct {
	f       *ir.Func // the fragment shader's
	nodes   []node
	movable []ir.Value // but for those that are free

	stored  [numWords]ir.Value
	uniform []bool // by value of the producer
	taken   [ir.NumSlots]bool
	next    [numKinds]word // where each kind's next new varying goes
	words   int
	// How much of each sort could move. An input that could be flat is enough by itself.
	varyingOps, uniformOps int
	copier                 ir.Copier
}

// A kind says how a value varies over a primitive.
type kind uint8

const (
	unmovable kind = iota
	uniform
	flat
	interpolated // and one more for each further pair of an interpolation and a sampling

	numKinds = interpolated + 2*kind(ir.AtSample)
)

func kindOf(io ir.IO) kind {
	switch {
	case io.Interp == ir.Flat:
		return flat
	case io.Sampling >= ir.AtSample:
		return unmovable
	}
	return interpolated + 2*kind(io.Sampling) + kind(io.Interp/ir.NoPerspective)
}

func (k kind) io() ir.IO {
	if k < interpolated {
		return ir.IO{Interp: ir.Flat}
	}
	return ir.IO{Interp: ir.Interpolation(k-interpolated) % 2 * ir.NoPerspective, Sampling: ir.Sampling(k-interpolated) / 2}
}

type node struct {
	kind  kind
	group ir.Value // towards the value that stands for those it moves with
	// Of such a value: the instructions that moving would save, and the varyings that it would add.
	gain, words int32

	anchored bool // something that cannot move uses it
	needed   bool // by what stays in the fragment shader
	exposed  bool // by what is not of its group
	alone    bool // it is used by something other than an add, so it does not fuse
	copied   bool // to the producer
	passed   word // the varying that carries it back
}

// Run hoists from a fragment shader that follows a vertex or an evaluation shader.
func (p *Hoister) Run(r *ir.Rewriter, program *ir.Program) {
	list, n := boundaries(program)
	if n == 0 || !list[n-1].isRasterized() || !list[n-1].storesOnce() {
		return
	}
	b := &list[n-1]
	p.f = b.consumer.Entry()
	p.surveyProducer(b)
	p.classify()
	// Uniforms come second, since the first round takes away some of their users.
	moved := p.varyingOps > 0 && p.choose(func(k kind) bool { return k > uniform })
	if moved = p.uniformOps > uniformCost && p.choose(func(k kind) bool { return k == uniform }) || moved; moved {
		p.extendProducer(r, b.producer)
		r.Rewrite(b.consumer, p.f, ir.OpRange(ir.OpSelect, ir.OpLoadInput), p)
	}
}

func (p *Hoister) surveyProducer(b *boundary) {
	f := b.producer.Entry()
	findStores(f, &p.stored)
	p.uniform = reuse.Zeroed(p.uniform, int(f.End()))
	for v := range f.End() {
		in := f.Inst(v)
		p.uniform[v] = in.Op == ir.OpConst || f.IsUniformLoad(in) ||
			in.Op.Is(ir.PerLane) && !slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return !p.uniform[arg] })
	}
	clear(p.taken[:])
	clear(p.next[:])
	for w := word(ir.SlotGeneric) * 4; w < word(ir.SlotPatch)*4; w++ {
		p.taken[w.slot()] = p.taken[w.slot()] || p.stored[w] != ir.None
	}
	for _, c := range b.program.Captures {
		p.taken[c.Slot] = true
	}
}

func (p *Hoister) find(v ir.Value) ir.Value {
	for p.nodes[v].group != v {
		p.nodes[v].group = p.nodes[p.nodes[v].group].group
		v = p.nodes[v].group
	}
	return v
}

// classify gives each value its kind and its group.
func (p *Hoister) classify() {
	f, uses := p.f, p.f.Uses()
	p.nodes, p.movable, p.words, p.varyingOps, p.uniformOps = reuse.Zeroed(p.nodes, int(f.End())), p.movable[:0], 0, 0, 0
	for v := range f.End() {
		in, n := f.Inst(v), &p.nodes[v]
		switch {
		case !uses.Live(v) && in.Op != ir.OpYield:
			continue
		case in.Op == ir.OpConst || f.IsUniformLoad(in):
			n.kind = uniform
			continue
		case in.Op == ir.OpLoadInput:
			n.kind = p.kindOfInput(in)
		case in.Op.Is(ir.PerLane):
			n.kind = p.kindOfResult(in, f.Args(v))
		}
		if n.kind != unmovable {
			p.addMovable(v, in, n)
			continue
		}
		for _, arg := range f.Args(v) {
			a := &p.nodes[arg]
			a.anchored, a.alone = true, a.alone || in.Op != ir.OpFAdd
		}
	}
}

func (p *Hoister) addMovable(v ir.Value, in *ir.Inst, n *node) {
	p.movable, n.group = append(p.movable, v), v
	for _, arg := range p.f.Args(v) {
		if p.nodes[arg].kind == n.kind && !p.isFree(arg) {
			p.nodes[p.find(arg)].group = v
		}
	}
	switch isInput := in.Op == ir.OpLoadInput; {
	case n.kind == uniform && isInput:
		p.uniformOps += uniformCost + 1
	case n.kind == uniform:
		p.uniformOps++
	case !isInput && in.Op != ir.OpFNeg:
		p.varyingOps++
	}
}

// isFree reports whether either stage has a value for nothing.
func (p *Hoister) isFree(v ir.Value) bool {
	return p.f.Op(v) == ir.OpConst || p.f.Op(v) == ir.OpLoadMem
}

func (p *Hoister) kindOfInput(in *ir.Inst) kind {
	w, direct := directWord(in)
	p.taken[w.slot()] = true
	p.words++
	switch {
	case !direct || p.stored[w] == ir.None:
		return unmovable
	case p.uniform[p.stored[w]]:
		return uniform
	}
	return kindOf(in.Imm.IO())
}

func (p *Hoister) kindOfResult(in *ir.Inst, args []ir.Value) kind {
	least, most := numKinds, unmovable
	for _, arg := range args {
		least, most = min(least, p.nodes[arg].kind), max(most, p.nodes[arg].kind)
	}
	switch {
	case least == unmovable:
	case most <= flat:
		return most
	case in.Flags&ir.Exact != 0:
	case in.Op == ir.OpFNeg, in.Op == ir.OpFAdd && least == most, least == uniform && (in.Op == ir.OpFAdd || in.Op == ir.OpFMul):
		return most
	}
	return unmovable
}

// choose picks the groups of some kinds that are worth moving, and reports whether there were any.
func (p *Hoister) choose(considered func(kind) bool) (moved bool) {
	p.findNeeded()
	for _, v := range p.movable {
		if n := &p.nodes[v]; n.needed && considered(n.kind) {
			p.account(v, n, &p.nodes[p.find(v)])
		}
	}
	for _, v := range slices.Backward(p.movable) {
		n := &p.nodes[v]
		if !n.needed || !considered(n.kind) {
			continue
		}
		group := &p.nodes[p.find(v)]
		if group.gain > 0 && group.words > 0 && p.words+int(group.words) > maxHoistedWords {
			group.gain = 0
		} else if group.gain > 0 {
			p.words, group.words = p.words+int(group.words), 0
		}
		if group.gain > 0 && n.exposed && !p.arrivesAsIs(v) {
			n.passed = p.newWord(n.kind)
			moved = moved || n.passed != 0
		}
	}
	return moved
}

// findNeeded marks the movable values that the fragment shader still computes.
func (p *Hoister) findNeeded() {
	for _, v := range p.movable {
		n := &p.nodes[v]
		n.needed, n.exposed = n.anchored, n.anchored
	}
	for _, v := range slices.Backward(p.movable) {
		n := &p.nodes[v]
		if !n.needed || n.passed != 0 {
			continue
		}
		op := p.f.Op(v)
		for _, arg := range p.f.Args(v) {
			a := &p.nodes[arg]
			a.needed, a.exposed = true, a.exposed || a.kind != n.kind
			a.alone = a.alone || op != ir.OpFAdd && (op != ir.OpFNeg || n.alone)
		}
	}
}

// arrivesAsIs reports whether v is an input that is passed in the best way already.
func (p *Hoister) arrivesAsIs(v ir.Value) bool {
	in := p.f.Inst(v)
	return in.Op == ir.OpLoadInput && kindOf(in.Imm.IO()) == max(p.nodes[v].kind, flat)
}

func passingCost(k kind) int32 {
	return [...]int32{uniform: uniformCost, flat: flatCost, interpolated: interpolatedCost}[min(k, interpolated)]
}

// account adds a value to the balance of its group.
func (p *Hoister) account(v ir.Value, n, group *node) {
	switch in := p.f.Inst(v); {
	case p.arrivesAsIs(v) && n.exposed:
		return
	case in.Op == ir.OpLoadInput:
		group.gain, group.words = group.gain+passingCost(n.kind), group.words-1
		if !p.arrivesAsIs(v) {
			group.gain += interpolatedCost
		}
	case in.Op == ir.OpFNeg, in.Op == ir.OpFAbs, in.Op == ir.OpFSat, in.Op == ir.OpBitcast, in.Op == ir.OpFMul && !n.alone:
	default:
		group.gain++
	}
	if !n.exposed {
		return
	}
	group.gain, group.words = group.gain-passingCost(n.kind), group.words+1
	if t := p.f.Type(v); t != ir.F32 && t != ir.I32 {
		group.gain = -1 << 24
	}
}

// newWord returns a free word for a varying of a kind, or 0.
func (p *Hoister) newWord(k kind) word {
	next := &p.next[max(k, flat)]
	if *next%4 == 0 {
		free := slices.Index(p.taken[ir.SlotGeneric:ir.SlotPatch], false)
		if free < 0 {
			return 0
		}
		slot := ir.SlotGeneric + ir.Slot(free)
		p.taken[slot], *next = true, word(slot)*4
	}
	*next++
	return *next - 1
}

// extendProducer computes and stores the values that are to be passed.
func (p *Hoister) extendProducer(r *ir.Rewriter, s *ir.Shader) {
	f := p.f
	for v := f.End() - 1; v > ir.None; v-- {
		if n := &p.nodes[v]; n.copied || n.passed != 0 {
			n.copied = true
			for _, arg := range f.Args(v) {
				p.nodes[arg].copied = arg != ir.None
			}
		}
	}
	c := r.Begin(s, s.Entry())
	p.copier.Start(c.Builder, f)
	c.CopySpan(ir.Span{First: c.Src.Body().First, End: c.Src.Exit(c.Src.Body())})
	for v := range f.End() {
		switch in := f.Inst(v); {
		case !p.nodes[v].copied || in.Op.Is(ir.Floating):
		case in.Op == ir.OpLoadInput:
			p.copier.Map(v, c.Bitcast(in.Type.Class(), c.Mapped(p.stored[wordOf(in.Imm.IO())])))
		default:
			p.copier.Copy(v)
		}
	}
	for v := range f.End() {
		if w := p.nodes[v].passed; w != 0 {
			c.Emit(ir.OpStoreOutput, ir.Void, w.in(ir.IO{}), ir.None, ir.None, p.copier.Mapped(v))
		}
	}
	c.Return()
}

// Visit implements [ir.Visitor].
func (p *Hoister) Visit(c *ir.Copier, v ir.Value) bool {
	n := &p.nodes[v]
	if n.passed != 0 {
		c.Map(v, c.Emit(ir.OpLoadInput, c.Src.Type(v), n.passed.in(n.kind.io()), ir.None, ir.None, ir.None))
	}
	return n.passed != 0
}
