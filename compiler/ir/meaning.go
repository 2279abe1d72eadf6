package ir

import (
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// The limits on what a program that is read as IR may declare.
const (
	MaxVariableBytes = 16 << 20 // but for a buffer
	MaxColors        = 8
	maxInvocations   = 1024
	maxPatchVertices = 32
	maxStreams       = 4
)

// CheckMeaning checks that a valid program is one that a pipeline could run: that each stage has the
// settings, the slots and the ops that it uses, and that resources are there and of the right kind.
// The passes rely on that, and front ends see to it. Portable allows what only a portable target takes.
func (p *Program) CheckMeaning(portable bool) (err error) {
	defer catch(&err)
	c := meaning{p: p, portable: portable}
	c.program()
	for c.s = range p.Shaders() {
		c.execution()
		for i := range c.s.Vars {
			c.variable(&c.s.Vars[i])
		}
		if c.s.Entry().Has(OpCall) {
			c.calls(0, make([]visit, len(c.s.Funcs)))
		}
		for _, c.f = range c.s.Funcs {
			for c.at = range c.f.End() {
				if in := c.f.Inst(c.at); !plainOps.Has(in.Op) || in.Type.Lanes() > 4 || in.Type.IsPointer() {
					c.instruction(in)
				}
			}
		}
	}
	return nil
}

// meaning checks a program. Its validator points at the instruction that is being looked at.
type meaning struct {
	validator
	p        *Program
	portable bool
	kinds    [Tensor + 1]bool // of the resources that there are
	inputs   Interpolations
}

// expect fails unless a condition on a declaration holds.
func expect(ok bool, name subject, problem string) {
	if !ok {
		panic(fault{fmt.Errorf("%s %s", name(), problem)})
	}
}

// A subject names a declaration, if that comes to be needed.
type subject func() string

func numbered(what string, i int) subject { return func() string { return fmt.Sprint(what, " ", i) } }

func (c *meaning) program() {
	p, whole := c.p, subject(func() string { return "the program" })
	expect(slices.Contains(p.present[:], true), whole, "has no shader")
	expect(!p.present[Compute] || !slices.Contains(p.present[:Compute], true), whole, "has a compute shader beside other stages")
	expect(!p.PortableOnly || c.portable, whole, "cannot be for portable targets alone")
	kernel := p.present[Compute] && p.shaders[Compute].Kernel
	expect(!kernel || len(p.Resources) > 0 && p.Resources[ArgumentBlock].Kind == DefaultBlock && !p.Vulkan, whole, "is a kernel without a block of arguments")
	for i := range p.Resources {
		r := &p.Resources[i]
		c.kinds[r.Kind] = true
		expect(r.Kind != Tensor || c.portable, numbered("resource", i), "is of a foreign type")
		expect(r.Kind != SampledTexture && r.Kind != Image || r.Image.isPossible() && (r.Kind == Image) == r.Image.IsStorage(),
			numbered("resource", i), "has a shape or a format that no such image has")
		expect(r.Kind != DefaultBlock || r.Size <= MaxVariableBytes && (len(r.Data) <= int(r.Size)), numbered("resource", i), "has too many bytes")
	}
	for i, a := range p.Arguments {
		expect(kernel && uint64(a.Offset)+uint64(a.Size) <= uint64(p.Resources[ArgumentBlock].Size), numbered("argument", i), "is in no block of a kernel's arguments")
		expect(!a.Kind.IsBuffer() || c.has(a.Resource, 1, StorageBuffer), numbered("argument", i), "has no buffer")
		expect(a.Kind != ImageArgument || c.has(a.Resource, 1, SampledTexture, Image), numbered("argument", i), "has no image")
		expect(a.Kind != SamplerArgument || c.has(a.Resource, 1, Sampler), numbered("argument", i), "has no sampler")
	}
	for i, capture := range p.Captures {
		expect(capture.Slot.Info().Outputs&Shapers != 0 && capture.Count > 0 && int(capture.Component)+int(capture.Count) <= 4, numbered("capture", i), "is of no output")
		expect(int(capture.Buffer) < len(p.CaptureStrides) && capture.Stream < maxStreams, numbered("capture", i), "goes to a buffer or a stream that there is not")
	}
}

// has reports whether a run of resources is there, and each is of one of some kinds.
func (c *meaning) has(first, count uint32, kinds ...ResourceKind) bool {
	return uint64(first)+uint64(count) <= uint64(len(c.p.Resources)) &&
		!slices.ContainsFunc(c.p.Resources[first:][:count], func(r Resource) bool { return !slices.Contains(kinds, r.Kind) })
}

func (t ImageType) isPossible() bool {
	f := t.Format
	sized := f.ChannelBits() != 0 && f.Channels() <= 4 && f.Encoding() >= EncodingUnorm && f.Encoding() <= EncodingFloat
	return (f == 0 || sized || f == FormatUndeclared || f == FormatRGB10A2 || f == FormatRGB10A2Uint || f == FormatR11G11B10 || t.TexelBits() == 64) &&
		(!t.Arrayed || t.Dim == Dim1D || t.Dim == Dim2D || t.Dim == DimCube) && (!t.Multisampled || t.Dim == Dim2D)
}

func (c *meaning) execution() {
	s := c.s
	shader, entry := subject(func() string { return "the " + s.Stage.String() + " shader" }), s.Entry()
	expect(len(entry.Params) == 0 && entry.Result == Void && !entry.Imported, shader, "starts at a function that has parameters, a result or no body")
	expect(s.ClipDistances <= 8 && s.CullDistances <= 8-s.ClipDistances, shader, "has more than 8 clip and cull distances")
	expect(max(s.ScratchSize, s.SharedSize) <= 64*MaxVariableBytes, shader, "has more than 1 GiB of memory")
	expect(s.ScratchSize%4 == 0, shader, "has scratch memory that ends inside a word")
	expect(s.Stage == Compute || !s.Kernel && s.SharedSize == 0 && s.WorkgroupSize == [3]uint16{} && s.SubgroupSize == 0, shader, "has the settings of a compute shader")
	expect(s.Stage == Compute || s.Quads == NoQuads, shader, "lays out quads, but has no workgroup")
	expect(s.Stage == Fragment || s.Interlock == NoInterlock, shader, "has an interlock, but no fragments")
	expect(s.InputVertices <= maxPatchVertices, shader, "takes patches of more than 32 vertices")
	isDomain := s.InputPrimitive == Triangles || s.InputPrimitive == Quads || s.InputPrimitive == Isolines
	switch size := s.WorkgroupSize; s.Stage {
	case TessControl, TessEval: // Vulkan lets either state what they have in common
		expect(s.OutputVertices <= maxPatchVertices && (s.OutputVertices > 0 || s.Stage == TessEval || c.p.Vulkan), shader, "needs from 1 to 32 output_vertices")
		expect(isDomain || s.InputPrimitive == NoPrimitive && (s.Stage == TessControl || c.p.Vulkan), shader, "needs an input_primitive of triangles, quads or isolines")
	case Geometry:
		expect(s.InputPrimitive.Vertices() > 0, shader, "needs an input_primitive of points, lines or triangles")
		expect(s.OutputPrimitive == Points || s.OutputPrimitive == LineStrip || s.OutputPrimitive == TriangleStrip, shader, "needs an output_primitive of points or strips")
		expect(s.Invocations > 0 && s.OutputVertices <= maxInvocations, shader, "needs invocations, and at most 1,024 output_vertices")
	case Compute:
		expect(size == [3]uint16{} || !slices.Contains(size[:], 0), shader, "has an empty workgroup")
		expect(s.SubgroupSize&(s.SubgroupSize-1) == 0, shader, "requires subgroups whose size is no power of two")
	}
}

type visit uint8

const (
	unvisited visit = iota
	visiting
	visited
)

// calls refuses recursion.
func (c *meaning) calls(id FuncID, state []visit) {
	f := c.s.Funcs[id]
	expect(state[id] != visiting, subject(func() string { return "the function " + f.Name }), "calls itself")
	if state[id] == unvisited {
		state[id] = visiting
		for v := range f.End() {
			if in := f.Inst(v); in.Op == OpCall {
				c.calls(FuncID(in.Imm), state)
			}
		}
		state[id] = visited
	}
}

func (c *meaning) variable(v *Variable) {
	name := subject(func() string { return fmt.Sprintf("%v shader: the %v variable @%s", c.s.Stage, v.Mode, v.Name) })
	var inside contents
	inside.add(v.Type, 1)
	isBuffer := v.Mode == Uniform || v.Mode == Storage
	expect(v.Mode < Global, name, "is in memory that only addresses reach")
	expect(!inside.misplaced || v.Flags&Passed != 0, name, "has parts that are out of place")
	expect(inside.bytes <= 1<<31 && (isBuffer || inside.bytes <= MaxVariableBytes && v.Type.Size <= MaxVariableBytes), name, "is past the limit of 16 MiB, or of 2 GiB for a buffer")
	expect(!inside.wide || c.s.Kernel, name, "has a vector of more than four lanes")
	expect(!inside.unsized || isBuffer || v.Flags&Passed != 0 || c.s.Kernel, name, "has an array without a length")
	expect(!inside.opaque || v.Mode == Uniform, name, "holds a texture, a sampler or an image")
	expect(v.Flags&Passed == 0 || c.s.Kernel && (v.Mode == Storage || v.Mode == Shared), name, "is passed, but to no kernel")
	expect(v.FarLocation == 0 && v.BuiltIn == 0 || c.portable, name, "is in none of the slots")
	switch v.Mode {
	case Input, Output:
		if v.BuiltIn == 0 {
			c.port(v, name)
		}
	case Shared:
		expect(c.s.Stage == Compute, name, "needs a compute shader")
		expect(v.Flags&Placed == 0 || uint64(v.Offset)+uint64(v.Type.Size) <= uint64(c.s.SharedSize), name, "is placed outside shared_size")
	case Constant:
		expect(len(v.Data) >= int(v.Type.Size), name, "has less data than its type")
	case Uniform, Storage:
		c.bound(v, inside, name)
	}
}

// contents sums up a data type, in numbers that do not wrap.
type contents struct {
	bytes, objects                                 uint64
	data, opaque, blocks, unsized, wide, misplaced bool
}

func (c *contents) add(t *DataType, copies uint64) {
	const huge = 1 << 32
	switch c.blocks = c.blocks || t.Block; t.Kind {
	case Opaque:
		c.opaque, c.objects = true, min(c.objects+copies, huge)
	case Vector:
		c.data, c.wide, c.bytes = true, c.wide || t.Len > 4, min(c.bytes+copies*uint64(t.Value.Bytes())*uint64(t.Len), huge)
	case Struct:
		for _, f := range t.Fields {
			c.misplaced = c.misplaced || f.Offset%f.Type.Align != 0
			c.add(f.Type, copies)
		}
	default:
		c.unsized, c.wide = c.unsized || t.Len == 0, c.wide || t.Kind == Matrix && t.Len > 4
		c.misplaced = c.misplaced || t.Kind == Matrix && (t.Len < 2 || !t.Elem.Value.IsFloat() || t.Elem.Len < 2) ||
			t.Stride%t.Elem.Align != 0 || t.Kind == Array && t.Stride == 0 && t.Elem.Size > 0 && t.Elem.Resources == 0
		c.bytes = max(c.bytes, min(uint64(t.Len)*uint64(t.Stride), huge))
		c.add(t.Elem, min(copies*uint64(max(t.Len, 1)), huge-1))
	}
}

// bound checks a variable that stands for resources.
func (c *meaning) bound(v *Variable, inside contents, name subject) {
	buffers, t := uint32(1), v.Type
	if inside.blocks {
		for ; t.Kind == Array; t = t.Elem {
			expect(t.Len > 0, name, "is an array of blocks without a length")
		}
		expect(t.Block && !inside.opaque && t.Resources == 1 && !slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Resources > 0 }),
			name, "has a block in a struct, or a resource in a block")
		buffers = v.Type.Resources
	}
	switch {
	case !inside.data && !inside.blocks:
	case v.Mode == Uniform:
		expect(c.has(v.Resource, buffers, DefaultBlock, UniformBuffer), name, "is in no uniform buffer")
		expect(inside.blocks || uint64(v.Offset)+uint64(t.Size) <= uint64(c.p.Resources[v.Resource].Size) || c.p.Resources[v.Resource].Kind != DefaultBlock, name, "ends past its block")
	default:
		expect(c.has(v.Resource, buffers, StorageBuffer, CounterBuffer), name, "is in no storage buffer")
	}
	expect(!inside.opaque || !inside.unsized && inside.objects == uint64(t.Resources) && c.has(v.Handle, t.Resources, SampledTexture, Sampler, Image, Tensor),
		name, "stands for textures, samplers or images that are not there")
	expect(v.Offset%t.Align == 0, name, "is not aligned")
}

// port checks an input or an output.
func (c *meaning) port(v *Variable, name subject) {
	stage, info, t := c.s.Stage, v.Slot.Info(), v.Type
	expect(info.Stages(v.Mode).Has(stage), name, "is in a slot that this stage lacks")
	if v.Flags&PerVertex != 0 {
		expect(t.Kind == Array, name, "has no element for each vertex")
		t = t.Elem
	}
	expect(c.hasVertices(v.Mode, v.Slot) == (v.Flags&PerVertex != 0) || c.portable && stage == Fragment, name, "must be per_vertex just if the stage has several of it")
	expect(v.Stream < maxStreams && (v.Stream == 0 || stage == Geometry), name, "is in a stream that there is not")
	expect(v.Sampling < AtSample, name, "has a sampling that takes an argument")
	expect(stage != Fragment || v.Mode != Input || v.FarLocation != 0 || c.inputs.Claim(v.Slot, t.Slots*pick.Bit[uint32](v.Slot >= SlotGeneric), v.Interp),
		name, "shares a slot with an input that is flat where it is not, or the other way round")
	if info.Elements > 0 {
		expect(v.Flags&Compact != 0 && t.Kind == Array && t.Len <= info.Elements && t.Elem.Value == info.Type && v.Component == 0 && v.Slot.Info() == slotInfos[v.Slot],
			name, "must be a compact array that suits its slot")
		return
	}
	expect(v.Flags&Compact == 0, name, "cannot be compact")
	expect(t.Slots <= uint32(c.slotsFrom(v.Mode, v.Slot)) && t.Slots > 0 || v.FarLocation != 0, name, "does not fit its slots")
	for t.Kind == Array && (info.Type == Void || info.Slots > 1 || v.Slot >= SlotColor && v.Slot < SlotPointCoord) {
		t = t.Elem
	}
	expect(info.Type == Void || t.Value == info.Type, name, "has another type than its slot")
	expect(v.Component == 0 || t.Kind == Vector && uint32(v.Component)+t.Len*uint32(max(t.Value.Bytes()/4, 1)) <= 4, name, "does not fit after its component")
}

// hasVertices reports whether the stage has an input or an output once for each of several vertices.
func (c *meaning) hasVertices(m Mode, slot Slot) bool {
	return !slot.IsPerPatch() && (c.s.Stage == TessControl || m == Input && Assemblers.Has(c.s.Stage))
}

// slotsFrom returns how many slots an input or an output may take.
func (c *meaning) slotsFrom(m Mode, slot Slot) Slot {
	if c.s.Stage == Fragment && m == Output && slot >= SlotGeneric {
		return max(SlotGeneric+MaxColors, slot) - slot
	}
	return slot.Info().Slots
}
