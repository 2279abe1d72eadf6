// Package adreno is the back end for the Qualcomm Adreno 630.
//
// A wave runs 64 or 128 fibers, each with scalar registers of its own, and a core runs more waves
// the fewer registers they use. Arithmetic has no interlocks: a slot in which a result is not ready
// must hold another instruction or a nop. Uniforms are operands, from a file of constants.
//
// The passes, in running order:
//
//   - The survey of each stage finds what it reads and writes. From those come the layouts that the
//     stages share, and the uniforms that are copied to constants.
//   - Selection walks a shader twice: for the preamble, which runs once a draw, and for the body.
//   - The scheduler fills delay slots, and the allocator packs the registers low.
//   - Emission turns regions into branches, pacing adds nops, waits and repeats, and the code is encoded.
package adreno

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/sim"
)

// Target describes the back end.
var Target = target.Target{
	Info:         target.Info{Name: "adreno", Hardware: "Qualcomm Adreno 630", Metrics: metrics[:], Halves: true},
	Capabilities: capabilities,
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses instructions and lays out messages."},
		{Name: passPreamble, Summary: "Does uniform arithmetic once a draw, during selection.", Optional: true},
		{Name: passPrefetch, Summary: "Starts texture reads before the shader, during selection.", Optional: true},
		{Name: passSchedule, Summary: "Orders instructions to hide latency within a register budget.", Optional: true},
		{Name: passSpill, Summary: "Keeps values in scratch memory when registers run out."},
		{Name: passAllocate, Summary: "Gives values their registers."},
		{Name: passPace, Summary: "Adds nops, waits and repeats, and encodes."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: isa.Disassemble,
	Simulate:    sim.New,
}

var capabilities = ir.Capabilities{
	Scalar: true,
	Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFLerp, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent, ir.OpIFindMSB,
		ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem, ir.OpIBitExtract, ir.OpUBitExtract, ir.OpBitInsert,
		ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4),
	HasHalves:       true,
	MaxAccessBytes:  16,
	MaxSubgroup:     abi.SubgroupSize,
	SamplerLacks:    ir.CubeGradients,
	LacksLocalIndex: true,
	NarrowAngles:    true,
}

// The passes.
const (
	passSelect   = "select"
	passPreamble = "preamble"
	passPrefetch = "prefetch"
	passSchedule = "schedule"
	passSpill    = "spill"
	passAllocate = "allocate"
	passPace     = "pace"
)
