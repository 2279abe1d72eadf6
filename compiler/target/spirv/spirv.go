// Package spirv writes SPIR-V for Vulkan 1.3: a module for each stage.
//
// A driver compiles the module again, so there is no machine level. The IR arrives with its
// vectors and typed pointers, and three walks turn it into words:
//
//   - The legalizer rewrites what Vulkan lacks, such as bit fields of 64-bit integers.
//   - Selection goes backwards and covers the code with tiles. A tile is one instruction, and may
//     absorb a whole expression that a front end expanded, such as a matrix product. What no tile
//     asks for is never written, so it costs no type and no capability.
//   - Emission goes forwards and turns regions into blocks. Types, constants, variables and access
//     chains are made when they are first used.
//
// An OpenCL kernel arrives lowered instead, and the legalizer gives it pointers again: see kernel.go.
//
// Integers have no sign in the IR but do in SPIR-V, where few instructions care. Each value takes
// the sign that its users prefer, and is cast only where two needs meet.
package spirv

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
)

// The passes.
const (
	passLegalize = "legalize"
	passWrite    = "write"
)

// Target describes the back end.
var Target = target.Target{
	Info: target.Info{
		Name:     "spirv",
		Hardware: "Vulkan 1.3",
		Metrics:  []target.Metric{{Name: "inst"}, {Name: "loops"}, {Name: "code size"}, {Name: "frozen constants"}},
	},
	Capabilities: ir.Capabilities{
		Portable: true, HasAdvancedBlend: true, HasInt64: true, HasFloat64: true, MaxSubgroup: ir.MaxSubgroup,
		HasCopies: true, PicksSubgroup: true, Features: ir.AllFeatures, MinLod: ir.AnyMinLod,
		SamplerLacks: ir.Rectangles | ir.AnyOffset,
	},
	KernelCapabilities: &kernelCapabilities,
	Passes: []target.PassInfo{
		{Name: passLegalize, Summary: "Rewrites the bit operations and the choices of textures that Vulkan lacks, and gives a kernel's memory types."},
		{Name: passWrite, Summary: "Covers the code with instructions, and writes the module."},
	},
	NewBackend:  func() target.Backend { return new(backend) },
	Disassemble: disassemble,
}

// State says how to build a pipeline from a module.
type State struct {
	// Entry is the name of the entry point.
	Entry string
	// Descriptors lists the resources that the module uses.
	Descriptors []Descriptor
	// Moved lists the inputs and outputs whose location is not the one that their slot implies.
	Moved []Moved
	// Frozen lists the specialization constants that were given no value, and that the module
	// nevertheless lacks: its shape depends on them, so they have their defaults.
	Frozen []uint32
	// FramebufferSize says that the module expects the width and the height as two floats of push constants.
	FramebufferSize bool
	// Luminance says that an old function such as shadow2D gives (r, r, r, 1), whatever the depth texture mode.
	Luminance bool
	// SubgroupSize is the one that the pipeline must require, or 0.
	SubgroupSize int
}

// A Descriptor is the place of one of a program's resources.
type Descriptor struct {
	Resource              uint32          // its index in the program
	Kind                  ir.ResourceKind // push constants are the default block, and have no place
	Name                  string
	Set, Binding, Element uint32
}

// A Moved is a run of slots that starts at a location.
type Moved struct {
	Mode     ir.Mode
	Slot     ir.Slot
	Location uint32
}

func (s *State) String() string {
	var text strings.Builder
	for _, d := range s.Descriptors {
		if d.Kind == ir.DefaultBlock || d.Set == ir.HeapSet {
			continue
		}
		fmt.Fprintf(&text, "; resource %d %q: set %d, binding %d, element %d\n", d.Resource, d.Name, d.Set, d.Binding, d.Element)
	}
	for _, m := range s.Moved {
		fmt.Fprintf(&text, "; %v %v: location %d\n", m.Mode, m.Slot, m.Location)
	}
	for _, id := range s.Frozen {
		fmt.Fprintf(&text, "; specialization constant %d: frozen at its default\n", id)
	}
	if s.FramebufferSize {
		text.WriteString("; push constants: the size of the framebuffer\n")
	}
	if s.SubgroupSize != 0 {
		fmt.Fprintf(&text, "; requires subgroups of %d\n", s.SubgroupSize)
	}
	if s.Luminance {
		text.WriteString("; depth textures read as luminance\n")
	}
	return text.String()
}

type backend struct {
	legalizer legalizer
	emitter   emitter
}

// Compile implements [target.Backend].
func (b *backend) Compile(job *target.Job, binaries []target.Binary) (_ []target.Binary, err error) {
	defer ir.RecoverUnsupported(&err)
	for s := range job.Program.Shaders() {
		b.legalizer.run(job.Program, s)
	}
	if err := job.Finished(passLegalize, job.Program); err != nil {
		return nil, err
	}
	b.emitter.startProgram(job.Program)
	for s := range job.Program.Shaders() {
		binary := b.emitter.shader(s)
		if err := job.Finished(passWrite, listing(binary.Code)); err != nil {
			return nil, err
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

// unsupported gives up on the program.
func unsupported(feature string) { panic(&ir.UnsupportedError{Feature: feature + " in SPIR-V"}) }
