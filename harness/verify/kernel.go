package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify/cltest"
)

// kernelTestIn returns the text of one of piglit's OpenCL tests, if the script is one.
func kernelTestIn(s *corpus.Script) (text string, ok bool) {
	if whole, ok := s.Section(corpus.ProgramTestSection); ok {
		return whole.Text, true
	}
	whole, ok := s.Section(corpus.OpenCLSection)
	return whole.Text, ok && cltest.IsTest(whole.Text)
}

// runKernelTests compiles every kernel of a file, and runs its tests on every variant.
func (c *Checker) runKernelTests(ctx context.Context, s *corpus.Script, text string) error {
	file, err := cltest.Parse(s.Path, text)
	if err != nil {
		return err
	}
	err = s.Translate(file.Source, file.Options)
	if _, refused := errors.AsType[*compiler.Error](err); refused && file.FailsBuild {
		return nil
	} else if err != nil {
		return err
	} else if file.FailsBuild {
		return errors.New("the source was meant to be refused")
	}
	entries, err := s.Entries()
	if err != nil && !errors.Is(err, corpus.ErrNoKernel) {
		return err
	}
	for _, test := range file.Tests {
		if !slices.ContainsFunc(entries, func(e corpus.Entry) bool { return e.Sources[0].Entry == test.Kernel }) {
			return fmt.Errorf("%s: there is no kernel %q", test.Name, test.Kernel)
		}
	}
	var skip error
	for _, entry := range entries {
		if err := c.testKernel(ctx, entry.Program, file.Tests); verdictOf(err).Status == Failed {
			return err
		} else if err != nil {
			skip = err
		}
	}
	return skip
}

func (c *Checker) testKernel(ctx context.Context, p *compiler.Program, tests []cltest.Test) (skip error) {
	var kernel cltest.Kernel
	machines, err := c.compile(ctx, p, func(optimized *ir.Program) {
		kernel = cltest.KernelOf(optimized)
		kernel.ReadsUndefined = optimized.ReadsUndefined()
	})
	if err != nil {
		return fmt.Errorf("%s: %w", p.Sources[0].Entry, err)
	}
	for _, test := range tests {
		for i := 0; i < len(machines) && test.Kernel == p.Sources[0].Entry; i++ {
			err := test.Run(kernel, machines[i])
			switch _, wrong := errors.AsType[*cltest.Mismatch](err); {
			case test.Fails && err == nil:
				return fmt.Errorf("%s: the test was meant to fail", test.Name)
			case wrong && !test.Fails:
				return c.blame(ctx, p, fmt.Errorf("%s: %w", test.Name, machines[i].explain(err)), func(after *ir.Program) bool {
					return verdictOf(test.Run(kernel, interpret(after))).Status != Failed
				})
			case verdictOf(err).Status == Skipped:
				skip = err
			case err != nil && !wrong:
				return fmt.Errorf("%s: %w", test.Name, machines[i].explain(err))
			}
		}
	}
	return skip
}
