// Package xe is the back end for Intel Xe-LP (Gfx12, Tiger Lake).
//
// A thread runs 8, 16 or 32 invocations as the channels of each instruction, in 128 registers of
// eight dwords. The hardware masks channels through structured control flow, but tracks no
// dependencies, and does everything that is not arithmetic by sending messages.
//
// The passes, in running order:
//
//   - The survey of each stage finds what it reads and writes. From those come the layouts that
//     the stages share and the uniforms that are pushed into registers.
//   - Selection makes code that has no SIMD width: a cell is a dword for each channel.
//   - The scheduler, the assignment of flags, the spiller and the allocator work on that code. One
//     allocation serves both SIMD8 and SIMD16; SIMD32 needs a tighter one.
//   - Emission expands the code to a width, the scoreboard adds its waits, and it is encoded.
package xe

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/xe/sim"
)

// The metrics, in the order of Mesa's statistics line.
const (
	statInstructions = iota
	statLoops
	statCycles
	statSpills
	statFills
	statSends
	statCodeSize

	numStats
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "xe",
		Hardware: "Intel Xe-LP (Tiger Lake)",
		Metrics: []target.Metric{
			statInstructions: {Name: "inst"},
			statLoops:        {Name: "loops"},
			statCycles:       {Name: "cycles"},
			statSpills:       {Name: "spills"},
			statFills:        {Name: "fills"},
			statSends:        {Name: "sends"},
			statCodeSize:     {Name: "code size"},
		},
	},
	Capabilities: ir.Capabilities{
		Scalar: true,
		Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFLerp, ir.OpFCeil, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent,
			ir.OpFindLSB, ir.OpIFindMSB),
		Features:         ir.AllFeatures,
		FloatAtomics:     ir.ComparingAtomics,
		WideAtomics:      true,
		Fuses:            true,
		MaxAccessBytes:   16,
		MinLod:           ir.SomeMinLod,
		SamplerLacks:     ir.CubeProjection | ir.CubeGradients | ir.AnyOffset | ir.VariableOffsets | ir.SizeOfLevel,
		PicksSubgroup:    true,
		KernelLocalID:    true,
		LacksLocalID:     true,
		UniformResources: true,
	},
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses instructions and lays out messages."},
		{Name: passScalars, Summary: "Does uniform arithmetic once a thread, during selection.", Optional: true},
		{Name: passSchedule, Summary: "Orders instructions to hide latency within a register budget.", Optional: true},
		{Name: passFlags, Summary: "Gives conditions their flag registers."},
		{Name: passSpill, Summary: "Keeps values in scratch memory when registers run out."},
		{Name: passAllocate, Summary: "Gives values their registers."},
		{Name: passEncode, Summary: "Expands to a SIMD width, adds the scoreboard's waits, and encodes."},
		{Name: passSIMD32, Summary: "Adds a SIMD32 variant of a fragment shader that waits on memory.", Optional: true},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: disassemble,
	Simulate:    sim.New,
}

// The passes.
const (
	passSelect   = "select"
	passScalars  = "scalar_registers"
	passSchedule = "schedule"
	passFlags    = "flags"
	passSpill    = "spill"
	passAllocate = "allocate"
	passEncode   = "encode"
	passSIMD32   = "simd32"
)
