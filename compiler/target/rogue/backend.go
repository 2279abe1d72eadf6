package rogue

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A backend runs the passes for each stage.
type backend struct {
	job *target.Job

	rewriter    ir.Rewriter
	broadcaster lower.Broadcaster
	deferrer    lower.DiscardDeferrer
	promoter    opt.Promoter
	selector    selector
	scheduler   mach.Scheduler
	holder      holder
	live        mach.Liveness
	spiller     mach.Spiller
	allocator   mach.Allocator
	emitter     emitter
	assembler   isa.Assembler
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	b.job, binaries = job, slices.Grow(binaries, 2)
	for shader := range job.Program.Shaders() {
		if err := b.prepare(shader); err != nil {
			return nil, err
		}
		if err := isel.Fit(job.ForceSpill, mach.MaxUnits, b.attempt); err != nil {
			return nil, err
		}
		binary, err := b.generate()
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

func (b *backend) prepare(shader *ir.Shader) error {
	lower.Configure(&b.rewriter.Builder, &capabilities)
	b.rewriter.Builder.Simplify, b.broadcaster.KeepShuffles = false, true
	if shader.Entry().Has(ir.OpReduce) {
		b.broadcaster.Run(&b.rewriter, shader, &capabilities)
	}
	if b.deferrer.Run(&b.rewriter, shader) {
		if err := b.promoter.Run(&b.rewriter, shader); err != nil {
			return err
		}
	}
	return b.selector.survey.run(b.job.Program, shader)
}

// latencyBudget is the pressure up to which the scheduler hides latency. More temporaries would leave
// room for fewer tasks, which hide it too.
const latencyBudget = 32

// attempt selects, schedules and allocates. With a margin, it spills until so many registers are to spare.
func (b *backend) attempt(frugal bool, margin int) error {
	c := &b.selector.code
	if err := b.selector.run(margin > 0); err != nil {
		return err
	}
	if err := b.job.Finished(passSelect, c); err != nil {
		return err
	}
	if b.job.Enabled(passSchedule) {
		b.scheduler.Schedule(&c.Func, mach.Goal{Frugal: frugal, Budget: [mach.MaxFiles]int{latencyBudget}, Predicates: math.MaxInt})
		if !frugal {
			b.holder.holdData(c)
		}
		if err := b.job.Finished(passSchedule, c); err != nil {
			return err
		}
	}
	regs := min(b.selector.state.MaxTemps()-counterTemps-min(margin, 1)*spillTemps, mach.MaxUnits)
	limit := regs - margin
	if b.job.ForceSpill {
		limit = min(limit, isel.ForcedSpillLimit)
	}
	if b.live.Compute(&c.Func); margin > 0 && b.live.Pressure[mach.PerLane] > limit {
		b.spiller.Spill(&c.Func, &b.live, limit)
		b.live.Compute(&c.Func)
		if err := b.job.Finished(passSpill, c); err != nil {
			return err
		}
	}
	usable := [mach.MaxFiles]mach.UnitSet{mach.UnitRange(0, mach.Unit(regs))}
	if b.allocator.Lowest = true; !b.allocator.Allocate(&c.Func, &b.live, usable) {
		return isel.NoRoom(b.live.Pressure[mach.PerLane], regs)
	}
	if b.job.Validate {
		if err := mach.Check(&c.Func, usable); err != nil {
			return err
		}
	}
	return b.job.Finished(passAllocate, c)
}

// A product is what a binary points to, so that one allocation serves.
type product struct {
	state abi.State
	stats [numStats]int64
	code  target.Listing
}

// generate returns the binary of the allocated code.
func (b *backend) generate() (target.Binary, error) {
	groups := b.emitter.run(&b.selector.builder, b.job.Enabled(passJoin))
	if b.selector.sharedWords > abi.MaxShared {
		return target.Binary{}, ir.Unsupportedf("more descriptors than the shared registers hold")
	}
	p := &product{state: b.selector.state, code: target.Listing{Code: reuse.Cloned(b.assembler.Assemble(groups)), Disassemble: isa.Disassemble}}
	s := &p.state
	s.Shared, s.VertexIn, s.Outputs, s.Planes = reuse.Cloned(s.Shared), reuse.Cloned(s.VertexIn), reuse.Cloned(s.Outputs), reuse.Cloned(s.Planes)
	s.Targets, s.ConstantData = reuse.Cloned(s.Targets), reuse.Cloned(s.ConstantData)
	if b.job.Validate {
		if err := errors.Join(isa.Validate(groups), isa.CheckHazards(groups)); err != nil {
			return target.Binary{}, fmt.Errorf("rogue: %s: %w", s.Stage, err)
		}
	}
	p.count(groups)
	p.stats[statSpills], p.stats[statLoops] = int64(b.selector.SpillSlots), int64(b.emitter.loops)
	return target.Binary{Stage: s.Stage, Code: p.code.Code, Stats: p.stats[:], State: s}, b.job.Finished(passEmit, &p.code)
}

func (p *product) count(groups []isa.Group) {
	p.stats = [numStats]int64{
		statCodeSize: int64(len(p.code.Code)), statScratch: int64(p.state.ScratchBytes), statTemps: int64(p.state.Temps),
		statVertexIn: int64(len(p.state.VertexIn)), statGroups: int64(len(groups)),
	}
	for i := range groups {
		p.stats[[...]int{isa.Main: statMain, isa.Bitwise: statBitwise, isa.Control: statControl}[groups[i].Pipeline()]]++
	}
	for _, b := range p.state.Shared { // what Mesa would have in its code
		if b.Kind == abi.Literal || b.Kind == abi.BufferAddress && b.Detail != 0 {
			p.stats[statDataSize] += int64(4 * b.Words())
		}
	}
}

// A holder keeps the data of each request alive until something waits for it anyway. Otherwise the
// allocator would give those registers to the next instruction, which would need a fence at once.
type holder struct{ held, spare []mach.Inst }

// maxHeld bounds the requests in flight.
const maxHeld = 6

func (h *holder) holdData(c *code) {
	old := c.Insts
	c.Insts, h.spare, h.held = h.spare[:0], old, h.held[:0]
	for i := range old {
		in := &old[i]
		if len(h.held) > 0 && (len(h.held) == maxHeld || in.Kind.IsMarker() || in.Traits&mach.Pinned != 0 || h.isAwaitedBy(in)) {
			h.release(c)
		}
		if c.Insts = append(c.Insts, *in); in.Kind == mach.Plain && in.Latency > 1 {
			h.held = append(h.held, *in)
		}
	}
	h.release(c)
}

func (h *holder) isAwaitedBy(in *mach.Inst) bool {
	for i := range h.held {
		result := h.held[i].Dst
		for _, src := range in.Src {
			if src.First() < result.End() && result.First() < src.End() {
				return true
			}
		}
	}
	return false
}

// release ends the lives of the data, and of any results that nothing reads.
func (h *holder) release(c *code) {
	for i := range h.held {
		keeper := mach.Inst{Kind: mach.Undef, Src: h.held[i].Src}
		keeper.Src[len(keeper.Src)-1] = h.held[i].Dst
		c.Insts = append(c.Insts, keeper)
	}
	h.held = h.held[:0]
}
