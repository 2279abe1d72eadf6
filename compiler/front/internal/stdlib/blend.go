package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// AdvancedBlend combines a fragment's colour with the one behind it, both premultiplied, as
// KHR_blend_equation_advanced defines. The equation is an i32 that names one of those allowed.
func (b Builder) AdvancedBlend(source, behind, equation ir.Value, allowed ir.BlendSet) ir.Value {
	as, ad := b.Extract(source, 3), b.Extract(behind, 3)
	m := blender{b, b.unpremultiplied(source), b.unpremultiplied(behind), equation, allowed}
	both := b.Mul(as, ad)
	onlySource, onlyBehind := b.Sub(as, both), b.Sub(ad, both)
	rgb := b.Add(b.Add(b.Mul(m.cs, onlySource), b.Mul(m.cd, onlyBehind)), b.Mul(m.choose(blendGroups), both))
	return b.Vec(b.Extract(rgb, 0), b.Extract(rgb, 1), b.Extract(rgb, 2), b.Add(as, onlyBehind))
}

func (b Builder) unpremultiplied(color ir.Value) ir.Value {
	alpha := b.Extract(color, 3)
	zero := b.Like(alpha, 0)
	return b.Mul(b.Slice(color, 0, 3), b.Select(b.Binary(ir.OpFEq, alpha, zero), zero, b.Unary(ir.OpFRcp, alpha)))
}

// A blender builds the colour of the part of a pixel that both the source and the destination cover.
type blender struct {
	Builder
	cs, cd   ir.Value
	equation ir.Value
	allowed  ir.BlendSet
}

// A blendGroup is the equations, up to a last one, that share their code.
type blendGroup struct {
	last  ir.BlendEquation
	build func(blender) ir.Value
}

var blendGroups = []blendGroup{
	{ir.BlendMultiply, func(m blender) ir.Value { return m.Mul(m.cs, m.cd) }},
	{ir.BlendExclusion, func(m blender) ir.Value {
		twice := m.Select(m.is(ir.BlendScreen), m.Float(ir.F32, 1), m.Float(ir.F32, 2))
		return m.Sub(m.Add(m.cs, m.cd), m.Mul(m.Mul(m.cs, twice), m.cd))
	}},
	{ir.BlendDarken, func(m blender) ir.Value { return m.Binary(ir.OpFMin, m.cs, m.cd) }},
	{ir.BlendLighten, func(m blender) ir.Value { return m.Binary(ir.OpFMax, m.cs, m.cd) }},
	{ir.BlendDifference, func(m blender) ir.Value { return m.Abs(m.Sub(m.cd, m.cs)) }},
	{ir.BlendHardLight, blender.hardLight},
	{ir.BlendColorDodge, func(m blender) ir.Value { return m.quotient(m.cd, m.inverse(m.cs)) }},
	{ir.BlendColorBurn, func(m blender) ir.Value { return m.inverse(m.quotient(m.inverse(m.cd), m.cs)) }},
	{ir.BlendSoftLight, blender.softLight},
	{ir.BlendLuminosity, blender.hsl},
}

// choose builds a chain of ifs over the groups that have an allowed equation.
func (m blender) choose(groups []blendGroup) ir.Value {
	for !m.allowed.HasUpTo(groups[0].last) {
		groups = groups[1:]
	}
	rest := m
	if rest.allowed = m.allowed.After(groups[0].last); rest.allowed == 0 {
		return groups[0].build(m)
	}
	m.If(m.isUpTo(groups[0].last))
	m.Else(groups[0].build(m))
	return m.EndIf(rest.choose(groups[1:]))[0]
}

func (m blender) is(e ir.BlendEquation) ir.Value {
	return m.Binary(ir.OpIEq, m.equation, m.Int(int(e)))
}

func (m blender) isUpTo(e ir.BlendEquation) ir.Value {
	return m.Binary(ir.OpILt, m.equation, m.Int(int(e)+1))
}

func (m blender) inverse(x ir.Value) ir.Value { return m.Sub(m.Like(x, 1), x) }

// quotient builds x/y in [0, 1]. It is 0 unless x is positive, and otherwise 1 unless y is.
func (m blender) quotient(x, y ir.Value) ir.Value {
	zero, one := m.Like(x, 0), m.Like(x, 1)
	return m.Select(m.Less(zero, x), m.Select(m.Less(x, y), m.Div(x, y), one), zero)
}

// hardLight also serves overlay, in which the destination chooses between multiplying and screening.
func (m blender) hardLight() ir.Value {
	chooser := m.Select(m.is(ir.BlendOverlay), m.cd, m.cs)
	product := m.Scale(m.Mul(m.cs, m.cd), 2)
	screened := m.Sub(m.Offset(m.Scale(m.Add(m.cs, m.cd), 2), -1), product)
	return m.Select(m.Less(m.Like(chooser, 0.5), chooser), screened, product)
}

func (m blender) softLight() ir.Value {
	cd, strength := m.cd, m.Offset(m.Scale(m.cs, 2), -1)
	dark := m.Mul(cd, m.Offset(m.Mul(m.Offset(m.Scale(cd, 16), -12), cd), 3))
	lighter := m.Select(m.Less(m.Like(cd, 0.25), cd), m.Sub(m.Unary(ir.OpFSqrt, cd), cd), dark)
	step := m.Select(m.Less(m.Like(cd, 0), strength), lighter, m.Mul(cd, m.inverse(cd)))
	return m.Add(cd, m.Mul(strength, step))
}

// hsl serves the four equations that take some of hue, saturation and luminosity from the source,
// and the rest from the destination.
func (m blender) hsl() ir.Value {
	isHue := m.is(ir.BlendHue)
	hue := m.Select(m.Binary(ir.OpOr, isHue, m.is(ir.BlendColor)), m.cs, m.cd)
	zero, one := m.Float(ir.F32, 0), m.Float(ir.F32, 1)

	// Work on the distances from grey, which a change of saturation only scales.
	chroma := m.Sub(hue, m.luminosity(hue))
	least, most := m.Combine(ir.OpFMin, chroma), m.Combine(ir.OpFMax, chroma)
	saturated := m.Select(isHue, m.cd, m.cs)
	have := m.Sub(m.Combine(ir.OpFMax, hue), m.Combine(ir.OpFMin, hue))
	want := m.Sub(m.Combine(ir.OpFMax, saturated), m.Combine(ir.OpFMin, saturated))
	scale := m.Select(m.isUpTo(ir.BlendSaturation), m.Select(m.Less(zero, have), m.Div(want, have), zero), one)

	// A colour that leaves the cube is drawn back towards its grey.
	grey := m.luminosity(m.Select(m.is(ir.BlendLuminosity), m.cs, m.cd))
	below, above := m.Neg(m.Mul(least, scale)), m.Mul(most, scale)
	within := func(room, reach ir.Value) ir.Value { return m.Select(m.Less(room, reach), m.Div(room, reach), one) }
	scale = m.Mul(scale, m.Mul(within(grey, below), within(m.inverse(grey), above)))
	return m.Add(grey, m.Mul(chroma, scale))
}

func (m blender) luminosity(rgb ir.Value) ir.Value {
	return m.Emit(ir.OpFDot, ir.F32, 0, rgb, m.Vec(m.Float(ir.F32, 0.30), m.Float(ir.F32, 0.59), m.Float(ir.F32, 0.11)))
}
