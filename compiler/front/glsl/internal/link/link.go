// Package link joins the sources of a program. It merges those of each stage, matches the stages
// with each other, and gives every input, output and uniform its place, as a variable of the IR.
// What remains for lowering is the code.
package link

import (
	"cmp"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/memory"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Stage is the sources of one stage, merged.
type Stage struct {
	Shader      *ir.Shader
	Units       []*ast.Unit
	Globals     []*ast.Var // one for each name
	Main        *ast.Func
	Subroutines []*ast.Func
	Layout      types.Layout

	perVertex       [2]*types.Type // as in ast.Unit
	inputs, outputs []port
}

// failf reports a fault of the stage as a whole.
func (s *Stage) failf(format string, args ...any) { s.Units[0].Failf(-1, format, args...) }

// A Linker links one program after another.
type Linker struct {
	Types  memory.Types
	stages [ir.NumStages]Stage
	linked []*Stage

	out           *ir.Program
	version       lang.Version // the newest of any source
	strict        bool
	pipeline      bool
	names         map[name]*ast.Var
	functions     map[string][]*ast.Func
	uniforms      []uniform
	unsizedLength int
	firsts        map[name]int // indices into uniforms
}

// A name identifies a global. Blocks have a name space for each mode, and everything else shares one.
type name struct {
	text  string
	space ast.Mode
}

func nameOf(v *ast.Var) name {
	if v.IsBlock() {
		return name{v.InterfaceName(), v.Mode}
	}
	return name{text: v.Name}
}

// Reset starts a program.
func (l *Linker) Reset() {
	if l.names == nil {
		l.names, l.functions, l.firsts = map[name]*ast.Var{}, map[string][]*ast.Func{}, map[name]int{}
	}
	l.Types.Reset()
	for i := range l.stages {
		s := &l.stages[i]
		*s = Stage{Units: s.Units[:0], Globals: s.Globals[:0], Subroutines: s.Subroutines[:0], inputs: s.inputs[:0], outputs: s.outputs[:0]}
	}
	l.linked, l.version = l.linked[:0], lang.Version{}
}

// Add puts a source in the program.
func (l *Linker) Add(u *ast.Unit) {
	if v := l.version; v.Number != 0 && (u.ES != v.ES || u.ES && (u.Number == 100) != (v.Number == 100)) {
		u.Failf(-1, "%s cannot be linked with %s", u.Version, v)
	}
	if u.Number > l.version.Number {
		l.version = u.Version
	}
	l.stages[u.Stage].Units = append(l.stages[u.Stage].Units, u)
}

// Link adds a shader to out for each stage, with its interface and no code, and returns the stages in order.
func (l *Linker) Link(p *front.Program, out *ir.Program) []*Stage {
	l.out, l.strict, l.pipeline = out, p.Strict, p.Pipeline
	l.unsizedLength = cmp.Or(p.UnsizedLength, front.DefaultUnsizedLength)
	for stage := range ir.NumStages {
		if s := &l.stages[stage]; len(s.Units) > 0 {
			s.Shader = out.NewShader(stage)
			l.linked = append(l.linked, s)
			l.mergeStage(s)
		}
	}
	l.checkStages()
	l.linkInterfaces()
	l.linkUniforms()
	return l.linked
}

func (l *Linker) has(stage ir.Stage) bool { return l.stages[stage].Shader != nil }

func (l *Linker) checkStages() {
	for _, s := range l.linked {
		switch stage := s.Shader.Stage; {
		case stage == ir.Compute && len(l.linked) > 1:
			s.failf("a compute shader cannot be linked with other stages")
		case l.out.Separable || stage == ir.Compute || len(l.linked) == 1 && !l.strict:
		case stage != ir.Fragment && !l.has(ir.Vertex):
			s.failf("a %s shader needs a vertex shader", stage)
		case stage == ir.TessControl && !l.has(ir.TessEval), stage == ir.TessEval && l.version.ES && !l.has(ir.TessControl):
			s.failf("a %s shader needs the other tessellation stage", stage)
		}
	}
}

// declare adds the IR's variable for v to a stage.
func (s *Stage) declare(v *ast.Var, variable ir.Variable) {
	if id := s.Shader.NewVar(variable); v.ID == 0 {
		v.ID = id + 1
	}
}
