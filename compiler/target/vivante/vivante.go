// Package vivante is the back end for the Vivante GC7000L.
//
// The core has 64 temporary registers of four lanes, write masks and free swizzles. Each invocation
// branches by itself, and the pipeline interlocks, so the work is in filling the lanes.
//
// The passes, in running order:
//
//   - Selection makes scalar instructions, with modifiers and conditions folded in. It writes every
//     float add and multiply as a mad, so that lanes which differ by a constant still look alike.
//   - The vectorizer of package vec4 merges them.
//   - Constants become immediates, or lanes of the one uniform register that an instruction may read.
//   - The allocator gives out registers and lanes, and emission turns those into masks and swizzles.
package vivante

import (
	"errors"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/sim"
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "vivante",
		Hardware: "Vivante GC7000L",
		Metrics:  []target.Metric{{Name: "instructions"}, {Name: "temps"}, {Name: "immediates"}, {Name: "loops"}},
	},
	Capabilities: ir.Capabilities{
		Scalar: true,
		Vec4:   true,
		Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFLerp, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent,
			ir.OpFindLSB, ir.OpIFindMSB, ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4,
			ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem, ir.OpIBitExtract, ir.OpUBitExtract, ir.OpBitInsert),
		AlwaysPerspective: true,
		MaxAccessBytes:    16,
		SamplerLacks:      ir.AnyOffset | ir.SizeOfLevel | ir.Rectangles | ir.CubeGradients,
		LacksHalves:       true,
		LacksLocalIndex:   true,
	},
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses scalar instructions, and groups the lanes that must share a register."},
		{Name: passVectorize, Summary: "Merges scalar instructions into vector ones.", Optional: true},
		{Name: passUniforms, Summary: "Gives constants their immediates and uniform registers."},
		{Name: passAllocate, Summary: "Gives values their registers and lanes."},
		{Name: passEncode, Summary: "Works out masks, swizzles and branches, and encodes."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: isa.Disassemble,
	Simulate:    sim.New,
}

// The passes.
const (
	passSelect    = "select_lanes"
	passVectorize = "merge_lanes"
	passUniforms  = "place_uniforms"
	passAllocate  = "allocate_lanes"
	passEncode    = "encode_lanes"
)

type backend struct {
	rewriter   ir.Rewriter
	selector   selector
	vectorizer vec4.Vectorizer
	uniforms   uniformFile
	allocator  vec4.Allocator
	emitter    emitter
}

func (b *backend) Compile(job *target.Job, binaries []target.Binary) ([]target.Binary, error) {
	for shader := range job.Program.Shaders() {
		if shader.Stage != ir.Vertex && shader.Stage != ir.Fragment && shader.Stage != ir.Compute {
			return nil, ir.Unsupportedf("%v shaders", shader.Stage)
		}
	}
	if err := b.selector.linear.Find(job.Program); err != nil {
		return nil, err
	}
	for shader := range job.Program.Shaders() {
		binary, err := b.compile(job, shader)
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

func (b *backend) compile(job *target.Job, shader *ir.Shader) (target.Binary, error) {
	state := &abi.State{Stage: shader.Stage, ConstantData: reuse.Cloned(shader.ConstantData), SharedBytes: int(shader.SharedSize)}
	lower.Configure(&b.rewriter.Builder, &ir.Capabilities{Scalar: true, Vec4: true})
	lower.BranchOnResources(&b.rewriter, shader, job.Program.Resources, abi.MaxSamplers)
	c := &b.selector.code
	var binary target.Binary
	for _, pass := range [...]struct {
		name string
		run  func() error
	}{
		{passSelect, func() error { return b.selector.run(job.Program, shader, state) }},
		{passVectorize, func() error { b.vectorizer.Run(&c.Func, c.commute); return nil }},
		{passUniforms, func() error { return b.uniforms.place(c, state) }},
		{passAllocate, func() error { return b.allocate(state, job.Validate) }},
		{passEncode, func() (err error) { binary, err = b.encode(state, job.Validate); return err }},
	} {
		if pass.name == passVectorize && !job.Enabled(pass.name) {
			continue
		}
		if err := pass.run(); err != nil {
			return binary, err
		}
		if err := job.Finished(pass.name, c); err != nil {
			return binary, err
		}
	}
	return binary, nil
}

// allocate fails where registers run out, since a vertex or a pixel has no memory of its own to spill to.
func (b *backend) allocate(state *abi.State, check bool) error {
	s := &b.selector
	used, ok := b.allocator.Allocate(&s.Func, abi.MaxTemps-s.arrayRegs)
	s.arrayBase = max(used, s.firstInput()+len(state.Inputs), 1)
	if state.HasIDs {
		s.arrayBase = max(s.arrayBase, len(state.Inputs)+1)
	}
	if state.Temps = s.arrayBase + s.arrayRegs; !ok || state.Temps > abi.MaxTemps {
		return ir.Unsupportedf("more than %d temporary registers", abi.MaxTemps)
	}
	for i, c := range s.outputCells {
		reg, _ := s.Place(c)
		state.Outputs[i].Reg = uint8(reg)
	}
	if check {
		return b.allocator.Check()
	}
	return nil
}

func (b *backend) encode(state *abi.State, check bool) (target.Binary, error) {
	program, loops := b.emitter.run(&b.selector.code)
	if len(program) > abi.MaxInstructions {
		return target.Binary{}, errTooLong
	}
	if check {
		if err := isa.Check(program, state.Temps, len(state.Uniforms)); err != nil {
			return target.Binary{}, errors.Join(errors.New("vivante: illegal code"), err)
		}
	}
	stats := []int64{int64(len(program)), int64(state.Temps), int64(vec4.Lanes * len(state.Uniforms)), int64(loops)}
	return target.Binary{Stage: state.Stage, Code: isa.Encode(program), Stats: stats, State: state}, nil
}

var errTooLong = ir.Unsupportedf("more instructions than a branch can reach")
