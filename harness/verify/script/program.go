package script

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Program is what an application can learn of linked shaders. It outlives their IR.
type Program struct {
	linkage      *gpu.Linkage
	resources    []ir.Resource
	uniforms     map[string]location // by the first part of their names
	attributes   map[string]location
	vertexInputs []location // the vectors of the attributes, in no order
	subroutines  [ir.NumStages][]string

	readsUndefined bool // see [gpu.Env]
}

// A location is a variable, or a part of one.
type location struct {
	typ              *ir.DataType
	resource, offset uint32
	handle           uint32 // the resource of the first opaque object
	slot             ir.Slot

	// A member of an array of blocks is in one of several resources, which its name does not tell apart.
	inBlockArray bool
}

// Reflect describes a program.
func Reflect(p *ir.Program) *Program {
	r := &Program{
		linkage: gpu.NewLinkage(p), resources: slices.Clone(p.Resources), readsUndefined: p.ReadsUndefined(),
		uniforms: make(map[string]location), attributes: make(map[string]location),
	}
	for i := range r.resources {
		r.resources[i].Data = slices.Clone(r.resources[i].Data)
	}
	for s := range p.Shaders() {
		r.subroutines[s.Stage] = slices.Clone(s.Subroutines)
		for _, v := range s.Vars {
			at := location{typ: v.Type, resource: v.Resource, offset: v.Offset, handle: v.Handle, slot: v.Slot}
			switch {
			case v.Mode == ir.Uniform:
				r.addUniform(v.Name, at)
			case v.Mode == ir.Input && s.Stage == ir.Vertex:
				r.attributes[v.Name] = at
			}
		}
	}
	if p.Shader(ir.Vertex) == nil {
		r.addFixedAttributes()
	}
	for _, at := range r.attributes {
		r.vertexInputs = at.vectors(r.vertexInputs)
	}
	return r
}

func (p *Program) addUniform(name string, at location) {
	block := at.typ
	for block.Kind == ir.Array {
		block = block.Elem
	}
	switch {
	case !block.Block:
		p.uniforms[name] = at
	case name != "":
		at.typ, at.inBlockArray = block, block != at.typ
		p.uniforms[block.Name] = at
	default:
		for i := range block.Fields {
			p.uniforms[block.Fields[i].Name] = at.member(&block.Fields[i])
		}
	}
}

func (p *Program) addFixedAttributes() {
	add := func(name string, slot ir.Slot) {
		p.attributes[name] = location{typ: ir.VectorOf(ir.F32.WithLanes(4), false), slot: slot}
	}
	add("gl_Vertex", ir.SlotPosition)
	add("gl_Color", ir.SlotColor)
	add("gl_SecondaryColor", ir.SlotColor+1)
	for set := range gpu.TexCoordSets {
		add(texCoordName(set), ir.SlotTexCoord+ir.Slot(set))
	}
}

func texCoordName(set int) string { return "gl_MultiTexCoord" + strconv.Itoa(set) }

func (l location) member(f *ir.Field) location {
	l.typ, l.offset, l.handle, l.slot = f.Type, l.offset+f.Offset, l.handle+f.Resource, l.slot+ir.Slot(f.Slot)
	return l
}

func (l location) element(i uint32) location {
	e := l.typ.Elem
	l.typ, l.offset, l.handle, l.slot = e, l.offset+i*l.typ.Stride, l.handle+i*e.Resources, l.slot+ir.Slot(i*e.Slots)
	return l
}

// find follows a name such as "lights[2].color" from one of the roots. That of an array stands for its first element.
func find(roots map[string]location, name string) (location, bool) {
	end := strings.IndexAny(name+".", ".[")
	at, ok := roots[name[:end]]
	for rest := name[end:]; ok && rest != ""; rest = rest[end:] {
		end = 1 + strings.IndexAny(rest[1:]+".", ".[")
		at, ok = at.step(rest[:end])
	}
	for ok && at.typ.Kind == ir.Array {
		at = at.element(0)
	}
	return at, ok
}

// step takes a selector such as ".color" or "[2]".
func (l location) step(selector string) (location, bool) {
	if field, ok := strings.CutPrefix(selector, "."); ok {
		i := slices.IndexFunc(l.typ.Fields, func(f ir.Field) bool { return f.Name == field })
		if i < 0 {
			return l, false
		}
		return l.member(&l.typ.Fields[i]), true
	}
	i, err := strconv.ParseUint(strings.Trim(selector, "[]"), 10, 32)
	if err != nil || l.typ.Kind != ir.Array || uint32(i) >= l.typ.Len {
		return l, false
	}
	return l.element(uint32(i)), true
}

// vectors appends the scalars and vectors that an attribute is made of.
func (l location) vectors(list []location) []location {
	if l.typ.Kind == ir.Vector {
		return append(list, l)
	}
	for i := range l.typ.Len {
		list = l.element(i).vectors(list)
	}
	return list
}

// attributeAt returns the slot of a generic location. OpenGL gives one location to a vector of
// doubles that takes two slots.
func (p *Program) attributeAt(index int) ir.Slot {
	slot := ir.SlotGeneric
	for range index {
		wide := slices.ContainsFunc(p.vertexInputs, func(v location) bool { return v.slot == slot && v.typ.Slots > 1 })
		if slot++; wide {
			slot++
		}
	}
	return slot
}
