package mali400

import (
	"errors"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A pixelBackend bundles a fragment shader and allocates its registers. It keeps its memory between shaders.
type pixelBackend struct {
	reorderer vec4.Reorderer
	bundler   bundler
	bundled   bundled
	allocator vec4.Allocator
	spiller   vec4.Spiller
	victims   []vec4.Cell
	emitter   pixelEmitter
}

// Budgets of live lanes. They leave room for varyings, and for groups that do not pack.
const (
	allLanes     = vec4.Lanes * pp.NumRegs
	ampleBudget  = allLanes - vec4.Lanes
	modestBudget = allLanes - 2*vec4.Lanes
)

// forcedRegisters is how many a shader gets before it spills, when spilling is to be tested.
const forcedRegisters = 2

// attempt schedules within a budget of lanes, and reports whether the registers then suffice.
func (p *pixelBackend) attempt(c *code, budget int32) bool {
	p.bundler.run(c, budget)
	p.bundled.build(&p.bundler)
	_, ok := p.allocator.Allocate(&p.bundled.Func, pp.NumRegs)
	return ok
}

// needsMore reports whether code, in the order that it has, keeps more than some lanes live.
func (p *pixelBackend) needsMore(c *code, lanes int32) bool {
	if c.NumCells() <= int(lanes) {
		return false
	}
	p.bundler.spans.Compute(&c.Func)
	return slices.Max(p.bundler.spans.Live) > lanes
}

// fits schedules for few bundles, and reports whether the registers then suffice.
func (p *pixelBackend) fits(c *code) bool {
	c.prepare()
	return !p.needsMore(c, allLanes) && p.attempt(c, ampleBudget)
}

// squeeze schedules for few registers, and spills until they suffice.
func (p *pixelBackend) squeeze(c *code, forceSpill bool) error {
	c.prepare()
	p.reorderer.Run(&c.Func, modestBudget)
	if p.needsMore(c, allLanes+vec4.Lanes) { // which saves an attempt that would fail
		p.spiller.Spill(&c.Func, p.spiller.Relieve(&c.Func, pp.NumRegs))
	}
	budget, registers := int32(modestBudget), pp.NumRegs
	if p.attempt(c, budget) && !forceSpill {
		return nil
	}
	if forceSpill {
		registers = forcedRegisters
	}
	// Later rounds aim lower, so there are few.
	for round := 0; registers > 0 || budget > 0; round++ {
		g := &p.bundled
		p.victims = p.victims[:0]
		for _, cell := range p.spiller.Choose(&p.allocator, registers, func(cell vec4.Cell) bool { return c.CanSpill(g.origins[cell]) }) {
			p.victims = append(p.victims, g.origins[cell])
		}
		if p.spiller.Spill(&c.Func, p.victims); round > 2 || len(p.victims) == 0 {
			registers, budget = max(registers-1, 0), max(budget-vec4.Lanes, 0)
		}
		if p.attempt(c, budget) {
			return nil
		}
	}
	return errors.New("mali400: spilling frees too few registers")
}
