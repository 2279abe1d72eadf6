// Package rogue is the back end for the PowerVR Rogue BXS-4-64.
//
// A task runs 32 instances, each with scalar registers of its own. It issues groups of operations, in
// which a comparison and a select, or two float operations, cost as much as one. Arithmetic is
// interlocked; memory, textures and varyings answer later, and need a fence. There is no stack of masks:
// each instance counts in a register how many regions must end before it runs again.
//
// The passes, in running order:
//
//   - Discards are gathered into one, and a survey finds what the shader reads and writes.
//   - Selection makes a group for each instruction, and lays out the shared registers as it goes.
//   - The scheduler lifts requests above other work, and the allocator packs the registers low.
//   - Emission turns regions into predicates or counters, joins groups, adds fences, and encodes.
package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/sim"
)

// The metrics, in the order of Mesa's statistics line. The last is ours.
const (
	statCodeSize = iota
	statScratch
	statSpills
	statTemps
	statVertexIn
	statLoops
	statGroups
	statMain
	statBitwise
	statControl
	statDataSize

	numStats
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "rogue",
		Hardware: "PowerVR Rogue BXS-4-64",
		Metrics: []target.Metric{
			statCodeSize: {Name: "code size"},
			statScratch:  {Name: "scratch size"},
			statSpills:   {Name: "spill count"},
			statTemps:    {Name: "temp count"},
			statVertexIn: {Name: "vtxin count"},
			statLoops:    {Name: "loop count"},
			statGroups:   {Name: "inst group count"},
			statMain:     {Name: "main inst group count"},
			statBitwise:  {Name: "bitwise inst group count"},
			statControl:  {Name: "control inst group count"},
			statDataSize: {Name: "data size"},
		},
	},
	Capabilities: capabilities,
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses instructions and lays out messages."},
		{Name: passSchedule, Summary: "Orders instructions to hide latency within a register budget.", Optional: true},
		{Name: passSpill, Summary: "Keeps values in scratch memory when registers run out."},
		{Name: passAllocate, Summary: "Gives values their registers."},
		{Name: passJoin, Summary: "Joins groups by pairing and repeating, during emission.", Optional: true},
		{Name: passEmit, Summary: "Lowers control flow, adds fences, and encodes."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: isa.Disassemble,
	Simulate:    sim.New,
}

var capabilities = ir.Capabilities{
	Scalar: true,
	Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFLerp, ir.OpFCeil, ir.OpFSign, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent,
		ir.OpFindLSB, ir.OpIFindMSB, ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem, ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4),
	LacksHalves:    true,
	FloatAtomics:   ir.AllFloatAtomics,
	Fuses:          true,
	MaxAccessBytes: 4 * isa.MaxBurst,
	SamplerLacks:   ir.SizeOfLevel,
	LacksLocalID:   true,
}

// The passes.
const (
	passSelect   = "select"
	passSchedule = "schedule"
	passSpill    = "spill"
	passAllocate = "allocate"
	passJoin     = "join"
	passEmit     = "emit"
)
