package verify

import (
	"context"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/harness/verify/script"
)

// excuse returns why a script that got a wrong answer asks more of the hardware than it has, or nil.
// Either the same code passes once its arithmetic is wider, or the source makes integers that floats cannot hold.
func (c *Checker) excuse(ctx context.Context, p *compiler.Program, test *script.Test, reflected *script.Program, m machine) error {
	if narrow, ok := m.Executor.(gpu.Narrow); ok && verdictOf(c.runner.Run(test, reflected, narrow.Widened())).Status != Failed {
		return &compiler.UnsupportedError{Feature: "more precision than half floats have"}
	}
	if !compiler.Capabilities(c.Target).FloatIntegers {
		return nil
	}
	optimized, err := c.compiler.Optimize(ctx, p, c.options(nil))
	if err != nil {
		return err
	}
	source := interp.New(optimized)
	source.FloatIntegers, source.FlushDenormals = true, true
	if err := c.runner.Run(test, reflected, source); verdictOf(err).Status != Failed && source.Overflowed() {
		return &compiler.UnsupportedError{Feature: "integers that floats cannot hold"}
	}
	return nil
}

// check compares a machine with a reference. A narrow one must stay within the loose bounds of half floats
// as it is, and within the usual ones once it is widened.
func check(reference *trial.Reference, candidate trial.Candidate) error {
	narrow, ok := candidate.Executor.(gpu.Narrow)
	if !ok {
		return reference.Check(candidate)
	}
	wide := candidate
	wide.Executor = narrow.Widened()
	if err := reference.Check(wide); err != nil {
		return err
	}
	return reference.InHalves().Check(candidate)
}
