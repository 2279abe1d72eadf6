// Package spirv compiles SPIR-V 1.0 to 1.6, as Vulkan and OpenCL use it, to IR.
//
// One scan indexes a module's decorations and functions. Its types and constants are then read in
// order, and the entry point is translated. A call is translated where it stands, so only what is
// reached is ever looked at, constants prune the callee, and no pointer crosses a function.
//
// Results map straight to IR values, and a composite is the list of its scalars and vectors. What
// the IR's regions cannot see, a phi or a value that outlives its construct, goes through a private
// variable, which promotion turns into the regions' own results.
//
// The files named kernel hold what an OpenCL module does otherwise. They read and check, and leave
// the building to package opencl.
//
// The module is not trusted: each operand is checked as it is read, so that the IR is always valid.
package spirv

import (
	"cmp"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Frontend compiles one program after another, and keeps its memory between them.
// The zero value is ready. It serves one goroutine at a time, and must not be copied after use.
type Frontend struct {
	// Open leaves the specialization constants that are given no value to whoever builds the pipeline,
	// and accepts the features that only a portable target has.
	Open bool

	builder    ir.Builder
	translator translator
}

// A translator turns one entry point into one shader.
type translator struct {
	stdlib.Builder
	module
	source *front.Source
	out    *ir.Program

	// bindings gives the first resource of each descriptor that any stage has used.
	bindings      map[binding]uint32
	unsizedLength uint32
	open          bool

	entryState
	valueState
	controlState
	kernelState
}

// Compile replaces the contents of out with the IR of p, whose sources are one module for each stage.
// The error is a *front.Error or an *ir.UnsupportedError.
func (f *Frontend) Compile(p *front.Program, out *ir.Program) (err error) {
	defer front.Recover(&err)
	out.Reset()
	out.Vulkan, out.Separable = true, p.Separable || p.Pipeline || len(p.Sources) == 1
	t := &f.translator
	t.Builder.Builder, t.out, t.open = &f.builder, out, f.Open
	t.unsizedLength = uint32(min(cmp.Or(max(p.UnsizedLength, 0), front.DefaultUnsizedLength), maxResources))
	if clear(t.bindings); t.bindings == nil {
		t.bindings = map[binding]uint32{}
	}
	for i := range p.Sources {
		s := &p.Sources[i]
		switch {
		case s.Language != front.SPIRV:
			return &front.Error{File: s.Name, Message: "only SPIR-V can be linked with SPIR-V"}
		case out.Shader(s.Stage) != nil:
			return &front.Error{File: s.Name, Message: fmt.Sprintf("the program already has a %v shader", s.Stage)}
		case i > 0 && (s.Stage == ir.Compute || out.Shader(ir.Compute) != nil):
			return &front.Error{File: s.Name, Message: "a compute shader cannot be linked with another stage"}
		}
		t.translate(s)
	}
	settleTessellation(out.Shader(ir.TessControl), out.Shader(ir.TessEval))
	return nil
}

func (t *translator) translate(s *front.Source) {
	t.source = s
	resumed := t.resumes()
	if t.resumeAt = 0; !resumed {
		t.scan(s.Name, s.Text)
	}
	if t.kernel {
		t.translateKernel(resumed)
		return
	}
	entry := t.chooseEntry()
	shader := t.out.NewShader(s.Stage)
	_, f := shader.NewFunc(entry.name)
	shader.VolatileAccess = t.volatile
	t.Start(shader, f)
	t.valueState.reset()
	t.controlState.reset()
	t.beginEntry(entry)
	t.globals()
	if entry.graph {
		t.graph(entry)
	} else {
		t.finishModes(entry)
		t.seek(entry.at)
		t.invoke(entry.function, nil)
	}
	t.Return()
}

// An EntryPoint is a way into a module.
type EntryPoint struct {
	Name  string
	Stage ir.Stage
	// Kernel marks an OpenCL kernel, whose stage is Compute.
	Kernel bool
	// Unsupported names the feature that the entry point belongs to, if that is no stage of the IR.
	Unsupported string
}

// EntryPoints lists those of a module, in order. Errors name the file.
func EntryPoints(file, text string) (list []EntryPoint, err error) {
	defer front.Recover(&err)
	var m module
	hasGraphs := false // whose entry points come last
	for m.open(file, text); m.next() && (m.op < spv.OpTypeVoid || hasGraphs); {
		hasGraphs = hasGraphs || m.op == spv.OpCapability && spv.Capability(m.word(0)) == spv.CapGraphARM
		if m.op == spv.OpEntryPoint || m.op == spv.OpGraphEntryPointARM {
			list = append(list, m.entryPoint().EntryPoint())
		}
	}
	return list, nil
}
