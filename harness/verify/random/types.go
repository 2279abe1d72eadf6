package random

import (
	"fmt"
	"strings"
)

// A base is the type of a vector's components.
type base uint8

const (
	boolean base = iota
	signed
	unsigned
	float
)

// A typ is a scalar or a vector, an array or a matrix (which has an elem), or a struct (which has fields).
type typ struct {
	name   string
	base   base
	length int // of a vector, an array or a matrix
	elem   *typ
	fields []*typ
}

func (t *typ) isVector() bool { return t.elem == nil && t.fields == nil }

func vector(b base, length int) *typ {
	name := [...]string{"bool", "int", "uint", "float"}[b]
	if length > 1 {
		name = fmt.Sprint([...]string{"b", "i", "u", ""}[b], "vec", length)
	}
	return &typ{name: name, base: b, length: length}
}

func scalar(b base) *typ { return vector(b, 1) }

func arrayOf(elem *typ, length int) *typ {
	stem, _, _ := strings.Cut(elem.name, "[")
	return &typ{name: fmt.Sprintf("%s[%d]%s", stem, length, elem.name[len(stem):]), length: length, elem: elem}
}

func matrix(columns, rows int) *typ {
	return &typ{name: fmt.Sprintf("mat%dx%d", columns, rows), length: columns, elem: vector(float, rows)}
}

// parts returns the types of an aggregate's elements or fields, each with the suffix that selects it.
func (t *typ) parts() (types []*typ, selectors []string) {
	for i, f := range t.fields {
		types, selectors = append(types, f), append(selectors, fmt.Sprint(".m", i))
	}
	for i := 0; t.elem != nil && i < t.length; i++ {
		types, selectors = append(types, t.elem), append(selectors, fmt.Sprintf("[%d]", i))
	}
	return types, selectors
}

// holds reports whether some component has the base.
func (t *typ) holds(b base) bool {
	for _, f := range t.fields {
		if f.holds(b) {
			return true
		}
	}
	return t.elem != nil && t.elem.holds(b) || t.isVector() && t.base == b
}

func (g *generator) numberType() *typ {
	length := pick(g, 1, 1, 2, 3, 4, 4)
	if g.chance(g.floats) {
		return vector(float, length)
	}
	return vector(pick(g, signed, unsigned), length)
}

func (g *generator) anyType() *typ {
	if !g.chance(g.aggregates) {
		if g.chance(0.1) {
			return vector(boolean, pick(g, 1, 1, 2, 4))
		}
		return g.numberType()
	}
	switch kind := g.IntN(8); {
	case kind < 2 && len(g.structs) > 0:
		return pick(g, g.structs...)
	case kind == 2 && len(g.structs) > 0:
		return arrayOf(g.structs[0], 2)
	case kind == 3 && g.floats > 0:
		return matrix(2+g.IntN(3), 2+g.IntN(3))
	case kind == 4:
		return arrayOf(arrayOf(scalar(g.numberType().base), 3), 2)
	case kind == 5 && g.chance(0.4): // too long for registers
		return arrayOf(g.numberType(), pick(g, 17, 33))
	}
	return arrayOf(g.numberType(), 2+g.IntN(5))
}

// declareShared makes up the structs and the uniforms.
func (g *generator) declareShared() {
	declare := func(format string, args ...any) { g.preamble = append(g.preamble, fmt.Sprintf(format, args...)) }
	for range g.IntN(3) {
		s, members := &typ{name: g.newName("S")}, ""
		for i := range 1 + g.IntN(3) {
			f := g.numberType()
			if g.chance(0.2) {
				f = arrayOf(f, 2)
			} else if len(g.structs) > 0 && g.chance(0.2) {
				f = g.structs[0]
			}
			s.fields, members = append(s.fields, f), fmt.Sprintf("%s%s m%d; ", members, f.name, i)
		}
		g.structs = append(g.structs, s)
		declare("struct %s { %s};", s.name, members)
	}
	uniform := func(t *typ) string {
		v := variable{name: g.newName("u"), t: t, uniform: true}
		g.uniforms = append(g.uniforms, v)
		return fmt.Sprintf("%s %s;", t.name, v.name)
	}
	for _, t := range []*typ{vector(signed, 4), vector(unsigned, 2), vector(float, 4), g.anyType()} {
		declare("uniform %s", uniform(t))
	}
	if g.chance(0.5) {
		declare("layout(std140, %s) uniform Block { %s %s %s };", pick(g, "column_major", "row_major"),
			uniform(g.anyType()), uniform(arrayOf(g.numberType(), pick(g, 3, 8, 40))), uniform(g.anyType()))
	}
	declare("uniform sampler2D picture;")
	declare("uniform usampler2D table;")
	declare("uniform sampler2DArray layers; uniform sampler3D volume; uniform samplerCube sky; uniform sampler2DShadow shade;")
	declare("uniform sampler2D album[3]; uniform uint page;")
	declare("layout(rgba32i) readonly uniform iimage2D chart;")
	declare("layout(std430, binding = 2) readonly buffer Archive { ivec3 heads[4]; uint words[]; };")
}
