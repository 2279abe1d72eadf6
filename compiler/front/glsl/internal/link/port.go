package link

import (
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// MaxPorts limits the inputs, and the outputs, that a stage declares, whether or not it uses them.
const MaxPorts = 4096

// A port is an input or an output: a variable, or one member of a block.
type port struct {
	owner *ast.Var
	name  string
	typ   *types.Type // for one vertex. That of a member has the dimensions of its block's instance.
	*types.Qualifiers
	builtin types.Builtin
	used    bool

	peer      *port // on the other side of the interface
	placed    bool
	slot      ir.Slot
	component uint8
}

func (p *port) location() int { return p.Layout.Get(types.Location, -1) }

func (p *port) captured() bool { return p.Layout.Has(types.XfbOffset) }

// inside returns t within the array dimensions of outer.
func inside(outer, t *types.Type) *types.Type {
	if outer.Kind != types.Array {
		return t
	}
	return new(types.ArrayOf(inside(outer.Elem, t), outer.Len))
}

func (s *Stage) collectPorts() {
	for _, v := range s.Globals {
		list := &s.inputs
		if v.Mode == ast.Output {
			list = &s.outputs
		} else if v.Mode != ast.Input {
			continue
		}
		if len(*list) >= MaxPorts {
			v.Failf("the shader declares more than the limit of %d %ss", MaxPorts, v.Mode)
		}
		if !v.IsBlock() {
			*list = append(*list, port{owner: v, name: v.Name, typ: v.VertexType(), Qualifiers: &v.Qualifiers, builtin: v.Builtin, used: v.Active})
			continue
		}
		for i := range v.Type.Base().Fields {
			f := &v.Type.Base().Fields[i]
			*list = append(*list, port{
				owner: v, name: f.Name, typ: inside(v.VertexType(), f.Type), Qualifiers: &f.Qualifiers, builtin: f.Builtin, used: f.Used && v.Active,
			})
		}
	}
}

// linkInterfaces places the inputs and outputs of every stage, and declares them.
func (l *Linker) linkInterfaces() {
	var producer, lastShaper *Stage
	for _, s := range l.linked {
		s.collectPorts()
		if s.Shader.Stage == ir.Vertex {
			l.placeAttributes(s)
		} else {
			l.linkVaryings(producer, s)
		}
		if producer = s; s.Shader.Stage < ir.Fragment {
			lastShaper = s
		}
	}
	if producer == lastShaper {
		l.linkVaryings(producer, nil)
	} else {
		placeColors(producer)
	}
	if lastShaper != nil {
		l.capture(lastShaper)
	}
	for _, s := range l.linked {
		for i := range s.inputs {
			l.declarePort(s, &s.inputs[i], ir.Input)
		}
		for i := range s.outputs {
			l.declarePort(s, &s.outputs[i], ir.Output)
		}
	}
}

// declarePort makes the variable of a port. One that has no place is private to its shader.
func (l *Linker) declarePort(s *Stage, p *port, mode ir.Mode) {
	if !p.used && !p.owner.IsBlock() && (s.Shader.Stage != ir.Vertex || mode != ir.Input || !p.placed) && !p.captured() {
		return
	}
	v := ir.Variable{Name: p.name, Type: l.Types.Packed(p.typ)}
	if p.owner.PerVertex {
		v.Type = ir.ArrayOf(v.Type, uint32(p.owner.Type.Len), 0)
	}
	if p.builtin != 0 {
		p.placed, p.slot = true, builtin.Variables[p.builtin].Slot
	}
	if !p.placed {
		s.declare(p.owner, v)
		return
	}
	v.Mode, v.Slot, v.Component, v.Stream = mode, p.slot, p.component, uint8(p.Layout.Get(types.Stream, 0))
	if p.owner.PerVertex {
		v.Flags |= ir.PerVertex
	}
	if isCompact(p) {
		v.Flags |= ir.Compact
	}
	if mode == ir.Input && p.builtin != 0 && p.Qual&types.Interpolation != 0 {
		v.Flags |= ir.OwnInterp
	}
	if mode == ir.Output && (p.Is(types.Invariant) || p.owner.Unit.InvariantAll) {
		v.Flags |= ir.Invariant
	}
	if mode == ir.Output && p.peer != nil {
		v.Interp, v.Sampling = interpolation(p.peer)
	} else if s.Shader.Stage != ir.Vertex || mode == ir.Output {
		v.Interp, v.Sampling = interpolation(p)
	}
	if s.Shader.Stage == ir.Fragment && p.used && p.Is(types.Sample) {
		s.Shader.PerSample = true
	}
	s.declare(p.owner, v)
}

func isCompact(p *port) bool {
	return p.builtin != 0 && p.typ.Kind == types.Array && p.typ.Elem.IsScalar()
}

func interpolation(p *port) (interp ir.Interpolation, sampling ir.Sampling) {
	switch {
	case p.Is(types.Flat):
		return ir.Flat, ir.AtCenter
	case p.Is(types.NoPerspective):
		interp = ir.NoPerspective
	}
	switch {
	case p.Is(types.Sample):
		sampling = ir.AtOwnSample
	case p.Is(types.Centroid):
		sampling = ir.AtCentroid
	}
	return interp, sampling
}
