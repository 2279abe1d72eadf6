package interp

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A group is invocations of one shader that run in lockstep.
type group struct {
	env     *gpu.Env
	tracker *Tracker
	flushes bool // denormal results

	floatIntegers, overflowed bool

	subgroupSize int
	shader       *shader
	invocations  []invocation

	// The work of the stage that is running.
	patch      *gpu.Patch
	points     []gpu.DomainPoint
	primitives []gpu.Primitive
	setup      *gpu.Setup
	quads      []gpu.Quad
	workgroup  *gpu.Workgroup

	f       *function
	result  destination // of the call that is running
	cells   []cell
	lists   []int // a stack of lists of active invocations
	private gpu.Buffer
	shared  gpu.Buffer
	err     error

	outcomes int // see Machine.Coverage
}

type invocation struct {
	id, instance uint32 // of the vertex, or the primitive and the invocation within it
	in, out      *gpu.Slots
	vertices     []*gpu.Slots // the inputs that come one a vertex

	// left is the jump that the invocation took, until control arrives at its target.
	left   ir.Op
	helper bool
	// lost says that another implementation may have taken a different path.
	lost bool
}

const running = ir.OpNop // as what an invocation left by

// A cell is one lane of a value in one invocation.
type cell struct {
	bits  uint64
	bound Bound
}

func (g *group) reset(s *shader, n int) {
	g.shader, g.err = s, nil
	g.invocations, g.cells = reuse.Resized(g.invocations, n), reuse.Resized(g.cells, s.rows*n)
	g.private, g.shared = reuse.Resized(g.private, int(s.privateSize)*n), reuse.Resized(g.shared, int(s.sharedSize))
	clear(g.cells[:n])
	clear(g.private)
	clear(g.shared)
}

func (g *group) run() error {
	g.lists = g.lists[:0]
	for i := range g.invocations {
		g.lists = append(g.lists, i)
	}
	if g.tracker != nil {
		g.tracker.beginGroup(g)
	}
	g.enter(&g.shader.funcs[0], g.lists)
	if g.tracker != nil {
		g.tracker.endGroup(g)
	}
	return g.err
}

// A row is one lane of a value in every invocation.
type row struct {
	cells  []cell
	spread int
}

func (r row) at(i int) cell { return r.cells[i&r.spread] }

func (g *group) rowAt(index int) []cell {
	n := len(g.invocations)
	return g.cells[index*n:][:n]
}

// read returns a lane of a value. [ir.None] reads as zero.
func (g *group) read(v ir.Value, lane int) row {
	if v == ir.None {
		lane = 0
	}
	r := &g.f.registers[v]
	return row{g.rowAt(r.row + lane), r.spread}
}

// write returns the cells that take a lane of a value.
func (g *group) write(v ir.Value, lane int) []cell { return g.rowAt(g.f.registers[v].row + lane) }

// settle completes a value that each of the active invocations has written, and notices if they all agree.
func (g *group) settle(v ir.Value, active []int) {
	r := &g.f.registers[v]
	r.spread = varying
	if len(active) == 0 {
		return
	}
	lanes := g.f.Type(v).Lanes()
	for lane := range lanes {
		cells := g.write(v, lane)
		first := cells[active[0]]
		for _, i := range active[1:] {
			if cells[i] != first {
				return
			}
		}
	}
	for lane := range lanes {
		cells := g.write(v, lane)
		cells[0] = cells[active[0]]
	}
	r.spread = 0
}

// A destination is the first of the rows that take a value.
type destination int

func (g *group) move(to destination, v ir.Value, active []int) {
	for lane := range g.f.Type(v).Lanes() {
		copyRow(g.rowAt(int(to)+lane), g.read(v, lane), active)
	}
}

func copyRow(to []cell, from row, active []int) {
	for _, i := range active {
		to[i] = from.at(i)
	}
}

// pick pushes the list of those invocations that pass a test. Regions pop what they pushed.
func (g *group) pick(from []int, test func(i int) bool) []int {
	start := len(g.lists)
	for _, i := range from {
		if test(i) {
			g.lists = append(g.lists, i)
		}
	}
	return slices.Clip(g.lists[start:])
}

// resume lets the invocations that left by a jump run again, and keeps only the running ones in a list.
func (g *group) resume(list []int, jump ir.Op) []int {
	kept := list[:0]
	for _, i := range list {
		if inv := &g.invocations[i]; inv.left == jump || inv.left == running {
			inv.left = running
			kept = append(kept, i)
		}
	}
	return kept
}

func (g *group) cloneList(list []int) []int {
	g.lists = append(g.lists, list...)
	return slices.Clip(g.lists[len(g.lists)-len(list):])
}

// enter runs a function whose parameters are in place.
func (g *group) enter(f *function, active []int) {
	g.f = f
	for _, v := range f.floating {
		in := f.Inst(v)
		c := cell{bits: uint64(in.Imm)}
		switch in.Op {
		case ir.OpUndef:
			c.bound = Undefined
		case ir.OpVar:
			c.bits = pointer{variable: uint32(in.Imm), offset: g.shader.offsets[in.Imm]}.pack()
		}
		for lane := range in.Type.Lanes() {
			g.write(v, lane)[0] = c
		}
	}
	for i := range f.Params {
		g.settle(f.Param(i), active)
	}
	g.spend(f.Body(), active)
	g.block(f.Body(), active)
}

func (g *group) spend(code ir.Span, active []int) {
	threads := (len(active) + g.subgroupSize - 1) / g.subgroupSize
	if err := g.env.Spend(code.Len() * threads); err != nil {
		g.err = err
	}
}

// block runs an arm or a body. It overwrites the list.
func (g *group) block(code ir.Span, active []int) {
	f := g.f
	for v := code.First; v < code.End && len(active) > 0 && g.err == nil; v++ {
		switch in := f.Inst(v); {
		case in.Op == ir.OpNop || in.Op.Is(ir.Floating):
		case in.Op.Is(ir.Exit):
			g.exit(v, active)
			return
		case in.Op == ir.OpIf || in.Op == ir.OpLoop:
			active = g.region(v, active)
			v = f.Next(v) - 1
		case in.Op == ir.OpCall:
			active = g.call(v, active)
		case in.Op == ir.OpDiscard || in.Op == ir.OpDemote:
			active = g.discard(in, active)
		default:
			g.execute(v, in, active)
		}
	}
}

func (g *group) exit(v ir.Value, active []int) {
	f, op := g.f, g.f.Op(v)
	for k, arg := range f.Args(v) {
		switch op {
		case ir.OpReturn:
			g.move(g.result, arg, active)
		case ir.OpContinue:
			g.move(g.nextValueOf(f.Loop(f.RegionOf(v).Start).Params().At(k)), arg, active)
		default:
			g.move(destination(f.registers[f.RegionOf(v).Results().At(k)].row), arg, active)
		}
	}
	if op != ir.OpYield {
		for _, i := range active {
			g.invocations[i].left = op
		}
	}
}

// nextValueOf returns where a loop parameter's next value waits, while other invocations still use the present one.
func (g *group) nextValueOf(param ir.Value) destination {
	return destination(g.f.registers[param].row + g.f.Type(param).Lanes())
}

// region runs an if or a loop, and returns the invocations that go on after it.
func (g *group) region(v ir.Value, active []int) []int {
	mark := len(g.lists)
	if g.f.Op(v) == ir.OpIf {
		g.branch(g.f.If(v), active)
		active = g.resume(active, running)
	} else {
		g.loop(g.f.Loop(v), g.cloneList(active))
		active = g.resume(active, ir.OpBreak)
	}
	g.lists = g.lists[:mark]
	results := g.f.Region(v).Results()
	for k := range results.Len() {
		g.settle(results.At(k), active)
	}
	return active
}

func (g *group) branch(n ir.If, active []int) {
	cond := g.read(n.Cond(), 0)
	g.block(n.Then(), g.pick(active, func(i int) bool { return cond.at(i).bits != 0 }))
	g.block(n.Else(), g.pick(active, func(i int) bool { return cond.at(i).bits == 0 }))
	if g.tracker == nil {
		return
	}
	// Where the other arm may be taken, an if that only computes spoils no more than its results.
	confined, results := g.f.Inst(n.Start).Flags&(ir.HasEffects|ir.HasJumps) == 0, n.Results()
	for _, i := range active {
		if cond.at(i).bound == 0 {
			continue
		}
		g.invocations[i].lost = g.invocations[i].lost || !confined
		for k := range results.Len() {
			for lane := range g.f.Type(results.At(k)).Lanes() {
				g.write(results.At(k), lane)[i].bound = Undefined
			}
		}
	}
}

func (g *group) loop(n ir.Loop, active []int) {
	params, mark := n.Params(), len(g.lists)
	for k, init := range n.Inits() {
		g.move(g.nextValueOf(params.At(k)), init, active)
	}
	for len(active) > 0 && g.err == nil {
		for k := range params.Len() {
			param := params.At(k)
			for lane := range g.f.Type(param).Lanes() {
				copyRow(g.write(param, lane), row{g.rowAt(int(g.nextValueOf(param)) + lane), varying}, active)
			}
			g.settle(param, active)
		}
		g.spend(n.Body(), active)
		g.block(n.Body(), g.cloneList(active))
		g.lists = g.lists[:mark]
		active = g.resume(active, ir.OpContinue)
		if g.tracker != nil {
			active = g.abandonLost(active)
		}
	}
}

// abandonLost ends the invocations that have nothing more to show, and might loop for ever.
func (g *group) abandonLost(active []int) []int {
	for _, i := range active {
		if inv := &g.invocations[i]; inv.lost {
			inv.left = ir.OpDiscard
		}
	}
	return g.resume(active, running)
}

func (g *group) call(v ir.Value, active []int) []int {
	caller, callee := g.f, &g.shader.funcs[g.f.Inst(v).Imm]
	for k, arg := range caller.Args(v) {
		g.move(destination(callee.registers[callee.Param(k)].row), arg, active)
	}
	outerResult, mark := g.result, len(g.lists)
	g.result = destination(caller.registers[v].row)
	g.enter(callee, g.cloneList(active))
	g.f, g.result, g.lists = caller, outerResult, g.lists[:mark]
	active = g.resume(active, ir.OpReturn)
	g.settle(v, active)
	return active
}

func (g *group) discard(in *ir.Inst, active []int) []int {
	cond := g.read(in.Arg(0), 0)
	for _, i := range active {
		inv, c := &g.invocations[i], cond.at(i)
		inv.lost = inv.lost || c.bound != 0
		if c.bits == 0 {
			continue
		}
		inv.helper, g.fragment(i).Discarded = true, true
		if in.Op == ir.OpDiscard {
			inv.left = ir.OpDiscard
		}
	}
	return g.resume(active, running)
}
