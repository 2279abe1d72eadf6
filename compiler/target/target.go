package target

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Target is a kind of code that the compiler can make.
type Target struct {
	Info
	// Capabilities steer the shared passes that run before the back end.
	Capabilities ir.Capabilities
	// KernelCapabilities, if they are set, take their place for an OpenCL kernel.
	KernelCapabilities *ir.Capabilities
	// Passes lists the back end's own passes.
	Passes []PassInfo
	// NewBackend returns a back end for one goroutine.
	NewBackend func() Backend
	// Disassemble lists a binary's code.
	Disassemble func(code []byte) (string, error)
	// Simulate returns what executes a program, given one binary for each of its stages.
	Simulate func([]Binary) (gpu.Executor, error)
}

// CapabilitiesFor returns those that a program is lowered with.
func (t *Target) CapabilitiesFor(p *ir.Program) *ir.Capabilities {
	if s := p.Shader(ir.Compute); s != nil && s.Kernel && t.KernelCapabilities != nil {
		return t.KernelCapabilities
	}
	return &t.Capabilities
}

// A Backend turns lowered IR into binaries. It keeps its memory between programs.
type Backend interface {
	// Compile appends the binaries of every stage and variant, which share no memory with the back end.
	Compile(job *Job, binaries []Binary) ([]Binary, error)
}

// A Job is one program for a back end.
type Job struct {
	Program    *ir.Program
	Validate   bool
	ForceSpill bool
	*Monitor
}
