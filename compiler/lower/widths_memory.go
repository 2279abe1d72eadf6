package lower

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A place is an access to memory, in the form that its target takes.
type place struct {
	ir.Access
	resource, offset ir.Value
	// phase is the offset modulo 4, or -1 if that is not known.
	phase int
}

// access does a load_mem, a store_mem or an atomic_mem.
func (p *Resizer) access(c *ir.Copier, in *ir.Inst) ir.Value {
	b, t := c.Builder, in.Type
	at := place{Access: in.Imm.Access(), resource: c.Mapped(in.Arg(0)), offset: c.Mapped(in.Arg(1))}
	if b.Type(at.offset).Lanes() == 2 {
		at.resource, at.offset = b.Extract(at.offset, 1), b.Extract(at.offset, 0)
	}
	b.Flags |= in.Flags & ir.ReadOnly
	if in.Op == ir.OpStoreMem {
		t = c.Src.Type(in.Arg(2))
	}
	switch {
	case in.Op == ir.OpAtomicMem && t.Bytes() < 4:
		p.err = ir.Unsupportedf("atomics of the type %v", t)
		return b.Undef(p.retype(t))
	case in.Op == ir.OpAtomicMem && p.isPair(t):
		return p.wideAtomic(b, at, c.Mapped(in.Arg(2)), c.Mapped(in.Arg(3)))
	case t.Bytes() >= 4:
		args := [...]ir.Value{at.resource, at.offset, c.Mapped(in.Arg(2)), c.Mapped(in.Arg(3))}
		return b.Emit(in.Op, p.retype(in.Type), in.Imm, args[:len(in.Op.Info().Args)]...)
	}
	if at.phase = phaseOf(b.Func, at.offset, maxPhaseDepth); at.AlignLog2 >= 2 {
		at.phase = 0
	}
	if in.Op == ir.OpStoreMem {
		at.storeSmall(b, c.Mapped(in.Arg(2)), t)
		return ir.None
	}
	return at.loadSmall(b, t)
}

// wideAtomic does one on a pair. Hardware takes those only by address, so a buffer's bounds are checked here.
func (p *Resizer) wideAtomic(b *ir.Builder, at place, data, comparand ir.Value) ir.Value {
	pair := b.Type(data)
	atomic := func() ir.Value {
		return b.Emit(ir.OpAtomicMem, pair, ir.ImmOf(at.Access), at.resource, at.offset, data, comparand)
	}
	switch {
	case !p.target.WideAtomics:
		p.err = ir.Unsupportedf("64-bit atomics")
	case at.Mode == ir.Global:
		return atomic()
	case at.Mode == ir.Storage:
		size, start := b.Unary(ir.OpBufferSize, at.resource), b.Emit(ir.OpBufferAddress, pair, 0, at.resource)
		inside := b.Binary(ir.OpULt, b.Binary(ir.OpOr, at.offset, b.Int(7)), size)
		low := b.Binary(ir.OpIAdd, b.Extract(start, 0), at.offset)
		high := b.Binary(ir.OpIAdd, b.Extract(start, 1), b.Convert(ir.OpB2I, ir.I32, b.Binary(ir.OpULt, low, at.offset)))
		at.Mode, at.resource, at.offset = ir.Global, high, low
		b.If(inside)
		old := atomic()
		b.Else(b.Extract(old, 0), b.Extract(old, 1))
		return b.Vec(b.EndIf(b.Int(0), b.Int(0))...)
	default:
		p.err = ir.Unsupportedf("64-bit atomics on %v memory", at.Mode)
	}
	return b.Undef(pair)
}

const maxPhaseDepth = 6

// phaseOf returns an offset modulo 4, or -1.
func phaseOf(f *ir.Func, v ir.Value, depth int) int {
	in := f.Inst(v)
	n, known := f.Const(in.Arg(1))
	switch {
	case in.Op == ir.OpConst:
		return int(in.Imm & 3)
	case in.Op == ir.OpShl && known && n&31 >= 2, (in.Op == ir.OpIMul || in.Op == ir.OpAnd) && known && n&3 == 0:
		return 0
	case in.Op == ir.OpIAdd && depth > 0:
		if x, y := phaseOf(f, in.Arg(0), depth-1), phaseOf(f, in.Arg(1), depth-1); x >= 0 && y >= 0 {
			return (x + y) & 3
		}
	}
	return -1
}

// moved returns the access to the given number of bytes, some way on. An aligned i32 has no size.
func (at place) moved(b *ir.Builder, distance, bytes int) place {
	if distance != 0 {
		offset := b.Binary(ir.OpIAdd, at.offset, b.Const(b.Type(at.offset), uint64(distance)))
		if at.Mode == ir.Global && at.resource != ir.None && distance > 0 {
			at.resource = b.Binary(ir.OpIAdd, at.resource, b.Convert(ir.OpB2I, ir.I32, b.Binary(ir.OpULt, offset, at.offset)))
		}
		at.offset = offset
	}
	at.Bytes, at.AlignLog2 = uint8(bytes%4), uint8(bits.TrailingZeros(uint(bytes)))
	return at
}

func (at place) load(b *ir.Builder, words int) ir.Value {
	return b.Emit(ir.OpLoadMem, ir.I32.WithLanes(words), ir.ImmOf(at.Access), at.resource, at.offset)
}

func (at place) store(b *ir.Builder, data ir.Value) {
	b.Emit(ir.OpStoreMem, ir.Void, ir.ImmOf(at.Access), at.resource, at.offset, data)
}

// inWord returns the word that holds a small value, and how many bits into it that starts. It serves
// private memory, where nothing else can be writing the rest of the word.
func (at place) inWord(b *ir.Builder) (place, ir.Value) {
	shift := b.Binary(ir.OpShl, b.Binary(ir.OpAnd, at.offset, b.Int(3)), b.Int(3))
	at.offset = b.Binary(ir.OpAnd, at.offset, b.Int(^3))
	return at.moved(b, 0, 4), shift
}

// clearPartWords zeroes private memory if parts of its words are stored, since that reads the rest of
// each. It is for targets that keep such memory in registers, which must be written before they are read.
func clearPartWords(c *ir.Copier) {
	const mostInRegisters = 4096
	for v := range c.Src.End() {
		in := c.Src.Inst(v)
		if in.Op != ir.OpStoreMem || in.Imm.Access().Mode != ir.Private || c.Src.Type(in.Arg(2)).Bytes() >= 4 {
			continue
		}
		for offset := 0; offset < min(int(c.Shader.ScratchSize), mostInRegisters); offset += 4 {
			place{Access: ir.AlignedAccess(ir.Private, 4), offset: c.Int(offset)}.store(c.Builder, c.Int(0))
		}
		return
	}
}

func (at place) loadSmall(b *ir.Builder, t ir.Type) ir.Value {
	var lanes [ir.MaxLanes]ir.Value
	var words ir.Value
	size := t.Bytes()
	if at.phase >= 0 {
		words = at.moved(b, -at.phase, 4).load(b, (at.phase+size*t.Lanes()+3)/4)
	}
	for i := range t.Lanes() {
		switch start := at.phase + i*size; {
		case words != ir.None:
			lanes[i] = b.Binary(ir.OpUShr, b.Extract(words, start/4), b.Int(8*(start%4)))
		case at.Mode == ir.Private:
			word, shift := at.moved(b, i*size, size).inWord(b)
			lanes[i] = b.Binary(ir.OpUShr, word.load(b, 1), shift)
		default:
			lanes[i] = at.moved(b, i*size, size).load(b, 1)
		}
		if t.IsFloat() {
			lanes[i] = b.Bitcast(ir.ClassFloat, b.Convert(ir.OpU2U, ir.I16, lanes[i]))
		}
	}
	return b.Vec(lanes[:t.Lanes()]...)
}

func (at place) storeSmall(b *ir.Builder, data ir.Value, t ir.Type) {
	size, first := t.Bytes(), 0
	lane := func(i int) ir.Value { return b.Convert(ir.OpU2U, ir.I32, b.Bitcast(ir.ClassInt, b.Extract(data, i))) }
	if whole := size * t.Lanes() / 4; at.phase == 0 && whole > 0 {
		var words [ir.MaxLanes]ir.Value
		for ; first*size < 4*whole; first++ {
			word, shift := &words[first*size/4], 8*(first*size%4)
			field := b.Binary(ir.OpShl, extend(b, lane(first), t.WithClass(ir.ClassInt), false), b.Int(shift))
			if shift > 0 {
				field = b.Binary(ir.OpOr, *word, field)
			}
			*word = field
		}
		at.moved(b, 0, 4).store(b, b.Vec(words[:whole]...))
	}
	for i := first; i < t.Lanes(); i++ {
		if at.Mode != ir.Private {
			at.moved(b, i*size, size).store(b, lane(i))
			continue
		}
		word, shift := at.moved(b, i*size, size).inWord(b)
		word.store(b, b.Emit(ir.OpBitInsert, ir.I32, 0, word.load(b, 1), lane(i), shift, b.Int(t.Bits())))
	}
}
