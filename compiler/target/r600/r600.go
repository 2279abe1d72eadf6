// Package r600 is the back end for AMD's Evergreen GPUs, as in the Radeon HD 5870 (Cypress).
//
// A wave of 64 invocations issues a group of up to five scalar instructions a cycle. The slot that an
// instruction takes fixes the channel of its result, and the channels of its operands decide whether the
// group has the ports to read them. So channels are chosen while groups are formed, and only the numbers of
// the registers are left to the allocator.
//
// The passes, in running order:
//
//   - The survey of each stage finds what it reads and writes, and from that the layouts that stages share.
//   - Selection makes scalar operations on cells that have neither channel nor register.
//   - Tying joins the cells that copies link, and those that a fetch or an export needs in one register.
//   - The scheduler forms groups and clauses, and gives each cell its channel.
//   - The allocator numbers the registers. If they do not suffice, all starts again with less freedom
//     for the scheduler, and then with spilling.
//   - Emission turns regions into operations on the branch stack, and encodes.
package r600

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
	"github.com/shaderdb/shaderdb/compiler/target/r600/sim"
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{Name: "r600", Hardware: "AMD Evergreen (Cypress)", Metrics: metrics[:]},
	Capabilities: ir.Capabilities{
		Scalar: true,
		Lacks: ir.Ops(ir.OpFDiv, ir.OpFPow, ir.OpFLerp, ir.OpFSign, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent,
			ir.OpIDiv, ir.OpUDiv, ir.OpIRem, ir.OpURem, ir.OpBitInsert, ir.OpIDot4, ir.OpUDot4, ir.OpIUDot4),
		PairedDoubles: ir.Ops(ir.OpFNeg, ir.OpFAbs, ir.OpFFract, ir.OpFAdd, ir.OpFMul, ir.OpFFma, ir.OpFMin, ir.OpFMax,
			ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFGe, ir.OpF2F),
		LacksHalves:     true,
		Fuses:           true,
		BranchCost:      32, // each of its clauses waits for the one before
		MaxAccessBytes:  16,
		SamplerLacks:    ir.CubeGradients | ir.AnyOffset | ir.VariableOffsets,
		LacksLocalIndex: true,
	},
	Passes: []target.PassInfo{
		{Name: passSelect, Summary: "Chooses instructions and lays out messages."},
		{Name: passSpill, Summary: "Keeps values in scratch memory when registers run out."},
		{Name: passTie, Summary: "Joins the values that must, or had better, share a register."},
		{Name: passBundle, Summary: "Forms groups and clauses, and chooses channels."},
		{Name: passDots, Summary: "Does chains of multiply-adds in one group, during bundling.", Optional: true},
		{Name: passAllocate, Summary: "Gives values their registers."},
		{Name: passEmit, Summary: "Lays out the control flow, and encodes."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: isa.Disassemble,
	Simulate:    sim.New,
}

// The passes.
const (
	passSelect   = "select"
	passSpill    = "spill"
	passTie      = "tie"
	passBundle   = "bundle"
	passDots     = "dots"
	passAllocate = "allocate"
	passEmit     = "assemble"
)

// The statistics. Those up to the stack are Mesa's.
const (
	statDwords = iota
	statRegs
	statGroups
	statLoops
	statCF
	statStack
	statInsts
	statSpills
	statFills
	numStats
)

var metrics = [numStats]target.Metric{
	{Name: "dw"}, {Name: "gprs"}, {Name: "alu_groups"}, {Name: "loops"}, {Name: "cf"}, {Name: "stack"},
	{Name: "inst"}, {Name: "spills"}, {Name: "fills"},
}
