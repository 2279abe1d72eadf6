package r600

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A backend runs the passes for each stage.
type backend struct {
	job *target.Job

	rewriter  ir.Rewriter
	promoter  opt.Promoter
	pipeline  pipeline
	selector  selector
	live      mach.Liveness
	spiller   mach.Spiller
	ties      ties
	scheduler scheduler
	allocator allocator
	emitter   emitter
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	b.job, binaries = job, slices.Grow(binaries, 2)
	for shader := range job.Program.Shaders() {
		if err := b.addState(shader); err != nil {
			return nil, err
		}
	}
	b.pipeline.link(job.Program)
	for shader := range job.Program.Shaders() {
		binary, err := b.compile(&b.pipeline[shader.Stage])
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

// addState makes a shader keep track of what this hardware does not.
func (b *backend) addState(shader *ir.Shader) error {
	lower.Configure(&b.rewriter.Builder, &ir.Capabilities{Scalar: true})
	b.rewriter.Builder.Simplify = false
	lower.CountThroughResources(&b.rewriter, shader, b.job.Program.Resources) // an index register holds one value for the whole wave
	changed := lower.LeaveLoopsOnDiscard(&b.rewriter, shader)
	switch {
	case shader.Stage == ir.Geometry:
		lower.NumberVertices(&b.rewriter, shader)
	case shader.Entry().Has(ir.OpIsHelper):
		lower.TrackHelpers(&b.rewriter, shader)
	case !changed:
		return nil
	}
	return b.promoter.Run(&b.rewriter, shader)
}

// An effort is one try at fitting a shader into the registers.
type effort struct {
	window   int // of the scheduler
	pressure int // that spilling leaves, or 0
}

var (
	efforts      = []effort{{window: 96}, {window: 12}, {12, 400}, {8, 280}, {4, 120}, {1, 16}}
	forcedEffort = []effort{{8, isel.ForcedSpillLimit}}
)

// hopelessPressure is one in the order of the source at which only spilling is worth a try.
const hopelessPressure = 440

func (b *backend) compile(s *stage) (target.Binary, error) {
	untouched := false
	for _, e := range pick.If(b.job.ForceSpill, forcedEffort, efforts) {
		c := &b.selector.code
		if !untouched {
			if err := b.selector.run(b.job.Program, s); err != nil {
				return target.Binary{}, err
			}
			if err := b.job.Finished(passSelect, c); err != nil {
				return target.Binary{}, err
			}
			if b.live.Pressure[mach.PerLane] = 0; c.hasCopies || e.pressure > 0 || len(c.Insts) > hopelessPressure {
				b.live.Compute(&c.Func)
			}
		}
		if untouched = e.pressure == 0 && b.live.Pressure[mach.PerLane] > hopelessPressure; untouched {
			continue
		}
		switch err := b.fit(c, e); {
		case err == nil:
			return b.generate()
		case !errors.Is(err, isel.ErrNoRoom):
			return target.Binary{}, err
		}
	}
	return target.Binary{}, isel.ErrNoRoom
}

// fit takes selected code as far as registers. It needs its liveness, to spill or to coalesce.
func (b *backend) fit(c *code, e effort) error {
	if e.pressure > 0 {
		b.spiller.Spill(&c.Func, &b.live, e.pressure)
		b.selector.selectSpills()
		if err := errors.Join(b.selector.Err, b.job.Finished(passSpill, c)); err != nil {
			return err
		}
	}
	if b.ties.start(c); e.pressure == 0 && c.hasCopies {
		b.ties.coalesce(&b.live)
	}
	b.ties.gather(e != efforts[0])
	if err := b.job.Finished(passTie, c); err != nil {
		return err
	}
	b.scheduler.run(c, &b.ties, e.window, b.job.Enabled(passDots))
	if err := b.job.Finished(passBundle, c); err != nil {
		return err
	}
	if b.live.Compute(&c.Func); !b.allocator.run(c, &b.ties, &b.live) {
		return isel.ErrNoRoom
	}
	if b.job.Validate {
		if err := mach.CheckLanes(&c.Func); err != nil {
			return err
		}
	}
	return b.job.Finished(passAllocate, c)
}

// generate returns the binary of the allocated code.
func (b *backend) generate() (target.Binary, error) {
	code := b.emitter.run(&b.selector.code, b.selector.state.Stage)
	shader := &struct {
		state abi.State
		stats [numStats]int64
	}{b.selector.finishState(), b.emitter.stats}
	state, stats := &shader.state, &shader.stats
	state.Regs, state.Stack = max(state.Regs, b.allocator.regs), int(stats[statStack])
	stats[statRegs], stats[statSpills], stats[statFills] = int64(state.Regs), b.selector.spills, b.selector.fills
	if state.Stack > isa.MaxStack {
		return target.Binary{}, ir.Unsupportedf("branches nested deeper than the stack")
	}
	if b.job.Validate {
		program, err := isa.Decode(code)
		if err == nil {
			err = program.Check(state.Allotment())
		}
		if err != nil {
			return target.Binary{}, fmt.Errorf("r600: %s: %w", state.Stage, err)
		}
	}
	return target.Binary{Stage: state.Stage, Code: code, Stats: stats[:], State: state}, b.job.Finished(passEmit, &b.emitter)
}
