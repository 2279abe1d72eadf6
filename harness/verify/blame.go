package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A miscompile is a wrong answer, traced to its pass.
type miscompile struct {
	wrong   error
	culprit string
}

func (m *miscompile) Error() string {
	if m.culprit == BackEnd {
		return fmt.Sprintf("%v (the IR is right after every pass, so the back end is at fault)", m.wrong)
	}
	return fmt.Sprintf("%v (first wrong after the pass %s)", m.wrong, m.culprit)
}

// blame adds to a wrong answer the name of the first pass whose IR is not right.
func (c *Checker) blame(ctx context.Context, p *compiler.Program, wrong error, right func(*ir.Program) bool) error {
	m := &miscompile{wrong, BackEnd}
	options := c.options(func(s compiler.Snapshot) {
		if m.culprit == BackEnd && s.Program != nil && !right(s.Program) {
			m.culprit = s.Pass
		}
	})
	var err error
	if c.Target == Interpreter {
		_, err = c.compiler.Optimize(ctx, p, options)
	} else {
		_, err = c.compiler.Compile(ctx, p, options)
	}
	if err != nil {
		return errors.Join(wrong, err)
	}
	return m
}

// Symptom returns what stays the same about a failure as its program shrinks: the culprit of a
// wrong answer, or else the words of the innermost message.
func (v Verdict) Symptom() string {
	message := v.Reason[strings.LastIndex(v.Reason, ": ")+1:]
	switch {
	case v.Status != Failed:
		return ""
	case v.Culprit != "" && strings.Contains(message, ", want "):
		return v.Culprit
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var symptom strings.Builder
	for _, word := range words {
		if !strings.ContainsFunc(word, unicode.IsDigit) {
			symptom.WriteString(word + " ")
		}
	}
	return symptom.String() + "failed"
}
