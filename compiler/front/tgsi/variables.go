package tgsi

import (
	"encoding/binary"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// sharedBytes is the size given to a workgroup's memory, which the text leaves out: OpenGL's least limit.
const sharedBytes = 32 << 10

var (
	vec4 = ir.VectorOf(ir.F32.WithLanes(4), false)
	word = ir.VectorOf(ir.I32, true)
)

// declareVariables gives each register a variable: its own, or where its file is indexed, an
// array that it shares with the neighbours that are like it.
func (t *translator) declareVariables() {
	t.typeSamplers()
	for f := range systemValues {
		registers := t.files[f]
		for first := 0; first < len(registers); {
			r := run{first, 1}
			for r.first+r.count < len(registers) && t.continues(f, &registers[r.first+r.count-1], &registers[r.first+r.count]) {
				r.count++
			}
			if registers[first].at != 0 && (f != immediates || t.indirect[f]) && !t.isSystemInput(f, &registers[first]) {
				id := t.shader.NewVar(t.variable(f, r))
				for i := range r.count {
					registers[first+i].variable, registers[first+i].run = id, r
				}
			}
			first += r.count
		}
	}
}

func (t *translator) typeSamplers() {
	for i := range min(len(t.files[samplers]), len(t.files[views])) {
		sampler, view := &t.files[samplers][i], &t.files[views][i]
		if !sampler.typed {
			sampler.image = view.image
		}
		sampler.image.Texel, sampler.typed = view.image.Texel, true
	}
}

func (t *translator) continues(f file, previous, next *register) bool {
	alike := previous.at != 0 && next.at != 0 && previous.shape == next.shape
	if f != inputs && f != outputs {
		// Temporaries outside arrays are never indexed, unless the shader declares none.
		return alike && t.indirect[f] && (f != temporaries || next.array != 0 || !t.hasArrays)
	}
	if alike && next.semantic == "CLIPDIST" {
		return true
	}
	return alike && t.indirect[f] && (next.semantic == "" || next.semanticIndex == previous.semanticIndex+1)
}

func arrayOf(element *ir.DataType, r run) *ir.DataType {
	if r.count == 1 {
		return element
	}
	return ir.ArrayOf(element, uint32(r.count), 0)
}

func (t *translator) variable(f file, r run) ir.Variable {
	registers := t.files[f][r.first:][:r.count]
	v := ir.Variable{Name: fmt.Sprint(fileNames[f], r.first), Type: arrayOf(vec4, r)}
	switch f {
	case samplers, images:
		image, kind := registers[0].image, ir.SampledTexture
		if f == images {
			if kind = ir.Image; !image.IsStorage() {
				image.Format = ir.FormatUndeclared
			}
		}
		v.Mode, v.Type = ir.Uniform, arrayOf(ir.OpaqueOf(image), r)
		v.Handle = t.addResources(f, r, ir.Resource{Kind: kind, Image: image})
	case constants:
		length := 0
		for i := range registers {
			length = max(length, registers[i].length)
		}
		v.Mode, v.Type = ir.Uniform, arrayOf(block(v.Name, vec4, length), r)
		v.Resource = t.addResources(f, r, ir.Resource{Kind: ir.UniformBuffer, Size: vec4.Size * uint32(length)})
	case buffers:
		v.Mode, v.Type, v.Flags = ir.Storage, arrayOf(block(v.Name, word, 0), r), ir.Coherent
		v.Resource = t.addResources(f, r, ir.Resource{Kind: ir.StorageBuffer})
	case counters:
		v.Mode, v.Type, v.Flags = ir.Storage, arrayOf(block(v.Name, word, 0), r), ir.Coherent
		v.Resource = t.addResources(f, r, ir.Resource{Kind: ir.CounterBuffer})
	case memory:
		v.Mode, v.Type = ir.Shared, ir.ArrayOf(word, sharedBytes/word.Size, 0)
	case immediates:
		v.Mode = ir.Constant
		for i := range registers {
			v.Data, _ = binary.Append(v.Data, binary.LittleEndian, registers[i].lanes)
		}
	case inputs, outputs:
		t.placeVarying(&v, f, r)
	}
	return v
}

func block(name string, element *ir.DataType, length int) *ir.DataType {
	return ir.BlockOf(name, []ir.Field{{Name: "data", Type: ir.ArrayOf(element, uint32(length), 0)}})
}

// addResources adds a resource for each register of a run, and returns the index of the first.
func (t *translator) addResources(f file, r run, resource ir.Resource) uint32 {
	for i := r.first; i < r.first+r.count; i++ {
		resource.Name, resource.Binding = fmt.Sprintf("%s[%d]", fileNames[f], i), uint32(i)
		t.program.Resources = append(t.program.Resources, resource)
	}
	return uint32(len(t.program.Resources) - r.count)
}

// A semantic says how a register maps onto slots. Most are vectors; some are one lane of their
// register; the rest are arrays of scalars, four to a register.
type semantic struct {
	slot     ir.Slot
	slots    int
	scalar   ir.Type
	lane     int
	elements int
}

var semantics = map[string]semantic{
	"POSITION":       {slot: ir.SlotPosition, slots: 1},
	"COLOR":          {slot: ir.SlotColor, slots: 2},
	"BCOLOR":         {slot: ir.SlotBackColor, slots: 2},
	"FOG":            {slot: ir.SlotFogCoord, slots: 1},
	"TEXCOORD":       {slot: ir.SlotTexCoord, slots: 8},
	"PCOORD":         {slot: ir.SlotPointCoord, slots: 1},
	"CLIPVERTEX":     {slot: ir.SlotClipVertex, slots: 1},
	"GENERIC":        {slot: ir.SlotGeneric, slots: int(ir.SlotPatch - ir.SlotGeneric)},
	"PATCH":          {slot: ir.SlotPatch, slots: int(ir.NumSlots - ir.SlotPatch)},
	"PSIZE":          {slot: ir.SlotPointSize, slots: 1, scalar: ir.F32},
	"LAYER":          {slot: ir.SlotLayer, slots: 1, scalar: ir.I32},
	"VIEWPORT_INDEX": {slot: ir.SlotViewport, slots: 1, scalar: ir.I32},
	"PRIM_ID":        {slot: ir.SlotPrimitiveID, slots: 1, scalar: ir.I32},
	"STENCIL":        {slot: ir.SlotStencil, slots: 1, scalar: ir.I32, lane: 1},
	"SAMPLEMASK":     {slot: ir.SlotSampleMask, slots: 1, scalar: ir.I32, elements: 1},
	"CLIPDIST":       {slot: ir.SlotClipDistance, slots: 2, scalar: ir.F32, elements: maxDistances},
	"TESSOUTER":      {slot: ir.SlotTessOuter, slots: 1, scalar: ir.F32, elements: 4},
	"TESSINNER":      {slot: ir.SlotTessInner, slots: 1, scalar: ir.F32, elements: 2},
}

// semanticOf returns the mapping of an input or an output, or the zero one for any other register.
func (t *translator) semanticOf(f file, r *register) semantic {
	switch fragmentOutput := f == outputs && t.stage == ir.Fragment; {
	case f != inputs && f != outputs:
		return semantic{}
	case fragmentOutput && r.semantic == "POSITION":
		return semantic{slot: ir.SlotDepth, slots: 1, scalar: ir.F32, lane: 2}
	case fragmentOutput && r.semantic == "COLOR" && t.broadcasts && r.semanticIndex == 0:
		return semantic{slot: ir.SlotBroadcastColor, slots: 1}
	case fragmentOutput && r.semantic == "COLOR" || r.semantic == "":
		return semantics["GENERIC"]
	}
	s, ok := semantics[r.semantic]
	if !ok {
		panic(&ir.UnsupportedError{Feature: "the TGSI semantic " + r.semantic})
	}
	return s
}

// isSystemInput reports whether a register of the input file holds a system value.
func (t *translator) isSystemInput(f file, r *register) bool {
	return f == inputs && (t.stage == ir.Fragment && (r.semantic == "POSITION" || r.semantic == "FACE") ||
		t.stage != ir.Fragment && r.semantic == "PRIM_ID")
}

func (t *translator) placeVarying(v *ir.Variable, f file, r run) {
	first := &t.files[f][r.first]
	s, index := t.semanticOf(f, first), first.semanticIndex
	switch first.semantic {
	case "":
		index = r.first
	case "GENERIC":
		index = t.genericRank(f, index)
	}
	if index+r.count > s.slots {
		t.failAt(first.at-1, "a shader has at most %d registers of the semantic %s", s.slots, first.semantic)
	}
	v.Mode, v.Slot, v.Interp, v.Sampling = ir.Input, s.slot+ir.Slot(index), first.interp, first.sampling
	if f == outputs {
		v.Mode = ir.Output
	}
	if first.invariant {
		v.Flags |= ir.Invariant
	}
	t.shader.PerSample = t.shader.PerSample || first.sampling == ir.AtOwnSample
	if s.scalar != ir.Void {
		v.Type = ir.VectorOf(s.scalar, false)
	}
	if s.elements != 0 {
		length := min(s.elements, 4*r.count)
		if s.slot == ir.SlotClipDistance { // Cull distances follow the clip ones, and are treated as more of them.
			t.shader.ClipDistances, t.shader.CullDistances = uint8(length), 0
		}
		v.Type, v.Flags = ir.ArrayOf(v.Type, uint32(length), 0), v.Flags|ir.Compact
	}
	if first.perVertex {
		v.Type, v.Flags = ir.ArrayOf(v.Type, uint32(t.vertices(f)), 0), v.Flags|ir.PerVertex
	}
}

// genericRank numbers a file's generic varyings from 0, since drivers number them as they please.
func (t *translator) genericRank(f file, index int) (rank int) {
	for i := range t.files[f] {
		if r := &t.files[f][i]; r.semantic == "GENERIC" && r.semanticIndex < index {
			rank++
		}
	}
	return rank
}

const maxPatchVertices = 32

func (t *translator) vertices(f file) int {
	switch {
	case t.stage == ir.Geometry:
		return max(t.InputPrimitive.Vertices(), 1)
	case f == outputs:
		return max(int(t.OutputVertices), 1)
	}
	return maxPatchVertices
}
