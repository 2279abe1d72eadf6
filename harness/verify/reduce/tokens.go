package reduce

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Tokens are those of GLSL, without comments. A section's header, a directive, and a line of a
// section that is not GLSL are one token each, which ends in a newline.
type tokens []string

// A span is the tokens from start up to, but not including, end.
type span struct{ start, end int }

var (
	headerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*\[[a-zA-Z]+( [a-zA-Z]+)+\].*\n|^\[(require|test)\].*\n`)
	})
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|#(\\\n|.)*|\.?\d([eE][-+]|[\w.])*|\w+|<<=?|>>=?|\+\+|--|&&|\|\||\^\^|[-+*/%&|^<>=!]=|\S`)
	})
)

func scan(text string) (t tokens) {
	headers := headerPattern().FindAllString(text, -1)
	for i, body := range headerPattern().Split(text, -1) {
		isGLSL := len(headers) == 0
		if i > 0 {
			t, isGLSL = append(t, strings.TrimLeft(headers[i-1], " \t")), strings.Contains(strings.ToLower(headers[i-1]), " shader")
		}
		if !isGLSL {
			for line := range strings.Lines(body) {
				t = append(t, strings.TrimSpace(line)+"\n")
			}
			continue
		}
		for _, token := range tokenPattern().FindAllString(body, -1) {
			if token[0] == '#' {
				t = append(t, token+"\n")
			} else if !strings.HasPrefix(token, "//") && !strings.HasPrefix(token, "/*") {
				t = append(t, token)
			}
		}
	}
	return t
}

func isLine(token string) bool   { return strings.HasSuffix(token, "\n") }
func isHeader(token string) bool { return isLine(token) && token[0] == '[' }

func isWord(token string) bool {
	c := token[0] | 0x20
	return !isLine(token) && (token[0] == '_' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || token[0] == '.' && len(token) > 1)
}

var operators = strings.Fields("+ - * / % & | ^ << >> < > <= >= == != && || ^^")

func isOperator(token string) bool { return slices.Contains(operators, token) }

// nesting returns 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// partner returns the bracket that matches one, or -1.
func (t tokens) partner(at int) int {
	step := nesting(t[at])
	for i, depth := at, 0; step != 0 && i >= 0 && i < len(t); i += step {
		if depth += nesting(t[i]); depth == 0 {
			return i
		}
	}
	return -1
}

// statements returns those from a token to the end of its block. Labels count as statements, and headers are passed over.
func (t tokens) statements(start int) (list []span) {
	for start < len(t) && t[start] != "}" {
		end := t.statementEnd(start)
		if !isHeader(t[start]) {
			list = append(list, span{start, end})
		}
		start = end
	}
	return list
}

func (t tokens) statementEnd(start int) int {
	for i := start; i < len(t); i++ {
		if t[i] == "}" || isHeader(t[i]) {
			return max(i, start+1)
		}
		i = max(i, t.partner(i))
		next := ""
		if i+1 < len(t) {
			next = t[i+1]
		}
		switch {
		case next == "else" || t[i] == "}" && (next == ";" || t[start] == "do"):
		case t[i] == ";" || t[i] == "}" || i == start && isLine(t[i]):
			return i + 1
		case t[i] == ":" && (t[start] == "case" || t[start] == "default"):
			return i + 1
		}
	}
	return len(t)
}

// expressionEnd returns the comma, semicolon or closing bracket that ends an expression.
func (t tokens) expressionEnd(i int) int {
	for i < len(t) && t[i] != "," && t[i] != ";" && nesting(t[i]) >= 0 && !isLine(t[i]) {
		i = max(i, t.partner(i)) + 1
	}
	return i
}

// operandEnd returns the end of a name, a number or a parenthesis, with any calls, subscripts and fields after it.
func (t tokens) operandEnd(i int) int {
	for start := i; i < len(t); {
		if t[i] == "(" || t[i] == "[" || t[i] == "." || i == start || t[i-1] == "." {
			i = max(i, t.partner(i)) + 1
		} else {
			break
		}
	}
	return i
}

// String lays the tokens out, a statement a line.
func (t tokens) String() string {
	var text strings.Builder
	indent, parentheses, startsLine := 0, 0, true
	for i, token := range t {
		switch token {
		case "}":
			indent = max(indent-1, 0)
		case "(", ")":
			parentheses += nesting(token)
		}
		switch {
		case isLine(token) && !startsLine:
			text.WriteByte('\n')
		case isLine(token):
		case startsLine:
			text.WriteString(strings.Repeat("\t", indent))
		case needsSpace(t[i-1], token):
			text.WriteByte(' ')
		}
		text.WriteString(token)
		if token == "{" {
			indent++
		}
		endsBlock := token == "}" && (i+1 == len(t) || t[i+1] != ";" && t[i+1] != "else")
		if startsLine = token == "{" || endsBlock || token == ";" && parentheses <= 0; startsLine {
			text.WriteByte('\n')
		}
		startsLine = startsLine || isLine(token)
	}
	return text.String()
}

func needsSpace(previous, token string) bool {
	switch token {
	case ")", "]", "[", ",", ";", ".":
		return false
	case "++", "--":
		return !isWord(previous) && nesting(previous) == 0
	case "(":
		if isWord(previous) || previous == "]" {
			return slices.Contains([]string{"if", "for", "while", "switch", "return"}, previous)
		}
	}
	return !slices.Contains([]string{"(", "[", ".", "!", "~"}, previous)
}
