package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A port is an input or an output: a variable, or a member of a block.
type port struct {
	mode         ir.Mode
	t            *typ   // for one vertex
	vertices     uint32 // the length of the array around it, if it is per-vertex
	openVertices *ir.Formula
	location     uint32

	own, parent decorationList // of the member and of its variable; or of the variable, and none
}

// isBuiltIn reports whether a variable, or the members of its block, have a meaning to the pipeline.
func (t *translator) isBuiltIn(d *def) bool {
	y := d.t.elem
	if y.isArray() {
		y = y.elem
	}
	return t.has(spv.DecorationBuiltIn, d.decorations) || len(y.members) > 0 && t.has(spv.DecorationBuiltIn, y.members[0].decorations)
}

// portOf returns a whole variable as a port.
func (t *translator) portOf(d *def) port {
	p := port{mode: ir.Input, t: d.t.elem, location: t.number(spv.DecorationLocation, d.decorations), own: d.decorations}
	if d.t.storage == spv.StorageOutput {
		p.mode = ir.Output
	}
	stage := t.Shader.Stage
	arrayed := stage == ir.TessControl || p.mode == ir.Input && (stage == ir.TessEval || stage == ir.Geometry) ||
		t.has(spv.DecorationPerVertexKHR, d.decorations)
	if arrayed && !t.isPerPatch(&p) {
		t.require(p.t.op == spv.OpTypeArray && p.t.length <= maxPatchVertices, "needs to be an array of at most 32 vertices")
		p.t, p.vertices, p.openVertices = p.t.elem, p.t.length, p.t.openLen
	}
	return p
}

func (t *translator) isPerPatch(p *port) bool {
	builtIn, y := spv.BuiltIn(t.number(spv.DecorationBuiltIn, p.own)), p.t
	for y.isArray() {
		y = y.elem
	}
	return t.has(spv.DecorationPatch, p.own, p.parent) || len(y.members) > 0 && t.has(spv.DecorationPatch, y.members[0].decorations) ||
		builtIn == spv.BuiltInTessLevelOuter || builtIn == spv.BuiltInTessLevelInner
}

func (t *translator) interfaceVariable(id spv.ID, d *def) {
	if t.isSystemValue(d, d.decorations) {
		d.kind = aSystemValue
		return
	}
	if t.has(spv.DecorationPerVertexKHR, d.decorations) {
		t.handOn(spv.Barycentrics)
		t.require(t.Shader.Stage == ir.Fragment && d.t.storage == spv.StorageInput, "is per-vertex, but no input of a fragment shader")
	}
	p := t.portOf(d)
	if (p.t.op != spv.OpTypeStruct || !t.has(spv.DecorationBlock, p.t.decorations)) && !t.hasOwnSettings(p.t) {
		d.value = t.pointTo(d.t, t.declarePort(&p))
		return
	}
	d.value, d.index = t.valueOf(d.t, ir.None), int32(len(t.memberVars))
	d.target = target{form: splitPointer, variable: id}
	t.spend(p.t.length * p.t.length)
	t.memberVars = append(t.memberVars, make([]ir.Value, len(p.t.members))...)
	for i, m := range p.t.members {
		if !t.has(spv.DecorationBuiltIn, m.decorations) || t.captures && t.has(spv.DecorationOffset, m.decorations) {
			t.memberOf(id, uint32(i))
		}
	}
}

// hasOwnSettings reports whether the members of a struct need variables of their own.
func (t *translator) hasOwnSettings(y *typ) bool {
	for _, m := range y.members {
		for _, kind := range [...]spv.Decoration{
			spv.DecorationBuiltIn, spv.DecorationLocation, spv.DecorationFlat, spv.DecorationNoPerspective,
			spv.DecorationCentroid, spv.DecorationSample,
		} {
			if t.has(kind, m.decorations) {
				return true
			}
		}
	}
	return false
}

// memberOf returns the variable for a member of an interface block. Built-in ones are declared when
// they are first used, since compilers list them all.
func (t *translator) memberOf(variable spv.ID, index uint32) ir.Value {
	d := t.def(variable)
	known := &t.memberVars[uint32(d.index)+index]
	if *known != ir.None {
		return *known
	}
	p := t.portOf(d)
	block := p.t
	if m := block.members[index]; p.vertices == 0 && t.isSystemValue(d, m.decorations) {
		return t.pointToSystemValue(m.decorations, m.t)
	}
	for i, m := range block.members[:index+1] {
		if location, ok := t.find(spv.DecorationLocation, m.decorations); ok {
			p.location = location
		} else if i > 0 && !t.has(spv.DecorationBuiltIn, m.decorations) {
			t.freeze(block.members[i-1].t)
			p.location += t.layOut(block, packed, 0).Fields[i-1].Type.Slots
		}
	}
	p.t, p.own, p.parent = block.members[index].t, block.members[index].decorations, p.own
	*known = t.declarePort(&p)
	return *known
}

func (t *translator) declarePort(p *port) ir.Value {
	t.require(t.Shader.Stage != ir.Compute, "is an input or an output of a compute shader")
	v := ir.Variable{Name: t.nameIn(p.own), Mode: p.mode, Type: t.sized(p.t, packed)}
	if builtIn, ok := t.find(spv.DecorationBuiltIn, p.own); ok {
		t.placeBuiltIn(&v, p, spv.BuiltIn(builtIn))
	} else {
		t.placeGeneric(&v, p)
	}
	if t.has(spv.DecorationInvariant, p.own, p.parent) && p.mode == ir.Output {
		v.Flags |= ir.Invariant
	}
	if stream := t.number(spv.DecorationStream, p.own, p.parent); t.Shader.Stage == ir.Geometry && p.mode == ir.Output {
		t.require(stream < maxStreams, "names a stream past the fourth")
		v.Stream = uint8(stream)
	}
	if offset, ok := t.find(spv.DecorationOffset, p.own); ok && t.captures && p.mode == ir.Output {
		t.capture(&v, p, offset)
	}
	if p.vertices > 0 {
		v.Type, v.Flags = ir.OpenArrayOf(v.Type, p.vertices, p.openVertices, 0), v.Flags|ir.PerVertex
	}
	return t.Var(t.Shader.NewVar(v))
}

const (
	maxStreams      = 4
	maxColorTargets = 8
)

func (t *translator) placeGeneric(v *ir.Variable, p *port) {
	stage, base := t.Shader.Stage, p.t
	for base.isArray() {
		t.require(base.length > 0, "is an array with no length")
		base = base.elem
	}
	if base != p.t && stage == ir.Fragment && t.hasOwnSettings(base) {
		unsupported("arrays of input blocks whose members are interpolated differently")
	}
	first, slots := ir.SlotGeneric, uint32(ir.SlotPatch-ir.SlotGeneric)
	switch {
	case stage == ir.Fragment && p.mode == ir.Output && t.number(spv.DecorationIndex, p.own) != 0:
		first, slots = ir.SlotSecondColor, 1
	case stage == ir.Fragment && p.mode == ir.Output:
		slots = maxColorTargets
	case t.isPerPatch(p):
		t.require(stage == ir.TessControl && p.mode == ir.Output || stage == ir.TessEval && p.mode == ir.Input, "cannot belong to a patch")
		first = ir.SlotPatch
	}
	location := p.location
	if uint64(location)+uint64(v.Type.Slots) > uint64(slots) {
		t.handOn("more locations than the interface between stages has")
		t.require(first != ir.SlotSecondColor && !t.captures, "does not fit the locations")
		location, v.FarLocation = 0, location
	}
	component, words := t.number(spv.DecorationComponent, p.own), uint32(base.leaf.Lanes()*max(base.leaf.Bytes()/4, 1))
	t.require(component == 0 || base.isNumeric() && component < 4 && component+words <= 4, "does not fit its location")
	v.Slot, v.Component = first+ir.Slot(location), uint8(component)
	if stage == ir.Fragment && p.mode == ir.Input {
		t.chooseInterpolation(v, p)
	}
}

func (t *translator) chooseInterpolation(v *ir.Variable, p *port) {
	switch {
	case t.has(spv.DecorationFlat, p.own, p.parent) || !isInterpolable(v.Type):
		v.Interp = ir.Flat
		return
	case t.has(spv.DecorationNoPerspective, p.own, p.parent):
		v.Interp = ir.NoPerspective
	}
	switch {
	case t.has(spv.DecorationSample, p.own, p.parent):
		v.Sampling, t.Shader.PerSample = ir.AtOwnSample, true
	case t.has(spv.DecorationCentroid, p.own, p.parent):
		v.Sampling = ir.AtCentroid
	}
}

func isInterpolable(t *ir.DataType) bool {
	for t.Kind == ir.Array || t.Kind == ir.Matrix {
		t = t.Elem
	}
	return t.Value.IsFloat() && t.Value.Bits() < 64 ||
		t.Kind == ir.Struct && !slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return !isInterpolable(f.Type) })
}

// capture sends an output to transform feedback.
func (t *translator) capture(v *ir.Variable, p *port, offset uint32) {
	buffer := t.number(spv.DecorationXfbBuffer, p.own, p.parent)
	t.require(buffer < uint32(len(t.out.CaptureStrides)), "names a feedback buffer past the fourth")
	if stride, ok := t.find(spv.DecorationXfbStride, p.own, p.parent); ok {
		t.out.CaptureStrides[buffer] = stride
	}
	c := ir.Capture{Slot: v.Slot, Component: v.Component, Buffer: uint8(buffer), Stream: v.Stream, Offset: offset}
	record := func(words int) {
		for ; words > 0; words -= 4 {
			c.Count = uint8(min(words, 4))
			t.out.Captures = append(t.out.Captures, c)
			c.Slot, c.Offset = c.Slot+1, c.Offset+4*uint32(c.Count)
		}
	}
	t.freeze(p.t)
	if v.Flags&ir.Compact != 0 {
		record(int(v.Type.Len))
		return
	}
	for _, leaf := range t.typesOfLeaves(p.t) {
		size := max(leaf.Bytes(), 4)
		c.Offset = ir.AlignUp(c.Offset, uint32(size))
		record(leaf.Lanes() * size / 4)
	}
}
