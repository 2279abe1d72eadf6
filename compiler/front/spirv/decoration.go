package spirv

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A decoration is a link in the list of an id or a member.
type decoration struct {
	kind          spv.Decoration
	member, value uint32
	next          decorationList
}

// A decorationList is the place of its first link, or 0 if it is empty.
type decorationList uint32

// nameDecoration stands for a debug name. Its value is the word at which that starts.
const nameDecoration = ^spv.Decoration(0)

// maxDecorations bounds what groups can multiply to.
const maxDecorations = 1 << 22

func (m *module) link(list *decorationList, d decoration) {
	m.require(len(m.decorations) < maxDecorations, "makes too many decorations")
	m.volatile = m.volatile || d.kind == spv.DecorationVolatile
	d.next, *list = *list, decorationList(len(m.decorations))
	m.decorations = append(m.decorations, d)
}

// annotate reads a name or a decoration.
func (m *module) annotate() {
	target := m.def(m.take())
	switch m.op {
	case spv.OpName:
		m.link(&target.decorations, decoration{kind: nameDecoration, value: uint32(m.at + 2)})
		m.takeText()
	case spv.OpMemberName:
		m.link(&target.memberDecorations, decoration{kind: nameDecoration, member: m.take(), value: uint32(m.at + 3)})
		m.takeText()
	case spv.OpDecorate, spv.OpDecorateID:
		m.decorate(target, decoration{kind: spv.Decoration(m.word(0)), value: m.optional(1)})
	case spv.OpMemberDecorate:
		m.link(&target.memberDecorations, decoration{member: m.word(0), kind: spv.Decoration(m.word(1)), value: m.optional(2)})
	default:
		for len(m.args) > 0 {
			m.applyGroup(target.decorations, m.def(m.take()))
		}
	}
}

func (m *module) applyGroup(group decorationList, target *def) {
	var member uint32
	if m.op == spv.OpGroupMemberDecorate {
		member = m.take()
	}
	for ; group != 0; group = m.decorations[group].next {
		switch d := m.decorations[group]; {
		case d.kind == nameDecoration:
		case m.op == spv.OpGroupDecorate:
			m.decorate(target, d)
		default:
			d.member = member
			m.link(&target.memberDecorations, d)
		}
	}
}

func (m *module) decorate(target *def, d decoration) {
	switch d.kind {
	case spv.DecorationRelaxedPrecision:
		target.flags |= ir.Relaxed
	case spv.DecorationNoContraction:
		target.flags |= ir.Exact
	case spv.DecorationAliased:
		m.aliases = true
	case spv.DecorationNonUniform:
		target.flags |= ir.NonUniform
	case spv.DecorationFPFastMathMode:
		if target.fast = allowsEverything(spv.FastMath(d.value)); !target.fast {
			target.flags |= ir.Exact
		}
	case spv.DecorationLinkageAttributes:
		// Its value is the word at which its instruction starts.
		if d.value = uint32(m.at); m.op == spv.OpDecorate && len(m.args) > 2 {
			m.link(&target.decorations, d)
		}
	default:
		m.link(&target.decorations, d)
	}
}

// allowsEverything reports whether a fast-math mode allows all that the IR does to an instruction that is not exact.
func allowsEverything(mode spv.FastMath) bool {
	const all = spv.FastMathNotNaN | spv.FastMathNotInf | spv.FastMathNSZ | spv.FastMathAllowRecip |
		spv.FastMathAllowContract | spv.FastMathAllowReassoc
	return mode&spv.FastMathFast != 0 || mode&all == all
}

// find returns the value of a decoration in the first list that has it.
func (m *module) find(kind spv.Decoration, lists ...decorationList) (value uint32, ok bool) {
	for _, list := range lists {
		for ; list != 0; list = m.decorations[list].next {
			if d := &m.decorations[list]; d.kind == kind {
				return d.value, true
			}
		}
	}
	return 0, false
}

func (m *module) has(kind spv.Decoration, lists ...decorationList) bool {
	_, ok := m.find(kind, lists...)
	return ok
}

// hasValue reports whether a decoration, which may be given several times, has a value.
func (m *module) hasValue(kind spv.Decoration, value uint32, list decorationList) bool {
	for ; list != 0; list = m.decorations[list].next {
		if d := &m.decorations[list]; d.kind == kind && d.value == value {
			return true
		}
	}
	return false
}

// number returns the value of a decoration, or 0.
func (m *module) number(kind spv.Decoration, lists ...decorationList) uint32 {
	value, _ := m.find(kind, lists...)
	return value
}

func (m *module) nameIn(list decorationList) string {
	at, ok := m.find(nameDecoration, list)
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(m.text[4*at:], "\x00")
	return name
}
