package interp

import (
	"encoding/binary"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A place is where a lane is kept, whether a pointer or a lowered access named it.
type place struct {
	mode   ir.Mode
	outer  uint32 // the vertex of an input or an output; the resource of a buffer; the high half of an address
	offset uint32 // in words for inputs and outputs, otherwise in bytes
	stride uint32 // to the next lane
	bound  Bound  // Undefined if the access may go elsewhere

	signed bool // an output of small integers is sign-extended

	// For a fragment input.
	interp      ir.Interpolation
	sampling    ir.Sampling
	samplingArg ir.Value
}

func (p *place) advance() { p.offset += p.stride }

// atOffset runs the lowered ops on memory.
func (g *group) atOffset(v ir.Value, in *ir.Inst, active []int) {
	t, mode := in.Type, in.Imm.Access().Mode
	if in.Op == ir.OpStoreMem {
		t = g.f.Type(in.Arg(2))
	}
	resources, offsets := g.read(in.Arg(0), 0), g.read(in.Arg(1), 0)
	for _, i := range active {
		resource, offset := resources.at(i), offsets.at(i)
		at := &place{mode: mode, outer: uint32(resource.bits), offset: uint32(offset.bits), stride: uint32(t.Bytes()), bound: max(resource.bound, offset.bound)}
		if mode == ir.Global || mode == ir.Generic {
			at.follow(uint32(offset.bits >> 32))
		}
		g.shader.within(at, uint32(t.Bytes()*t.Lanes()))
		switch small := ir.I8.WithBits(8 * int(max(in.Imm.Access().Bytes, 1))); {
		case in.Imm.Access().Bytes != 0 && in.Op == ir.OpLoadMem:
			g.write(v, 0)[i] = g.load(i, at, small)
		case in.Imm.Access().Bytes != 0:
			data := g.read(in.Arg(2), 0).at(i)
			g.store(i, at, small, cell{data.bits & small.Mask(), data.bound})
		case in.Op == ir.OpLoadMem:
			g.loadValue(v, i, at)
		case in.Op == ir.OpStoreMem:
			g.storeValue(in.Arg(2), i, at, allLanes)
		default:
			g.atomic(v, i, at, in.Arg(2), in.Arg(3))
		}
	}
}

// accessOwnCopies is a short cut for the commonest load or store: of words, at the same place in
// the private memory of each invocation. It reports whether the access is such a one.
func (g *group) accessOwnCopies(v ir.Value, in *ir.Inst, at *place, t ir.Type, active []int) bool {
	scalar, size := t.Scalar(), g.shader.privateSize
	if at.bound != 0 || t.Bytes() != 4 || at.offset+uint32(t.Lanes()-1)*at.stride+4 > size {
		return false
	}
	for lane := range t.Lanes() {
		offset := at.offset + uint32(lane)*at.stride
		if in.Op == ir.OpLoad {
			out := g.write(v, lane)
			for _, i := range active {
				if out[i] = (cell{bits: uint64(binary.LittleEndian.Uint32(g.private[uint32(i)*size+offset:]))}); g.tracker != nil {
					out[i].bound = g.privateWord(i, offset).as(scalar)
				}
			}
		} else if in.Imm>>lane&1 != 0 {
			x := g.read(in.Arg(1), lane)
			for _, i := range active {
				if binary.LittleEndian.PutUint32(g.private[uint32(i)*size+offset:], uint32(x.at(i).bits)); g.tracker != nil {
					*g.privateWord(i, offset) = Tolerance{x.at(i).bound, scalar}
				}
			}
		}
	}
	return true
}

const allLanes = 1<<ir.MaxLanes - 1

func (g *group) loadValue(v ir.Value, i int, at *place) {
	t := g.f.Type(v)
	for lane := range t.Lanes() {
		g.write(v, lane)[i] = g.load(i, at, t.Scalar())
		at.advance()
	}
}

func (g *group) storeValue(v ir.Value, i int, at *place, mask uint) {
	t := g.f.Type(v)
	for lane := range t.Lanes() {
		if mask>>lane&1 != 0 {
			g.store(i, at, t.Scalar(), g.read(v, lane).at(i))
		}
		at.advance()
	}
}

func (g *group) load(i int, at *place, scalar ir.Type) (c cell) {
	if isInterface(at.mode) {
		c = g.loadSlot(i, at, scalar)
	} else {
		c = g.loadBytes(i, at, scalar)
	}
	if scalar == ir.Bool {
		c.bits = pick.Bit[uint64](c.bits != 0)
	}
	return c.under(at.bound)
}

func (g *group) store(i int, at *place, scalar ir.Type, c cell) {
	if at.bound != 0 {
		g.invocations[i].lost = true
	}
	if at.mode == ir.Output {
		g.storeSlot(i, at, scalar, c)
	} else {
		g.storeBytes(i, at, scalar, c)
	}
}

// buffer returns the memory that holds a place, and whether a scalar there is inside it.
func (g *group) buffer(i int, at *place, scalar ir.Type) (b gpu.Buffer, inside bool) {
	switch at.mode {
	case ir.Private:
		size := int(g.shader.privateSize)
		b = g.private[i*size:][:size]
	case ir.Shared:
		b = g.shared
	case ir.Constant:
		b = g.shader.constants
	case ir.Global:
		if int(at.offset)%min(scalar.Bytes(), 4) == 0 {
			b = g.env.Resources.AtAddress(at.outer)
		}
	default:
		b = g.env.Resources.At(at.outer).Buffer
	}
	return b, int(at.offset)+scalar.Bytes() <= len(b)
}

func (g *group) privateWord(i int, offset uint32) *Tolerance {
	return &g.tracker.private[(i*int(g.shader.privateSize)+int(offset))/4]
}

func (g *group) communalWord(mode ir.Mode, b gpu.Buffer, offset uint32) *word {
	initial := Tolerance{}
	if mode == ir.Shared || mode == ir.Private {
		initial = unwritten
	}
	return wordAt(g.tracker.memory, &b[offset&^3], initial)
}

func (g *group) loadBytes(i int, at *place, scalar ir.Type) cell {
	b, inside := g.buffer(i, at, scalar)
	if !inside {
		return cell{b.Load(at.offset, scalar.Bytes()), Undefined}
	}
	c := cell{bits: b.Load(at.offset, scalar.Bytes())}
	if g.tracker == nil || at.mode.IsReadOnly() {
		return c
	}
	if scalar.Bytes() < 4 {
		return cell{c.bits, g.tracker.readBytes(g.bytesOf(at.mode, b, at.offset, scalar), i, scalar)}
	}
	for k := range wordsOf(scalar) {
		if offset, part := at.offset+4*k, partOf(scalar, k); at.mode == ir.Private {
			c.bound = max(c.bound, g.privateWord(i, offset).as(part))
		} else if w := g.communalWord(at.mode, b, offset); w.bytes != nil {
			c.bound = max(c.bound, g.tracker.readBytes(w.bytes[:], i, part))
		} else {
			c.bound = max(c.bound, g.tracker.read(w, i).as(part))
		}
	}
	return c
}

// partOf returns the type under which word k of a scalar is tracked.
func partOf(scalar ir.Type, k uint32) ir.Type {
	if k > 0 {
		return ir.Void
	}
	return scalar
}

func (g *group) storeBytes(i int, at *place, scalar ir.Type, c cell) {
	inv := &g.invocations[i]
	if inv.helper && at.mode != ir.Private {
		return
	}
	b, inside := g.buffer(i, at, scalar)
	if !inside {
		inv.lost = true
		return
	}
	changes := b.Load(at.offset, scalar.Bytes()) != c.bits
	b.Store(at.offset, scalar.Bytes(), c.bits)
	if g.tracker == nil {
		return
	}
	if scalar.Bytes() < 4 {
		bytes := g.bytesOf(at.mode, b, at.offset, scalar)
		for k := range bytes {
			g.tracker.write(&bytes[k], i, Tolerance{c.bound, scalar}, ir.AtomicNone, changes)
		}
		return
	}
	for k := range wordsOf(scalar) {
		if offset, known := at.offset+4*k, (Tolerance{c.bound, partOf(scalar, k)}); at.mode == ir.Private {
			*g.privateWord(i, offset) = known
		} else {
			w := g.communalWord(at.mode, b, offset)
			w.join()
			g.tracker.write(w, i, known, ir.AtomicNone, changes)
		}
	}
}

func (g *group) atomic(v ir.Value, i int, at *place, data, comparand ir.Value) {
	b, inside := g.buffer(i, at, g.numberType(v))
	if !inside {
		b = nil
	}
	g.update(v, i, at.mode, b, at.offset, at.bound, data, comparand)
	if g.f.Type(v).Lanes() == 2 {
		low, high := &g.write(v, 0)[i], &g.write(v, 1)[i]
		*high, low.bits = cell{low.bits >> 32, low.bound}, uint64(uint32(low.bits))
	}
}

// numberType returns the type of the one number that an atomic's operand is, though it may be a pair of words.
func (g *group) numberType(v ir.Value) ir.Type {
	return pick.If(g.f.Type(v).Lanes() == 2, ir.I64, g.f.Type(v))
}

func (g *group) number(v ir.Value, i int) cell {
	x := g.read(v, 0).at(i)
	if g.f.Type(v).Lanes() == 2 {
		high := g.read(v, 1).at(i)
		return cell{x.bits | high.bits<<32, max(x.bound, high.bound)}
	}
	return x
}

// update does the atomic op v on a buffer or a texel, which is nil if the access is out of range.
func (g *group) update(v ir.Value, i int, mode ir.Mode, b gpu.Buffer, offset uint32, doubt Bound, data, comparand ir.Value) {
	in, inv, out := g.f.Inst(v), &g.invocations[i], &g.write(v, 0)[i]
	*out = cell{bound: Undefined}
	if inv.helper {
		return
	}
	if inv.lost = inv.lost || b == nil || doubt != 0; b == nil {
		return
	}
	op := in.Imm.Access().Atomic
	if in.Op == ir.OpImageAtomic {
		op = in.Imm.Image().Atomic
	}
	t, x, y := g.numberType(v), g.number(data, i), g.number(comparand, i)
	*out = cell{bits: b.Atomic(op, offset, t.Bytes(), x.bits, y.bits)}
	if g.tracker == nil {
		return
	}
	mayFlush := (op == ir.AtomicFMin || op == ir.AtomicFMax) && t.Bits() == 32 &&
		(ir.FlushDenormal(out.bits) != out.bits || ir.FlushDenormal(x.bits) != x.bits)
	for k := range wordsOf(t) {
		w, part := g.communalWord(mode, b, offset+4*k), partOf(t, k)
		w.join()
		if g.f.registers[v].used {
			out.bound = max(out.bound, g.tracker.read(w, i).as(part))
		}
		known := Tolerance{Type: part}
		if x.bound != 0 || y.bound != 0 || w.Bound != 0 || op == ir.AtomicFAdd || mayFlush {
			known.Bound = Undefined
		}
		g.tracker.write(w, i, known, op, true)
	}
}
