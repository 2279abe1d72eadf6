// Package xe is the back end for Intel Xe-LP (Gfx12, Tiger Lake).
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
		MaxAccessBytes: 16,
	},
	Simulate:   sim.New,
	NewBackend: func() target.Backend { return new(backend) },
}

type backend struct{}

func (*backend) Compile(*target.Job, []target.Binary) ([]target.Binary, error) {
	return nil, &ir.UnsupportedError{Feature: "code generation"}
}
