// Package abi is the state that a driver programs to run a shader on the Vivante GC7000L.
//
// A shader has no instructions for its interface. It finds each input in a temporary register when it
// starts, and leaves each output in one when it ends. The driver fills the uniform registers a word at
// a time, from a list that the compiler gives it, as Mesa's etnaviv does.
package abi

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// The limits of the hardware.
const (
	MaxTemps        = 64
	MaxInputs       = 16 // attributes, or varyings
	MaxSamplers     = 16 // of each stage
	MaxInstructions = 1<<15 - 1
	MaxGroup        = 1024 // invocations
	MaxSharedBytes  = 32 << 10
)

// MaxUniforms returns how many uniform registers a stage has.
func MaxUniforms(stage ir.Stage) int {
	if stage == ir.Vertex {
		return 256
	}
	return 64
}

// FirstSampler returns the number of a stage's first sampler.
func FirstSampler(stage ir.Stage) int {
	if stage == ir.Vertex {
		return MaxSamplers
	}
	return 0
}

// The fixed places in a fragment shader: its position arrives in t0, and its depth leaves in t0.z.
const (
	PositionReg = 0
	DepthLane   = 2
)

// The registers in which a compute shader finds its place in the workgroup, and that of the workgroup.
const (
	LocalIDReg = iota
	WorkgroupIDReg
)

// State is all that goes with a shader's code.
type State struct {
	Stage ir.Stage
	Temps int
	// Inputs are in consecutive registers: from t0 in a vertex shader, and from t1 in a fragment shader.
	Inputs, Outputs []Port
	// HasIDs puts the vertex's and the instance's number in x and y of the register after the inputs.
	HasIDs       bool
	Uniforms     [][4]Word
	Samplers     []Sampler
	ConstantData []byte
	SharedBytes  int
	// FrontCCW is the driver's own: whether front faces wind counter-clockwise. The code suits either.
	FrontCCW bool
}

// A Port is a register that holds a slot of the interface.
type Port struct {
	Slot           ir.Slot
	Reg            uint8
	Mask           isa.Mask
	Flat, Centroid bool
}

// A Sampler is a texture unit, with the resources that are bound to it.
type Sampler struct {
	Texture, Sampler uint32
	Target           bool // it has the first render target instead, for advanced blending
}

// A Word says what the driver puts in one lane of a uniform register.
type Word struct {
	Kind     WordKind
	Resource uint16
	Value    uint32
}

// A WordKind is a source of words.
type WordKind uint16

// The kinds of word.
const (
	Unused          WordKind = iota
	Literal                  // Value itself
	UniformWord              // the word at the byte offset Value of a default block
	BufferAddress            // where a buffer or a default block starts
	BufferSize               // its bytes
	ImageWord                // the word Value, of those below, that describes an image or a buffer texture
	SinkAddress              // a word that anything may be written to
	ConstantAddress          // where the shader's constant data starts
	TextureSize              // the extent Value of a texture
	TextureScale             // its reciprocal, as a float
	TextureLevels            // how many levels a texture has
	SamplerLevels            // the float Value, of those below, for the stage's unit Resource
	SystemValue              // the lane Value of the [ir.SystemValue] that Resource holds
	BackFace                 // what the facing register holds for a back face
)

// The description of an image, which is linear in memory. Its layers follow one another as further rows.
const (
	ImageAddress = iota
	ImagePitch
	ImageExtent // the width, and the rows in the high half
	ImageFormat
)

// How a sampler chooses levels, for code that must know which it will read.
const (
	LevelBias    = iota
	LeastLevel   // that it reads; 0 without a mip filter
	MostLevel    // likewise
	BlendsLevels // 1 or 0
)

func (w Word) String() string {
	switch w.Kind {
	case Unused:
		return "-"
	case Literal:
		return fmt.Sprintf("%#x", w.Value)
	case SystemValue:
		return fmt.Sprintf("%s(%d)", ir.SystemValue(w.Resource), w.Value)
	}
	name := [...]string{
		UniformWord: "uniform", BufferAddress: "address", ConstantAddress: "constants", TextureSize: "size",
		TextureScale: "scale", TextureLevels: "levels", SamplerLevels: "sampler", BackFace: "back_face",
		BufferSize: "bytes", ImageWord: "image", SinkAddress: "sink",
	}[w.Kind]
	return fmt.Sprintf("%s(%d,%d)", name, w.Resource, w.Value)
}

func (s *State) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "; %s, %d temps\n", s.Stage, s.Temps)
	for i, ports := range [...][]Port{s.Inputs, s.Outputs} {
		for _, p := range ports {
			fmt.Fprintf(&text, "; %s t%d%s: %s", [...]string{"in", "out"}[i], p.Reg, p.Mask, p.Slot)
			if p.Flat {
				text.WriteString(", flat")
			} else if p.Centroid {
				text.WriteString(", centroid")
			}
			text.WriteByte('\n')
		}
	}
	if s.HasIDs {
		fmt.Fprintf(&text, "; in t%d.xy__: vertex and instance\n", len(s.Inputs))
	}
	for i, words := range s.Uniforms {
		fmt.Fprintf(&text, "; u%d: %v\n", i, words)
	}
	for i, unit := range s.Samplers {
		bound := fmt.Sprintf("resource %d, sampled by %d", unit.Texture, unit.Sampler)
		if unit.Target {
			bound = "the render target"
		}
		fmt.Fprintf(&text, "; tex%d: %s\n", FirstSampler(s.Stage)+i, bound)
	}
	return text.String()
}
