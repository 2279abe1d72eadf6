package ir

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

var (
	// plainOps mean the same wherever they stand.
	plainOps        = OpRange(OpConst, OpBitInsert).Union(OpRange(OpF2F, OpHighHalf))
	portableOnlyOps = OpRange(OpSpecConstant, OpForeignPart)
	quadOps         = Ops(OpDdx, OpDdy, OpTexQueryLod)
	// reducingOps are those that a reduce may combine values with.
	reducingOps = Ops(OpFAdd, OpFMul, OpFMin, OpFMax, OpIAdd, OpIMul, OpIMin, OpIMax, OpUMin, OpUMax, OpAnd, OpOr, OpXor)
	// wordOps take only 32-bit integers.
	wordOps = OpRange(OpIDot4, OpResourceAt)
)

func (c *meaning) instruction(in *Inst) {
	stage := c.s.Stage
	if !in.Op.Stages().Has(stage) && (!quadOps.Has(in.Op) || !c.s.HasQuads()) {
		c.require(false, "means nothing in a "+stage.String()+" shader")
	}
	c.require(c.portable || !portableOnlyOps.Has(in.Op), "is for portable targets alone")
	c.require(in.Type.Lanes() <= 4 || c.s.Kernel || c.isShortLived(in), "has more than four lanes")
	c.require(in.Flags&ReadOnly == 0 || in.Op.Is(Pure) || in.Op == OpLoad || in.Op == OpLoadMem, "is read_only, but no load")
	c.pointers(in)
	c.require(in.Op.Info().Result != Nothing || in.Op == OpCall || in.Type == Void, "has no result")
	switch op := in.Op; {
	case op == OpSystemValue:
		c.require(SystemValue(in.Imm).Stages().Has(stage), "is not told to this stage")
	case op == OpIsResident:
		lookup := c.f.Op(in.Arg(0))
		c.require(lookup >= OpTex && lookup <= OpTexGather || lookup == OpImageLoad || lookup == OpUndef, "needs the result of a lookup")
	case wordOps.Has(op):
		c.require(in.Type.Scalar() == I32, "needs 32-bit integers")
	case op >= OpLoad && op <= OpInterpolate:
		c.throughPointer(in)
	case op >= OpLoadMem && op <= OpCopyMem:
		c.memory(in)
	case op >= OpLoadInput && op <= OpStoreOutput:
		c.slot(in)
	case op >= OpTex && op <= OpImageAtomic:
		c.lookup(in, c.f.Args(c.at))
	case op == OpBufferAddress:
		c.require(false, "is for lowering alone to make")
	case op == OpLoadTarget:
		c.require(in.Type == F32.WithLanes(4), "gives four floats")
	case op == OpDdx || op == OpDdy:
		c.require(in.Imm <= 1, "is neither coarse nor fine")
	case op == OpEmitVertex || op == OpEndPrimitive:
		c.require(in.Imm < maxStreams, "names a stream that there is not")
	case op == OpBarrier:
		b := in.Imm.Barrier()
		c.require(!b.Wait || stage == Compute || stage == TessControl, "has no workgroup or patch to wait for")
		c.require(!b.Enters && !b.Leaves || c.s.Interlock != NoInterlock && b.Enters != b.Leaves, "needs an interlock, to enter or to leave")
	case op == OpBallot:
		c.require(in.Type == I32.WithLanes(4), "gives four words")
	case op == OpReduce:
		how := in.Imm.Reduction()
		c.require(reducingOps.Has(how.Op) && how.Op.Info().Args[0].admits(in.Type, in.Type), "cannot combine its values with that op")
		c.require(how.Cluster&(how.Cluster-1) == 0 && (how.Cluster == 0 || how.Scan == ScanAll), "has clusters that are no power of two, or that it scans")
	}
}

// pointers checks that each starts at a variable. The builder leaves undefs in place of those that cannot be reached, but nothing uses them.
func (c *meaning) pointers(in *Inst) {
	c.require(!in.Type.IsPointer() || in.Op >= OpVar && in.Op <= OpIndex || in.Op == OpUndef || in.Op == OpParam && c.at <= Value(len(c.f.Params)),
		"makes a pointer that starts at no variable")
	for _, arg := range c.f.Args(c.at) {
		c.require(!c.f.Type(arg).IsPointer() || c.f.Op(arg) != OpUndef, "takes a pointer that starts at no variable")
	}
}

// isShortLived reports whether a long vector only carries the pieces of wider lanes from one cast to the next.
func (c *meaning) isShortLived(in *Inst) bool {
	return in.Op == OpVec || in.Op == OpSwizzle || in.Op == OpBitcast || in.Op == OpUndef
}

func (c *meaning) throughPointer(in *Inst) {
	pointer := in.Arg(0)
	mode, pointee := c.f.Type(pointer).Mode(), c.s.Pointee(c.f, pointer)
	switch in.Op {
	case OpLoad:
		c.require(in.Type != Void, "needs a scalar, a vector or an opaque object")
	case OpCopy:
		var inside contents
		inside.add(pointee, 1)
		c.require(!inside.unsized, "copies an array without a length")
	case OpAtomic:
		c.require(mode == Storage || mode == Shared, "needs memory that invocations share")
		c.atomic(in.Imm.Access().Atomic, in.Type, in.Arg(2))
	case OpArrayLength:
		c.require(mode == Storage && pointee.Len == 0 && pointee.Stride > 0 && c.f.Op(pointer) == OpMember && c.s.Pointee(c.f, c.f.Inst(pointer).Arg(0)).Block,
			"needs the array that ends a storage buffer")
	case OpInterpolate:
		c.require(mode == Input && in.Type.IsFloat(), "needs an input of floats")
		c.sampling(in.Imm.IO().Sampling, in.Arg(1))
	}
}

func (c *meaning) sampling(s Sampling, argument Value) {
	c.require(c.f.Type(argument) == [...]Type{AtSample: I32, AtOffset: F32.WithLanes(2)}[s], "has an argument that does not suit its sampling")
}

func (c *meaning) atomic(op AtomicOp, t Type, comparand Value) {
	c.require(op != AtomicNone && t.Lanes() == 1 && !t.IsBool(), "needs an operation, and a number")
	c.require(op == AtomicSwap || op == AtomicCompareSwap || (op >= AtomicFAdd) == t.IsFloat(), "has an operation that does not suit its type")
	c.require((op == AtomicCompareSwap || op == AtomicFCompareSwap) == (comparand != None), "must have a comparand just if it compares")
}

// resource checks an argument that names one, if that is a constant.
func (c *meaning) resource(v Value, kinds ...ResourceKind) {
	c.require(v != None && slices.ContainsFunc(kinds, func(k ResourceKind) bool { return c.kinds[k] }), "needs a resource of its kind")
	if index, known := c.f.Const(v); known {
		c.require(c.has(uint32(index), 1, kinds...), "names a resource that is not there, or is of another kind")
	}
}

func (c *meaning) memory(in *Inst) {
	switch in.Op {
	case OpBufferSize:
		c.resource(in.Arg(0), StorageBuffer)
		return
	case OpAddress:
		mode := c.f.Type(in.Arg(0)).Mode()
		c.require(c.s.Kernel && mode != Uniform && (mode != Storage || c.s.Vars[c.f.Inst(in.Arg(0)).Imm].Flags&Passed != 0), "needs a kernel's variable")
		return
	case OpCopyMem:
		c.require(c.s.Kernel, "needs a kernel")
		return
	}
	how, moved, offset := in.Imm.Access(), in.Type, c.f.Type(in.Arg(1))
	if in.Op == OpStoreMem {
		moved = c.f.Type(in.Arg(2))
	}
	c.require(how.Mode != Input && how.Mode != Output && (how.Mode != Generic || c.s.Kernel) && (how.Mode != Shared || c.s.Stage == Compute), "cannot reach that memory")
	c.require(in.Op == OpLoadMem || !how.Mode.IsReadOnly(), "writes to read-only memory")
	c.require((moved.IsInt() || moved.IsFloat()) && (how.Bytes == 0 || how.Bytes <= 2 && moved == I32), "cannot move that type")
	c.require(how.AlignLog2 <= 8, "is aligned to more than 256 bytes")
	switch isAddress := offset == I64; how.Mode {
	case Uniform:
		c.resource(in.Arg(0), DefaultBlock, UniformBuffer)
	case Storage:
		c.resource(in.Arg(0), StorageBuffer, CounterBuffer)
	default:
		c.require(in.Arg(0) == None, "names a resource, but reaches no buffer")
		if how.Mode >= Global || isAddress && c.s.Kernel {
			c.require(isAddress, "needs an address")
			offset = I32
			break
		}
		sizes := [...]uint32{Private: c.s.ScratchSize, Constant: uint32(len(c.s.ConstantData)), Shared: c.s.SharedSize}
		c.require(sizes[how.Mode] > 0 || how.Mode == Shared && c.s.Kernel, "reaches memory of which the shader has none")
	}
	c.require(offset == I32, "needs an i32 for an offset")
	if at, known := c.f.Const(in.Arg(1)); known && c.f.Type(in.Arg(1)) == I32 {
		c.require(at%uint64(min(cmp.Or(int(how.Bytes), moved.Bytes()), 4)) == 0, "is not aligned")
	}
	if in.Op == OpAtomicMem {
		c.require(how.Mode != Private || c.s.Kernel, "needs memory that invocations share")
		c.atomic(how.Atomic, moved, in.Arg(3))
	}
}

// slot checks an access to the interface that is already lowered.
func (c *meaning) slot(in *Inst) {
	at, mode, moved := in.Imm.IO(), Output, in.Type
	switch in.Op {
	case OpLoadInput:
		mode = Input
		c.sampling(at.Sampling, in.Arg(2))
		c.require(c.s.Stage == Fragment || at.Sampling == AtCenter, "interpolates outside a fragment shader")
		c.require(c.s.Stage != Fragment || c.inputs.Claim(at.Slot, uint32(max(at.Slots, 1)), at.Interp), "is flat, in a slot that is interpolated too, or the other way round")
	case OpStoreOutput:
		moved = c.f.Type(in.Arg(2))
	}
	c.require(at.Slot.Info().Stages(mode).Has(c.s.Stage), "names a slot that this stage lacks")
	c.require((moved == I32 || moved == F32) && at.Component < 4, "must move one 32-bit component")
	c.require(max(at.Slots, 1) <= uint8(c.slotsFrom(mode, at.Slot)) && (in.Arg(0) == None || at.Slots > 0), "reaches past its slots")
	c.require(c.hasVertices(mode, at.Slot) == (in.Arg(1) != None), "must name a vertex just if the stage has several")
}

// lookup checks an op on a texture or an image.
func (c *meaning) lookup(in *Inst, args []Value) {
	access := in.Imm.Image()
	image := access.Image
	c.require(c.portable || image.TexelBits() == 32, "is for portable targets alone")
	c.require(image.isPossible() && access.Component < 4, "has a shape, a format or a component that no image has")
	axes, layers := image.Dim.Coords(), pick.Bit[int](image.Arrayed)
	if in.Op >= OpImageLoad {
		c.resource(args[0], Image)
		if image.Dim == DimCube {
			layers = 0 // the face counts the cubes too
		}
		c.require(image.IsStorage() && c.f.Type(args[1]) == I32.WithLanes(axes+layers), "needs a format, and integer coordinates that suit its shape")
		c.require(args[2] == None || image.Multisampled || c.s.Kernel, "names a sample, but the image has one")
		switch in.Op {
		case OpImageLoad:
			c.texel(in.Type, image)
		case OpImageStore:
			c.texel(c.f.Type(args[3]), image)
		default:
			c.require(in.Type.Bits() == image.TexelBits(), "needs a number of its texels' size")
			c.atomic(access.Atomic, in.Type, args[4])
		}
		return
	}
	c.resource(args[TexTexture], pick.If(image.IsStorage(), Image, SampledTexture))
	if args[TexSampler] != None && in.Op != OpTexFetch && in.Op < OpTexSize {
		c.resource(args[TexSampler], SampledTexture, Sampler)
	}

	// want holds the type of each argument that the op may have.
	var want [NumTexArgs]Type
	needs, place := []int{TexCoord}, F32.WithLanes(axes+layers)
	switch in.Op {
	case OpTex, OpTexLod:
		want = [...]Type{TexCoord: place, TexLod: F32, TexCompare: F32, TexOffset: I32.WithLanes(axes), TexMinLod: F32}
		if in.Op == OpTexLod {
			needs = append(needs, TexLod)
		}
	case OpTexGrad:
		gradient := F32.WithLanes(axes)
		want, needs = [...]Type{TexCoord: place, TexCompare: F32, TexOffset: I32.WithLanes(axes), TexDdx: gradient, TexDdy: gradient, TexMinLod: F32}, append(needs, TexDdx, TexDdy)
	case OpTexGather:
		want[TexCoord], want[TexCompare], want[TexOffset] = place, F32, I32.WithLanes(axes)
		c.require(image.Dim != Dim1D && image.Dim != Dim3D, "needs a texture of two dimensions")
	case OpTexFetch:
		want[TexCoord], want[TexLod], want[TexOffset] = place.WithClass(ClassInt), I32, I32.WithLanes(axes)
		c.require(image.Dim != DimCube, "cannot take a cube")
	case OpTexQueryLod:
		want[TexCoord] = F32.WithLanes(axes)
		c.require(in.Type == F32.WithLanes(2), "gives two floats")
	default:
		want[TexLod], needs = I32, nil
		c.require(in.Op != OpTexSize || in.Type == I32.WithLanes(axes-pick.Bit[int](image.Dim == DimCube)+layers), "gives an integer for each extent of its shape")
	}
	for i := TexCoord; i < NumTexArgs; i++ {
		c.require(c.f.Type(args[i]) == want[i] || args[i] == None && !slices.Contains(needs, i), "lacks an argument, or has one that does not suit it")
	}
	if in.Op <= OpTexQueryLod && in.Op != OpTexFetch {
		c.require(args[TexSampler] != None && !image.Multisampled && image.Dim != DimBuffer && !image.IsStorage(), "needs a sampler, and a texture that can be filtered")
		c.require(image.Dim != DimCube || args[TexOffset] == None, "cannot move a direction by an offset")
	}
	if in.Op < OpTexQueryLod && (in.Type != F32 || args[TexCompare] == None || in.Op == OpTexGather) {
		c.texel(in.Type, image)
	}
}

func (c *meaning) texel(t Type, image ImageType) {
	c.require(t.Lanes() == 4 && t.IsFloat() == (image.Texel == TexelFloat) && (t.Bits() == image.TexelBits() || t.Scalar() == F16 && c.s.Kernel),
		"moves four lanes, of the kind that its image has")
}
