package reduce

import (
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// IR is [Reduce] for the text form of IR. In SSA few lines can go while their values have uses, so it
// edits the program instead: it keeps one arm of each if, drops effects, and puts a constant or an
// operand in place of a value. What those leave unused goes with them.
func IR(text string, test Test) (string, error) {
	program, err := ir.Parse(text)
	if err != nil {
		return Lines(text, test) // the parser's refusal may be the failure
	}
	r := irReducer{test: test, text: text, program: program}
	for before := 0; before != len(r.text) && r.err == nil; {
		before = len(r.text)
		for shader := range program.Shaders() {
			for id := range shader.Funcs {
				r.shrink(shader.Stage, id)
			}
		}
	}
	if r.err != nil {
		return r.text, r.err
	}
	return Lines(r.text, test) // for the declarations
}

type irReducer struct {
	test    Test
	err     error
	text    string
	program *ir.Program // parsed from the text

	rewriter ir.Rewriter
}

// A simplifier builds something simpler in place of an instruction, and reports whether it could.
type simplifier func(c *ir.Copier, v ir.Value, in *ir.Inst) bool

// simplifiers go from coarse to fine.
var simplifiers = []simplifier{keepArm(true), keepArm(false), dropEffect, constant(1), constant(0), operand(0), operand(1), operand(2)}

// shrink tries each simplifier on shorter and shorter runs of a function's instructions.
func (r *irReducer) shrink(stage ir.Stage, id int) {
	end := func() ir.Value { return r.program.Shader(stage).Funcs[id].End() }
	for size := end(); size > 0; size /= 2 {
		for _, e := range simplifiers {
			for last := end(); last > 0 && r.err == nil; last = min(last-min(size, last), end()) {
				r.try(stage, id, editor{simplify: e, span: ir.Span{First: last - min(size, last), End: last}})
			}
		}
	}
}

func (r *irReducer) try(stage ir.Stage, id int, e editor) {
	text, ok := r.edited(stage, id, &e)
	if !ok || len(text) >= len(r.text) {
		return
	}
	program, err := ir.Parse(text)
	if err != nil {
		return
	}
	if ok, r.err = r.test(text); ok {
		r.text, r.program = text, program
	}
}

// edited returns the program's text after an edit, if that applies anywhere.
func (r *irReducer) edited(stage ir.Stage, id int, e *editor) (text string, ok bool) {
	defer func() {
		if recover() != nil { // the builder may be what is broken
			r.rewriter, ok = ir.Rewriter{}, false
		}
	}()
	var candidate ir.Program
	candidate.CopyFrom(r.program)
	shader := candidate.Shader(stage)
	if r.rewriter.Rewrite(shader, shader.Funcs[id], ir.OpRange(0, ir.NumOps-1), e); !e.applied {
		return "", false
	}
	r.rewriter.Rewrite(shader, shader.Funcs[id], ir.OpSet{}, nil) // drops what the edit left unused
	return candidate.String(), true
}

// An editor applies a simplifier within a span.
type editor struct {
	simplify simplifier
	span     ir.Span
	applied  bool
}

// Visit implements [ir.Visitor].
func (e *editor) Visit(c *ir.Copier, v ir.Value) bool {
	replaced := e.span.First <= v && v < e.span.End && e.simplify(c, v, c.Src.Inst(v))
	e.applied = e.applied || replaced
	return replaced
}

func keepArm(then bool) simplifier {
	return func(c *ir.Copier, v ir.Value, in *ir.Inst) bool {
		if in.Op == ir.OpIf {
			c.CopyIf(c.Src.If(v), c.Bool(then))
		}
		return in.Op == ir.OpIf
	}
}

func dropEffect(_ *ir.Copier, _ ir.Value, in *ir.Inst) bool {
	return in.Type == ir.Void && !in.Op.Is(ir.Structural|ir.Exit)
}

func isComputed(in *ir.Inst) bool {
	return in.Type != ir.Void && !in.Type.IsPointer() && !in.Op.Is(ir.Structural)
}

func constant(n uint64) simplifier {
	return func(c *ir.Copier, v ir.Value, in *ir.Inst) bool {
		switch {
		case !isComputed(in):
			return false
		case in.Type.IsFloat():
			c.Map(v, c.Float(in.Type, float64(n)))
		default:
			c.Map(v, c.Const(in.Type, n))
		}
		return true
	}
}

func operand(i int) simplifier {
	return func(c *ir.Copier, v ir.Value, in *ir.Inst) bool {
		args := c.Src.Args(v)
		fits := isComputed(in) && i < len(args) && c.Src.Type(args[i]) == in.Type
		if fits {
			c.Map(v, c.Mapped(args[i]))
		}
		return fits
	}
}
