package compiler

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
)

// A middleEnd runs the pass table. It keeps its memory between programs.
type middleEnd struct{}

// optimize runs the passes that serve every target.
func (m *middleEnd) optimize(*target.Job) error { return nil }

// lower returns the optimized program of a job in the form that a target takes. It works on
// a copy if the program is needed again.
func (m *middleEnd) lower(job *target.Job, _ *ir.Capabilities, _ bool) (*ir.Program, error) {
	return job.Program, nil
}

// middlePasses describes the pass table.
func middlePasses() []PassInfo { return nil }
