package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
)

// compareOpen checks that values still take effect when they are given to the specialization constants
// of the spirv target's output. The output is then compared with the source that has those values.
func (c *Checker) compareOpen(ctx context.Context, p *compiler.Program) error {
	c.late = c.otherValues(ctx, p)
	defer func() { c.late = nil }()
	// The source may make no sense with such values.
	if len(c.late) == 0 || c.readUnoptimized(ctx, c.specialized(p)) != nil {
		return nil
	}
	err := c.compare(ctx, p)
	if _, skipped := errors.AsType[*compiler.UnsupportedError](err); err == nil || skipped {
		return nil
	}
	return fmt.Errorf("with the specialization constants %v: %w", c.late, err)
}

// otherValues returns a value for each constant that stays open, which is not its default.
func (c *Checker) otherValues(ctx context.Context, p *compiler.Program) (values []compiler.Specialization) {
	read := false
	result, err := c.compiler.Compile(ctx, p, c.options(func(snapshot compiler.Snapshot) {
		if read {
			return
		}
		read = true
		for s := range snapshot.Program.Shaders() {
			for _, f := range s.Funcs {
				for v := range f.End() {
					if in := f.Inst(v); in.Op == ir.OpSpecConstant {
						values = append(values, compiler.Specialization{ID: uint32(in.Imm), Bits: other(in.Type, uint64(f.Inst(in.Arg(0)).Imm))})
					}
				}
			}
		}
	}))
	if err != nil {
		return nil
	}
	for _, b := range result.Targets[0].Binaries {
		values = slices.DeleteFunc(values, func(v compiler.Specialization) bool { return slices.Contains(b.State.(*spirv.State).Frozen, v.ID) })
	}
	return values
}

// other doubles a number, so that sizes stay multiples of one another, and negates a boolean.
func other(t ir.Type, bits uint64) uint64 {
	switch {
	case t.IsBool():
		return bits ^ 1
	case t.IsFloat():
		return ir.EncodeFloat(2*ir.DecodeFloat(bits, t.Bits())+1, t.Bits())
	}
	return max(2*bits, 1) & t.Mask()
}

// specialized returns a program whose sources are given the late values.
func (c *Checker) specialized(p *compiler.Program) *compiler.Program {
	if c.late == nil {
		return p
	}
	given := *p
	given.Sources = slices.Clone(p.Sources)
	for i := range given.Sources {
		given.Sources[i].Specializations = slices.Concat(p.Sources[i].Specializations, c.late)
	}
	return &given
}
