package trial

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A plan is what a program takes as input.
type plan struct {
	program *ir.Program
	first   *ir.Shader // the earliest stage, whose inputs are made up
	inputs  []field    // of that stage; offsets count words
	// resources are the program's, and then the heap.
	resources []ir.Resource
	buffers   []buffer // by resource
	// seesSubgroups says that results may depend on how many invocations form a subgroup.
	seesSubgroups bool
	// keepsW says that the corners of triangles have the w of their vertices.
	keepsW bool
	// hasResults says that some instruction writes what can be seen from outside.
	hasResults bool
	// widest is how many times a vec4's work one of a kernel's instructions may be.
	widest int64
	// heap is the address of the buffer that 64-bit integers point into, or 0 if the program follows no address.
	heap uint64

	// The constants that the program compares with, which are what its branches ask for.
	floats []float64
	ints   []uint64
}

// A field is a scalar at an offset.
type field struct {
	offset uint32
	scalar ir.Type
}

type buffer struct {
	size   uint32
	fields []field
}

// The room that unsized arrays are given: enough for each invocation to have some elements of its own.
const (
	unsizedElements = 4096
	unsizedBytes    = 32 << 10
)

func newPlan(p *ir.Program) *plan {
	pl := &plan{program: p, widest: 1, resources: slices.Clip(p.Resources), buffers: make([]buffer, len(p.Resources))}
	for i, r := range p.Resources {
		pl.buffers[i].size = r.Size
	}
	for s := range p.Shaders() {
		if pl.first == nil {
			pl.first = s
		}
		for _, f := range s.Funcs {
			for v := range f.End() {
				pl.study(s, f, f.Inst(v))
			}
		}
		for _, f := range s.Funcs {
			for v := range f.End() {
				if in := f.Inst(v); in.Op == ir.OpBitcast && in.Type == ir.I32 {
					pl.retype(s, f, in.Arg(0))
				}
			}
		}
	}
	if pl.first != nil && pl.first.Kernel {
		pl.sizeBuffers(pl.first)
	}
	return pl
}

func (pl *plan) study(s *ir.Shader, f *ir.Func, in *ir.Inst) {
	pl.hasResults = pl.hasResults || givesResult(f, in)
	if pl.widest = max(pl.widest, int64(in.Type.Lanes()/4)); s.Kernel && in.Type.Scalar() == ir.F64 {
		pl.widest = max(pl.widest, 4*int64(in.Type.Lanes()))
	}
	switch {
	case in.Op == ir.OpVar:
		pl.addVariable(s, &s.Vars[in.Imm])
	case in.Op >= ir.OpBallot && in.Op <= ir.OpReduce, in.Op == ir.OpSystemValue && ir.SystemValue(in.Imm) >= ir.SysSubgroupSize:
		pl.seesSubgroups = true
	case in.Op == ir.OpLoadInput && s == pl.first:
		io := in.Imm.IO()
		for slot := range uint32(max(io.Slots, 1)) {
			pl.addInput(4*(uint32(io.Slot)+slot)+uint32(io.Component), ir.VectorOf(in.Type, false), false)
		}
	case in.Op == ir.OpLoadMem || in.Op == ir.OpStoreMem || in.Op == ir.OpAtomicMem:
		if in.Imm.Access().Mode == ir.Global && !s.Kernel {
			pl.addHeap()
			break
		}
		resource, isBuffer := f.Const(in.Arg(0))
		if !isBuffer || resource >= uint64(len(pl.buffers)) {
			break
		}
		if offset, known := f.Const(in.Arg(1)); known && in.Type != ir.Void {
			pl.addData(uint32(resource), uint32(offset), ir.VectorOf(in.Type, false))
		} else if b := &pl.buffers[resource]; in.Imm.Access().Mode == ir.Storage {
			b.size = max(b.size, unsizedBytes)
		}
	case in.Op >= ir.OpFEq && in.Op <= ir.OpUGe:
		for k := range 2 {
			bits, isConst := f.Const(in.Arg(k))
			if t := f.Type(in.Arg(k)); isConst && t.IsFloat() {
				pl.floats = appendNew(pl.floats, ir.DecodeFloat(bits, t.Bits()))
			} else if isConst && t.IsInt() {
				pl.ints = appendNew(pl.ints, bits)
			}
		}
	}
}

func givesResult(f *ir.Func, in *ir.Inst) bool {
	inner := ir.Modes(ir.Private, ir.Shared)
	switch in.Op {
	case ir.OpStore, ir.OpCopy, ir.OpAtomic:
		return !inner.Has(f.Type(in.Arg(0)).Mode())
	case ir.OpStoreMem, ir.OpAtomicMem, ir.OpCopyMem:
		return !inner.Has(in.Imm.Access().Mode)
	}
	return in.Op.Is(ir.Effect) && in.Op != ir.OpReturn && in.Op != ir.OpCall && in.Op != ir.OpBarrier
}

// retype makes a uniform or an input an integer if it is read for its bits. Assembly languages declare only floats.
func (pl *plan) retype(s *ir.Shader, f *ir.Func, v ir.Value) {
	var lane uint32
	if in := f.Inst(v); in.Op == ir.OpSwizzle {
		v, lane = in.Arg(0), uint32(in.Imm)
	}
	if f.Op(v) != ir.OpLoad || f.Op(f.Root(f.Inst(v).Arg(0))) != ir.OpVar {
		return
	}
	pointer, offset := f.Inst(v).Arg(0), 4*lane
	root := &s.Vars[f.Inst(f.Root(pointer)).Imm]
	if root.Mode == ir.Input && s == pl.first && (f.Op(pointer) == ir.OpVar || root.Flags&ir.PerVertex != 0) {
		pl.addInput(4*uint32(root.Slot)+uint32(root.Component)+lane, ir.VectorOf(ir.I32, false), false)
	}
	for ; f.Op(pointer) != ir.OpVar; pointer = f.Inst(pointer).Arg(0) {
		step := f.Inst(pointer)
		if t := s.Pointee(f, step.Arg(0)); step.Op == ir.OpMember {
			offset += t.Fields[step.Imm].Offset
		} else if index, known := f.Const(step.Arg(1)); known && index < uint64(t.Len) {
			offset += uint32(index) * t.Stride
		} else {
			return
		}
	}
	if root.Mode == ir.Uniform {
		pl.addData(root.Resource, root.Offset+offset, ir.VectorOf(ir.I32, false))
	}
}

// The heap is regions that addresses start at. Each begins with a few addresses, for shaders that follow chains of them.
const (
	heapRegions     = 8
	regionAddresses = 2
)

func (pl *plan) addHeap() {
	if pl.heap != 0 {
		return
	}
	heap := buffer{size: heapRegions * unsizedBytes}
	for i := range uint32(heapRegions * regionAddresses) {
		heap.fields = append(heap.fields, field{i/regionAddresses*unsizedBytes + i%regionAddresses*8, ir.I64})
	}
	pl.heap = gpu.Address(uint32(len(pl.buffers)))
	pl.buffers, pl.resources = append(pl.buffers, heap), append(pl.resources, ir.Resource{Kind: ir.StorageBuffer, Name: "global memory"})
}

func appendNew[T comparable](s []T, x T) []T {
	const most = 64
	if len(s) >= most || slices.Contains(s, x) {
		return s
	}
	return append(s, x)
}

func (pl *plan) addVariable(s *ir.Shader, v *ir.Variable) {
	switch t := v.Type; {
	case v.Mode == ir.Uniform || v.Mode == ir.Storage:
		pl.addData(v.Resource, v.Offset, t)
	case v.Mode == ir.Input && s == pl.first:
		if v.Flags&ir.PerVertex != 0 {
			t = t.Elem
		}
		pl.addInput(4*uint32(v.Slot)+uint32(v.Component), t, v.Flags&ir.Compact != 0)
	}
}

func (pl *plan) addInput(word uint32, t *ir.DataType, compact bool) {
	switch {
	case t.Kind == ir.Struct:
		for _, f := range t.Fields {
			pl.addInput(word+4*f.Slot, f.Type, false)
		}
	case t.Kind == ir.Vector:
		words, scalar := uint32(t.Value.Bytes()+3)/4, t.Value.Scalar()
		if scalar == ir.F16 {
			scalar = ir.F32 // as a slot holds it
		}
		for lane := range t.Len {
			if at := word + lane*words; at+words <= 4*uint32(ir.NumSlots) {
				pl.inputs = append(pl.inputs, field{at, scalar})
			}
		}
	case compact:
		for i := range t.Len {
			pl.addInput(word+i, t.Elem, false)
		}
	default:
		for i := range t.Len {
			pl.addInput(word+4*i*t.Elem.Slots, t.Elem, false)
		}
	}
}

func (pl *plan) addData(resource, offset uint32, t *ir.DataType) {
	switch {
	case t.Kind == ir.Opaque || int(resource) >= len(pl.buffers):
	case t.Kind == ir.Struct:
		for _, f := range t.Fields {
			pl.addData(resource, offset+f.Offset, f.Type)
		}
	case t.Kind == ir.Vector:
		b := &pl.buffers[resource]
		for lane := range t.Len {
			b.fields = append(b.fields, field{offset + lane*t.Stride, t.Value.Scalar()})
		}
		b.size = max(b.size, offset+t.Size)
	case t.Size == 0 && t.Len != 0: // of blocks or of opaque objects
		for i := range t.Len {
			pl.addData(resource+i*t.Elem.Resources, offset, t.Elem)
		}
	default:
		length := t.Len
		if length == 0 {
			length = max(1, min(unsizedElements, unsizedBytes/max(t.Stride, 1)))
		}
		for i := range length {
			pl.addData(resource, offset+i*t.Stride, t.Elem)
		}
		b := &pl.buffers[resource]
		b.size = max(b.size, offset+length*t.Stride)
	}
}

// A source makes up numbers. Each trial has a style, since what keeps one shader defined (small,
// positive and ordered values) is not what takes another down its branches.
type source struct {
	*rand.Rand
	plan *plan
	style
	// faint textures have so little contrast that errors die away along a chain of dependent lookups.
	faint bool
	// extents, if not nil, is what the integers that the source makes are drawn from.
	extents []uint64
}

type style struct {
	low, high float64 // of ordinary floats
	notable   float64 // the share of numbers that are round, or are among the program's constants
	ints      uint64  // ordinary integers are below this; 0 for any bits
	mipmaps   bool    // without them, a lookup is defined whatever its derivatives are
}

var styles = [...]style{
	{0.02, 1, 0, 4, true},
	{-1, 1, 0.1, 2, false},
	{0, 1, 0.4, 8, false},
	{-3, 3, 0.05, 0, true},
	{0.2, 0.9, 0.05, 1, false},
	{0, 6, 0.25, 3, true},
	{-0.3, 1.2, 0.7, 256, true},
}

// extents are sets from which all the integers in uniform buffers are drawn, when the styles have
// shown nothing. A kernel takes its sizes and strides from there, and does nothing or divides by
// zero unless they are positive and agree with one another.
var extents = [...][]uint64{{1}, {2}, {1}, {4}, {0, 1, 1, 1}, {8}, {1, 2}, {32}, {1, 64}, {0, 32, 32}, {1, 1, 1, 256}}

var (
	roundFloats = [...]float64{0, 0, 1, 1, -1, 0.5, 2, 0.25}
	roundInts   = [...]uint64{0, 1, 2, math.MaxUint64, math.MaxInt32, 1 << 31, 1<<16 - 1, 1 << 16}
)

func pick[T any](s *source, from []T) T { return from[s.IntN(len(from))] }

func (s *source) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

func (s *source) scalar(t ir.Type) uint64 {
	notable := s.Float64() < s.notable
	fromProgram := notable && s.IntN(2) == 0
	switch {
	case t.IsBool():
		return s.Uint64N(2)
	case t == ir.I64 && s.plan.heap != 0:
		return s.plan.heap + s.Uint64N(heapRegions)*unsizedBytes
	case t.IsFloat() && fromProgram && len(s.plan.floats) > 0:
		return ir.EncodeFloat(pick(s, s.plan.floats)*pick(s, []float64{1, 1, 0.75, 1.25}), t.Bits())
	case t.IsFloat() && notable:
		return ir.EncodeFloat(pick(s, roundFloats[:]), t.Bits())
	case t.IsFloat():
		return ir.EncodeFloat(s.between(s.low, s.high), t.Bits())
	case s.extents != nil:
		return pick(s, s.extents) & t.Mask()
	case fromProgram && len(s.plan.ints) > 0:
		return pick(s, s.plan.ints) & t.Mask()
	case s.ints != 0:
		return s.Uint64N(s.ints) & t.Mask()
	case s.IntN(4) == 0:
		return pick(s, roundInts[:]) & t.Mask()
	}
	return s.Uint64() & t.Mask()
}

// resources makes up what is bound. It shares what no shader can change with a model, if there is one.
func (s *source) resources(model gpu.Resources) gpu.Resources {
	all := make(gpu.Resources, len(s.plan.buffers))
	for i, r := range s.plan.resources {
		own := *s // so that skipping a resource changes no other input
		own.Rand = rand.New(rand.NewPCG(s.Uint64(), 0))
		if isWritable(r.Kind) && s.extents != nil {
			own.extents = [][]uint64{{0, 1}, nil, {1}, {0}}[own.IntN(4)] // indices and counts
		}
		switch {
		case model != nil && !isWritable(r.Kind):
			all[i] = model[i]
		case r.Kind == ir.SampledTexture || r.Kind == ir.Sampler:
			all[i] = gpu.Resource{Texture: own.texture(r.Image, s.mipmaps), Sampler: &smoothSampler}
		case r.Kind == ir.Image:
			all[i].Texture = own.texture(r.Image, false)
		default:
			all[i].Buffer = own.buffer(&s.plan.buffers[i])
		}
	}
	return all
}

func isWritable(k ir.ResourceKind) bool {
	return k == ir.Image || k == ir.StorageBuffer || k == ir.CounterBuffer
}

// smoothSampler makes a lookup a continuous function of its arguments, so that small errors in them stay small.
var smoothSampler = gpu.Sampler{Min: gpu.Linear, Mag: gpu.Linear, Mip: gpu.MipLinear, Compare: gpu.LessEqual}

func (s *source) buffer(b *buffer) gpu.Buffer {
	data := make(gpu.Buffer, ir.AlignUp(b.size, 4))
	for offset := uint32(0); offset < b.size; offset += 4 {
		data.Store(offset, 4, ir.EncodeFloat(s.Float64(), 32)) // padding, and what no variable describes
	}
	for _, f := range b.fields {
		data.Store(f.offset, f.scalar.Bytes(), s.scalar(f.scalar))
	}
	return data
}

// texture returns random texels, in [0, 1] unless they are integers. No two dimensions are equal.
func (s *source) texture(image ir.ImageType, mipmapped bool) *gpu.Texture {
	shape := gpu.Shape{Dim: image.Dim, Arrayed: image.Arrayed}
	width, height, depth, levels := 16, 8, 1, 1
	if image.Arrayed || image.Dim == ir.Dim3D {
		depth = 4
	}
	switch image.Dim {
	case ir.Dim1D:
		height = 1
	case ir.DimBuffer:
		width, height = 256, 1
	case ir.DimCube:
		width, depth = height, 6*min(depth, 2)
	}
	if image.Multisampled {
		shape.Samples = 4
	} else if mipmapped && image.Dim != ir.DimRect && image.Dim != ir.DimBuffer {
		levels = 4
	}
	t := gpu.NewTexture(shape, formatOf(image), width, height, depth, levels)
	contrast, base := float32(1), [4]float32{}
	if s.faint {
		contrast, base = 0x1p-9, [4]float32{s.Float32() / 256, s.Float32() / 256, s.Float32() / 256, s.Float32() / 2}
	}
	for level := range t.Mips {
		t.Fill(level, func(_, _, _ int) (texel gpu.Vec4) {
			bits := s.Uint64()
			for c := range texel {
				if texel[c] = uint32(uint8(bits >> (8 * c))); !gpu.IsInteger(t.Format) {
					texel[c] = math.Float32bits(float32(texel[c])/255*contrast + base[c])
				}
			}
			return texel
		})
	}
	return t
}

func formatOf(image ir.ImageType) gpu.Format {
	switch {
	case image.Format.Encoding() != 0:
		return image.Format
	case image.Texel == ir.TexelInt:
		return ir.FormatOf(4, 32, ir.EncodingSint)
	case image.Texel == ir.TexelUint:
		return ir.FormatOf(4, 32, ir.EncodingUint)
	case image.Shadow:
		return gpu.R32F
	}
	return gpu.RGBA32F
}
