package xe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A backend chooses the SIMD widths of each stage, and runs the passes for them.
type backend struct {
	job      *target.Job
	binaries []target.Binary
	pipeline pipeline
	stage    ir.Stage

	selector  selector
	scheduler mach.Scheduler
	flags     flagAssigner
	live      mach.Liveness
	spiller   mach.Spiller
	allocator mach.Allocator
	regs      registers
	demand    demand

	emitter    emitter
	scoreboard scoreboard
	estimator  estimator
	assembler  isa.Assembler
	bytes      []byte
	listing    target.Listing
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	b.job, b.binaries = job, slices.Grow(binaries, 4)
	if err := b.pipeline.link(job.Program); err != nil {
		return nil, err
	}
	for shader := range job.Program.Shaders() {
		var err error
		switch b.stage = shader.Stage; b.stage {
		case ir.Fragment:
			err = b.compileFragment()
		case ir.Compute:
			err = b.compileCompute(shader)
		default:
			err = b.compileAt(8)
		}
		if err != nil {
			return nil, err
		}
	}
	return b.binaries, nil
}

// compileAt compiles for one width, spilling if it must.
func (b *backend) compileAt(simd int) error {
	err := b.allocate(simd)
	if errors.Is(err, isel.ErrNoRoom) {
		err = b.allocateWithSpills(simd)
	}
	if err == nil {
		_, err = b.generate(simd)
	}
	return err
}

func (b *backend) compileFragment() error {
	err := b.allocate(16)
	if errors.Is(err, isel.ErrNoRoom) {
		return b.compileAt(8)
	}
	if err == nil {
		_, err = b.generate(8)
	}
	if err != nil {
		return err
	}
	wide, err := b.generate(16)
	if err != nil || !b.job.Enabled(passSIMD32) || !wide.isLatencyBound() {
		return err
	}
	if err = b.allocate(32); err == nil {
		_, err = b.generate(32)
	}
	if errors.Is(err, isel.ErrNoRoom) {
		return nil
	}
	return err
}

// isLatencyBound reports whether twice the pixels in flight would raise a SIMD16 kernel's
// throughput: it waits for memory more than once, and sends too few messages to keep the sampler busy.
func (e estimate) isLatencyBound() bool {
	requests := e.sends - 1 // the last ends the thread
	return e.cycles-e.busy > samplerCycles*9/8 && e.cycles >= requests*samplerCycles*3/4
}

// compileCompute uses SIMD16 unless the workgroup is too small to fill it, so large that it needs
// SIMD32, or would spill where SIMD8 may not.
func (b *backend) compileCompute(shader *ir.Shader) error {
	size := groupSize(&shader.Execution)
	if shader.Kernel && shader.WorkgroupSize[0] == 0 {
		size = ir.MaxKernelGroup
	}
	narrowest := 8
	for narrowest*abi.MaxGroupThreads < size {
		narrowest *= 2
	}
	switch required := int(shader.SubgroupSize); {
	case narrowest > 32:
		return ir.Unsupportedf("workgroups of %d invocations", size)
	case shader.SharedSize > abi.MaxSharedBytes:
		return ir.Unsupportedf("more than 64 KiB of shared memory")
	case required != 0 && (required < narrowest || required > 32 || required&(required-1) != 0):
		return ir.Unsupportedf("subgroups of %d in workgroups of %d", required, size)
	case required != 0:
		return b.compileAt(required)
	case narrowest == 8 && size > 8:
		if err := b.allocate(16); !errors.Is(err, isel.ErrNoRoom) {
			if err == nil {
				_, err = b.generate(16)
			}
			return err
		}
	}
	return b.compileAt(narrowest)
}

// allocate selects, schedules and allocates for a width, without spilling. It first schedules for
// latency, and then gives that up for the sake of registers.
func (b *backend) allocate(simd int) error {
	if b.job.ForceSpill {
		return isel.ErrNoRoom
	}
	var err error
	for _, frugal := range [...]bool{false, true} {
		scalars := b.stage >= ir.Fragment || b.pipeline.surveys[b.stage].dynamicResources || b.pipeline.surveys[b.stage].sharedOffsets
		if err = b.prepare(simd, selection{scalars: scalars && b.job.Enabled(passScalars)}, frugal); err == nil {
			err = b.place(simd)
		}
		if !errors.Is(err, isel.ErrNoRoom) {
			break
		}
	}
	return err
}

// allocateWithSpills lowers the pressure further each time that the cells fail to fit.
func (b *backend) allocateWithSpills(simd int) error {
	c := &b.selector.code
	for margin := 0; ; margin += 4 + margin {
		if err := b.prepare(simd, selection{thrifty: true, pinned: margin > 0}, true); err != nil {
			return err
		}
		b.regs.layOut(c, &b.selector.state, simd, demandOf(b.live.Pressure))
		limit := b.regs.usable[laneFile].Count() - margin
		if b.job.ForceSpill {
			limit = min(limit, isel.ForcedSpillLimit)
		}
		if b.live.Pressure[laneFile] > limit {
			b.spiller.Spill(&c.Func, &b.live, limit)
			b.live.Compute(&c.Func)
			if err := b.job.Finished(passSpill, c); err != nil {
				return err
			}
		}
		if err := b.place(simd); !errors.Is(err, isel.ErrNoRoom) || limit <= 0 {
			return err
		}
	}
}

// prepare runs the passes before allocation.
func (b *backend) prepare(simd int, options selection, frugal bool) error {
	s := &b.selector
	c := &s.code
	options.simd = simd
	if err := s.run(&b.pipeline, b.stage, options); err != nil {
		return err
	}
	if err := b.job.Finished(passSelect, c); err != nil {
		return err
	}
	if c.narrowOnly && simd > 8 {
		return isel.ErrNoRoom
	}
	flags := usableFlags(c, simd)
	if b.job.Enabled(passSchedule) {
		b.regs.layOut(c, &s.state, simd, demand{scalarRegs: 2})
		budget := [mach.MaxFiles]int{laneFile: b.regs.usable[laneFile].Count() * 2 / 3, scalarFile: 12, blockFile: 8}
		b.scheduler.Schedule(&c.Func, mach.Goal{Frugal: frugal, Budget: budget, Predicates: len(flags)})
		if err := b.job.Finished(passSchedule, c); err != nil {
			return err
		}
	}
	b.flags.assign(c, flags)
	b.live.Compute(&c.Func)
	return b.job.Finished(passFlags, c)
}

// place gives the prepared code its registers.
func (b *backend) place(simd int) error {
	c := &b.selector.code
	b.demand = demandOf(b.live.Pressure)
	if !b.regs.layOut(c, &b.selector.state, simd, b.demand) || !b.allocator.Allocate(&c.Func, &b.live, b.regs.usable) {
		return isel.ErrNoRoom
	}
	b.demand.free = b.regs.free
	if b.job.Validate {
		if err := mach.Check(&c.Func, b.regs.usable); err != nil {
			return err
		}
	}
	return b.job.Finished(passAllocate, c)
}

// maxSpillBytes is as far as the offset in a spill's message reaches.
const maxSpillBytes = 4096 * isa.RegBytes

// generate appends the binary of the allocated code, at its own width or a narrower one.
func (b *backend) generate(simd int) (estimate, error) {
	c, state := &b.selector.code, &b.selector.state
	b.regs.layOut(c, state, simd, b.demand)
	state.ScratchBytes = spillBytes(c, simd) + simd*int(b.selector.shader.ScratchSize)
	if state.ScratchBytes > abi.MaxScratchBytes || spillBytes(c, simd) > maxSpillBytes {
		return estimate{}, ir.Unsupportedf("more scratch memory than a thread can have")
	}
	staging := regRange(b.regs.origins[0][inStaging]/isa.RegBytes, c.fixtures[inStaging])
	insts := b.emitter.run(c, state, &b.regs)
	favorCompaction(insts)
	insts = b.scoreboard.annotate(insts, staging)
	if b.job.Validate {
		if err := errors.Join(isa.Validate(insts), isa.CheckHazards(insts)); err != nil {
			return estimate{}, fmt.Errorf("xe: %s SIMD%d: %w", b.stage, simd, err)
		}
	}
	b.bytes = b.assembler.Assemble(b.bytes[:0], insts)
	e := b.estimator.estimate(insts)

	kernel := &struct {
		state abi.State
		stats [numStats]int64
	}{detached(state), [numStats]int64{
		statInstructions: int64(e.instructions), statLoops: int64(e.loops), statCycles: int64(e.cycles),
		statSpills: int64(b.emitter.spills), statFills: int64(b.emitter.fills),
		statSends: int64(e.sends - b.emitter.spills - b.emitter.fills), statCodeSize: int64(len(b.bytes)),
	}}
	b.binaries = append(b.binaries, target.Binary{
		Stage: b.stage, Variant: variantNames[simd/16], Code: slices.Clone(b.bytes), Stats: kernel.stats[:], State: &kernel.state,
	})
	b.listing = target.Listing{Code: b.bytes, Disassemble: disassemble}
	return e, b.job.Finished(passEncode, &b.listing)
}

var variantNames = [...]string{"SIMD8", "SIMD16", "SIMD32"}

func disassemble(code []byte) (string, error) { return isa.Disassemble(code, abi.Describe) }
