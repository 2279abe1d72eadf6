package spirv

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/target/internal/recompiled"
)

// A kernel has no typed pointers to keep, and its vectors may be longer than Vulkan's. So it is lowered
// as it is for Direct3D, to scalars and offsets. Its memory then gets variables again:
//
//	store_mem[storage] 2, offset, x  =>  store index(member(buffer2, 0), offset >> 2), x
//
// A buffer has a view for each type that is moved. Any other memory is one array of words.
var kernelCapabilities = ir.Capabilities{
	Scalar: true, Recompiled: true, HasInt64: true, HasFloat64: true,
	// Vulkan promises only a float's accuracy, and lavapipe does not round what is past 2²⁴.
	LooseDoubles: ir.OpRange(ir.OpFFloor, ir.OpFSqrt).Union(ir.Ops(ir.OpFDiv, ir.OpFFused)),
	// Vulkan leaves the first four undefined for some operands that OpenCL does not.
	Lacks:          ir.Ops(ir.OpFSign, ir.OpFLdexp, ir.OpFrexpFraction, ir.OpFrexpExponent, ir.OpFPow, ir.OpFLerp),
	MaxAccessBytes: 4,
	PicksSubgroup:  true,
	MaxSubgroup:    ir.MaxSubgroup,
}

// LocalBytesID is the specialization constant that says how much local memory a kernel's arguments ask
// for. Those before it give the size of a workgroup.
const LocalBytesID = 3

// promisedSharedBytes is how much shared memory every Vulkan device has.
const promisedSharedBytes = 16 << 10

var (
	memoryOps = ir.OpRange(ir.OpLoadMem, ir.OpAtomicMem)
	accessOps = memoryOps.Union(ir.OpRange(ir.OpTex, ir.OpImageAtomic))
)

// A kernelLegalizer turns a lowered kernel into a compute shader with typed memory.
type kernelLegalizer struct {
	program *ir.Program
	views   []kernelView
	// wideShared says that local memory has 64-bit atomics, and so is an array of 64-bit integers. If it
	// has narrowShared accesses as well, it needs two views that overlap.
	wideShared, narrowShared bool
	// flags go to every buffer and image.
	flags ir.VarFlags
}

// A kernelView is a variable through which a kernel sees some memory, or an image, as one type.
type kernelView struct {
	viewKey
	id ir.VarID
}

type viewKey struct {
	mode     ir.Mode
	resource uint32
	scalar   ir.Type
	image    ir.ImageType
}

func (k *kernelLegalizer) run(r *ir.Rewriter, p *ir.Program, s *ir.Shader) {
	*k = kernelLegalizer{program: p, views: k.views[:0]}
	k.survey(s)
	lower.Configure(&r.Builder, &kernelCapabilities)
	lower.BranchOnResources(r, s, p.Resources, len(p.Resources))
	// Small accesses become words first, since those take arithmetic that has to be legalized too.
	r.Rewrite(s, s.Entry(), accessOps, wordsOnly{k})
	r.Builder.Lacks, r.Builder.Expand = r.Builder.Lacks.Union(partialOps), expandForKernel
	r.Rewrite(s, s.Entry(), accessOps, k)
	r.Builder.Lacks = kernelCapabilities.Lacks
}

func (k *kernelLegalizer) survey(s *ir.Shader) {
	f := s.Entry()
	for v := range f.End() {
		switch in := f.Inst(v); in.Op {
		case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
			if in.Imm.Access().Mode == ir.Shared {
				wide := isWide(in, recompiled.MovedType(f, in, f.Args(v)))
				k.wideShared, k.narrowShared = k.wideShared || wide && in.Op == ir.OpAtomicMem, k.narrowShared || !wide
			}
		case ir.OpBarrier:
			// Without Vulkan's own memory model, a barrier orders only what is coherent.
			if b := in.Imm.Barrier(); b.Images || b.Modes&ir.Modes(ir.Storage, ir.Global) != 0 {
				k.flags |= ir.Coherent
			}
		}
	}
	if s.VolatileAccess {
		k.flags |= ir.Coherent | ir.Volatile
	}
	s.VolatileAccess = k.flags != 0 // which is all that an access by address can say
	for i := range s.Vars {
		s.Vars[i].Flags &^= ir.Placed
	}
}

// isWide reports whether an access can be made through a view of 64-bit values.
func isWide(in *ir.Inst, moved ir.Type) bool {
	return moved.Bits() == 64 && (in.Op == ir.OpAtomicMem || in.Imm.Access().AlignLog2 >= 3)
}

// wordsOnly leaves the accesses that views can make.
type wordsOnly struct{ *kernelLegalizer }

// Visit implements [ir.Visitor].
func (k wordsOnly) Visit(c *ir.Copier, v ir.Value) bool {
	a := recompiled.AccessOf(c, v)
	how, moved := a.Imm.Access(), recompiled.MovedType(c.Func, &a.Inst, a.Args[:])
	inBuffer := how.Mode == ir.Storage || how.Mode == ir.Global
	hasWideView := inBuffer || how.Mode == ir.Shared && k.wideShared
	switch {
	case a.Op == ir.OpTexLod || a.Op == ir.OpTexGrad:
		a.Args[ir.TexCoord] = a.Normalized(c.Builder, k.program)
		c.Map(v, a.Build(c.Builder))
	case !memoryOps.Has(a.Op) || a.Op == ir.OpAtomicMem:
		return false
	case moved.Bits() == 64 && (!hasWideView || !isWide(&a.Inst, moved)):
		c.Map(v, a.InWords(c.Builder, moved))
	case how.Bytes != 0 && !inBuffer:
		c.Map(v, a.WithinWord(c.Builder))
	default:
		return false
	}
	return true
}

// Visit implements [ir.Visitor].
func (k *kernelLegalizer) Visit(c *ir.Copier, v ir.Value) bool {
	a := recompiled.AccessOf(c, v)
	if memoryOps.Has(a.Op) {
		c.Map(v, k.accessMemory(c.Builder, &a))
		return true
	}
	for i, handle := range handles(a.Op, a.Args[:]) {
		if handle != ir.None {
			a.Args[i] = c.Load(ir.I32, k.object(c.Builder, &a, handle))
		}
	}
	c.Map(v, a.Build(c.Builder))
	return true
}

// accessMemory makes an access a lane at a time.
func (k *kernelLegalizer) accessMemory(b *ir.Builder, a *recompiled.Access) ir.Value {
	how, moved := a.Imm.Access(), recompiled.MovedType(b.Func, &a.Inst, a.Args[:])
	held := moved.Scalar()
	switch {
	case how.Bytes != 0:
		held = ir.I8.WithBits(8 * int(how.Bytes))
	case how.Mode != ir.Storage && how.Mode != ir.Global:
		held = held.WithClass(ir.ClassInt)
	}
	var lanes [ir.MaxLanes]ir.Value
	for i := range moved.Lanes() {
		offset, data := a.Args[recompiled.ArgOffset], a.Args[recompiled.ArgData]
		if i > 0 {
			offset = b.Binary(ir.OpIAdd, offset, b.Const(b.Type(offset), uint64(i*held.Bytes())))
		}
		if data != ir.None {
			data = retyped(b, b.Extract(data, i), held)
		}
		if lanes[i] = k.move(b, a, held, offset, data); a.Op != ir.OpStoreMem {
			lanes[i] = retyped(b, lanes[i], moved.Scalar())
		}
	}
	if a.Op == ir.OpStoreMem {
		return ir.None
	}
	return b.Vec(lanes[:moved.Lanes()]...)
}

// retyped gives a scalar another class or, if it is an integer, another size.
func retyped(b *ir.Builder, x ir.Value, t ir.Type) ir.Value {
	if t.Bits() != b.Type(x).Bits() {
		return b.Convert(ir.OpU2U, t, x)
	}
	return b.Bitcast(t.Class(), x)
}

// move makes an access to one scalar of a type.
func (k *kernelLegalizer) move(b *ir.Builder, a *recompiled.Access, t ir.Type, offset, data ir.Value) ir.Value {
	how, comparand := a.Imm.Access(), a.Args[recompiled.ArgData+1]
	if how.Mode == ir.Global {
		access := ir.AlignedAccess(how.Mode, uint32(t.Bytes()))
		if access.Atomic = how.Atomic; a.Op == ir.OpStoreMem {
			t = ir.Void
		}
		return b.Emit(a.Op, t, ir.ImmOf(access), []ir.Value{ir.None, offset, data, comparand}[:len(a.Op.Info().Args)]...)
	}
	resource, _ := b.Func.Const(a.Args[recompiled.ArgResource])
	pointer := k.view(b, viewKey{mode: how.Mode, resource: uint32(resource), scalar: t})
	index := b.Binary(ir.OpUShr, offset, b.Int(bits.TrailingZeros(uint(t.Bytes()))))
	switch how.Mode {
	case ir.Uniform:
		pointer, index = b.Index(b.Member(pointer, 0), b.Binary(ir.OpUShr, index, b.Int(2))), b.Binary(ir.OpAnd, index, b.Int(3))
	case ir.Storage:
		pointer = b.Member(pointer, 0)
	}
	switch pointer = b.Index(pointer, index); a.Op {
	case ir.OpLoadMem:
		return b.Load(t, pointer)
	case ir.OpAtomicMem:
		return b.Emit(ir.OpAtomic, t, ir.ImmOf(ir.Access{Atomic: how.Atomic}), pointer, data, comparand)
	}
	b.Store(pointer, data)
	return ir.None
}

// object returns a pointer to an image or a sampler. An image that is read as two kinds of texel has a variable for each.
func (k *kernelLegalizer) object(b *ir.Builder, a *recompiled.Access, handle ir.Value) ir.Value {
	resource, known := b.Func.Const(handle)
	if !known || resource >= uint64(len(k.program.Resources)) {
		unsupported("textures or images that are carried through control flow")
	}
	r := &k.program.Resources[resource]
	key := viewKey{mode: ir.Uniform, resource: uint32(resource), image: r.Image}
	if isQuery := a.Op >= ir.OpTexSize && a.Op <= ir.OpTexSamples; !isQuery && r.Kind != ir.Sampler {
		key.image.Texel = a.Imm.Image().Image.Texel
	}
	return k.view(b, key)
}

// view returns a pointer to a view, which it declares the first time.
func (k *kernelLegalizer) view(b *ir.Builder, key viewKey) ir.Value {
	i := slices.IndexFunc(k.views, func(v kernelView) bool { return v.viewKey == key })
	if i < 0 {
		i, k.views = len(k.views), append(k.views, kernelView{key, b.Shader.NewVar(k.describe(b.Shader, key))})
	}
	return b.Var(k.views[i].id)
}

func (k *kernelLegalizer) describe(s *ir.Shader, key viewKey) ir.Variable {
	v, r := ir.Variable{Mode: key.mode, Resource: key.resource}, &k.program.Resources[key.resource]
	if key.scalar == ir.Void {
		v.Name, v.Type, v.Handle, v.Flags = r.Name, ir.OpaqueOf(key.image), key.resource, k.flags
		return v
	}
	elem := ir.VectorOf(key.scalar, true)
	holding := func(bytes uint32) uint32 { return max((bytes+elem.Size-1)/elem.Size, 1) }
	switch key.mode {
	case ir.Uniform: // whose arrays have a stride of 16
		elem = ir.VectorOf(key.scalar.WithLanes(4), true)
		v.Name, v.Type = r.Name, ir.BlockOf("", []ir.Field{{Type: ir.ArrayOf(elem, holding(r.Size), 0)}})
	case ir.Storage:
		v.Name, v.Type, v.Flags = r.Name, ir.BlockOf("", []ir.Field{{Type: ir.ArrayOf(elem, 0, 0)}}), k.flags
		if slices.ContainsFunc(k.program.Arguments, func(a ir.Argument) bool { return a.Kind == ir.ConstantPointer && a.Resource == key.resource }) {
			v.Flags = ir.NonWritable
		}
	case ir.Constant:
		v.Type, v.Data = ir.ArrayOf(elem, holding(uint32(len(s.ConstantData))), 0), s.ConstantData
	case ir.Private:
		v.Type = ir.ArrayOf(elem, holding(s.ScratchSize), 0)
	default:
		if v.Type = ir.ArrayOf(elem, holding(s.SharedSize), 0); takesLocalMemory(k.program) {
			length := localLength(s.SharedSize, elem.Size)
			v.Type = ir.OpenArrayOf(elem, uint32(length.Default), length, 0)
		}
		if k.wideShared && k.narrowShared {
			v.Flags = ir.Placed
		}
	}
	return v
}

func takesLocalMemory(kernel *ir.Program) bool {
	return slices.ContainsFunc(kernel.Arguments, func(a ir.Argument) bool { return a.Kind == ir.LocalPointer })
}

// localLength returns how many elements of a size hold a kernel's own local memory, and what its
// arguments ask for. By default that is the rest of what any device has.
func localLength(own, size uint32) *ir.Formula {
	number := func(n uint32) *ir.Formula { return &ir.Formula{Op: ir.OpConst, Type: ir.I32, Default: uint64(n)} }
	asked := &ir.Formula{Op: ir.OpSpecConstant, Type: ir.I32, ID: LocalBytesID, Default: uint64(max(promisedSharedBytes, own+ir.MaxAlign) - own)}
	bytes := &ir.Formula{Op: ir.OpIAdd, Type: ir.I32, Args: []*ir.Formula{asked, number(own)}, Default: asked.Default + uint64(own)}
	return &ir.Formula{Op: ir.OpUDiv, Type: ir.I32, Args: []*ir.Formula{bytes, number(size)}, Default: bytes.Default / uint64(size)}
}
