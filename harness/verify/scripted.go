package verify

import (
	"context"
	"errors"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify/script"
)

const fixedBlending = "blending by a fixed function"

// runScript runs a file's [test] section on every variant of its program.
func (c *Checker) runScript(ctx context.Context, s *corpus.Script) error {
	test, err := script.Parse(s)
	if err != nil {
		return err
	}
	p, err := s.Program()
	if err != nil {
		return err
	}
	if test.ExpectsLinkError {
		return c.expectRefusal(ctx, p)
	}
	if test.Blends() && compiler.Capabilities(c.Target).HasAdvancedBlend {
		return &compiler.UnsupportedError{Feature: fixedBlending}
	}
	var reflected *script.Program
	machines, err := c.compile(ctx, p, func(optimized *ir.Program) { reflected = script.Reflect(optimized) })
	if err != nil {
		return err
	}
	var skipped error
	for _, m := range machines {
		switch err := c.runner.Run(test, reflected, m); {
		case verdictOf(err).Status == Skipped:
			skipped = err
		case script.IsMistake(err):
			return err
		case err != nil:
			if excuse := c.excuse(ctx, p, test, reflected, m); excuse != nil {
				return excuse
			}
			return c.blame(ctx, p, m.explain(err), func(after *ir.Program) bool {
				return verdictOf(c.runner.Run(test, script.Reflect(after), interpret(after))).Status != Failed
			})
		}
	}
	if !test.Probes() {
		// The script has shown only that the program links and runs.
		if err := c.differential(ctx, s); verdictOf(err).Status == Failed {
			return err
		}
	}
	return skipped
}

func (c *Checker) expectRefusal(ctx context.Context, p *compiler.Program) error {
	p.Strict = true // the error may be one that drivers let pass
	_, err := c.compiler.Optimize(ctx, p, c.options(nil))
	if err == nil {
		return errors.New("the program links, but an error was expected")
	}
	if _, refused := errors.AsType[*compiler.Error](err); refused {
		return nil
	}
	return err
}
