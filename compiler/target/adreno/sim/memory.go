package sim

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// An access is a memory instruction with the registers that it reads.
type access struct {
	*wave
	*isa.Inst
	address []*lanes
	index   *lanes // or the descriptor
}

func (w *wave) access(in *isa.Inst) {
	a := access{wave: w, Inst: in}
	if in.Src[0].Kind != isa.None {
		a.address = w.vector(in.Src[0], in.SrcLen(0))
	}
	if in.Src[2].Kind != isa.None {
		a.index = w.vector(in.Src[2], 1)[0]
	}
	switch {
	case in.Op == isa.OpStc:
		a.storeConstants()
	case in.Op == isa.OpResinfo:
		w.storeVectors(in.Dst, in.DstMask(), a.size)
	case in.Op.Is(isa.Atomic):
		a.atomic()
	case in.Dst.Kind == isa.None:
		a.store()
	case in.Has(isa.Typed):
		w.storeTexels(in.Dst, in.DstMask(), in.Type, func(fiber int) gpu.Vec4 { return a.image(fiber).Load(a.coord(fiber), 0) })
	default:
		w.storeVectors(in.Dst, in.DstMask(), func(fiber int) (v gpu.Vec4) {
			memory, offset := a.locate(fiber)
			for i := range int(in.Size) {
				v[i] = uint32(memory.Load(offset+uint32(i*a.Type.Bytes()), a.Type.Bytes()))
			}
			return v
		})
	}
}

// locate returns the memory that a fiber reaches, and the byte in it.
func (a *access) locate(fiber int) (gpu.Buffer, uint32) {
	address, offset := a.address[0][fiber], uint32(a.Offset)
	switch {
	case a.Op == isa.OpLdp || a.Op == isa.OpStp:
		return a.private[fiber*a.PrivateBytes:][:a.PrivateBytes], address + offset
	case a.Op == isa.OpLdc:
		if offset+uint32(a.Size) > 4 {
			a.Failf("runs past its vec4")
		}
		return a.buffer(a.index[fiber]), 16*address + 4*offset
	case a.Op.IsGlobal():
		if a.index != nil {
			address += 4 * (a.index[fiber]<<a.Shift + offset)
		}
		return a.global(a.address[1][fiber]), address
	case a.index != nil:
		return a.buffer(a.index[fiber]), address * uint32(a.Type.Bytes())
	}
	return a.local, address + offset
}

// global returns the buffer that the high half of an address stands for.
func (b *batch) global(high uint32) gpu.Buffer {
	switch high {
	case driverMemory + uint32(abi.PatchBuffer):
		return b.patches
	case driverMemory + uint32(abi.FactorBuffer):
		return b.factors
	}
	return b.env.Resources.AtAddress(high)
}

func (a *access) image(fiber int) *gpu.Texture { return a.env.Resources.At(a.index[fiber]).Texture }

func (a *access) coord(fiber int) (c gpu.Coord) {
	for i, values := range a.address[:min(len(a.address), len(c))] {
		c[i] = int32(values[fiber])
	}
	return c
}

func (a *access) size(fiber int) gpu.Vec4 {
	image := a.image(fiber)
	if image == nil {
		return gpu.Vec4{uint32(len(a.buffer(a.index[fiber])) / 4)}
	}
	size := image.Size(0)
	if image.Dim == ir.DimCube {
		size[2] = 6 * max(size[2], 1)
	}
	return gpu.Vec4{uint32(size[0]), uint32(size[1]), uint32(size[2])}
}

func (a *access) storeConstants() {
	first := int(a.Offset)
	if a.UsesA1 {
		first += int(a.need(isa.A1, false)[a.enabled.First()])
	}
	if a.hasPreamble || first+int(a.Size) > len(a.consts) {
		a.Failf("is outside the preamble, or the shader's constants")
		return
	}
	for i, values := range a.vector(a.Src[1], int(a.Size)) {
		a.consts[first+i] = values[a.enabled.First()]
	}
}

// store writes data whether or not it was itself written, as a move would.
func (a *access) store() {
	fibers := a.lasting()
	if a.Op == isa.OpStp {
		fibers = a.enabled
	}
	for fiber := range fibers.All() {
		data := gpu.Vec4{}
		for i := range int32(a.Size) {
			if value, written := a.peek(a.Src[1].Value+i, a.Type.IsHalf(), fiber); written {
				data[i] = value
			}
		}
		if a.Has(isa.Typed) {
			for i := 0; a.Type == isa.F16 && i < len(data); i++ {
				data[i] = bitsOf(widen(data[i]))
			}
			a.image(fiber).Store(a.coord(fiber), 0, data)
			continue
		}
		memory, offset := a.locate(fiber)
		for i, x := range data[:a.Size] {
			memory.Store(offset+uint32(i*a.Type.Bytes()), a.Type.Bytes(), uint64(x))
		}
	}
}

// atomicOps lists what the atomics of each kind do, for unsigned and signed types.
var atomicOps = [...][2]ir.AtomicOp{
	{ir.AtomicAdd, ir.AtomicAdd}, {ir.AtomicSwap, ir.AtomicSwap}, {ir.AtomicCompareSwap, ir.AtomicCompareSwap},
	{ir.AtomicUMin, ir.AtomicIMin}, {ir.AtomicUMax, ir.AtomicIMax},
	{ir.AtomicAnd, ir.AtomicAnd}, {ir.AtomicOr, ir.AtomicOr}, {ir.AtomicXor, ir.AtomicXor},
}

func (a *access) atomic() {
	ops, first, count := atomicOps[int(a.Op-isa.OpAtomicBAdd)%len(atomicOps)], a.Src[1], a.SrcLen(1)
	if a.Op < isa.OpAtomicAdd { // the result's place comes first
		first.Value, count = first.Value+1, count-1
	}
	op, operands := ops[0], a.vector(first, count)
	if a.Type.IsSigned() {
		op = ops[1]
	}
	a.storeVectors(a.Dst, 1, func(fiber int) gpu.Vec4 {
		data, comparand := operands[0][fiber], operands[count-1][fiber]
		switch {
		case !a.lasting().Has(fiber):
			return gpu.Vec4{}
		case a.Has(isa.Typed):
			return gpu.Vec4{a.image(fiber).Atomic(op, a.coord(fiber), 0, data, comparand)}
		}
		memory, offset := a.locate(fiber)
		return gpu.Vec4{uint32(memory.Atomic(op, offset, 4, uint64(data), uint64(comparand)))}
	})
}
