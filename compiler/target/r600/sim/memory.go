package sim

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// unbound is where an index that is out of range leads.
var unbound = abi.Binding{Resource: 1<<32 - 1}

// bound returns what an instruction names in one of the tables.
func (w *wave) bound(table []abi.Binding, number uint8, index isa.Index) abi.Binding {
	if !w.hasIndex[index] || int(number) >= len(table) {
		w.failf("%d is not bound, or its index is not loaded", number)
	}
	if i := uint64(number) + uint64(w.index[index]); i < uint64(len(table)) {
		return table[i]
	}
	return unbound
}

func (b *batch) buffer(binding abi.Binding) gpu.Buffer {
	switch binding.View {
	case abi.ConstantData:
		return b.ConstantData
	case abi.DriverValues:
		return b.values
	case abi.Ring:
		return b.ring
	}
	return b.env.Resources.At(binding.Resource).Buffer
}

// poolShift sets the buffers far enough apart in the pool.
const poolShift = 24

// locate returns the memory that a byte of a buffer's view is in, and its offset there.
func (b *batch) locate(binding abi.Binding, address uint64) (gpu.Buffer, uint32) {
	switch {
	case address > math.MaxUint32: // which does not wrap round
		return nil, 0
	case binding.View == abi.Pool:
		return b.env.Resources.AtAddress(uint32(address >> poolShift)), uint32(address % (1 << poolShift))
	}
	return b.buffer(binding), uint32(address)
}

var shareAtomics = [isa.Returns]ir.AtomicOp{
	isa.ShareAdd: ir.AtomicAdd, isa.ShareMinInt: ir.AtomicIMin, isa.ShareMaxInt: ir.AtomicIMax, isa.ShareMinUint: ir.AtomicUMin,
	isa.ShareMaxUint: ir.AtomicUMax, isa.ShareAnd: ir.AtomicAnd, isa.ShareOr: ir.AtomicOr, isa.ShareXor: ir.AtomicXor, isa.ShareWrite: ir.AtomicSwap,
}

// share does an operation on either data share, and returns what was there.
func share(memory gpu.Buffer, op isa.ShareOp, address, a, b uint32) uint32 {
	old := uint32(memory.Load(address, 4))
	switch plain := op &^ isa.Returns; {
	case op == isa.ShareRead:
	case plain == isa.ShareSub:
		memory.Store(address, 4, uint64(old-a))
	case plain == isa.ShareMaskOr:
		memory.Store(address, 4, uint64(old&^a|b))
	case plain == isa.ShareCompareStore:
		memory.Atomic(ir.AtomicCompareSwap, address, 4, uint64(b), uint64(a))
	default:
		memory.Atomic(shareAtomics[plain], address, 4, uint64(a), 0)
	}
	return old
}

func (w *wave) accessLocal(op isa.ShareOp, offset uint8, args *[3]lanes) {
	var old lanes
	for lane := range w.active.All() {
		if old[lane] = share(w.local, op, args[0][lane], args[1][lane], args[2][lane]); op == isa.ShareWritePair {
			w.local.Store(args[0][lane]+4*uint32(offset), 4, uint64(args[2][lane]))
		}
	}
	if op&isa.Returns != 0 {
		w.queue = append(w.queue, old)
	}
}

func (w *wave) accessGlobal(in *isa.Fetch, args gpu.Vec4) gpu.Vec4 {
	op, _ := in.Op.Share()
	if in.Counter {
		args[0] = 4 * (uint32(in.Resource) + w.index[in.ResourceIndex])
	}
	for _, c := range w.Counters {
		if args[0]-c.Offset < c.Bytes {
			return gpu.Vec4{share(w.env.Resources.At(c.Resource).Buffer, op, args[0]-c.Offset, args[1], args[2])}
		}
	}
	return gpu.Vec4{}
}

// A returnPlace is a texel of a return buffer.
type returnPlace struct{ resource, index uint32 }

// readBuffer does a vertex fetch.
func (w *wave) readBuffer(in *isa.Fetch, from abi.Binding, index uint32) (v gpu.Vec4) {
	switch from.View {
	case abi.Returns:
		return w.returns[returnPlace{from.Resource, index}]
	case abi.PoolOffsets:
		return gpu.Vec4{index << poolShift}
	case abi.Texture, abi.Image:
		return w.texel(from, gpu.Coord{int32(index)}, 0, 0)
	}
	const fourFloats = 35
	words := slices.Index(isa.WordFormats[:], in.Format) + 1
	if in.OwnFormat || in.Format == fourFloats {
		words = 4
	}
	if words == 0 {
		w.failf("%v has an unknown format", in)
	}
	memory, offset := w.locate(from, uint64(index)*uint64(from.Stride)+uint64(in.Offset))
	for i := range uint32(words) {
		v[i] = uint32(memory.Load(offset+4*i, 4))
	}
	return v
}

// scratchAt returns an element of a lane's scratch memory.
func (w *wave) scratchAt(lane int, base uint16, indexed bool, index uint32, arraySize uint16) *gpu.Vec4 {
	element := int(base)
	if indexed {
		element += int(min(index, uint32(arraySize)))
	}
	if element >= w.Scratch {
		w.failf("the shader has no element %d of scratch memory", element)
		return new(gpu.Vec4)
	}
	return &w.scratch[lane*w.Scratch+element]
}

func (w *wave) export(in *isa.CF) {
	for n := range in.Burst + 1 {
		if in.Swizzle == [4]isa.Select{isa.Masked, isa.Masked, isa.Masked, isa.Masked} {
			continue
		}
		i := slices.IndexFunc(w.Exports, func(e abi.Export) bool { return e.Type == in.Type && e.Base == in.Base+uint16(n) })
		if i < 0 || w.Role != abi.VS && w.Role != abi.PS {
			w.failf("the state has no such export")
			return
		}
		for c, word := range w.Exports[i].Words {
			if in.Swizzle[c] == isa.Masked || word.Slot == ir.SlotPrimitiveID { // which the rasterizer here knows by itself
				continue
			}
			values := w.selected(in.Reg+n, in.Swizzle[c])
			for lane := range (w.active & w.valid).All() {
				w.output(lane, word.Slot)[word.Component] = values[lane]
			}
		}
	}
}

func (w *wave) write(in *isa.CF) {
	if in.Op == isa.WriteRAT {
		w.writeTarget(in)
		return
	}
	index := &zeros
	if in.Type&isa.Indexed != 0 {
		index = w.read(in.IndexReg, isa.X)
	}
	for c := range uint8(4) {
		if in.Mask>>c&1 == 0 {
			continue
		}
		values := w.read(in.Reg, c)
		for lane := range w.enabled(in).All() {
			dword := uint32(in.Base) + uint32(c) + index[lane]*uint32(in.ElementSize+1)
			switch {
			case in.Op == isa.WriteScratch:
				w.scratchAt(lane, in.Base, in.Type&isa.Indexed != 0, index[lane], in.ArraySize)[c] = values[lane]
			case in.Op.IsStream():
				w.capture(uint8(in.Op&3), 4*dword, lane, values[lane])
			default:
				w.writeRing(in, lane, dword, values[lane])
			}
		}
	}
}

// capture hands a dword of transform feedback to the fixed stages, which take it by its slot.
func (w *wave) capture(buffer uint8, offset uint32, lane int, value uint32) {
	for _, c := range w.Captures {
		if i := (offset - c.Offset) / 4; c.Buffer == buffer && offset >= c.Offset && i < uint32(c.Count) {
			w.output(lane, c.Slot)[uint32(c.Component)+i] = value
			return
		}
	}
	w.failf("nothing is captured at %d", offset)
}

var targetAtomics = [isa.RATReturns]ir.AtomicOp{
	isa.RATStore: ir.AtomicSwap, isa.RATSwap &^ isa.RATReturns: ir.AtomicSwap, isa.RATCompareSwap: ir.AtomicCompareSwap, isa.RATAdd: ir.AtomicAdd,
	isa.RATMinInt: ir.AtomicIMin, isa.RATMinUint: ir.AtomicUMin, isa.RATMaxInt: ir.AtomicIMax, isa.RATMaxUint: ir.AtomicUMax,
	isa.RATAnd: ir.AtomicAnd, isa.RATOr: ir.AtomicOr, isa.RATXor: ir.AtomicXor,
}

// writeTarget does an operation on an image, or on a buffer as a row of dwords. Which channels count
// depends on the target, so those that were never written pass, and hold junk.
func (w *wave) writeTarget(in *isa.CF) {
	to := w.bound(w.Targets, in.RAT-uint8(w.FirstTarget), in.RATIndex)
	resource, op := w.env.Resources.At(to.Resource), targetAtomics[in.RATOp&^isa.RATReturns]
	w.read(in.IndexReg, isa.X)
	vector := func(reg uint8, lane int) (v gpu.Vec4) {
		for c := range v {
			v[c] = junk ^ (junk^w.regs[reg][c][lane])&truth(w.written[reg][c].Has(lane))
		}
		return v
	}
	for lane := range w.enabled(in).All() {
		data, at := vector(in.Reg, lane), vector(in.IndexReg, lane)
		var old gpu.Vec4
		switch coord := texelCoord(resource.Texture, at); {
		case to.View != abi.Image:
			memory, offset := w.locate(to, 4*uint64(at[0]))
			old[0] = uint32(memory.Atomic(op, offset, 4, uint64(data[isa.X]), uint64(data[isa.W])))
		case in.RATOp == isa.RATLoad:
			old = resource.Texture.Load(coord, 0)
		case in.RATOp == isa.RATStore:
			resource.Texture.Store(coord, 0, data)
		default:
			old[0] = resource.Texture.Atomic(op, coord, 0, data[isa.X], data[isa.W])
		}
		if in.RATOp&isa.RATReturns != 0 {
			w.giveBack(returnPlace{to.Resource, data[isa.Y]}, lane, old)
		}
	}
}

func (w *wave) giveBack(place returnPlace, lane int, old gpu.Vec4) {
	if place.index != (abi.WavesPerEngine+w.id)*isa.WaveSize+uint32(lane) {
		w.failf("lane %d returns to another's place", lane)
	}
	if w.returns == nil {
		w.returns = map[returnPlace]gpu.Vec4{}
	}
	w.returns[place] = old
}
