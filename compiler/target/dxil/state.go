package dxil

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
)

// State says how to build a pipeline from a container.
type State struct {
	// Minor is the least minor version of shader model 6 that runs the program.
	Minor uint32
	// Flags say which optional features it needs.
	Flags    container.Flags
	Bindings []Binding
	// Inputs and Outputs list the signatures' elements, those for a whole patch among them.
	Inputs, Outputs []Varying
	// Threads is the size of a compute shader's workgroup.
	Threads [3]uint32
	// PatchVertices is the size of the patches that a hull or a domain shader takes.
	PatchVertices uint32
	// Luminance says that an old function such as shadow2D gives (r, r, r, 1), whatever the depth texture mode.
	Luminance bool
}

// A Varying is an element of a signature, with the place in the IR at which it starts.
type Varying struct {
	container.Element
	Slot      ir.Slot
	Component uint8
}

// A Binding is a range of registers, with what the application puts there.
type Binding struct {
	container.Range
	Content Content
	// Resource is the index in the program of what goes in the first register. The others follow it.
	Resource uint32
	Name     string
	// Texel is the type that a typed view is read as.
	Texel container.Component
	// Comparison marks a sampler that compares depths.
	Comparison bool
	// Measured marks a buffer whose size the shader reads. A root descriptor has none.
	Measured bool
}

// A Content says what a binding holds.
type Content uint8

// The contents.
const (
	// Resources are the program's own. A texture that comes with its sampler has a binding for each.
	Resources Content = iota
	// SystemValues is a constant buffer of what Direct3D does not tell a shader. See [SystemValueOffset].
	SystemValues
	// RenderTarget is a copy of the first one, for a shader that blends by itself.
	RenderTarget
	// AddressSpace holds the buffers that addresses reach. The high half of an address is the register.
	AddressSpace
)

// The register spaces that are no descriptor set.
const (
	PushConstantSpace = 240 + iota
	SystemSpace
	AddressedSpace
	HeapSpace // of Vulkan's descriptor heaps

	// ArraySpaces is the step from a set's space to that of the array at its binding 0, and on to the next binding's.
	ArraySpaces = 1 << 8
	// ViewSpaces is the step to the space of another view of the same registers.
	ViewSpaces = 1 << 24
)

// SystemValueBytes is the size of the buffer of [SystemValues].
const SystemValueBytes = 48

// SystemValueOffset returns where a value is in the buffer of [SystemValues], if it is there.
func SystemValueOffset(value ir.SystemValue) (offset uint32, ok bool) {
	switch value {
	case ir.SysFirstVertex:
		return 0, true
	case ir.SysBaseVertex:
		return 4, true
	case ir.SysBaseInstance:
		return 8, true
	case ir.SysDrawID:
		return 12, true
	case ir.SysNumWorkgroups:
		return 16, true
	case ir.SysViewIndex:
		return 28, true
	case ir.SysFramebufferSize:
		return 32, true
	case ir.SysBlendEquation:
		return 40, true
	}
	return 0, false
}

// RegisterLetters holds the letter that HLSL gives each class of register.
const RegisterLetters = "tubs"

func (b *Binding) String() string {
	place := fmt.Sprintf("%c%d", RegisterLetters[b.Class], b.Register)
	switch {
	case b.Count == container.Unbounded:
		place += " on"
	case b.Count > 1:
		place += fmt.Sprint(" to ", b.Last())
	}
	if b.Content != Resources {
		return fmt.Sprintf("%s, space %d: %s", place, b.Space, b.Name)
	}
	return fmt.Sprintf("%s, space %d: resource %d %q", place, b.Space, b.Resource, b.Name)
}

func (s *State) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "; shader model 6.%d\n", s.Minor)
	for _, feature := range s.Flags.Features() {
		fmt.Fprintf(&text, "; needs %s\n", feature)
	}
	if s.Threads[0] != 0 {
		fmt.Fprintf(&text, "; workgroups of %d x %d x %d\n", s.Threads[0], s.Threads[1], s.Threads[2])
	}
	if s.PatchVertices != 0 {
		fmt.Fprintf(&text, "; patches of %d vertices\n", s.PatchVertices)
	}
	for i, list := range [...][]Varying{s.Inputs, s.Outputs} {
		for _, v := range list {
			fmt.Fprintf(&text, "; %v %s%d", ir.Input+ir.Mode(i), v.Name, v.Index)
			if v.Row != container.Unpacked {
				fmt.Fprintf(&text, ", register %d.%s", v.Row, "xyzw"[v.Column:][:v.Columns])
			}
			if v.Slot != noSlot {
				fmt.Fprintf(&text, ": %v", v.Slot)
			}
			text.WriteByte('\n')
		}
	}
	for i := range s.Bindings {
		fmt.Fprintf(&text, "; %v\n", &s.Bindings[i])
	}
	if s.Luminance {
		text.WriteString("; depth textures read as luminance\n")
	}
	return text.String()
}
