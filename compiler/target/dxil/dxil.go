// Package dxil writes DXIL for Direct3D 12: a checksummed container for each stage.
//
// A driver compiles the program again, so there is no machine level. But DXIL is scalar and has no
// typed memory, so unlike SPIR-V it takes the IR as hardware does: unrolled, linked and lowered.
//
//   - A tessellation control shader is split into the two functions of a hull shader.
//   - The legalizer rewrites what Direct3D lacks, such as stores of bytes and roots of doubles.
//   - The inputs and outputs of neighbouring stages are given the same registers.
//   - Selection goes backwards, and notes what each instruction really needs: a subtraction needs no
//     negation, and a double that is made of two words no 64-bit integer.
//   - Emission goes forwards and turns regions into blocks. Types, constants, functions, resources
//     and handles are made when they are first used, and the shader model rises with them.
//
// Package llvm turns the result into bitcode, and package container wraps that.
package dxil

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// The passes.
const (
	passLegalize = "legalize_dxil"
	passWrite    = "write_dxil"
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "dxil",
		Hardware: "Direct3D 12, shader model 6",
		// Bytes say little of what a driver will make: one call takes more of them than the two instructions that it replaces.
		Metrics: []target.Metric{{Name: "inst"}, {Name: "loops"}, {Name: "code size", Direction: target.Neutral}, {Name: "resources"}},
	},
	Capabilities: capabilities,
	Passes: []target.PassInfo{
		{Name: passLegalize, Summary: "Splits hull shaders, and rewrites the arithmetic and the accesses that Direct3D lacks."},
		{Name: passWrite, Summary: "Lays out signatures and bindings, and writes the bitcode and its container."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: disassemble,
}

var capabilities = ir.Capabilities{
	Scalar: true, Recompiled: true, HasInt64: true, HasFloat64: true, BindsArrays: true,
	Lacks: ir.Ops(ir.OpFPow, ir.OpFLerp, ir.OpFSign, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent,
		ir.OpIMulHigh, ir.OpUMulHigh, ir.OpIFindMSB, ir.OpBitInsert, ir.OpIUDot4),
	MaxAccessBytes: 16,
	PicksSubgroup:  true,
	MaxSubgroup:    ir.MaxSubgroup,
	SamplerLacks:   ir.Rectangles | ir.AnyOffset | ir.VariableOffsets,
}

// A stage is a shader in the form that is written.
type stage struct {
	*ir.Shader
	patchFunc *ir.Func // of a hull shader
	halves    bool     // it computes in 16 bits, and does not only keep values so

	inputs, outputs traffic
	systemValues    uint64 // a bit for each that it reads
	streams         uint32 // a bit for each that it emits to
	verticesRead    uint32 // the least that an input patch can have
	indexesVertices bool
}

// functions returns those that are written, in order.
func (s *stage) functions() (list [2]*ir.Func, n int) {
	if s.patchFunc != nil {
		return [2]*ir.Func{s.patchFunc, s.Entry()}, 2
	}
	return [2]*ir.Func{s.Entry()}, 1
}

func (s *stage) reads(value ir.SystemValue) bool { return s.systemValues>>value&1 != 0 }

type backend struct {
	legalizer legalizer
	splitter  hullSplitter
	emitter   emitter
	stages    [ir.NumStages]stage
}

// Compile implements [target.Backend].
func (b *backend) Compile(job *target.Job, binaries []target.Binary) (_ []target.Binary, err error) {
	defer ir.RecoverUnsupported(&err)
	p, stages := job.Program, b.stages[:0]
	for s := range p.Shaders() {
		stages = append(stages, stage{Shader: s})
		next := &stages[len(stages)-1]
		if s.Stage == ir.TessControl {
			next.patchFunc = b.splitter.split(b.legalizer.start(), s)
		}
		b.legalizer.run(p, next)
		next.surveyInterface(p)
	}
	var legalized fmt.Stringer = p
	if p.Shader(ir.TessControl) != nil {
		legalized = withPatchFunc{p, &b.splitter.patch}
	}
	if err := job.Finished(passLegalize, legalized); err != nil {
		return nil, err
	}
	for i := range stages {
		binary := b.emitter.shader(p, stages, i)
		if err := job.Finished(passWrite, (*listing)(&b.emitter.written)); err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

// lacks gives up on the program.
func lacks(feature string) { panic(&ir.UnsupportedError{Feature: "Direct3D lacks " + feature}) }

func disassemble(code []byte) (string, error) {
	bitcode, err := container.Bitcode(code)
	if err != nil {
		return "", err
	}
	return llvm.List(bitcode, func(first uint64) string { return operations[min(first, uint64(numOpcodes))].label })
}

// A withPatchFunc is a program whose hull shader has been split. It can be shown, but no longer run.
type withPatchFunc struct {
	program *ir.Program
	patch   *ir.Func
}

func (w withPatchFunc) String() string {
	s := w.program.Shader(ir.TessControl)
	s.Funcs = append(s.Funcs[:1:1], w.patch)
	defer func() { s.Funcs = s.Funcs[:1:1] }()
	return w.program.String()
}

// A listing is a container that is disassembled only if someone looks.
type listing []byte

func (l *listing) String() string {
	text, err := disassemble(*l)
	if err != nil {
		return err.Error()
	}
	return text
}
