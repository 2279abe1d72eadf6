package spirv

import (
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/internal/structure"
	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An OpenCL module often holds dozens of kernels, and a library thousands of functions. So what is
// learnt of it serves for all of them: its index, its types, and the order of its blocks. Constants
// are built where they are used, and global variables once for each shader, so nothing else lasts.

type kernelState struct {
	cl opencl.Builder
	// resumeAt is where the entry point or the function that was translated last stands, or 0 if the
	// module must be read afresh.
	resumeAt  int
	firstCall callID // of the shader being built
	inLibrary bool

	addressed []bool // by id: it is used otherwise than as the pointer of a load or a store
	planner   structure.Planner
	plans     []structure.Node // beside the blocks
	exports   map[string]spv.ID

	// axes is the built-in vector that was read last, and pastAxes what it has in any further dimension.
	axes     ir.Value
	pastAxes uint64

	programData []spv.ID // the variables in global memory
	hasHalves   bool
}

// The values of a FuncParamAttr decoration.
const (
	byValue = 2
	noAlias = 4
)

// resumes reports whether a source is a later kernel of the module that was read last.
func (t *translator) resumes() bool {
	s := t.source
	return t.resumeAt != 0 && s.Text == t.text && s.Name == t.file && len(s.Specializations) == 0 &&
		slices.ContainsFunc(t.entries, func(e entryPoint) bool { return e.name == s.Entry && e.at > t.resumeAt })
}

// beginKernel starts a shader and its first function, and reads the module's types unless it has them.
func (t *translator) beginKernel(name string, resumed bool) *ir.Func {
	t.resumeAt, t.axes, t.open, t.out.Vulkan = 0, ir.None, false, false
	shader := t.out.NewShader(ir.Compute)
	shader.Kernel = true
	_, f := shader.NewFunc(name)
	t.Start(shader, f)
	t.valueState.reset()
	t.cl, t.entryState = opencl.Builder{Builder: t.Builder, Program: t.out}, entryState{everywhere: ir.Exact}
	if !resumed {
		t.controlState.reset()
		t.addressed, t.plans = reuse.Zeroed(t.addressed, len(t.slots)), append(t.plans[:0], structure.Node{})
		t.exports, t.programData, t.hasHalves = nil, t.programData[:0], false
		t.globals()
	}
	if t.firstCall = t.calls + 1; t.hasHalves {
		shader.KeepDenorms = 16
	}
	return f
}

func (t *translator) translateKernel(resumed bool) {
	entry := t.chooseEntry()
	t.inLibrary = false
	t.beginKernel(entry.name, resumed)
	t.out.StartKernel()
	t.readModes(entry, spv.OpExecutionMode)
	t.readModes(entry, spv.OpExecutionModeID)
	t.seek(entry.at)
	t.require(entry.model == spv.ModelKernel, "is no kernel, though the module is OpenCL's")
	var arguments []value
	t.eachParameter(entry.function, func(d *def, y *typ) { arguments = append(arguments, t.argument(d, y)) })
	t.invoke(entry.function, arguments)
	t.Return()
	if len(t.source.Specializations) == 0 {
		t.resumeAt = entry.at
	}
}

// eachParameter visits those of a function, and returns its result's type.
func (t *translator) eachParameter(id spv.ID, visit func(d *def, y *typ)) *typ {
	function, at := t.def(id), t.cursor
	if function.kind != aFunction {
		t.fail("needs %%%d to be a function", id)
	}
	t.seek(int(function.at))
	result := t.typeOf(t.word(0))
	for t.next() && t.op != spv.OpLabel && t.op != spv.OpFunctionEnd {
		if t.op == spv.OpFunctionParameter {
			visit(t.def(t.word(1)), t.dataTypeOf(t.word(0)))
		}
	}
	t.cursor = at
	return result
}

// maxArgumentBytes bounds the argument block. OpenCL promises 1 KiB.
const maxArgumentBytes = 16 << 10

// argument adds one to the program, and returns the value that the kernel gets.
func (t *translator) argument(d *def, y *typ) value {
	a := ir.Argument{Name: t.nameIn(d.decorations), Size: 4}
	switch isPointer := y.op == spv.OpTypePointer; {
	case y.op == spv.OpTypeImage:
		r := ir.Resource{Kind: ir.Image, Name: a.Name, Image: y.image}
		if !y.image.IsStorage() {
			r.Kind, r.Separate = ir.SampledTexture, true
		}
		a.Kind, a.Size, a.Resource = ir.ImageArgument, 8, t.out.AddResource(r)
		return t.valueOf(y, t.Int(int(t.out.AddArgument(a, 4).Resource)))
	case y.op == spv.OpTypeSampler:
		a.Kind, a.Resource = ir.SamplerArgument, t.out.AddResource(ir.Resource{Kind: ir.Sampler, Name: a.Name})
		return t.valueOf(y, t.Int(int(t.out.AddArgument(a, 4).Resource)))
	case isPointer && y.storage == spv.StorageWorkgroup:
		a.Kind = ir.LocalPointer
		v := ir.Variable{Name: a.Name, Mode: ir.Shared, Type: ir.BytesOf(0, ir.MaxAlign), Flags: ir.Passed, Handle: t.out.AddArgument(a, 4).Offset}
		return t.valueOf(y, t.Address(t.Shader.NewVar(v)))
	case isPointer && (y.storage == spv.StorageUniformConstant || y.storage == spv.StorageCrossWorkgroup):
		return t.valueOf(y, t.Address(t.Shader.NewVar(t.bufferArgument(d, y))))
	case isPointer:
		t.require(y.storage == spv.StorageFunction && y.elem != nil, "is a pointer that no application can pass")
		at, copied := t.valueArgument(a, y.elem), t.cl.Allocate(a.Name, ir.Private, ir.AlignUp(max(y.elem.size, 1), 4), max(y.elem.align, 4))
		for offset := uint32(0); offset < y.elem.size; offset += 4 {
			t.cl.Write(t.cl.Plus(copied, offset), t.LoadArgument(ir.I32, at+offset))
		}
		return t.valueOf(y, copied.Address)
	}
	first, at := len(t.leaves), t.valueArgument(a, y)
	t.eachLeaf(y, 0, func(leaf ir.Type, offset uint32) {
		t.require(!leaf.IsBool() && offset%uint32(min(leaf.Bytes(), 4)) == 0, "is of a type that no application can pass")
		t.leaves = append(t.leaves, t.Map(leaf.Lanes(), func(i int) ir.Value { return t.LoadArgument(leaf.Scalar(), at+offset+uint32(i*leaf.Bytes())) }))
	})
	return t.since(first, y)
}

// maxDescribedCells is the size of the largest element whose type a buffer's variable has.
const maxDescribedCells = 256

func (t *translator) bufferArgument(d *def, y *typ) ir.Variable {
	kind, flags := ir.GlobalPointer, ir.VarFlags(0)
	if y.storage == spv.StorageUniformConstant {
		kind, flags = ir.ConstantPointer, ir.NonWritable
	} else if t.hasValue(spv.DecorationFuncParamAttr, noAlias, d.decorations) {
		flags = ir.Restrict
	}
	v := t.out.AddBuffer(kind, t.nameIn(d.decorations))
	if v.Flags |= flags; y.elem != nil && y.elem.size > 0 && y.elem.cells <= maxDescribedCells {
		var fields []ir.Field
		t.eachLeaf(y.elem, 0, func(leaf ir.Type, offset uint32) {
			fields = append(fields, ir.Field{Type: ir.VectorOf(leaf, false), Offset: offset})
		})
		if v.Type = ir.ArrayOf(fields[0].Type, 0, y.elem.size); len(fields) > 1 {
			v.Type = ir.ArrayOf(ir.LaidOutStruct("", fields), 0, y.elem.size)
		}
	}
	return v
}

func (t *translator) valueArgument(a ir.Argument, y *typ) (offset uint32) {
	a.Size = y.size
	offset = t.out.AddArgument(a, y.align).Offset
	t.require(uint64(offset)+uint64(y.size) <= maxArgumentBytes, "takes the arguments past 16 KiB")
	return offset
}

// passed returns what a parameter gets for an argument: a copy of the pointee, if that goes by value.
func (t *translator) passed(d *def, v value) value {
	if !t.kernel || v.t.op != spv.OpTypePointer || !t.hasValue(spv.DecorationFuncParamAttr, byValue, d.decorations) {
		return v
	}
	from, y := t.addressIn(v)
	to := t.allocate(d, ir.Private, y)
	t.cl.Copy(to, from, t.Int(int(y.size)))
	return t.valueOf(v.t, to.Address)
}

// linkName returns the name under which an id is imported or exported, if it is.
func (m *module) linkName(d *def) (name string, imported bool) {
	at, ok := m.find(spv.DecorationLinkageAttributes, d.decorations)
	if !ok {
		return "", false
	}
	const linkageImport = 1
	in := spv.At(m.words, int(at))
	name, _, _ = strings.Cut(m.text[4*(int(at)+3):4*(int(at)+len(in))], "\x00")
	return name, in[len(in)-1] == linkageImport
}

// signature returns that of a function in the IR, where a composite is its leaves.
func (t *translator) signature(id spv.ID) (params []ir.Param, result *typ) {
	result = t.eachParameter(id, func(_ *def, y *typ) {
		for _, leaf := range t.typesOfLeaves(y) {
			params = append(params, ir.Param{Type: leaf})
		}
	})
	if t.require(len(params) <= ir.MaxArgs, "has too many parameters"); result.isAggregate() {
		unsupported("library functions that return aggregates")
	}
	return params, result
}

func (t *translator) callImport(id spv.ID, name string, arguments []value) value {
	params, result := t.signature(id)
	var leaves []ir.Value
	for _, v := range arguments {
		leaves = append(leaves, t.leavesOf(v)...)
	}
	t.require(slices.EqualFunc(leaves, params, func(v ir.Value, p ir.Param) bool { return t.Type(v) == p.Type }), "has arguments of the wrong types")
	if v := t.Call(t.cl.Import(name, result.leaf, params), leaves...); v != ir.None {
		return t.valueOf(result, v)
	}
	return t.valueOf(result)
}

// inKernelOnly gives up on what needs a resource, if a library is being read.
func (t *translator) inKernelOnly(what string) {
	if t.inLibrary {
		unsupported(what + " in a library")
	}
}
