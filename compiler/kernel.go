package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Kernel is what a runtime needs to know to dispatch an OpenCL kernel on one target.
type Kernel struct {
	Name string
	// Arguments lists those of the source, in order, and then any hidden ones.
	Arguments []ir.Argument
	// Resources lists what is bound. The first is the block of arguments, which has a Size.
	Resources []ir.Resource
	// WorkgroupSize is all zero unless the kernel requires one.
	WorkgroupSize [3]uint16
	// LocalBytes is the kernel's own local memory, after which comes what its arguments ask for.
	LocalBytes int
	// ScratchBytes is the private memory of each work-item that stayed out of registers. Spills come
	// on top of that, and are in each binary's State.
	ScratchBytes int

	constants []byte
}

// describeKernel returns nil for a program that is none.
func describeKernel(p *ir.Program) *Kernel {
	s := p.Shader(ir.Compute)
	if s == nil || !s.Kernel {
		return nil
	}
	return &Kernel{
		Name: strings.Clone(s.Entry().Name), Arguments: slices.Clone(p.Arguments), Resources: slices.Clone(p.Resources),
		WorkgroupSize: s.WorkgroupSize, LocalBytes: int(s.SharedSize), ScratchBytes: int(s.ScratchSize), constants: reuse.Cloned(s.ConstantData),
	}
}

// NewPrintBuffer returns what to bind for an [ir.PrintBuffer], with room for some bytes of records.
func NewPrintBuffer(room int) []byte { return opencl.NewPrintBuffer(room) }

// Printed returns the text that the kernel's calls of printf have left in its print buffer.
func (k *Kernel) Printed(buffer []byte) (string, error) { return opencl.Printed(buffer, k.constants) }

// String lists the arguments and the memory.
func (k *Kernel) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s: %d bytes of local memory, %d of scratch\n", k.Name, k.LocalBytes, k.ScratchBytes)
	for i, a := range k.Arguments {
		fmt.Fprintf(&text, "  argument %d: %v, %d bytes at %d", i, a.Kind, a.Size, a.Offset)
		if a.Resource != ir.ArgumentBlock {
			fmt.Fprintf(&text, ", resource %d", a.Resource)
		}
		if a.Name != "" {
			fmt.Fprintf(&text, " (%s)", a.Name)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
