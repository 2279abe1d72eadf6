// Package rule reads the algebraic rules, for their compiler and their test.
//
// A rule is one line:
//
//	name: pattern => replacement  if guard && guard  for F/G in flt/fge fge/flt
//
// Both sides are nests of ops. In a pattern, a lower-case name matches any value and a capital
// any constant; a name that appears twice matches the same value. 1.0 is a float of any size,
// and 1 an integer or a boolean. Both orders of a commutative op's operands are tried.
//
// A guard is Go. Its calls, and those in the replacement that name no op, go to methods of the
// builder; t is the type of the result. A part of the pattern stands for what it matched.
// The for clause repeats the rule, with the words in place of the letters.
//
// A rule that may change a float result says how, and is then never applied to an Exact
// instruction. The test allows it just the differences that it names:
//
//	fp.NoNaN         the results may differ where a value is a NaN or an infinity
//	fp.NoSignedZero  a zero may change its sign
//	fp.Defined       they may differ where a conversion is out of range
//	fp.Rounding      the first two, and the result may be rounded differently
//
// Rules run one way, towards cheaper or more canonical code, and the first that matches wins.
package rule

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"regexp"
	"strings"
	"unicode"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Rule is one rewrite.
type Rule struct {
	Name                 string
	Text                 string // from the pattern to the last guard
	Pattern, Replacement *Term
	Guards               []ast.Expr
	Needs                Needs
}

// Needs are the liberties that a rule takes with floats.
type Needs uint8

// The liberties.
const (
	NoNaN Needs = 1 << iota
	NoSignedZero
	Defined
	Rounding
)

var needs = map[string]Needs{
	"fp.NoNaN": NoNaN, "fp.NoSignedZero": NoSignedZero, "fp.Defined": Defined | NoNaN, "fp.Rounding": Rounding | NoNaN | NoSignedZero,
}

// A Term is a node of a pattern or a replacement.
type Term struct {
	Kind Kind
	Text string // the whole term
	Op   ir.Op
	Name string // of a Helper
	Args []*Term
}

// A Kind is a kind of term.
type Kind uint8

// The kinds of term.
const (
	Operation Kind = iota
	Helper
	Variable
	Constant // a variable that matches only constants
	Float
	Integer
	Boolean
)

// ReadAll reads the rules from the folder of package ir.
func ReadAll(folder fs.FS) (rules []Rule, err error) {
	names, err := fs.Glob(folder, "rules/*.rules")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line, _, _ = strings.Cut(line, "//"); strings.TrimSpace(line) == "" {
				continue
			}
			if rules, err = appendLine(rules, line); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
			}
		}
	}
	return rules, nil
}

var lineForm = regexp.MustCompile(`^(\w+):\s*(.+?=>.+?)(?:\s+for (\S+) in (.+?))?\s*$`)

func appendLine(rules []Rule, line string) ([]Rule, error) {
	parts := lineForm.FindStringSubmatch(line)
	if parts == nil {
		return nil, fmt.Errorf("a rule has the form name: pattern => replacement")
	}
	for choice := range strings.SplitSeq(parts[4], " ") {
		name, text := parts[1], parts[2]
		if choice != "" {
			name += "/" + choice
			letters, words := strings.Split(parts[3], "/"), strings.Split(choice, "/")
			if len(letters) != len(words) {
				return nil, fmt.Errorf("%s does not match %s", choice, parts[3])
			}
			for i, letter := range letters {
				text = regexp.MustCompile(`\b`+letter+`\b`).ReplaceAllString(text, words[i])
			}
		}
		r, err := parse(name, text)
		if err != nil {
			return nil, err
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func parse(name, text string) (Rule, error) {
	// With a word in place of Go's keyword, the whole rule reads as the arguments of a call.
	asGo := strings.NewReplacer("select(", "select_(", "=>", ",", " if ", ",").Replace(text)
	expr, err := parser.ParseExpr("rule(" + asGo + ")")
	if err != nil {
		return Rule{}, err
	}
	args := expr.(*ast.CallExpr).Args
	r := Rule{Name: name, Text: text, Pattern: termOf(args[0]), Replacement: termOf(args[1])}
	if len(args) > 2 {
		r.addGuard(args[2])
	}
	if !r.Pattern.Op.Is(ir.PerLane) {
		return Rule{}, fmt.Errorf("the pattern of %s does not start with a per-lane op", name)
	}
	return r, nil
}

func (r *Rule) addGuard(guard ast.Expr) {
	if both, ok := guard.(*ast.BinaryExpr); ok && both.Op == token.LAND {
		r.addGuard(both.X)
		r.addGuard(both.Y)
	} else if need, ok := needs[types.ExprString(guard)]; ok {
		r.Needs |= need
	} else {
		r.Guards = append(r.Guards, guard)
	}
}

func termOf(expr ast.Expr) *Term {
	t := &Term{Text: types.ExprString(expr)}
	call, isCall := expr.(*ast.CallExpr)
	switch first := rune(t.Text[0]); {
	case isCall:
		t.Kind, t.Name = Helper, types.ExprString(call.Fun)
		for op := range ir.NumOps {
			if op.String() == strings.TrimSuffix(t.Name, "_") {
				t.Kind, t.Op = Operation, op
			}
		}
		for _, arg := range call.Args {
			t.Args = append(t.Args, termOf(arg))
		}
	case t.Text == "true" || t.Text == "false":
		t.Kind = Boolean
	case unicode.IsUpper(first):
		t.Kind = Constant
	case unicode.IsLower(first):
		t.Kind = Variable
	case strings.Contains(t.Text, "."):
		t.Kind = Float
	default:
		t.Kind = Integer
	}
	return t
}
