package adreno

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// A backend runs the passes for each stage.
type backend struct {
	job      *target.Job
	binaries []target.Binary

	rewriter    ir.Rewriter
	replayer    lower.GeometryReplayer
	broadcaster lower.Broadcaster
	promoter    opt.Promoter
	pipeline    pipeline
	selector    selector
	scheduler   mach.Scheduler
	sourceOrder []mach.Inst
	live        mach.Liveness
	spiller     mach.Spiller
	allocator   mach.Allocator
	emitter     emitter
	pacer       isa.Pacer
	listing     target.Listing
	boundary    isa.Boundary
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	b.job, b.binaries = job, slices.Grow(binaries, 3)
	for shader := range job.Program.Shaders() {
		if err := b.addState(shader); err != nil {
			return nil, err
		}
	}
	if err := b.pipeline.link(job.Program); err != nil {
		return nil, err
	}
	for shader := range job.Program.Shaders() {
		s := &b.pipeline.stages[shader.Stage]
		if err := b.compile(s); err != nil {
			return nil, err
		}
		consts := b.selector.state.Consts
		if shader.Stage == ir.Vertex && !s.chained {
			if err := b.compileBinning(s); err != nil {
				return nil, err
			}
		}
		b.pipeline.spendConsts(consts)
	}
	return b.binaries, nil
}

// addState makes a shader keep track of what this hardware does not.
func (b *backend) addState(shader *ir.Shader) error {
	lower.Configure(&b.rewriter.Builder, &ir.Capabilities{Scalar: true})
	b.rewriter.Builder.Simplify = false
	b.broadcaster.Run(&b.rewriter, shader, &capabilities)
	switch {
	case shader.Stage == ir.Geometry:
		if err := b.replayer.Run(&b.rewriter, shader); err != nil {
			return err
		}
	case shader.Entry().Has(ir.OpIsHelper):
		lower.TrackHelpers(&b.rewriter, shader)
	default:
		return nil
	}
	return b.promoter.Run(&b.rewriter, shader)
}

// compileBinning adds the variant of a vertex shader that has only the outputs which decide where a primitive lands.
func (b *backend) compileBinning(s *stage) error {
	if s.dropVaryings(b.job.Program) {
		if err := b.compile(s); err != nil {
			return err
		}
	} else {
		same := b.binaries[len(b.binaries)-1]
		state := *same.State.(*abi.State)
		same.State = &state
		b.binaries = append(b.binaries, same)
	}
	binning := &b.binaries[len(b.binaries)-1]
	binning.Variant, binning.Label, binning.Auxiliary = "binning", "B"+binning.Label, true
	binning.State.(*abi.State).Binning = true
	return nil
}

func (b *backend) compile(s *stage) error {
	if err := isel.Fit(b.job.ForceSpill, isa.NumRegs, func(frugal bool, margin int) error { return b.attempt(s, frugal, margin) }); err != nil {
		return err
	}
	return b.generate()
}

// attempt selects, schedules and allocates. With a margin, it spills until so many registers are to spare.
func (b *backend) attempt(s *stage, frugal bool, margin int) error {
	c, state := &b.selector.code, &b.selector.state
	options := options{thrifty: margin > 0, preamble: b.job.Enabled(passPreamble), prefetch: b.job.Enabled(passPrefetch)}
	if err := b.selector.run(&b.pipeline, s, options); err != nil {
		return err
	}
	if err := b.job.Finished(passSelect, c); err != nil {
		return err
	}
	regs := isa.NumRegs
	if state.Stage == ir.Compute { // a workgroup's waves must all be in the core at once
		regs = 4 * state.RegsFor(state.GroupWaves())
	}
	if b.job.Enabled(passSchedule) {
		goal := mach.Goal{Frugal: frugal, Exposed: !frugal, Predicates: isa.NumPredicates}
		goal.Budget[fullFile] = b.budget(regs)
		b.scheduler.Schedule(&c.Func, goal)
		if err := b.job.Finished(passSchedule, c); err != nil {
			return err
		}
	}
	if b.live.Compute(&c.Func); options.thrifty {
		regs--
		c.spillBase = isa.R(regs)
		if err := b.spill(regs - margin - b.live.Pressure[halfFile]); err != nil {
			return err
		}
	}
	return b.allocate(regs)
}

// budget returns the pressure up to which the scheduler may hide latency: what allows as many waves as
// the order of the source would. If a frugal order allows more, it leaves the code in that one.
func (b *backend) budget(regs int) int {
	c := &b.selector.code
	least := 4 * b.selector.state.RegsFor(abi.MaxWaves)
	budget := least
	if len(c.Insts) > 2*least {
		budget = b.roomNeeded()
	}
	if least < budget && budget <= 2*least { // beyond that it seldom helps, and the shaders are long
		b.sourceOrder = append(b.sourceOrder[:0], c.Insts...)
		b.scheduler.Schedule(&c.Func, mach.Goal{Frugal: true, Predicates: isa.NumPredicates})
		if frugal := b.roomNeeded(); frugal < budget {
			budget = frugal
		} else {
			copy(c.Insts, b.sourceOrder)
		}
	}
	return min(budget, regs) - 1 // tuples leave gaps
}

// roomNeeded returns the most registers with which as many waves run as the code's pressure allows.
func (b *backend) roomNeeded() int {
	b.live.Compute(&b.selector.Func)
	needed, state := b.live.Pressure[fullFile]+b.live.Pressure[halfFile]/2, &b.selector.state
	waves := abi.MaxWaves
	for 4*state.RegsFor(waves) < needed && waves > 2 {
		waves -= 2
	}
	return 4 * state.RegsFor(waves)
}

func (b *backend) spill(limit int) error {
	c := &b.selector.code
	if b.job.ForceSpill {
		limit = min(limit, isel.ForcedSpillLimit)
	}
	if b.live.Pressure[fullFile] <= limit {
		return nil
	}
	b.spiller.Spill(&c.Func, &b.live, limit)
	b.live.Compute(&c.Func)
	return b.job.Finished(passSpill, c)
}

// allocate sets aside for half registers a run of the full ones, just after the inputs that have
// fixed places, and lengthens it until they fit.
func (b *backend) allocate(regs int) error {
	c := &b.selector.code
	b.allocator.Lowest = true
	first, halves := mach.Unit(c.fixedRegs), mach.Unit(b.live.Pressure[halfFile])
	for run := (halves + 1) / 2; run <= 2*halves && 2*(first+run) <= isa.NumRegs; run += 1 + run/4 {
		usable := [mach.MaxFiles]mach.UnitSet{
			fullFile:      mach.UnitRange(0, first).Union(mach.UnitRange(first+run, mach.Unit(regs))),
			predicateFile: mach.UnitRange(0, isa.NumPredicates),
			addressFile:   mach.UnitRange(0, 1),
			halfFile:      mach.UnitRange(2*first, 2*(first+run)),
		}
		if !b.allocator.Allocate(&c.Func, &b.live, usable) {
			continue
		}
		if b.job.Validate {
			if err := mach.Check(&c.Func, usable); err != nil {
				return err
			}
		}
		return b.job.Finished(passAllocate, c)
	}
	return isel.NoRoom(b.live.Pressure[fullFile], regs)
}

// Code is fetched in lines of so many instructions, and the last is followed by a few nops.
const lineInsts, trailingNops = 16, 4

// generate appends the binary of the allocated code.
func (b *backend) generate() error {
	shader := &struct {
		state abi.State
		stats stats
	}{state: b.selector.finishState()}
	state := &shader.state
	b.boundary = state.Boundary(b.boundary)
	insts := b.pacer.Pace(b.emitter.run(&b.selector.code, state), b.boundary)
	if state.Stage == ir.Fragment && !b.selector.seesSubgroup {
		dismissHelpers(insts)
	}
	if b.job.Validate {
		if err := errors.Join(isa.Validate(insts), isa.CheckHazards(insts, b.boundary)); err != nil {
			return fmt.Errorf("adreno: %s: %w", state.Stage, err)
		}
	}
	size := max(int(ir.AlignUp(uint32(len(insts)), lineInsts)), len(insts)+trailingNops) * isa.InstBytes
	code := isa.Assemble(make([]byte, 0, size), insts)[:size]
	shader.stats.count(insts, state)
	shader.stats[statDwords], shader.stats[statLoops] = int64(size/4), int64(b.emitter.loops)
	b.binaries = append(b.binaries, target.Binary{Stage: state.Stage, Label: labels[state.Stage], Code: code, Stats: shader.stats[:], State: state})
	b.listing = target.Listing{Code: code, Disassemble: isa.Disassemble}
	return b.job.Finished(passPace, &b.listing)
}
