package spirv

import (
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// returned is the result of the call being translated.
type returned struct {
	t    *typ
	exit place
	// A return from outside any region is the only one, and gives its value as it is.
	value    value
	direct   bool
	carriers ir.VarID
	carried  bool
}

func (t *translator) callInstruction() value {
	base, result := len(t.arguments), t.result
	for i := 1; i < len(t.args); i++ {
		t.arguments = append(t.arguments, t.lookUpWhole(t.word(i)))
	}
	v := t.invoke(t.word(0), t.arguments[base:])
	t.arguments, t.result = t.arguments[:base], result
	return t.retyped(v)
}

// invoke translates the body of a function where the translation stands.
func (t *translator) invoke(id spv.ID, arguments []value) value {
	function := t.def(id)
	if function.kind != aFunction {
		t.fail("needs %%%d to be a function", id)
	}
	t.require(function.call == 0, "makes a function call itself")
	at, caller := t.cursor, t.frame
	if t.kernel && function.index == 0 {
		if name, imported := t.linkName(function); imported {
			return t.callImport(id, name, arguments)
		}
		t.planBlocks(function)
	} else if function.index == 0 {
		t.orderBlocks(function)
	}
	first := place(function.index)
	exit := t.blocks[first].exit
	t.seek(int(function.at))
	t.calls++
	t.frame = frame{call: t.calls, block: first, regionEnd: endOfModule, firstLoop: len(t.loops), returned: returned{t: t.typeOf(t.word(0)), exit: exit}}
	function.call = t.call
	for t.next() && t.op != spv.OpLabel {
		if t.op == spv.OpFunctionParameter {
			t.require(len(arguments) > 0 && sameShape(arguments[0].t, t.typeOf(t.word(0))), "is given no argument of its type")
			t.define(t.word(1), t.def(t.word(1)), t.passed(t.def(t.word(1)), arguments[0]))
			arguments = arguments[1:]
		}
	}
	if t.kernel {
		t.translatePlan(first, exits{first, exit})
	} else {
		t.translateRun(first, run{exit, only(exit)}, false)
	}
	r := t.returned
	t.cursor, t.frame, function.call = at, caller, 0
	switch {
	case r.direct:
		return r.value
	case r.carried:
		return t.readCarriers(r.carriers, r.t)
	}
	return t.undefined(r.t)
}

// leave translates a return.
func (t *translator) leave(r run) place {
	t.noteResult()
	return t.goTo(t.returned.exit, r)
}

// noteResult gives the call the value of the return at the cursor, if that has one.
func (t *translator) noteResult() {
	switch result := &t.returned; {
	case t.op == spv.OpReturn:
	case t.regionEnd == endOfModule && !result.carried:
		result.value, result.direct = t.lookUpWhole(t.word(0)), true
	default:
		if !result.carried {
			result.carriers, result.carried = t.newCarriers(result.t), true
		}
		t.fillCarriers(result.carriers, t.storable(t.operand(0), result.t))
	}
}
