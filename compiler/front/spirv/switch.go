package spirv

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A switchCase is a target of a switch, with the condition under which that is chosen.
type switchCase struct {
	to     place
	chosen ir.Value
	run    run
}

// maxChainedCases is the most cases that nest as ifs and elses.
const maxChainedCases = 32

// multiway translates a switch.
func (t *translator) multiway(r run) {
	base := len(t.cases)
	fallback := t.listCases()
	cases := t.cases[base:]
	fallsThrough := false
	for i := range cases {
		c := &cases[i]
		if c.run = r; i+1 < len(cases) {
			c.run = t.before(cases[i+1].to, c.to, r)
		}
		if t.isWithin(c.to, r) && slices.ContainsFunc(t.targetsOf(c.to, c.run.end), exits{c.run.end, r.end - 1}.has) {
			fallsThrough = true
		}
	}
	if fallsThrough || len(cases) > maxChainedCases {
		t.rowOfCases(cases, r)
	} else {
		t.chainOfCases(cases, fallback)
	}
	t.cases = t.cases[:base]
}

// listCases adds a case for each target, in order, and returns the default's target.
func (t *translator) listCases() place {
	selector, fallback, base := t.integer(0), t.placeOf(t.word(1)), len(t.cases)
	labelled := t.Bool(false)
	t.eachCase(selector, fallback, func(to place, value uint64) {
		chosen := t.Binary(ir.OpIEq, selector, t.Const(t.Type(selector), value))
		t.cases, labelled = append(t.cases, switchCase{to: to, chosen: chosen}), t.either(labelled, chosen)
	})
	t.cases = append(t.cases, switchCase{to: fallback, chosen: t.Unary(ir.OpNot, labelled)})
	slices.SortStableFunc(t.cases[base:], func(x, y switchCase) int { return cmp.Compare(x.to, y.to) })
	merged := t.cases[:base+1]
	for _, c := range t.cases[base+1:] {
		if last := &merged[len(merged)-1]; last.to == c.to {
			last.chosen = t.either(last.chosen, c.chosen)
		} else {
			merged = append(merged, c)
		}
	}
	t.cases = merged
	return fallback
}

// eachCase visits the values of the switch at the cursor that lead elsewhere than its default.
func (t *translator) eachCase(selector ir.Value, fallback place, visit func(to place, value uint64)) {
	scalar, step := t.Type(selector), t.caseWords()
	t.require(step == 2+scalar.Bits()/64, "has literals of the wrong size")
	t.spend(uint32(len(t.args)))
	for i := 2; i < len(t.args); i += step {
		if to := t.placeOf(t.word(i + step - 1)); to != fallback {
			visit(to, t.literal(i, scalar))
		}
	}
}

func (t *translator) either(x, y ir.Value) ir.Value {
	if t.isZero(x) {
		return y
	}
	return t.Binary(ir.OpOr, x, y)
}

// chainOfCases builds an if with a chain of elses, the last of which is the default.
func (t *translator) chainOfCases(cases []switchCase, fallback place) {
	var last switchCase
	for _, c := range cases {
		if c.to == fallback {
			last = c
			continue
		}
		t.If(c.chosen)
		t.arm(c.to, c.run)
		t.Else()
	}
	t.arm(last.to, last.run)
	for range len(cases) - 1 {
		t.EndIf()
	}
}

// rowOfCases builds one if after another. A case runs if it is chosen, or if one before fell into it.
func (t *translator) rowOfCases(cases []switchCase, r run) {
	for _, c := range cases {
		if t.isWithin(c.to, r) {
			flag := t.temporary(ir.Bool)
			t.blocks[c.to].fallenInto = flag
			t.Store(flag, t.Bool(false))
		}
	}
	for _, c := range cases {
		t.If(c.chosen)
		t.branch(c.to, r)
		t.Else()
		t.EndIf()
	}
	for _, c := range cases {
		if !t.isWithin(c.to, r) {
			continue
		}
		flag := t.blocks[c.to].fallenInto
		if t.blocks[c.to].fallenInto = ir.None; !t.isReached(c.to) {
			continue
		}
		t.If(t.Load(ir.Bool, flag))
		t.inRegion(c.to, run{c.run.end, exits{c.run.end, r.exits.last}})
		t.Else()
		t.EndIf()
	}
}
