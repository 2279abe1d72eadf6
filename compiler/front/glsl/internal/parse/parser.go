// Package parse turns a source into a checked syntax tree, in one pass.
//
// GLSL declares everything before its use, so the parser resolves each name and types each
// expression as it reads it. It stops at the first fault, by way of pp.File.Failf.
package parse

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/arena"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits on a source, besides the preprocessor's.
const (
	MaxComponents = 1 << 20 // of one type
	MaxTypeDepth  = 32      // arrays and structs within each other
	MaxHeight     = 10000   // operators within each other, as in a long sum
	MaxMembers    = 4096    // fields of a struct, parameters or overloads of a function, labels of a switch
)

// A Folder evaluates constant expressions.
type Folder interface {
	// Fold returns the components of e, which last as long as e does.
	// The specialization constants in e are frozen at their defaults.
	Fold(e *ast.Expr) []uint64
	// Derive is like Fold, but returns the ids of those constants instead.
	Derive(e *ast.Expr) (components []uint64, open []uint32)
	// Default is like Derive, with no constant specialized.
	Default(e *ast.Expr) []uint64
	// Formula returns how such constants give an integer. It is nil if there are none, or if they had to be frozen.
	Formula(e *ast.Expr) *ir.Formula
	// FreezeLengths freezes those that give a type's arrays their lengths.
	FreezeLengths(t *types.Type)
}

// A Parser reads the sources of one program after another. The trees last until the next Reset.
type Parser struct {
	pp     pp.Preprocessor
	folder Folder
	words  []word // by Sym, for the symbols that the language defines

	*ast.Unit
	tokens []pp.Token
	at     int
	tok    pp.Token
	word   *word // of tok, if it is a keyword in this dialect
	depth  int

	specializations []front.Specialization

	scopes
	defaults
	body
	exprStack  []*ast.Expr
	varStack   []*ast.Var
	fieldStack []types.Field

	units     []*ast.Unit
	usedUnits int
	exprs     arena.Of[ast.Expr]
	exprLists arena.Of[*ast.Expr]
	stmts     arena.Of[ast.Stmt]
	vars      arena.Of[ast.Var]
	varLists  arena.Of[*ast.Var]
	funcs     arena.Of[ast.Func]
	funcLists arena.Of[*ast.Func]
	types     arena.Of[types.Type]
	fields    arena.Of[types.Field]
	layouts   arena.Of[types.Layout]
}

// Reset takes back the trees of the last program. It must come before the first Parse.
func (p *Parser) Reset(folder Folder, include front.Includer) {
	p.pp.Include = include
	if p.folder = folder; p.words == nil {
		p.pp.Init()
		p.defineWords()
	}
	p.pp.Symbols.Truncate(len(p.words))
	p.usedUnits = 0
	p.exprs.Reset()
	p.exprLists.Reset()
	p.stmts.Reset()
	p.vars.Reset()
	p.varLists.Reset()
	p.funcs.Reset()
	p.funcLists.Reset()
	p.types.Reset()
	p.fields.Reset()
	p.layouts.Reset()
}

// Parse reads and checks one source.
func (p *Parser) Parse(s *front.Source, o lang.Options) *ast.Unit {
	p.tokens = p.pp.Run(s, o)
	if p.usedUnits == len(p.units) {
		p.units = append(p.units, new(ast.Unit))
	}
	p.Unit = p.units[p.usedUnits]
	p.usedUnits++
	*p.Unit = ast.Unit{
		File: p.pp.File, Dialect: p.pp.Dialect, Globals: p.Globals[:0], Funcs: p.Funcs[:0],
		XfbStrides: [...]int{-1, -1, -1, -1},
	}
	p.exprStack, p.varStack, p.fieldStack = p.exprStack[:0], p.varStack[:0], p.fieldStack[:0]
	p.specializations = s.Specializations
	p.takeHints()
	p.startBody(nil)
	p.resetScopes(p.pp.Symbols.Len())
	p.resetDefaults()
	p.checkStage()

	p.at, p.depth = -1, 0
	for p.advance(); p.tok.Kind != pp.EOF; {
		if !p.accept(pp.Semicolon) {
			p.declaration()
		}
	}
	p.finish()
	return p.Unit
}

func (p *Parser) checkStage() {
	switch p.Stage {
	case ir.Geometry:
		p.require(lang.GeometryShaders, -1, "a geometry shader")
	case ir.TessControl, ir.TessEval:
		p.require(lang.Tessellation, -1, "a tessellation shader")
	case ir.Compute:
		p.require(lang.ComputeShaders, -1, "a compute shader")
	}
	if pos := p.pp.InvariantAll; pos >= 0 {
		if p.Stage == ir.Fragment && p.AtLeast(0, 300) {
			p.Failf(pos, "a fragment shader cannot make all outputs invariant")
		}
		p.InvariantAll = p.Has(lang.V120OrES)
	}
}

func (p *Parser) advance() {
	p.at = min(p.at+1, len(p.tokens)-1)
	t := p.tokens[p.at]
	p.tok, p.word = t, &plainName
	if int(t.Sym) < len(p.words) && p.words[t.Sym].keyword != notKeyword {
		p.classify(&p.words[t.Sym])
	}
}

// peek returns the kind of the token after the current one.
func (p *Parser) peek() pp.Kind { return p.tokens[min(p.at+1, len(p.tokens)-1)].Kind }

func (p *Parser) accept(k pp.Kind) bool {
	if p.tok.Kind != k {
		return false
	}
	p.advance()
	return true
}

func (p *Parser) acceptKeyword(k keyword) bool {
	if p.word.keyword != k {
		return false
	}
	p.advance()
	return true
}

func (p *Parser) expect(k pp.Kind) {
	if !p.accept(k) {
		p.unexpected(`"` + k.String() + `"`)
	}
}

func (p *Parser) unexpected(wanted string) {
	p.Failf(p.tok.Pos, "expected %s, found %s", wanted, p.pp.Describe(p.tok))
}

func (p *Parser) atName() bool { return p.tok.Kind == pp.Ident && p.word.keyword == notKeyword }

// name reads an identifier.
func (p *Parser) name() pp.Token {
	t := p.tok
	if !p.atName() {
		p.unexpected("a name")
	}
	p.advance()
	return t
}

func (p *Parser) text(t pp.Token) string { return p.pp.Symbols.Text(t.Sym) }

// token returns a name as if it stood at pos.
func (p *Parser) token(name string, pos pp.Pos) pp.Token {
	return pp.Token{Kind: pp.Ident, Sym: p.pp.Symbols.Intern(name), Pos: pos}
}

func (p *Parser) require(f lang.Feature, pos pp.Pos, what string) {
	if !p.Has(f) {
		p.Failf(pos, "%s %s", what, p.Requirement(f))
	}
}

func (p *Parser) nest() {
	if p.depth++; p.depth > pp.MaxNesting {
		p.Failf(p.tok.Pos, "nested more than %d deep", pp.MaxNesting)
	}
}

func (p *Parser) limitMembers(n int, pos pp.Pos, what string) {
	if n > MaxMembers {
		p.Failf(pos, "more than the limit of %d %s", MaxMembers, what)
	}
}

// pop moves the top of a stack, from base on, into an arena.
func pop[T any](stack *[]T, base int, to *arena.Of[T]) []T {
	list := to.Clone((*stack)[base:])
	*stack = (*stack)[:base]
	return list
}

// finish makes the checks that need the whole source.
func (p *Parser) finish() {
	var color, data, secondary, user *ast.Var
	userOutputs, distances := 0, 0
	for _, v := range p.Globals {
		if v.Name == "gl_ClipDistance" || v.Name == "gl_CullDistance" {
			if distances += max(v.Type.Len, v.Extent); distances > lang.MaxClipDistances {
				v.Failf("gl_ClipDistance and gl_CullDistance have more than %d elements together", lang.MaxClipDistances)
			}
		}
		if p.Stage != ir.Fragment || v.Mode != ast.Output {
			continue
		}
		if v.Builtin == 0 {
			userOutputs++
		}
		switch {
		case !v.Written:
		case v.Builtin == 0:
			user = v
		case v.Name == "gl_FragColor":
			color = v
		case v.Name == "gl_FragData":
			data = v
		case v.Name == "gl_SecondaryFragDataEXT":
			secondary = v
		}
	}
	for _, pair := range [...][2]*ast.Var{{color, data}, {color, user}, {data, user}, {color, secondary}} {
		if pair[0] != nil && pair[1] != nil {
			pair[1].Failf("a fragment shader cannot write both %s and %s", pair[0].Name, pair[1].Name)
		}
	}
	if p.ES && userOutputs > 1 {
		if i := slices.IndexFunc(p.Globals, lacksOutputLocation); i >= 0 && !p.Has(lang.DualSourceBlend) {
			p.Globals[i].Failf("%s needs a location, as there are several outputs", p.Globals[i].Name)
		}
	}
}

func lacksOutputLocation(v *ast.Var) bool {
	return v.Mode == ast.Output && v.Builtin == 0 && !v.Layout.Has(types.Location)
}
