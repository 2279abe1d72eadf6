package compiler

import (
	"context"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// RunPasses reads a program and runs just the named passes of the middle end, in the order given,
// as for the first target of the options. Naming "algebra" turns the rules on from there. The
// result is validated after each, and is good until the compiler is used again.
func (c *Compiler) RunPasses(ctx context.Context, p *Program, opts Options, names []string) (_ *ir.Program, err error) {
	defer c.contain(&err)
	chosen, err := chooseTargets(nil, opts.Targets)
	if err != nil {
		return nil, err
	}
	opts.Validate = true
	if err := c.start(ctx, opts); err != nil {
		return nil, err
	}
	if err := c.readVariant(p, false); err != nil {
		return nil, err
	}
	table, capabilities, simplify := allPasses(), &noTarget, false
	for _, name := range names {
		i := slices.IndexFunc(table, func(p pass) bool { return p.Name == name })
		switch {
		case i < 0:
			return nil, fmt.Errorf("%q is not a pass of the middle end", name)
		case name == algebra.Name:
			simplify = true
			continue
		case i >= len(sharedPasses)+len(registerPasses):
			capabilities = &targets[chosen[0]].Capabilities
		}
		c.middle.configure(capabilities, simplify)
		if err := c.runOutOfOrder(table[i]); err != nil {
			return nil, err
		}
	}
	return &c.program, nil
}

// runOutOfOrder runs a pass on a program that may lack what the pass counts on.
func (c *Compiler) runOutOfOrder(p pass) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.middle = middleEnd{}
			err = fmt.Errorf("%s cannot take the program as it is (%v); run the passes that come before it", p.Name, fault)
		}
	}()
	return c.middle.run(&c.job, []pass{p}, &c.program)
}
