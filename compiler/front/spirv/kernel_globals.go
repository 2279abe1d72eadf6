package spirv

import (
	"encoding/binary"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/opencl"
	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// declareGlobal notes a constant or a variable, which is built when it is used.
func (t *translator) declareGlobal() {
	y, id := t.dataTypeOf(t.word(0)), t.word(1)
	isVariable := t.op == spv.OpVariable
	if isVariable {
		t.variableType()
	}
	d := t.declare(id, aConstant)
	if d.t, d.call = y, globalScope; !isVariable {
		return
	}
	if d.kind = aGlobal; y.storage == spv.StorageCrossWorkgroup {
		end := uint32(0)
		if n := len(t.programData); n > 0 {
			last := t.def(t.programData[n-1])
			end = uint32(last.index) + last.t.elem.size
		}
		t.require(uint64(end)+uint64(y.elem.size) <= maxPrivateBytes, "takes the global variables past 16 MiB")
		d.index, t.programData = int32(ir.AlignUp(end, t.alignmentOf(d, y.elem))), append(t.programData, id)
	}
}

// useGlobal builds a constant, or the address of a variable.
func (t *translator) useGlobal(d *def) (v value) {
	t.depth++
	t.require(t.depth <= maxPlanDepth && (d.kind == aGlobal || int(d.at) < t.at), "uses a constant before it is defined")
	user, result, decorations := t.cursor, t.result, t.resultDecorations
	t.seek(int(d.at))
	t.spend(1)
	if t.args, t.result, t.resultDecorations = t.args[2:], d.t, d.decorations; d.kind == aGlobal {
		v = t.valueOf(d.t, t.globalAddress(d))
	} else if t.op == spv.OpConstantSampler {
		v = t.give(t.fixedSampler())
	} else {
		v = t.constantValue(d)
	}
	t.cursor, t.result, t.resultDecorations = user, result, decorations
	t.depth--
	return v
}

func (t *translator) globalAddress(d *def) ir.Value {
	y, initializer := d.t.elem, t.optional(1)
	if name, imported := t.linkName(d); imported && d.t.storage != spv.StorageInput {
		unsupported("importing the variable " + name)
	}
	v := ir.Variable{Name: t.nameIn(d.decorations), Mode: ir.Shared}
	switch d.t.storage {
	case spv.StorageInput:
		p := t.allocate(d, ir.Private, y)
		t.cl.Write(p, t.kernelBuiltIn(d))
		return p.Address
	case spv.StorageCrossWorkgroup:
		return t.cl.Plus(opencl.Pointer{Address: t.programDataAddress()}, uint32(d.index)).Address
	case spv.StorageUniformConstant:
		if v.Mode = ir.Constant; y.holdsPointers && initializer != 0 {
			v.Mode = ir.Private
		}
	case spv.StorageFunction:
		v.Mode = ir.Private
	case spv.StorageWorkgroup:
	default:
		t.refuse("storage class", uint32(d.t.storage))
	}
	if d.carriedIn != t.firstCall {
		t.require(y.size <= maxPrivateBytes, "makes a variable of more than 16 MiB")
		if v.Type = ir.BytesOf(max(y.size, 1), t.alignmentOf(d, y)); v.Mode == ir.Constant {
			v.Data = make([]byte, v.Type.Size)
			t.encodeInitializer(v.Data, y, initializer)
		}
		d.carriers, d.carriedIn = t.Shader.NewVar(v), t.firstCall
	}
	address := t.Address(d.carriers)
	// A private constant, such as a table of addresses that are not known until the kernel runs, is filled in wherever it is used.
	if v.Mode == ir.Private && !d.listed {
		d.listed = true
		t.write(opencl.Pointer{Address: address, Mode: ir.Private, Align: y.align}, y, t.lookUp(initializer))
		d.listed = false
	}
	return address
}

// encodeInitializer writes a constant, if there is one, over zeros.
func (t *translator) encodeInitializer(data []byte, y *typ, id spv.ID) {
	if id == 0 || t.def(id).kind == aConstant && spv.Op(t.words[t.def(id).at]) == spv.OpConstantNull {
		return
	}
	if y.holdsPointers {
		unsupported("global variables that start out holding addresses")
	}
	leaves := t.storable(t.lookUp(id), y)
	t.eachLeaf(y, 0, func(leaf ir.Type, offset uint32) {
		size := int(opencl.SizeOf(leaf.Scalar()))
		for lane := range leaf.Lanes() {
			var word [8]byte
			binary.LittleEndian.PutUint64(word[:], t.laneBits(leaves[0], lane))
			copy(data[int(offset)+lane*size:], word[:size])
		}
		leaves = leaves[1:]
	})
}

// programDataAddress returns that of the buffer which holds all the module's variables in global memory.
func (t *translator) programDataAddress() ir.Value {
	t.inKernelOnly("global variables")
	id := t.out.HiddenBuffer(t.Shader, ir.ProgramData)
	if resource := t.Shader.Vars[id].Resource; t.out.Resources[resource].Data == nil {
		last := t.def(t.programData[len(t.programData)-1])
		data := make([]byte, ir.AlignUp(uint32(last.index)+max(last.t.elem.size, 1), 4))
		t.out.Resources[resource].Data, t.out.Resources[resource].Size = data, uint32(len(data))
		for _, variable := range t.programData {
			d := t.def(variable)
			t.seek(int(d.at))
			t.encodeInitializer(data[d.index:], d.t.elem, t.optional(3))
		}
	}
	return t.Address(id)
}

// fixedSampler returns the resource of an OpConstantSampler.
func (t *translator) fixedSampler() ir.Value {
	t.inKernelOnly("constant samplers")
	t.require(t.word(0) <= uint32(ir.AddressMirror), "has an unknown addressing mode")
	state := ir.SamplerState{Fixed: true, Addressing: ir.Addressing(t.word(0)), Unnormalized: t.word(1) == 0, Linear: t.word(2) != 0}
	if i := slices.IndexFunc(t.out.Resources, func(r ir.Resource) bool { return r.Sampler == state }); i >= 0 {
		return t.Int(i)
	}
	return t.Int(int(t.out.AddResource(ir.Resource{Kind: ir.Sampler, Sampler: state})))
}

// kernelBuiltIn returns the value of an input variable.
func (t *translator) kernelBuiltIn(d *def) ir.Value {
	builtIn, ok := t.find(spv.DecorationBuiltIn, d.decorations)
	t.require(ok, "uses an input that is no built-in")
	flags, want := t.Flags, d.t.elem.leaf
	t.Flags = 0
	v := t.cl.WorkItem(spv.BuiltIn(builtIn))
	if v == ir.None {
		v = t.systemValue(spv.BuiltIn(builtIn))
	}
	t.require(want.IsInt() && t.Type(v).IsInt() && want.Lanes() == t.Type(v).Lanes(), "uses a built-in that has the wrong type")
	v = t.Map(want.Lanes(), func(i int) ir.Value { return t.Convert(ir.OpU2U, want.Scalar(), t.Extract(v, i)) })
	t.Flags, t.axes, t.pastAxes = flags, v, opencl.PastAxes(spv.BuiltIn(builtIn))
	return v
}
