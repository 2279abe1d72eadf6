// Package abi is the state that a driver programs to run shaders on the Mali-400.
//
// The vertex processor reads attributes and writes varyings by their numbers. Varying 0 is the position,
// which the shader has already taken to the window: x, y and depth, and then 1/w. The pixel processor
// interpolates varyings when it asks for them, and leaves its results in registers that the state names.
// Both find their uniforms in rows of four, which the driver converts to floats and, for pixels, to halves.
package abi

import (
	"fmt"
	"math"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// The limits of the hardware.
const (
	MaxAttributes = 16
	MaxVaryings   = 12 // besides the position
	MaxSamplers   = 16
	MaxStackRows  = 512 // past which a half float cannot hold the offset of a lane
)

// MaxUniforms returns how many rows of uniforms a stage has. A vertex shader's temporaries are among them.
func MaxUniforms(stage ir.Stage) int {
	if stage == ir.Vertex {
		return 304
	}
	return 2048
}

// MaxInverseW bounds the 1/w that leaves a vertex shader, which the clipper needs to be finite.
const MaxInverseW = 1e10

// State is all that goes with a shader's code.
type State struct {
	Stage      ir.Stage
	Attributes []Attribute
	Varyings   []ir.Slot // that a vertex shader writes, or a fragment shader reads
	Uniforms   [][4]Word
	Samplers   []Sampler
	Outputs    []Output // of a fragment shader
	StackRows  int      // of each pixel

	// Unrounded is no part of the hardware's state. It holds each constant field of a fragment shader, in
	// order, as it was before it became halves, so that a simulator can tell rounding errors from faults.
	Unrounded [][4]float32
}

// An Attribute is a vertex input. The hardware converts integers to floats as it fetches them.
type Attribute struct {
	Slot    ir.Slot
	Integer bool
}

// A Sampler is a texture descriptor.
type Sampler struct {
	Texture, Sampler uint32
	Nearest          bool // it reads single texels, whatever the application's sampler says
}

// An Output is a register that holds a colour when the shader stops, or the depth in its first lane.
type Output struct {
	Slot ir.Slot
	pp.Dst
}

// A Word says what the driver puts in one lane of a row of uniforms.
type Word struct {
	Kind     WordKind
	Resource uint16
	Value    uint32
}

// A WordKind is a source of words.
type WordKind uint16

// The kinds of word.
const (
	Unused         WordKind = iota
	Literal                 // the float whose bits are Value
	Float                   // the float at the byte offset Value of a buffer
	Integer                 // likewise an integer or a boolean
	TextureSize             // the extent Value of a texture
	TextureScale            // its reciprocal
	TextureLevels           // how many levels a texture has
	SystemValue             // the lane Value of the [ir.SystemValue] that Resource holds
	ViewportScale           // along the axis Value
	ViewportOffset          // likewise
	PointSizeLimit          // the least for a Value of 0, the most for 1
	Temporary               // nothing: the vertex shader writes it
)

// Half returns the half float that stands for a number. A finite one stays finite.
func Half(x float32) uint16 {
	const greatest = 65504
	if !math.IsInf(float64(x), 0) {
		x = min(max(x, -greatest), greatest)
	}
	return uint16(ir.EncodeFloat(float64(x), 16))
}

func (w Word) String() string {
	switch w.Kind {
	case Unused:
		return "-"
	case Literal:
		return fmt.Sprint(math.Float32frombits(w.Value))
	case Temporary:
		return "temporary"
	case SystemValue:
		return fmt.Sprintf("%s(%d)", ir.SystemValue(w.Resource), w.Value)
	}
	name := [...]string{
		Float: "float", Integer: "integer", TextureSize: "size", TextureScale: "scale", TextureLevels: "levels",
		ViewportScale: "viewport_scale", ViewportOffset: "viewport_offset", PointSizeLimit: "point_size_limit",
	}[w.Kind]
	if w.Kind >= ViewportScale {
		return fmt.Sprintf("%s(%d)", name, w.Value)
	}
	return fmt.Sprintf("%s(%d,%d)", name, w.Resource, w.Value)
}

func (s *State) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "; %s\n", s.Stage)
	for i, a := range s.Attributes {
		if fmt.Fprintf(&text, "; attribute %d: %s", i, a.Slot); a.Integer {
			text.WriteString(", integer")
		}
		text.WriteByte('\n')
	}
	for i, slot := range s.Varyings {
		fmt.Fprintf(&text, "; varying %d: %s\n", i, slot)
	}
	for i, words := range s.Uniforms {
		fmt.Fprintf(&text, "; uniform %d: %v\n", i, words)
	}
	for i, unit := range s.Samplers {
		if unit.Nearest {
			fmt.Fprintf(&text, "; sampler %d: resource %d, unfiltered\n", i, unit.Texture)
		} else {
			fmt.Fprintf(&text, "; sampler %d: resource %d, sampled by %d\n", i, unit.Texture, unit.Sampler)
		}
	}
	for _, o := range s.Outputs {
		fmt.Fprintf(&text, "; output %s%s: %s\n", o.Reg, o.Mask, o.Slot)
	}
	if s.StackRows > 0 {
		fmt.Fprintf(&text, "; stack: %d rows\n", s.StackRows)
	}
	return text.String()
}
