// Package abi describes what a driver programs for a shader on the PowerVR BXS-4-64.
//
// A task runs up to 32 instances. Before it starts, a program on the data sequencer fills its
// registers: the shared ones once a draw, with constants and copies of buffers; the vertex inputs for each
// instance; and the coefficients for each primitive or workgroup. There are no binding tables. The
// address of a buffer and the state of a texture are just more words in shared registers.
package abi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// The limits.
const (
	TaskSize       = 32
	MaxGroup       = 512
	MaxShared      = 1024
	MaxCommonWords = 511 * 16 // the coefficients of a workgroup
	MaxOutputs     = 256      // the dwords of a vertex
	MaxSamples     = 8
	// BufferWidth is the width of the 2D texture that stands for a buffer of texels.
	BufferWidth = 8192
	// groupTemps is the temporaries of all the instances that can wait at one barrier.
	groupTemps = 16384
)

// State is what a driver programs for one shader.
type State struct {
	Stage ir.Stage
	ir.Execution
	Temps int
	// Shared lists what the shared registers hold, from the first on, and VertexIn the vertex inputs.
	Shared   []Block
	VertexIn []Input
	// ScratchBytes is the private memory of each instance.
	ScratchBytes int
	// ConstantData is the buffer that [ConstantBuffer] stands for.
	ConstantData []byte

	// Outputs lists what a vertex shader writes at each address. The position always comes first.
	Outputs []Component

	// Planes lists a fragment shader's coefficients, in sets of [PlaneWords].
	Planes []Plane
	// Targets lists where it leaves its colours.
	Targets []Target
	// Feedback says that a fragment survives only if the shader tells the depth unit so.
	Feedback bool

	// Common lists what the first coefficients of a workgroup start as. It has CommonWords in all,
	// and after those any local memory that a kernel's arguments ask for.
	Common      []Block
	CommonWords int
	// Barriers says that all the tasks of a workgroup must be in the cluster at once.
	Barriers bool
}

// GroupSize returns the most invocations that a workgroup may have.
func (s *State) GroupSize() int { return cmp.Or(s.GroupInvocations(), MaxGroup) }

// MaxTemps returns the most temporaries that the shader can have.
func (s *State) MaxTemps() int {
	if !s.Barriers {
		return isa.NumTemps
	}
	return min(isa.NumTemps, groupTemps/int(ir.AlignUp(uint32(s.GroupSize()), TaskSize))&^7)
}

// A Component is a dword of the interface between stages.
type Component struct {
	Slot  ir.Slot
	Index uint8
}

func (c Component) String() string { return fmt.Sprintf("%s.%c", c.Slot, "xyzw"[c.Index]) }

// An Input is a component of an attribute, as 32 bits, or else a system value.
type Input struct {
	Component
	IsSystem bool
	System   ir.SystemValue
}

func (in Input) String() string {
	if in.IsSystem {
		return in.System.String()
	}
	return in.Component.String()
}

// A Plane is an input of a fragment shader. Its coefficients are the factors of x and y, the constant,
// and a spare. A smooth input is divided by w, and a flat one is its constant.
type Plane struct {
	Component
	Interp ir.Interpolation
}

// PlaneWords is the coefficients of a plane, and PlaneConstant the place of its constant.
const (
	PlaneWords    = 4
	PlaneConstant = 2
)

// The planes of the depth and of 1/w.
var (
	Depth    = Plane{Component{ir.SlotPosition, 2}, ir.NoPerspective}
	InverseW = Plane{Component{ir.SlotPosition, 3}, ir.NoPerspective}
)

func (p Plane) String() string {
	return p.Component.String() + [...]string{ir.Flat: " flat", ir.NoPerspective: " linear"}[p.Interp]
}

// A Target is a colour in a pixel's memory, from which the pixel back end converts it at the end of a
// tile. The first dwords of that memory are the pixel outputs, and each four more are in a tile buffer.
type Target struct {
	Slot   ir.Slot
	Mask   uint8 // of the components that are written
	Format ir.ImageFormat
	First  int
}

// Words returns the dwords that the colour takes.
func (t Target) Words() int { return t.Format.ChannelBits() / 8 }

func (t Target) String() string {
	return fmt.Sprintf("%s mask %x as %d bits at %d", t.Slot, t.Mask, t.Format.ChannelBits(), t.First)
}

func (s *State) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "; %d temporaries", s.Temps)
	if s.ScratchBytes != 0 {
		fmt.Fprintf(&text, ", %d bytes of scratch", s.ScratchBytes)
	}
	if s.CommonWords != 0 {
		fmt.Fprintf(&text, ", %d coefficients", s.CommonWords)
	}
	if s.Feedback {
		text.WriteString(", feedback")
	}
	text.WriteByte('\n')
	list(&text, "sh", s.Shared, Block.Words)
	list(&text, "cf", s.Common, Block.Words)
	list(&text, "cf", s.Planes, func(Plane) int { return PlaneWords })
	list(&text, "vi", s.VertexIn, func(Input) int { return 1 })
	list(&text, "out", s.Outputs, func(Component) int { return 1 })
	list(&text, "colour", s.Targets, func(Target) int { return 1 })
	return text.String()
}

func list[T fmt.Stringer](text *strings.Builder, bank string, items []T, words func(T) int) {
	at := 0
	for _, item := range items {
		fmt.Fprintf(text, "; %s%d: %s\n", bank, at, item)
		at += words(item)
	}
}
