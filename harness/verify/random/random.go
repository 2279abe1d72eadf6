// Package random writes GLSL programs that have one right answer, to try the compiler on
// shapes that nobody's shaders happen to have.
//
// Programs are well defined by construction: every variable is initialized, divisors, shifts
// and indices are forced into range, loops count, and an expression has no side effects.
// Integers may take any value. Floats stay small, and where one decides a branch or is rounded
// it is either exact or nudged off the round numbers, so that rounding errors seldom matter.
// In the end each stage folds all its variables into its outputs, which keeps them live.
//
// Each program draws its own proportions, so some are deep in control flow, some are short of
// registers and some are nearly all arithmetic.
package random

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Program returns the .shader_test file that a seed stands for.
func Program(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.profile = profile{
		statements:  pick(g, 3, 6, 10, 16, 28),
		variables:   pick(g, 2, 3, 5, 8, 12, 40),
		operators:   pick(g, 1, 2, 2, 3),
		control:     pick(g, 0.1, 0.3, 0.5),
		floats:      pick(g, 0, 0.2, 0.5, 0.9),
		aggregates:  pick(g, 0, 0.15, 0.4),
		uniformity:  pick(g, 0.1, 0.3, 0.7),
		writesDepth: g.chance(0.2),
	}
	g.line("# Random program %d.", seed)
	g.line("[require]\nGLSL >= 4.50")
	g.declareShared()
	stages := pick(g, pipelines...)
	var inputs []varying
	for i, stage := range stages {
		if i > 0 && stage.name != "fragment" {
			g.statements, g.variables = g.statements/2+1, g.variables/2+1
		}
		inputs = g.shader(stage, inputs)
	}
	return g.text.String()
}

// A profile holds the proportions of one program.
type profile struct {
	statements  int     // of main, besides declarations
	variables   int     // that live through main
	operators   int     // the depth of an expression
	control     float64 // the share of statements that hold others
	floats      float64 // the share of variables that are floats
	aggregates  float64 // the share of variables that are arrays, matrices and structs
	uniformity  float64 // the share of conditions that all invocations agree on
	writesDepth bool
}

type generator struct {
	*rand.Rand
	profile
	text   strings.Builder
	indent int
	names  int

	structs  []*typ
	preamble []string   // the declarations that every stage starts with
	uniforms []variable // which those declare

	stage     *stage
	functions []function
	place
}

// A place is what code may refer to and do where it is being written.
type place struct {
	scope    []variable
	recent   []variable // expressions, by their text
	function *function  // nil in main
	depth    int
	trips    int  // how many times the code may run in one call of its function
	inLoop   bool // continue is allowed
	canBreak bool
	leave    func() // writes the statements that return, if that is allowed
}

type variable struct {
	name     string
	t        *typ
	writable bool
	uniform  bool // the same in all invocations
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) chance(p float64) bool { return g.Float64() < p }

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(&g.text, strings.Repeat("\t", g.indent)+format+"\n", args...)
}

// nest writes braces after a header, and forgets what the body declares.
func (g *generator) nest(header, footer string, body func()) {
	outer := g.place
	g.line("%s{", header)
	g.indent++
	g.depth++
	body()
	g.indent--
	g.line("}%s", footer)
	g.place = outer
}
