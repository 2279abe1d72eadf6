package spirv

import (
	"maps"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Library translates the functions that an OpenCL module exports, one at a time. It serves one
// goroutine at a time, and must not be copied after use.
type Library struct {
	Source front.Source

	builder    ir.Builder
	translator translator
}

// begin starts a function, and reads the module if it has not yet.
func (l *Library) begin(name string, out *ir.Program) *ir.Func {
	t := &l.translator
	out.Reset()
	t.Builder.Builder, t.source, t.out, t.inLibrary = &l.builder, &l.Source, out, true
	resumed := t.resumeAt != 0
	if !resumed {
		if t.scan(l.Source.Name, l.Source.Text); !t.kernel {
			panic(&front.Error{File: l.Source.Name, Message: "only an OpenCL module can be a library"})
		}
	}
	f := t.beginKernel(name, resumed)
	if t.exports == nil {
		t.exports = map[string]spv.ID{}
		for id, slot := range t.slots {
			if d := &t.defs[slot]; d.kind == aFunction {
				if name, imported := t.linkName(d); name != "" && !imported {
					t.exports[name] = spv.ID(id)
				}
			}
		}
	}
	return f
}

// Exports returns the names of the functions, sorted. The error is as for [Frontend.Compile].
func (l *Library) Exports() (names []string, err error) {
	defer front.Recover(&err)
	l.begin("", new(ir.Program))
	l.translator.resumeAt = spv.HeaderWords
	return slices.Sorted(maps.Keys(l.translator.exports)), nil
}

// Compile makes a function the first of out's compute shader, if the module exports it.
func (l *Library) Compile(name string, out *ir.Program) (found bool, err error) {
	defer front.Recover(&err)
	t, f := &l.translator, l.begin(name, out)
	id, found := t.exports[name]
	if found {
		t.seek(int(t.def(id).at))
		params, result := t.signature(id)
		f.Params, f.Result = params, result.leaf
		t.Start(t.Shader, f)
		t.valueState.reset()
		var arguments []value
		t.eachParameter(id, func(_ *def, y *typ) {
			first := len(t.leaves)
			for range y.leaves {
				t.leaves = append(t.leaves, f.Param(len(t.leaves)))
			}
			arguments = append(arguments, t.since(first, y))
		})
		t.Return(t.leavesOf(t.retypedAs(t.invoke(id, arguments), result))...)
	}
	t.resumeAt = spv.HeaderWords
	return found, nil
}

func (t *translator) retypedAs(v value, y *typ) value {
	t.result = y
	return t.retyped(v)
}
