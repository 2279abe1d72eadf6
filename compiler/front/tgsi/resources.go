package tgsi

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// textureOps gives each opcode's op, and how many sources come before its sampler.
var textureOps = map[string]struct {
	op      ir.Op
	sources int
}{
	"TEX": {ir.OpTex, 1}, "TEX2": {ir.OpTex, 2}, "TXP": {ir.OpTex, 1}, "TXB": {ir.OpTex, 1}, "TXB2": {ir.OpTex, 2},
	"TXL": {ir.OpTexLod, 1}, "TXL2": {ir.OpTexLod, 2}, "TEX_LZ": {ir.OpTexLod, 1}, "TXD": {ir.OpTexGrad, 3},
	"TXF": {ir.OpTexFetch, 1}, "TXF_LZ": {ir.OpTexFetch, 1}, "TG4": {ir.OpTexGather, 2}, "LODQ": {ir.OpTexQueryLod, 1},
	"TXQ": {ir.OpTexSize, 1}, "TXQS": {ir.OpTexSamples, 0},
}

// handle returns the resource index of a sampler or an image, and its type.
func (t *translator) handle(o *operand, f file) (ir.Value, ir.ImageType) {
	if o.file != f {
		t.failAt(o.at, "expected %s", fileNames[f])
	}
	p := t.pointer(o)
	return t.b.Load(ir.I32, p), t.program.Resources[t.shader.Vars[t.register(o).variable].Handle].Image
}

func texelType(image ir.ImageType) ir.Type {
	if image.Texel == ir.TexelFloat {
		return ir.F32
	}
	return ir.I32
}

func (t *translator) texture(in *instruction) bool {
	code, ok := textureOps[in.name]
	if !ok {
		return false
	}
	b, o := t.b, t.takes(in, code.sources+2)
	var args [ir.NumTexArgs]ir.Value
	var access ir.ImageAccess
	args[ir.TexTexture], access.Image = t.handle(&o[len(o)-1], samplers)
	image := access.Image
	result := texelType(image).WithLanes(4)
	switch code.op {
	case ir.OpTexSamples:
		result = ir.I32
	case ir.OpTexSize:
		size := t.size(args[ir.TexTexture], image, t.source(&o[1], 0, ir.I32))
		t.write(in, func(i int) ir.Value {
			if i == 3 {
				return b.Tex(ir.OpTexLevels, ir.I32, access, args)
			}
			return b.Extract(size, min(i, b.Type(size).Lanes()-1))
		})
		return true
	case ir.OpTexFetch:
		args[ir.TexCoord] = t.vector(&o[1], 0, image.Dim.Coords()+pick.Bit[int](image.Arrayed), ir.I32)
		if args[ir.TexLod] = b.Int(0); in.name == "TXF" && image.Dim != ir.DimRect && image.Dim != ir.DimBuffer {
			args[ir.TexLod] = t.source(&o[1], 3, ir.I32)
		}
	case ir.OpTexQueryLod:
		args[ir.TexSampler], args[ir.TexCoord], result = args[ir.TexTexture], t.vector(&o[1], 0, image.Dim.Coords(), ir.F32), ir.F32.WithLanes(2)
	default:
		t.samplingArgs(in, &args, image)
		if code.op == ir.OpTexGather && !image.Shadow {
			access.Component = uint8(t.constant(&o[2]) & 3)
		} else if code.op != ir.OpTexGather && image.Shadow {
			result = ir.F32
		}
	}
	if in.offset != nil {
		args[ir.TexOffset] = t.vector(in.offset, 0, image.Dim.Coords(), ir.I32)
	}
	t.writeVector(in, b.Tex(code.op, result, access, args))
	return true
}

// samplingArgs takes the coordinates, and then the reference and the level from the lanes that those leave.
func (t *translator) samplingArgs(in *instruction, args *[ir.NumTexArgs]ir.Value, image ir.ImageType) {
	b, o := t.b, in.operands
	coords := image.Dim.Coords() + pick.Bit[int](image.Arrayed)
	lane := func(i int) ir.Value {
		x := t.source(&o[1+i/4], i%4, ir.F32)
		if in.name == "TXP" {
			return b.Div(x, t.source(&o[1], 3, ir.F32))
		}
		return x
	}
	args[ir.TexSampler], args[ir.TexCoord] = args[ir.TexTexture], b.Map(coords, lane)
	if image.Shadow {
		args[ir.TexCompare] = lane(max(coords, 2))
	}
	switch in.name {
	case "TXB", "TXL":
		args[ir.TexLod] = lane(3)
	case "TXB2", "TXL2":
		args[ir.TexLod] = lane(4)
	case "TEX_LZ":
		args[ir.TexLod] = b.Float(ir.F32, 0)
	case "TXD":
		args[ir.TexDdx], args[ir.TexDdy] = t.vector(&o[2], 0, image.Dim.Coords(), ir.F32), t.vector(&o[3], 0, image.Dim.Coords(), ir.F32)
	}
}

func (t *translator) size(handle ir.Value, image ir.ImageType, level ir.Value) ir.Value {
	args := [ir.NumTexArgs]ir.Value{ir.TexTexture: handle}
	if !image.IsStorage() && image.Dim != ir.DimRect && image.Dim != ir.DimBuffer && !image.Multisampled {
		args[ir.TexLod] = level
	}
	lanes := image.Dim.Coords() - pick.Bit[int](image.Dim == ir.DimCube) + pick.Bit[int](image.Arrayed)
	return t.b.Tex(ir.OpTexSize, ir.I32.WithLanes(lanes), ir.ImageAccess{Image: image}, args)
}

var atomicOps = map[string]ir.AtomicOp{
	"ATOMUADD": ir.AtomicAdd, "ATOMXCHG": ir.AtomicSwap, "ATOMCAS": ir.AtomicCompareSwap, "ATOMAND": ir.AtomicAnd, "ATOMOR": ir.AtomicOr,
	"ATOMXOR": ir.AtomicXor, "ATOMUMIN": ir.AtomicUMin, "ATOMUMAX": ir.AtomicUMax, "ATOMIMIN": ir.AtomicIMin, "ATOMIMAX": ir.AtomicIMax,
}

func (t *translator) memory(in *instruction) bool {
	b := t.b
	switch op, isAtomic := atomicOps[in.name]; {
	case isAtomic:
		t.atomic(in, op)
	case in.name == "LOAD":
		o := t.takes(in, 3)
		if o[1].file != images {
			t.write(in, func(i int) ir.Value { return b.Load(ir.I32, t.wordAt(&o[1], &o[2], i)) })
			break
		}
		access, handle, coord, sample := t.texelAt(&o[1], &o[2])
		t.writeVector(in, b.Emit(ir.OpImageLoad, texelType(access.Image).WithLanes(4), ir.ImmOf(access), handle, coord, sample))
	case in.name == "STORE":
		t.store(t.takes(in, 3))
	case in.name == "RESQ" && t.takes(in, 2)[1].file == images:
		handle, image := t.handle(&in.operands[1], images)
		t.writeVector(in, t.size(handle, image, ir.None))
	case in.name == "RESQ" && in.operands[1].file == buffers:
		t.writeVector(in, b.Binary(ir.OpShl, b.Unary(ir.OpArrayLength, b.Member(t.pointer(&in.operands[1]), 0)), b.Int(2)))
	case in.name == "BARRIER":
		t.inStage(in, ir.Compute, ir.TessControl)
		b.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(ir.Barrier{Wait: true, Modes: ir.Modes(ir.Shared, ir.Output)}))
	case in.name == "MEMBAR":
		b.Emit(ir.OpBarrier, ir.Void, ir.ImmOf(fence(t.constant(&t.takes(in, 1)[0]))))
	default:
		return false
	}
	return true
}

func fence(bits int) (barrier ir.Barrier) {
	const buffersAndCounters, images, shared = 3, 4, 8
	if barrier.Images = bits&images != 0; bits&buffersAndCounters != 0 {
		barrier.Modes |= ir.Modes(ir.Storage)
	}
	if bits&shared != 0 {
		barrier.Modes |= ir.Modes(ir.Shared)
	}
	return barrier
}

// wordAt returns a pointer to a word of a buffer or of shared memory, some words past a byte offset.
func (t *translator) wordAt(resource, offset *operand, words int) ir.Value {
	b := t.b
	i := b.Binary(ir.OpIAdd, b.Binary(ir.OpUShr, t.source(offset, 0, ir.I32), b.Int(2)), b.Int(words))
	switch resource.file {
	case memory:
		return b.Index(t.pointer(resource), i)
	case counters:
		i = b.Binary(ir.OpIAdd, i, t.index(resource, &resource.index, 0))
	case buffers:
	case constants:
		panic(&ir.UnsupportedError{Feature: "TGSI's LOAD from constants"})
	default:
		t.failAt(resource.at, "expected a buffer, an image or memory")
	}
	return b.Index(b.Member(t.pointer(resource), 0), i)
}

func (t *translator) texelAt(resource, address *operand) (access ir.ImageAccess, handle, coord, sample ir.Value) {
	handle, access.Image = t.handle(resource, images)
	image := access.Image
	if image.Multisampled {
		sample = t.source(address, 3, ir.I32)
	}
	return access, handle, t.vector(address, 0, min(image.Dim.Coords()+pick.Bit[int](image.Arrayed), 3), ir.I32), sample
}

func (t *translator) store(o []operand) {
	if o[0].file == images {
		access, handle, coord, sample := t.texelAt(&o[0], &o[1])
		t.b.Emit(ir.OpImageStore, ir.Void, ir.ImmOf(access), handle, coord, sample, t.vector(&o[2], 0, 4, texelType(access.Image)))
		return
	}
	for i := range 4 {
		if o[0].mask>>i&1 != 0 {
			t.b.Store(t.wordAt(&o[0], &o[1], i), t.source(&o[2], i, ir.I32))
		}
	}
}

func (t *translator) atomic(in *instruction, op ir.AtomicOp) {
	o, comparand := t.takes(in, 4+pick.Bit[int](op == ir.AtomicCompareSwap)), ir.None
	data := t.source(&o[len(o)-1], 0, ir.I32)
	if op == ir.AtomicCompareSwap {
		comparand = t.source(&o[3], 0, ir.I32)
	}
	if o[1].file != images {
		t.writeVector(in, t.b.Emit(ir.OpAtomic, ir.I32, ir.ImmOf(ir.Access{Atomic: op}), t.wordAt(&o[1], &o[2], 0), data, comparand))
		return
	}
	access, handle, coord, sample := t.texelAt(&o[1], &o[2])
	access.Atomic = op
	t.writeVector(in, t.b.Emit(ir.OpImageAtomic, ir.I32, ir.ImmOf(access), handle, coord, sample, data, comparand))
}
