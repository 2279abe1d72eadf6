package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/interp/trial"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/corpus"
)

// differential compares each program in a file. It skips the file only if it must skip them all.
func (c *Checker) differential(ctx context.Context, s *corpus.Script) error {
	c.knownAnswers = false
	entries, skip := s.Entries()
	checked := false
	for _, entry := range entries {
		err := c.compare(ctx, entry.Program)
		if err == nil && c.Target == spirv.Target.Name && c.unoptimized.Vulkan {
			err = c.compareOpen(ctx, entry.Program)
		}
		switch _, skipped := errors.AsType[*compiler.UnsupportedError](err); {
		case skipped:
			skip = err
		case err != nil && entry.Name != "":
			return fmt.Errorf("%s: %w", entry.Name, err)
		case err != nil:
			return err
		default:
			checked = true
		}
	}
	if checked {
		return nil
	}
	return skip
}

// compare compares every variant of a program's final code with the front end's IR.
func (c *Checker) compare(ctx context.Context, p *compiler.Program) error {
	if err := c.readUnoptimized(ctx, c.specialized(p)); err != nil {
		return err
	}
	var candidate trial.Candidate
	machines, err := c.compile(ctx, p, func(optimized *ir.Program) {
		candidate.Captures, candidate.ReadsUndefined = slices.Clone(optimized.Captures), optimized.ReadsUndefined()
	})
	if err != nil {
		return err
	}
	if s := c.unoptimized.Shader(ir.Fragment); s != nil && compiler.Capabilities(c.Target).HasAdvancedBlend {
		s.BlendModes = 0 // the target's code leaves its colour unblended, so no trial may ask otherwise
	}
	reference := trial.NewReference(&c.unoptimized)
	reference.Halves = slices.ContainsFunc(compiler.Targets(), func(t target.Info) bool { return t.Name == c.Target && t.Halves })
	capabilities := compiler.Capabilities(c.Target)
	reference.FloatIntegers, reference.Projects = capabilities.FloatIntegers, capabilities.LacksViewport
	if capabilities.AlwaysPerspective {
		reference.KeepW()
	}
	for _, m := range machines {
		candidate.Executor = m.Executor
		if err := check(reference, candidate); err != nil {
			return c.blame(ctx, c.specialized(p), m.explain(err), func(after *ir.Program) bool {
				return reference.Recheck(trial.Interpreted(after)) == nil
			})
		}
	}
	if err := reference.Inconclusive(); err != nil {
		return &compiler.UnsupportedError{Feature: fmt.Sprint("nothing to compare: ", err)}
	}
	return nil
}

// readUnoptimized keeps the first IR that the compiler shows, which no pass and no algebraic rule has touched.
func (c *Checker) readUnoptimized(ctx context.Context, p *compiler.Program) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	read := false
	_, err := c.compiler.Optimize(ctx, p, c.options(func(s compiler.Snapshot) {
		if !read {
			c.unoptimized.CopyFrom(s.Program)
		}
		read = true
		stop()
	}))
	if read {
		return nil
	}
	return err
}
