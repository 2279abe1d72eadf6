// Package reduce shrinks a shader file for as long as it goes on failing in the same way.
//
// It knows no grammar beyond brackets, semicolons and operators, and leaves it to the test
// to reject what no longer compiles. Edits go from coarse to fine: whole sections, runs of
// statements (by halving, as in Zeller and Hildebrandt's delta debugging), the headers of
// blocks, and then the parts of expressions. That repeats until nothing more can go.
package reduce

import (
	"slices"
	"strings"
)

// A Test reports whether a file still fails. An error ends the reduction.
type Test func(text string) (bool, error)

// Reduce returns a smaller file that passes the test. With an error, it returns the smallest so far.
func Reduce(text string, test Test) (string, error) {
	r := reducer{text: text, tokens: scan(text), test: test, tried: map[string]bool{}}
	if !r.try(r.tokens) { // the layout or the comments matter
		return text, r.err
	}
	for before := ""; before != r.text && r.err == nil; {
		before = r.text
		r.dropSections()
		r.dropStatements(0)
		r.editEach(unwrapBlock)
		r.dropStatements(0)
		r.editEach(simplifyExpression)
	}
	return r.text, r.err
}

type reducer struct {
	text   string
	tokens tokens
	test   Test
	tried  map[string]bool
	err    error
}

// try adopts a candidate if it passes.
func (r *reducer) try(candidate tokens) bool {
	text := candidate.String()
	if r.err != nil || r.tried[text] {
		return false
	}
	r.tried[text] = true
	var passes bool
	if passes, r.err = r.test(text); passes {
		r.text, r.tokens = text, candidate
	}
	return passes
}

// An edit replaces a span of tokens.
type edit struct {
	span
	with tokens
}

func (r *reducer) apply(e edit) bool {
	return r.try(slices.Concat(r.tokens[:e.start], e.with, r.tokens[e.end:]))
}

func (r *reducer) dropSections() {
	for start, end := len(r.tokens)-1, len(r.tokens); start >= 0; start-- {
		if isHeader(r.tokens[start]) {
			r.apply(edit{span: span{start, end}})
			end = start
		}
	}
}

// dropStatements thins the list of statements that starts at a token, and then the lists in
// its blocks. It works backwards, so that uses go before their declarations are tried.
func (r *reducer) dropStatements(start int) {
	for size := max(1, len(r.tokens.statements(start))/2); size > 0; size /= 2 {
		list := r.tokens.statements(start)
		for end := len(list); end > 0; end -= size {
			r.apply(edit{span: span{list[max(0, end-size)].start, list[end-1].end}})
		}
	}
	for _, s := range slices.Backward(r.tokens.statements(start)) {
		for i := s.end - 1; i > s.start; i-- {
			if r.tokens[i] == "}" {
				i = max(s.start, r.tokens.partner(i))
				r.dropStatements(i + 1)
			}
		}
	}
}

// editEach tries the edits proposed at each token, and stays there while one succeeds.
func (r *reducer) editEach(propose func(t tokens, at int) []edit) {
	for at := 0; at < len(r.tokens) && r.err == nil; at++ {
		for at < len(r.tokens) && slices.ContainsFunc(propose(r.tokens, at), r.apply) {
			continue
		}
	}
}

// unwrapBlock proposes to put the contents of a block in place of the statement that holds it, or to drop an else.
func unwrapBlock(t tokens, at int) (edits []edit) {
	switch t[at] {
	case "else":
		return []edit{{span: span{at, t.statementEnd(at + 1)}}}
	case "if", "for", "while", "do", "switch", "{":
	default:
		return nil
	}
	whole := span{at, t.statementEnd(at)}
	for i := at; i < whole.end; i++ {
		if end := t.partner(i); t[i] == "{" && end > i {
			if t[at] == "switch" && end > i+1 {
				i = t.statementEnd(i+1) - 1 // its first label
			}
			edits, i = append(edits, edit{whole, t[i+1 : max(i+1, end)]}), max(i, end)
		} else if t[i] == "(" && end > i && end+1 < whole.end && t[end+1] != "{" {
			edits, i = append(edits, edit{whole, t[end+1 : whole.end]}), end
		}
	}
	return edits
}

// simplifyExpression proposes smaller forms of what starts at a token: one of its parts, or a constant.
func simplifyExpression(t tokens, at int) (edits []edit) {
	if at > 0 && t[at-1] == "." {
		return nil
	}
	switch word := t[at]; {
	case word == "=" || word == "return" || word == "[":
		if end := t.expressionEnd(at + 1); end > at+2 {
			edits = constants(span{at + 1, end})
		}
		if word == "=" {
			edits = append(edits, edit{span: span{at, t.expressionEnd(at + 1)}})
		}
		return edits
	case word == "," || isOperator(word):
		return []edit{{span: span{at, t.expressionEnd(at + 1)}}, {span: span{at, t.operandEnd(at + 1)}}}
	case slices.Contains(qualifiers, word):
		return []edit{{span: span{at, t.operandEnd(at)}}}
	case word != "(" && !isWord(word):
		return nil
	}
	whole := span{at, t.operandEnd(at)}
	if whole.end+1 < len(t) && (t[whole.end] == "," || strings.HasSuffix(t[whole.end], "=") || isOperator(t[whole.end])) {
		edits = append(edits, edit{span: span{at, whole.end + 1}})
	}
	open := at + slices.Index(t[at:whole.end], "(")
	if open < at || t.partner(open) < 0 {
		return edits
	}
	for start := open + 1; start < t.partner(open); {
		end := start
		for end < t.partner(open) && !slices.Contains([]string{",", "?", ":"}, t[end]) {
			end = max(end, t.partner(end)) + 1
		}
		edits, start = append(edits, edit{whole, t[start:end]}), end+1
	}
	if inside := (span{open + 1, t.partner(open)}); inside.end > inside.start+1 {
		edits = append(edits, constants(inside)...)
	}
	return edits
}

var qualifiers = strings.Fields("layout flat noperspective centroid const highp mediump lowp inout")

func constants(s span) (edits []edit) {
	for _, c := range []string{"0", "1", "true", "false"} {
		edits = append(edits, edit{s, tokens{c}})
	}
	return edits
}
