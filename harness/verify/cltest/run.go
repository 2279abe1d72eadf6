package cltest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	// budget is how many instructions one test may take, counting one for a thread.
	budget = 200_000_000
	// unwritten fills the buffers that only have an expectation, so that a zero is seen to be stored.
	unwritten = 0xcd
	// maxChosenGroup is the largest group of a test that leaves its size open.
	maxChosenGroup = 64
	printRoom      = 1 << 20
)

// A Kernel is what a test needs of a program, and outlives its IR.
type Kernel struct {
	arguments      []ir.Argument
	resources      []ir.Resource
	requiredGroup  [3]uint16
	largestChosen  uint64
	ReadsUndefined bool // see [gpu.Env]
}

// KernelOf describes a program that is a kernel.
func KernelOf(p *ir.Program) Kernel {
	s := p.Shader(ir.Compute)
	k := Kernel{arguments: slices.Clone(p.Arguments), resources: slices.Clone(p.Resources), requiredGroup: s.WorkgroupSize, largestChosen: maxChosenGroup}
	if s.SharedSize > 0 {
		k.largestChosen = 1 // tests take a local variable for their own, if they leave the size open
	}
	return k
}

// Run dispatches a kernel, and returns a [*Mismatch] for the first expectation that does not hold.
func (t *Test) Run(k Kernel, executor gpu.Executor) error {
	env := gpu.Env{Resources: make(gpu.Resources, len(k.resources)), ReadsUndefined: k.ReadsUndefined, Budget: budget}
	group, err := t.groups(k)
	if err != nil {
		return err
	}
	if group.SharedBytes, err = t.bind(k, env.Resources); err != nil {
		return err
	}
	for i := range uint64(group.Count[0]) * uint64(group.Count[1]) * uint64(group.Count[2]) {
		row := i / uint64(group.Count[0])
		group.ID = [3]uint32{uint32(i % uint64(group.Count[0])), uint32(row % uint64(group.Count[1])), uint32(row / uint64(group.Count[1]))}
		if err := errors.Join(env.Spend(1), executor.RunWorkgroup(&env, &group)); err != nil {
			return err
		}
	}
	for _, a := range t.arguments {
		if !a.output {
			continue
		}
		if failure := a.check(contentsOf(env.Resources[k.arguments[a.index].Resource])); errors.Is(failure, ErrLooseNaN) {
			err = failure
		} else if failure != nil {
			return failure
		}
	}
	return err
}

func contentsOf(r gpu.Resource) gpu.Buffer {
	if r.Texture != nil {
		return r.Texture.Mips[0].Data
	}
	return r.Buffer
}

// groups cuts the dispatch into groups of the size that the test or the kernel asks for, or else of the largest that fits.
func (t *Test) groups(k Kernel) (gpu.Workgroup, error) {
	w, items := gpu.Workgroup{Count: [3]uint32{1, 1, 1}, Size: [3]uint32{1, 1, 1}}, uint64(1)
	for axis, global := range t.global[:t.dimensions] {
		size := t.local[axis]
		if required := uint32(k.requiredGroup[axis]); size == 0 && required != 0 {
			size = required
		} else if required != 0 && size != required {
			return w, fmt.Errorf("the kernel requires groups of %v", k.requiredGroup)
		}
		for chosen := uint32(k.largestChosen / min(items, k.largestChosen)); size == 0; chosen-- {
			if global%chosen == 0 {
				size = chosen
			}
		}
		if items *= uint64(size); items > ir.MaxKernelGroup && k.requiredGroup[0] == 0 {
			return w, &compiler.UnsupportedError{Feature: fmt.Sprintf("groups of more than %d work-items", ir.MaxKernelGroup)}
		}
		if global%size != 0 {
			return w, fmt.Errorf("groups of %v do not divide %v work-items", t.local, t.global)
		}
		w.Size[axis], w.Count[axis] = size, global/size
	}
	return w, nil
}

// bind returns how much local memory the arguments ask for.
func (t *Test) bind(k Kernel, bound gpu.Resources) (sharedBytes int, err error) {
	block := make(gpu.Buffer, k.resources[ir.ArgumentBlock].Size)
	bound[ir.ArgumentBlock].Buffer = block
	block.Store(ir.WorkDimAt, 4, uint64(t.dimensions))
	for axis, offset := range t.offset[:t.dimensions] {
		block.Store(ir.GlobalOffsetAt+4*uint32(axis), 4, uint64(offset))
	}
	given := make([]*argument, len(k.arguments))
	for i := range t.arguments {
		a := &t.arguments[i]
		if a.index < 0 || a.index >= len(given) || k.arguments[a.index].Kind >= ir.ProgramData {
			return 0, fmt.Errorf("the kernel has no argument %d", a.index)
		}
		if given[a.index] == nil || !a.output {
			given[a.index] = a
		}
	}
	for i, to := range k.arguments {
		switch a, r := given[i], &bound[to.Resource]; {
		case to.Kind == ir.ProgramData:
			r.Buffer = slices.Clone(k.resources[to.Resource].Data)
		case to.Kind == ir.PrintBuffer:
			r.Buffer = compiler.NewPrintBuffer(printRoom)
		case a == nil:
			return 0, fmt.Errorf("the test gives no argument %d", i)
		case !a.pass(to, block[to.Offset:], r):
			return 0, fmt.Errorf("the kernel's argument %d is of the kind %v and has %d bytes, which the test does not give", i, to.Kind, to.Size)
		}
	}
	return bound.PassPointers(k.arguments, k.resources, func(i int) int { return given[i].size() }), nil
}

// pass fills in an argument's part of the block and its resource, and reports whether the kernel takes such an argument.
func (a *argument) pass(to ir.Argument, block gpu.Buffer, r *gpu.Resource) bool {
	initial := slices.Clone(a.data)
	if a.output {
		initial = slices.Repeat(gpu.Buffer{unwritten}, a.size())
	}
	switch {
	case a.form == "" && to.Kind == ir.ByValue && a.size() == int(to.Size):
		copy(block, initial)
	case a.form == "buffer" && to.Kind.IsBuffer():
		if initial != nil {
			r.Buffer = slices.Concat(initial, make(gpu.Buffer, -len(initial)&3))
		}
	case a.form == "buffer" && to.Kind == ir.LocalPointer:
	case a.form == "sampler" && to.Kind == ir.SamplerArgument:
		r.Sampler = gpu.SamplerOf(a.sampler)
		block.Store(0, 4, uint64(a.sampler.Bits()))
	case a.form == "image" && to.Kind == ir.ImageArgument:
		r.Texture = gpu.NewTexture(gpu.Shape{Dim: ir.Dim2D}, a.image.format, a.image.width, a.image.height, 1, 1)
		copy(contentsOf(*r), initial)
		block.Store(0, 8, uint64(a.image.order)<<32|uint64(a.image.kind))
	default:
		return false
	}
	return true
}
