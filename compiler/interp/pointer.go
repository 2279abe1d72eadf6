package interp

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A pointer is a place in a variable. It fits a cell.
type pointer struct {
	variable uint32
	outer    uint32 // the vertex of an input or an output; otherwise resources past the variable's first
	offset   uint32 // in words for inputs and outputs, otherwise in bytes
}

const (
	outerBits = 12
	maxOuter  = 1<<outerBits - 1
)

func (p pointer) pack() uint64 {
	return uint64(p.variable)<<(32+outerBits) | uint64(min(p.outer, maxOuter))<<32 | uint64(p.offset)
}

func unpack(bits uint64) pointer {
	return pointer{uint32(bits >> (32 + outerBits)), uint32(bits>>32) & maxOuter, uint32(bits)}
}

func isInterface(m ir.Mode) bool { return m == ir.Input || m == ir.Output }

// step returns the pointer to a field or an element of what from points to, which has type t.
func (g *group) step(from cell, t *ir.DataType, index cell) cell {
	p, n := unpack(from.bits), uint32(index.bits)
	v := &g.shader.Vars[p.variable]
	if t.Kind != ir.Struct && t.Len != 0 && n >= t.Len {
		// Drivers go on into the rest of a buffer, and scripts rely on that.
		if index.bound = Undefined; v.Mode != ir.Storage || t.Resources != 0 {
			n = t.Len - 1
		}
	}
	switch {
	case t.Kind == ir.Struct && isInterface(v.Mode):
		p.offset += 4 * t.Fields[n].Slot
	case t.Kind == ir.Struct:
		p.offset += t.Fields[n].Offset
		p.outer += t.Fields[n].Resource
	case !isInterface(v.Mode):
		unwrapped := int64(p.offset) + int64(int32(n))*int64(t.Stride)
		p.offset += n * t.Stride
		p.outer += n * t.Elem.Resources
		if unwrapped != int64(p.offset) && int(p.offset) < len(g.env.Resources.At(v.Resource+p.outer).Buffer) {
			index.bound = Undefined // it wraps back into the buffer, or on other hardware stays outside
		}
	case v.Flags&ir.PerVertex != 0 && t == v.Type:
		p.outer = n
	case t.Kind == ir.Vector || v.Flags&ir.Compact != 0:
		p.offset += n * wordsOf(t.Elem.Value)
	default:
		p.offset += 4 * n * t.Elem.Slots
	}
	return cell{p.pack(), from.bound}.under(index.bound)
}

// locate fills in the place of the scalar or vector of type t that a pointer points to.
func (g *group) locate(at *place, c cell, t *ir.DataType) *place {
	p := unpack(c.bits)
	v := &g.shader.Vars[p.variable]
	at.mode, at.outer, at.offset, at.stride, at.bound = v.Mode, v.Resource, p.offset, t.Stride, c.bound
	if isInterface(v.Mode) {
		at.signed = !t.Unsigned
		at.outer, at.stride, at.interp, at.sampling = p.outer, wordsOf(t.Value), v.Interp, v.Sampling
	} else if p.outer != 0 && holdsBlocks(v.Type) {
		at.outer += p.outer
	}
	return at
}

func holdsBlocks(t *ir.DataType) bool {
	for t.Kind == ir.Array {
		t = t.Elem
	}
	return t.Block
}

// throughPointer runs the ops whose first argument is a pointer.
func (g *group) throughPointer(v ir.Value, in *ir.Inst, active []int) {
	pointers, t := g.read(in.Arg(0), 0), g.f.registers[in.Arg(0)].pointee
	var at place
	if pointers.spread == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore) && g.f.Type(in.Arg(0)).Mode() == ir.Private &&
		g.accessOwnCopies(v, in, g.locate(&at, pointers.at(0), t), t.Value, active) {
		return
	}
	var doubt Bound
	if g.tracker != nil && in.Op >= ir.OpLoad && in.Flags&ir.NonUniform == 0 && t.Kind == ir.Vector && !isInterface(g.f.Type(in.Arg(0)).Mode()) {
		// An access that is not marked may take its buffer from any invocation.
		if first := unpack(pointers.at(active[0]).bits); slices.ContainsFunc(active, func(i int) bool { return unpack(pointers.at(i).bits).outer != first.outer }) {
			doubt = Undefined
		}
	}
	for _, i := range active {
		p := pointers.at(i).under(doubt)
		switch {
		case in.Op == ir.OpMember:
			g.write(v, 0)[i] = g.step(p, t, cell{bits: uint64(in.Imm)})
		case in.Op == ir.OpIndex:
			g.write(v, 0)[i] = g.step(p, t, g.read(in.Arg(1), 0).at(i))
		case in.Op == ir.OpCopy:
			g.copy(i, p, t, g.read(in.Arg(1), 0).at(i), g.f.registers[in.Arg(1)].pointee)
		case in.Op == ir.OpArrayLength:
			g.locate(&at, p, t)
			size := uint32(len(g.env.Resources.At(at.outer).Buffer))
			g.write(v, 0)[i] = cell{uint64((size - min(size, at.offset)) / t.Stride), p.bound}
		case t.Kind == ir.Opaque:
			object := unpack(p.bits)
			g.write(v, 0)[i] = cell{uint64(g.shader.Vars[object.variable].Handle + object.outer), p.bound}
		case in.Op == ir.OpLoad:
			g.loadValue(v, i, g.locate(&at, p, t))
		case in.Op == ir.OpInterpolate:
			g.locate(&at, p, t)
			at.sampling, at.samplingArg = in.Imm.IO().Sampling, in.Arg(1)
			g.loadValue(v, i, &at)
		case in.Op == ir.OpStore:
			g.storeValue(in.Arg(1), i, g.locate(&at, p, t), uint(in.Imm))
		default:
			g.atomic(v, i, g.locate(&at, p, t), in.Arg(1), in.Arg(2))
		}
	}
}

func (g *group) copy(i int, to cell, toType *ir.DataType, from cell, fromType *ir.DataType) {
	switch toType.Kind {
	case ir.Opaque:
	case ir.Vector:
		if g.tracker != nil {
			g.tracker.Work += 2 * int(toType.Len)
		}
		destination, source, scalar := g.locate(new(place), to, toType), g.locate(new(place), from, fromType), toType.Value.Scalar()
		for range toType.Len {
			g.store(i, destination, scalar, g.load(i, source, scalar))
			destination.advance()
			source.advance()
		}
	case ir.Struct:
		for k := range toType.Fields {
			field := cell{bits: uint64(k)}
			g.copy(i, g.step(to, toType, field), toType.Fields[k].Type, g.step(from, fromType, field), fromType.Fields[k].Type)
		}
	default:
		for k := range toType.Len {
			index := cell{bits: uint64(k)}
			g.copy(i, g.step(to, toType, index), toType.Elem, g.step(from, fromType, index), fromType.Elem)
		}
	}
}
