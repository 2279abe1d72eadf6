package mali400

import (
	"errors"

	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// A pixelBackend bundles a fragment shader and allocates its registers. It keeps its memory between shaders.
type pixelBackend struct {
	bundler   bundler
	bundled   bundled
	allocator vec4.Allocator
	spiller   vec4.Spiller
	victims   []vec4.Cell
	emitter   pixelEmitter
}

// tactics are tried in turn, until the registers suffice.
var tactics = [...]tactic{{budget: 18}, {budget: 12, depthFirst: true}, {budget: 8}}

// forcedRegisters is how many a shader gets before it spills, when spilling is to be tested.
const forcedRegisters = 2

// attempt returns how many registers a tactic takes.
func (p *pixelBackend) attempt(c *code, t tactic) int {
	p.bundler.run(c, t)
	p.bundled.build(&p.bundler)
	used, ok := p.allocator.Allocate(&p.bundled.Func, vec4.MaxRegisters)
	if !ok {
		return vec4.MaxRegisters + 1
	}
	return used
}

func (p *pixelBackend) schedule(c *code, forceSpill bool) error {
	best, fewest := 0, 0
	for i, t := range tactics {
		used := p.attempt(c, t)
		if used <= pp.NumRegs && !forceSpill {
			return nil
		}
		if i == 0 || used < fewest {
			best, fewest = i, used
		}
	}
	t, registers := tactics[best], pp.NumRegs
	if best != len(tactics)-1 {
		p.attempt(c, t)
	}
	if forceSpill {
		registers = forcedRegisters
	}
	// Each round aims lower, so there are few.
	for round := 0; registers > 0 || t.budget > 0; round++ {
		g := &p.bundled
		p.victims = p.victims[:0]
		for _, cell := range p.spiller.Choose(&p.allocator, registers, func(cell vec4.Cell) bool { return c.CanSpill(g.origins[cell]) }) {
			p.victims = append(p.victims, g.origins[cell])
		}
		if p.spiller.Spill(&c.Func, p.victims); round > 2 || len(p.victims) == 0 {
			registers, t.budget = max(registers-1, 0), max(t.budget-vec4.Lanes, 0)
		}
		if p.attempt(c, t) <= pp.NumRegs {
			return nil
		}
	}
	return errors.New("mali400: spilling frees too few registers")
}
