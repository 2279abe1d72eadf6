// Package mali400 is the back end for the Arm Mali-400 and 450, whose two processors have nothing in
// common but that they know only floats.
//
// One selector serves both. It makes scalar instructions, with modifiers and conditions folded in.
//
// For the pixel processor, the vectorizer of package vec4 merges those. A scheduler packs them into
// bundles, each of which is a trip down the pipeline, and keeps what it can in pipeline registers. The
// rest gets lanes of the six registers, or is spilled and scheduled again.
//
// For the vertex processor, one scheduler places the instructions and routes their operands.
package mali400

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/sim"
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "mali400",
		Hardware: "Arm Mali-400",
		Metrics:  []target.Metric{{Name: "inst"}, {Name: "loops"}, {Name: "spills"}, {Name: "fills"}},
	},
	Capabilities: ir.Capabilities{
		Scalar: true,
		Vec4:   true,
		Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFFma, ir.OpFLerp, ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4,
			ir.OpIBitExtract, ir.OpUBitExtract, ir.OpBitInsert),
		LacksHalves:       true,
		FloatIntegers:     true,
		LacksViewport:     true,
		AlwaysPerspective: true,
		MaxAccessBytes:    16,
		SamplerLacks:      ir.CubeGradients | ir.AnyOffset | ir.SizeOfLevel,
	},
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses scalar instructions, and groups the lanes that must share a register."},
		{Name: passVectorize, Summary: "Merges scalar instructions into vector ones.", Optional: true},
		{Name: passBundle, Summary: "Packs a fragment shader into bundles, gives it registers, and spills."},
		{Name: passRoute, Summary: "Schedules a vertex shader, and routes its operands through the bypass network and the registers."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: disassemble,
	Simulate:    sim.New,
}

// The passes.
const (
	passSelect    = "select_lanes"
	passVectorize = "merge_lanes"
	passBundle    = "bundle_pixels"
	passRoute     = "route_vertices"
)

// disassemble tells the processors apart by their code, since only a pixel program that is whole passes for one.
func disassemble(code []byte) (string, error) {
	if program, err := pp.Decode(code); err == nil && pp.Check(program) == nil {
		return pp.Disassemble(code)
	}
	return gp.Disassemble(code)
}

type backend struct {
	rewriter   ir.Rewriter
	selector   selector
	vectorizer vec4.Vectorizer
	pixels     pixelBackend
	vertices   vertexScheduler
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	for shader := range job.Program.Shaders() {
		if shader.Stage != ir.Vertex && shader.Stage != ir.Fragment {
			return nil, ir.Unsupportedf("%v shaders", shader.Stage)
		}
	}
	if len(job.Program.Captures) > 0 {
		return nil, ir.Unsupportedf("transform feedback")
	}
	if err := b.selector.linear.Find(job.Program); err != nil {
		return nil, err
	}
	first := len(binaries)
	for _, stage := range [...]ir.Stage{ir.Fragment, ir.Vertex} { // the likelier to be refused first
		if shader := job.Program.Shader(stage); shader != nil {
			binary, err := b.compile(job, shader)
			if err != nil {
				return nil, err
			}
			binaries = slices.Insert(binaries, first, binary)
		}
	}
	return binaries, nil
}

func (b *backend) compile(job *target.Job, shader *ir.Shader) (target.Binary, error) {
	s, state := &b.selector, &abi.State{Stage: shader.Stage}
	binary := target.Binary{Stage: shader.Stage, State: state}
	lower.Configure(&b.rewriter.Builder, &ir.Capabilities{Scalar: true, Vec4: true})
	lower.BranchOnResources(&b.rewriter, shader, job.Program.Resources, abi.MaxSamplers)
	err := s.run(job.Program, shader, state)
	if err == nil {
		err = job.Finished(passSelect, &s.code)
	}
	var length int
	switch {
	case err != nil:
	case shader.Stage == ir.Vertex:
		binary.Label = "MESA_SHADER_VERTEX"
		binary.Code, length, err = b.compileVertex(job)
	default:
		binary.Label = "MESA_SHADER_FRAGMENT"
		binary.Code, length, err = b.compileFragment(job, state)
	}
	if err == nil && (len(s.uniforms.rows) > abi.MaxUniforms(shader.Stage) || state.StackRows > abi.MaxStackRows) {
		err = ir.Unsupportedf(tooMuchMemory)
	}
	var kinds [mach.Continue + 1]int64
	for i := range s.Insts {
		kinds[s.Insts[i].Kind]++
	}
	state.Uniforms, binary.Stats = reuse.Cloned(s.uniforms.rows), []int64{int64(length), kinds[mach.Loop], kinds[mach.Spill], kinds[mach.Fill]}
	return binary, err
}

func illegal(err error) error {
	if err != nil {
		return fmt.Errorf("mali400: illegal code: %w", err)
	}
	return nil
}

func (b *backend) compileVertex(job *target.Job) (code []byte, length int, err error) {
	c := &b.selector.code
	program, err := b.vertices.run(c, &b.selector.uniforms, job.ForceSpill)
	if err == nil && job.Validate {
		err = illegal(gp.Check(program))
	}
	if err != nil {
		return nil, 0, err
	}
	return gp.Encode(program), len(program), job.Finished(passRoute, c)
}

// compileFragment merges lanes freely. If the registers then run out it starts again, and merges only what it must.
func (b *backend) compileFragment(job *target.Job, state *abi.State) (code []byte, length int, err error) {
	s, c, p := &b.selector, &b.selector.code, &b.pixels
	merge := func(restraint vec4.Restraint) error {
		if b.vectorizer.Restraint = restraint; !job.Enabled(passVectorize) {
			return nil
		}
		b.vectorizer.Run(&c.Func, commute)
		return job.Finished(passVectorize, c)
	}
	fits := false
	if !job.ForceSpill && !p.needsMore(c, allLanes) {
		if err = merge(vec4.OnlyRelated); err == nil {
			fits = p.fits(c)
		}
		if err == nil && !fits {
			*state = abi.State{Stage: state.Stage}
			err = s.run(job.Program, s.shader, state)
		}
	}
	if err == nil && !fits {
		err = cmp.Or(merge(vec4.OnlyByResults), p.squeeze(c, job.ForceSpill))
	}
	if err != nil {
		return nil, 0, err
	}
	program := p.emitter.run(&p.bundled, &b.selector.uniforms, state)
	if state.StackRows = c.arrayRows + c.Slots; job.Validate {
		if err := illegal(errors.Join(p.allocator.Check(), pp.Check(program))); err != nil {
			return nil, 0, err
		}
	}
	return pp.Encode(program), len(program), job.Finished(passBundle, c)
}
